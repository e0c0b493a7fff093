"""What the figures share: their style, their axes, and how they are saved."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator
from matplotlib.transforms import ScaledTranslation
from numpy.typing import ArrayLike

from limen.analysis.estimates import Floats
from limen.analysis.plots import GREY, INK, Plot, Subject

_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "font.family": "DejaVu Sans",
    "text.parse_math": False,  # a $ in somebody's label is a $
    "text.usetex": False,
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titley": 1.0,  # spares a search for room
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "lines.linewidth": 1.6,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "legend.handlelength": 1.5,
    "svg.fonttype": "none",
    "svg.hashsalt": "limen",
    "pdf.fonttype": 42,
}
_HEIGHT_IN, _WIDTH_IN = 3.1, 3.9
_MARGINS_IN = (0.68, 0.5, 0.14, 0.28)  # left, bottom, right, top


@contextmanager
def drawn(plot: Plot[Subject], subject: Subject) -> Iterator[Figure]:
    """The plot in limen's style, on a figure of its own."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser has its own fonts
        width = _WIDTH_IN * (2.06 if plot.wide else 1)
        left, bottom, right, top = _MARGINS_IN
        figure = Figure(figsize=(width, _HEIGHT_IN))
        axes = figure.add_axes(
            (
                left / width,
                bottom / _HEIGHT_IN,
                1 - (left + right) / width,
                1 - (bottom + top) / _HEIGHT_IN,
            )
        )
        # Placing the labels by hand spares measuring every tick, a third of the time to draw.
        axes.yaxis.set_label_coords((0.17 - left) / (width - left - right), 0.5)
        place_x_label(axes, bottom - 0.2)
        plot.draw(axes, subject)
        yield figure


def place_x_label(axes: Axes, below_in: float) -> None:
    down = ScaledTranslation(0, -below_in, axes.figure.dpi_scale_trans)
    axes.xaxis.set_label_coords(0.5, 0, axes.transAxes + down)


def save(figure: Figure, path: Path) -> None:
    """As SVG or PDF, by the suffix."""
    figure.savefig(path, bbox_inches="tight")


def inline_svg(figure: Figure) -> str:
    """An <svg> element that scales with its page, and shares no ids but those of equal shapes."""
    text = io.StringIO()
    figure.savefig(
        text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
    )
    svg = text.getvalue()
    opening = re.search(r'<svg [^>]*(viewBox="[^"]*")[^>]*>', svg)
    assert opening
    body = re.sub(r'<g id="[^"]*"', "<g", svg[opening.end() :])
    return f"<svg {opening[1]}>" + re.sub(r"\s*\n\s*", " ", body)


def log_axis(axes: Axes, which: str, low: float, high: float) -> None:
    """A logarithmic "x" or "y" axis with plain numbers."""
    axes.set(**{f"{which}scale": "log", f"{which}lim": (low, high)})
    axis = getattr(axes, f"{which}axis")
    span = high / low
    steps = (1, 1.5, 2, 3, 5, 7) if span < 12 else (1, 2, 5) if span < 500 else (1,)
    axis.set_major_locator(LogLocator(subs=steps) if span > 2.5 else MaxNLocator(5))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))


def legend_above(axes: Axes) -> None:
    """Over the axes, where it can hide no data. They shrink if it needs several rows."""
    if labels := axes.get_legend_handles_labels()[1]:
        box = axes.get_position()
        width_in, height_in = np.divide(axes.figure.bbox.size, axes.figure.dpi)
        room = 16 * box.width * width_in  # in characters
        fits_one_row = sum(len(label) + 5 for label in labels) <= room
        columns = len(labels) if fits_one_row else max(1, int(room // (5 + max(map(len, labels)))))
        lost = 0.17 * ((len(labels) - 1) // columns) / height_in
        axes.set_position((box.x0, box.y0, box.width, box.height - lost))
        axes.legend(
            loc="lower left",
            bbox_to_anchor=(0, 1),
            ncols=columns,
            borderaxespad=0.1,
            borderpad=0.2,
            columnspacing=1.1,
            handletextpad=0.4,
        )


def bins_of(values: Floats, most: int) -> Any:
    """Each value's bin: its own where there are few, else one of equally filled ones."""
    distinct, index = np.unique(values, return_inverse=True)
    if len(distinct) <= most:
        return index
    edges = np.quantile(values, np.linspace(0, 1, most + 1)[1:-1])
    return np.unique(np.searchsorted(edges, values), return_inverse=True)[1]


def bin_means(bins: Any, count: Floats, *columns: ArrayLike) -> tuple[Floats, ...]:
    """Each bin's number of trials, then its mean of each column."""
    totals = np.bincount(bins, count).astype(float)
    return totals, *(np.bincount(bins, count * np.asarray(c)) / totals for c in columns)


def dot_areas(totals: Floats) -> Floats:
    """Marker areas that grow with the number of trials."""
    areas: Floats = 10 + 50 * totals / totals.max()
    return areas


def shortened(label: str) -> str:
    return label if len(label) <= 20 else f"{label[:11]}…{label[-8:]}"
