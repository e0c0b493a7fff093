"""Running totals of how well each parameter is recovered. They add, so no run need be kept."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from limen.analysis.fitting import fit_trials
from limen.runner.study.runs import Design

KEYS = ["condition", "model", "n_trials", "parameter"]
_SCALE_PARAMETERS = ("sigma", "k", "slope", "w")  # judged by ratio as well as by difference


def fit_runs(design: Design, trials: pd.DataFrame, at: Sequence[int]) -> pd.DataFrame:
    """Every run's fits of its first `n_trials`, beside the truth. `trials_run` is fewer where a
    stopping rule ended the run sooner."""
    fits = design.protocol.fits
    # One batch: each run stands as a subject, and each of its beginnings as a session.
    beginnings = pd.concat([trials[trials["trial"] <= n].assign(session=n) for n in at])
    beginnings["subject"] = beginnings["run"]
    joined = (
        fit_trials(beginnings, fits.models, options=fits.options)
        .rename(columns={"subject": "run", "session": "n_trials", "n_trials": "trials_run"})
        .astype({"condition": str})
    )
    return joined.merge(design.truths(trials["run"].unique().tolist()), how="left")


@dataclass(frozen=True)
class Tally:
    sums: pd.DataFrame  # by KEYS
    levels: pd.DataFrame  # by condition: the largest level, its run, and trials at the ceiling

    @classmethod
    def of(cls, design: Design, runs: range, at: Sequence[int]) -> Self:
        trials = design.trial_table(runs, max(at))
        fits = fit_runs(design, trials, at)
        estimate, truth = fits["estimate"].astype(float), fits["truth"]
        lower, upper = fits["lower"].astype(float), fits["upper"].astype(float)
        error = estimate - truth
        is_scale = fits["parameter"].isin(_SCALE_PARAMETERS) & (estimate > 0)
        has_interval = error.notna() & (lower.notna() | upper.notna())
        terms = {
            "runs": 1,
            "trials": fits["trials_run"],
            "estimated": estimate.notna(),
            "value": estimate,
            "value2": estimate**2,
            "judged": error.notna(),
            "error": error,
            "error2": error**2,
            "log_judged": is_scale & error.notna(),
            "log_error2": np.log((estimate / truth).where(is_scale)) ** 2,
            "intervals": has_interval,
            "covered": has_interval & ~(truth < lower) & ~(truth > upper),
        }
        sums = fits[KEYS].assign(**terms).groupby(KEYS, sort=False).sum().astype(float)
        trials = trials.assign(at_ceiling=trials["at_limit"] == "ceiling", count=1)
        return cls(sums, _merge_levels(trials))

    def plus(self, other: Self) -> Self:
        sums = pd.concat([self.sums, other.sums]).groupby(KEYS, sort=False).sum()
        return type(self)(sums, _merge_levels(pd.concat([self.levels, other.levels])))

    def table(self) -> pd.DataFrame:
        total = self.sums

        def mean(term: str, count: str) -> "pd.Series[float]":
            return total[term] / total[count].where(total[count] > 0)

        average, count = mean("value", "estimated"), total["estimated"]
        variance = (mean("value2", "estimated") - average**2) * count / (count - 1).where(count > 1)
        columns = {
            "mean": average,
            "sd": variance.clip(lower=0) ** 0.5,
            "bias": mean("error", "judged"),
            "rmse": mean("error2", "judged") ** 0.5,
            "coverage": mean("covered", "intervals"),
            "rmse_log": mean("log_error2", "log_judged") ** 0.5,
            "not_estimable": 1 - mean("estimated", "runs"),
            "trials_run": mean("trials", "runs"),
        }
        table = pd.DataFrame(columns).reset_index()
        order = [table.groupby(key, sort=False).ngroup() for key in ("model", "condition")]
        return table.iloc[np.lexsort([table["n_trials"], *order])].reset_index(drop=True)


def _merge_levels(rows: pd.DataFrame) -> pd.DataFrame:
    largest_first = rows.sort_values("level", ascending=False, kind="stable")
    how = {"level": "first", "run": "first", "at_ceiling": "sum", "count": "sum"}
    return largest_first.groupby("condition", observed=True).agg(how).reset_index()
