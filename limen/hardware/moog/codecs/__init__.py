"""The commands, states and replies that the three interfaces have in common.

A codec takes and gives base poses. The machine's axis order, signs and heave zero stay inside it.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from limen.hardware.motion import HEAVE, Floats
from limen.hardware.motion.mechanism import Channel

FULL_HEAVE_M = 0.4572


class Command(Enum):
    HOLD = auto()  # a set-point, followed only when engaged; also the keep-alive
    DOF_MODE = auto()
    ENGAGE = auto()
    PARK = auto()
    RESET = auto()


class State(Enum):
    POWER_UP = "powering up"
    IDLE = "idle"
    STANDBY = "rising"
    ENGAGED = "engaged"
    PARKING = "parking"
    FAULT = "in a fault state"
    DISABLED = "disabled"
    INHIBITED = "inhibited"
    FROZEN = "frozen"


POWERED = frozenset({State.STANDBY, State.ENGAGED, State.PARKING, State.FROZEN})
E_STOP = "e-stop"


class Malformed(Exception):
    """Bytes that are not a reply of this interface."""


@dataclass(frozen=True, slots=True)
class Reply:
    state: State
    faults: tuple[str, ...]
    in_dof_mode: bool
    feedback: Sequence[float] | None  # a base pose, or six actuators

    def describe(self) -> str:
        faults = f", and reports: {', '.join(self.faults)}" if self.faults else ""
        return self.state.value + faults


@dataclass(frozen=True)
class Codec(ABC):
    rate_hz: float
    signs: tuple[float, ...]
    heave_zero_m: float  # how far above the settled position the machine's heave 0 is
    neutral_height_m: float
    reports_pose: bool

    # What to stream until the first reply.
    greeting = Command.HOLD
    starts_in_length_mode = False

    @abstractmethod
    def encode(
        self, command: Command, pose: Sequence[float], count: int, in_length_mode: bool = False
    ) -> bytes:
        """`count` numbers the frames of a stream, from 1."""

    @abstractmethod
    def decode(self, frame: bytes) -> Reply:
        """Raises `Malformed`."""

    def start_pose(self) -> Floats:
        """Where the base rises to when it engages."""
        return np.array([0, 0, -self.neutral_height_m, 0, 0, 0])

    def channel(self) -> Channel:
        """The float32 fields of both UDP interfaces."""
        reach = np.array([0.381, 0.381, FULL_HEAVE_M / 2, 0.50605, 0.57585, 0.50605])
        centre = np.array([0, 0, -FULL_HEAVE_M / 2, 0, 0, 0])
        step = float(np.spacing(np.float32(0.49)))
        return Channel(self.rate_hz, np.full(6, step), centre - reach, centre + reach)

    def heave_zero_problem(self, parked: Reply) -> str | None:
        """A parked base is at the bottom, so a wrong `heave_zero` shows as half the stroke."""
        if not (self.reports_pose and parked.feedback):
            return None
        reported_m = parked.feedback[HEAVE] + self.heave_zero_m
        if abs(reported_m) < 0.05 if self.heave_zero_m else reported_m > 0.1:
            return (
                f"Parked, the base reports a heave of {reported_m:.3f} m, which contradicts "
                "platform.heave_zero. Run 'limen commission' with the chair empty."
            )
        return None

    def _to_machine(self, pose: Sequence[float]) -> list[float]:
        # Adding 0.0 turns −0.0 into the zero bytes that an engage frame must hold.
        values = [sign * value + 0.0 for sign, value in zip(self.signs, pose, strict=True)]
        values[HEAVE] += self.heave_zero_m
        return values

    def _feedback(self, values: Sequence[float], positions: Sequence[int]) -> Sequence[float]:
        """`positions` says where each axis of a base pose stands among the values."""
        if not math.isfinite(sum(values)):
            raise Malformed("its feedback is not a number")
        if not self.reports_pose:
            return values
        pose = [sign * values[at] for sign, at in zip(self.signs, positions, strict=True)]
        pose[HEAVE] -= self.heave_zero_m
        return pose


def named_state(code: int, states: Mapping[int, State]) -> State:
    if code not in states:
        raise Malformed(f"it gives the unknown state {code}")
    return states[code]


def named_bits(word: int, names: Mapping[int, str], label: str = "fault") -> tuple[str, ...]:
    bits = (bit for bit in range(word.bit_length()) if word >> bit & 1)
    return tuple(names.get(bit, f"{label} bit {bit}") for bit in bits)
