"""An ideal platform, which delivers exactly what is commanded within a rig's limits."""

from collections.abc import Mapping
from typing import Any

from pydantic import model_validator

from limen.core.devices import Presenter, Setup
from limen.hardware.motion.mechanism import Channel, Mechanism
from limen.hardware.motion.settings import PlatformSettings
from limen.hardware.platforms.moog import MoogPlatform

RATE_HZ = 120

_DEFAULTS = {
    "geometry": "mb-e-6dof-12",
    "neutral_height_m": 0.22,
    "head_offset_m": (0, 0, -0.9),
    "seat_faces": "forward",
    "reversed_axes": (),
    "rotation_order": "zyx",
    "limits": {
        "velocity_deg_s": 30,
        "acceleration_deg_s2": 100,
        "tilt_deg": 11,
        "velocity_m_s": 0.3,
        "acceleration_m_s2": 2,
    },
}
_LINK_KEYS = MoogPlatform.model_fields.keys() - PlatformSettings.model_fields.keys()


class SimulatedPlatform(PlatformSettings):
    @model_validator(mode="before")
    @classmethod
    def _fill_in(cls, given: Any) -> Any:
        """A real base's section is accepted too, so that changing `driver` alone is enough."""
        if not isinstance(given, Mapping):
            return given
        return _DEFAULTS | {key: value for key, value in given.items() if key not in _LINK_KEYS}

    def mechanism(self) -> Mechanism:
        return self._mechanism(Channel.ideal(RATE_HZ))

    def open(self, setup: Setup) -> Presenter:
        return self.open_simulated(setup)


SETTINGS = SimulatedPlatform
