"""One group's trials together with its fits: what every figure is drawn from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from limen.analysis.estimates import FEWEST_TRIALS, Floats
from limen.analysis.fitting import Options, fit_trials, model_settings
from limen.analysis.groups import Groups

_HISTORY_POINTS = 18


@dataclass(frozen=True, eq=False)
class Run:
    trials: pd.DataFrame  # in order; a session's include practice and unanswered trials
    fits: pd.DataFrame  # this group's rows of the tidy table
    options: Options = field(default_factory=dict)
    answers: tuple[str, str] = ("−1", "+1")
    label: str = ""  # tells it from the runs beside it
    subject: str = ""
    session: str = ""
    condition: str = ""  # all that it is grouped by, but for subject and session
    _histories: dict[str, pd.DataFrame] = field(default_factory=dict, repr=False)

    @cached_property
    def groups(self) -> Groups:
        """The trials as a model's own functions take them: one group."""
        return Groups(self.trials)

    @cached_property
    def answered(self) -> pd.DataFrame:
        """The trials that were fitted."""
        fitted = np.ones(len(self.trials), bool)
        for name, state in (("phase", "test"), ("status", "answered")):
            if name in self.trials:
                fitted &= self.trials[name].to_numpy(object) == state
        return self.trials[fitted]

    def column(self, name: str) -> Floats:
        """A numeric column of the fitted trials; NaN where it is empty or absent."""
        return self.groups.column(name)

    @property
    def count(self) -> Floats:
        """How many trials each entry of `column` stands for."""
        return self.groups.count

    @property
    def is_sequence(self) -> bool:
        """Whether each row is one trial, so that their order means something."""
        return bool(len(self.count) and (self.count == 1).all())

    @cached_property
    def unit(self) -> str:
        units = list(self.trials["unit"].dropna().unique()) if "unit" in self.trials else []
        return str(units[0]) if len(units) == 1 else ""

    def with_unit(self, label: str) -> str:
        return f"{label} ({self.unit})" if self.unit else label

    @cached_property
    def models(self) -> list[str]:
        return list(self.fits["model"].unique())

    @property
    def estimated_models(self) -> list[str]:
        return [model for model, name in self.intervals if self.has(model, name)]

    def interval(self, model: str, parameter: str) -> tuple[float, float, float]:
        """The estimate and the ends of its interval, each NaN where there is none."""
        return self.intervals.get((model, parameter), (np.nan, np.nan, np.nan))

    def estimate(self, model: str, parameter: str) -> float:
        return self.interval(model, parameter)[0]

    def has(self, model: str, parameter: str) -> bool:
        return not np.isnan(self.estimate(model, parameter))

    def settings(self, model: str) -> Any:
        """The model's options, with their defaults."""
        return model_settings(model, self.options.get(model, {}))

    def is_shrunk(self, model: str) -> bool:
        """Whether a group model drew this run's estimates towards the others'."""
        return self.options.get(model, {}).get("method") == "group"

    def history(self, model: str) -> pd.DataFrame:
        """The model's tidy fits of the first n trials, for a spread of n in the column `first`."""
        if model not in self._histories:
            total = len(self.answered)
            ends = np.unique(
                np.linspace(min(FEWEST_TRIALS, total), total, _HISTORY_POINTS + 1) // 1
            )
            rows = np.concatenate([np.arange(end, dtype=int) for end in ends])
            stacked = self.answered.iloc[rows].assign(first=np.repeat(ends, ends.astype(int)))
            options = {model: self.options.get(model, {})}
            self._histories[model] = fit_trials(stacked, [model], ["first"], options)
        return self._histories[model]

    @cached_property
    def intervals(self) -> dict[tuple[str, str], tuple[float, float, float]]:
        rows = self.fits[["model", "parameter", "estimate", "lower", "upper"]].to_numpy()
        return {(row[0], row[1]): (float(row[2]), float(row[3]), float(row[4])) for row in rows}


def positions_by_key(table: pd.DataFrame, by: Sequence[str]) -> dict[tuple[object, ...], list[int]]:
    """Each group's row numbers. A missing label is None."""
    keys = table.reindex(columns=list(by)).astype(object)
    found: dict[tuple[object, ...], list[int]] = {}
    for position, key in enumerate(keys.where(keys.notna(), None).to_numpy().tolist()):
        found.setdefault(tuple(key), []).append(position)
    return found


def label_of(key: Mapping[str, object], shown: Sequence[str]) -> str:
    """A bare number says too little, so it gets its column's name."""
    return ", ".join(
        f"{name} {value}" if str(value).lstrip("-").replace(".", "").isdigit() else str(value)
        for name in shown
        if (value := key[name]) is not None
    )
