"""Tables on standard output; progress on standard error."""

from __future__ import annotations

import json
import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from typing import TYPE_CHECKING

from limen.hardware.terminal import printable

if TYPE_CHECKING:
    import pandas as pd


class Format(StrEnum):
    """The values of `--format`."""

    table = "table"
    csv = "csv"
    json = "json"


def print_table(table: pd.DataFrame, format: str = "table") -> None:
    """Print any tidy table. CSV and JSON keep every digit."""
    from limen.store.saving import csv_text

    render = {Format.table: aligned_text, Format.csv: csv_text, Format.json: _json_text}
    sys.stdout.write(render[Format(format)](table))
    sys.stdout.flush()


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """Yields `show(stage, done, total)`. The bar appears at a terminal, and leaves no trace."""
    if not sys.stderr.isatty():
        yield lambda stage, done, total: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Reading", total=None)
        yield lambda stage, done, total: bar.update(
            task, description=stage, completed=done, total=total
        )


def _cells(table: pd.DataFrame) -> dict[str, list[object]]:
    """Plain Python values by column, with None for what is missing."""
    plain = table.astype(object).where(table.notna(), None)
    return {str(name): plain[name].tolist() for name in plain}


def _json_text(table: pd.DataFrame) -> str:
    columns = _cells(table)
    records = (
        {name: _json_value(value) for name, value in zip(columns, row, strict=True)}
        for row in zip(*columns.values(), strict=True)
    )
    lines = (json.dumps(record, ensure_ascii=False, default=str) for record in records)
    return "[\n" + ",\n".join(lines) + "\n]\n"


def _json_value(value: object) -> object:
    """JSON has no infinity: an interval that is open at one end has null there."""
    return None if isinstance(value, float) and math.isinf(value) else value


def aligned_text(table: pd.DataFrame) -> str:
    """Lines are as long as they need to be: nothing is cut or wrapped."""
    columns = []
    for name, values in _cells(table).items():
        texts = [printable(name), *map(_cell_text, values)]
        width = max(map(len, texts))
        pad = str.rjust if table[name].dtype.kind in "iuf" else str.ljust
        columns.append([pad(text, width) for text in texts])
    return "".join("  ".join(row).rstrip() + "\n" for row in zip(*columns, strict=True))


def _cell_text(value: object) -> str:
    if not isinstance(value, float):
        return "" if value is None else printable(str(value))
    if abs(value) < 1e-12:
        return "0.0000"
    return f"{value:.4f}" if 1e-3 <= abs(value) < 1e9 else f"{value:.2e}"
