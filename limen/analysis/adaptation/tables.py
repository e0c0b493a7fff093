"""What the selectors need of the adaptation model on a grid, computed once for all sessions.

A table of outcomes for each time point would take gigabytes on a fine grid. But time enters
only through the shift b·exp(−ct), and the outcomes are smooth in that shift. So one table is
kept, at Chebyshev nodes of the shift, and the posterior is carried onto those nodes for each
trial. There are enough nodes to agree with the full tables to about 12 decimal places.
"""

from functools import cached_property, lru_cache
from math import asinh, ceil, pi

import numpy as np
from numpy.polynomial import chebyshev

from limen.analysis.adaptation.curve import AdaptationGrid, alpha, probability
from limen.analysis.estimates import Floats
from limen.analysis.grid import OutcomeTable

_CACHED_CELLS = 6_000_000  # in each cache of time points
_LOG_ACCURACY = 28


class AdaptationTables:
    def __init__(self, axes: AdaptationGrid, levels: tuple[float, ...]) -> None:
        self.grid = grid = axes.build()
        self._levels = levels
        self._slope, self._lapse = (
            grid.flat(grid[name]) if len(grid.axes[name]) > 1 else grid.axes[name]
            for name in ("slope", "lapse")
        )
        low, high = min(grid.axes["b"][0], 0), max(grid.axes["b"][-1], 0)
        self._middle, self._reach = (low + high) / 2, (high - low) / 2 or 1.0
        # The logistic's poles lie π/slope off the real axis, which sets the rate of convergence.
        self._nodes = 1 + ceil(_LOG_ACCURACY / asinh(pi / (grid.axes["slope"][-1] * self._reach)))
        self._shifts = grid.shape[-2] * grid.shape[-1]
        self._alpha = lru_cache(_CACHED_CELLS // len(grid))(self._alpha_at)
        self._carry = lru_cache(_CACHED_CELLS // (self._shifts * self._nodes))(self._carry_at)

    @property
    def cells(self) -> int:
        """The size of the largest array that choosing by entropy needs."""
        outcomes = 2 * len(self._levels) * len(self.grid) // self._shifts
        return self._nodes * max(outcomes, self._shifts, self._nodes)

    @cached_property
    def outcomes(self) -> OutcomeTable:
        grid = self.grid
        shift = self._middle + self._reach * chebyshev.chebpts1(self._nodes)
        logit = grid["slope"] * (np.reshape(self._levels, (-1, 1, 1, 1, 1, 1)) - grid["a"] + shift)
        logit = logit * np.ones_like(grid["lapse"])
        positive = probability(logit, grid["lapse"]).reshape(len(self._levels), -1)
        return OutcomeTable(np.stack([positive, 1 - positive], axis=1))

    @cached_property
    def curves(self) -> Floats:
        """The rows a, b and c, for each point."""
        return np.stack([self.grid.flat(self.grid[name]) for name in "abc"])

    def on_nodes(self, weights: Floats, time_s: float) -> Floats:
        """A posterior's weights on the points of `outcomes`. Some may be negative."""
        return (weights.reshape(-1, self._shifts) @ self._carry(time_s)).ravel()

    def likelihood(self, stimulus: float, choice: int, time_s: float) -> Floats:
        curve = self._alpha(time_s)
        logit = stimulus - curve if choice > 0 else curve - stimulus
        logit *= self._slope
        return probability(logit, self._lapse)

    def _alpha_at(self, time_s: float) -> Floats:
        grid = self.grid
        return grid.flat(alpha(grid["a"], grid["b"], grid["c"], time_s))

    def _carry_at(self, time_s: float) -> Floats:
        """For each pair of b and c, each node's share in interpolating at its shift."""
        shift = np.outer(self.grid.axes["b"], np.exp(self.grid.axes["c"] * -max(time_s, 0)))
        scaled = (shift.ravel() - self._middle) / self._reach
        shares: Floats = chebyshev.chebvander(scaled, self._nodes - 1) @ self._from_polynomials
        return shares

    @cached_property
    def _from_polynomials(self) -> Floats:
        at_nodes = chebyshev.chebvander(chebyshev.chebpts1(self._nodes), self._nodes - 1)
        return np.asarray(np.linalg.inv(at_nodes), float)


@lru_cache(maxsize=4)
def tables_for(axes: AdaptationGrid, levels: tuple[float, ...]) -> AdaptationTables:
    return AdaptationTables(axes, levels)
