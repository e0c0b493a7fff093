"""The adaptation model's equations, and the grid of its parameters."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import model_validator

from limen.analysis.axes import Axis, grid_of
from limen.analysis.grid import Grid
from limen.core.settings import Settings

PAPER_SLOPE = 2.0
PAPER_LAPSE = 0.05
_LEAST_LAPSE = 1e-6  # so that no answer is impossible, even in single precision

Values = NDArray[Any]


def alpha(a: Values, b: Values, c: Values, time_s: Values | float) -> Values:
    """The point of subjective equality."""
    curve: Values = a - b * np.exp(c * -time_s)
    return curve


def probability(logit: Values, lapse: Values) -> Values:
    """P(answer), given answer × slope × (stimulus − α). Overwrites `logit`."""
    logit *= 0.5
    np.tanh(logit, out=logit)  # the logistic function, several times quicker than scipy's
    logit *= 0.5 - np.maximum(lapse, _LEAST_LAPSE)
    logit += 0.5
    return logit


class AdaptationGrid(Settings):
    """By default the paper's: 810 equally likely points, with slope and lapse known."""

    a: Axis = Axis(min=46, max=50, step=0.5)
    b: Axis = Axis(min=1, max=3, step=0.25)
    c: Axis = Axis(min=0.01, max=0.1, step=0.01)
    slope: Axis = Axis(values=(PAPER_SLOPE,))
    lapse: Axis = Axis(values=(PAPER_LAPSE,))

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.check_ranges()
        return self

    def check_ranges(self, prefix: str = "") -> None:
        self.c.require_above_zero(f"{prefix}c")
        self.slope.require_above_zero(f"{prefix}slope")
        self.lapse.require_lapses(f"{prefix}lapse")

    def build(self) -> Grid:
        return grid_of(slope=self.slope, lapse=self.lapse, a=self.a, b=self.b, c=self.c)
