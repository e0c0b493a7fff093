"""A posterior on a grid of parameter values, and what a trial could add to it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from limen.analysis.estimates import Floats

# Far below any weight that matters, and far above the subnormal numbers, which are slow.
_LEAST_WEIGHT = 1e-200


class Grid:
    """Every combination of the axes' values, the last axis varying fastest.

    `priors` gives weights along any of the axes; the others are even.
    """

    def __init__(
        self, axes: Mapping[str, ArrayLike], priors: Mapping[str, ArrayLike] | None = None
    ) -> None:
        self.axes = {name: np.asarray(values, float) for name, values in axes.items()}
        self.shape = tuple(map(len, self.axes.values()))
        prior = np.ones(self.shape)
        for name, weights in (priors or {}).items():
            prior *= self._along(name, np.asarray(weights, float))
        self.prior: Floats = prior.ravel() / prior.sum()

    def __len__(self) -> int:
        return len(self.prior)

    def __getitem__(self, name: str) -> Floats:
        """An axis's values, shaped to broadcast against the others."""
        return self._along(name, self.axes[name])

    def flat(self, values: Floats) -> Floats:
        """Values that broadcast over the grid, with the grid's axes made into one last axis."""
        leading = values.shape[: values.ndim - len(self.shape)]
        return np.broadcast_to(values, leading + self.shape).reshape(*leading, -1)

    def _along(self, name: str, values: Floats) -> Floats:
        return values.reshape([-1 if each == name else 1 for each in self.axes])


class GridPosterior:
    """Weights, summing to 1, on the points of a grid. `prior` replaces the grid's own."""

    def __init__(self, grid: Grid, prior: Floats | None = None) -> None:
        self.grid = grid
        self.weights: Floats = grid.prior.copy() if prior is None else prior.ravel() / prior.sum()

    def update(self, likelihood: NDArray[Any]) -> None:
        """Take in one outcome, given its probability at each point."""
        weights = self.weights
        weights *= likelihood
        weights += _LEAST_WEIGHT
        weights *= 1 / np.add.reduce(weights)

    def marginal(self, name: str) -> Floats:
        others = tuple(i for i, each in enumerate(self.grid.axes) if each != name)
        marginal: Floats = self.weights.reshape(self.grid.shape).sum(axis=others)
        return marginal

    def mean(self, name: str) -> float:
        return float(self.marginal(name) @ self.grid.axes[name])

    def interval(self, name: str) -> tuple[float, float]:
        """The central 95%, with each value's weight spread over its cell."""
        values = self.grid.axes[name]
        edges = np.concatenate([values[:1], (values[1:] + values[:-1]) / 2, values[-1:]])
        below = np.concatenate([[0], np.cumsum(self.marginal(name))])
        lower, upper = np.interp([0.025, 0.975], below, edges)
        return float(lower), float(upper)


class OutcomeTable:
    """P(outcome | candidate, point), with the shape (candidates, outcomes, points).

    The entropy expected after a trial is the present entropy less the information
    H(E[p]) − E[H(p)]. So ranking all candidates takes one product of a matrix and a vector,
    and no posterior for each. A float32 table is worked in float32, at twice the speed.
    """

    def __init__(self, probabilities: NDArray[Any]) -> None:
        self.probabilities = probabilities
        self._candidates, self._outcomes, points = probabilities.shape
        # The last outcome is what the others leave, so the entropy takes its row.
        rows = probabilities.transpose(1, 0, 2).copy()
        rows[-1] = _surprise(probabilities).sum(axis=1)
        self._rows = rows.reshape(-1, points)

    def information(self, weights: Floats) -> Floats:
        """For each candidate, in nats, about all the parameters."""
        expected = (self._rows @ self._cast(weights)).reshape(self._outcomes, self._candidates)
        noise = expected[-1].copy()
        expected[-1] = 1 - (expected[0] if self._outcomes == 2 else expected[:-1].sum(axis=0))
        information: Floats = np.add.reduce(_surprise(expected)) - noise
        return information

    def information_about_first(self, weights: Floats, values: int) -> Floats:
        """The same about the grid's first axis alone, which has this many values."""
        by_value = self._cast(weights).reshape(values, -1, 1)
        table = self.probabilities.reshape(-1, values, by_value.shape[1]).transpose(1, 0, 2)
        joint = (table @ by_value).reshape(values, self._candidates, self._outcomes).astype(float)
        own = _surprise(by_value.sum(axis=1, dtype=float)).sum()
        information: Floats = (
            own + _surprise(joint.sum(axis=0)).sum(axis=1) - _surprise(joint).sum(axis=(0, 2))
        )
        return information

    def _cast(self, weights: Floats) -> NDArray[Any]:
        if self._rows.dtype == weights.dtype:
            return weights
        return np.where(weights < 1e-20, 0, weights).astype(self._rows.dtype)


def _surprise(p: NDArray[Any]) -> NDArray[Any]:
    """−p log p, and 0 at 0."""
    terms: NDArray[Any] = np.log(np.maximum(p, 1e-30))
    terms *= -p
    return terms
