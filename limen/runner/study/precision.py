"""How many trials a wanted precision takes."""

import math
from collections.abc import Mapping

import pandas as pd

from limen.core.errors import InputError, suggest

MOST_NOT_ESTIMABLE = 0.05


def parse_targets(targets: Mapping[str, object]) -> dict[str, tuple[str, float]]:
    """For each parameter, the column that judges it and the most that it may be."""
    parsed = {}
    for parameter, target in targets.items():
        text = str(target).strip()
        try:
            number = float(text.removesuffix("%"))
        except ValueError:
            number = math.nan
        if not 0 < number < math.inf:
            raise InputError(f"--precision {parameter}={text}: give an RMSE, as in 0.2 or 15%.")
        parsed[parameter] = ("rmse_log", number / 100) if text.endswith("%") else ("rmse", number)
    return parsed


def trials_needed(table: pd.DataFrame, targets: Mapping[str, tuple[str, float]]) -> pd.DataFrame:
    """The least `n_trials` from which on each target is met; empty where it never is."""
    keys = list(table.columns[: list(table.columns).index("n_trials")])
    rows = []
    for parameter, (measure, most) in targets.items():
        judged = table[table[measure].notna()]["parameter"].unique()
        if parameter not in judged:
            raise InputError(
                f"--precision: this study gives no {measure} for '{parameter}'; "
                + suggest(parameter, judged)
            )
        for key, own in table[table["parameter"] == parameter].groupby(keys, sort=False):
            is_met = (own[measure] <= most) & (own["not_estimable"] <= MOST_NOT_ESTIMABLE)
            enough = own["n_trials"][is_met[::-1].cummin()[::-1]]
            note = "" if len(enough) else f"not within {own['n_trials'].max()} trials"
            rows.append((*key, parameter, measure, most, enough.min(), note))
    columns = [*keys, "parameter", "measure", "target", "trials_needed", "note"]
    return pd.DataFrame(rows, columns=columns).astype({"trials_needed": "Int64"})
