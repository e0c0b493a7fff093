"""What a report tells of a session: its facts and its log."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from limen.core import events as kinds
from limen.core.events import Event, Started


@dataclass(frozen=True, eq=False)
class Session:
    events: Sequence[Event]
    trials: pd.DataFrame

    @property
    def started(self) -> Started:
        assert isinstance(self.events[0], Started)
        return self.events[0]

    @property
    def ending(self) -> kinds.Ended | None:
        """None if it is still running, or was killed."""
        marks = [e for e in self.events if isinstance(e, kinds.Ended | kinds.Resumed)]
        return marks[-1] if marks and isinstance(marks[-1], kinds.Ended) else None

    @property
    def state(self) -> str:
        if self.ending is None:
            return "unfinished"
        return "complete" if self.ending.complete else "ended early"

    @property
    def date(self) -> str:
        return self.started.wall_time[:16].replace("T", " ")

    @property
    def duration(self) -> str:
        return _clock(self.events[-1].t_s)

    @cached_property
    def answered(self) -> pd.DataFrame:
        return self.trials[self.trials["status"].isin(["answered", "excluded"])]

    @property
    def has_virtual_clock(self) -> bool:
        return self.started.dry_run and self.started.responder == "simulated"

    @property
    def has_motion(self) -> bool:
        conditions = self.started.protocol["conditions"].values()
        return any(condition["stimulus"]["kind"] == "motion" for condition in conditions)

    @cached_property
    def shortest_gap_s(self) -> float:
        """From the end of one stimulus to the start of the next; NaN with fewer than two."""
        onset_s, duration_s = self.trials["onset_s"], self.trials["duration_s"]
        return float((onset_s - (onset_s + duration_s).shift()).min())

    def typical_trace(self) -> dict[str, list[float]]:
        """That of the median level, among the motions whose size was measured."""
        deliveries = [
            event.delivery
            for event in self.events
            if isinstance(event, kinds.Finished) and event.delivery
            if "gain" in event.delivery.details
        ]
        deliveries.sort(key=lambda delivery: abs(delivery.stimulus))
        return deliveries[len(deliveries) // 2].traces if deliveries else {}

    @cached_property
    def test_trials(self) -> str:
        counts = self.trials["status"][self.trials["phase"] == "test"].value_counts()
        return ", ".join(f"{n} {status}" for status, n in counts.items()) or "none"

    @cached_property
    def log(self) -> list[tuple[str, str]]:
        """The time and text of all that was out of the ordinary."""
        return [(_clock(event.t_s), text) for event in self.events if (text := _log_text(event))]


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}:{rest:02}"


def _log_text(event: Event) -> str:
    match event:
        case kinds.Noted():
            return f"Note: {event.text}"
        case kinds.Paused():
            return _with_reason("Paused", event.reason)
        case kinds.Continued():
            return "Continued"
        case kinds.Resumed():
            return "Resumed after an interruption"
        case kinds.Voided():
            return _with_reason(f"Attempt {event.attempt} voided", event.reason)
        case kinds.Finished() if event.status != "answered":
            return _with_reason(f"Attempt {event.attempt} {event.status}", event.reason)
        case kinds.Faulted():
            return "Fault: " + event.message.strip().rpartition("\n")[2]
        case kinds.Ended() if not event.complete:
            return _with_reason("Ended early", event.reason)
    return ""


def _with_reason(what: str, reason: str) -> str:
    return f"{what}: {reason}" if reason else what
