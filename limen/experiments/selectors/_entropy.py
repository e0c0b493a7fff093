"""The selector that minimises the entropy expected after the next trial."""

from abc import abstractmethod
from collections.abc import Sequence

from limen.analysis.estimates import Floats
from limen.analysis.grid import GridPosterior, OutcomeTable
from limen.core.draws import Draws
from limen.core.settings import BadValue
from limen.experiments.selectors import Observation, Selector

MOST_TABLE_CELLS = 12_000_000  # building a table takes about 32 bytes a cell


def check_table_size(cells: int) -> None:
    """Refuse at load an `OutcomeTable` of this many levels × outcomes × points."""
    if cells > MOST_TABLE_CELLS:
        raise BadValue(
            "grid",
            f"with these levels it needs about {cells * 32 / 1e6:,.0f} MB, and the most is "
            f"{MOST_TABLE_CELLS * 32 / 1e6:.0f} MB; use larger steps or fewer levels",
        )


class EntropySelector(Selector):
    """A model supplies the table, with one candidate for each level, and each likelihood.

    Where a coin toss gives the side, the side is part of the outcome, with probability ½.
    With `about_first_axis`, the grid's other parameters are only a nuisance.
    """

    def __init__(
        self,
        levels: Sequence[float],
        posterior: GridPosterior,
        table: OutcomeTable,
        about_first_axis: bool = False,
    ) -> None:
        self.levels = levels
        self.posterior = posterior
        self.table = table
        self._about_first_axis = about_first_axis

    @abstractmethod
    def likelihood(self, observation: Observation) -> Floats:
        """The probability of what was observed, at each point of the grid."""

    def table_weights(self, time_s: float) -> Floats:
        """The posterior, on the table's points."""
        return self.posterior.weights

    def information(self, time_s: float) -> Floats:
        """For each level, the fall in entropy to expect from it, in nats."""
        weights = self.table_weights(time_s)
        if self._about_first_axis:
            return self.table.information_about_first(weights, self.posterior.grid.shape[0])
        return self.table.information(weights)

    def most_informative(self, time_s: float) -> float:
        return self.levels[int(self.information(time_s).argmax())]

    def propose(self, time_s: float, draws: Draws) -> float:
        return self.most_informative(time_s)

    def update(self, observation: Observation) -> None:
        self.posterior.update(self.likelihood(observation))
