"""Write derived files whole or not at all, and tables that are safe to open in a spreadsheet."""

import os
import re
from pathlib import Path

import pandas as pd

# A spreadsheet runs a cell that starts like this, unless the cell is a plain number.
_FORMULA_START = re.compile(r"^(?![+-][\d.]+(?:[eE][+-]?\d+)?\Z)(?='*\s*[=+\-@])")
_GUARD = re.compile(r"^'(?='*\s*[=+\-@])")


def save_text(path: Path, text: str) -> None:
    """Replace the file in one step, so that a kill or a full disk leaves the old one intact."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        with draft.open("w", encoding="utf-8", newline="") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def csv_text(table: pd.DataFrame, separator: str = ",", missing: str = "") -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    guarded = table.rename(columns=_guard)
    for name in guarded:
        if not pd.api.types.is_numeric_dtype(guarded[name]):
            guarded[name] = pd.Series([*map(_guard, guarded[name])], table.index, dtype=object)
    return guarded.to_csv(sep=separator, na_rep=missing, index=False, lineterminator="\n")


def _guard(cell: object) -> object:
    return _FORMULA_START.sub("'", cell) if isinstance(cell, str) else cell


def unguard(cell: str) -> str:
    """The text as it was before `csv_text`."""
    return _GUARD.sub("", cell)
