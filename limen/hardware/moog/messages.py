"""What the session's process and the streaming process tell each other."""

from dataclasses import dataclass

from limen.hardware.moog.codecs import Reply
from limen.hardware.motion import Floats
from limen.hardware.motion.mechanism import Trajectory


class Beat:
    """The session is alive. Every other order says so too."""


class Stop:
    """Brake, and start nothing until a `Halt`."""


class Close:
    """Brake, park and exit."""


@dataclass(frozen=True)
class Halt:
    """Brake and come to rest."""

    number: int


@dataclass(frozen=True)
class Engage:
    number: int
    from_parked: bool = False


@dataclass(frozen=True)
class Play:
    number: int
    trajectory: Trajectory
    onset_s: float


Order = Beat | Stop | Close | Halt | Engage | Play


@dataclass(frozen=True)
class Recording:
    """A trajectory that was played to its end, and on until rest."""

    sent_s: Floats  # when each of its frames left
    rest_s: float
    feedback_s: Floats
    feedback: Floats


@dataclass(frozen=True)
class Snapshot:
    state: str
    is_armed: bool  # the base is engaged and following our commands
    fault: str | None
    head: Floats  # as last commanded
    reply: Reply | None
    raw_reply: bytes  # the latest, even if malformed
    is_silent: bool
    frame_s: float  # the deadline of the latest frame
    accepted: int  # the number of the latest order taken up
    finished: int  # and of the latest that is over, however it ended
    recording: Recording | None  # of that order; sent once
