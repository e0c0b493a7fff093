"""How reports show the Brier score."""

import numpy as np
from matplotlib.axes import Axes

from limen.analysis.estimates import Z95
from limen.analysis.plots import BLUE, PALE, Parameter, Plot
from limen.analysis.plots.drawing import bin_means, dot_areas
from limen.analysis.run import Run


def calibration_curve(axes: Axes, run: Run) -> None:
    """Accuracy against confidence, in bins 10 points wide, with Wilson's 95% intervals."""
    outcome, percent = run.groups.sides * run.column("response"), run.groups.percent
    used = (np.abs(outcome) > 0) & ~np.isnan(percent)
    bins = np.unique((percent[used] + 5) // 10, return_inverse=True)[1]
    totals, stated, right = bin_means(bins, run.count[used], percent[used], outcome[used] > 0)
    shrink = Z95**2 / totals
    centre = (right + shrink / 2) / (1 + shrink)
    margin = np.sqrt(shrink * right * (1 - right) + shrink**2 / 4) / (1 + shrink)
    axes.plot([50, 100], [50, 100], color=PALE, linewidth=1, zorder=0)
    axes.vlines(stated, 100 * (centre - margin), 100 * (centre + margin), BLUE, alpha=0.4)
    axes.scatter(stated, 100 * right, dot_areas(totals), BLUE, linewidths=0, zorder=3)
    axes.set(xlim=(47, 103), ylim=(min(25, 100 * right.min() - 5), 104))
    axes.set(xlabel="Confidence (%)", ylabel="Correct (%)")


PARAMETERS = {
    "brier": Parameter("Brier score", "The mean squared error of confidence; 0.25 is chance"),
    "reliability": Parameter("reliability", "The part due to miscalibration; lower is better"),
    "resolution": Parameter("resolution", "How far confidence sorts the sides; higher is better"),
    "uncertainty": Parameter("uncertainty", "The variance of the side itself"),
    "overconfidence": Parameter("overconfidence", "Mean confidence less the share correct"),
}
PLOTS = [
    Plot(
        calibration_curve,
        "Calibration",
        "Accuracy at each level of confidence, with 95% intervals. Below the line: overconfident.",
        applies=lambda run: run.has("calibration", "brier"),
    )
]


def methods(run: Run) -> str:
    return "Calibration was scored by the Brier score and its three parts (Murphy, 1973)."
