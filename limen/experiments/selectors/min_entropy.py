"""The minimum-entropy design for adaptation (Chen, Engel & Wang 2020, equation 8)."""

from limen.analysis.estimates import Floats
from limen.experiments.selectors import Selector, Task
from limen.experiments.selectors._adaptation import AdaptationSelector, AdaptationSettings
from limen.experiments.selectors._entropy import EntropySelector, check_table_size


class MinEntropySettings(AdaptationSettings):
    kind: str = "min-entropy"

    def check(self, task: Task) -> None:
        super().check(task)
        check_table_size(self.tables(task).cells)

    def build(self, task: Task) -> Selector:
        return MinEntropy(self, task)


class MinEntropy(AdaptationSelector, EntropySelector):
    def __init__(self, settings: AdaptationSettings, task: Task) -> None:
        AdaptationSelector.__init__(self, settings, task)
        EntropySelector.__init__(self, self.levels, self.posterior, self.tables.outcomes)

    def table_weights(self, time_s: float) -> Floats:
        return self.tables.on_nodes(self.posterior.weights, time_s)

    def best_level(self, time_s: float) -> float:
        return self.most_informative(time_s)


SETTINGS = MinEntropySettings
