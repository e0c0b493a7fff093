"""How the next level is chosen. Each public module is one `selector.kind`."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Annotated, ClassVar, NamedTuple, Self

from pydantic import SerializeAsAny, model_validator

from limen.analysis.threshold.priors import Priors
from limen.core.draws import Draws
from limen.core.settings import BadValue, Kinds, Settings
from limen.core.stimuli import Stimulus
from limen.core.trial import Scale
from limen.experiments.sections import Stop, Timing


class Observation(NamedTuple):
    """One answered trial, as a selector learns of it."""

    level: float
    correct: bool | None  # None where there is no right answer
    stimulus: float = 0.0  # signed, as commanded
    choice: int = 0
    confidence_percent: float | None = None  # None also for ratings
    time_s: float = 0.0  # measured, since the block began
    planned_time_s: float = 0.0


@dataclass(frozen=True)
class Task:
    """What a selector may know of its condition."""

    stimulus: Stimulus
    scale: Scale
    timing: Timing
    trials: int  # in one block
    priors: Priors | None = None


class Selector(ABC):
    """No I/O and no clock. Replaying the same updates gives the same state."""

    @abstractmethod
    def propose(self, time_s: float, draws: Draws) -> float:
        """The level for a trial planned at `time_s`. Changes nothing."""

    @abstractmethod
    def update(self, observation: Observation) -> None:
        """The only mutation. After a void, the level may not be the one last proposed."""

    def has_met(self, stop: Stop) -> bool:
        return False


class SelectorSettings(Settings):
    kind: str
    min: float | None = None
    max: float | None = None

    stops_on: ClassVar[frozenset[str]] = frozenset()  # the rules of `Stop` that it can judge
    is_adaptive: ClassVar[bool] = True  # if so, trials at its limits are flagged

    @model_validator(mode="after")
    def _check_range(self) -> Self:
        if self.min is not None and self.max is not None and self.min >= self.max:
            raise BadValue("max", f"{self.max:g} must be above min, which is {self.min:g}")
        return self

    @abstractmethod
    def level_range(self) -> tuple[float, float]:
        """The smallest and largest level that it can ever propose."""

    def check(self, task: Task) -> None:
        """Raise `BadValue` if it cannot serve this task."""

    @abstractmethod
    def build(self, task: Task) -> Selector: ...


SELECTORS = Kinds(__name__, "kind")
AnySelector = Annotated[SerializeAsAny[SelectorSettings], SELECTORS.validator]
