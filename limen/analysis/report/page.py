"""Assemble the report."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from limen.analysis import plots
from limen.analysis.plots import Check, Plot, Subject
from limen.analysis.plots.drawing import drawn, inline_svg, save
from limen.analysis.plots.track import TRACK
from limen.analysis.report.sessions import Session
from limen.analysis.run import Run

MOST_RUNS_DRAWN = 8


@dataclass
class Gallery:
    """Draws figures for the page, and into `folder` too if there is one."""

    folder: Path | None = None
    suffix: str = "svg"
    failures: list[str] = field(default_factory=list)
    _names: set[str] = field(default_factory=set)

    def draw(
        self, candidates: Sequence[Plot[Subject]], subject: Subject, label: str
    ) -> list[dict[str, Any]]:
        figures = []
        for plot in {id(plot): plot for plot in candidates}.values():
            try:
                if plot.applies(subject):
                    figures.append({"plot": plot, "svg": self._draw(plot, subject, label)})
            except OSError:
                raise
            except Exception as error:  # one figure must not cost the rest of the report
                self.failures.append(f"'{plot.title}' could not be drawn for {label}: {error!r}")
        return figures

    def _draw(self, plot: Plot[Subject], subject: Subject, label: str) -> Markup:
        with drawn(plot, subject) as figure:
            if self.folder:
                save(figure, self.folder / f"{self._file_stem(label, plot.title)}.{self.suffix}")
            return Markup(inline_svg(figure))

    def _file_stem(self, *parts: str) -> str:
        stem = "_".join(re.sub(r"\W+", "-", part.lower()).strip("-")[:80] for part in parts)
        while stem in self._names:
            stem += "+"
        self._names.add(stem)
        return stem


def render_report(
    runs: Sequence[Run],
    sessions: Sequence[Session],
    sources: Sequence[str],
    notes: Sequence[str],
    gallery: Gallery,
    most_runs_drawn: int = MOST_RUNS_DRAWN,
) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["number"] = number
    sections = [_run_section(run, gallery) for run in runs[:most_runs_drawn]]
    return environment.get_template("report.html.j2").render(
        title=_title(sessions, sources),
        version=version("limen"),
        sessions=sessions,
        notes=[*notes, *gallery.failures],
        runs=sections,
    )


def number(value: float) -> str:
    """Three significant digits, without an exponent where people would not write one."""
    if math.isnan(value):
        return ""
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    if abs(value) < 1e-9:
        return "0"
    decimals = max(0, 2 - math.floor(math.log10(abs(value))))
    return (f"{value:,.{decimals}f}" if decimals < 7 else f"{value:.2e}").replace("-", "−")


def _title(sessions: Sequence[Session], sources: Sequence[str]) -> str:
    if len(sessions) == len(sources) == 1:
        start = sessions[0].started
        return f"{start.subject}, session {start.session}: {start.protocol['name']}"
    return Path(sources[0]).name


def _run_section(run: Run, gallery: Gallery) -> dict[str, Any]:
    rows = [
        {**row, "written": plots.parameter(row["model"], row["parameter"])}
        for row in run.fits.to_dict("records")
    ]
    candidates = [TRACK, *(p for m in run.models for p in plots.offered(m, "PLOTS", []))]
    checks: list[Check] = [
        check for m in run.models for check in plots.offered(m, "checks", lambda run: [])(run)
    ]
    figures = gallery.draw(candidates, run, run.label)
    return {"run": run, "rows": rows, "figures": figures, "checks": checks}
