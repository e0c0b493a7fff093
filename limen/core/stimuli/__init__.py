"""What a condition shows or plays. Each public module is one `stimulus.kind`."""

from abc import abstractmethod
from typing import Annotated, ClassVar, Literal

from pydantic import SerializeAsAny

from limen.core.settings import Kinds, Settings
from limen.core.trial import Details


class Stimulus(Settings):
    """All that is fixed about a stimulus. The selector supplies its level."""

    kind: str
    unit: str

    device: ClassVar[Literal["platform", "display"]]
    is_count: ClassVar[bool] = False  # if so, levels are whole numbers, and larger is harder

    @property
    @abstractmethod
    def length_s(self) -> float:
        """How long one presentation lasts."""

    @property
    def return_s(self) -> float:
        """The least time taken to go back after each answer; 0 if nothing does."""
        return 0

    @property
    def has_right_answer(self) -> bool:
        """If so, the level is an amplitude and a coin toss gives its side."""
        return True

    @property
    def is_amplitude(self) -> bool:
        """Whether the level, with its side, is the x of a psychometric function centred on 0."""
        return self.has_right_answer

    @property
    def between_trials(self) -> "Stimulus | None":
        """An adapter. Conditions that share a block must agree on it."""
        return None

    def check_levels(self, smallest: float, largest: float) -> None:
        """Raise `BadValue`, with a key of the condition, for levels that make no sense."""

    def check_schedule(self, period_s: float | None) -> None:
        """Likewise for the protocol's fixed schedule, or its lack of one."""

    def signed(self, level: float, side: int) -> float:
        """The trial table's `commanded` value. `side` is 0 where there is no right answer."""
        return level * side if side else level

    def details(self, level: float, side: int) -> Details:
        """Further columns of the trial table."""
        return {}


STIMULI = Kinds(__name__, "kind")
AnyStimulus = Annotated[SerializeAsAny[Stimulus], STIMULI.validator]
