"""The two stages of the meta-d′ model: the choices, and the ratings given the choices.

Evidence for S1 has a spread of 1, and for S2 of 1/s. Each stage is a censored regression.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from limen.analysis import censored
from limen.analysis.estimates import Flags, Floats
from limen.analysis.metacognition.cells import Cells
from limen.analysis.metacognition.options import MetadOptions
from limen.analysis.newton import Maximum, maximise
from limen.analysis.noise import NOISES, Noise


def fit_choices(cells: Cells, options: MetadOptions) -> Maximum:
    """Maximum likelihood for d′ and its slopes on the covariates, then c and its slopes.

    With two stimuli and no covariates, these are the values that the two rates give.
    """
    noise, terms = NOISES[options.distribution], _terms(cells)
    slopes = np.concatenate([-cells.position[:, None] * terms, terms], axis=1)
    design, offset = censored.beyond(cells.response, slopes * _sharpness(cells, options)[:, None])
    sides = np.stack([cells.position < 0, cells.position > 0], axis=1) * cells.weight[:, None]
    trials, left = sides.sum(axis=2), np.vecdot(sides, cells.response[:, None] < 0)
    first, second = noise.quantile(np.clip(left, 0.01, trials - 0.01) / trials).T
    start = np.zeros(slopes.shape[:2])
    start[:, 0] = first - second / options.s
    start[:, terms.shape[1]] = (first + second / options.s) / 2
    objective = partial(censored.derivatives, noise=noise)
    return maximise(objective, start, (design, offset, cells.weight))


def equal_error_criterion(d_prime: Floats, c: Floats, s: float) -> Floats:
    """Maniscalco & Lau's c, −(z(H) + z(F)) / (1 + s), from the distance to the means' midpoint."""
    return c + d_prime * (1 - s) / (2 * (1 + s))


class RatingModel(NamedTuple):
    """The ratings' likelihood, as `limen.analysis.censored` takes it.

    The parameters are `effects` terms of meta-d′, then the criteria's distances from meta-c for
    response −1, then those for response +1.
    """

    design: Floats
    offset: Floats
    weight: Floats
    start: Floats
    needed: Flags  # (data sets, parameters); false for a criterion that separates no ratings
    effects: int
    noise: Noise
    slopes: Floats  # of moving criteria; the last effects are then changes to these

    def with_slope_priors(self, mean: Floats, precision: Floats) -> tuple[Floats, Floats]:
        changes = slice(self.effects - self.slopes.shape[1], self.effects)
        mean[:, changes], precision[:, changes] = -self.slopes, 1
        return mean, precision

    @property
    def sides(self) -> Floats:
        """The response that each criterion belongs to."""
        return np.repeat([-1.0, 1.0], (self.start.shape[1] - self.effects) // 2)


def rating_model(cells: Cells, choices: Floats, used: Flags, options: MetadOptions) -> RatingModel:
    """`used` says which ratings of (data set, response, rating) get a bin of their own."""
    terms, q = _terms(cells), cells.response
    d_prime, c = ((part[:, None] @ terms)[:, 0] for part in np.hsplit(choices, 2))
    sharpness = _sharpness(cells, options)
    if options.response_specific:
        terms = np.concatenate([np.stack([q < 0, q > 0], axis=1), terms[:, 1:]], axis=1)
    if options.criterion == "relative":
        lever, fixed = equal_error_criterion(d_prime, c, options.s) / d_prime, np.zeros_like(c)
    else:
        lever, fixed = np.zeros_like(c), c * sharpness
    effects, per_side = terms.shape[1], used.shape[2] - 1
    rows, side = np.arange(len(q))[:, None], (q > 0).astype(np.intp)
    rank = (np.cumsum(used, axis=2) - 1)[rows, side, cells.rating]
    highest = used.sum(axis=2) - 1
    counted = q * (cells.weight > 0)

    at_meta_c = np.zeros((len(q), effects + 2 * per_side, q.shape[1]))
    at_meta_c[:, :effects] = terms * ((lever - cells.position) * sharpness)[:, None]
    place = np.arange(-effects, 2 * per_side)[:, None] - (side * per_side)[:, None]
    moves = ((place >= 0) & (place < per_side)) * (q * sharpness)[:, None]
    inner = at_meta_c + moves * (place == rank[:, None] - 1)
    outer = at_meta_c + moves * (place == rank[:, None])
    design, offset = censored.beyond(counted, inner, fixed)
    closed = -counted * (rank < highest[rows, side])
    outer_design, outer_offset = censored.beyond(closed, outer, fixed)
    design += outer_design
    offset = np.where(np.abs(offset) == censored.OPEN_END, outer_offset, offset)
    given_design, given_offset = censored.beyond(counted, at_meta_c, fixed)

    start, needed = np.zeros(design.shape[:2]), np.ones(design.shape[:2], bool)
    start[:, : 1 + options.response_specific] = choices[:, :1]
    lead = q * (d_prime * cells.position - c)
    start[:, effects:] = _first_criteria(cells, lead, used).reshape(len(q), -1)
    needed[:, effects:] = (np.arange(per_side) < highest[:, :, None]).reshape(len(q), -1)
    return RatingModel(
        np.concatenate([design, given_design], axis=3),
        np.concatenate([offset, given_offset], axis=2),
        np.concatenate([cells.weight, -cells.weight], axis=1),
        np.where(needed, start, 0),
        needed,
        effects,
        NOISES[options.distribution],
        np.empty((len(q), 0)),
    )


def maximise_ratings(model: RatingModel) -> Maximum:
    idle = (~model.needed).astype(float)  # a prior holds the criteria that nothing depends on
    data = (model.design, model.offset, model.weight, *model.with_slope_priors(0 * idle, idle))
    return maximise(partial(censored.penalised, noise=model.noise), model.start, data)


def expected_counts(
    cells: Cells, choices: Floats, point: Floats, used: Flags, options: MetadOptions
) -> Floats:
    """As `Cells.counts`, with each cell's trials shared among the ratings as the model has it."""
    counts = []
    for rating in range(used.shape[2]):
        rated = cells._replace(rating=np.full_like(cells.rating, rating))
        model = rating_model(rated, choices, used, options)
        ends = np.einsum("bp,bpen->ebn", point, model.design) + model.offset.swapaxes(0, 1)
        joint, given = np.hsplit(model.noise.log_between(*ends), 2)
        is_used = np.where(cells.response > 0, used[:, 1:, rating], used[:, :1, rating])
        weight = np.where(is_used, cells.weight * np.exp(joint - given), 0)
        counts.append(rated._replace(weight=weight).counts())
    total: Floats = np.sum(counts, axis=0)
    return total


def _terms(cells: Cells) -> Floats:
    return np.concatenate([np.ones_like(cells.weight)[:, None], cells.covariates], axis=1)


def _sharpness(cells: Cells, options: MetadOptions) -> Floats:
    return np.where(cells.position > 0, options.s, 1.0)


def _first_criteria(cells: Cells, lead: Floats, used: Flags) -> Floats:
    """Distances from meta-c that would give the ratings' shares to one normal distribution."""
    sides = np.stack([cells.response < 0, cells.response > 0], axis=1) * cells.weight[:, None]
    total = sides.sum(axis=2, keepdims=True) + 1e-9
    mean = sides @ lead[:, :, None] / total
    width = np.sqrt(1 + sides @ (lead * lead)[:, :, None] / total - mean**2)
    mean = np.clip(mean / width, -3, 5)
    order = np.argsort(~used, axis=2, kind="stable")
    counts = np.take_along_axis((cells.tally() + 0.1) * used, order, axis=2).cumsum(axis=2)
    above = 1 - counts[:, :, :-1] / counts[:, :, -1:]
    distances: Floats = width * (mean - ndtri(above * ndtr(mean)))
    return distances
