"""The one path of every event: to the disk, then to the plan, then to whoever is watching."""

from datetime import datetime
from typing import Protocol

from limen.core.clock import Clock
from limen.core.devices import Prompt
from limen.core.errors import InputError
from limen.core.events import BlockStarted, Event, Resumed, Started
from limen.experiments.plan import Plan
from limen.runner.listeners import Listener, State, Status


class EventLog(Protocol):
    """The journal, or a rehearsal's stand-in for it."""

    events: list[Event]

    def append(self, event: Event) -> None: ...


def wall_time() -> str:
    return datetime.now().astimezone().isoformat(timespec="milliseconds")


class Record:
    """Replays what the journal already holds into a fresh plan, then carries on from there."""

    def __init__(self, journal: EventLog, plan: Plan, clock: Clock, listener: Listener) -> None:
        self.plan = plan
        self.listener = listener
        self._journal = journal
        self._clock = clock
        self._status: Status | None = None
        for number, event in enumerate(journal.events, 1):
            try:
                plan.apply(event)
            except (AssertionError, LookupError, ValueError, ArithmeticError) as error:
                raise InputError(
                    f"Line {number} of the journal does not fit its protocol ({error!r}). "
                    "Restore the journal from a backup."
                ) from error
            listener.on_event(event)
        self._origin_s = clock.now_s() - self._session_age_s()

    def _session_age_s(self) -> float:
        """Only the wall clock outlives a crash. It may have jumped, so time never runs back."""
        events = self._journal.events
        latest_s = max(event.t_s for event in events)
        if not self._clock.is_real:
            return latest_s
        anchor = next(event for event in reversed(events) if isinstance(event, Started | Resumed))
        since = datetime.now().astimezone() - datetime.fromisoformat(anchor.wall_time)
        return max(latest_s, anchor.t_s + since.total_seconds())

    @property
    def count(self) -> int:
        return len(self._journal.events)

    def latest_block_start_s(self) -> float:
        """On the rig's clock."""
        starts = (e.t_s for e in reversed(self._journal.events) if isinstance(e, BlockStarted))
        return self._origin_s + next(starts, 0.0)

    def session_time_s(self, clock_time_s: float | None = None) -> float:
        at_s = self._clock.now_s() if clock_time_s is None else clock_time_s
        return round(at_s - self._origin_s, 6)

    def add(self, kind: type[Event], **fields: object) -> None:
        event = kind.model_validate({"t_s": self.session_time_s(), **fields})
        self._journal.append(event)
        self.plan.apply(event)
        self.listener.on_event(event)

    def publish(self, state: State, message: str = "", prompt: Prompt | None = None) -> None:
        status = Status(state, message, *self.plan.progress(), prompt)
        if status != self._status:
            self._status = status
            self.listener.on_status(status)
