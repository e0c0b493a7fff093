"""The keys of a rig's `platform` section that every driver has."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from limen.core.devices import Demand, Finding, Presenter, PresenterSettings, Setup
from limen.core.settings import BadValue
from limen.hardware.motion import AXES, NEUTRAL, Floats, rotations
from limen.hardware.motion.demands import check_demands
from limen.hardware.motion.drive import IdealDrive
from limen.hardware.motion.geometry import NamedGeometry
from limen.hardware.motion.limits import Limits
from limen.hardware.motion.mechanism import Channel, Mechanism, Refused
from limen.hardware.motion.presenter import PlatformPresenter

_SEAT_YAW_DEG = {"forward": 0, "right": 90, "backward": 180, "left": -90}
_FURTHEST_HEAD_M = 2.5


class PlatformSettings(PresenterSettings):
    geometry: NamedGeometry
    neutral_height_m: float = Field(gt=0, le=0.4572)  # above the settled position
    head_offset_m: tuple[float, float, float]
    seat_faces: Literal["forward", "right", "backward", "left"]
    # Not heave: every source agrees on its sign, and a flip would aim below the floor.
    reversed_axes: tuple[Literal["surge", "lateral", "roll", "pitch", "yaw"], ...]
    limits: Limits
    rotation_order: Literal["zyx", "zxy", "yxz", "yzx", "xyz", "xzy"] | None = None

    @model_validator(mode="after")
    def _check_seat_and_neutral(self) -> Self:
        if np.linalg.norm(self.head_offset_m) > _FURTHEST_HEAD_M:
            raise BadValue("head_offset_m", f"is over {_FURTHEST_HEAD_M} m; give it in metres")
        if self.head_offset_m[2] > 0:
            raise BadValue("head_offset_m", "z points down, so a head above the deck is negative")
        try:
            self._mechanism(Channel.ideal(1)).checked(NEUTRAL[None])
        except Refused as refusal:
            raise BadValue("neutral_height_m", f"is out of reach: {refusal}") from None
        return self

    @abstractmethod
    def mechanism(self) -> Mechanism:
        """This platform, at its link's rate and resolution."""

    def signs(self) -> Floats:
        return np.array([-1.0 if axis in self.reversed_axes else 1.0 for axis in AXES])

    def _mechanism(self, channel: Channel) -> Mechanism:
        return Mechanism(
            geometry=self.geometry,
            limits=self.limits,
            neutral_height_m=self.neutral_height_m,
            head_offset_m=np.array(self.head_offset_m, dtype=float),
            seat=rotations.about("z", np.radians(_SEAT_YAW_DEG[self.seat_faces])).round(),
            stated_rotation_order=self.rotation_order,
            signs=self.signs(),
            channel=channel,
        )

    def check_demands(self, demands: Mapping[str, Demand]) -> list[Finding]:
        return check_demands(self.mechanism(), demands)

    def open_simulated(self, setup: Setup) -> Presenter:
        mechanism = self.mechanism()
        return PlatformPresenter(mechanism, IdealDrive(mechanism, setup.clock), setup)
