"""Newton's method on a batch of independent problems, each of which stops in its own time."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from limen.analysis.estimates import Flags, Floats

# (parameters, *data) → the objective, its gradient, and the negative of its Hessian.
Objective = Callable[..., tuple[Floats, Floats, Floats]]

_MOST_STEPS = 80
_SETTLED = 1e-5  # the squared length of a step, in standard errors; the next would be its square


class Maximum(NamedTuple):
    """NaN throughout for a problem whose maximum was not found."""

    point: Floats
    value: Floats
    covariance: Floats

    @classmethod
    def missing(cls, size: int, width: int) -> Self:
        return cls(
            *(np.full(shape, np.nan) for shape in ((size, width), size, (size, width, width)))
        )

    @property
    def errors(self) -> Floats:
        return np.sqrt(self.covariance.diagonal(axis1=1, axis2=2))

    @property
    def log_integral(self) -> Floats:
        """Laplace's approximation to the log of ∫ exp(objective), up to a constant."""
        logs: Floats = self.value + np.linalg.slogdet(self.covariance).logabsdet / 2
        return logs

    @property
    def failed(self) -> Flags:
        return np.isnan(self.value)


def maximise(
    objective: Objective, start: Floats, data: Sequence[NDArray[Any]], is_concave: bool = False
) -> Maximum:
    """Climb from each row of `start`; the first axis of each array in `data` matches its rows.

    A step that loses height, or where the objective is NaN, is halved. A start of NaN is skipped.
    The caller silences floating-point warnings.
    """
    size, width = start.shape
    found: Maximum | None = None
    active, point, step = np.arange(size), start, np.zeros(start.shape)
    height = np.full(size, -np.inf)
    for _ in range(_MOST_STEPS):
        trial = point + step
        value, gradient, information = objective(trial, *data)
        covariance, is_peak = _invert(information, is_concave)
        onward = np.vecdot(covariance, gradient[:, None])
        gain = np.vecdot(onward, gradient)
        rose = value + 0 * gain > height - 1e-9  # false as well where the gain is not finite
        if np.count_nonzero(rose) == len(rose):  # `all` and `any` take five times as long
            point, step, height = trial, onward, value
            ended = gain < _SETTLED
        else:
            point = np.where(rose[:, None], trial, point)
            step = np.where(rose[:, None], onward, step / 2)
            height = np.where(rose, value, height)
            ended = np.where(rose, gain < _SETTLED, np.isinf(height))
        if np.count_nonzero(ended):
            good = ended & rose & is_peak
            if found is None and np.count_nonzero(good) == size:
                return Maximum(point + step, height + gain / 2, covariance)
            found = found or Maximum.missing(size, width)
            rows = active[good]
            found.point[rows] = (point + step)[good]
            found.value[rows] = (height + gain / 2)[good]
            found.covariance[rows] = covariance[good]
            if ended.all():
                break
            active, point, step, height, *data = (
                array[~ended] for array in (active, point, step, height, *data)
            )
    return found or Maximum.missing(size, width)


def _invert(information: Floats, is_concave: bool) -> tuple[Floats, Flags | bool]:
    """The inverses, made positive definite where need be, and which were so already."""
    try:
        if not is_concave:
            np.linalg.cholesky(information)
        return np.asarray(np.linalg.inv(information), float), True
    except np.linalg.LinAlgError:
        finite = np.isfinite(information).all(axis=(1, 2), keepdims=True)
        values, vectors = np.linalg.eigh(np.where(finite, information, 0))
        floor = 1e-14 * np.abs(values).max(axis=1, keepdims=True)
        scaled = vectors / np.maximum(np.abs(values), floor)[:, None, :]
        return scaled @ vectors.mT, np.asarray((values > floor).all(axis=1))
