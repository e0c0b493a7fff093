from pathlib import Path
from typing import Annotated

import typer

from limen.cli.arguments import OverridesOption, ProtocolArgument, split_assignments


def command(
    protocol: ProtocolArgument,
    rig: Annotated[
        str | None, typer.Option("--rig", help="A YAML file, or the name of a bundled rig.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Simulate the rig's devices, keeping its limits.")
    ] = False,
    subject: Annotated[str | None, typer.Option(metavar="ID", help="Letters and digits.")] = None,
    data: Annotated[Path, typer.Option(metavar="DIR", help="Where sessions go.")] = Path("data"),
    seed: Annotated[int | None, typer.Option(metavar="N", help="Random if not given.")] = None,
    responder: Annotated[
        str | None, typer.Option(metavar="NAME", help="Who answers, in place of the rig's choice.")
    ] = None,
    overrides: OverridesOption = None,
) -> None:
    """Run a session."""
    from limen.cli.sessions import start_session
    from limen.runner.spec import SessionSpec

    spec = SessionSpec.load(
        protocol,
        rig,
        overrides=split_assignments(overrides),
        subject=subject,
        seed=seed,
        dry_run=dry_run,
        responder=responder,
    )
    start_session(spec, data)
