from pathlib import Path
from typing import Annotated

import typer

from limen.core.errors import InputError
from limen.hardware.terminal import say


def command(
    path: Annotated[Path, typer.Argument(metavar="PATH", help="A session's folder, or a table.")],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why. Fits and reports repeat it.")],
    where: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN=VALUE,...",
            help="Which trials, as in trial=31,40-45. Repeat it to narrow them. Default: all.",
        ),
    ] = None,
) -> None:
    """Leave trials or a whole session out of later fits. The data do not change."""
    from limen.store.exclusions import EVERYTHING, Exclusion
    from limen.store.sources import exclude

    if not reason.strip():
        raise InputError("--reason is empty. Say why these trials are left out.")
    rows, file = exclude(path, Exclusion(" & ".join(where or [EVERYTHING]), reason.strip()))
    say(f"Rows excluded: {rows:,}. To undo it, delete its line from {file}")
