"""How reports show Weber's W."""

from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from scipy.special import ndtr

from limen.analysis.estimates import Floats
from limen.analysis.plots import BLUE, GREY, PALE, Check, Parameter, Plot
from limen.analysis.plots.choices import choice_check
from limen.analysis.plots.drawing import bin_means, bins_of, dot_areas, log_axis
from limen.analysis.plots.history import history_plot
from limen.analysis.run import Run


def _chance_correct(log_ratio: Floats, w: float) -> Floats:
    smaller = np.exp(-np.abs(log_ratio))
    chance: Floats = ndtr((1 - smaller) / (w * np.hypot(1, smaller)))
    return chance


def _log_ratios(run: Run) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.log(run.column("n2") / run.column("n1"))


def accuracy(axes: Axes, run: Run) -> None:
    log_ratio, correct = np.abs(_log_ratios(run)), run.column("correct")
    kept = np.isfinite(log_ratio + correct)
    bins = bins_of(log_ratio[kept].round(9), 10)
    totals, x, share = bin_means(bins, run.count[kept], log_ratio[kept], correct[kept])
    along = np.linspace(0, 1.1 * x.max() + 0.01, 200)
    w, lower, upper = run.interval("weber", "w")
    band = _chance_correct(along, upper), _chance_correct(along, max(lower, 1e-9))
    axes.axhline(0.5, color=PALE, linewidth=1, zorder=0)
    axes.fill_between(np.exp(along), *band, color=BLUE, alpha=0.18, linewidth=0)
    axes.plot(np.exp(along), _chance_correct(along, w), color=BLUE)
    axes.scatter(np.exp(x), share, dot_areas(totals), GREY, linewidths=0, zorder=3, alpha=0.85)
    log_axis(axes, "x", 1, np.exp(along[-1]))
    axes.set(ylim=(-0.04, 1.04), xlabel="Larger number / smaller", ylabel="Share correct")


PARAMETERS = {"w": Parameter("W", "Weber fraction: a number's SD over its size", headline=True)}
PLOTS = [
    Plot(
        accuracy,
        "Accuracy against ratio",
        "The fitted curve, and those at the ends of W's interval. Larger dots hold more trials.",
        applies=lambda run: run.has("weber", "w"),
    ),
    history_plot("W against trial number", "w", {"weber": BLUE}, log=True),
]


def checks(run: Run) -> list[Check]:
    if not run.has("weber", "w"):
        return []
    chance = _chance_correct(_log_ratios(run), run.estimate("weber", "w"))
    # The check counts answers of +1, so it is shown the right answers as those.
    scored = replace(run, trials=run.trials.assign(response=run.trials["correct"]))
    return choice_check(scored, "weber", chance)


def methods(run: Run) -> str:
    options = run.settings("weber")
    text = "Weber's W was estimated with the linear scalar-variability model"
    if options.method != "single":
        how = "by maximum likelihood" if options.method == "ml" else "under a group model of log W"
        return f"{text}, {how}."
    summary = options.summary.replace("map", "mode")
    prior = "1/W" if options.prior == "inverse" else options.prior
    return (
        f"{text}, as the posterior {summary} under the {prior} prior on (0, 3], with a 95% "
        "highest-density interval (Piantadosi, 2016)."
    )
