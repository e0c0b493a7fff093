"""TTL pulses from a trigger box that puts each byte that it is sent on eight lines."""

import time
from contextlib import suppress
from math import inf
from typing import Annotated, Literal, Self

import serial
from pydantic import Field, model_validator

from limen.core.devices import Finding, MarkerOutput, MarkerSettings, Setup
from limen.core.errors import DeviceFault, LimenError
from limen.core.settings import BadValue

Code = Annotated[int, Field(ge=1, le=255)]


class SerialMarkerSettings(MarkerSettings):
    port: str  # such as COM4 or /dev/ttyUSB0
    baud: int = Field(115_200, ge=300, le=4_000_000)
    onset_code: Code = 1
    response_code: Code = 2
    pulse_s: float = Field(0.01, ge=0.001, le=0.1)  # at least; a zero then lowers the lines

    @model_validator(mode="after")
    def _check_codes(self) -> Self:
        if self.onset_code == self.response_code:
            raise BadValue("response_code", "must differ from onset_code")
        return self

    def open(self, setup: Setup) -> MarkerOutput:
        return SerialMarkers(self)

    def check_link(self) -> list[Finding]:
        SerialMarkers(self).close()
        return [Finding("ok", f"{self.port} opens, and its lines were set low.")]


class SerialMarkers(MarkerOutput):
    def __init__(self, settings: SerialMarkerSettings) -> None:
        self._settings = settings
        self._codes = {"onset": settings.onset_code, "response": settings.response_code}
        self._lower_at_s = inf
        try:
            self._port = serial.Serial(
                settings.port, settings.baud, write_timeout=0.5, exclusive=True
            )
        except (OSError, ValueError) as error:
            raise LimenError(
                f"The marker port {settings.port} cannot be opened: {error}. Plug it in, close "
                "any program that has it, and check that your account may use serial ports; "
                "'python -m serial.tools.list_ports' lists them."
            ) from None
        self._write(0)

    def send(self, name: Literal["onset", "response"], attempt: int) -> None:
        self._write(self._codes[name])
        self._lower_at_s = time.perf_counter() + self._settings.pulse_s

    def tick(self) -> None:
        if time.perf_counter() >= self._lower_at_s:
            self._lower_at_s = inf
            self._write(0)
        try:
            _ = self._port.in_waiting  # fails once the box is unplugged
        except OSError as error:
            raise self._lost(error) from None

    def _write(self, code: int) -> None:
        try:
            self._port.write(bytes([code]))
        except OSError as error:
            raise self._lost(error) from None

    def _lost(self, error: OSError) -> DeviceFault:
        return DeviceFault(f"The marker port {self._settings.port} failed ({error}).", fatal=True)

    def close(self) -> None:
        if self._lower_at_s < inf:
            time.sleep(max(0.0, self._lower_at_s - time.perf_counter()))
        with suppress(DeviceFault):
            self._write(0)
        self._port.close()


SETTINGS = SerialMarkerSettings
