"""Confidence criteria that move with the trial covariates.

Were they held still, a covariate that lowers confidence in right and wrong answers alike would
look like a loss of meta-d′. So the log of each gap between criteria is linear in the covariates,
with a N(0, 1) penalty on each slope per SD. Parameters run: effects, slopes, distances.
"""

from functools import partial

import numpy as np

from limen.analysis.censored import derivatives
from limen.analysis.estimates import Floats
from limen.analysis.metacognition.cells import Cells
from limen.analysis.metacognition.likelihood import RatingModel
from limen.analysis.newton import maximise
from limen.analysis.noise import Noise

_FARTHEST = 3  # in SDs; the criteria move no farther for an outlier


def best_with_slopes(still: RatingModel, cells: Cells) -> Floats:
    """The maximum over all three kinds of parameter."""
    z = _scores(cells)
    places = [still.effects] * (len(still.sides) * z.shape[1])
    precision = np.insert(1.0 * ~still.needed, places, 1, axis=1)
    objective = partial(_objective, effects=still.effects, noise=still.noise)
    start = np.insert(still.start, places, 0, axis=1)
    return maximise(
        objective, start, (still.design, still.offset, still.weight, z, precision)
    ).point


def linearised(still: RatingModel, cells: Cells, point: Floats) -> RatingModel:
    """The model near `point`, with changes in the slopes as its last effects."""
    design, slopes = _jacobian(point, still.design, _scores(cells), still.effects)
    start = point.copy()
    start[:, slopes] = 0
    needed = np.insert(still.needed, [still.effects] * (slopes.stop - slopes.start), True, axis=1)
    return still._replace(
        design=design, start=start, needed=needed, effects=slopes.stop, slopes=point[:, slopes]
    )


def _scores(cells: Cells) -> Floats:
    return np.tile(cells.covariates / cells.covariate_sd[:, :, None], 2).clip(-_FARTHEST, _FARTHEST)


def _differences(criteria: int) -> Floats:
    """The matrix that turns both responses' distances into gaps."""
    return np.kron(np.eye(2), np.eye(criteria // 2) - np.eye(criteria // 2, k=-1)).astype(float)


def _jacobian(point: Floats, still: Floats, z: Floats, effects: int) -> tuple[Floats, slice]:
    """How the ends move with each parameter, and where the slopes are among those."""
    size, criteria = len(point), still.shape[1] - effects
    slopes = slice(effects, point.shape[1] - criteria)
    differences = _differences(criteria)
    sums = np.linalg.inv(differences)
    stretch = np.exp(point[:, slopes].reshape(size, criteria, -1) @ z)
    by_gap = (sums.T @ still[:, effects:].reshape(size, criteria, -1)) * np.tile(stretch, 2)
    gaps = point[:, slopes.stop :] @ differences.T
    by_slope = (by_gap * gaps[:, :, None])[:, :, None] * np.tile(z, 2)[:, None]
    moving = [
        part.reshape(size, -1, *still.shape[2:]) for part in (by_slope, differences.T @ by_gap)
    ]
    return np.concatenate([still[:, :effects], *moving], axis=1), slopes


def _objective(
    point: Floats, *data: Floats, effects: int, noise: Noise
) -> tuple[Floats, Floats, Floats]:
    still, offset, weight, z, precision = data
    design, slopes = _jacobian(point, still, z, effects)
    (size, width), covariates = point.shape, z.shape[1]
    # The gradient along these further columns is the curvature that the exponential adds.
    bends = (design[:, slopes, None] * z[:, None, :, None]).reshape(size, -1, *offset.shape[1:])
    linear = np.hstack([point, np.zeros(bends.shape[:2])])
    linear[:, slopes] = 0  # the stretch is in the design already
    value, rises, information = derivatives(
        linear, np.hstack([design, bends]), offset, weight, noise
    )
    gradient, information = rises[:, :width], information[:, :width, :width]
    same_gap = np.kron(np.eye(width - slopes.stop), np.ones((covariates, covariates)))
    curvature = np.tile(rises[:, width:].reshape(size, -1, covariates), width - slopes.stop)
    information[:, slopes, slopes] -= same_gap * curvature
    differences = _differences(width - slopes.stop).repeat(covariates, axis=0)
    gaps = point[:, slopes.stop :] @ differences.T
    by_gap = np.divide(gradient[:, slopes], gaps, out=np.zeros_like(gaps), where=gaps > 0)
    information[:, slopes, slopes.stop :] -= by_gap[:, :, None] * differences
    information[:, slopes.stop :, slopes] = information[:, slopes, slopes.stop :].mT
    pull = precision * point
    information += precision[:, None] * np.eye(width)
    return value - np.vecdot(pull, point) / 2, gradient - pull, information
