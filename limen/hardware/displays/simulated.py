"""An ideal screen with a rig's geometry and limits. It needs no PsychoPy."""

from collections.abc import Mapping
from typing import Any

from pydantic import model_validator

from limen.core.devices import Presenter, Setup
from limen.hardware.vision.settings import DisplaySettings

_DEFAULTS = {
    "size_px": (1024, 768),
    "width_cm": 32,
    "distance_cm": 57,
    "refresh_hz": 60,
    "gamma": 1,
}
_WINDOW_KEYS = ("screen", "fullscreen", "vsync")


class SimulatedDisplaySettings(DisplaySettings):
    @model_validator(mode="before")
    @classmethod
    def _fill_in(cls, given: Any) -> Any:
        """A real screen's section is accepted too, so that changing `driver` alone is enough."""
        if not isinstance(given, Mapping):
            return given
        return _DEFAULTS | {key: value for key, value in given.items() if key not in _WINDOW_KEYS}

    def open(self, setup: Setup) -> Presenter:
        return self.open_simulated(setup)


SETTINGS = SimulatedDisplaySettings
