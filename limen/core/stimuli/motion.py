"""Whole-body motion along or about one axis through the subject's head."""

import math
from typing import ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from limen.core.settings import BadValue, Settings
from limen.core.stimuli import Stimulus

_HALF = math.sqrt(0.5)
# The positive direction, as (forward, right, down, roll, pitch, yaw) in the subject's frame.
_DIRECTIONS = {
    "surge": (1, 0, 0, 0, 0, 0),
    "lateral": (0, 1, 0, 0, 0, 0),
    "vertical": (0, 0, -1, 0, 0, 0),
    "roll": (0, 0, 0, 1, 0, 0),
    "pitch": (0, 0, 0, 0, 1, 0),
    "ralp": (0, 0, 0, _HALF, -_HALF, 0),
    "larp": (0, 0, 0, _HALF, _HALF, 0),
    "yaw": (0, 0, 0, 0, 0, 1),
}
_TILTS = ("roll", "pitch", "ralp", "larp")
_SI_PER_UNIT = {"deg/s": math.pi / 180, "m/s": 1.0, "cm/s": 0.01, "mm/s": 0.001}
_FADE = 0.05  # of the duration, at each end
LONGEST_S = 60
SHORTEST_RETURN_S = 1.5


class Vibration(Settings):
    """Band-limited noise on the three translations, fresh on each trial."""

    peak_m_s2: float = Field(gt=0)
    low_hz: float = Field(default=5, ge=1)
    high_hz: float = 15

    @model_validator(mode="after")
    def _check_band(self) -> Self:
        if self.high_hz <= self.low_hz:
            raise BadValue("high_hz", "must be above low_hz")
        return self


class Motion(Stimulus):
    """The level is the peak velocity; for `heading`, it is the angle from the reference."""

    axis: Literal[
        "yaw", "roll", "pitch", "ralp", "larp",
        "surge", "lateral", "vertical", "translation", "heading",
    ]  # fmt: skip
    profile: Literal["sinusoidal", "gaussian"] = "sinusoidal"
    frequency_hz: float | None = Field(default=None, ge=1 / LONGEST_S, le=10)
    duration_s: float | None = Field(default=None, ge=0.1, le=LONGEST_S)
    sigmas: float = Field(default=3, ge=2, le=6)  # in each half of a Gaussian
    # The direction of a `translation`, or the reference of a `heading`: rightward, and upward.
    azimuth_deg: float = Field(default=0, ge=-360, le=360)
    elevation_deg: float = Field(default=0, ge=-90, le=90)
    peak_velocity_m_s: float | None = Field(default=None, gt=0)  # of a `heading`
    slow_return_s: float | None = Field(default=None, ge=SHORTEST_RETURN_S, le=LONGEST_S)
    vibration: Vibration | None = None

    device: ClassVar[Literal["platform"]] = "platform"

    @model_validator(mode="after")
    def _check_keys_agree(self) -> Self:
        if self.unit not in self._valid_units():
            raise BadValue("unit", f"{self.axis} is given in {' or '.join(self._valid_units())}")
        if self.frequency_hz and self.duration_s:
            raise BadValue("duration_s", "give frequency_hz or duration_s, not both")
        if not (self.frequency_hz or self.duration_s):
            raise BadValue("frequency_hz", "is missing; give it, or duration_s")
        if (self.axis == "heading") != (self.peak_velocity_m_s is not None):
            raise BadValue("peak_velocity_m_s", "is needed for axis: heading, and only there")
        for key in ("azimuth_deg", "elevation_deg"):
            if getattr(self, key) and self.axis in _DIRECTIONS:
                raise BadValue(key, "applies only to axis: translation or heading")
        return self

    def _valid_units(self) -> tuple[str, ...]:
        if self.axis == "heading":
            return ("deg",)
        return ("deg/s",) if self.is_rotation else ("m/s", "cm/s", "mm/s")

    @property
    def length_s(self) -> float:
        return self.duration_s or 1 / (self.frequency_hz or math.nan)

    @property
    def return_s(self) -> float:
        return self.slow_return_s or (SHORTEST_RETURN_S if self.is_tilt else 0)

    @property
    def is_tilt(self) -> bool:
        return self.axis in _TILTS

    @property
    def is_rotation(self) -> bool:
        return self.is_tilt or self.axis == "yaw"

    def peak_velocity(self, signed_level: float) -> NDArray[np.float64]:
        """In m/s and rad/s, as (forward, right, down, roll, pitch, yaw) in the subject's frame."""
        if self.peak_velocity_m_s is not None:
            return self.peak_velocity_m_s * self._towards(self.azimuth_deg + signed_level)
        direction: NDArray[np.float64] = np.array(
            _DIRECTIONS.get(self.axis) or self._towards(self.azimuth_deg), dtype=float
        )
        return signed_level * _SI_PER_UNIT[self.unit] * direction

    def _towards(self, azimuth_deg: float) -> NDArray[np.float64]:
        azimuth, elevation = math.radians(azimuth_deg), math.radians(self.elevation_deg)
        level = math.cos(elevation)
        forward, right = level * math.cos(azimuth), level * math.sin(azimuth)
        return np.array([forward, right, -math.sin(elevation), 0, 0, 0])

    def velocity_shape(self, phase: NDArray[np.float64]) -> NDArray[np.float64]:
        """Velocity over its peak, as `phase` runs from 0 to 1."""
        if self.profile == "sinusoidal":
            return np.sin(np.pi * phase) ** 2
        # A cut Gaussian starts and ends with a step in velocity, whose jolt has a direction.
        fade = np.sin(np.pi / 2 * np.minimum(np.minimum(phase, 1 - phase) / _FADE, 1)) ** 2
        shape: NDArray[np.float64] = fade * np.exp(-((self.sigmas * (2 * phase - 1)) ** 2) / 2)
        return shape


SETTINGS = Motion
