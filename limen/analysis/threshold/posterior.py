"""The `threshold` model's posterior, by quadrature and so with no random numbers.

The choices depend on (σ, bias, lapse), and the reports given the choices on (M/σ, their own bias,
k, dead_zone). Each part is laid out about its own peak, the first on a grid and the second on
quasi-random points. Only the priors join them, so every pair of points is cheap to weigh.
"""

from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtr, ndtri

from limen.analysis.estimates import Flags, Floats
from limen.analysis.newton import maximise
from limen.analysis.threshold.cells import Choices, Reports, sum_over_cells
from limen.analysis.threshold.likelihood import Prior, report_probability, with_lapses

MOST_LAPSES = 0.4
_LAPSE_CENTRE, _LAPSE_SPREAD = -4.3, 1.6  # of logit(lapse / MOST_LAPSES): a median of 0.5%
_BIAS_GAP = 0.3  # the scale of the Student's t by which confidence's bias departs from choice's

# In standard errors from the peak. σ's steps grow outwards, to reach far into its tails.
_SIGMA_STEPS = np.linspace(-2.7, 2.7, 30)
_BIAS_STEPS = np.linspace(-3.6, 3.6, 9)
_LAPSE_STEPS = np.linspace(-2.25, 2.25, 4)
_REPORT_POINTS = 128
_NUDGE = 1e-3
_ROUGHLY = 0.01  # scales the objective, so that Newton's method stops a step or two sooner


class Marginal(NamedTuple):
    """Arrays of (data sets, points). Each row of weights sums to 1, or is NaN."""

    values: Floats
    weights: Floats

    def mean(self) -> Floats:
        return np.asarray(np.vecdot(self.values, self.weights))

    def sd(self) -> Floats:
        return np.sqrt(Marginal((self.values - self.mean()[:, None]) ** 2, self.weights).mean())


class Posterior(NamedTuple):
    """On the scales of the priors; σ is over the typical stimulus, and lapse is a logit."""

    marginals: dict[str, Marginal]
    bias_step: Floats
    used_reports: Flags


def posterior(
    choices: Choices, reports: Reports, has_reports: Flags, priors: Mapping[str, Prior]
) -> Posterior:
    """The caller silences floating-point warnings."""
    size = len(has_reports)
    peak, covariance = _choice_peak(choices, priors)
    log_sigma, bias, lapse, weights = _choice_grid(choices, peak, covariance, priors)
    by_choices = weights.sum(axis=3)

    points = np.full((size, _REPORT_POINTS, 4), np.nan)
    pairs = np.full((size, len(_SIGMA_STEPS), _REPORT_POINTS), np.nan)
    support = np.ones_like(by_choices)
    if has_reports.any():
        rows = has_reports
        own = {name: prior.rows(rows) for name, prior in priors.items()}
        told = Reports._make(column[rows] for column in reports)
        points[rows], point_weights = _report_points(told, peak[rows], covariance[rows], own)
        log_m = log_sigma[rows, :, None] + points[rows, None, :, 0]
        link = point_weights[:, None] * own["m_ratio"].density(log_m)
        gap = _gap_density(bias[rows], points[rows, :, 1])
        support[rows] = (gap @ link[..., None])[..., 0]
        pairs[rows] = link * (by_choices[rows, :, None] @ gap)[:, :, 0]
    used_reports = has_reports & (support.sum(axis=(1, 2)) > 0)
    support[~used_reports] = 1
    weights *= support[..., None]

    by_point = pairs.sum(axis=1)
    marginals = {
        "sigma": _marginal(log_sigma, weights.sum(axis=(2, 3))),
        "bias": _marginal(bias, weights.sum(axis=3)),
        "lapse": _marginal(lapse, weights.sum(axis=(1, 2))),
        "m_ratio": _marginal(log_sigma[:, :, None] + points[:, None, :, 0], pairs),
        "k": _marginal(points[:, :, 2], by_point),
        "dead_zone": _marginal(points[:, :, 3], by_point),
    }
    return Posterior(marginals, bias[:, 0, 1] - bias[:, 0, 0], used_reports)


def _marginal(values: Floats, weights: Floats) -> Marginal:
    weights = weights.reshape(len(weights), -1)
    return Marginal(values.reshape(weights.shape), weights / weights.sum(axis=1, keepdims=True))


def _choice_logs(log_sigma: Floats, bias: Floats, lapse: Floats, x: Floats, q: Floats) -> Floats:
    attentive = ndtr(q * x * np.exp(-log_sigma) - q * bias)
    return np.log(with_lapses(attentive, MOST_LAPSES * expit(lapse)))


def _report_logs(
    log_slope: Floats, bias: Floats, log_k: Floats, log_dead_zone: Floats, *cells: Floats
) -> Floats:
    x, q, *report = cells
    evidence = q * x * np.exp(log_slope) - q * bias
    return np.log(report_probability(evidence, log_k, log_dead_zone, *report))


def _choice_peak(choices: Choices, priors: Mapping[str, Prior]) -> tuple[Floats, Floats]:
    trials, x, q = choices
    share = trials / trials.sum(axis=1, keepdims=True)
    middle, lean = np.vecdot(share, x), np.vecdot(share, q)
    spread = np.sqrt(np.vecdot(share, x * x) - middle**2)
    correlation = ((np.vecdot(share, x * q) - middle * lean) / spread).clip(0.05, 0.9)
    slope = 1.6 * correlation / (1 - correlation**2) / spread
    lapse = np.full(len(x), _LAPSE_CENTRE)
    start = np.column_stack([-np.log(slope), slope * middle - 1.25 * lean, lapse])
    sigma, bias = priors["sigma"], priors["bias"]
    centre = np.column_stack([sigma.centre, bias.centre, lapse])
    widths = np.hypot(sigma.spread, 1.2), np.hypot(bias.spread, 0.7), 0 * lapse + _LAPSE_SPREAD
    return _peak(_choice_logs, start, centre, np.column_stack(widths), choices)


def _choice_grid(
    choices: Choices, peak: Floats, covariance: Floats, priors: Mapping[str, Prior]
) -> tuple[Floats, Floats, Floats, Floats]:
    """log σ, the bias for each σ, the lapse, and the weights by (data set, σ, bias, lapse)."""
    v = covariance.transpose(1, 2, 0)[..., None]
    away = np.sqrt(v[0, 0]) * np.sinh(_SIGMA_STEPS)
    log_sigma = peak[:, :1] + away
    across = np.sqrt(v[1, 1] - v[0, 1] ** 2 / v[0, 0]) * _BIAS_STEPS
    bias = (peak[:, 1:2] + v[0, 1] / v[0, 0] * away)[:, :, None] + across[:, None]
    lapse = peak[:, 2:] + np.sqrt(v[2, 2]) * _LAPSE_STEPS
    # Every point carries all the lapse rates, so that they share the one normal integral.
    rates = (MOST_LAPSES * expit(lapse)).T[:, :, None, None]
    points = np.stack(np.broadcast_arrays(log_sigma[:, :, None], bias, *rates), axis=3)
    logs = sum_over_cells(_logs_by_rate, points.reshape(len(peak), -1, points.shape[3]), *choices)
    logs = logs.transpose(1, 2, 0).reshape(*bias.shape, -1)
    logs -= 0.5 * ((lapse - _LAPSE_CENTRE) / _LAPSE_SPREAD)[:, None, None] ** 2
    weights = np.exp(logs - logs.max(axis=(1, 2, 3), keepdims=True))
    by_sigma = priors["sigma"].density(log_sigma) * np.cosh(_SIGMA_STEPS)
    weights *= (by_sigma[:, :, None] * priors["bias"].density(bias))[..., None]
    return log_sigma, bias, lapse, weights


def _logs_by_rate(log_sigma: Floats, bias: Floats, *rest: Floats) -> Floats:
    *rates, x, q = rest
    attentive = ndtr(q * x * np.exp(-log_sigma) - q * bias)
    return np.log(with_lapses(attentive, np.array(rates)[:, :, :1]))


def _report_points(
    reports: Reports, choice_peak: Floats, choice_covariance: Floats, priors: Mapping[str, Prior]
) -> tuple[Floats, Floats]:
    """Points of (log M/σ, bias, log k, log dead_zone), weighted by all but the joining priors."""
    k, dead_zone, m = priors["k"], priors["dead_zone"], priors["m_ratio"]
    log_sigma, bias = choice_peak.T[:2]
    centre = np.column_stack([m.centre - log_sigma, bias, k.centre, dead_zone.centre])
    doubt = choice_covariance.diagonal(axis1=1, axis2=2)[:, :2]
    width = np.sqrt(np.column_stack([doubt, k.spread**2, dead_zone.spread**2]) + 0.4)
    evidence = np.hypot(reports.x * np.exp(-log_sigma)[:, None] - bias[:, None], 0.8)
    start = centre.copy()
    reached = np.vecdot(reports.trials, reports.lower + 0.05)
    start[:, 2] = np.log(np.vecdot(reports.trials, np.minimum(evidence, 4)) / reached)
    peak, covariance = _peak(_report_logs, start, centre, width, reports)
    failed = np.isnan(peak[:, 0])
    covariance[failed] = np.eye(4)
    offsets, log_volumes = _cloud()
    points = peak[:, None] + offsets @ np.linalg.cholesky(covariance).mT
    logs = sum_over_cells(_report_logs, points, *reports) + log_volumes
    weights = np.exp(logs - logs.max(axis=1, keepdims=True))
    return points, weights * k.density(points[:, :, 2]) * dead_zone.density(points[:, :, 3])


@cache
def _cloud() -> tuple[Floats, Floats]:
    """A lattice made normal and given longer tails, with the log volume of each point."""
    index = np.arange(_REPORT_POINTS)[:, None]
    z = ndtri((index * np.array([1, 49, 37, 23]) % _REPORT_POINTS + 0.5) / _REPORT_POINTS)
    return np.sinh(0.4 * z) * 1.1 / 0.4, (0.5 * z * z + np.log(np.cosh(0.4 * z))).sum(axis=1)


def _gap_density(choice_bias: Floats, report_bias: Floats) -> Floats:
    """Student's t with three degrees of freedom, by (data set, σ, choice's bias, point)."""
    scale = 1 / (_BIAS_GAP * np.sqrt(3))
    gap = (scale * choice_bias)[..., None] - (scale * report_bias)[:, None, None]
    gap *= gap
    gap += 1
    gap *= gap
    return np.asarray(np.reciprocal(gap, out=gap))


def _peak(
    logs: Callable[..., Floats],
    start: Floats,
    centre: Floats,
    width: Floats,
    cells: tuple[Floats, ...],
) -> tuple[Floats, Floats]:
    """Where to lay the points: the peak and covariance under a loose normal prior."""
    objective, data = partial(_by_differences, logs), (centre, width, *cells)
    best = maximise(objective, start, data)
    if (failed := best.failed).any():
        again = maximise(objective, centre[failed], [array[failed] for array in data])
        best.point[failed], best.covariance[failed] = again.point, again.covariance
    return best.point, best.covariance * _ROUGHLY


def _by_differences(
    logs: Callable[..., Floats], point: Floats, centre: Floats, width: Floats, *cells: Floats
) -> tuple[Floats, Floats, Floats]:
    nudges, to_derivatives = _stencil(point.shape[1])
    points = point[:, None] + _NUDGE * nudges
    heights = sum_over_cells(logs, points, *cells)
    heights -= 0.5 * (((points - centre[:, None]) / width[:, None]) ** 2).sum(axis=2)
    heights *= _ROUGHLY
    rises = heights - heights[:, :1]
    derivatives = (rises @ to_derivatives).reshape(len(point), -1, point.shape[1])
    return heights[:, 0], derivatives[:, 0] / _NUDGE, -derivatives[:, 1:] / _NUDGE**2


@cache
def _stencil(size: int) -> tuple[Floats, Floats]:
    """Just enough points to fix a quadratic, and the map from its rises to its derivatives."""
    axes = np.eye(size)
    first, second = np.triu_indices(size, 1)
    nudges = np.vstack([np.zeros(size), axes, -axes, axes[first] + axes[second]])
    squares = 0.5 * (nudges[:, :, None] * nudges[:, None]).reshape(len(nudges), -1)
    return nudges, np.linalg.pinv(np.hstack([nudges, squares])).T
