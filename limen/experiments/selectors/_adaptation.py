"""What the two Bayesian selectors for adaptation share."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Self

import numpy as np
from pydantic import model_validator

from limen.analysis.adaptation.curve import PAPER_LAPSE, AdaptationGrid
from limen.analysis.adaptation.posterior import Trials
from limen.analysis.adaptation.tables import AdaptationTables, tables_for
from limen.analysis.axes import Axis
from limen.analysis.estimates import Floats
from limen.analysis.grid import GridPosterior
from limen.analysis.models.adaptation import AdaptationOptions, posterior_of, why_not_estimable
from limen.core.draws import Draws
from limen.core.settings import BadValue, Settings
from limen.experiments.sections import Stop
from limen.experiments.selectors import Observation, Selector, Task
from limen.experiments.selectors._pool import PoolSettings

_BAND_TIMES = 20


class StatedAxes(Settings):
    """An axis that is left out is scaled to the pool and to the block's length."""

    a: Axis | None = None
    b: Axis | None = None
    c: Axis | None = None
    slope: Axis | None = None
    lapse: Axis | None = None


class AdaptationSettings(PoolSettings):
    grid: StatedAxes = StatedAxes()
    first_between: tuple[float, float] | None = None  # the first level is drawn from this range

    stops_on = frozenset({"band_width"})

    @model_validator(mode="after")
    def _check_first(self) -> Self:
        if self.first_between and self.first_between[0] > self.first_between[1]:
            raise BadValue("first_between", "give the smaller level first")
        return self

    def check(self, task: Task) -> None:
        if task.stimulus.has_right_answer:
            raise BadValue(
                "kind", f"{self.kind} is for adaptation, which has no right answer; use psi"
            )
        low, high = self.level_range()
        asymptotes = self.tables(task).grid.axes["a"]
        if asymptotes[-1] < low or asymptotes[0] > high:
            raise BadValue("grid.a", f"lies wholly outside the levels, {low:g} to {high:g}")
        if self.first_between and not self.first_levels(task):
            raise BadValue("first_between", f"holds none of the levels, {low:g} to {high:g}")

    def first_levels(self, task: Task) -> tuple[float, ...]:
        low, high = self.first_between or (1, 0)
        return tuple(level for level in self.distinct_levels(task) if low <= level <= high)

    def tables(self, task: Task) -> AdaptationTables:
        levels = self.distinct_levels(task)
        span, length_s = levels[-1] - levels[0], block_times_s(task)[-1]
        stated = self.grid
        # Constructed, then checked below, so that a fault is blamed on the right key.
        axes = AdaptationGrid.model_construct(
            a=stated.a or Axis(min=levels[0], max=levels[-1], count=43),
            b=stated.b or Axis(min=-span / 3, max=span / 3, count=25),
            c=stated.c or Axis(min=0.5 / length_s, max=30 / length_s, count=12, spacing="log"),
            slope=stated.slope or Axis(values=(28 / span,)),
            lapse=stated.lapse or Axis(values=(PAPER_LAPSE,)),
        )
        axes.check_ranges("grid.")
        return tables_for(axes, levels)


def block_times_s(task: Task) -> Floats:
    """Evenly through a block. Without a fixed schedule, an answer is taken to need 1 s."""
    timing = task.timing
    period_s = timing.period_s or timing.gap_s + task.stimulus.length_s + 1
    return timing.first_onset_s + np.linspace(0, max(task.trials - 1, 1) * period_s, _BAND_TIMES)


class AdaptationSelector(Selector):
    """A posterior on the grid, a first level that may be drawn at random, and the stopping rule."""

    def __init__(self, settings: AdaptationSettings, task: Task) -> None:
        self.levels: Sequence[float] = settings.distinct_levels(task)
        self.tables = settings.tables(task)
        self.posterior = GridPosterior(self.tables.grid)
        self._first_levels = settings.first_levels(task)
        self._task = task
        self._trials: list[tuple[float, float, float, float]] = []

    @abstractmethod
    def best_level(self, time_s: float) -> float: ...

    def propose(self, time_s: float, draws: Draws) -> float:
        if self._first_levels and not self._trials:
            return draws.choice(self._first_levels)
        return self.best_level(time_s)

    def likelihood(self, observation: Observation) -> Floats:
        return self.tables.likelihood(observation.stimulus, observation.choice, observation.time_s)

    def update(self, observation: Observation) -> None:
        self._trials.append((observation.stimulus, observation.choice, observation.time_s, 1))
        self.posterior.update(self.likelihood(observation))

    def has_met(self, stop: Stop) -> bool:
        """Judged by the final fit: a coarse grid collapses onto one point, and feels too sure."""
        trials = Trials(*np.reshape(self._trials, (-1, 4)).T)
        if stop.band_width is None or why_not_estimable(trials):
            return False
        band = posterior_of(trials, AdaptationOptions()).band(block_times_s(self._task))
        return bool(np.mean(band.upper - band.lower) <= stop.band_width)
