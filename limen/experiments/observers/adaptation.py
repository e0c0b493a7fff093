"""The observer of Chen, Engel & Wang (2020), whose point of equality drifts as they adapt."""

from math import exp, log
from typing import Annotated

from pydantic import Field, PositiveFloat

from limen.core.draws import Draws
from limen.core.trial import Trial
from limen.experiments.observers import Observer


class AdaptingObserver(Observer):
    kind: str = "adaptation"
    a: float = 48.0  # the point of equality is a − b·exp(−c·t)
    b: float = 2.0
    c: PositiveFloat = 0.04
    slope: PositiveFloat = 2.0
    lapse: Annotated[float, Field(ge=0, le=0.5)] = 0.05  # λ: half the share answered at random

    def judge(
        self, trial: Trial, stimulus: float, time_s: float, draws: Draws
    ) -> tuple[int, float]:
        if draws.uniform() < 2 * self.lapse:
            return draws.sign(), 0.5 + draws.uniform() / 2
        share = draws.uniform()
        seen = stimulus + log(share / (1 - share)) / self.slope
        evidence = seen - (self.a - self.b * exp(-self.c * time_s))
        return (1 if evidence > 0 else -1), 1 / (1 + exp(-self.slope * abs(evidence)))

    def truth(self) -> dict[str, float]:
        return {"a": self.a, "b": self.b, "c": self.c, "slope": self.slope, "lapse": self.lapse}


SETTINGS = AdaptingObserver
