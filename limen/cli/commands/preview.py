import math
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from limen.cli.arguments import OverridesOption, ProtocolArgument, split_assignments
from limen.core.errors import InputError, suggest
from limen.hardware.terminal import say


def command(
    protocol: ProtocolArgument,
    stimulus: Annotated[
        float, typer.Option(metavar="X", help="The signed level, in the protocol's unit.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE.png", help="Where the picture goes.")],
    rig: Annotated[
        str | None,
        typer.Option("--rig", help="A YAML file, or a bundled rig. By default, a simulated one."),
    ] = None,
    condition: Annotated[
        str | None, typer.Option(metavar="NAME", help="By default, the protocol's first.")
    ] = None,
    overrides: OverridesOption = None,
) -> None:
    """Draw one stimulus: the real display frame, or a plot of the motion."""
    from limen.runner.spec import SessionSpec

    spec = SessionSpec.load(protocol, rig, overrides=split_assignments(overrides), dry_run=True)
    conditions = spec.protocol.conditions
    name = condition or next(iter(conditions))
    if name not in conditions:
        raise InputError(f"--condition {name}: {suggest(name, conditions)}")
    if not math.isfinite(stimulus):
        raise InputError(f"--stimulus {stimulus}: give a finite number.")
    if out.is_dir() or not out.parent.is_dir():
        raise InputError(f"--out {out}: name a file, in a folder that exists.")
    preview = import_module(f"limen.hardware.previews.{spec.protocol.device}")
    preview.render(conditions[name].stimulus, stimulus, spec.presenter_settings, out)
    say(f"Drew condition '{name}' to {out}")
