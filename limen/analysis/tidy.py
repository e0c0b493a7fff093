"""The tidy table of fits: one row for each group, model and parameter."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from limen.analysis.estimates import Fit, Flags

COLUMNS = ("model", "parameter", "estimate", "lower", "upper", "n_trials", "note")
EVERYONE = "all"  # in every grouping column of a group model's own rows


def tidy(keys: pd.DataFrame, model: str, fit: Fit, shown: Flags) -> pd.DataFrame:
    """The rows of the groups that are shown, indexed by each group's position in `keys`."""
    table = _rows(keys, model, fit, shown)
    if not fit.summaries:
        return table
    everyone = pd.DataFrame(dict.fromkeys(keys, EVERYONE), index=[len(keys)], dtype=object)
    summaries = [_rows(everyone, model, summary, np.ones(1, bool)) for summary in fit.summaries]
    return pd.concat([table, *summaries])


def _rows(keys: pd.DataFrame, model: str, fit: Fit, shown: Flags) -> pd.DataFrame:
    names = list(fit.parameters)
    numbers = np.array(list(fit.parameters.values()))[:, :, shown]
    estimate, lower, upper = numbers.transpose(1, 2, 0).reshape(3, -1)
    notes = np.array([fit.notes_on(name)[shown] for name in names]).T.ravel()
    group = np.repeat(np.flatnonzero(shown), len(names))
    n_trials = np.rint(fit.n_trials[group]).astype(np.int64)
    parameter = np.tile(np.array(names, object), shown.sum())
    values: tuple[Any, ...] = (model, parameter, estimate, lower, upper, n_trials, notes)
    return keys.iloc[group].assign(**dict(zip(COLUMNS, values, strict=True)))


def join(keys: pd.DataFrame, tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """The models' tables as one, with each group's rows together."""
    if not tables:
        return pd.DataFrame(columns=[*keys.columns, *COLUMNS])
    return pd.concat(tables).sort_index(kind="stable").reset_index(drop=True)
