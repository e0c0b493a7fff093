"""The base's end of each interface. Poses are in the machine's own signs and heave zero."""

import math
import struct
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Name = Literal[
    "position", "engage", "start", "park", "reset", "dof mode", "length mode",
    "inhibit", "disable", "e-stop", "other",
]  # fmt: skip
Phase = Literal[
    "power-up", "idle", "standby", "engaged", "parking",
    "fault 1", "fault 2", "disabled", "inhibited",
]  # fmt: skip
Fault = Literal["e-stop", "communication", "out of range", "amplifier", "invalid frame"]

_NAMES: dict[int, Name] = {
    130: "position", 150: "inhibit", 160: "reset", 170: "dof mode", 172: "length mode",
    175: "start", 180: "engage", 210: "park", 220: "disable", 230: "e-stop",
}  # fmt: skip
_PHASES: dict[Phase, int] = {
    "power-up": 0, "idle": 1, "standby": 2, "engaged": 3,
    "fault 1": 8, "fault 2": 9, "disabled": 11, "inhibited": 12,
}  # fmt: skip
_POWERED = ("standby", "engaged", "parking")


@dataclass(frozen=True)
class Request:
    name: Name
    pose: tuple[float, ...]  # surge, lateral, heave, roll, pitch, yaw
    wants_lengths: bool = False
    rate_hz: int = 0


@dataclass(frozen=True)
class Report:
    phase: Phase
    faults: frozenset[Fault]
    in_dof_mode: bool
    is_home: bool
    is_e_stop_pressed: bool
    pose: Sequence[float]
    extensions_m: Sequence[float] | None  # if given, they are the feedback
    count: int = 0
    rate_hz: int = 0


class Wire(ABC):
    @abstractmethod
    def read(self, frame: bytes) -> Request | None:
        """None for an invalid frame."""

    @abstractmethod
    def write(self, report: Report) -> bytes: ...


def _word(faults: frozenset[Fault], bits: dict[Fault, int]) -> int:
    return sum(1 << bit for fault, bit in bits.items() if fault in faults)


def _inputs(report: Report) -> int:
    return report.is_home | (0x60 if report.phase in _POWERED else 0)


class LegacyWire(Wire):
    def read(self, frame: bytes) -> Request | None:
        if len(frame) != 32:
            return None
        code, roll, pitch, heave, surge, yaw, lateral = struct.unpack_from(">I6f", frame)
        return Request(_NAMES.get(code, "other"), (surge, lateral, heave, roll, pitch, yaw))

    def write(self, report: Report) -> bytes:
        bits: dict[Fault, int] = {
            "communication": 3, "amplifier": 4, "invalid frame": 8, "out of range": 9, "e-stop": 15,
        }  # fmt: skip
        surge, lateral, heave, roll, pitch, yaw = report.pose
        status = _PHASES.get(report.phase, 7) | report.in_dof_mode << 5
        return struct.pack(
            ">3I6f4x",
            _word(report.faults, bits),
            _inputs(report) | report.is_e_stop_pressed << 7,
            status | bool(report.extensions_m) << 7,
            *(report.extensions_m or (roll, pitch, heave, surge, yaw, lateral)),
        )


class CurrentWire(Wire):
    def read(self, frame: bytes) -> Request | None:
        if len(frame) != 52:
            return None
        size, message, code, rate_hz, wanted, *values = struct.unpack_from(">I8x2IHxB6f", frame)
        if (size, message) != (36, 100):
            return None
        roll, pitch, yaw, surge, lateral, heave = values
        names: dict[int, Name] = {0: "position", 1: "start", 2: "park", 3: "reset"}
        pose = surge, lateral, heave, roll, pitch, yaw
        return Request(names.get(code, "other"), pose, bool(wanted & 0x80), rate_hz)

    def write(self, report: Report) -> bytes:
        surge, lateral, heave, roll, pitch, yaw = report.pose
        feedback_mode = 0x80 if report.extensions_m else 0x40
        return struct.pack(
            ">2I4xI2H5I6f4x",
            *(52, report.count % 2**32, 200),
            *(report.rate_hz, _PHASES.get(report.phase, 4) | 0x10 | feedback_mode),
            report.is_home << 1 | report.is_e_stop_pressed << 2,
            bool(report.faults & {"communication", "invalid frame"}),
            _word(report.faults, {"out of range": 6, "e-stop": 16, "amplifier": 24}),
            0,
            2 if report.extensions_m else 1,
            *(report.extensions_m or (roll, pitch, yaw, surge, lateral, heave)),
        )


@dataclass
class SerialWire(Wire):
    """No source gives a reply's checksum, scale or e-stop bit. Those here are made up."""

    base_id: int
    translation_m_per_count: float
    heave_m_per_count: float
    feedback_m_per_count: float

    def read(self, frame: bytes) -> Request | None:
        if len(frame) != 17:
            return None
        sync, code, checksum, *counts, base_id = struct.unpack("<3B7H", frame)
        if (sync, checksum, base_id) != (0xFF, (code + sum(frame[3:])) % 128, self.base_id):
            return None
        roll, pitch, _, surge, yaw, lateral = (count - 16383 for count in counts)
        pose = (
            surge * self.translation_m_per_count,
            lateral * self.translation_m_per_count,
            (counts[2] - 32767) * self.heave_m_per_count,
            *(math.radians(n * span / 32767) for n, span in ((roll, 58), (pitch, 66), (yaw, 58))),
        )
        name = _NAMES.get(code, "other")
        return Request("start" if name == "engage" else name, pose, wants_lengths=True)

    def write(self, report: Report) -> bytes:
        bits: dict[Fault, int] = {
            "out of range": 1,
            "communication": 3,
            "amplifier": 4,
            "e-stop": 5,
        }
        counts = (round(m / self.feedback_m_per_count) for m in report.extensions_m or ())
        state = 9 if report.phase == "fault 1" else _PHASES.get(report.phase, 8)
        body = struct.pack(
            "<6HBH",
            *(min(max(count, 0), 0xFFFF) for count in counts),
            state | report.in_dof_mode << 4,
            self.base_id,
        )
        start = bytes([0xFF, 0x80 | _word(report.faults, bits), 0, 0x80 | _inputs(report)])
        return start + bytes([sum(start[1:] + body) % 128]) + body
