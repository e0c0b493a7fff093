"""The method of constant stimuli: every level once, in random order, then again."""

from collections.abc import Sequence
from typing import Annotated, Self

from pydantic import Field, model_validator

from limen.core.draws import Draws
from limen.core.settings import BadValue
from limen.experiments.selectors import Observation, Selector, SelectorSettings, Task

DEFAULT_LEVEL_COUNT = 7


class ConstantSettings(SelectorSettings):
    kind: str = "constant"
    # A level listed twice comes twice as often. By default: max, and six halvings of it.
    levels: Annotated[tuple[float, ...], Field(min_length=1)] | None = None

    is_adaptive = False

    @model_validator(mode="after")
    def _check_levels(self) -> Self:
        if self.levels is None and self.max is None:
            raise BadValue("levels", "is missing; list them, as in [0.5, 1, 2]")
        smallest, largest = self.level_range()
        if self.max is not None and largest > self.max:
            raise BadValue("levels", f"{largest:g} is above max, which is {self.max:g}")
        if self.min is not None and smallest < self.min:
            raise BadValue("levels", f"{smallest:g} is below min, which is {self.min:g}")
        return self

    def pool(self) -> Sequence[float]:
        if self.levels is not None:
            return self.levels
        assert self.max is not None
        halvings = [self.max / 2**n for n in range(DEFAULT_LEVEL_COUNT)]
        return [level for level in halvings if self.min is None or level >= self.min]

    def level_range(self) -> tuple[float, float]:
        return min(self.pool()), max(self.pool())

    def build(self, task: Task) -> Selector:
        return ConstantStimuli(self.pool())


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
