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
from limen.hardware.terminal import require_person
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


def open_room(
    spec: SessionSpec, controls: Controls, stack: ExitStack, tablet: Responder | None = None
) -> Room:
    """Connect everything, moving nothing. `stack` closes the presenter first."""
    clock: Clock = VirtualClock() if spec.is_instant else RealClock()
    setup = Setup(clock, spec.protocol.demands(), spec.seed)

    def kept(device: D) -> D:
        stack.callback(device.close)
        return device

    keyboard = None if spec.is_instant else _open_keyboard(spec, controls, clock)
    rig = spec.rig
    cue = kept(rig.sound.open(setup)) if rig.sound and not spec.dry_run else SilentCue()
    markers = [] if spec.dry_run else [kept(marker.open(setup)) for marker in rig.markers]
    settings = spec.presenter_settings
    presenter = kept((settings.open_simulated if spec.swaps_presenter else settings.open)(setup))
    controls.on_stop = presenter.request_stop
    stack.callback(setattr, controls, "on_stop", lambda: None)  # the pages outlast the presenter

    responder: Responder | None
    if spec.responder == "simulated":
        responder = SimulatedResponder(spec.protocol, spec.seed, clock)
    elif spec.responder == "window":
        responder = _window_of(presenter)
    else:
        responder = keyboard if spec.responder == "keyboard" else tablet
    assert responder is not None
    others: list[Device] = [keyboard] if keyboard and keyboard is not responder else []
    return Room(clock, presenter, responder, cue, markers, others)


def _window_of(presenter: Presenter) -> Responder:
    responder = presenter.own_responder()
    if responder is None:
        raise InputError(
            "The rig's display opens no window to answer in. Give it a real driver, add "
            "--dry-run, or use --responder tablet or --responder keyboard."
        )
    return responder


def _open_keyboard(spec: SessionSpec, controls: Controls, clock: Clock) -> Keyboard:
    if spec.moves_a_person:
        require_person()
    return Keyboard(controls, clock, sys.stdin.fileno(), answers=spec.responder == "keyboard")
