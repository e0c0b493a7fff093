"""What every stimulus on a screen has."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from limen.core.stimuli import Stimulus

Degrees = Annotated[float, Field(gt=0, le=120)]  # of visual angle


class Visual(Stimulus):
    duration_s: Annotated[float, Field(gt=0, le=60)]
    size_deg: Degrees  # the diameter
    position_deg: tuple[float, float] = (0, 0)  # right of and above the fixation mark
    fixation_deg: Annotated[float, Field(ge=0, le=5)] = 0.25  # 0 for no mark

    device: ClassVar[Literal["display"]] = "display"

    @property
    def length_s(self) -> float:
        return self.duration_s
