"""The method of constant stimuli: every level once, in random order, then again."""

from collections.abc import Sequence

from limen.core.draws import Draws
from limen.experiments.selectors import Observation, Selector, Task
from limen.experiments.selectors._pool import PoolSettings

DEFAULT_LEVEL_COUNT = 7


class ConstantSettings(PoolSettings):
    """A level listed twice comes twice as often. By default: max, and six halvings of it."""

    kind: str = "constant"

    is_adaptive = False

    def stated_levels(self) -> tuple[float, ...] | None:
        if (stated := super().stated_levels()) or self.max is None:
            return stated
        halvings = [self.max / 2**n for n in range(DEFAULT_LEVEL_COUNT)]
        floor = 0 if self.min is None else self.min
        return tuple(level for level in halvings if floor <= level <= self.max)

    def build(self, task: Task) -> Selector:
        return ConstantStimuli(self.pool(task))


class ConstantStimuli(Selector):
    def __init__(self, levels: Sequence[float]) -> None:
        self._levels = tuple(levels)
        self._left_this_round = list(levels)

    def propose(self, time_s: float, draws: Draws) -> float:
        return draws.choice(self._left_this_round)

    def update(self, observation: Observation) -> None:
        if observation.level in self._left_this_round:
            self._left_this_round.remove(observation.level)
        if not self._left_this_round:
            self._left_this_round = list(self._levels)


SETTINGS = ConstantSettings
