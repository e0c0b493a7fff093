"""How reports show the confidence signal detection model, after Yi & Merfeld (2016)."""

import numpy as np
from matplotlib.axes import Axes
from scipy.special import ndtr

from limen.analysis.plots import GREY, INK, PALE, RED, Check, Parameter, Plot, choices
from limen.analysis.plots.drawing import dot_areas, legend_above
from limen.analysis.plots.history import history_plot
from limen.analysis.run import Run

_MOST_DOTS = 600


def confidence_function(axes: Axes, run: Run) -> None:
    """Full-range confidence in each trial, under the fitted confidence function (figure 4C)."""
    along = choices.stimulus_axis(axes, run)
    full_range = 50 + run.column("response") * (run.groups.percent - 50)
    reported = ~np.isnan(full_range)
    points = np.column_stack([run.column("stimulus"), full_range])[reported]
    stride = -(-len(points) // _MOST_DOTS)
    dots, which = np.unique(points[::stride], axis=0, return_inverse=True)
    totals = np.bincount(which.ravel(), run.count[reported][::stride]).astype(float)
    areas = dot_areas(totals) if totals.max() > 3 else 11 * totals
    axes.axhline(50, color=PALE, linewidth=1, zorder=0)
    axes.scatter(dots[:, 0], dots[:, 1], areas, GREY, alpha=0.55, linewidths=0)
    if run.has("csd", "sigma"):
        distance = along - run.estimate("csd", "mu")
        if run.has("csd", "slope"):
            fitted = np.clip(0.5 + run.estimate("csd", "slope") * distance, 0, 1)
        else:
            fitted = ndtr(distance / (run.estimate("csd", "k") * run.estimate("csd", "sigma")))
        choice = choices.chance_of_positive(run, "csd", along)
        axes.plot(along, 100 * fitted, color=RED, label="Confidence function")
        axes.plot(along, 100 * choice, "--", color=INK, linewidth=1.1, label="Psychometric")
    axes.set(ylim=(-4, 104), ylabel=f"Confidence in {run.answers[1]} (%)")
    legend_above(axes)


CONFIDENCE = Plot(
    confidence_function,
    "Confidence function",
    "Reports on the full range. The curves coincide for a calibrated subject; a flatter "
    "confidence function means underconfidence.",
    applies=lambda run: (
        choices.PSYCHOMETRIC.applies(run) and not np.isnan(run.groups.percent).all()
    ),
)
K = Parameter("k", "Confidence scaling: above 1 is underconfident", headline=True)
K_HISTORY = history_plot(
    "Confidence scaling against trial number", "k", choices.COLOURS, log=True, reference=1
)

PARAMETERS = {
    "mu": choices.MU,
    "sigma": choices.SIGMA,
    "k": K,
    "slope": Parameter("slope", "The rise in confidence for each unit of the stimulus"),
    "deviance": choices.DEVIANCE,
}
PLOTS = [choices.PSYCHOMETRIC, CONFIDENCE, choices.SIGMA_HISTORY, choices.MU_HISTORY, K_HISTORY]


def checks(run: Run) -> list[Check]:
    return choices.choice_check(run, "csd")


def methods(run: Run) -> str:
    shape = run.settings("csd").confidence_function.replace("gaussian", "Gaussian")
    return (
        "Choices and confidence were fitted together by maximum likelihood with the confidence "
        f"signal detection model (Yi & Merfeld, 2016), using a {shape} confidence function."
    ) + choices.group_sentence(run, "csd")
