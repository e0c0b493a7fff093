"""The observer of Yi & Merfeld (2016): one noisy sample gives both choice and confidence."""

from math import erfc, sqrt
from typing import Annotated, Literal

from pydantic import Field, PositiveFloat

from limen.core.draws import Draws
from limen.core.trial import Trial
from limen.experiments.observers import Observer


class CsdObserver(Observer):
    kind: str = "csd"
    mu: float = 0.0  # the stimulus at which both answers are equally likely
    sigma: PositiveFloat = 1.0
    confidence_function: Literal["gaussian", "linear"] = "gaussian"
    k: PositiveFloat = 1.0  # above 1 is underconfident
    slope: PositiveFloat = 0.1443  # of the linear function, in probability per stimulus unit
    confidence_noise: Annotated[float, Field(ge=0, le=0.5)] = 0.0  # uniform, ± this probability
    lapse: Annotated[float, Field(ge=0, le=1)] = 0.0  # share of trials answered at random

    def judge(
        self, trial: Trial, stimulus: float, time_s: float, draws: Draws
    ) -> tuple[int, float]:
        evidence = stimulus + self.sigma * draws.normal() - self.mu
        if self.lapse and draws.uniform() < self.lapse:
            return draws.sign(), 0.5 + draws.uniform() / 2
        if self.confidence_function == "gaussian":
            probability = erfc(-abs(evidence) / (self.k * self.sigma * sqrt(2))) / 2
        else:
            probability = min(0.5 + self.slope * abs(evidence), 1.0)
        if self.confidence_noise:
            # Narrowed near certainty so that it keeps a mean of zero, as in the paper.
            probability += min(self.confidence_noise, 1 - probability) * (2 * draws.uniform() - 1)
        return (1 if evidence > 0 else -1), probability

    def truth(self) -> dict[str, float]:
        scaling = {"k": self.k} if self.confidence_function == "gaussian" else {"slope": self.slope}
        is_ideal = not (self.lapse or self.confidence_noise)
        return (
            {"mu": self.mu, "sigma": self.sigma} | scaling | ({"m_ratio": 1.0} if is_ideal else {})
        )


SETTINGS = CsdObserver
