"""A relay between a session and its emulated base, which can lose, delay and be unplugged."""

import os
import pty
import select
import socket
import threading
import time
import tty
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from limen.hardware.moog.emulator.base import Base, Behaviour
from limen.hardware.moog.timing import ask_for_priority

_SERIAL_FRAME_BYTES = 17
_POLL_S = 0.02


class Break(NamedTuple):
    """The first command to be passed on after some were lost."""

    time_s: float
    yaw_rad: float


class UdpEnd:
    """Listens on `port`, or else talks to `peer_port`."""

    def __init__(self, port=0, peer_port=None):
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.bind(("127.0.0.1", port))
        self.peer = ("127.0.0.1", peer_port)
        self.fileno, self.close = self._socket.fileno, self._socket.close

    def read(self):
        frame, self.peer = self._socket.recvfrom(2048)
        return [frame]

    def write(self, frame):
        self._socket.sendto(frame, self.peer)


class SerialEnd:
    """Makes a port at `path` and reads commands, or else opens the port there and reads replies."""

    def __init__(self, path, *, is_port):
        self._path, self._is_port, self._stream = Path(path), is_port, bytearray()
        if is_port:
            self._descriptors = pty.openpty()
            tty.setraw(self._descriptors[1])
            self._path.symlink_to(os.ttyname(self._descriptors[1]))
        else:
            self._descriptors = [os.open(path, os.O_RDWR | os.O_NOCTTY)]
        os.set_blocking(self.fileno(), False)

    def fileno(self):
        return self._descriptors[0]

    def read(self):
        if not (data := os.read(self.fileno(), 4096)):
            raise ConnectionError
        if not self._is_port:
            return [data]
        self._stream += data
        frames = []
        while len(self._stream) >= _SERIAL_FRAME_BYTES:
            frames.append(bytes(self._stream[:_SERIAL_FRAME_BYTES]))
            del self._stream[:_SERIAL_FRAME_BYTES]
        return frames

    def write(self, frame):
        os.write(self.fileno(), frame)

    def close(self):
        if self._is_port:
            self._path.unlink()
        for descriptor in self._descriptors:
            os.close(descriptor)


class Cable:
    """Its switches may be set from any thread. Frames keep their order, as on a direct cable."""

    def __init__(self, near, far):
        self.loses = lambda direction: False
        self.delay_s = 0.0
        self.is_plugged = {"session": True, "base": False}
        self.is_broken = False
        self.breaks = []
        self._openers = {
            "session": lambda: UdpEnd(near.port),
            "base": lambda: UdpEnd(peer_port=far.port),
        }
        if near.device:
            self._openers = {
                "session": lambda: SerialEnd(near.device, is_port=True),
                "base": lambda: SerialEnd(far.device, is_port=False),
            }
        self._wire = Base(far, Behaviour(), print).wire
        self._ends = {"session": self._openers["session"]()}
        self._under_way = deque()
        self._is_open = True
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def close(self):
        self._is_open = False
        self._thread.join()
        for end in self._ends.values():
            end.close()

    def _serve(self):
        ask_for_priority()
        while self._is_open:
            self._plug()
            wait_s = self._under_way[0][0] - time.perf_counter() if self._under_way else _POLL_S
            ready = select.select(self._ends.values(), [], [], min(max(wait_s, 0), _POLL_S))[0]
            for name in [name for name, end in self._ends.items() if end in ready]:
                self._take_from(name)
            while self._under_way and self._under_way[0][0] <= time.perf_counter():
                self._pass_on(*self._under_way.popleft()[1:])

    def _plug(self):
        for name, is_plugged in self.is_plugged.items():
            if is_plugged and name not in self._ends:
                self._ends[name] = self._openers[name]()
            elif not is_plugged and name in self._ends:
                self._ends.pop(name).close()
                self._under_way.append((0, "commands", None))

    def _take_from(self, name):
        direction = "commands" if name == "session" else "replies"
        try:
            frames = self._ends[name].read()
        except OSError:  # the emulator has died, and its terminal's number may pass to another
            self.is_plugged[name] = False
            return
        for frame in frames:
            due_s = time.perf_counter() + self.delay_s
            self._under_way.append((due_s, direction, None if self.loses(direction) else frame))

    def _pass_on(self, direction, frame):
        end = self._ends.get("base" if direction == "commands" else "session")
        if frame is None or end is None:
            self.is_broken |= direction == "commands"
            return
        if direction == "commands" and self.is_broken and (request := self._wire.read(frame)):
            self.is_broken = False
            self.breaks.append(Break(time.perf_counter(), request.pose[5]))
        with suppress(OSError):
            end.write(frame)
