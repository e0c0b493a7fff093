"""The likelihood of noise known only to lie between two ends, each linear in the parameters.

Choices, confidence reports and ratings are all observations of this kind. The arrays are

    design  (data sets, parameters, 2, observations)  how the lower and upper end move
    offset  (data sets, 2, observations)              where they are at zero
    count   (data sets, observations)                 negative for an event conditioned on
"""

import numpy as np

from limen.analysis.estimates import Floats
from limen.analysis.noise import NORMAL, Noise

OPEN_END = 1e6  # stands for infinity, and keeps 0 × end finite
_OUTWARD = np.array([[-1.0], [1.0]])


def derivatives(
    point: Floats, design: Floats, offset: Floats, count: Floats, noise: Noise = NORMAL
) -> tuple[Floats, Floats, Floats]:
    """The log-likelihood at one point for each data set, its gradient and its information."""
    flat = design.reshape(*point.shape, -1)
    ends = (point[:, None] @ flat).reshape(offset.shape) + offset
    logs = noise.log_between(ends[:, 0], ends[:, 1])
    pulled = design * np.exp(noise.log_density(ends) - logs[:, None])[:, None]
    scores, weight = pulled[:, :, 1] - pulled[:, :, 0], count[:, None]
    pulled *= (noise.decay(ends) * (weight * _OUTWARD))[:, None]
    information = (scores * weight) @ scores.mT + pulled.reshape(flat.shape) @ flat.mT
    return np.vecdot(count, logs), np.vecdot(scores, weight), information


def penalised(
    point: Floats,
    design: Floats,
    offset: Floats,
    count: Floats,
    mean: Floats,
    precision: Floats,
    noise: Noise = NORMAL,
) -> tuple[Floats, Floats, Floats]:
    """As `derivatives`, with independent normal priors."""
    value, gradient, information = derivatives(point, design, offset, count, noise)
    pull = precision * (mean - point)
    information.reshape(len(point), -1)[:, :: point.shape[1] + 1] += precision
    return value - np.vecdot(pull, mean - point) / 2, gradient + pull, information


def beyond(side: Floats, slopes: Floats, bound: Floats | None = None) -> tuple[Floats, Floats]:
    """The design and offset of noise above (side +1) or below (−1) bound + slopes · parameters.

    `slopes` has the shape (data sets, parameters, observations). Side 0 says nothing.
    """
    is_bound = np.stack([side > 0, side < 0], axis=1)
    offset = np.where(is_bound, 0.0 if bound is None else bound[:, None], _OUTWARD * OPEN_END)
    return slopes[:, :, None] * is_bound[:, None], offset
