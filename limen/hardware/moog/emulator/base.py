"""The machine: its states, time-out, lag and legs. Time is given to it, and it does no I/O."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

import numpy as np

from limen.hardware.moog.emulator import wire
from limen.hardware.moog.emulator.wire import Fault, Name, Phase, Report, Request
from limen.hardware.motion import HEAVE, Floats
from limen.hardware.platforms.moog import MoogPlatform

Injection = Literal["estop", "fault", "silence", "cut", "malformed", "stuck", "drift", "clear"]
INJECTIONS: tuple[Injection, ...] = get_args(Injection)

MISSED_FRAMES = 50
_LEAD_S = 0.0099
_FAULT_BEYOND_CLAMP_M = 0.00254
_DRIFT_M_S = 0.02
_PLAIN_ENGAGE_HEAVE_M = -0.053


@dataclass(frozen=True)
class Behaviour:
    lag_s: float = 0.0975  # (1 + 0.0099 s) / (1 + 0.1074 s), as fitted to a real base
    rise_s: float = 3.0  # to engage, and to park; a real base takes about 11
    timeout_s: float | None = None  # by default, `MISSED_FRAMES`
    noise_m: float = 0.0  # the SD of the feedback, in m or rad


class Frame(NamedTuple):
    """One valid command. Poses are in the machine's signs, with heave from the settled position."""

    time_s: float
    command: Name
    phase: Phase  # that it arrived in
    commanded: Floats
    actual: Floats


def _wire(settings: MoogPlatform) -> wire.Wire:
    if settings.interface != "serial":
        return wire.LegacyWire() if settings.interface == "udp-legacy" else wire.CurrentWire()
    return wire.SerialWire(
        settings.base_id or 0,
        settings.translation_m_per_count or 0,
        settings.heave_m_per_count or 0,
        settings.feedback_m_per_count or 1e-5,
    )


class Base:
    def __init__(
        self, settings: MoogPlatform, behaviour: Behaviour, on_frame: Callable[[Frame], None]
    ) -> None:
        self.wire = _wire(settings)
        self.phase: Phase = "power-up"
        self.faults: set[Fault] = set()
        self.injected: set[Injection] = set()
        self._behaviour, self._on_frame = behaviour, on_frame
        self._mechanism = settings.mechanism()
        self._signs = settings.signs()  # its axes are reversed wherever the rig says so
        self._interface = settings.interface
        self._reports_lengths = settings.feedback != "pose"
        self._timeout_s = behaviour.timeout_s or MISSED_FRAMES / self._mechanism.rate_hz
        self._zero = np.zeros(6)
        self._zero[HEAVE] = 0.2286 if settings.heave_zero == "neutral" else 0
        self._retracted_m = self._mechanism.legs_m(np.zeros(6))
        self._in_dof_mode = settings.interface != "serial"
        self._target, self._lagged, self.actual = np.zeros(6), np.zeros(6), np.zeros(6)
        self._travel: tuple[float, Floats, Floats] | None = None  # its own: start time, from, to
        self._now_s = self._heard_s = 0.0
        self._count = 0
        self._noise = np.random.default_rng(0)

    def inject(self, what: Injection) -> None:
        if what == "clear":
            self.injected.clear()
        elif what == "fault":
            self._trip("amplifier")
        else:
            self.injected.add(what)
            if what == "estop":
                self._trip("e-stop")

    def idle(self, now_s: float) -> None:
        """Time has passed with nothing to read."""
        self._advance(now_s)
        if (
            self.phase in ("standby", "engaged", "parking")
            and now_s - self._heard_s > self._timeout_s
        ):
            self._trip("communication")

    def answer(self, frame: bytes, now_s: float) -> bytes | None:
        if "cut" in self.injected:
            self.idle(now_s)
            return None
        self._advance(now_s)
        request = self.wire.read(frame)
        if request is None or not math.isfinite(sum(request.pose)):
            if self.phase == "engaged":
                self._trip("invalid frame")
            return None
        self._heard_s = now_s
        self._count += 1
        phase, commanded = self.phase, np.array(request.pose) - self._zero
        self._obey(request.name, commanded)
        self._advance(now_s)
        self._on_frame(Frame(now_s, request.name, phase, commanded, self.actual))
        if "silence" in self.injected:
            return None
        reply = self.wire.write(self._report(request))
        if "malformed" in self.injected:
            self.injected.remove("malformed")
            return reply[:-3]
        return reply

    def _obey(self, name: Name, pose: Floats) -> None:
        is_down = self.phase in ("power-up", "idle")
        if self.phase == "power-up":
            self.phase = "idle"
        elif self.phase == "fault 1" and not self._travel:  # its cause, the silence, is over
            self._clear()
        if self.phase == "disabled" or (self.phase == "inhibited" and name != "reset"):
            return
        match name:
            case "position" if self.phase == "engaged":
                self._follow(pose)
            case "start" | "engage" if self.phase == "idle" and self._in_dof_mode:
                self._rise(name, pose)
            case "park" if self.phase in ("standby", "engaged"):
                self._go("parking", np.zeros(6))
            case "reset" if self.phase in ("fault 2", "inhibited"):
                if not self._travel and "estop" not in self.injected:
                    self._clear()
            case "dof mode" | "length mode" if is_down:
                self._in_dof_mode = name == "dof mode"
            case "inhibit" if is_down:
                self.phase = "inhibited"
            case "disable" | "e-stop":
                self._go("disabled", np.zeros(6))

    def _clear(self) -> None:
        self.faults.clear()
        self.phase = "idle"

    def _rise(self, name: Name, pose: Floats) -> None:
        if name == "engage":
            pose = np.array([0, 0, _PLAIN_ENGAGE_HEAVE_M, 0, 0, 0])
        is_level = self._interface == "udp-current" or not np.delete(pose, HEAVE).any()
        if is_level and self._mechanism.beyond_legs_m(pose * self._signs) <= 0:
            self._go("standby", pose)
        else:
            self._trip("out of range")

    def _follow(self, pose: Floats) -> None:
        if (pose == self._target).all():
            return
        beyond_m = self._mechanism.beyond_legs_m(pose * self._signs)
        if beyond_m > _FAULT_BEYOND_CLAMP_M:
            self._trip("out of range")
        elif beyond_m <= 0:  # in between, it silently stays at the limit
            self._target = pose

    def _trip(self, fault: Fault) -> None:
        """How a real base moves after a fault is not known. This one settles."""
        self.faults.add(fault)
        clears_itself = self._interface == "udp-current" and self.faults == {"communication"}
        if self.phase != "disabled":
            self._go("fault 1" if clears_itself else "fault 2", np.zeros(6))

    def _go(self, phase: Phase, end: Floats) -> None:
        self.phase = phase
        self._travel = (self._now_s, self._target, end) if (self._target != end).any() else None
        if self._travel is None and phase == "parking":
            self.phase = "idle"

    def _advance(self, now_s: float) -> None:
        elapsed_s, self._now_s = now_s - self._now_s, now_s
        lead_s = min(_LEAD_S, self._behaviour.lag_s)
        slowness_s = self._behaviour.lag_s + lead_s
        if "drift" in self.injected:
            self.actual = self.actual + np.array([0, 0, _DRIFT_M_S * elapsed_s, 0, 0, 0])
        elif "stuck" not in self.injected:
            kept = math.exp(-elapsed_s / slowness_s) if slowness_s else 0
            self._lagged = self._target + kept * (self._lagged - self._target)
            lead = lead_s / slowness_s if slowness_s else 1
            self.actual = self._lagged + lead * (self._target - self._lagged)
        if self._travel:
            start_s, start, end = self._travel
            share = min((now_s - start_s) / self._behaviour.rise_s, 1)
            self._target = end + (start - end) * (1 + math.cos(math.pi * share)) / 2
            if share == 1:
                arrivals: dict[Phase, Phase] = {"standby": "engaged", "parking": "idle"}
                self.phase, self._travel = arrivals.get(self.phase, self.phase), None

    def _report(self, request: Request) -> Report:
        noise = self._noise.normal(0, self._behaviour.noise_m, 6) if self._behaviour.noise_m else 0
        extensions_m = None
        if request.wants_lengths or (self._interface == "udp-legacy" and self._reports_lengths):
            legs_m = self._mechanism.legs_m(self.actual * self._signs)
            extensions_m = (legs_m - self._retracted_m + noise).tolist()
        return Report(
            self.phase,
            frozenset(self.faults),
            self._in_dof_mode,
            not self._travel and self.phase != "engaged",
            "estop" in self.injected,
            (self.actual + self._zero + noise).tolist(),
            extensions_m,
            self._count,
            request.rate_hz,
        )
