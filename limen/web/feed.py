"""A session's history, as the messages from which a console draws it."""

from collections import deque
from dataclasses import dataclass
from statistics import median

from limen.core import events
from limen.core.trial import Trial
from limen.experiments.duration import rests_s, trial_s
from limen.runner.listeners import FitRows, Status
from limen.runner.spec import SessionSpec
from limen.web.link import encode

_FIT_COLUMNS = ("model", "parameter", "estimate", "lower", "upper", "n_trials", "note")


@dataclass(frozen=True)
class Entry:
    message: str
    is_result: bool = False  # withheld from a blinded operator


class Feed:
    """Only ever appended to, so that a trial costs the same however many came before it."""

    def __init__(self, spec: SessionSpec) -> None:
        self.entries: list[Entry] = []
        self.trial: Trial | None = None  # the latest presented
        self.voidable: Trial | None = None
        self._protocol = protocol = spec.protocol
        self._fits: dict[object, list[dict[str, object]]] = {}
        self._time_s = self._presented_s = 0.0
        expected_s = median(trial_s(protocol, name) for name in protocol.conditions)
        self._paces_s = deque([expected_s], maxlen=21)

    def add_event(self, event: events.Event) -> None:
        self._time_s = event.t_s
        if isinstance(event, events.Presented):
            if self.trial:
                self._paces_s.append(event.t_s - self._presented_s)
            self.trial, self._presented_s = event.trial, event.t_s
        elif isinstance(event, events.Finished) and self.trial:
            self._add_trial(self.trial, event)
        elif isinstance(event, events.Voided):
            self.voidable = None
            self.entries.append(Entry(encode("voided", attempt=event.attempt), is_result=True))
        elif text := _describe(event):
            self.log(text, event.kind)

    def _add_trial(self, trial: Trial, outcome: events.Finished) -> None:
        response = outcome.response
        if response:
            self.voidable = trial
        else:
            self.log(_joined(f"Trial {trial.number} {outcome.status}", outcome.reason), "trial")
        message = encode(
            "trial",
            attempt=trial.attempt,
            number=trial.number,
            phase=trial.phase,
            condition=trial.condition,
            level=trial.level,
            side=trial.side,
            stimulus=trial.stimulus,
            scale=trial.scale.kind,
            ratings=trial.scale.ratings,
            status=outcome.status,
            choice=response and response.choice,
            confidence=response and response.confidence,
        )
        self.entries.append(Entry(message, is_result=True))

    def add_fits(self, fits: FitRows) -> None:
        by_condition: dict[object, list[dict[str, object]]] = {}
        for row in fits:
            kept = {column: row[column] for column in _FIT_COLUMNS}
            by_condition.setdefault(row.get("condition"), []).append(kept)
        for condition in (*by_condition, *(self._fits.keys() - by_condition.keys())):
            rows = by_condition.get(condition, [])
            if rows != self._fits.get(condition):
                message = encode("fits", condition=condition, rows=rows)
                self.entries.append(Entry(message, is_result=True))
        self._fits = by_condition

    def log(self, text: str, kind: str) -> None:
        self.entries.append(Entry(encode("log", t_s=self._time_s, text=text, kind=kind)))

    def time_left_s(self, status: Status) -> float:
        """At the recent pace, whose median leaves out pauses, plus the rests to come."""
        trials = status.trials_at_most - status.trials_done
        pace_s = self._protocol.timing.period_s or median(tuple(self._paces_s))
        blocks_begun = self.trial.block if self.trial else 1
        return trials * pace_s + rests_s(self._protocol, trials, blocks_begun)


def _describe(event: events.Event) -> str | None:
    match event:
        case events.Started():
            return f"Session began, with seed {event.seed}"
        case events.Resumed():
            return "Session resumed"
        case events.Engaged():
            return f"Engaged from the {event.source}"
        case events.BlockStarted():
            return f"Block {event.block}"
        case events.Paused():
            return _joined("Paused", event.reason)
        case events.Continued():
            return "Carried on"
        case events.Rested():
            return event.reason.capitalize()
        case events.Noted():
            return event.text
        case events.Faulted():
            return _joined("Fault", event.message)
        case events.Ended():
            return _joined("Ended", event.reason)
    return None


def _joined(what: str, why: str) -> str:
    return f"{what}: {why}" if why else what
