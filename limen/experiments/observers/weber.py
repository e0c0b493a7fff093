"""An observer who feels each number n as a sample from N(n, (w·n)²)."""

from math import erfc, exp, hypot, sqrt
from typing import Annotated

from pydantic import Field, PositiveFloat

from limen.core.draws import Draws
from limen.core.trial import Trial
from limen.experiments.observers import Observer


class WeberObserver(Observer):
    kind: str = "weber"
    w: PositiveFloat = 0.2
    lapse: Annotated[float, Field(ge=0, le=1)] = 0.0  # share of trials answered at random

    def judge(
        self, trial: Trial, stimulus: float, time_s: float, draws: Draws
    ) -> tuple[int, float]:
        if self.lapse and draws.uniform() < self.lapse:
            return draws.sign(), 0.5 + draws.uniform() / 2
        ratio = exp(stimulus)  # n2 over n1; nothing else matters
        evidence = ratio * (1 + self.w * draws.normal()) - (1 + self.w * draws.normal())
        z = abs(evidence) / (self.w * hypot(1, ratio))
        return (1 if evidence > 0 else -1), erfc(-z / sqrt(2)) / 2

    def truth(self) -> dict[str, float]:
        return {"w": self.w}


SETTINGS = WeberObserver
