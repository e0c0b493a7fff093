"""Kontsevich & Tyler's psi method, for an amplitude whose direction is a coin toss."""

from functools import lru_cache
from typing import Literal

import numpy as np
from scipy.special import ndtr

from limen.analysis.axes import Axis, grid_of
from limen.analysis.estimates import Floats
from limen.analysis.grid import Grid, GridPosterior, OutcomeTable
from limen.core.settings import BadValue, Settings
from limen.experiments.sections import Stop
from limen.experiments.selectors import Observation, Selector, Task
from limen.experiments.selectors._entropy import EntropySelector, check_table_size
from limen.experiments.selectors._pool import PoolSettings


class PsiGrid(Settings):
    sigma: Axis | None = None  # by default log-uniform, from half of min to twice max
    bias: Axis = Axis(min=-1.5, max=1.5, count=13, mean=0, sd=0.5)  # μ/σ
    lapse: Axis = Axis(values=(0.01,))  # the distance of each asymptote from 0 or 1


class PsiSettings(PoolSettings):
    kind: str = "psi"
    grid: PsiGrid = PsiGrid()
    about: Literal["all", "sigma"] = "all"

    stops_on = frozenset({"interval_ratio"})

    def check(self, task: Task) -> None:
        if not task.stimulus.is_amplitude:
            raise BadValue("kind", "psi needs an amplitude, with a right answer on either side")
        if self.grid.sigma:
            self.grid.sigma.require_above_zero("grid.sigma")
        self.grid.lapse.require_lapses("grid.lapse")
        levels = self.distinct_levels(task)
        check_table_size(len(levels) * 4 * len(_grid(self.grid, levels)))

    def build(self, task: Task) -> Selector:
        return Psi(self.distinct_levels(task), self.grid, self.about == "sigma")


class Psi(EntropySelector):
    """P(+1) = λ + (1 − 2λ) Φ(stimulus/σ − bias). `levels` are amplitudes, in rising order."""

    def __init__(
        self, levels: tuple[float, ...], grid: PsiGrid | None = None, about_sigma: bool = False
    ) -> None:
        points, table = _tabulate(grid or PsiGrid(), levels)
        super().__init__(levels, GridPosterior(points), table, about_sigma)

    def likelihood(self, observation: Observation) -> Floats:
        grid = self.posterior.grid
        return _probability(grid, np.array(observation.stimulus), observation.choice)

    def has_met(self, stop: Stop) -> bool:
        lower, upper = self.posterior.interval("sigma")
        return stop.interval_ratio is not None and upper <= stop.interval_ratio * lower


def _grid(axes: PsiGrid, levels: tuple[float, ...]) -> Grid:
    sigma = axes.sigma or Axis(min=levels[0] / 2, max=levels[-1] * 2, count=80, spacing="log")
    return grid_of(sigma=sigma, bias=axes.bias, lapse=axes.lapse)


@lru_cache(maxsize=8)
def _tabulate(axes: PsiGrid, levels: tuple[float, ...]) -> tuple[Grid, OutcomeTable]:
    grid = _grid(axes, levels)
    amplitudes = np.reshape(levels, (-1, 1, 1, 1))
    outcomes = [
        _probability(grid, side * amplitudes, choice) / 2 for side in (-1, 1) for choice in (-1, 1)
    ]
    return grid, OutcomeTable(np.stack(outcomes, axis=1))


def _probability(grid: Grid, stimulus: Floats, choice: int) -> Floats:
    attentive = ndtr(choice * (stimulus / grid["sigma"] - grid["bias"]))
    return grid.flat(grid["lapse"] + (1 - 2 * grid["lapse"]) * attentive)


SETTINGS = PsiSettings
