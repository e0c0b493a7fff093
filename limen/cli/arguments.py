"""Arguments that several commands share."""

from collections.abc import Iterable
from typing import Annotated

import typer

from limen.core.errors import InputError

ProtocolArgument = Annotated[
    str, typer.Argument(metavar="PROTOCOL", help="A YAML file, or the name of a bundled protocol.")
]
OverridesOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change one value of the protocol."),
]


def split_assignments(assignments: Iterable[str] | None, option: str = "--set") -> dict[str, str]:
    pairs: dict[str, str] = {}
    for assignment in assignments or ():
        key, equals, value = (part.strip() for part in assignment.partition("="))
        if not (key and equals):
            raise InputError(f"{option} {assignment}: write it as {option} KEY=VALUE.")
        if pairs.setdefault(key, value) != value:
            raise InputError(f"{option} gives {key} twice. Keep one.")
    return pairs
