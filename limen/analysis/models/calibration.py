"""How well confidence works as a probability: the Brier score and Murphy's (1973) parts."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from limen.analysis.estimates import (
    FEWEST_TRIALS,
    TOO_FEW,
    Z95,
    Estimate,
    Fit,
    Floats,
    Texts,
    as_batch,
    first_reason,
    require_choices,
    require_percent,
)
from limen.core.settings import Settings

if TYPE_CHECKING:
    from limen.analysis.groups import Groups


class CalibrationOptions(Settings):
    pass


SETTINGS = CalibrationOptions
ORDER = 40


def unsupported(groups: Groups) -> Texts:
    reasons = groups.without_choices()
    return np.where(reasons == "", groups.without_probabilities(), reasons)


def fit(groups: Groups, options: CalibrationOptions) -> Fit:
    return groups.fit(fit_calibration, groups.sides, groups.column("response"), groups.percent)


def fit_calibration(
    stimulus: ArrayLike,
    response: ArrayLike,
    confidence: ArrayLike,
    *,
    count: ArrayLike | None = None,
) -> Fit:
    """Give `brier` = `reliability` − `resolution` + `uncertainty`, and `overconfidence`.

    Confidence (50 to 100 percent in a response of −1 or +1) becomes a forecast that the stimulus
    is positive, with one bin for each reported value. The arrays have the shape (trials,) or
    (data sets, trials); a trial with a NaN, or with a stimulus of zero, is left out.
    """
    count, stimulus, q, percent = as_batch(count, stimulus, response, confidence)
    count = count * (stimulus != 0)
    require_choices(q, count)
    require_percent(percent, count)
    n_trials = count.sum(axis=1)
    share = count / np.maximum(n_trials, 1e-300)[:, None]
    forecast, outcome = 0.5 + q * (percent / 100 - 0.5), (stimulus > 0).astype(float)
    base_rate = np.vecdot(share, outcome)
    frequency = _mean_by_bin(np.round(forecast, 9), outcome, count)
    excess = percent / 100 - (q * stimulus > 0)
    with np.errstate(all="ignore"):
        brier, brier_error = _mean((forecast - outcome) ** 2, share, n_trials)
        factor = np.exp(np.nan_to_num(Z95 * brier_error / brier))
        parameters = {
            "brier": Estimate(brier, brier / factor, np.minimum(brier * factor, 1).clip(brier)),
            "reliability": Estimate.point(np.vecdot(share, (forecast - frequency) ** 2)),
            "resolution": Estimate.point(np.vecdot(share, (frequency - base_rate[:, None]) ** 2)),
            "uncertainty": Estimate.point(base_rate * (1 - base_rate)),
            "overconfidence": Estimate.normal(*_mean(excess, share, n_trials)),
        }
    reasons = first_reason((n_trials < FEWEST_TRIALS, TOO_FEW))
    return Fit(parameters, n_trials, reasons).withhold(reasons)


def _mean(values: Floats, share: Floats, n_trials: Floats) -> tuple[Floats, Floats]:
    mean = np.vecdot(share, values)
    return mean, np.sqrt(np.vecdot(share, (values - mean[:, None]) ** 2) / (n_trials - 1))


def _mean_by_bin(label: Floats, values: Floats, count: Floats) -> Floats:
    """For each trial, the mean value over its data set's trials with the same label."""
    order = np.argsort(label, axis=1)
    is_new = np.diff(np.take_along_axis(label, order, axis=1), prepend=-np.inf) > 0
    bins = np.empty(label.shape, np.intp)
    np.put_along_axis(bins, order, np.cumsum(is_new).reshape(label.shape), axis=1)
    totals, sums = (np.bincount(bins.ravel(), part.ravel()) for part in (count, count * values))
    means: Floats = sums / np.maximum(totals, 1e-300)
    return means[bins]
