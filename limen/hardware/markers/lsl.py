"""A Lab Streaming Layer stream of strings such as "onset 12". liblsl's own lsl_api.cfg applies."""

import socket
from typing import Literal

from pydantic import Field

from limen.core.devices import Finding, MarkerOutput, MarkerSettings, Setup
from limen.core.errors import LimenError


class LslMarkerSettings(MarkerSettings):
    name: str = Field("limen", min_length=1, max_length=80)
    wait_for_recorder: bool = False  # start no trial while nothing is taking the stream

    def open(self, setup: Setup) -> MarkerOutput:
        return LslMarkers(self)

    def check_link(self) -> list[Finding]:
        LslMarkers(self).close()
        return [Finding("ok", f"The LSL stream '{self.name}' can be opened.")]


class LslMarkers(MarkerOutput):
    def __init__(self, settings: LslMarkerSettings) -> None:
        self._settings = settings
        try:
            import pylsl

            # With the same source id, a recorder picks a resumed session's stream up by itself.
            source_id = f"limen/{socket.gethostname()}/{settings.name}"
            info = pylsl.StreamInfo(
                settings.name, "Markers", 1, pylsl.IRREGULAR_RATE, "string", source_id
            )
            self._outlet = pylsl.StreamOutlet(info)
        except (ImportError, RuntimeError) as error:
            raise LimenError(
                f"The LSL stream cannot be opened: {error}. It needs pip install 'limen[lsl]'."
            ) from None

    def send(self, name: Literal["onset", "response"], attempt: int) -> None:
        self._outlet.push_sample([f"{name} {attempt}"])

    def hold_reason(self) -> str | None:
        if self._settings.wait_for_recorder and not self._outlet.have_consumers():
            return f"No recorder is taking the LSL stream '{self._settings.name}'."
        return None

    def close(self) -> None:
        del self._outlet  # pylsl's only way to close it


SETTINGS = LslMarkerSettings
