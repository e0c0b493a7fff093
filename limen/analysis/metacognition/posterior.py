"""One subject's posterior for the ratings' parameters, given d′ and c, with no Markov chain.

The criteria are written as the logs of their gaps, which keeps them in order. Laplace's
approximation there is corrected by importance sampling on a fixed, evenly spread set of points.
"""

from functools import cache, partial
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri, ndtri

from limen.analysis.censored import penalised
from limen.analysis.estimates import Flags, Floats
from limen.analysis.metacognition.cells import Cells
from limen.analysis.metacognition.likelihood import RatingModel
from limen.analysis.metacognition.options import MetadOptions
from limen.analysis.newton import Maximum, maximise
from limen.analysis.noise import Noise

_FREEDOM = 10  # of the t distribution that the points follow
_ROUNDS = (1024, 4096, 16384, 32768)  # each round's points follow the last one's moments
_ENOUGH = 1000  # effective points
_TOO_FEW = 100
_LARGE = 4000  # cells; with more, Laplace's approximation is better than sampling
_CHUNK = 2**18


class NormalPrior(NamedTuple):
    """Independent, on the effects and on the criteria's distances; (data sets, parameters)."""

    mean: Floats
    precision: Floats


def prior_for(
    model: RatingModel,
    cells: Cells,
    choices: Floats,
    options: MetadOptions,
    criteria: tuple[float, float] | None = None,
) -> NormalPrior:
    """HMeta-d's priors. `criteria` is the mean and SD of ±criterion, where a group has shown them.

    They assume two stimuli. Where the magnitude varies, they widen with the evidence's range.
    """
    d_prime, c = (part[:, 0] for part in np.hsplit(choices, 2))
    unit, share = model.noise.sd, cells.weight / cells.weight.sum(axis=1, keepdims=True)
    reach = np.sqrt(unit**2 + d_prime**2 * np.vecdot(share, cells.position**2))
    meta_sd = np.sqrt(2) * np.where(cells.is_level_aware, np.maximum(unit, np.abs(d_prime)), unit)
    criterion_sd = np.where(cells.is_level_aware, reach, unit * np.sqrt(0.5))
    if options.prior_meta_d_sd:
        meta_sd[:] = options.prior_meta_d_sd
    centre, fixed_sd = criteria or (0.0, options.prior_criterion_sd)
    if fixed_sd:
        criterion_sd[:] = fixed_sd
    intercepts = 1 + options.response_specific
    mean, sd = np.zeros((2, *model.start.shape))
    mean[:, :intercepts], sd[:, : model.effects] = d_prime[:, None], meta_sd[:, None]
    sd[:, intercepts : intercepts + cells.covariates.shape[1]] /= cells.covariate_sd
    mean[:, model.effects :] = centre - model.sides * c[:, None]
    sd[:, model.effects :] = criterion_sd[:, None]
    return NormalPrior(*model.with_slope_priors(mean, sd**-2))


class Posterior:
    """The density of (effects, log gaps) for each data set of a batch."""

    def __init__(self, model: RatingModel, prior: NormalPrior) -> None:
        self.model, self.prior = model, prior
        width = model.start.shape[1]
        self.is_gap = np.arange(width) >= model.effects
        side = np.r_[np.zeros(model.effects), model.sides]
        chained = np.tri(width, dtype=bool) & (side[:, None] == side) & self.is_gap
        self.sums = (np.eye(width, dtype=bool) | chained & model.needed[:, :, None]).astype(float)

    def mode(self) -> Maximum:
        gaps = np.linalg.solve(self.sums, np.nan_to_num(self.model.start)[:, :, None])[:, :, 0]
        start = np.where(self.is_gap, np.log(gaps.clip(0.01, 3)), self.model.start)
        return self._maximise(start, np.full(len(self.is_gap), True), self.model.offset)

    def mode_given(self, column: int, value: Floats, start: Floats) -> Maximum:
        """The mode of the other parameters, with one effect fixed and its prior left out."""
        offset = self.model.offset + value[:, None, None] * self.model.design[:, column]
        return self._maximise(start, np.arange(len(self.is_gap)) != column, offset)

    def natural(self, found: Maximum) -> Maximum:
        """The same normal approximation, for the effects and the criteria's distances."""
        steps = np.where(self.is_gap, np.exp(found.point), found.point)
        jacobian = self.sums * np.where(self.is_gap, steps, 1)[:, None]
        point = np.vecdot(self.sums, steps[:, None])
        return Maximum(point, found.value, jacobian @ found.covariance @ jacobian.mT)

    def sample(self, row: int, mode: Maximum) -> "Sample | None":
        """Weighted points from one data set's posterior; None if too few of them count."""
        if mode.failed[row]:
            return None
        ends, weight = self._distinct_ends(row)
        centre, covariance = mode.point[row], mode.covariance[row]
        for size in _ROUNDS:
            unit, log_proposal, spare = _t_points(len(centre), size)
            points = centre + unit @ np.linalg.cholesky(covariance).T
            values = np.where(self.is_gap, np.exp(points), points) @ self.sums[row].T
            if len(weight) > _LARGE:
                logs = -0.5 * np.vecdot(unit, unit)
            else:
                logs = _log_likelihoods(values, ends, weight, self.model.noise)
                logs -= (values - self.prior.mean[row]) ** 2 @ self.prior.precision[row] / 2
                logs += points @ self.is_gap
            logs = np.where(np.isfinite(logs), logs - log_proposal, -np.inf)
            weights = np.exp(logs - logs.max())
            weights /= weights.sum()
            effective = 1 / (weights @ weights)
            if not effective > 0 or (effective > _ENOUGH and size > _ROUNDS[0]):
                break
            trust = effective / (effective + 2 * len(centre))
            covariance = (
                trust * np.cov(points.T, aweights=weights, ddof=0) + (1 - trust) * covariance
            )
            centre = trust * (weights @ points) + (1 - trust) * centre
        return Sample(values, weights, spare) if effective > _TOO_FEW else None

    def _maximise(self, start: Floats, free: Flags, offset: Floats) -> Maximum:
        model, prior = self.model, self.prior
        objective = partial(_in_log_gaps, is_gap=self.is_gap[free], noise=model.noise)
        data = model.design[:, free], offset, model.weight, *(part[:, free] for part in prior)
        return maximise(objective, start, (self.sums[:, free][:, :, free], *data))

    def _distinct_ends(self, row: int) -> tuple[Floats, Floats]:
        """Design and offset as (parameters + 1, 2, observations), with equal ones merged."""
        counted = self.model.weight[row] != 0
        ends = np.concatenate([self.model.design[row], self.model.offset[row, None]])[..., counted]
        distinct, kind = np.unique(ends + 0.0, axis=2, return_inverse=True)
        return distinct, np.bincount(kind.ravel(), self.model.weight[row, counted]).astype(float)


class Sample(NamedTuple):
    values: Floats  # (points, parameters)
    weights: Floats
    spare: Floats  # a standard normal value for each point, independent of the rest


def _in_log_gaps(
    point: Floats, sums: Floats, *data: Floats, is_gap: Flags, noise: Noise
) -> tuple[Floats, Floats, Floats]:
    steps = np.where(is_gap, np.exp(point), point)
    design, offset, weight, mean, precision = data
    value, gradient, information = penalised(
        np.vecdot(sums, steps[:, None]), design, offset, weight, mean, precision, noise
    )
    jacobian = sums * np.where(is_gap, steps, 1)[:, None]
    gradient = (gradient[:, None] @ jacobian)[:, 0]
    information = jacobian.mT @ information @ jacobian
    # The exponential's own curvature is −gradient, which is 1 at the mode and unsafe below zero.
    bend = np.maximum(-gradient, 1) * is_gap
    information.reshape(len(point), -1)[:, :: len(is_gap) + 1] += bend
    return value + point @ is_gap, gradient + is_gap, information


def _log_likelihoods(values: Floats, ends: Floats, weight: Floats, noise: Noise) -> Floats:
    parts = np.array_split(values, len(values) * len(weight) // _CHUNK + 1)
    bounds = ((part @ ends[:-1, end] + ends[-1, end] for end in (0, 1)) for part in parts)
    return np.concatenate([noise.log_between(*pair) @ weight for pair in bounds])


@cache
def _t_points(dimensions: int, size: int) -> tuple[Floats, Floats, Floats]:
    """Points of a t distribution from a Kronecker sequence, their log density, and a spare."""
    numbers = np.arange(2, 20 * (dimensions + 2))
    primes = numbers[(numbers[:, None] % numbers == 0).sum(axis=1) == 1][: dimensions + 2]
    uniform = (np.arange(1, size // 2 + 1)[:, None] * np.sqrt(primes)) % 1
    normal = ndtri(uniform[:, 1:])
    normal = np.concatenate([normal, -normal])
    stretch = np.tile(np.sqrt(_FREEDOM / chdtri(_FREEDOM, uniform[:, 0])), 2)
    points = normal[:, 1:] * stretch[:, None]
    log_density = -(_FREEDOM + dimensions) / 2 * np.log1p(np.vecdot(points, points) / _FREEDOM)
    return points, log_density, normal[:, 0]
