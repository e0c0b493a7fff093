"""A 1-up/1-down staircase for each time point of a block (Chen, Engel & Wang 2020)."""

from bisect import bisect_left
from collections.abc import Sequence

from limen.core.draws import Draws
from limen.core.settings import BadValue
from limen.experiments.selectors import Observation, Selector, Task
from limen.experiments.selectors._pool import PoolSettings


class UpDownSettings(PoolSettings):
    kind: str = "up-down"

    def check(self, task: Task) -> None:
        if task.stimulus.has_right_answer:
            raise BadValue("kind", "up-down is for adaptation; use 'staircase' with 'down: 1'")
        if task.timing.period_s is None:
            raise BadValue("kind", "up-down needs fixed time points; give timing.period_s")
        self.distinct_levels(task)

    def build(self, task: Task) -> Selector:
        return UpDown(self.distinct_levels(task))


class UpDown(Selector):
    """Random on a time point's first visit; then one level down after +1, and up after −1."""

    def __init__(self, levels: Sequence[float]) -> None:
        self._levels = levels
        self._next_by_time: dict[float, float] = {}

    def propose(self, time_s: float, draws: Draws) -> float:
        level = self._next_by_time.get(round(time_s, 4))
        return draws.choice(self._levels) if level is None else level

    def update(self, observation: Observation) -> None:
        index = bisect_left(self._levels, observation.level) - observation.choice
        level = self._levels[min(max(index, 0), len(self._levels) - 1)]
        self._next_by_time[round(observation.planned_time_s, 4)] = level


SETTINGS = UpDownSettings
