from pathlib import Path
from typing import Annotated

import typer

from limen.core.errors import InputError, suggest


def command(
    name: Annotated[str | None, typer.Argument(help="A bundled protocol or rig.")] = None,
) -> None:
    """List the bundled configs, or copy one here to edit."""
    import yaml

    from limen.configs import bundled

    families = {"Protocols": bundled("protocol"), "Rigs": bundled("rig")}
    if name is None:
        for heading, paths in families.items():
            print(f"{heading}:")
            for each, path in paths.items():
                description = yaml.safe_load(path.read_bytes()).get("description", "")
                print(f"  {each:<20} {description}".rstrip())
        return
    paths = families["Protocols"] | families["Rigs"]
    name = name.removesuffix(".yaml")
    if name not in paths:
        raise InputError(f"{name}: no such bundled config; {suggest(name, paths)}")
    target = Path(paths[name].name)
    try:
        with target.open("xb") as copy:
            copy.write(paths[name].read_bytes())
    except FileExistsError:
        raise InputError(f"{target} already exists. Rename it to get a fresh copy.") from None
    print(target)
