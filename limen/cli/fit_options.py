"""The arguments that `fit` and `report` share."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from limen.cli.arguments import split_assignments
from limen.cli.output import progress_bar
from limen.hardware.terminal import say

if TYPE_CHECKING:
    from limen.runner.refit import Refit

Paths = Annotated[
    list[Path],
    typer.Argument(
        metavar="PATH...", help="Sessions, tables (CSV, TSV, xlsx), or folders of either."
    ),
]
Models = Annotated[
    list[str] | None,
    typer.Option(
        "--model", metavar="M,...", help="Default: a session's own, or all that the data support."
    ),
]
By = Annotated[
    list[str] | None,
    typer.Option(
        "--by",
        metavar="COLUMN,...",
        help="Fit each group apart. Default: subject, session and condition, where present.",
    ),
]
Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="NAME=THEIRS",
        help="Say which column is the stimulus, magnitude, response, confidence and so on.",
    ),
]
Settings = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="OPTION=VALUE",
        help="A model's option (metad.method=bayes), or how to read a table: confidence_scale, "
        "positive, missing, decimal, encoding, sheet, participants, exclusions.",
    ),
]


def fit_paths(paths: Paths, model: Models, by: By, column: Columns, settings: Settings) -> Refit:
    """Fit with a progress bar, then say what was assumed or left out."""
    from limen.runner.refit import names_in, refit

    columns, options = split_assignments(column, "--column"), split_assignments(settings, "--set")
    with progress_bar() as progress:
        result = refit(paths, names_in(model), by or None, columns, options, progress)
    for note in result.dataset.notes:
        say(note)
    return result
