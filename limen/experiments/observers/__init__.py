"""Simulated subjects. Each public module is one `observer.kind`.

An observer samples a decision variable. It never reuses a fitter's likelihood, so that a slip
in either one shows.
"""

from abc import abstractmethod
from typing import Annotated

from pydantic import SerializeAsAny

from limen.core.draws import Draws
from limen.core.settings import Kinds, Settings
from limen.core.trial import Response, Scale, Trial

RESPONSE_TIME_S = 1.0


class Observer(Settings):
    kind: str

    @abstractmethod
    def judge(
        self, trial: Trial, stimulus: float, time_s: float, draws: Draws
    ) -> tuple[int, float]:
        """The choice, and the probability felt for it, given the stimulus as delivered."""

    @abstractmethod
    def truth(self) -> dict[str, float]:
        """The true value of each fitted parameter that this observer defines."""

    def respond(self, trial: Trial, stimulus: float, time_s: float, seed: int) -> Response:
        draws = Draws(seed, "observer", trial.attempt)
        choice, probability = self.judge(trial, stimulus, time_s, draws)
        return Response(choice, _report(probability, trial.scale), "simulated", RESPONSE_TIME_S)


def _report(probability: float, scale: Scale) -> float | None:
    # Noise can carry confidence across the criterion. The choice stands, as a guess.
    above_chance = 0.0 if probability < 0.5 else 1.0 if probability > 1 else 2 * probability - 1
    if ratings := scale.ratings:
        return float(min(int(above_chance * ratings) + 1, ratings))
    if step := scale.resolution:
        percent = 50.0 + step * round(50 * above_chance / step)
        return percent if percent.is_integer() else round(percent, 6)
    return None


OBSERVERS = Kinds(__name__, "kind")
AnyObserver = Annotated[SerializeAsAny[Observer], OBSERVERS.validator]
