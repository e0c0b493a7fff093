from pathlib import Path
from typing import Annotated

import typer

from limen.cli.fit_options import fit_paths
from limen.core.errors import InputError
from limen.hardware.terminal import say


def command(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Sessions, or their folders.")
    ],
    bids: Annotated[
        Path, typer.Option(metavar="DIR", help="A new or empty folder for the dataset.")
    ],
    name: Annotated[
        str | None, typer.Option(help="The dataset's name. Default: the folder's.")
    ] = None,
    notes: Annotated[bool, typer.Option("--notes", help="Include the operator's notes.")] = False,
    dates: Annotated[bool, typer.Option("--dates", help="Include each session's date.")] = False,
    journals: Annotated[
        bool,
        typer.Option(
            "--journals",
            help="Include the journals: motion traces, but also notes, dates and the rig.",
        ),
    ] = False,
) -> None:
    """Write sessions and their fits as a BIDS dataset, without notes or dates."""
    from limen.store.bids import Sharing, export_bids, require_unused

    require_unused(bids)
    result = fit_paths(paths, None, None, None, None)
    sessions = [source for source in result.dataset.sources if len(source.trials)]
    if not sessions:
        raise InputError("There are no trials to export. Name sessions that have some.")
    if empty := len(result.dataset.sources) - len(sessions):
        say(f"Sessions left out, being empty or wholly excluded: {empty:,}.")
    export_bids(
        sessions, result.fits, bids, name or bids.resolve().name, Sharing(notes, dates, journals)
    )
    say(f"Wrote {bids}. Add Authors and a License to its dataset_description.json before sharing.")
