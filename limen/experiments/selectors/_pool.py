"""The levels that a selector may choose from."""

from math import ceil, floor
from typing import Annotated, Self

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from limen.analysis.axes import MOST_AXIS_VALUES, stepped
from limen.core.settings import BadValue
from limen.experiments.selectors import SelectorSettings, Task

DEFAULT_POOL_SIZE = 57

Levels = Annotated[tuple[float, ...], Field(min_length=1, max_length=MOST_AXIS_VALUES)]


class PoolSettings(SelectorSettings):
    """`levels`, or `min` to `max` by `step`, or else 57 levels from `min` to `max`.

    Those 57 are evenly spaced, on a log scale if they are amplitudes.
    """

    levels: Levels | None = None
    step: PositiveFloat | None = None

    @model_validator(mode="after")
    def _check_pool(self) -> Self:
        if self.levels is None:
            if self.max is None:
                raise BadValue("levels", "is missing; list them, as in [0.5, 1, 2], or give max")
            if self.min is None and (self.step or self.max <= 0):
                raise BadValue("min", "is missing; give the smallest level")
        smallest, largest = self.level_range()
        if self.max is not None and largest > self.max:
            raise BadValue("levels", f"{largest:g} is above max, which is {self.max:g}")
        if self.min is not None and smallest < self.min:
            raise BadValue("levels", f"{smallest:g} is below min, which is {self.min:g}")
        return self

    def stated_levels(self) -> tuple[float, ...] | None:
        if self.levels is None and self.step and self.min is not None and self.max is not None:
            return tuple(stepped(self.min, self.max, self.step).clip(self.min, self.max).tolist())
        return self.levels

    def level_range(self) -> tuple[float, float]:
        if stated := self.stated_levels():
            return min(stated), max(stated)
        assert self.max is not None
        return self.max / 1000 if self.min is None else self.min, self.max

    def pool(self, task: Task) -> tuple[float, ...]:
        if stated := self.stated_levels():
            return stated
        low, high = self.level_range()
        if task.stimulus.is_count:
            return tuple(map(float, range(ceil(low), floor(high) + 1)))
        if task.stimulus.has_right_answer:
            levels = [float(f"{x:.4g}") for x in np.geomspace(low, high, DEFAULT_POOL_SIZE)]
        else:
            levels = [float(f"{x:.10g}") for x in np.linspace(low, high, DEFAULT_POOL_SIZE)]
        return (low, *sorted({level for level in levels[1:-1] if low < level < high}), high)

    def check(self, task: Task) -> None:
        if task.stimulus.is_count and any(level % 1 for level in self.pool(task) or [0.5]):
            raise BadValue("levels", "must be whole numbers")

    def distinct_levels(self, task: Task) -> tuple[float, ...]:
        """The pool in rising order, for a selector that must have a choice."""
        levels = tuple(sorted(set(self.pool(task))))
        if len(levels) < 2:
            raise BadValue(
                "levels",
                f"{self.kind} needs at least two to choose from; list more, or leave this empty "
                "(--set selector.levels=) for levels up to max",
            )
        return levels
