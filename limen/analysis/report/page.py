"""Assemble the report."""

import math
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from itertools import zip_longest
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from limen.analysis import plots
from limen.analysis.plots import Check, Parameter, Plot, Runs, delivery
from limen.analysis.plots.comparison import comparisons
from limen.analysis.plots.track import TRACK
from limen.analysis.report.checks import session_checks
from limen.analysis.report.gallery import Gallery
from limen.analysis.report.methods import methods
from limen.analysis.report.sessions import Session
from limen.analysis.run import Run, label_of

MOST_RUNS_DRAWN = 6
_MOST_RUNS_CHECKED = 200


@dataclass(frozen=True)
class Contents:
    runs: Sequence[Run]
    sessions: Sequence[Session]
    sources: Sequence[str]  # the names of the sessions and tables
    notes: Sequence[str]
    summary: pd.DataFrame | None  # across subjects
    group_fits: pd.DataFrame  # a group model's own rows


def render_report(contents: Contents, gallery: Gallery, runs_drawn: int | None = None) -> str:
    """The first `runs_drawn` runs get figures of their own. All are in the overview."""
    runs, sessions = contents.runs, contents.sessions
    if runs_drawn is None:
        runs_drawn = len(runs) if len(contents.sources) == len(sessions) == 1 else MOST_RUNS_DRAWN
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["number"] = number
    headlines = _headlines(runs)
    return environment.get_template("report.html.j2").render(
        title=_title(contents),
        version=version("limen"),
        sessions=sessions,
        runs=runs,
        headlines=headlines,
        fit_checks=[_checks(run) for run in runs[: max(runs_drawn, _MOST_RUNS_CHECKED)]],
        comparisons=gallery.draw(_comparisons(runs, headlines), runs, "overview"),
        summary=_summary_rows(contents.summary, headlines),
        group_fits=_rows(contents.group_fits),
        sections=[_run_section(run, gallery) for run in runs[:runs_drawn]],
        delivery=_delivery_section(sessions, gallery),
        methods=methods(sessions, runs, version("limen")),
        notes=[*contents.notes, *gallery.failures],
    )


def number(value: float, lower: float = math.nan, upper: float = math.nan) -> str:
    """Three significant digits, or enough to tell the ends of its interval apart."""
    if math.isnan(value):
        return ""
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    if abs(value) < 1e-9:
        return "0"
    decimals = max(0, 2 - math.floor(math.log10(abs(value))))
    if 1e-5 < upper - lower < math.inf:
        decimals = max(decimals, -math.floor(math.log10((upper - lower) / 3)))
    return (f"{value:,.{decimals}f}" if decimals < 7 else f"{value:.2e}").replace("-", "−")


def _title(contents: Contents) -> str:
    starts = [session.started for session in contents.sessions]
    if not starts:
        others = len(contents.sources) - 1
        return Path(contents.sources[0]).name + (f" and {others:,} more" if others else "")
    subjects = {start.subject for start in starts}
    names = dict.fromkeys(start.protocol["name"] for start in starts)
    protocols = ", ".join(names) if len(names) <= 2 else f"{len(names)} protocols"
    who = starts[0].subject if len(subjects) == 1 else f"{len(subjects):,} subjects"
    when = f"session {starts[0].session}" if len(starts) == 1 else f"{len(starts):,} sessions"
    return f"{who}, {when}: {protocols}"


def _rows(fits: pd.DataFrame) -> list[dict[Any, Any]]:
    """Without a posterior's SD, which its interval already shows."""
    names = set(fits["parameter"])
    return [
        {**row, "written": plots.parameter(row["model"], row["parameter"])}
        for row in fits.to_dict("records")
        if not (row["parameter"].endswith("_sd") and row["parameter"][:-3] in names)
    ]


def _headlines(runs: Runs) -> dict[tuple[str, str], Parameter]:
    pairs = dict.fromkeys(pair for run in runs for pair in run.intervals)
    written = {pair: plots.parameter(*pair) for pair in pairs}
    if any(pair[0] != "sdt" and parameter.headline for pair, parameter in written.items()):
        written.pop(("sdt", "d_prime"), None)  # another model says it better
    return {pair: parameter for pair, parameter in written.items() if parameter.headline}


def _comparisons(runs: Runs, headlines: Iterable[tuple[str, str]]) -> list[Plot[Runs]]:
    models = dict.fromkeys(model for run in runs for model in run.models)
    offers = [comparisons(runs, *pair) for pair in headlines]
    return [
        *(plot for row in zip_longest(*offers) for plot in row if plot),  # retests come last
        *(plot for model in models for plot in plots.offered(model, "GROUP_PLOTS", [])),
    ]


def _summary_rows(
    summary: pd.DataFrame | None, headlines: Container[tuple[str, str]]
) -> list[dict[Any, Any]]:
    if summary is None:
        return []
    within = summary.columns[: summary.columns.get_loc("model")]
    rows = [row for row in _rows(summary) if (row["model"], row["parameter"]) in headlines]
    return [row | {"condition": label_of(row, list(within))} for row in rows]


def _checks(run: Run) -> list[Check]:
    return [c for m in run.models for c in plots.offered(m, "checks", lambda run: [])(run)]


def _run_section(run: Run, gallery: Gallery) -> dict[str, Any]:
    candidates = [TRACK, *(p for m in run.models for p in plots.offered(m, "PLOTS", []))]
    figures = gallery.draw(candidates, run, run.label)
    return {"run": run, "rows": _rows(run.fits), "figures": figures}


def _delivery_section(sessions: Sequence[Session], gallery: Gallery) -> dict[str, Any]:
    tables = [session.trials for session in sessions if len(session.trials)]
    if not tables:
        return {}
    trials = pd.concat(tables, ignore_index=True)
    trace = next(filter(None, (session.typical_trace() for session in sessions)), {})
    figures = gallery.draw([delivery.TIMING, delivery.GAIN], trials, "delivery")
    figures += gallery.draw([delivery.TRACE], trace, "delivery")
    return {"checks": list(session_checks(sessions, trials)), "figures": figures}
