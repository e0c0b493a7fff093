"""Whether a journal's events, each well formed, could have happened in their order."""

from datetime import datetime

from limen.core.events import Event, Finished
from limen.core.trial import Trial

_LARGEST = 1e12  # of any time, level or count


class Story:
    """A doubled, lost or edited line must be refused, since it would change what is counted."""

    def __init__(self) -> None:
        self._has_begun = False
        self._attempts = 0
        self._open: Trial | None = None
        self._voidable: int | None = None

    def takes(self, event: Event) -> bool:
        is_first, self._has_begun = not self._has_begun, True
        # By `kind`, since `isinstance` on a pydantic class is ten times as slow.
        if (event.kind == "started") != is_first or not _are_sane(event.t_s):
            return False
        if event.kind == "presented":
            return self._takes_trial(event.trial)
        if event.kind == "finished":
            return self._takes_outcome(event)
        if event.kind == "voided":
            voidable, self._voidable = self._voidable, None
            return event.attempt == voidable
        if event.kind == "started" or event.kind == "resumed":
            return _is_wall_time(event.wall_time)
        return True

    def _takes_trial(self, trial: Trial) -> bool:
        self._open, self._attempts = trial, self._attempts + 1
        scale = trial.scale
        numbers = trial.level, trial.stimulus, trial.planned_time_s, trial.number, trial.block
        return (
            trial.attempt == self._attempts
            and trial.side in (-1, 0, 1)
            and _are_sane(*numbers, scale.ratings, scale.resolution)
        )

    def _takes_outcome(self, finished: Finished) -> bool:
        trial, self._open = self._open, None
        delivery, response = finished.delivery, finished.response
        if trial is None or finished.attempt != trial.attempt or not _are_sane(finished.time_s):
            return False
        if delivery and not _are_sane(delivery.stimulus, delivery.onset_s, delivery.duration_s):
            return False
        if response is None:
            return finished.status != "answered"
        self._voidable = trial.attempt
        return (
            finished.status == "answered"
            and response.choice in (-1, 1)
            and _are_sane(response.confidence, response.response_time_s, response.confidence_time_s)
        )


def _are_sane(*numbers: float | None) -> bool:
    for number in numbers:  # noqa: SIM110 (`all` with a generator is three times as slow)
        if number is not None and not abs(number) < _LARGEST:
            return False
    return True


def _is_wall_time(text: str) -> bool:
    try:
        return datetime.fromisoformat(text).tzinfo is not None
    except ValueError:
        return False
