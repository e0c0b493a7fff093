"""The stimulus of each trial, after Yi & Merfeld (2016), figure 4A."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from limen.analysis.plots import GREY, INK, PALE, RED, Plot
from limen.analysis.plots.drawing import legend_above, log_axis
from limen.analysis.run import Run

_MOST_TRIALS = 400
_MOST_LABELLED = 40


def stimulus_track(axes: Axes, run: Run) -> None:
    """Each answered test trial's level, side and outcome."""
    stimulus = run.column("stimulus")[:_MOST_TRIALS]
    trial = np.arange(1, len(stimulus) + 1)
    has_right_answer = not run.groups.lacks_right_answer[0]
    height = np.abs(stimulus) if has_right_answer else stimulus
    side = stimulus if has_right_answer else run.column("response")[:_MOST_TRIALS]
    wrong = run.column("correct")[:_MOST_TRIALS] == 0
    axes.plot(trial, height, color=PALE, linewidth=1)
    size = 6 if len(trial) <= 150 else 4
    for is_side, marker, colour, label in (
        (side > 0, "^", GREY, run.answers[1]),
        (side <= 0, "v", INK, run.answers[0]),
    ):
        style = {"marker": marker, "linestyle": "none", "markersize": size, "markeredgewidth": 0}
        axes.plot(trial[is_side], height[is_side], color=colour, label=label, **style)  # type: ignore[arg-type]
    if wrong.any():
        axes.scatter(
            trial[wrong], height[wrong], (2 * size) ** 2, "none", edgecolors=RED, label="Wrong"
        )
    if len(trial) <= _MOST_LABELLED:
        for x, y, confidence in zip(trial, height, run.column("confidence"), strict=True):
            text = "" if np.isnan(confidence) else f"{confidence:.0f}"
            axes.annotate(text, (x, y), (0, 8), textcoords="offset points", ha="center", size=7)
    if has_right_answer and height.min() > 0:
        log_axis(axes, "y", height.min() / 1.3, height.max() * 1.4)
    shown = f" (the first {_MOST_TRIALS})" if len(run.count) > _MOST_TRIALS else ""
    axes.set_xlabel(f"Trial{shown}")
    axes.set_ylabel(run.with_unit("Amplitude" if has_right_answer else "Stimulus"))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    legend_above(axes)


def _applies(run: Run) -> bool:
    has_levels = run.is_sequence and not np.isnan(run.groups.levels).any()
    return has_levels and bool(np.ptp(np.abs(run.groups.commanded)) > 0)


TRACK = Plot(
    stimulus_track,
    "Stimulus track",
    "Answered test trials in order. Triangles give the stimulus's side (the answer, where none is "
    "right), and in a short run the confidence is written above each.",
    applies=_applies,
    wide=True,
)
