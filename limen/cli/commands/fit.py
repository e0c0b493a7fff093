from typing import Annotated

import typer

from limen.cli.fit_options import By, Columns, Models, Paths, Settings, fit_paths
from limen.cli.output import Format, print_table
from limen.hardware.terminal import say


def command(
    paths: Paths,
    model: Models = None,
    by: By = None,
    column: Columns = None,
    settings: Settings = None,
    format: Annotated[Format, typer.Option(help="How to print the fits.")] = Format.table,
    summary: Annotated[
        bool,
        typer.Option(
            "--summary", help="Print group means and test-retest agreement in place of the fits."
        ),
    ] = False,
) -> None:
    """Fit sessions, folders of sessions, or other tools' tables."""
    result = fit_paths(paths, model, by, column, settings)
    if result.fits.empty:
        say("There are no test trials to fit.")
    if summary:
        from limen.runner.reporting import summary_of

        print_table(summary_of(result), format)
    else:
        print_table(result.fits, format)
