"""A masked sinusoidal grating, with an adapter if wanted. 0° is vertical; positive is clockwise."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from limen.core.settings import BadValue, Settings
from limen.core.stimuli._visual import Degrees, Visual

Contrast = Annotated[float, Field(gt=0, le=1)]  # Michelson
Orientation = Annotated[float, Field(ge=-360, le=360)]

_LEAST_TOP_UP_S = 0.1


class Adapter(Settings):
    """On from the start of a block, and again between tests. What is left out is as the test's."""

    orientation_deg: Orientation = 0
    contrast: Contrast = 0.9
    spatial_frequency_cpd: PositiveFloat | None = None
    size_deg: Degrees | None = None
    gap_s: Annotated[float, Field(ge=0, le=10)] = 0.2  # blank, before and after each test
    # Steps of phase a second, against afterimages; kept below the rates that provoke seizures.
    phase_steps_hz: Annotated[float, Field(ge=0, le=3)] = 2


class Grating(Visual):
    """The level is what `varies`:

    - `orientation`: the orientation itself, judged against a standard. No answer is right.
    - `tilt`: how far it leans, either way, from `orientation_deg`.
    - `contrast`: its contrast. It leans by `tilt_deg`, either way.
    """

    varies: Literal["orientation", "tilt", "contrast"]
    duration_s: Annotated[float, Field(gt=0, le=60)] = 0.2
    size_deg: Degrees = 8
    orientation_deg: Orientation = 0
    tilt_deg: Annotated[float, Field(gt=0, lt=90)] = 45
    contrast: Contrast = 0.5
    spatial_frequency_cpd: PositiveFloat = 2
    mask: Literal["raised-cosine", "gaussian", "circle"] = "raised-cosine"
    phase_cycles: float | None = None  # by default, random on each trial
    adapter: Adapter | None = None

    @model_validator(mode="before")
    @classmethod
    def _supply_unit(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {"unit": "contrast" if given.get("varies") == "contrast" else "deg", **given}

    @model_validator(mode="after")
    def _check_unit(self) -> Self:
        if self.unit != (unit := "contrast" if self.varies == "contrast" else "deg"):
            raise BadValue("unit", f"must be '{unit}' where {self.varies} varies")
        return self

    @property
    def has_right_answer(self) -> bool:
        return self.varies != "orientation"

    @property
    def between_trials(self) -> "Grating | None":
        """The adapter, as a grating."""
        if (adapter := self.adapter) is None:
            return None
        return Grating(
            kind=self.kind,
            unit="deg",
            varies="tilt",
            orientation_deg=adapter.orientation_deg,
            contrast=adapter.contrast,
            spatial_frequency_cpd=adapter.spatial_frequency_cpd or self.spatial_frequency_cpd,
            size_deg=adapter.size_deg or self.size_deg,
            position_deg=self.position_deg,
            mask=self.mask,
        )

    def look(self, value: float) -> tuple[float, float]:
        """The orientation and the contrast for a signed level."""
        if self.varies == "contrast":
            return self.orientation_deg + (self.tilt_deg if value > 0 else -self.tilt_deg), abs(
                value
            )
        return value + (self.orientation_deg if self.varies == "tilt" else 0), self.contrast

    def check_levels(self, smallest: float, largest: float) -> None:
        if self.varies == "tilt" and largest >= 90:
            raise BadValue("selector", f"a tilt of {largest:g}° has no side; keep it below 90")
        if self.varies == "contrast" and largest > 1:
            raise BadValue("selector", f"no screen shows a contrast of {largest:g}; the most is 1")

    def check_schedule(self, period_s: float | None) -> None:
        if self.adapter is None:
            return
        if period_s is None:
            raise BadValue("stimulus.adapter", "needs a fixed schedule; give timing.period_s")
        if period_s < self.duration_s + 2 * self.adapter.gap_s + _LEAST_TOP_UP_S:
            raise BadValue(
                "stimulus.adapter.gap_s", "leaves no time for a top-up; lengthen timing.period_s"
            )


SETTINGS = Grating
