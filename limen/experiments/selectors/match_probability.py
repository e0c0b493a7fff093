"""The match-probability design for adaptation (Chen, Engel & Wang 2020, equation 9)."""

from bisect import bisect_left
from math import exp

from limen.experiments.selectors import Selector, Task
from limen.experiments.selectors._adaptation import AdaptationSelector, AdaptationSettings


class MatchProbabilitySettings(AdaptationSettings):
    kind: str = "match-probability"

    def build(self, task: Task) -> Selector:
        return MatchProbability(self, task)


class MatchProbability(AdaptationSelector):
    """The level nearest to α(t) at the posterior means, where both answers are equally likely."""

    def best_level(self, time_s: float) -> float:
        a, b, c = (self.tables.curves @ self.posterior.weights).tolist()
        target: float = a - b * exp(-c * time_s)
        above = bisect_left(self.levels, target, 1, len(self.levels) - 1)
        lower, upper = self.levels[above - 1 : above + 1]
        return lower if target - lower <= upper - target else upper


SETTINGS = MatchProbabilitySettings
