from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from limen.cli.fit_options import By, Columns, Models, Paths, Settings, fit_paths
from limen.core.errors import InputError
from limen.hardware.terminal import say


class FigureFormat(StrEnum):
    svg = "svg"
    pdf = "pdf"


def command(
    paths: Paths,
    out: Annotated[Path, typer.Option(metavar="FILE.html", help="The page to write.")],
    model: Models = None,
    by: By = None,
    column: Columns = None,
    settings: Settings = None,
    runs: Annotated[
        int | None,
        typer.Option(
            min=0, metavar="N", help="Draw the first N runs one by one. Default: all, up to 6."
        ),
    ] = None,
    figures: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also save each figure in this folder.")
    ] = None,
    figure_format: Annotated[FigureFormat, typer.Option(help="Their format.")] = FigureFormat.svg,
) -> None:
    """Write one self-contained page about a session, a subject or a group."""
    if out.suffix.lower() not in (".html", ".htm") or out.is_dir():  # so that no data are replaced
        raise InputError(f"--out {out}: name a file that ends in .html")
    if figures and figures.is_file():
        raise InputError(f"--figures {figures}: this is a file. Name a folder.")
    result = fit_paths(paths, model, by, column, settings)

    from limen.analysis.report.gallery import Gallery
    from limen.runner.reporting import report_html
    from limen.store.saving import save_text

    for folder in filter(None, (out.parent, figures)):
        folder.mkdir(parents=True, exist_ok=True)
    gallery = Gallery(figures, figure_format)
    save_text(out, report_html(result, gallery, runs))
    for failure in gallery.failures:
        say(failure)
    say(f"Wrote {out}")
