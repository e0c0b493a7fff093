"""Estimates against trial number, after Yi & Merfeld (2016), figure 5."""

from collections.abc import Iterable, Mapping
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from limen.analysis.plots import PALE, Plot, parameter
from limen.analysis.plots.drawing import legend_above, log_axis
from limen.analysis.run import Run

_FEWEST_TRIALS, _MOST_TRIALS = 15, 20_000


def estimates_by_trial(
    axes: Axes,
    run: Run,
    name: str,
    colours: Mapping[str, str],
    *,
    log: bool = False,
    reference: float | None = None,
) -> None:
    """A parameter as each model in `colours` would have estimated it had the run ended early."""
    models = _refittable(run, name, colours)
    seen = []
    for model in models:
        history = run.history(model)
        rows = history[history["parameter"] == name]
        first, estimate, lower, upper = (
            rows[column].to_numpy(float) for column in ("first", "estimate", "lower", "upper")
        )
        axes.fill_between(first, lower, upper, color=colours[model], alpha=0.13, linewidth=0)
        axes.plot(first, estimate, color=colours[model], label=model)
        settled = first >= first[-1] / 3  # early intervals would squash the rest
        seen += [*estimate, *lower[settled], *upper[settled]]
    if reference is not None:
        axes.axhline(reference, color=PALE, linewidth=1, zorder=0)
        seen.append(reference)
    finite = np.array(seen)[np.isfinite(seen)]
    low, high = finite.min(), finite.max()
    if log:
        log_axis(axes, "y", finite[finite > 0].min() / 1.2, high * 1.2)
    else:
        axes.set_ylim(low - 0.1 * (high - low), high + 0.1 * (high - low))
    written = parameter(models[0], name)
    axes.set_xlim(0, len(run.count))
    axes.set_xlabel("Trials fitted")
    axes.set_ylabel(run.with_unit(written.symbol) if written.in_stimulus_unit else written.symbol)
    legend_above(axes)


def _refittable(run: Run, name: str, models: Iterable[str]) -> list[str]:
    """A group model's estimate depends on the other runs, so it has no history of its own."""
    return [model for model in models if run.has(model, name) and not run.is_shrunk(model)]


def history_plot(
    title: str,
    name: str,
    colours: Mapping[str, str],
    *,
    log: bool = False,
    reference: float | None = None,
) -> Plot[Run]:
    def applies(run: Run) -> bool:
        is_long_enough = run.is_sequence and _FEWEST_TRIALS <= len(run.count) <= _MOST_TRIALS
        return is_long_enough and bool(_refittable(run, name, colours))

    return Plot(
        partial(estimates_by_trial, name=name, colours=colours, log=log, reference=reference),
        title,
        "The estimate and its 95% interval, had the run ended after that many trials.",
        applies,
    )
