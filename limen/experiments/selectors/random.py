"""Any level of the pool, drawn afresh on each trial."""

from collections.abc import Sequence

from limen.core.draws import Draws
from limen.experiments.selectors import Observation, Selector, Task
from limen.experiments.selectors._pool import PoolSettings


class RandomSettings(PoolSettings):
    kind: str = "random"

    is_adaptive = False

    def build(self, task: Task) -> Selector:
        return RandomLevels(self.pool(task))


class RandomLevels(Selector):
    def __init__(self, levels: Sequence[float]) -> None:
        self._levels = levels

    def propose(self, time_s: float, draws: Draws) -> float:
        return draws.choice(self._levels)

    def update(self, observation: Observation) -> None:
        pass


SETTINGS = RandomSettings
