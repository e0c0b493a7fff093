"""What the rig really did: when stimuli began, and how the platform moved."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from limen.analysis.plots import BLUE, GREY, INK, PALE, Plot
from limen.analysis.plots.drawing import legend_above, log_axis

Traces = Mapping[str, Sequence[float]]


def onset_errors_ms(trials: pd.DataFrame) -> pd.Series:
    return (1e3 * (trials["time_s"] - trials["planned_time_s"])).dropna()


def onset_timing(axes: Axes, trials: pd.DataFrame) -> None:
    """How late each stimulus began."""
    errors = onset_errors_ms(trials)
    axes.axhline(0, color=PALE, linewidth=1, zorder=0)
    axes.plot(np.arange(1, len(errors) + 1), errors, ".", color=BLUE, markersize=4)
    axes.locator_params("x", integer=True)
    axes.set(xlabel="Presentation", ylabel="Onset after the planned time (ms)")


def delivered_gain(axes: Axes, trials: pd.DataFrame) -> None:
    """Measured over commanded peak velocity, against the level."""
    measured = trials[trials["gain"].notna() & (trials["commanded"] != 0)]
    level, units = measured["commanded"].abs(), measured["unit"].unique()
    axes.axhline(1, color=PALE, linewidth=1, zorder=0)
    axes.plot(level, measured["gain"], ".", color=BLUE, markersize=5, alpha=0.7)
    log_axis(axes, "x", level.min() / 1.3, level.max() * 1.3)
    reach = max(0.05, 1.2 * (measured["gain"] - 1).abs().max())
    axes.set(xlabel=f"Commanded level ({', '.join(units)})", ylabel="Measured ÷ commanded")
    axes.set_ylim(1 - reach, 1 + reach)


def motion_trace(axes: Axes, traces: Traces) -> None:
    """One trial's `Delivery.traces`: the position asked for, and the position reported."""
    name = next(name for name in traces if name.startswith("commanded_"))
    unit = name.removeprefix("commanded_")
    axes.plot(traces["time_s"], traces[name], "--", color=GREY, label="Commanded")
    axes.plot(traces["time_s"], traces[f"measured_{unit}"], color=INK, label="Measured")
    axes.set(xlabel="Time (s)", ylabel=f"Displacement ({unit})")
    legend_above(axes)


TIMING = Plot(
    onset_timing,
    "Onset timing",
    "By the computer's clock: a device's own lag comes on top.",
    applies=lambda trials: bool((onset_errors_ms(trials).abs() > 1e-3).any()),
)
GAIN = Plot(
    delivered_gain,
    "Delivered motion",
    "Each trial's peak velocity, from the platform's feedback.",
    applies=lambda trials: "gain" in trials and bool(trials["gain"].notna().any()),
)
TRACE = Plot(
    motion_trace,
    "A typical motion",
    "The trial of median size among those that the platform reported on.",
    applies=bool,
)
