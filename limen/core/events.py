"""All that can happen in a session. The journal is a list of these, one a line."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, PlainSerializer

from limen.core.trial import Delivery, Response, Trial

FORMAT_VERSION = 1

_BY_NAME = PlainSerializer(lambda named_tuple: named_tuple._asdict())


class _Event(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    t_s: float  # since the session began


class Started(_Event):
    """The first line: everything needed to resume, refit or repeat the session."""

    kind: Literal["started"] = "started"
    format_version: int = FORMAT_VERSION
    software: dict[str, str]
    wall_time: str  # ISO 8601, with the offset from UTC
    subject: str
    session: str
    seed: int
    dry_run: bool
    simulated: bool
    responder: str
    protocol_text: str
    rig_text: str
    # With every default filled in, so that a later release's defaults cannot change the session.
    protocol: dict[str, Any]
    rig: dict[str, Any]


class Resumed(_Event):
    kind: Literal["resumed"] = "resumed"
    software: dict[str, str]
    wall_time: str


class Engaged(_Event):
    kind: Literal["engaged"] = "engaged"
    source: str


class BlockStarted(_Event):
    kind: Literal["block"] = "block"
    block: int


class Presented(_Event):
    """The intent, synced before the stimulus. With no `Finished`, the trial was interrupted."""

    kind: Literal["presented"] = "presented"
    trial: Annotated[Trial, _BY_NAME]


class Finished(_Event):
    kind: Literal["finished"] = "finished"
    attempt: int
    status: Literal["answered", "missed", "interrupted"]
    time_s: float | None = None  # the measured onset, since the block began
    delivery: Delivery | None = None
    response: Annotated[Response, _BY_NAME] | None = None
    reason: str = ""


class Voided(_Event):
    kind: Literal["voided"] = "voided"
    attempt: int
    reason: str
    source: str


class Paused(_Event):
    kind: Literal["paused"] = "paused"
    reason: str
    source: str


class Continued(_Event):
    kind: Literal["continued"] = "continued"
    source: str


class Rested(_Event):
    """A pause that the protocol or the platform asked for began."""

    kind: Literal["rested"] = "rested"
    reason: Literal["break", "washout", "re-centring"]


class Marked(_Event):
    """A marker went to the rig's marker outputs."""

    kind: Literal["marker"] = "marker"
    attempt: int
    name: Literal["onset", "response"]


class Noted(_Event):
    kind: Literal["note"] = "note"
    text: str
    source: str


class Faulted(_Event):
    kind: Literal["fault"] = "fault"
    message: str


class Ended(_Event):
    kind: Literal["ended"] = "ended"
    complete: bool
    reason: str


Event = Annotated[
    Started
    | Resumed
    | Engaged
    | BlockStarted
    | Presented
    | Finished
    | Voided
    | Paused
    | Continued
    | Rested
    | Marked
    | Noted
    | Faulted
    | Ended,
    Field(discriminator="kind"),
]
