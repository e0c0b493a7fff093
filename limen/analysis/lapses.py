"""The psychometric function with lapses, λ/2 + (1 − λ) Φ((stimulus − μ) / σ), on a grid.

Its likelihood can have two peaks (is an error at a large level a lapse?) or none, so the whole
posterior is weighed. The prior on (intercept, log slope) is Firth's penalty, the root of the
information's determinant; that on λ is Beta(1, 19).
"""

import numpy as np
from scipy.special import ndtr

from limen.analysis.estimates import Estimate, Floats
from limen.analysis.noise import NORMAL

LARGEST_LAPSE = 0.5

_PRIOR_BETA = 19
_TYPICAL_LAPSE = 0.05
_POINTS = (25, 31, 12)  # of the intercept, the log slope and √λ
_NEGLIGIBLE = 10  # the grid closes in on what is within e⁻¹⁰ of the peak
_MOST_PASSES = 6
_MOST_LEVELS = 400
_QUANTILES = np.array([0.5, 0.025, 0.975])


def lapse_estimates(
    stimulus: Floats,
    response: Floats,
    count: Floats,
    mu: Floats,
    sigma: Floats,
    lapse: float | None,
) -> dict[str, Estimate]:
    """Posterior medians and intervals, near a plain fit's μ and σ. A lapse of None is estimated."""
    rows = np.full((4, 3, len(stimulus)), np.nan)
    for i in np.flatnonzero(np.isfinite(mu + sigma)):
        rows[:, :, i] = _one_data_set(
            (stimulus[i] - mu[i]) / sigma[i], response[i], count[i], lapse
        )
    estimates = {"mu": Estimate(*(mu + sigma * rows[0])), "sigma": Estimate(*(sigma * rows[1]))}
    if lapse is None:
        estimates["lapse"] = Estimate(*rows[2])
    return estimates | {"deviance": Estimate.point(rows[3, 0])}


def _one_data_set(x: Floats, q: Floats, count: Floats, lapse: float | None) -> Floats:
    """Rows of μ, σ, λ and the deviance, with the stimulus in units of the plain fit."""
    levels, tally = _tally(x, q, count)
    ranges = np.array([[-4, 4], [-2.5, 4], [0, np.sqrt(LARGEST_LAPSE)]])
    for _ in range(_MOST_PASSES):
        edges = [np.linspace(a, b, n + 1) for (a, b), n in zip(ranges, _POINTS, strict=True)]
        intercept, log_slope, root = ((edge[1:] + edge[:-1]) / 2 for edge in edges)
        lapses = root**2 if lapse is None else np.array([lapse])
        logs = _log_posterior(levels, tally, intercept, log_slope, lapses)
        if lapse is None:
            logs += (_PRIOR_BETA - 1) * np.log1p(-lapses) + np.log(root)
        held = np.nonzero(logs > logs.max() - _NEGLIGIBLE)
        before = np.diff(ranges)
        for axis, (edge, cells) in enumerate(zip(edges, held, strict=True)):
            if logs.shape[axis] > 1:
                ranges[axis] = (
                    edge[max(cells.min() - 1, 0)],
                    edge[min(cells.max() + 2, len(edge) - 1)],
                )
        if (np.diff(ranges) > 0.7 * before).all():
            break
    mass = np.exp(logs - logs.max())
    slope = np.exp(_quantiles(edges[1], mass.sum(axis=(0, 2))))
    rate = _quantiles(edges[2], mass.sum(axis=(0, 1))) ** 2 if lapse is None else np.full(3, lapse)
    mu = -_crossings(edges[0], np.exp(log_slope), mass.sum(axis=2))[[0, 2, 1]]
    chosen = rate[0] / 2 + (1 - rate[0]) * ndtr(q * (x - mu[0]) * slope[0])
    deviance = np.full(3, -2 * count @ np.log(chosen))
    return np.array([mu, 1 / slope[[0, 2, 1]], rate, deviance])


def _tally(x: Floats, q: Floats, count: Floats) -> tuple[Floats, Floats]:
    """The distinct levels, and the counts of each response at them."""
    x, q, count = x[count > 0], q[count > 0], count[count > 0]
    levels, level = np.unique(x, return_inverse=True)
    if len(levels) > _MOST_LEVELS:  # measured levels all differ: merge those within about 1%
        level = np.unique(np.round(np.arcsinh(4 * x), 2), return_inverse=True)[1]
        levels = np.bincount(level, count * x) / np.bincount(level, count)
    return levels, np.array([np.bincount(level, count * (q == side)) for side in (-1, 1)], float)


def _log_posterior(
    x: Floats, tally: Floats, intercept: Floats, log_slope: Floats, lapses: Floats
) -> Floats:
    z = intercept[:, None, None] + np.exp(log_slope)[:, None] * x
    rise = ndtr(z)
    fall = 1 - rise
    logs = [
        np.log(rate / 2 + (1 - rate) * fall) @ tally[0]
        + np.log(rate / 2 + (1 - rate) * rise) @ tally[1]
        for rate in lapses
    ]
    typical = _TYPICAL_LAPSE / 2 + (1 - _TYPICAL_LAPSE) * rise
    weight = np.exp(2 * NORMAL.log_density(z)) / (typical * (1 - typical)) * tally.sum(axis=0)
    information = weight.sum(axis=2) * (weight @ x**2) - (weight @ x) ** 2
    log_prior = 0.5 * np.log(np.maximum(information, 1e-300))
    posterior: Floats = np.stack(logs, axis=2) + log_prior[:, :, None]
    return posterior


def _quantiles(edges: Floats, mass: Floats) -> Floats:
    return np.asarray(np.interp(_QUANTILES, np.r_[0, np.cumsum(mass)] / mass.sum(), edges))


def _crossings(edges: Floats, slopes: Floats, mass: Floats) -> Floats:
    """Quantiles of intercept / slope, from the intercept's distribution at each slope."""
    places = np.sort((edges[:, None] / slopes).ravel())
    below = np.cumsum(np.r_[np.zeros((1, len(slopes))), mass], axis=0) / mass.sum()
    shares = [np.interp(places * b, edges, cdf) for b, cdf in zip(slopes, below.T, strict=True)]
    return np.asarray(np.interp(_QUANTILES, np.sum(shares, axis=0), places))
