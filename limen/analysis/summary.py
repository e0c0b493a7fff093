"""Across subjects: the mean of each parameter, and its agreement from session to session."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy.special import chdtri, fdtri, stdtrit

from limen.analysis.estimates import Z95, Floats

COLUMNS = ("model", "parameter", "statistic", "estimate", "lower", "upper", "n_subjects", "note")
Interval = tuple[float, float, float]

# Thresholds and gains spread by factors, so they are averaged as logarithms.
_GEOMETRIC = re.compile(r"sigma|k|slope|w|threshold.*")
FEWEST_RETESTED = 3


def is_geometric(parameter: str) -> bool:
    return bool(_GEOMETRIC.fullmatch(parameter))


def summarise(fits: pd.DataFrame, subject: str, within: Sequence[str] = ()) -> pd.DataFrame:
    """Summarise a tidy table for each value of the columns `within`.

    Each subject counts once. Several rows of one subject are repeated sessions.
    """
    keys = [*within, "model", "parameter"]
    fits = fits[fits[subject].notna() & ~fits["parameter"].str.fullmatch("deviance|.*_sd")]
    rows = []
    for key, group in fits.groupby(keys, sort=False, dropna=False):
        fitted = group.dropna(subset="estimate")
        lacking = len(group) - len(fitted)
        note = f"{lacking} of {len(group)} fits had no estimate" if lacking else ""
        values = fitted["estimate"].to_numpy(float)
        log = is_geometric(str(key[-1])) and bool((values > 0).all())
        subjects = pd.factorize(fitted[subject])[0]
        for statistic, interval, n in _statistics(values, subjects, log):
            rows.append((*key, statistic, *interval, n, note))
    return pd.DataFrame(rows, columns=[*within, *COLUMNS])


def _statistics(
    values: Floats, subjects: np.ndarray, log: bool
) -> Iterator[tuple[str, Floats | Interval, int]]:
    values = np.log(values) if log else values
    back = np.exp if log else np.asarray
    sizes = np.bincount(subjects)
    means = np.bincount(subjects, values) / sizes
    yield "geometric_mean" if log else "mean", back(mean_interval(means)), len(means)
    retested = int((sizes > 1).sum())
    if retested >= FEWEST_RETESTED:
        again = sizes[subjects] > 1
        icc, repeatability = agreement(values[again], pd.factorize(subjects[again])[0])
        yield "icc", icc, retested
        yield "repeatability_ratio" if log else "repeatability", back(repeatability), retested


def mean_interval(values: Floats) -> Interval:
    """With Student's 95% interval."""
    n = len(values)
    mean = float(values.mean()) if n else np.nan
    margin = stdtrit(n - 1, 0.975) * values.std(ddof=1) / np.sqrt(n) if n > 1 else np.nan
    return mean, mean - margin, mean + margin


def agreement(values: Floats, subjects: np.ndarray) -> tuple[Interval, Interval]:
    """ICC(1,1) (Shrout & Fleiss 1979), and the difference that 95% of retests stay within.

    `subjects` numbers each value's subject from 0. They may have unequal numbers of sessions.
    """
    sizes = np.bincount(subjects)
    means = np.bincount(subjects, values) / sizes
    df_between, df_within = len(sizes) - 1, len(values) - len(sizes)
    between = sizes @ (means - values.mean()) ** 2 / df_between
    within = ((values - means[subjects]) ** 2).sum() / df_within
    typical_size = (len(values) - (sizes @ sizes) / len(values)) / df_between
    quantiles = np.array([1, *fdtri(df_between, df_within, [0.975, 0.025])])
    with np.errstate(invalid="ignore"):
        icc = (between - quantiles * within) / (between + (typical_size - 1) * quantiles * within)
    variances = within * df_within / np.array([df_within, *chdtri(df_within, [0.025, 0.975])])
    limit = Z95 * np.sqrt(2 * variances)
    return (icc[0], icc[1], icc[2]), (limit[0], limit[1], limit[2])
