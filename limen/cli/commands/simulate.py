from pathlib import Path
from typing import Annotated

import typer

from limen.cli.arguments import OverridesOption, split_assignments
from limen.cli.output import Format, aligned_text, print_table, progress_bar
from limen.core.errors import InputError
from limen.hardware.terminal import say


def command(
    protocols: Annotated[
        list[str],
        typer.Argument(metavar="PROTOCOL...", help="Files or bundled names; several are compared."),
    ],
    runs: Annotated[int, typer.Option(metavar="N", help="Sessions for each design.")] = 1000,
    at: Annotated[
        list[str] | None,
        typer.Option(metavar="N,...", help="Fit the first N test trials of each condition."),
    ] = None,
    model: Annotated[
        list[str] | None, typer.Option(metavar="M,...", help="Default: as in a session.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N")] = 0,
    overrides: OverridesOption = None,
    vary: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=A,B,...", help="Compare values of a protocol key side by side."),
    ] = None,
    population: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=SPREAD",
            help="Draw each run's observer: sigma=loguniform:0.3:3, a=grid:46:50:9, mu=0.3*sigma.",
        ),
    ] = None,
    precision: Annotated[
        list[str] | None,
        typer.Option(metavar="PARAMETER=RMSE", help="How many trials for this? As in sigma=15%."),
    ] = None,
    rig: Annotated[
        str | None, typer.Option("--rig", help="Whose limits set duration and excursion.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the figure (.png, .svg or .pdf).")
    ] = None,
    jobs: Annotated[int | None, typer.Option(metavar="N", help="Cores. Default: all.")] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Send the runs to a dask cluster.")
    ] = None,
    format: Annotated[Format, typer.Option(help="How to print the table.")] = Format.table,
) -> None:
    """Plan a study: bias, precision and coverage against trial count."""
    from limen.runner.refit import names_in
    from limen.runner.study import run_study

    counts = names_in(at)
    if not all(count.isdecimal() for count in counts):
        raise InputError(f"--at {','.join(counts)}: give whole numbers, as in --at 20,100.")
    if out and not (out.suffix.lower() in (".png", ".svg", ".pdf") and out.parent.is_dir()):
        raise InputError(f"--out {out}: name a .png, .svg or .pdf file in a folder that exists.")
    with progress_bar() as progress:
        study = run_study(
            protocols,
            runs,
            list(map(int, counts)),
            names_in(model),
            seed=seed,
            overrides=split_assignments(overrides),
            vary={key: names_in(text) for key, text in split_assignments(vary, "--vary").items()},
            population=split_assignments(population, "--population"),
            precision=split_assignments(precision, "--precision"),
            rig=rig,
            jobs=jobs,
            scheduler=scheduler,
            progress=progress,
        )
    print_table(study.recovery, format)
    for table in (study.sessions, study.trials_needed):
        # CSV and JSON keep standard output to one table.
        for line in () if table is None else ("", *aligned_text(table).splitlines()):
            print(line) if format == Format.table else say(line)
    if out:
        from limen.analysis.recovery_figure import recovery_figure

        recovery_figure(study.recovery).savefig(out, dpi=150)
