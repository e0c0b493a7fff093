"""The amplitude that tells most about σ, given both the choice and the confidence to come.

It keeps the `threshold` model's posterior on a coarse grid, which is enough to rank amplitudes.
The stopping rule is judged by the model's own fit, so the interval reported is the one that met it.
"""

from functools import lru_cache
from math import floor, log

import numpy as np
from scipy.special import ndtr, ndtri

from limen.analysis.estimates import Z95, Floats
from limen.analysis.grid import Grid, GridPosterior, OutcomeTable
from limen.analysis.models.threshold import fit_threshold
from limen.analysis.threshold.likelihood import Prior, report_probability, with_lapses
from limen.analysis.threshold.priors import Priors, spanning
from limen.core.settings import BadValue
from limen.experiments.sections import Stop
from limen.experiments.selectors import Observation, Selector, Task
from limen.experiments.selectors._entropy import EntropySelector
from limen.experiments.selectors._pool import PoolSettings

# σ, M and k share one step on the log scale, since the reports fix their ratios closely.
_STEP = 0.25
_OFFSETS = {
    "bias": np.array([-0.9, -0.35, 0, 0.35, 0.9]),
    "m_ratio": _STEP * np.array([-6, -3, -1, 0, 1, 3, 6]),
    "k": _STEP * np.arange(-6, 7),
}
_REACH = 6  # the table holds this many steps of σ on either side of the posterior's centre
_LOG_AMPLITUDES = np.linspace(-0.9, 1.2, 8)  # its candidates, about that centre too
_REPORT_EDGES = np.array([50, 57.5, 72.5, 87.5, 97.5, 100])
_LAPSE = 0.02
_TRIALS_RESOLVED = 60  # after more, the posterior would be narrower than the grid's step
_WORTH_A_FIT = 1.05  # no fit is made while the grid's interval is this much too wide


class ConfidenceEntropySettings(PoolSettings):
    kind: str = "confidence-entropy"

    stops_on = frozenset({"interval_ratio"})

    def check(self, task: Task) -> None:
        if not task.stimulus.is_amplitude:
            raise BadValue("kind", "it needs an amplitude, with a right answer on either side")
        self.distinct_levels(task)

    def build(self, task: Task) -> Selector:
        resolution = task.scale.resolution if task.scale.kind == "percent" else None
        return ConfidenceEntropy(self.distinct_levels(task), task.priors, resolution)


class ConfidenceEntropy(EntropySelector):
    """`levels` are amplitudes, in rising order. `resolution` is the confidence scale's step in
    percent, or None where there is no such scale; the choices alone then guide it."""

    def __init__(
        self, levels: tuple[float, ...], priors: Priors | None = None, resolution: float | None = 1
    ) -> None:
        self.priors = (priors or Priors()).over(spanning(levels[0], levels[-1]))
        self._resolution = resolution
        self._log_levels = np.log(levels)
        self._answers: list[tuple[float, int, float]] = []
        grid, table = _tabulate(self.priors, levels[0], levels[-1], resolution is not None)
        super().__init__(levels, GridPosterior(grid), table, about_first_axis=True)

    def likelihood(self, observation: Observation) -> Floats:
        percent = observation.confidence_percent if self._resolution else None
        report = None if percent is None else int(np.searchsorted(_REPORT_EDGES[1:-1], percent))
        stimulus, grid = np.array(observation.stimulus), self.posterior.grid
        return _probability(grid, stimulus, observation.choice, report)

    def update(self, observation: Observation) -> None:
        percent = observation.confidence_percent or np.nan
        self._answers.append((observation.stimulus, observation.choice, percent))
        super().update(observation)

    def information(self, time_s: float) -> Floats:
        """The model has no scale of its own, so one table serves wherever σ is thought to be."""
        log_sigma = self.posterior.grid.axes["sigma"]
        weights = self.posterior.weights.reshape(len(log_sigma), -1)
        if len(self._answers) > _TRIALS_RESOLVED:
            weights = weights ** (_TRIALS_RESOLVED / len(self._answers))
            weights /= weights.sum()
        median = np.searchsorted(weights.sum(axis=1).cumsum(), 0.5)
        centre = min(max(int(median), _REACH), len(log_sigma) - _REACH - 1)
        starts = np.arange(centre - _REACH, centre + _REACH + 1)
        starts[0] = 0  # each end of the table also takes what lies beyond it
        near = self.table.information_about_first(np.add.reduceat(weights, starts), len(starts))
        return _smoothly(near, self._log_levels - log_sigma[centre])

    def has_met(self, stop: Stop) -> bool:
        if stop.interval_ratio is None:
            return False
        log_sigma, weights = self.posterior.grid.axes["sigma"], self.posterior.marginal("sigma")
        grid_sd = np.sqrt(weights @ (log_sigma - weights @ log_sigma) ** 2)
        if 2 * Z95 * grid_sd > max(_WORTH_A_FIT * log(stop.interval_ratio), 2 * _STEP):
            return False
        stimulus, choice, percent = np.array(self._answers).T
        fit = fit_threshold(stimulus, choice, percent, self._resolution or 1, priors=self.priors)
        return bool(fit["sigma"].upper[0] <= stop.interval_ratio * fit["sigma"].lower[0])


def _smoothly(information: Floats, log_amplitudes: Floats) -> Floats:
    """A parabola through the best candidate and its neighbours, at the levels on offer."""
    best = min(max(int(information.argmax()), 1), len(information) - 2)
    before, top, after = information[best - 1 : best + 2]
    steps = (log_amplitudes - _LOG_AMPLITUDES[best]) / (_LOG_AMPLITUDES[1] - _LOG_AMPLITUDES[0])
    rise, bend = (after - before) / 2, (after + before) / 2 - top
    beyond = np.interp(log_amplitudes, _LOG_AMPLITUDES, information) / (1 + 0.01 * np.abs(steps))
    within: Floats = top + steps * (rise + steps * bend)
    return np.where(np.abs(steps) <= 1, within, beyond)


@lru_cache(maxsize=8)
def _tabulate(
    priors: Priors, smallest: float, largest: float, with_reports: bool
) -> tuple[Grid, OutcomeTable]:
    """The grid holds logarithms, but for the bias."""
    margin = _REACH + 3
    steps = np.arange(floor(log(smallest / largest) / _STEP) - margin, margin + 1)
    axes = {"sigma": log(largest) + _STEP * steps}
    for name, offsets in _OFFSETS.items():
        centre = Prior.stated(name, [priors]).centre
        axes[name] = centre + offsets if with_reports or name == "bias" else centre
    weights = {name: _cell_masses(Prior.stated(name, [priors]), v) for name, v in axes.items()}
    axes["dead_zone"] = Prior.stated("dead_zone", [priors]).centre
    window = Grid(axes | {"sigma": _STEP * np.arange(-_REACH, _REACH + 1)})
    amplitudes = np.exp(_LOG_AMPLITUDES).reshape(-1, *[1] * len(axes))
    outcomes = [
        _probability(window, side * amplitudes, choice, report) / 2
        for side in (-1, 1)
        for choice in (-1, 1)
        for report in (range(len(_REPORT_EDGES) - 1) if with_reports else [None])
    ]
    return Grid(axes, weights), OutcomeTable(np.stack(outcomes, axis=1).astype(np.float32))


def _cell_masses(prior: Prior, values: Floats) -> Floats:
    """The prior's share that is nearest to each value."""
    fine = np.linspace(values[0] - 2 * _STEP, values[-1] + 2 * _STEP, 40 * len(values))
    nearest = np.searchsorted((values[1:] + values[:-1]) / 2, fine)
    return np.bincount(nearest, prior.density(fine[None])[0], len(values)).astype(float)


def _probability(grid: Grid, stimulus: Floats, choice: int, report: int | None) -> Floats:
    signal, bias = choice * stimulus * np.exp(-grid["sigma"]), choice * grid["bias"]
    probability = with_lapses(ndtr(signal - bias), _LAPSE)
    if report is not None:
        edges = _REPORT_EDGES[report : report + 2]
        evidence = signal * np.exp(grid["m_ratio"]) - bias
        probability = probability * report_probability(
            evidence, grid["k"], grid["dead_zone"], *ndtri(edges / 100), np.ptp(edges) / 50
        )
    return grid.flat(probability)


SETTINGS = ConfidenceEntropySettings
