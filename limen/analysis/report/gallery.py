"""The report's figures, for the page and as files."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from markupsafe import Markup

from limen.analysis.plots import Plot, Subject
from limen.analysis.plots.drawing import drawn, inline_svg, save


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
