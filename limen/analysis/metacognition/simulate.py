"""An observer who follows the meta-d′ model."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from limen.analysis.estimates import Floats, as_batch
from limen.analysis.metacognition.cells import Cells
from limen.analysis.noise import NOISES, NoiseName
from limen.core.errors import InputError


class RatedTrials(NamedTuple):
    """Arrays of (data sets, trials), in the order that `fit_metad` takes them."""

    stimulus: Floats
    response: Floats
    rating: Floats
    ratings: int

    def counts(self) -> tuple[Floats, Floats]:
        """nR_S1 and nR_S2."""
        counts = Cells.from_trials(*as_batch(None, *self)).counts()
        return counts[:, 0], counts[:, 1]


def simulate_metad(
    trials: int,
    d_prime: ArrayLike = 1.5,
    c: ArrayLike = 0.0,
    m_ratio: ArrayLike = 1.0,
    criteria: ArrayLike = (0.5, 1.0, 1.5),
    *,
    data_sets: int = 1,
    m_ratio_left: ArrayLike | None = None,
    criterion: Literal["absolute", "relative"] = "absolute",
    s: float = 1.0,
    distribution: NoiseName = "normal",
    confidence_noise: float = 0.0,
    seed: int | None = None,
) -> RatedTrials:
    """Draw evidence for each choice, and more on the same side of meta-c for its rating.

    `d_prime`, `c` and `m_ratio` are numbers, or arrays that broadcast to (data sets, trials); the
    first two are in units of S1's spread, with c measured from the midpoint of the means.
    `criteria` are the rising distances from meta-c: one row, or one for each response.
    `m_ratio_left` gives response −1 its own ratio. Normal noise of SD `confidence_noise` blurs
    the rating; where it crosses meta-c, the answer stands and gets the lowest rating.
    """
    distances = np.atleast_2d(np.asarray(criteria, float))
    if len(distances) > 2 or not (np.diff(distances, prepend=0) > 0).all():
        raise InputError("criteria must be rising distances from meta-c, above zero")
    d, bias, ratio = (np.asarray(value, float) for value in (d_prime, c, m_ratio))
    shape = np.broadcast_shapes((data_sets, trials), d.shape, bias.shape, ratio.shape)
    random, noise = np.random.default_rng(seed), NOISES[distribution]
    stimulus = random.choice([-1.0, 1.0], shape)
    width = np.where(stimulus > 0, 1 / s, 1)
    evidence = stimulus * d / 2 + width * noise.quantile(random.uniform(size=shape))
    response = np.where(evidence > bias, 1.0, -1.0)

    if m_ratio_left is not None:
        ratio = np.where(response < 0, m_ratio_left, ratio)
    meta_c = bias if criterion == "absolute" else ratio * (bias + d * (1 - s) / (2 + 2 * s))
    mean = stimulus * ratio * d / 2
    with np.errstate(divide="ignore"):
        below = np.exp(noise.log_between(np.full(shape, -1e6), (meta_c - mean) / width))
        place = random.uniform(size=shape)
        place = np.where(response > 0, below + (1 - below) * place, below * place)
        distance = response * (mean + width * noise.quantile(place) - meta_c)
    distance += confidence_noise * random.standard_normal(shape)
    passed = [np.searchsorted(row, distance) for row in (distances[0], distances[-1])]
    rating = 1.0 + np.where(response < 0, *passed)
    return RatedTrials(stimulus, response, rating, distances.shape[1] + 1)
