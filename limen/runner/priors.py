"""Learn the `threshold` model's priors from sessions or tables, and save them."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import yaml

from limen.analysis.fitting import validated
from limen.analysis.groups import Groups
from limen.analysis.models.threshold import SETTINGS, shared_labels, trial_columns
from limen.analysis.threshold.learning import learn_priors
from limen.analysis.threshold.priors import Priors, PriorSet
from limen.analysis.threshold.summary import Trials
from limen.core.errors import InputError, suggest
from limen.runner.refit import Refit, flatten, refit
from limen.store.saving import save_text
from limen.store.sources import Data

_HEADING = "# Priors for limen's threshold model"


class Learnt(NamedTuple):
    priors: PriorSet
    source: str  # what they were learnt from, in words

    def text(self) -> str:
        document = self.priors.model_dump(exclude_defaults=True)
        body = yaml.safe_dump(
            document, default_flow_style=None, sort_keys=False, allow_unicode=True
        )
        return f"{_HEADING}, learnt from {self.source}.\n{body}"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Earlier priors are replaced; any other file is left alone."""
        file = Path(path)
        if file.is_dir() or not file.parent.is_dir():
            raise InputError(f"{file}: name a file in a folder that exists, such as lab.yaml.")
        if file.exists() and file.stat().st_size:
            with file.open(encoding="utf-8-sig", errors="replace") as earlier:
                if earlier.read(len(_HEADING)) != _HEADING:
                    raise InputError(f"{file} exists and holds no learnt priors. Name another.")
        save_text(file, self.text())


def learn(
    data: Data,
    by: str | Sequence[str] | None = None,
    columns: Mapping[str, str] | None = None,
    subject: str | None = None,
    **options: object,
) -> Learnt:
    """As `limen priors`. The other arguments are those of `limen.fit`; each group is one run."""
    return learn_from(refit(data, ["threshold"], by, columns, flatten(options)), subject)


def learn_from(fitted: Refit, subject: str | None = None) -> Learnt:
    table = pd.concat([batch.trials for batch in fitted.batches], ignore_index=True)
    groups = Groups(table if subject is None else _of_subject(table, subject), fitted.dataset.by)
    given = validated(SETTINGS, "threshold", fitted.batches[0].options.get("threshold", {}))
    levels, *others = trial_columns(groups, given.resolution)
    levels = np.where((groups.mixed_units() == "")[groups.index], levels, np.nan)
    batches = groups.apply(lambda *columns, count: Trials(count, *columns), levels, *others)

    tasks: dict[tuple[str, str], list[int]] = defaultdict(list)
    labels = shared_labels(groups, "condition"), shared_labels(groups, "unit")
    for run, task in enumerate(zip(*labels, strict=True)):
        tasks[task].append(run)
    subjects = groups.table["subject"].nunique() if "subject" in table else 0
    whose = shared_labels(groups, "subject") if subjects else np.arange(len(groups))
    shared, sigmas, runs = learn_priors(batches, tasks, pd.factorize(whose)[0])
    if not runs:
        raise InputError(
            "No run can be fitted, so there is nothing to learn. 'limen fit' says why."
        )

    by_condition: dict[str, Priors] = {}
    for (condition, unit), priors in sigmas.items():
        if condition in by_condition:
            raise InputError(
                f"The runs of '{condition or 'these data'}' differ in the stimulus's unit. "
                "Learn from one task at a time."
            )
        by_condition[condition] = priors.model_copy(update={"unit": unit or None})
    unnamed = by_condition.pop("", Priors()).over(shared)
    who = f" of {subjects} subject{'s' * (subjects > 1)}" if subjects else ""
    whole = PriorSet(**dict(unnamed), conditions=by_condition)
    return Learnt(whole, f"{runs} run{'s' * (runs > 1)}{who}")


def _of_subject(table: pd.DataFrame, subject: str) -> pd.DataFrame:
    if "subject" not in table:
        raise InputError("There is no subject column. Name it with --column subject=THEIRS.")
    names = table["subject"].astype(str)
    if not (names == str(subject)).any():
        raise InputError(f"There is no subject '{subject}'; {suggest(subject, names.unique())}")
    return table[names == str(subject)]
