"""n-down/1-up staircases, with PEST steps (Taylor & Creelman 1967), fixed or linear ones."""

from math import isclose
from typing import Annotated, Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, field_serializer, model_validator

from limen.core.draws import Draws
from limen.core.settings import BadValue
from limen.experiments.sections import Stop
from limen.experiments.selectors import Observation, Selector, SelectorSettings, Task

Octaves = Annotated[float, Field(gt=0, le=8)]
Decibels = Annotated[float, Field(gt=0, le=48)]


class StaircaseSettings(SelectorSettings):
    kind: str = "staircase"
    start: PositiveFloat | None = None  # by default, a quarter of max
    max: PositiveFloat
    min: PositiveFloat | None = None  # by default, a thousandth of max
    down: PositiveInt = 3  # right answers in a row for a step down
    steps: Literal["pest", "fixed", "linear"] = "pest"
    largest_step_octaves: Octaves = 1.0
    smallest_step_octaves: Octaves = 1 / 16
    down_db: Decibels = 2.0  # the fixed steps of Clark et al. 2018
    up_db: Decibels = 5.38
    step: PositiveFloat = 1.0  # the linear step

    stops_on = frozenset({"reversals"})

    @model_validator(mode="after")
    def _check_levels(self) -> Self:
        floor, ceiling = self.level_range()
        if self.start is not None and not floor <= self.start <= ceiling:
            raise BadValue(
                "start", f"{self.start:g} must lie between min ({floor:g}) and max ({ceiling:g})"
            )
        if self.smallest_step_octaves > self.largest_step_octaves:
            raise BadValue("smallest_step_octaves", "must not exceed largest_step_octaves")
        for key in ("down_db", "up_db") if self.steps == "pest" else ():
            if getattr(self, key) != type(self).model_fields[key].default:
                raise BadValue(key, "has no effect on PEST steps; add 'steps: fixed'")
        if self.steps != "linear" and self.step != 1:
            raise BadValue("step", "has an effect only with 'steps: linear'")
        return self

    def level_range(self) -> tuple[float, float]:
        return self.min or self.max / 1000, self.max

    def first_level(self) -> float:
        return self.start or max(self.level_range()[0], self.max / 4)

    @field_serializer("start")
    def _record_start(self, start: float | None) -> float:
        return self.first_level()

    def check(self, task: Task) -> None:
        if not task.stimulus.has_right_answer:
            raise BadValue("kind", "a staircase needs a task with a right answer")
        if task.stimulus.is_count:
            if self.steps != "linear":
                raise BadValue("steps", "a number of dots needs 'steps: linear'")
            for key in ("start", "step", "min", "max"):
                if (value := getattr(self, key)) is None or value % 1:
                    raise BadValue(key, "must be given, as a whole number")

    def build(self, task: Task) -> Selector:
        return Staircase(self, larger_is_harder=task.stimulus.is_count)


class Staircase(Selector):
    """Gets harder after `down` right answers in a row, and easier after one error.

    >>> staircase = Staircase(StaircaseSettings(start=4, max=16))
    >>> staircase.update(Observation(staircase.level, correct=False))
    >>> staircase.level
    8.0
    """

    def __init__(self, settings: StaircaseSettings, larger_is_harder: bool = False) -> None:
        self._harder = +1 if larger_is_harder else -1
        self._settings = settings
        self._floor, self._ceiling = settings.level_range()
        self.level = self._exact_level = settings.first_level()
        self.reversals = 0
        self._right_in_a_row = 0
        self._direction = 0
        self._moves_this_way = 0
        self._step_octaves = settings.largest_step_octaves
        self._last_step_doubled = False
        self._doubles_from_move = 3

    def propose(self, time_s: float, draws: Draws) -> float:
        return self.level

    def update(self, observation: Observation) -> None:
        if not isclose(observation.level, self.level):
            return  # shown before a void rewound us, so it says nothing about this level
        if not observation.correct:
            self._move(-self._harder)
        elif self._right_in_a_row + 1 == self._settings.down:
            self._move(self._harder)
        else:
            self._right_in_a_row += 1

    def has_met(self, stop: Stop) -> bool:
        return stop.reversals is not None and self.reversals >= stop.reversals

    def _move(self, direction: int) -> None:
        is_reversal = direction == -self._direction
        self.reversals += is_reversal
        self._moves_this_way = 1 if is_reversal else self._moves_this_way + 1
        self._direction = direction
        self._right_in_a_row = 0
        if self._settings.steps == "pest":
            self._resize_pest_step(is_reversal)
        self._exact_level = self._within_limits(self._stepped(direction))
        # Rounded, so that a level reached by two routes is one level in the trial table.
        self.level = self._within_limits(float(f"{self._exact_level:.10g}"))

    def _stepped(self, direction: int) -> float:
        settings, level = self._settings, self._exact_level
        if settings.steps == "linear":
            return level + direction * settings.step
        if settings.steps == "pest":
            return level * 2 ** (direction * self._step_octaves)
        return level * 10 ** ((settings.up_db if direction > 0 else -settings.down_db) / 20)

    def _within_limits(self, level: float) -> float:
        return (
            self._floor
            if level < self._floor
            else self._ceiling
            if level > self._ceiling
            else level
        )

    def _resize_pest_step(self, is_reversal: bool) -> None:
        before = self._step_octaves
        if is_reversal:
            self._doubles_from_move = 4 if self._last_step_doubled else 3
            self._step_octaves = max(before / 2, self._settings.smallest_step_octaves)
        elif self._moves_this_way >= self._doubles_from_move:
            self._step_octaves = min(before * 2, self._settings.largest_step_octaves)
        self._last_step_doubled = self._step_octaves > before


SETTINGS = StaircaseSettings
