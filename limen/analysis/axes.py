"""One axis of a parameter grid, as a protocol or an option states it."""

from math import floor, prod
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from limen.analysis.estimates import Floats
from limen.analysis.grid import Grid
from limen.core.settings import BadValue, Settings

MOST_AXIS_VALUES = 2000
MOST_GRID_POINTS = 2_000_000


def stepped(low: float, high: float, step: float) -> Floats:
    """From `low` in equal steps, as far as `high`; rounded, so that 0.1 + 0.2 is 0.3."""
    steps = (high - low) / step + 1e-9
    if not 1 <= steps < MOST_AXIS_VALUES:
        raise BadValue("step", f"must give from 2 to {MOST_AXIS_VALUES:,} values from min to max")
    values: Floats = low + step * np.arange(floor(steps) + 1, dtype=float)
    return values.round(9 - floor(np.log10(step)))


class Axis(Settings):
    """A number, a list of `values`, or `min` to `max` by `step` or `count`.

    The prior is even over the values, unless `weights` or `mean` and `sd` say otherwise. With
    `spacing: log`, `mean` is the prior's median and `sd` is that of the natural logarithm.
    """

    values: Annotated[tuple[float, ...], Field(min_length=1, max_length=2000)] | None = None
    min: float | None = None
    max: float | None = None
    step: PositiveFloat | None = None
    count: Annotated[int, Field(ge=2, le=MOST_AXIS_VALUES)] | None = None
    spacing: Literal["linear", "log"] = "linear"
    mean: float | None = None
    sd: PositiveFloat | None = None
    weights: tuple[NonNegativeFloat, ...] | None = None

    @model_validator(mode="before")
    @classmethod
    def _read_short_forms(cls, given: Any) -> Any:
        if isinstance(given, int | float | str):
            return {"values": [given]}
        return {"values": given} if isinstance(given, list | tuple) else given

    @model_validator(mode="after")
    def _check(self) -> Self:
        self._check_extent()
        points = self.points()
        if (np.diff(points) <= 0).any():
            raise BadValue("values", "must rise, with none repeated")
        if (self.mean is None) != (self.sd is None) or (self.sd and self.weights):
            raise BadValue("sd", "a prior is either mean with sd, or weights")
        if self.weights is not None and len(self.weights) != len(points):
            raise BadValue("weights", f"must list one for each of the {len(points)} values")
        if np.count_nonzero(self.prior()) < min(2, len(points)):
            raise BadValue("", "the prior leaves nothing to estimate; widen it, or give one value")
        return self

    def _check_extent(self) -> None:
        if self.values is not None:
            if any(part is not None for part in (self.min, self.max, self.step, self.count)):
                raise BadValue("values", "give values, or min and max, not both")
        elif self.min is None or self.max is None or (self.step is None) == (self.count is None):
            raise BadValue("", "give min, max and either step or count; or list the values")
        elif self.min >= self.max:
            raise BadValue("max", f"{self.max:g} must be above min, which is {self.min:g}")
        if self.spacing == "log":
            if self.step:
                raise BadValue("step", "log spacing takes a count")
            if any(x is not None and x <= 0 for x in (*(self.values or ()), self.min, self.mean)):
                raise BadValue("spacing", "log spacing needs values above 0")

    def points(self) -> Floats:
        if self.values is not None:
            return np.array(self.values)
        assert self.min is not None and self.max is not None
        if self.count is None:
            return stepped(self.min, self.max, self.step or 1)
        if self.spacing == "log":
            return np.geomspace(self.min, self.max, self.count)
        return np.linspace(self.min, self.max, self.count)

    def prior(self) -> Floats:
        points = self.points()
        if self.mean is None or self.sd is None:
            return np.array(self.weights) if self.weights else np.ones(len(points))
        offsets = np.log(points / self.mean) if self.spacing == "log" else points - self.mean
        weights: Floats = np.exp(-0.5 * np.minimum(np.abs(offsets) / self.sd, 100) ** 2)
        return weights

    def require_above_zero(self, key: str) -> None:
        if self.points()[0] <= 0:
            raise BadValue(key, "must be above 0")

    def require_lapses(self, key: str) -> None:
        if self.points()[0] < 0 or self.points()[-1] >= 0.5:
            raise BadValue(key, "must be at least 0 and below 0.5")


def grid_of(**axes: Axis) -> Grid:
    """Raises `BadValue` for a grid that is degenerate, or too large, before it is built."""
    points = {name: axis.points() for name, axis in axes.items()}
    size = prod(map(len, points.values()))
    if size < 2:
        raise BadValue("grid", "has a single point, so there is nothing to estimate; give ranges")
    if size > MOST_GRID_POINTS:
        raise BadValue(
            "grid", f"has {size:,} points, and the most is {MOST_GRID_POINTS:,}; use larger steps"
        )
    return Grid(points, {name: axis.prior() for name, axis in axes.items()})
