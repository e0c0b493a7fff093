"""The confidence signal detection model of Yi & Merfeld (2016).

The observer draws d ~ N(stimulus, σ²), answers sign(d − μ) and reports Φ(|d − μ| / kσ). A report
confines d to an interval, so this is interval-censored regression, concave in (μ/σ, 1/σ, k).
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field
from scipy.special import ndtri, stdtrit

from limen.analysis.agreement import disagreement
from limen.analysis.censored import OPEN_END, derivatives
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
from limen.analysis.hierarchy.sigma import pool_sigma
from limen.analysis.newton import maximise
from limen.analysis.options import ThresholdOptions, require_one_of
from limen.analysis.psychometric import Line, add_thresholds, flag_weak_rise, standardise

if TYPE_CHECKING:
    from limen.analysis.groups import Groups

ConfidenceFunction = Literal["gaussian", "linear"]


class CsdOptions(ThresholdOptions):
    method: Literal["ml", "group"] = "ml"
    confidence_function: ConfidenceFunction = "gaussian"
    resolution: float | None = Field(None, ge=0.01, le=50)


SETTINGS = CsdOptions
ORDER = 30


def unsupported(groups: Groups) -> Texts:
    reasons = groups.without_levels()
    return np.where(reasons == "", groups.without_probabilities(), reasons)


def fit(groups: Groups, options: CsdOptions) -> Fit:
    function = partial(fit_csd, confidence_function=options.confidence_function)
    resolution = resolutions(groups, options.resolution)
    columns = groups.levels, groups.column("response"), groups.percent, resolution
    fitted = groups.fit(partial(_fit_and_check, function), *columns).withhold(groups.mixed_units())
    if options.method == "group":
        regression = partial(_regression, function=options.confidence_function)
        pool_sigma(groups, fitted, regression, options, *columns)
    else:
        flag_weak_rise(fitted)
    return add_thresholds(fitted, options.percent_correct)


def _fit_and_check(function: Callable[..., Fit], *columns: Floats, count: Floats) -> Fit:
    fitted = function(*columns, count=count)
    warnings = disagreement(columns[0], columns[1], count, fitted["mu"], fitted["sigma"])
    return fitted.remark(np.where(warnings == "", "", warnings + "; this σ should not be used"))


def resolutions(groups: Groups, given: float | None = None) -> Floats:
    """For each trial: the given resolution, else the protocol's, else the whole table's step."""
    if given is not None:
        return np.full(len(groups.index), given)
    stated = groups.column("confidence_resolution")
    unstated = np.isnan(stated)
    return np.where(unstated, scale_step(groups.percent[unstated]), stated)


def scale_step(confidence: Floats) -> float:
    """The largest step from 50 that reaches 100 and every report, and at least 1."""
    reports = np.unique(confidence[~np.isnan(confidence)])
    tenths = np.rint((reports - 50) * 10).astype(np.int64)
    return max(float(np.gcd.reduce(tenths, initial=500)) / 10, 1.0)


def fit_csd(
    stimulus: ArrayLike,
    response: ArrayLike,
    confidence: ArrayLike,
    resolution: ArrayLike = 1.0,
    *,
    count: ArrayLike | None = None,
    confidence_function: ConfidenceFunction = "gaussian",
) -> Fit:
    """Fit `mu`, `sigma`, `k` (for the linear function, `slope`) and `deviance`.

    Responses are −1 or +1, and confidence is 50 to 100 percent in steps of `resolution`. The
    arrays have the shape (trials,) or (data sets, trials); a trial with a NaN is left out.
    `count` is the number of trials that each entry stands for.
    """
    count, stimulus, q, percent, step = as_batch(count, stimulus, response, confidence, resolution)
    require_choices(q, count)
    require_percent(percent, count)
    require_one_of("confidence_function", confidence_function, ConfidenceFunction)
    n_trials = count.sum(axis=1)
    with np.errstate(all="ignore"):
        share = count / n_trials[:, None]
        x, centre, scale = standardise(stimulus, share)
        design, offset = _regression(x, q, percent, step, count, confidence_function)
        few, alike = n_trials < FEWEST_TRIALS, _distinct(q * percent, count) < 3
        checks = [
            (few, TOO_FEW),
            (np.isnan(scale), f"{TOO_FEW}: all have the same stimulus"),
            (alike, f"{TOO_FEW}: too few distinct reports"),
        ]
        start = _least_squares(x, q, share, design[:, 2, 0], design[:, 2, 1])
        start[few | alike] = np.nan
        best = maximise(derivatives, start, (design, offset, count), is_concave=True)
        # As in any regression, the line takes two degrees of freedom from the noise's estimate.
        freedom = n_trials - 2
        widening = n_trials / freedom * (stdtrit(freedom, 0.975) / Z95) ** 2
        shortfall = np.exp(1.5 / freedom)
        (intercept, slope, k), v = best.point.T, best.covariance.T * widening
        line = Line(intercept, slope, v[0, 0], v[0, 1], v[1, 1], centre, scale)
        parameters = {"mu": line.mu(), "sigma": line.sigma().shifted(shortfall)}
        if confidence_function == "gaussian":
            parameters["k"] = Estimate.log_normal(k, np.sqrt(v[2, 2]) / k).shifted(1 / shortfall)
        else:
            log_variance = v[1, 1] / slope**2 - 2 * v[1, 2] / (slope * k) + v[2, 2] / k**2
            parameters["slope"] = Estimate.log_normal(slope / (k * scale), np.sqrt(log_variance))
        parameters["deviance"] = Estimate.point(-2 * best.value)
        # With no overlap between the bins, the likelihood only flattens as σ shrinks to zero.
        unbounded = best.failed | (v[2, 2] > k * k)
        checks.append((unbounded, f"{TOO_FEW}: the reports do not bound σ"))
        reasons = first_reason(*checks, *line.flatness("reports"))
    return Fit(parameters, n_trials, reasons).withhold(reasons)


def bin_edges(
    percent: Floats, resolution: Floats | float, function: ConfidenceFunction = "gaussian"
) -> tuple[Floats, Floats]:
    """The ends of each report's bin, as |d − μ| / kσ. The top bin ends at a huge number."""
    half = resolution / 2
    lower, upper = np.maximum(percent - half, 50) / 100, (percent + half) / 100
    is_open = upper >= 1
    if function == "gaussian":
        return ndtri(lower), np.where(is_open, OPEN_END, ndtri(upper))
    return lower - 0.5, np.where(is_open, OPEN_END, upper - 0.5)


def _regression(
    x: Floats, q: Floats, percent: Floats, step: Floats, count: Floats, function: ConfidenceFunction
) -> tuple[Floats, Floats]:
    """The design and offset for (−μ/σ, 1/σ, k). An absent trial gets a harmless bin."""
    design = np.empty((len(x), 3, 2, x.shape[1]))
    design[:, 0], design[:, 1] = -q[:, None], -(q * x)[:, None]
    if np.count_nonzero(count) < count.size:
        percent, step = np.where(count > 0, percent, 75), np.where(count > 0, step, 50)
    design[:, 2, 0], design[:, 2, 1] = bin_edges(percent, step, function)
    return design, np.zeros((len(x), 2, x.shape[1]))


def _distinct(values: Floats, count: Floats) -> Floats:
    ordered = np.where(count > 0, values, np.nan)
    ordered.sort()
    distinct: Floats = 1 + (ordered[:, 1:] > ordered[:, :-1]).sum(axis=1)
    return distinct


def _least_squares(x: Floats, q: Floats, share: Floats, lower: Floats, upper: Floats) -> Floats:
    y = q * np.where(upper == OPEN_END, 1.15 * lower, (lower + upper) / 2)
    weighted = y * share
    intercept, slope, total = np.vecdot(share, y), np.vecdot(weighted, x), np.vecdot(weighted, y)
    k = np.maximum(total - intercept * intercept - slope * slope, 0.01 * total) ** -0.5
    return np.array([k * intercept, k * slope, k]).T
