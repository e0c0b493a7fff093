from typing import Annotated

import typer

from limen.cli.fit_options import By, Columns, Models, Paths, Settings, fit_paths
from limen.cli.output import Format, print_table, tell


def command(
    paths: Paths,
    model: Models = None,
    by: By = None,
    column: Columns = None,
    settings: Settings = None,
    format: Annotated[Format, typer.Option(help="How to print the fits.")] = Format.table,
) -> None:
    """Fit sessions, folders of sessions, or other tools' tables."""
    fits = fit_paths(paths, model, by, column, settings).fits
    if fits.empty:
        tell("There are no test trials to fit yet.")
    print_table(fits, format)
