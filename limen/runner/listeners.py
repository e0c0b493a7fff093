"""What the terminal, the console and the online fits are told. None of them can halt a session."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from limen.core.devices import Prompt
from limen.core.events import Event

State = Literal[
    "disengaged",
    "engaging",
    "waiting",
    "running",
    "paused",
    "fault",
    "break",
    "washout",
    "re-centring",
    "ended",
]
FitRows = list[dict[str, Any]]  # the tidy table, with None where it is empty


@dataclass(frozen=True)
class Status:
    state: State
    message: str
    trials_done: int
    trials_at_most: int
    prompt: Prompt | None = None  # while an answer is due


class Listener:
    """Every method must return at once. `on_fits` is called from another thread."""

    def on_event(self, event: Event) -> None:
        """It is on disk. In a resumed session, the earlier events come first."""

    def on_status(self, status: Status) -> None: ...

    def on_fits(self, fits: FitRows) -> None: ...

    def on_message(self, text: str) -> None:
        """A reply to the operator."""


class Broadcast(Listener):
    def __init__(self) -> None:
        self.listeners: list[Listener] = []

    def on_event(self, event: Event) -> None:
        self._tell(lambda listener: listener.on_event(event))

    def on_status(self, status: Status) -> None:
        self._tell(lambda listener: listener.on_status(status))

    def on_fits(self, fits: FitRows) -> None:
        self._tell(lambda listener: listener.on_fits(fits))

    def on_message(self, text: str) -> None:
        self._tell(lambda listener: listener.on_message(text))

    def _tell(self, call: Callable[[Listener], None]) -> None:
        for listener in self.listeners:
            try:
                call(listener)
            except Exception as error:
                logging.getLogger("limen").warning("%s: %r", type(listener).__name__, error)
