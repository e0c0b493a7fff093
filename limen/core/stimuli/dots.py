"""Two sets of dots, n against n + 1. The level is n, and the answer names the larger set."""

from math import log
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from limen.core.settings import BadValue
from limen.core.stimuli._visual import Degrees, Visual
from limen.core.trial import Details

MOST_DOTS = 200  # in one set


class Dots(Visual):
    """The set of the answer −1 is black, or on the left; that of +1 is white, or on the right."""

    unit: Literal["log ratio"] = "log ratio"  # the trial table's stimulus is ln(n2 / n1)
    duration_s: Annotated[float, Field(gt=0, le=60)] = 0.5
    size_deg: Degrees = 14  # of the field, or of each of the two
    layout: Literal["intermixed", "side-by-side"] = "intermixed"
    # `area`: the sets have the same total area, smallest dot and largest dot.
    # `size`: the same mean area of a dot. `either`: a coin toss between those on each trial.
    control: Literal["area", "size", "either"] = "area"
    dot_size_deg: Degrees = 0.55  # the diameter of a dot of mean area
    contrast: Annotated[float, Field(gt=0, le=1)] = 1

    is_count: ClassVar[bool] = True

    @property
    def is_amplitude(self) -> bool:
        return False

    def signed(self, level: float, side: int) -> float:
        return side * log((level + 1) / level)

    def details(self, level: float, side: int) -> Details:
        n1, n2 = self.numbers(level, side)
        return {"n1": n1, "n2": n2}

    def numbers(self, level: float, side: int) -> tuple[int, int]:
        n = round(level)
        return (n, n + 1) if side > 0 else (n + 1, n)

    def check_levels(self, smallest: float, largest: float) -> None:
        if smallest < 1 or largest >= MOST_DOTS:
            raise BadValue("selector", f"the smaller set must have from 1 to {MOST_DOTS - 1} dots")


SETTINGS = Dots
