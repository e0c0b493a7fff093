"""Serves an emulated base on loopback or on a pseudo-terminal, and nowhere else."""

import os
import re
import select
import socket
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

from limen.core.errors import InputError, LimenError
from limen.hardware.moog.emulator.base import Base, Behaviour, Frame, Injection
from limen.hardware.moog.timing import ask_for_priority
from limen.hardware.platforms.moog import MoogPlatform, is_port

_POLL_S = 0.01
_SERIAL_FRAME_BYTES = 17


class Emulator:
    """A context manager, which runs the base in a thread."""

    def __init__(
        self,
        settings: MoogPlatform,
        behaviour: Behaviour,
        on_frame: Callable[[Frame], None] = lambda frame: None,
    ) -> None:
        self.base = Base(settings, behaviour, on_frame)
        self._settings = settings
        self._injections: deque[Injection] = deque()
        self._is_open = True
        self._stack = ExitStack()

    def inject(self, what: Injection) -> None:
        """Any thread may call this."""
        self._injections.append(what)

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            open_end = self._open_terminal if self._settings.device else self._open_socket
            thread = threading.Thread(target=self._serve, args=open_end(stack), daemon=True)
            thread.start()
            stack.callback(thread.join)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._is_open = False
        self._stack.close()

    def _serve(self, descriptor: int, exchange: Callable[[], None]) -> None:
        ask_for_priority()  # a real base does not share a processor with its host
        while self._is_open:
            # The time is read first, so that a stall of our own is not taken for the host's.
            before_s = time.perf_counter()
            if select.select([descriptor], [], [], _POLL_S)[0]:
                with suppress(OSError):
                    exchange()
            else:
                self.base.idle(before_s)
            while self._injections:
                self.base.inject(self._injections.popleft())

    def _open_socket(self, stack: ExitStack) -> tuple[int, Callable[[], None]]:
        settings = self._settings
        if not settings.is_simulated:
            raise InputError(
                f"The emulator serves loopback only, and the rig's host is {settings.host}. "
                "Copy the rig, and set platform.host to 127.0.0.1."
            )
        listener = stack.enter_context(socket.socket(socket.AF_INET, socket.SOCK_DGRAM))
        try:
            listener.bind((str(settings.host), settings.port))
        except OSError as error:
            raise LimenError(
                f"Cannot listen on {settings.address}: {error.strerror}. "
                "End the other emulator, or choose a free port above 1023."
            ) from None

        def exchange() -> None:
            frame, sender = listener.recvfrom(2048)
            if reply := self.base.answer(frame, time.perf_counter()):
                listener.sendto(reply, sender)

        return listener.fileno(), exchange

    def _open_terminal(self, stack: ExitStack) -> tuple[int, Callable[[], None]]:
        if sys.platform == "win32":
            raise InputError("Windows has no pseudo-terminals. Emulate a UDP interface instead.")
        import pty
        import tty

        path = Path(str(self._settings.device))
        _make_way(path)
        ours, theirs = pty.openpty()
        stack.callback(os.close, ours)
        stack.callback(os.close, theirs)
        tty.setraw(theirs)
        os.set_blocking(ours, False)
        path.symlink_to(os.ttyname(theirs))
        stack.callback(path.unlink, missing_ok=True)
        stream = bytearray()

        def exchange() -> None:
            stream.extend(os.read(ours, 4096))
            while len(stream) >= _SERIAL_FRAME_BYTES:
                frame = bytes(stream[:_SERIAL_FRAME_BYTES])
                del stream[: _SERIAL_FRAME_BYTES if self.base.wire.read(frame) else 1]
                if reply := self.base.answer(frame, time.perf_counter()):
                    os.write(ours, reply)

        return ours, exchange


def _make_way(path: Path) -> None:
    """The rig's device becomes a link to our terminal. It may replace only an emulator's link."""
    is_old_link = path.is_symlink() and re.match(r"/dev/(pts/|ttys\d{3})", str(path.readlink()))
    if is_port(path) or not path.parent.is_dir() or (os.path.lexists(path) and not is_old_link):
        raise InputError(
            f"The emulator serves a pseudo-terminal only, and cannot put one at {path}. "
            "Copy the rig, and set platform.device to an unused file name, such as moog.pty."
        )
    path.unlink(missing_ok=True)
