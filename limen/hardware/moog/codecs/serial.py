"""The 2000 series' serial interface: 17 bytes out and 20 back, at 60 Hz."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from limen.hardware.moog.codecs import (
    Codec,
    Command,
    Malformed,
    Reply,
    State,
    legacy,
    named_bits,
    named_state,
)
from limen.hardware.motion import Floats
from limen.hardware.motion.mechanism import Channel

_BODY, _REPLY = struct.Struct("<7H"), struct.Struct("<5B6HBH")
_SYNC = 0xFF
_CODES = legacy.CODES | {Command.ENGAGE: 180}
_STATES = {code: state for code, state in legacy.STATES.items() if code != 7} | {8: State.PARKING}
_SECOND_FAULTS = {5: "motor thermal", 6: "low idle rate"}  # its other bits have no known meaning
_FULL, _CENTRE, _START_HEAVE, _HIGHEST_HEAVE, _START_LENGTH = 32767, 16383, 29000, 6550, 1024
_ZEROS = (_CENTRE, _CENTRE, _FULL, _CENTRE, _CENTRE, _CENTRE)
_RAD_PER_COUNT = tuple(float(np.radians(span_deg)) / _FULL for span_deg in (58, 66, 58))


@dataclass(frozen=True)
class SerialCodec(Codec):
    base_id: int
    translation_m_per_count: float
    heave_m_per_count: float
    feedback_m_per_count: float | None

    starts_in_length_mode = True

    def _steps(self) -> tuple[float, ...]:
        sideways = self.translation_m_per_count
        return (sideways, sideways, self.heave_m_per_count, *_RAD_PER_COUNT)

    def encode(
        self, command: Command, pose: Sequence[float], count: int, in_length_mode: bool = False
    ) -> bytes:
        if in_length_mode and command is not Command.DOF_MODE:
            values = (_START_LENGTH,) * 6
        else:
            surge, lateral, heave, roll, pitch, yaw = (
                zero + round(value / step)
                for zero, value, step in zip(
                    _ZEROS, self._to_machine(pose), self._steps(), strict=True
                )
            )
            values = roll, pitch, heave, surge, yaw, lateral
        body, code = _BODY.pack(*values, self.base_id), _CODES[command]
        return bytes([_SYNC, code, (code + sum(body)) & 0x7F]) + body

    def decode(self, frame: bytes) -> Reply:
        if not self._is_reply(frame):
            raise Malformed(f"{len(frame)} bytes do not make a frame from base {self.base_id}")
        # The checksum's rule is not known, so it cannot be tested.
        _, main, second, _, _, *counts, status, _ = _REPLY.unpack(frame)
        if second & 0x80 and not main & 0x80:  # the main fault byte always has its top bit set
            main, second = second, main
        return Reply(
            named_state(status & 0xF, _STATES),
            named_bits(main & 0x7F, legacy.FAULTS) + named_bits(second & 0x60, _SECOND_FAULTS),
            bool(status & 0x10),
            [count * (self.feedback_m_per_count or 1) for count in counts],
        )

    def _is_reply(self, frame: bytes | bytearray) -> bool:
        ends_with_id = frame[-2:] == self.base_id.to_bytes(2, "little")
        return len(frame) == _REPLY.size and frame[0] == _SYNC and ends_with_id

    def take_frames(self, stream: bytearray) -> list[bytes]:
        """Remove whole replies from the front, and any bytes between them as frames of their own.

        Data bytes are not escaped, so a frame is known by its sync byte and base id together.
        """
        frames, start = [], 0
        while start + _REPLY.size <= len(stream):
            if self._is_reply(stream[start : start + _REPLY.size]):
                frames += [bytes(stream[:start]), bytes(stream[start : start + _REPLY.size])]
                del stream[: start + _REPLY.size]
                start = 0
            else:
                start += 1
        frames.append(bytes(stream[:start]))
        del stream[:start]
        return [frame for frame in frames if frame]

    def _pose_at(self, others: int, heave: int) -> Floats:
        counts = np.array([others, others, heave, others, others, others])
        pose: Floats = (counts - _ZEROS) * np.array(self._steps())
        return pose

    def start_pose(self) -> Floats:
        return self._pose_at(_CENTRE, _START_HEAVE)

    def channel(self) -> Channel:
        lowest, highest = self._pose_at(0, _HIGHEST_HEAVE), self._pose_at(2 * _CENTRE, _START_HEAVE)
        return Channel(self.rate_hz, np.array(self._steps()), lowest, highest)
