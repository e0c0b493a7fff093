"""The likelihood and posterior of Weber's W on (0, 3], for a batch of data sets."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

import numpy as np
from scipy.special import log_ndtr

from limen.analysis.estimates import Flags, Floats

Prior = Literal["inverse", "flat", "inverse-gamma", "exponential"]

LARGEST_W = 3.0
_LOG_LIMITS = np.log([1e-7, LARGEST_W])
# Each prior is W^−p · exp(−q/W − rW).
_PRIORS = {
    "inverse": (1, 0, 0),
    "flat": (0, 0, 0),
    "inverse-gamma": (2, 1, 0),
    "exponential": (0, 0, 0.1),
}
_GRID_POINTS = 241
_SHARES = np.concatenate([[0.5], np.linspace(0, 0.05, 251), np.linspace(0.95, 1, 251)])
_CELLS_AT_ONCE = 1_000_000


class WeberPosterior(NamedTuple):
    mode: Floats
    mean: Floats
    median: Floats
    lower: Floats  # of the 95% highest-density interval
    upper: Floats


@dataclass(frozen=True)
class Comparisons:
    """Trials as P(what was answered) = Φ(gap / W). The shape is (data sets, distinct gaps)."""

    gap: Floats  # negative for an error
    count: Floats

    @classmethod
    def of(cls, n1: Floats, n2: Floats, correct: Floats, count: Floats) -> Self:
        count = count * (n1 != n2)
        size = np.where(count > 0, np.hypot(n1, n2), np.inf)
        gap = (2 * correct - 1) * np.abs(n1 - n2) / size
        order = np.argsort(gap, axis=1)
        gap, count = (np.take_along_axis(each, order, axis=1) for each in (gap, count))
        column = np.cumsum(np.diff(gap, prepend=-np.inf) > 0, axis=1) - 1
        where = np.arange(len(gap))[:, None], column
        gaps, counts = np.zeros((2, len(gap), column.max(initial=0) + 1))
        gaps[where] = gap
        np.add.at(counts, where, count)
        return cls(gaps, counts)

    def only(self, rows: Flags) -> Self:
        return type(self)(self.gap[rows], self.count[rows])

    def log_likelihood(self, w: Floats) -> Floats:
        """At values of W with the shape (data sets, values), or (1, values)."""
        pieces = np.array_split(w, 1 + self.gap.size * w.shape[1] // _CELLS_AT_ONCE, axis=1)
        gap, count = self.gap[:, None], self.count[:, None]
        return np.hstack([np.vecdot(log_ndtr(gap / part[..., None]), count) for part in pieces])

    def upper_bound(self) -> Floats:
        """For data without errors: the W at which so clean a run has a chance of 5%."""
        low, high = np.repeat(_LOG_LIMITS[:, None], len(self.gap), axis=1)
        for _ in range(36):
            middle = (low + high) / 2
            is_likely = self.log_likelihood(np.exp(middle)[:, None])[:, 0] > np.log(0.05)
            low, high = np.where(is_likely, middle, low), np.where(is_likely, high, middle)
        bound: Floats = np.exp(high)
        return bound

    def posterior(self, prior: Prior) -> WeberPosterior:
        log_mode, log_error = self._peak(prior)
        # Points crowd around the mode, however sharp it is, and thin out towards the limits.
        scale = np.minimum(log_error, 0.5)
        lowest = np.maximum(_LOG_LIMITS[0] - 1 - log_mode, -30 * scale)
        ends = np.arcsinh(np.stack([lowest, _LOG_LIMITS[1] - log_mode]) / scale)
        z = np.linspace(ends[0], ends[1], _GRID_POINTS, axis=1)
        w = np.exp(log_mode[:, None] + scale[:, None] * np.sinh(z))
        p, q, r = _PRIORS[prior]
        height = self.log_likelihood(w) - p * np.log(w) - q / w - r * w
        density = np.exp(height - height.max(axis=1, keepdims=True)) * w * np.cosh(z)
        below = np.cumsum(density, axis=1) - (density + density[:, :1]) / 2
        mean = np.trapezoid(density * w) / below[:, -1]
        median, lower, upper = np.transpose(list(map(_median_and_interval, w, height, below)))
        return WeberPosterior(np.exp(log_mode), mean, median, lower, upper)

    def _peak(self, prior: Prior) -> tuple[Floats, Floats]:
        """The mode's log and its standard error, by Newton's method within a shrinking bracket.

        In u = 1/W, the log posterior is concave under every prior.
        """
        p, q, r = _PRIORS[prior]
        high, low = np.repeat(np.exp(-_LOG_LIMITS)[:, None], len(self.gap), axis=1)
        u = low.copy()
        for _ in range(100):
            z = self.gap * u[:, None]
            hazard = np.exp(-0.5 * z * z - log_ndtr(z)) / np.sqrt(2 * np.pi)
            pull = self.count * self.gap * hazard
            slope = pull.sum(axis=1) + p / u - q + r / u**2
            bend = np.vecdot(pull * self.gap, z + hazard) + p / u**2 + 2 * r / u**3 + 1e-200
            low, high = np.where(slope > 0, u, low), np.where(slope > 0, high, u)
            onward = u + slope / bend
            onward = np.where((low <= onward) & (onward <= high), onward, np.sqrt(low * high))
            is_settled = (np.abs(onward - u) < 1e-9 * u).all()
            u = onward
            if is_settled:
                break
        return -np.log(u), 1 / (u * np.sqrt(bend))


def _median_and_interval(w: Floats, height: Floats, below: Floats) -> Floats:
    """Of all 95% intervals, the highest-density one has the greatest least density."""
    quantiles = np.interp(_SHARES * below[-1], below, w)
    ends = quantiles[1:].reshape(2, -1)
    best = np.interp(ends, w, height).min(axis=0).argmax()
    return np.array([quantiles[0], *ends[:, best]])
