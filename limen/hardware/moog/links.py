"""The wire to a base. Once open, a link never blocks or raises: a dead one is just silent."""

import socket
import time
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address
from typing import Protocol

import serial

from limen.core.errors import DeviceFault
from limen.hardware.moog.codecs.serial import SerialCodec

BAUD = 57600
_MOST_REPLIES_AT_ONCE = 500
_REOPEN_INTERVAL_S = 0.5


class Link(Protocol):
    def open(self) -> None:
        """Raises `DeviceFault`."""

    def send(self, frame: bytes) -> None: ...

    def receive(self) -> list[bytes]: ...


@dataclass
class UdpLink:
    host: str
    port: int
    local_port: int

    def open(self) -> None:
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.setblocking(False)
        try:
            self._socket.bind(("127.0.0.1" if self.is_loopback else "", self.local_port))
        except OSError as error:
            raise DeviceFault(
                f"Cannot use local_port {self.local_port}: {error.strerror}. Close the program "
                "that holds it; on Linux, a port under 1024 also needs CAP_NET_BIND_SERVICE."
            ) from None

    @property
    def is_loopback(self) -> bool:
        return ip_address(self.host).is_loopback

    def send(self, frame: bytes) -> None:
        with suppress(OSError):
            self._socket.sendto(frame, (self.host, self.port))

    def receive(self) -> list[bytes]:
        frames = []
        with suppress(OSError):
            for _ in range(_MOST_REPLIES_AT_ONCE):
                frame, (sender, _) = self._socket.recvfrom(2048)
                if sender == self.host:
                    frames.append(frame)
        return frames


@dataclass
class SerialLink:
    device: str
    codec: SerialCodec

    def open(self) -> None:
        self._stream = bytearray()
        self._opened_s = time.perf_counter()
        try:
            self._port = serial.Serial(
                self.device, BAUD, timeout=0, write_timeout=0, exclusive=True
            )
        except OSError as error:
            raise DeviceFault(
                f"Cannot open the serial port: {error}. Check the cable and platform.device. "
                "For an emulated base, start 'limen emulate RIG' in this folder first."
            ) from None

    def send(self, frame: bytes) -> None:
        try:
            self._port.write(frame)
        except OSError:  # unplugged; take it up again if it comes back
            with suppress(OSError):
                self._port.close()
            if time.perf_counter() > self._opened_s + _REOPEN_INTERVAL_S:
                with suppress(DeviceFault):
                    self.open()

    def receive(self) -> list[bytes]:
        with suppress(OSError):
            self._stream += self._port.read(4096)
        return self.codec.take_frames(self._stream)
