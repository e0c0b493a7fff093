"""A weighted cloud of points for a posterior in a few dimensions, by importance sampling.

The points are a fixed low-discrepancy set, moved and stretched until it fits the posterior. It
is a grid that follows the data: there is no randomness, and the same data give the same result.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from scipy.special import chdtri, ndtri

from limen.analysis.estimates import Floats

_SCOUTS = 512
_POINTS = (4096, 32_768)  # the second only where the first leaves too few effective points
_ENOUGH_EFFECTIVE = 500
_MOST_ROUNDS = 25
_TAILS = 3  # degrees of freedom


def sample(log_likelihood: Callable[[Floats], Floats], dimensions: int) -> tuple[Floats, Floats]:
    """Points (dimensions, n) and their weights, under a standard normal prior."""

    def weigh(centre: Floats, factor: Floats, size: int) -> tuple[Floats, Floats]:
        base, log_density = _base_points(dimensions, size)
        points = (centre[:, None] + factor @ base).clip(-12, 12)
        return points, log_likelihood(points) - 0.5 * (points**2).sum(axis=0) - log_density

    centre, factor = np.zeros(dimensions), np.eye(dimensions)
    settled = 0
    for _ in range(_MOST_ROUNDS):
        points, log_weights = weigh(centre, factor, _SCOUTS)
        weights, is_tempered = _tempered(log_weights)
        centre, factor = _moments(points, weights)
        settled += not is_tempered
        if settled == 2:
            break
    for size in _POINTS:
        points, log_weights = weigh(centre, factor, size)
        weights = normalised(log_weights)
        if _effective(weights) >= _ENOUGH_EFFECTIVE:
            break
        centre, factor = _moments(points, _tempered(log_weights)[0])
    return points, weights


def normalised(log_weights: Floats) -> Floats:
    weights: Floats = np.exp(np.maximum(log_weights - log_weights.max(), -200))
    weights /= weights.sum()
    return weights


def _effective(weights: Floats) -> float:
    return float(1 / (weights @ weights))


def _tempered(log_weights: Floats) -> tuple[Floats, bool]:
    """Weights flattened until enough points count for their moments to be trusted."""
    power = 1.0
    while _effective(weights := normalised(power * log_weights)) < _SCOUTS / 12:
        power /= 2
    return weights, power < 1


def _moments(points: Floats, weights: Floats) -> tuple[Floats, Floats]:
    centre = points @ weights
    offsets = points - centre[:, None]
    covariance = (offsets * weights) @ offsets.T + 1e-14 * np.eye(len(centre))
    return centre, np.asarray(np.linalg.cholesky(covariance), float)


@cache
def _base_points(dimensions: int, size: int) -> tuple[Floats, Floats]:
    """Student's t from a Kronecker sequence, and the log density at each point.

    Its tails widen on all axes together, as a posterior's do when the slope may be shallow.
    """
    golden = 2.0
    for _ in range(60):
        golden = (1 + golden) ** (1 / (dimensions + 2))
    steps = golden ** -np.arange(1.0, dimensions + 2)
    shares = (0.5 + np.outer(steps, np.arange(1, size + 1))) % 1
    points = ndtri(shares[1:]) / np.sqrt(chdtri(_TAILS, shares[0]) / _TAILS)
    return points, -(_TAILS + dimensions) / 2 * np.log1p((points**2).sum(axis=0) / _TAILS)
