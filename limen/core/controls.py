"""How the operator, the subject and signals reach the trial loop."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from limen.core.trial import Miss, Response

CommandName = Literal["engage", "pause", "resume", "stop", "void", "note", "end", "answer"]


@dataclass(frozen=True)
class Command:
    name: CommandName
    source: str  # journalled: "terminal", "console", "subject", ...
    text: str = ""  # the note, or the reason
    attempt: int | None = None  # the trial that an answer or a void is meant for
    answer: Response | Miss | None = None


class Controls:
    """A queue that any thread, or a signal handler, may add to."""

    def __init__(self) -> None:
        self._pending: deque[Command] = deque()
        self.on_stop: Callable[[], None] = lambda: None
        # Each says whether its source can still send. With none left, a hold would last for ever.
        self.attendants: list[Callable[[], bool]] = []
        self.is_awaited = False  # the loop can do nothing until a command comes

    def send(self, command: Command) -> None:
        self._pending.append(command)
        if command.name == "stop":
            self.on_stop()  # straight to the presenter, since the loop may be busy with the disk

    def take(self) -> Command | None:
        return self._pending.popleft() if self._pending else None

    def discard(self, name: CommandName) -> None:
        for command in self._pending.copy():
            if command.name == name:
                self._pending.remove(command)

    def is_empty(self) -> bool:
        return not self._pending

    def is_interrupting(self) -> bool:
        return any(command.name in ("stop", "end") for command in self._pending.copy())

    def is_attended(self) -> bool:
        return any(can_send() for can_send in self.attendants) or not self.is_empty()
