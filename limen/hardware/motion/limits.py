"""What a lab lets a person feel, and what the machine is rated for."""

import numpy as np
from pydantic import Field

from limen.core.settings import Settings
from limen.hardware.motion import Floats


def _in_si(linear: list[float], angular_deg: list[float]) -> Floats:
    return np.array([*linear, *np.radians(angular_deg)])


# The ratings of a MOOG 6DOF2000E, one axis at a time, in the order of a base pose. Where the two
# directions of an axis differ, this is the smaller. Travel is from neutral.
RATED_TRAVEL = _in_si([0.241, 0.259, 0.178], [21, 22, 22])
RATED_VELOCITY = _in_si([0.5, 0.5, 0.3], [30, 30, 40])
RATED_ACCELERATION = _in_si([5.88, 5.88, 4.9], [500, 500, 400])


class Limits(Settings):
    """Each bounds the length of a vector, at the subject's head and at the platform alike."""

    velocity_deg_s: float = Field(ge=1, le=40)
    acceleration_deg_s2: float = Field(ge=1, le=400)
    tilt_deg: float = Field(ge=0, le=21)
    velocity_m_s: float = Field(ge=0.01, le=0.5)
    acceleration_m_s2: float = Field(ge=0.01, le=4.9)
    # A room may have less space than the machine has reach.
    yaw_deg: float | None = Field(default=None, ge=0, le=22)
    travel_m: float | None = Field(default=None, ge=0)  # of the head
