"""What is asked, what is delivered and what is answered."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Phase = Literal["practice", "test"]
Status = Literal["answered", "missed", "voided", "interrupted"]
Details = dict[str, int | float | str | None]

MOST_RATINGS = 20  # that a table may hold and a model will fit


@dataclass(frozen=True, slots=True)
class Scale:
    """How confidence is reported: 50 to 100 percent in steps of `resolution`, or 1 to `ratings`."""

    kind: Literal["percent", "ratings", "none"]
    resolution: float | None = None
    ratings: int | None = None

    def problem_with(self, confidence: float | None) -> str | None:
        """Why this scale cannot take the report, or None if it can."""
        if self.kind == "none":
            return None if confidence is None else "this block takes no confidence"
        lowest, highest = (50, 100) if self.kind == "percent" else (1, self.ratings or 1)
        step = self.resolution or 1
        if confidence is not None and lowest <= confidence <= highest:
            steps = (confidence - lowest) / step
            if abs(steps - round(steps)) < 1e-6:
                return None
        return f"confidence must be from {lowest} to {highest} in steps of {step:g}"


# Trial and Response are named tuples, being five times quicker to make: a study makes millions.
class Trial(NamedTuple):
    """A request for one stimulus."""

    attempt: int  # counts every presentation in the session, from 1
    number: int  # within its phase and condition; a repeat keeps the number
    block: int
    phase: Phase
    condition: str
    level: float  # as the selector chose it
    side: int  # the right answer, −1 or +1; 0 where there is none
    stimulus: float  # signed, in `unit`
    unit: str
    scale: Scale
    planned_time_s: float  # since the block began
    at_limit: Literal["ceiling", "floor"] | None = None
    details: Details = {}  # further columns of the trial table  # noqa: RUF012
    priors: str | None = None  # as the trial table states them


@dataclass(frozen=True, slots=True)
class Delivery:
    """What a presenter really did."""

    onset_s: float  # on the rig's clock; the journal holds it as time since the session began
    duration_s: float
    stimulus: float
    source: Literal["measured", "commanded"] = "commanded"
    details: Details = field(default_factory=dict)  # further columns of the trial table
    traces: dict[str, list[float]] = field(default_factory=dict)  # kept in the journal only


class Response(NamedTuple):
    choice: int  # −1 or +1
    confidence: float | None
    responder: str
    response_time_s: float | None = None  # from the prompt to the choice
    confidence_time_s: float | None = None  # from the prompt to the confirmed report


@dataclass(frozen=True, slots=True)
class Miss:
    """No answer. It is a trial's status, never a choice."""

    reason: str
