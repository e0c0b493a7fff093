"""The posterior of one run's adaptation curve, on a stated grid or on one that follows the data."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from limen.analysis.adaptation.curve import PAPER_LAPSE, alpha, probability
from limen.analysis.adaptation.sampling import normalised, sample
from limen.analysis.estimates import Floats
from limen.analysis.grid import Grid

NAMES = ("a", "b", "c", "slope", "lapse")
_CELLS_AT_ONCE = 65_536  # so that the work stays in the processor's cache


class Trials(NamedTuple):
    """One subject's trials, each of shape (trials,)."""

    stimulus: Floats
    response: Floats  # −1 or +1
    time_s: Floats  # since the block began
    count: Floats  # type: ignore[assignment]

    def merged(self) -> "Trials":
        """Alike trials as one with their count, since designs repeat stimuli and times."""
        distinct, which = np.unique(self[:3], axis=1, return_inverse=True)
        return Trials._make([*distinct, np.bincount(which.ravel(), self.count)])


class Summary(NamedTuple):
    """The posterior mean and SD, and the central 95%."""

    mean: Floats
    error: Floats
    lower: Floats
    upper: Floats


@dataclass(frozen=True)
class Posterior:
    points: Floats  # the rows of NAMES
    weights: Floats

    def __getitem__(self, name: str) -> Floats:
        values: Floats = self.points[NAMES.index(name)]
        return values

    def is_free(self, name: str) -> bool:
        return bool(np.ptp(self[name]) > 0)

    def band(self, times_s: ArrayLike) -> Summary:
        """α at each time, from its own posterior: a, b and c are far from independent."""
        times = np.asarray(times_s, float).reshape(-1, 1)
        return self.summarise(alpha(self["a"], self["b"], self["c"], times))

    def summarise(self, values: Floats) -> Summary:
        """Of each row of values, which has one for each point."""
        mean = values @ self.weights
        error = np.sqrt((values - mean[:, None]) ** 2 @ self.weights)
        order = np.argsort(values, axis=1)
        below = np.cumsum(self.weights[order], axis=1)
        rows = np.arange(len(values))
        lower, upper = (
            values[rows, order[rows, (below < share).sum(axis=1)]] for share in (0.025, 0.975)
        )
        return Summary(mean, error, np.minimum(lower, mean), np.maximum(upper, mean))


def on_grid(trials: Trials, grid: Grid) -> Posterior:
    points = np.stack([grid.flat(grid[name]) for name in NAMES])
    with np.errstate(divide="ignore"):
        return Posterior(points, normalised(log_likelihood(trials, points) + np.log(grid.prior)))


def following_data(
    trials: Trials,
    slope: float | Literal["free"] = "free",
    lapse: float | Literal["free"] = PAPER_LAPSE,
) -> Posterior:
    """With broad priors, scaled to the run's range of stimuli and of times."""
    trials = trials.merged()
    centre = (trials.stimulus.max() + trials.stimulus.min()) / 2
    span, length_s = np.ptp(trials.stimulus), trials.time_s.max()
    reach = span if slope == "free" else max(span, 4 / slope)

    def parameters(z: Floats) -> Floats:
        # The data fix α's last value and its change far better than a and b, which extrapolate.
        end, change, rate = centre + reach * z[0], reach / 2 * z[1], 4.5 * np.exp(z[2])
        points = np.empty((len(NAMES), z.shape[1]))
        points[1] = change / -np.expm1(-rate)
        points[0], points[2] = end - change + points[1], rate / length_s
        points[3] = 14 / span * np.exp(0.8 * z[3]) if slope == "free" else slope
        points[4] = 0.5 / (1 + 15 * np.exp(-z[-1])) if lapse == "free" else lapse
        return points

    dimensions = 3 + (slope == "free") + (lapse == "free")
    z, weights = sample(lambda z: log_likelihood(trials, parameters(z)), dimensions)
    matters = weights > 1e-9
    return Posterior(parameters(z[:, matters]), weights[matters] / weights[matters].sum())


def log_likelihood(trials: Trials, points: Floats) -> Floats:
    """At each column of points. Single precision, about the middle stimulus, is ample."""
    centre = trials.stimulus.mean()
    a = (points[0] - centre).astype(np.float32)
    b, c, slope, lapse = points[1:].astype(np.float32)
    stimulus, response, time_s, count = (
        column.astype(np.float32)[:, None] for column in (trials.stimulus - centre, *trials[1:])
    )
    total = np.zeros(len(a))
    step = max(_CELLS_AT_ONCE // len(a), 1)
    for first in range(0, len(count), step):
        rows = slice(first, first + step)
        # Capped, since subnormal results are very slow.
        logit = np.exp(np.maximum(time_s[rows] * -c, -40))
        logit *= b
        logit += stimulus[rows] - a
        logit *= response[rows] * slope
        total += count[rows, 0] @ np.log(probability(logit, lapse), out=logit)
    return total
