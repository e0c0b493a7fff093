"""One parameter across subjects, sessions and conditions."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from limen.analysis.estimates import Floats
from limen.analysis.plots import BLUE, INK, PALE, SERIES, Plot, Runs, parameter
from limen.analysis.plots.drawing import legend_above, log_axis, place_x_label, shortened
from limen.analysis.run import Run
from limen.analysis.summary import FEWEST_RETESTED, is_geometric, mean_interval

_MOST_LABELS = 24
_MOST_SERIES = 3


def by_condition(axes: Axes, runs: Runs, model: str, name: str) -> None:
    """A dot for each subject in each condition, beside the mean and its 95% interval."""
    fitted = _fitted(runs, model, name)
    log = _is_log(fitted, model, name)
    conditions = _split(fitted, lambda run: run.condition)
    for place, members in enumerate(conditions.values()):
        subjects = _split(members, lambda run: run.subject).values()
        values = np.array([_values(own, model, name, log).mean() for own in subjects])
        back = np.exp if log else np.asarray
        across = place - 0.08 + 0.11 * np.sin(2.4 * np.arange(len(values)))
        axes.scatter(across, back(values), 16, BLUE, alpha=0.55, linewidths=0)
        if not members[0].is_shrunk(model):
            mean, lower, upper = back(mean_interval(values))
            axes.vlines(place + 0.18, lower, upper, INK)
            axes.plot(place + 0.18, mean, "o", color=INK, markersize=5)
    _categories(axes, _labels(conditions, model, name))
    _value_axis(axes, "y", fitted, model, name)


def by_run(axes: Axes, runs: Runs, model: str, name: str) -> None:
    """Each run's estimate and 95% interval, along subjects, sessions or conditions."""
    fitted = _fitted(runs, model, name)
    along = _best_axis(fitted)
    places = _split(fitted, lambda run: getattr(run, along))
    if len(places) > _MOST_LABELS and along == "subject":
        ranked = sorted(places, key=lambda label: _values(places[label], model, name).mean())
        places = {label: places[label] for label in ranked}
    across = {
        run: place + 0.5 * ((i + 0.5) / len(own) - 0.5)
        for place, own in enumerate(places.values())
        for i, run in enumerate(own)
    }
    series = _split(fitted, lambda run: run.condition if along != "condition" else "")
    is_crowded = len(fitted) > 60
    for i, (label, members) in enumerate(
        zip(_labels(series, model, name), series.values(), strict=True)
    ):
        x, colour = [across[run] for run in members], SERIES[i % len(SERIES)]
        value, lower, upper = np.array([run.interval(model, name) for run in members]).T
        axes.vlines(x, lower, upper, colour, linewidth=0.7 if is_crowded else 1.2, alpha=0.45)
        shown = label if 1 < len(series) <= len(SERIES) else None
        axes.plot(x, value, "o", color=colour, markersize=2.2 if is_crowded else 4.5, label=shown)
    _categories(
        axes, _labels(places, model, name) if len(series) == 1 else [*map(shortened, places)]
    )
    ordered = ", in order of the estimate" if len(places) > _MOST_LABELS else ""
    axes.set_xlabel({"subject": f"Subject{ordered}", "session": "Session", "condition": ""}[along])
    _value_axis(axes, "y", fitted, model, name)
    legend_above(axes)


def retest(axes: Axes, runs: Runs, model: str, name: str) -> None:
    """Each subject's second session against the first."""
    pairs = _pairs(runs, model, name)
    conditions = _split([first for first, _ in pairs], lambda run: run.condition)
    labels = _labels(conditions, model, name)
    for i, condition in enumerate(conditions):
        x, y = np.array([_values(p, model, name) for p in pairs if p[0].condition == condition]).T
        label = labels[i] if len(conditions) > 1 else None
        axes.scatter(x, y, 20, SERIES[i % len(SERIES)], linewidths=0, label=label)
    both = [run for pair in pairs for run in pair]
    for which, ordinal in (("x", "First"), ("y", "Second")):
        _value_axis(axes, which, both, model, name, f"{ordinal} session: ", with_intervals=False)
    axes.plot(axes.get_xlim(), axes.get_xlim(), color=PALE, linewidth=1, zorder=0)
    legend_above(axes)


def comparisons(runs: Runs, model: str, name: str) -> list[Plot[Runs]]:
    """The figures that suit these runs."""
    fitted = _fitted(runs, model, name)
    title = f"{parameter(model, name).symbol} ({model})"
    subjects, conditions = ({getattr(r, role) for r in fitted} for role in ("subject", "condition"))
    mean = "geometric mean" if _is_log(fitted, model, name) else "mean"
    is_shrunk = any(run.is_shrunk(model) for run in fitted)
    found: list[Plot[Runs]] = []
    if len(subjects) > 1 and len(conditions) > 1:
        caption = f"One dot a subject, beside the {mean} and its 95% interval."
        if is_shrunk:
            caption = "One dot a subject, as the group model estimates them."
        found.append(Plot(partial(by_condition, model=model, name=name), title, caption))
    elif len(fitted) > 1:
        caption = "Each run's estimate and its 95% interval."
        if _best_axis(fitted) != "session" and _pairs(runs, model, name):
            caption += " Sessions stand side by side, in order."
        found.append(Plot(partial(by_run, model=model, name=name), title, caption))
    retested = {first.subject for first, _ in _pairs(runs, model, name)}
    if len(retested) >= FEWEST_RETESTED and not is_shrunk:
        caption = "Sessions that agree lie on the line."
        found.append(Plot(partial(retest, model=model, name=name), f"{title}: retest", caption))
    return found


def _best_axis(runs: Runs) -> str:
    if len({run.subject for run in runs}) > 1:
        return "subject"
    fits_a_legend = len({run.condition for run in runs}) <= _MOST_SERIES
    return "session" if fits_a_legend and len({run.session for run in runs}) > 1 else "condition"


def _fitted(runs: Runs, model: str, name: str) -> list[Run]:
    return [run for run in runs if run.has(model, name)]


def _split(runs: Runs, label: Callable[[Run], str]) -> dict[str, list[Run]]:
    groups = defaultdict(list)
    for run in runs:
        groups[label(run)].append(run)
    return groups


def _pairs(runs: Runs, model: str, name: str) -> list[list[Run]]:
    repeats = _split(_fitted(runs, model, name), lambda run: repr((run.subject, run.condition)))
    return [own[:2] for own in repeats.values() if len(own) > 1]


def _values(runs: Runs, model: str, name: str, log: bool = False) -> Floats:
    values = np.array([run.estimate(model, name) for run in runs])
    return np.log(values) if log else values


def _is_log(runs: Runs, model: str, name: str) -> bool:
    return is_geometric(name) and bool((_values(runs, model, name) > 0).all())


def _labels(groups: dict[str, list[Run]], model: str, name: str) -> list[str]:
    """With each group's unit, where the axis mixes units."""
    units = [{run.unit for run in own} for own in groups.values()]
    is_mixed = parameter(model, name).in_stimulus_unit and len(set().union(*units)) > 1
    return [
        own[0].with_unit(shortened(label)) if is_mixed and len(unit) == 1 else shortened(label)
        for (label, own), unit in zip(groups.items(), units, strict=True)
    ]


def _categories(axes: Axes, labels: list[str]) -> None:
    axes.set_xlim(-0.6, len(labels) - 0.4)
    shown = labels if len(labels) <= _MOST_LABELS else []
    is_tight = len(shown) * (1 + max(map(len, shown), default=0)) > 46
    slant = {"rotation": 30, "ha": "right", "rotation_mode": "anchor", "size": 8}
    axes.set_xticks(range(len(shown)), shown, **(slant if is_tight else {}))  # type: ignore[arg-type]
    if is_tight:
        box, room = axes.get_position(), 0.01 * max(map(len, shown)) - 0.03
        indent = max(0, 0.0135 * len(shown[0]) - box.x0)  # for the first label's overhang
        axes.set_position((box.x0 + indent, box.y0 + room, box.width - indent, box.height - room))
        place_x_label(axes, 0.3 + 3 * room)


def _value_axis(
    axes: Axes,
    which: str,
    runs: Runs,
    model: str,
    name: str,
    prefix: str = "",
    with_intervals: bool = True,
) -> None:
    """Room for every estimate and for typical intervals, but not for the widest."""
    written, log = parameter(model, name), _is_log(runs, model, name)
    intervals = np.array([run.interval(model, name) for run in runs])
    value, lower, upper = np.log(intervals.clip(1e-300)).T if log else intervals.T
    widths = (upper - lower)[np.isfinite(upper - lower)]
    margin = 0.08 * np.ptp(value) + (
        0.6 * np.median(widths) if with_intervals and len(widths) else 0
    )
    low, high = value.min() - (margin or 0.1), value.max() + (margin or 0.1)
    if log:
        log_axis(axes, which, np.exp(low), np.exp(high))
    else:
        axes.set(**{f"{which}lim": (low, high)})
    has_unit = written.in_stimulus_unit and len({run.unit for run in runs}) == 1
    label = runs[0].with_unit(written.symbol) if has_unit else written.symbol
    axes.set(**{f"{which}label": prefix + label})
