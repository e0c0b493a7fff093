from pathlib import Path
from typing import Annotated

import typer


def command(session: Annotated[Path, typer.Argument(help="The session's folder.")]) -> None:
    """Continue an interrupted session as it began."""
    from limen.cli.sessions import resume_session

    resume_session(session.parent if session.is_file() else session)
