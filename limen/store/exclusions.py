"""Trials to leave out of fits, recorded beside the data so that the data never change."""

import csv
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from limen.core.errors import InputError, suggest
from limen.store.finding import SESSION_FILES
from limen.store.names import find_column, fold
from limen.store.saving import csv_text, save_text, unguard
from limen.store.sheet import Sheet, code_of

EVERYTHING = "all"
_RANGE = re.compile(r"(\d+)-(\d+)")


class Exclusion(NamedTuple):
    where: str  # "all", or such as "condition=yaw & trial=31,40-45"
    reason: str


def exclusions_path(data_file: Path) -> Path:
    """A session's journal and its trials.csv share one."""
    if data_file.name in SESSION_FILES:
        return data_file.with_name("exclusions.csv")
    return data_file.with_name(f"{data_file.name}.exclusions.csv")


def read_exclusions(data_file: Path) -> list[Exclusion]:
    path = exclusions_path(data_file)
    if not path.exists():
        return []
    remedy = "Give it the header where,reason and both cells in every row, as 'CSV UTF-8'."
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            header, *rows = [row for row in csv.reader(file) if any(row)] or [["where", "reason"]]
    except (UnicodeError, csv.Error):
        raise InputError(f"{path}: not a list of exclusions. {remedy}") from None
    if tuple(map(fold, header)) != Exclusion._fields or not all(
        len(r) == 2 and all(r) for r in rows
    ):
        raise InputError(f"{path}: not a list of exclusions. {remedy}")
    return [Exclusion(*map(unguard, row)) for row in rows]


def record_exclusion(data_file: Path, exclusion: Exclusion) -> Path:
    path = exclusions_path(data_file)
    save_text(
        path, csv_text(pd.DataFrame(dict.fromkeys([*read_exclusions(data_file), exclusion]).keys()))
    )
    return path


def matching_rows(sheet: Sheet, exclusion: Exclusion, found: Mapping[str, str]) -> pd.Series:
    """`found` gives the headers of limen's names. A slip that matches nothing is refused."""
    blame = f"{sheet.name}: the exclusion '{exclusion.where}'"
    rows = pd.Series(True, sheet.cells.index)
    for clause in exclusion.where.split(" & ") if exclusion.where != EVERYTHING else ():
        name, equals, values = (part.strip() for part in clause.partition("="))
        if not equals:
            raise InputError(f"{blame} must be '{EVERYTHING}', or COLUMN=VALUE joined by ' & '.")
        header = find_column(sheet.name, name, sheet.headers) or found.get(fold(name))
        if header is None and fold(name) != "line":
            raise InputError(f"{blame} names no column; {suggest(name, sheet.headers)}")
        cells = sheet.cells[header] if header else sheet.cells.index.to_series()
        rows &= _among(cells, [value.strip() for value in values.split(",")])
    if not rows.any() and len(rows):
        raise InputError(f"{blame} matches no trial. Correct it, or remove it.")
    return rows


def _among(cells: pd.Series, values: list[str]) -> pd.Series:
    distinct = cells.dropna().unique().tolist()
    chosen = []
    for value in values:
        # 7 means the subject 007 only where there is no subject 7.
        same = [cell for cell in distinct if str(cell).strip().casefold() == value.casefold()]
        same = same or [cell for cell in distinct if code_of(cell) == code_of(value)]
        if not same and (ends := _RANGE.fullmatch(value)):
            whole = [(cell, code) for cell in distinct if (code := code_of(cell) or "").isdecimal()]
            same = [cell for cell, code in whole if int(ends[1]) <= int(code) <= int(ends[2])]
        chosen += same
    return cells.isin(chosen)


def excluded_rows(
    sheet: Sheet, exclusions: Sequence[Exclusion], found: Mapping[str, str]
) -> pd.Series:
    """The rows that any exclusion matches. Each is told in the sheet's notes."""
    excluded = pd.Series(False, sheet.cells.index)
    for exclusion in exclusions:
        rows = matching_rows(sheet, exclusion, found)
        sheet.notes.append(
            f"Excluded {exclusion.where} ({rows.sum():,} of {len(rows):,} rows): {exclusion.reason}"
        )
        excluded |= rows
    return excluded
