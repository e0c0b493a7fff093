"""The MB-E-6DOF's UDP interface: 52 bytes out and 68 back, at 1000 Hz."""

import struct
from collections.abc import Sequence

from limen.hardware.moog.codecs import (
    E_STOP,
    Codec,
    Command,
    Malformed,
    Reply,
    State,
    legacy,
    named_bits,
    named_state,
)

_COMMAND, _REPLY_START, _BLOCK = map(struct.Struct, (">6I6fI", ">10I", ">6f"))
_HEADER_BYTES = 16
_DOF_MESSAGE, _REPLY_MESSAGE = 100, 200
_CODES = {
    Command.HOLD: 0,
    Command.DOF_MODE: 0,  # each message names its own mode
    Command.ENGAGE: 1,
    Command.PARK: 2,
    Command.RESET: 3,
}
_STATES = {code: state for code, state in legacy.STATES.items() if code != 7} | {
    4: State.PARKING,
    13: State.FROZEN,
}
_FAULT_WORDS = (
    {0: "host communication", 9: "home conflict", 31: "drive settling"},
    {
        0: "mains lost", 4: "following error", 5: "hit home while moving",
        6: "command out of range", 15: "emergency shut-off", 16: E_STOP, 22: "interlock",
        24: "drive communication",
    },
    {0: "acceleration", 1: "velocity", 3: "extend limit", 4: "retract limit"},
)  # fmt: skip
_E_STOP_INPUT = 1 << 2
_POSITIONS = (3, 4, 5, 0, 1, 2)


class CurrentCodec(Codec):
    def encode(
        self, command: Command, pose: Sequence[float], count: int, in_length_mode: bool = False
    ) -> bytes:
        surge, lateral, heave, roll, pitch, yaw = self._to_machine(pose)
        options = round(self.rate_hz) << 16 | (0x40 if self.reports_pose else 0x80)
        header = _COMMAND.size - _HEADER_BYTES, count % 2**32, 0, _DOF_MESSAGE
        return _COMMAND.pack(
            *header, _CODES[command], options, roll, pitch, yaw, surge, lateral, heave, 0
        )

    def decode(self, frame: bytes) -> Reply:
        if len(frame) < _REPLY_START.size:
            raise Malformed(f"it has only {len(frame)} bytes")
        size, _, _, message, status, inputs, *words, block = _REPLY_START.unpack_from(frame)
        if message != _REPLY_MESSAGE or size != len(frame) - _HEADER_BYTES:
            raise Malformed(f"it is message {message} of {size} bytes, in a packet of {len(frame)}")
        faults: tuple[str, ...] = (E_STOP,) if inputs & _E_STOP_INPUT else ()
        for number, (word, names) in enumerate(zip(words, _FAULT_WORDS, strict=True), 1):
            if word:
                faults += named_bits(word, names, f"fault word {number}")
        feedback = None
        if block == (1 if self.reports_pose else 2):
            if len(frame) < _REPLY_START.size + _BLOCK.size:
                raise Malformed("its feedback is cut short")
            feedback = self._feedback(_BLOCK.unpack_from(frame, _REPLY_START.size), _POSITIONS)
        state = named_state(status & 0xF, _STATES)
        return Reply(state, tuple(dict.fromkeys(faults)), True, feedback)
