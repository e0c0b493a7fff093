"""Operator control: obeys commands, latches faults, and does all of the loop's waiting."""

from collections.abc import Callable
from math import inf
from typing import Literal

from limen.core import events
from limen.core.clock import POLL_INTERVAL_S
from limen.core.controls import Command, Controls
from limen.core.devices import Prompt
from limen.core.errors import DeviceFault, Interrupted
from limen.core.trial import Miss, Response
from limen.runner.listeners import State
from limen.runner.record import Record
from limen.runner.room import Room

_VIRTUAL_POLL_INTERVAL_S = 0.25


class Supervisor:
    def __init__(self, room: Room, record: Record, controls: Controls) -> None:
        self._room = room
        self._devices = room.devices()
        self._record = record
        self._controls = controls
        self.is_engaged = not room.presenter.needs_engage
        self.engage_source: str | None = None  # who has asked to engage
        self.fault: str | None = None
        self.pause_reason: str | None = None
        self.end_reason: str | None = None
        self.has_failed = False
        self.is_told_to_carry_on = False  # the operator has cut short a break or the instructions
        self.prompt: Prompt | None = None
        self.entered_answer: Response | Miss | None = None
        self._markers_sent: list[tuple[Literal["onset", "response"], int, float]] = []

    def until(self, deadline_s: float) -> None:
        """Wait, heeding only a stop, an end or a fault. Other commands keep until `obey`."""
        clock = self._room.clock
        while True:
            self._tick()
            if self._controls.is_interrupting():
                raise Interrupted
            if clock.now_s() >= deadline_s:
                return
            clock.advance_towards(deadline_s)

    def wait_for(self, is_done: Callable[[], object], deadline_s: float = inf) -> bool:
        """Wait, obeying commands. False if the deadline came first."""
        clock = self._room.clock
        step_s = POLL_INTERVAL_S if clock.is_real else _VIRTUAL_POLL_INTERVAL_S
        while True:
            self.obey()
            if is_done():
                return True
            if clock.now_s() >= deadline_s:
                return False
            clock.advance_towards(min(deadline_s, clock.now_s() + step_s))

    def _tick(self) -> None:
        for device in self._devices:
            try:
                device.tick()
            except DeviceFault as fault:
                if fault.fatal or self.fault is None:
                    raise

    def mark_onset(self) -> None:
        self.mark("onset")

    def mark(self, name: Literal["onset", "response"]) -> None:
        attempt = self._record.plan.attempts
        for output in self._room.markers:
            output.send(name, attempt)
        if self._room.markers:
            self._markers_sent.append((name, attempt, self._record.session_time_s()))

    def journal_markers(self) -> None:
        """Done after the trial, so that the disk never holds up a stimulus."""
        for name, attempt, t_s in self._markers_sent:
            self._record.add(events.Marked, name=name, attempt=attempt, t_s=t_s)
        self._markers_sent.clear()

    def hold(self) -> tuple[State, str] | None:
        """Why nothing new may start."""
        absence = self.absence()
        if self.engage_source and absence:
            return "waiting", f"{absence} The platform will then engage; a stop cancels that."
        if self.fault:
            return "fault", self.fault
        if not self.is_engaged:
            return "disengaged", "Check the subject and the room first."
        if self.pause_reason is not None:
            return "paused", self.pause_reason
        return ("waiting", absence) if absence else None

    def absence(self) -> str | None:
        """Why a device, such as a tablet that is away, forbids any new motion."""
        return next(filter(None, (device.hold_reason() for device in self._devices)), None)

    def may_engage(self) -> bool:
        return bool(self.engage_source) and not self.absence()

    def latch(self, fault: DeviceFault) -> None:
        self.fault, self.is_engaged, self.engage_source = str(fault), False, None
        self._record.add(events.Faulted, message=str(fault))
        if fault.fatal:
            self.fail(str(fault))
            return
        self._controls.discard("engage")  # one sent before the fault is not consent after it

    def fail(self, reason: str) -> None:
        self.end_reason, self.has_failed = reason, True

    def pause(self, reason: str, source: str) -> None:
        self._record.add(events.Paused, reason=reason, source=source)
        self.pause_reason = f"{reason.rstrip('.')}." if reason else ""

    def obey(self) -> None:
        """Carry out every pending command. Raises `Interrupted` for a stop or an end."""
        self._tick()
        while command := self._controls.take():
            self._controls.is_awaited = False  # this may be the one
            self._carry_out(command)
            self._tick()

    def _carry_out(self, command: Command) -> None:
        reply = self._record.listener.on_message
        match command.name:
            case "engage" if self.is_engaged:
                reply("Already engaged.")
            case "engage":
                self.engage_source = command.source
            case "pause":
                self.pause(command.text, command.source)
                if self.prompt:
                    reply("Pausing once this trial is answered.")
            case "stop":
                self.engage_source = None
                self.pause(command.text or f"Stopped from the {command.source}", command.source)
                raise Interrupted
            case "resume" if self.pause_reason is not None:
                self._record.add(events.Continued, source=command.source)
                self.pause_reason = None
            case "resume":
                self.is_told_to_carry_on = True
            case "note":
                self._record.add(events.Noted, text=command.text, source=command.source)
                reply("Noted.")
            case "void":
                reply(self._void(command))
            case "answer" if problem := self._problem_with_answer(command):
                reply(f"Not recorded: {problem}.")
            case "answer":
                self.entered_answer = command.answer
            case "end":
                self.end_reason = command.text or f"ended from the {command.source}"
                raise Interrupted

    def _void(self, command: Command) -> str:
        trial = self._record.plan.voidable
        if trial is None or command.attempt not in (None, trial.attempt):
            return "Nothing voided: only the last answered trial can be, and only once."
        self._record.add(
            events.Voided, attempt=trial.attempt, reason=command.text, source=command.source
        )
        reply = (
            f"Voided {trial.phase} trial {trial.number} of {trial.condition}, the last answered."
        )
        return f"{reply} The open prompt still stands." if self.prompt else reply

    def _problem_with_answer(self, command: Command) -> str | None:
        if not self.prompt or command.attempt != self.prompt.attempt or self.entered_answer:
            return "that trial is over"
        if isinstance(command.answer, Response):
            return self.prompt.scale.problem_with(command.answer.confidence)
        return None
