"""What the trial loop asks of the devices in a room. It calls them all from one thread."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, Protocol

from limen.core.clock import Clock
from limen.core.settings import Settings
from limen.core.stimuli import Stimulus
from limen.core.trial import Delivery, Details, Miss, Response, Scale, Trial


@dataclass(frozen=True)
class Demand:
    """The range of levels that one condition can ask for."""

    stimulus: Stimulus
    smallest: float
    largest: float
    period_s: float | None = None  # from one onset to the next, on a fixed schedule


@dataclass(frozen=True)
class Setup:
    """What a device is opened with."""

    clock: Clock
    demands: Mapping[str, Demand]  # by condition
    seed: int


@dataclass(frozen=True)
class Finding:
    """One line of `limen check`. A failure also keeps a session from starting."""

    verdict: Literal["ok", "warning", "failure"]
    message: str
    remedy: str = ""


@dataclass(frozen=True)
class Screen:
    """What the subject sees when no answer is being asked for."""

    kind: Literal["dark", "instructions", "break", "feedback", "message", "end"]
    text: str = ""
    wait_s: float = 0.0  # a break cannot be dismissed for this long


@dataclass(frozen=True)
class Prompt:
    """A request for an answer. It says nothing of the stimulus."""

    attempt: int
    question: str
    answers: tuple[str, str]  # the labels of −1 and +1
    scale: Scale
    confidence_labels: tuple[str, str]  # of the scale's low and high ends


class Waiter(Protocol):
    """How a device lets time pass while the loop is inside one of its methods."""

    def until(self, deadline_s: float) -> None:
        """Tick every device, at least once, until the deadline.

        Raises `Interrupted` or `DeviceFault`, after which the loop calls `Presenter.halt`.
        """

    def mark_onset(self) -> None:
        """Send the onset marker. Call it at the first motion sample or screen flip."""


class Device:
    """Open from construction until `close`."""

    def tick(self) -> None:
        """Called every few milliseconds while the loop waits. Raises `DeviceFault`.

        Once the loop holds for a fault, it goes on ticking and ignores all but fatal faults.
        """

    def hold_reason(self) -> str | None:
        """Why no new stimulus may start just now."""
        return None

    def close(self) -> None:
        """Leave the device safe. Called on every way out of a session."""


class Presenter(Device, ABC):
    needs_engage = False  # True where the operator must arm the device

    def engage(self, wait: Waiter) -> None:
        """On the operator's word only: clear any latched fault, and get ready to present."""

    def begin_block(self, conditions: tuple[str, ...], start_s: float) -> None:
        """A block's time starts at `start_s`, which is now: an adapter comes on here."""

    def end_block(self) -> None:
        """The block is over or spoilt. Also called when none is open."""

    def needs_recentring(self, trial: Trial) -> bool:
        """Whether this trial's level might not fit from here. Must not depend on its side."""
        return False

    def recentre(self, wait: Waiter) -> None:
        """Return to neutral, in a pause that the loop has announced."""

    def prepare(self, trial: Trial) -> None:
        """Compute and check the stimulus; nothing moves. May be repeated, or never presented."""

    @abstractmethod
    def present(self, trial: Trial, onset_s: float, wait: Waiter) -> Delivery:
        """Deliver the prepared trial at `onset_s`, and return once it is over and at rest."""

    def settle(self, wait: Waiter) -> bool:
        """After the answer, make any return movement. True if one was made: the gap restarts."""
        return False

    def request_stop(self) -> None:
        """Start braking at once. Any thread may call this; the loop follows it with `halt`."""

    def halt(self) -> None:
        """Abandon whatever is under way, and return once at rest. Raises nothing."""

    def status(self) -> Details:
        """State and position for the operator. Any thread may call this."""
        return {}

    def own_responder(self) -> "Responder | None":
        """A display's `window` responder."""
        return None


class Responder(Device, ABC):
    def show(self, screen: Screen) -> None:
        """Replace what the subject sees, closing any prompt."""

    def is_ready(self) -> bool:
        """Whether the subject has dismissed the instructions or the break."""
        return True

    def perceive(self, trial: Trial, delivery: Delivery, time_s: float) -> None:
        """Tell a simulated observer what a person would have felt or seen."""

    @abstractmethod
    def ask(self, prompt: Prompt) -> None:
        """Open the prompt. Whatever was entered before now does not count."""

    @abstractmethod
    def answer(self) -> Response | Miss | None:
        """The answer to the open prompt, if there is one yet. Never blocks."""


class Cue(Device, ABC):
    """The masking noise."""

    @abstractmethod
    def start_at(self, start_s: float) -> None:
        """Schedule the noise. The loop calls this about `CUE_NOTICE_S` ahead."""

    @abstractmethod
    def silence(self) -> None:
        """End or cancel the noise. Raises `DeviceFault` if it did not play unbroken."""


CUE_NOTICE_S = 0.1


class MarkerOutput(Device, ABC):
    @abstractmethod
    def send(self, name: Literal["onset", "response"], attempt: int) -> None:
        """Never blocks."""


class DeviceSettings(Settings):
    """A section of the rig file."""

    driver: str

    @property
    def is_simulated(self) -> bool:
        """True also for a real driver that talks to an emulator."""
        return self.driver == "simulated"

    def check_link(self) -> list[Finding]:
        """Reach the device for `limen check`, moving nothing."""
        return []


class PresenterSettings(DeviceSettings):
    @abstractmethod
    def check_demands(self, demands: Mapping[str, Demand]) -> list[Finding]:
        """Whether the protocol fits this device, without I/O. Runs before every session."""

    @abstractmethod
    def open(self, setup: Setup) -> Presenter:
        """Connect. Nothing moves until `Presenter.engage`."""

    @abstractmethod
    def open_simulated(self, setup: Setup) -> Presenter:
        """A dry run's stand-in, with this device's limits."""


class CueSettings(DeviceSettings):
    @abstractmethod
    def open(self, setup: Setup) -> Cue: ...


class MarkerSettings(DeviceSettings):
    @abstractmethod
    def open(self, setup: Setup) -> MarkerOutput: ...
