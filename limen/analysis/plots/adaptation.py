"""How reports show the time course of adaptation."""

from functools import lru_cache

import numpy as np
from matplotlib.axes import Axes

from limen.analysis.adaptation.curve import alpha, probability
from limen.analysis.adaptation.posterior import Posterior, Trials
from limen.analysis.models.adaptation import posterior_of
from limen.analysis.plots import BLUE, GREY, ORANGE, SERIES, Check, Parameter, Plot, Runs, choices
from limen.analysis.plots.drawing import legend_above
from limen.analysis.run import Run

_MOST_DOTS = 600
_TIME_LABEL = "Time since the block began (s)"


@lru_cache(maxsize=4)
def _fitted(run: Run) -> tuple[Trials, Posterior]:
    columns = np.stack([*map(run.column, ("stimulus", "response", "time_s")), run.count])
    trials = Trials(*columns[:, ~np.isnan(columns).any(axis=0)])
    return trials, posterior_of(trials, run.settings("adaptation"))


def time_course(axes: Axes, run: Run) -> None:
    trials, posterior = _fitted(run)
    shown = np.arange(len(trials.time_s)) % -(-len(trials.time_s) // _MOST_DOTS) == 0
    for side, label, marker, colour in zip((-1, 1), run.answers, "^v", (ORANGE, GREY), strict=True):
        which = shown & (trials.response == side)
        x, y = trials.time_s[which], trials.stimulus[which]
        axes.scatter(x, y, 14, colour, marker=marker, alpha=0.6, linewidths=0, label=label)
    times_s = trials.time_s.max() * np.linspace(0, 1, 50) ** 2
    band = posterior.band(times_s)
    axes.fill_between(times_s, band.lower, band.upper, color=BLUE, alpha=0.18, linewidth=0)
    axes.plot(times_s, band.mean, color=BLUE, label="α(t)")
    axes.set(xlabel=_TIME_LABEL, ylabel=run.with_unit("Stimulus"))
    legend_above(axes)


def time_courses(axes: Axes, runs: Runs) -> None:
    fitted = [run for run in runs if _applies(run)]
    for index, run in enumerate(fitted):
        times_s = np.linspace(0, np.nanmax(run.column("time_s")), 100)
        a, b, c = (np.array(run.estimate("adaptation", name)) for name in "abc")
        colour, label = (SERIES[index], run.label) if len(fitted) <= 5 else (GREY, None)
        axes.plot(times_s, alpha(a, b, c, times_s), color=colour, label=label)
    axes.set(xlabel=_TIME_LABEL, ylabel=fitted[0].with_unit("α(t)"))
    legend_above(axes)


def _applies(run: Run) -> bool:
    return run.has("adaptation", "a")


PARAMETERS = {
    "a": Parameter("a", "Where the point of equality settles", True, headline=True),
    "b": Parameter("b", "How far it moves: negative for decay", True, headline=True),
    "c": Parameter("c", "How fast it moves, per second", headline=True),
    "a_se": Parameter("SE of a", "The posterior SD of a", True),
    "b_se": Parameter("SE of b", "The posterior SD of b", True),
    "c_se": Parameter("SE of c", "The posterior SD of c"),
    "slope": Parameter("β", "The logistic's slope, for each unit of the stimulus"),
    "lapse": Parameter("λ", "The distance of each asymptote from 0 or 1"),
}
PLOTS = [
    Plot(
        time_course,
        "Time course of adaptation",
        "The point of subjective equality, with its 95% band. Each triangle is an answer, and "
        "points to where that answer puts α.",
        applies=_applies,
        wide=True,
    )
]
GROUP_PLOTS = [
    Plot(
        time_courses,
        "Time courses",
        "Each run's curve, at its posterior means of a, b and c.",
        applies=lambda runs: sum(map(_applies, runs)) > 1,
        wide=True,
    )
]


def checks(run: Run) -> list[Check]:
    if not _applies(run) or len(_fitted(run)[0].time_s) != len(run.count):
        return []
    trials, posterior = _fitted(run)
    knots_s = np.linspace(0, 1, 60) ** 2 * trials.time_s.max()
    curve = np.interp(trials.time_s, knots_s, posterior.band(knots_s).mean)
    slope, lapse = posterior.points[3:] @ posterior.weights
    chance = probability(slope * (trials.stimulus - curve), lapse)
    return choices.choice_check(run, "adaptation", chance)


def methods(run: Run) -> str:
    options = run.settings("adaptation")
    text = (
        "The point of subjective equality of a logistic psychometric function was modelled as "
        "α(t) = a − b·exp(−ct) (Chen, Engel & Wang, 2020). Estimates are posterior means"
    )
    if options.grid:
        return f"{text} on a grid of {len(options.grid.build()):,} points."
    slope, lapse = ("fitted" if each == "free" else each for each in (options.slope, options.lapse))
    return f"{text} under broad priors. The slope was {slope}, and the lapse rate was {lapse}."
