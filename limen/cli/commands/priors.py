from pathlib import Path
from typing import Annotated

import typer

from limen.cli.fit_options import By, Columns, Paths, Settings, fit_paths
from limen.hardware.terminal import say


def command(
    paths: Paths,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.yaml", help="Default: standard output.")
    ] = None,
    subject: Annotated[
        str | None, typer.Option(metavar="ID", help="Learn from this subject's runs alone.")
    ] = None,
    by: By = None,
    column: Columns = None,
    settings: Settings = None,
) -> None:
    """Learn the threshold model's priors from earlier sessions or tables."""
    from limen.runner.priors import learn_from

    learnt = learn_from(fit_paths(paths, ["threshold"], by, column, settings), subject)
    if out is None:
        print(learnt.text(), end="")
        return
    learnt.save(out)
    say(
        f"Learnt from {learnt.source}. Use them with 'limen run --set priors={out}' "
        f"or 'limen fit --set threshold.priors={out}'."
    )
