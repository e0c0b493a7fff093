"""The bundled protocols and rigs, and reading a config by path or by name."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from limen.core.errors import InputError, suggest

Family = Literal["protocol", "rig"]

MAX_CONFIG_BYTES = 200_000


@dataclass(frozen=True)
class ConfigFile:
    source: str  # as errors name it
    name: str
    text: str


def bundled(family: Family) -> dict[str, Path]:
    folder = Path(__file__).parent / f"{family}s"
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def read_config(family: Family, name_or_path: str | Path) -> ConfigFile:
    path = Path(name_or_path)
    if not path.is_file():
        names = bundled(family)
        if str(name_or_path) not in names:
            raise InputError(
                f"{name_or_path}: no such file or bundled {family}; {suggest(path.stem, names)}"
            )
        path = names[str(name_or_path)]
    if path.stat().st_size > MAX_CONFIG_BYTES:
        raise InputError(f"{path}: over {MAX_CONFIG_BYTES:,} bytes. Name a YAML {family} file.")
    try:
        return ConfigFile(str(name_or_path), path.stem, path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text. Save it again with that encoding.") from None
