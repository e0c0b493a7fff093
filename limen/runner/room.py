"""The devices of one session, opened from its rig."""

import sys
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import TypeVar

from limen.core.clock import Clock, RealClock, VirtualClock
from limen.core.controls import Controls
from limen.core.devices import Cue, Device, MarkerOutput, Presenter, Responder, Setup
from limen.core.errors import InputError
from limen.hardware.keyboard import Keyboard
from limen.hardware.sounds.simulated import SilentCue
from limen.runner.simulated_responder import SimulatedResponder
from limen.runner.spec import SessionSpec

D = TypeVar("D", bound=Device)


@dataclass
class Room:
    clock: Clock
    presenter: Presenter
    responder: Responder
    cue: Cue = field(default_factory=SilentCue)
    markers: list[MarkerOutput] = field(default_factory=list)
    others: list[Device] = field(default_factory=list)  # such as the operator's terminal

    def devices(self) -> list[Device]:
        return [self.presenter, self.responder, self.cue, *self.markers, *self.others]


def open_room(spec: SessionSpec, controls: Controls, stack: ExitStack) -> Room:
    """Connect everything, moving nothing. `stack` closes the presenter first."""
    is_instant = spec.responder == "simulated" and spec.presenter_is_stand_in
    clock: Clock = VirtualClock() if is_instant else RealClock()
    setup = Setup(clock, spec.protocol.demands(), spec.seed)

    def kept(device: D) -> D:
        stack.callback(device.close)
        return device

    keyboard = None if is_instant else _open_keyboard(spec, controls, clock)
    rig = spec.rig
    cue = kept(rig.sound.open(setup)) if rig.sound and not spec.dry_run else SilentCue()
    markers = [] if spec.dry_run else [kept(marker.open(setup)) for marker in rig.markers]
    settings = spec.presenter_settings
    presenter = kept(settings.open_simulated(setup) if spec.dry_run else settings.open(setup))
    controls.on_stop = presenter.request_stop

    if spec.responder == "keyboard":
        assert keyboard is not None
        return Room(clock, presenter, keyboard, cue, markers)
    responder = SimulatedResponder(spec.protocol, spec.seed, clock)
    return Room(clock, presenter, responder, cue, markers, [keyboard] if keyboard else [])


def _open_keyboard(spec: SessionSpec, controls: Controls, clock: Clock) -> Keyboard:
    if spec.moves_a_person and not sys.stdin.isatty():
        raise InputError(
            "A real platform takes its commands from a person, not from piped input. "
            "Run limen at a terminal."
        )
    return Keyboard(controls, clock, sys.stdin.fileno(), answers=spec.responder == "keyboard")
