"""A hexapod's joints and legs."""

from typing import Annotated, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from limen.core.errors import suggest
from limen.core.settings import BadValue, Settings
from limen.hardware.motion import ANGULAR, HEAVE, LINEAR, Floats, lengths, rotations

_Joints = Annotated[tuple[tuple[float, float], ...], Field(min_length=6, max_length=6)]


class Geometry(Settings):
    base_joints_m: _Joints  # (x, y) for legs 1 to 6
    platform_joints_m: _Joints
    settled_height_m: float = Field(gt=0)  # between the two planes of joints
    shortest_leg_m: float = Field(gt=0)
    longest_leg_m: float

    @model_validator(mode="after")
    def _check_stroke(self) -> Self:
        if self.longest_leg_m <= self.shortest_leg_m:
            raise BadValue("longest_leg_m", "must be above shortest_leg_m")
        return self

    def legs_m(self, base_poses: Floats, order: str) -> Floats:
        """The six joint-to-joint lengths for each pose."""
        turn = rotations.from_angles(base_poses[..., ANGULAR], order)
        legs = np.array(self.platform_joints_m) @ turn[..., :2].swapaxes(-1, -2)
        legs += base_poses[..., None, LINEAR]
        legs[..., :2] -= self.base_joints_m
        legs[..., HEAVE] -= self.settled_height_m
        return lengths(legs)


# From the controller configuration of one MB-E-6DOF/12/1000, as published in simph-dev/MOCU.
# Its controller silently clamps a leg at these two lengths.
_KNOWN = {
    "mb-e-6dof-12": {
        "base_joints_m": [
            (-0.7874, -0.1016), (-0.7874, 0.1016), (0.48169, -0.63111),
            (0.30571, -0.73271), (0.30571, 0.73271), (0.48169, 0.63111),
        ],
        "platform_joints_m": [
            (-0.37374, -0.44413), (-0.37374, 0.44413), (0.5715, -0.1016),
            (-0.19776, -0.54573), (-0.19776, 0.54573), (0.5715, 0.1016),
        ],
        "settled_height_m": 0.47752,
        "shortest_leg_m": 0.73895,
        "longest_leg_m": 1.03867,
    }
}  # fmt: skip


def _look_up(given: object) -> object:
    if not isinstance(given, str):
        return given
    if given not in _KNOWN:
        raise ValueError(f"'{given}' is not known; give the joints, or {suggest(given, _KNOWN)}")
    return _KNOWN[given]


NamedGeometry = Annotated[Geometry, BeforeValidator(_look_up)]
