"""The 6DOF2000E's UDP interface: 32 bytes out and 40 back, at 60 Hz."""

import struct
from collections.abc import Sequence

from limen.hardware.moog.codecs import (
    E_STOP,
    Codec,
    Command,
    Malformed,
    Reply,
    State,
    named_bits,
    named_state,
)
from limen.hardware.motion import HEAVE, Floats

_COMMAND, _REPLY = struct.Struct(">I6fI"), struct.Struct(">3I6fI")
CODES = {
    Command.HOLD: 130,
    Command.DOF_MODE: 170,
    Command.ENGAGE: 175,  # START, which takes its height from the frame
    Command.PARK: 210,
    Command.RESET: 160,
}
STATES = {
    0: State.POWER_UP, 1: State.IDLE, 2: State.STANDBY, 3: State.ENGAGED, 7: State.PARKING,
    8: State.FAULT, 9: State.FAULT, 10: State.FAULT, 11: State.DISABLED, 12: State.INHIBITED,
}  # fmt: skip
FAULTS = dict(enumerate((
    "torque monitor", "envelope", "homing", "communication", "amplifier", "drive bus",
    "limit switch", "watchdog", "invalid frame", "command out of range", "motor thermal",
    "low idle rate", "battery", "actuator runaway", "snubber", E_STOP,
)))  # fmt: skip
_POSITIONS = (3, 5, 2, 0, 1, 4)


class LegacyCodec(Codec):
    greeting = Command.DOF_MODE

    def encode(
        self, command: Command, pose: Sequence[float], count: int, in_length_mode: bool = False
    ) -> bytes:
        surge, lateral, heave, roll, pitch, yaw = self._to_machine(pose)
        return _COMMAND.pack(CODES[command], roll, pitch, heave, surge, yaw, lateral, 0)

    def decode(self, frame: bytes) -> Reply:
        if len(frame) != _REPLY.size:
            raise Malformed(f"it has {len(frame)} bytes, not {_REPLY.size}")
        # The I/O word is left alone: a healthy base may set its e-stop bit.
        faults, _, status, *values, _ = _REPLY.unpack(frame)
        return Reply(
            named_state(status & 0xF, STATES),
            named_bits(faults, FAULTS),
            status >> 5 & 3 == 1,
            self._feedback(values, _POSITIONS),
        )

    def start_pose(self) -> Floats:
        """START takes no heave above the machine's zero."""
        pose = super().start_pose()
        pose[HEAVE] = min(pose[HEAVE], -self.heave_zero_m)
        return pose
