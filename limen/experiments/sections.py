"""The plain sections of a protocol: timing, wording, breaks, blocks, stopping and fits."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from limen.core.errors import InputError
from limen.core.settings import BadValue, Settings
from limen.core.trial import Phase

MAX_TRIALS = 100_000

TrialCount = Annotated[int, Field(ge=1, le=MAX_TRIALS)]
Repeats = Annotated[int, Field(ge=1, le=1000)]
Seconds = Annotated[float, Field(ge=0, le=3600)]
Label = Annotated[str, Field(min_length=1, max_length=40)]
Confidence = Literal["slider", "ratings", "none"]


class Timing(Settings):
    cue_s: Seconds = 0.3  # the noise leads the stimulus by this much; 0 for no noise
    gap_s: Seconds = 3.0  # at least this long from rest to the next onset
    feedback_s: Seconds = 1.0
    response_timeout_s: Annotated[Seconds, Field(gt=0)] | None = None
    # A fixed schedule, in place of the gap: onsets at first_onset_s + n × period_s.
    period_s: Annotated[Seconds, Field(gt=0)] | None = None
    first_onset_s: Seconds = 1.0
    washout_s: Seconds = 0.0  # before every block but the first


class Wording(Settings):
    instructions: str = ""
    question: str = "Which way?"
    answers: tuple[Label, Label] = ("Left", "Right")
    confidence_labels: tuple[Label, Label] = ("Guessing", "Certain")
    correct: str = "Correct"
    incorrect: str = "Incorrect"
    practice_over: str = "The practice is over. From now on you will get no feedback."
    rest: str = "Time for a break."
    paused: str = "Paused."
    recentring: str = "The chair is returning to the centre. This is not a trial."
    end: str = "That is all. Thank you."
    start: Label = "Start"
    confirm: Label = "Confirm"
    missed: Label = "I missed it"
    stop: str = "To stop at any time, hold a finger on the screen."


class Practice(Settings):
    trials: Annotated[int, Field(ge=0, le=MAX_TRIALS)] = 0  # for each condition


class Breaks(Settings):
    every_trials: TrialCount | None = None
    between_blocks: bool = False
    duration_s: Seconds = 30.0  # at least; the subject or the operator then carries on


class Block(Settings):
    """Conditions interleaved at random. What is left out comes from the protocol."""

    phase: Phase = "test"
    conditions: Annotated[tuple[str, ...], Field(min_length=1)] | None = None
    trials: TrialCount | None = None  # for each condition
    repeats: Repeats = 1
    confidence: Confidence | None = None


class Stop(Settings):
    """Ends a condition early. Its `trials` is always the most that it can take."""

    reversals: TrialCount | None = None
    # The upper end of σ's 95% interval over its lower end.
    interval_ratio: Annotated[float, Field(gt=1)] | None = None
    # The width of the 95% band for α(t), averaged over a block, in the stimulus's unit.
    band_width: Annotated[float, Field(gt=0)] | None = None
    min_trials: TrialCount = 1

    def rules(self) -> set[str]:
        return {name for name, value in self if value is not None} - {"min_trials"}


class Fits(Settings):
    models: tuple[str, ...] | None = None  # by default, all that the data support
    options: dict[str, dict[str, Any]] = Field(default_factory=dict)
    blind: bool = False  # hide the estimates while the session runs

    @model_validator(mode="after")
    def _check_with_the_models(self) -> Self:
        if "priors" in self.options.get("threshold", {}):
            raise BadValue(
                "options.threshold.priors",
                "belongs at the top level, as 'priors', where the selector sees it too",
            )
        if self.models or self.options:
            from limen.analysis.fitting import check_request

            for key, options in (("models", {}), ("options", self.options)):
                try:
                    check_request(self.models, options)
                except InputError as error:
                    raise BadValue(key, str(error)) from None
        return self
