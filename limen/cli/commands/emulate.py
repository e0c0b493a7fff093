from __future__ import annotations

import signal
import sys
import threading
import time
from contextlib import ExitStack, suppress
from io import FileIO
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from limen.core.errors import InputError, suggest
from limen.hardware.terminal import say

if TYPE_CHECKING:
    from limen.hardware.moog.emulator.base import Frame
    from limen.hardware.moog.emulator.server import Emulator


def command(
    rig: Annotated[str, typer.Argument(metavar="RIG", help="A YAML file, or a bundled rig.")],
    lag_s: Annotated[float, typer.Option(min=0, max=1, help="The drives' lag.")] = 0.0975,
    rise_s: Annotated[float, typer.Option(min=0.01, help="Time to engage, and to park.")] = 3.0,
    timeout_s: Annotated[
        float | None, typer.Option(min=0.001, help="Silence that faults it. By default, 50 frames.")
    ] = None,
    noise_m: Annotated[float, typer.Option(min=0, help="Feedback noise, in m or rad.")] = 0.0,
    log: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="Write every frame to a new file.")
    ] = None,
) -> None:
    """Stand in for the rig's MOOG base, on loopback or a pseudo-terminal.

    Type a fault's name to inject it.
    """
    from limen.hardware.moog.emulator.base import INJECTIONS, Behaviour
    from limen.hardware.moog.emulator.server import Emulator
    from limen.hardware.motion import AXES
    from limen.hardware.platforms.moog import moog_of

    settings = moog_of(rig)
    if log and (log.exists() or not log.parent.is_dir()):
        raise InputError(f"--log {log}: name a new file, in a folder that exists.")
    ended = threading.Event()
    for number in signal.Signals:
        if number.name in ("SIGINT", "SIGTERM", "SIGHUP"):
            signal.signal(number, lambda *_: ended.set())
        elif number.name == "SIGTTIN":  # reading the terminal would suspend a background job
            signal.signal(number, signal.SIG_IGN)
    with ExitStack() as stack:
        file = stack.enter_context(log.open("x", buffering=1)) if log else None
        if file:
            print("time_s,command,state", *AXES, *(f"actual_{a}" for a in AXES), sep=",", file=file)

        def write(frame: Frame) -> None:
            if file:
                print(*frame[:3], *frame.commanded, *frame.actual, sep=",", file=file)

        behaviour = Behaviour(lag_s, rise_s, timeout_s, noise_m)
        emulator = stack.enter_context(Emulator(settings, behaviour, write))
        say(f"Emulating a {settings.interface} base at {settings.device or settings.address}.")
        say(f"Faults: {', '.join(INJECTIONS)}. Ctrl-C ends it.")
        threading.Thread(target=_take_injections, args=(emulator,), daemon=True).start()
        shown = ""
        while not ended.is_set():
            state = ", ".join([emulator.base.phase, *sorted(emulator.base.faults.copy())])
            if state != shown:
                say(f"[{(shown := state)}]")
            time.sleep(0.02)


def _take_injections(emulator: Emulator) -> None:
    from limen.hardware.moog.emulator.base import INJECTIONS

    with suppress(OSError):
        for line in FileIO(sys.stdin.fileno(), closefd=False):  # unbuffered: no lock held at exit
            word = line.decode(errors="replace").strip().casefold()
            if word in INJECTIONS:
                emulator.inject(word)
            elif word:
                say(f"'{word}' is not a fault; {suggest(word, INJECTIONS)}")
