"""Find the table in a text file or a workbook."""

import csv
import io
import re
import zipfile
import zlib
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import pandas as pd

from limen.core.errors import InputError, suggest
from limen.store.names import fold, is_recognised
from limen.store.reading import Reading
from limen.store.sheet import MISSING, Sheet, decimal_marks

MAX_ROWS = 10_000_000
MAX_BYTES = 2_000_000_000
MAX_COLUMNS = 5_000
MAX_WORKBOOK_CELLS = 50_000_000
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")

_HEAD_LINES = 100  # the header must be among these
_SEPARATORS = (",", "\t", ";", "|", " ")
_WORKSHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^>/]*>')
_LETTER = re.compile(r"[^\W\d]")
_LABEL_NAMES = re.compile(r"sub.*|participant.*|session|condition")


def read_sheet(path: Path, reading: Reading) -> Sheet:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: over the limit of {MAX_BYTES:,} bytes. Split the file.")
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return _read_workbook(path, reading)
    try:
        return _read_text(path, reading)
    except UnicodeError:
        raise InputError(
            f"{path}: not {reading.encoding.removesuffix('-sig').upper()} text. Save it as "
            "'CSV UTF-8', or name its encoding, as in --set encoding=cp1252 or encoding=utf-16"
        ) from None


def frame_sheet(frame: pd.DataFrame, reading: Reading) -> Sheet:
    """A caller's DataFrame, which is left as it is. Named index levels count as columns."""
    refuse_too_many_rows("the table", len(frame))
    levels = [name for name in frame.index.names if name is not None and name not in frame]
    cells = (frame.reset_index(levels) if levels else frame).reset_index(drop=True)
    cells.columns = pd.Index([str(name).strip() for name in cells.columns])
    return Sheet("the table", cells, "row", decimal=reading.decimal)


def refuse_too_many_rows(name: object, rows: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"{name}: over the limit of {MAX_ROWS:,} rows. Fit it in parts.")


def _read_text(path: Path, reading: Reading) -> Sheet:
    content = path.read_bytes()
    line_ends = content.count(b"\n") or content.count(b"\r")
    refuse_too_many_rows(path, line_ends - content.endswith((b"\n", b"\r")))
    stream = io.TextIOWrapper(io.BytesIO(content), reading.encoding)
    head = list(islice(stream, _HEAD_LINES))
    splits = {separator: _split(path, head, separator) for separator in _SEPARATORS}
    separator = max(splits, key=lambda one: _find_header(splits[one], reading)[0])
    rows = splits[separator]
    recognised, at = _find_header(rows, reading)
    if not recognised:
        raise _no_header(path, max((splits[one] for one in ",\t;"), key=_widest))
    header = rows[at]
    marks = decimal_marks(cell for row in rows[at + 1 :] for cell in row)
    stream.seek(0)
    list(islice(csv.reader(iter(stream.readline, ""), delimiter=separator), at + 1))
    has_commas = reading.decimal == "comma" if reading.decimal else marks == {","}
    width = _widest(rows[at:])
    if width > MAX_COLUMNS:
        raise InputError(
            f"{path}: over the limit of {MAX_COLUMNS:,} columns. Put a trial in a row."
        )
    labels = _label_positions(header, reading)
    try:
        body = pd.read_csv(
            stream,
            sep=separator,
            names=range(width),
            index_col=False,
            dtype=dict.fromkeys(labels, object),
            na_values={i: [""] if i in labels else MISSING for i in range(width)},  # type: ignore[misc]
            keep_default_na=False,
            decimal="," if has_commas else ".",
            skipinitialspace=True,
            skip_blank_lines=False,
            low_memory=False,
        )
    except pd.errors.ParserError as error:
        line = re.search(r"Expected \d+ fields in line (\d+)", str(error))
        if line:
            raise _too_many_cells(path, int(line[1]) + at + 1) from None
        raise InputError(f"{path}: a quotation mark is never closed. Close or remove it.") from None
    body.index += at + 2
    surplus = body.iloc[:, len(header) :].notna().any(axis=1)
    if surplus.any():
        raise _too_many_cells(path, surplus.idxmax())
    return Sheet(str(path), _name_columns(body, header), "line", marks, reading.decimal)


def _split(path: Path, lines: list[str], separator: str) -> list[list[str]]:
    try:
        return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise InputError(f"{path}: not a table ({error}). Save it as CSV or xlsx.") from None


def _widest(rows: Sequence[Sequence[object]]) -> int:
    return max(map(len, rows), default=0)


def _find_header(rows: Sequence[Sequence[object]], reading: Reading) -> tuple[int, int]:
    """The most columns that any row names among those we know, and the first row to do so."""
    theirs = {fold(name) for name in (*reading.columns.values(), *reading.by) if name}
    best = 0, 0
    for position, row in enumerate(rows):
        names = {fold(cell) for cell in row if isinstance(cell, str) and _LETTER.search(cell)}
        score = sum(name in theirs or is_recognised(name) for name in names)
        if score > best[0]:
            best = score, position
    return best


def _label_positions(header: Sequence[str], reading: Reading) -> set[int]:
    """Columns to keep as text, in which 007 and NA are somebody's id."""
    names = {fold(name) for name in reading.by}
    names |= {fold(v) for k, v in reading.columns.items() if _LABEL_NAMES.fullmatch(fold(k))}
    return {i for i, h in enumerate(header) if fold(h) in names or _LABEL_NAMES.fullmatch(fold(h))}


def _name_columns(body: pd.DataFrame, header: Sequence[object]) -> pd.DataFrame:
    """Without unnamed columns, blank rows, or the repeats of the header in joined files."""
    names = {i: str(name).strip() for i, name in enumerate(header) if str(name).strip()}
    body = body[list(names)]
    first, *others = names
    repeats = body[body[first].isin([names[first], "\ufeff" + names[first]])]
    repeats = repeats[repeats[others].isin(list(names.values())).all(axis=1)]
    body = (body.drop(repeats.index) if len(repeats) else body).dropna(how="all")
    return body.set_axis(list(names.values()), axis=1)


def _no_header(path: Path, rows: Sequence[Sequence[object]]) -> InputError:
    if not any(map(any, rows)):
        return InputError(f"{path}: the file is empty. Name a table with one row for each trial.")
    seen = ", ".join(str(cell)[:30] for cell in max(rows, key=len)[:20])
    return InputError(
        f"{path}: no header names a stimulus or a response (the first full row is: {seen!r}). "
        "Add a header, or map its names, as in --column stimulus=THEIRS --column response=THEIRS"
    )


def _too_many_cells(path: Path, line: object) -> InputError:
    return InputError(
        f"{path}, line {line}: more cells than the header has names. Put quotation marks around "
        "any cell that holds the separator, or name the column."
    )


def _read_workbook(path: Path, reading: Reading) -> Sheet:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        _refuse_huge_archive(path)
        with CalamineWorkbook.from_path(path) as book:
            names = book.sheet_names
            if reading.sheet is not None:
                if reading.sheet not in names:
                    remedy = suggest(reading.sheet, names)
                    raise InputError(f"{path}: no sheet '{reading.sheet}'; {remedy}")
                names = [reading.sheet]
            pages = {
                n: book.get_sheet_by_name(n, load_merged_cells=False).to_python(
                    skip_empty_area=False
                )
                for n in names
            }
    except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path}: not a readable workbook ({error}). Save it again.") from None
    headers = {name: _find_header(rows[:_HEAD_LINES], reading) for name, rows in pages.items()}
    tables = [name for name, (recognised, _) in headers.items() if recognised > 1]
    if len(tables) > 1:
        raise InputError(
            f"{path}: the sheets {', '.join(map(repr, tables))} all hold trials. "
            f"Choose one, as in --set sheet={tables[0]}"
        )
    name = max(headers, key=lambda one: headers[one][0])
    rows, (recognised, at) = pages[name], headers[name]
    if not recognised:
        raise _no_header(path, rows)
    body = pd.DataFrame(rows[at + 1 :], columns=range(len(rows[at])), dtype=object)
    body = body.mask(body == "").infer_objects()
    body.index += at + 2
    marks = decimal_marks(cell for row in rows[at + 1 : _HEAD_LINES] for cell in row)
    return Sheet(str(path), _name_columns(body, rows[at]), "row", marks, reading.decimal)


def _refuse_huge_archive(path: Path) -> None:
    """A sheet is loaded as one rectangle, so a stray cell far away could exhaust the memory."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            raise InputError(f"{path}: unpacks to over {MAX_BYTES:,} bytes. Save it as CSV.")
        for name in filter(_WORKSHEET.fullmatch, archive.namelist()):
            filled = _FILLED_CELL.findall(archive.read(name)) or [(b"A", b"1")]
            letters = max({column for column, _ in filled}, key=lambda one: (len(one), one))
            width = sum((letter - 64) * 26**i for i, letter in enumerate(reversed(letters)))
            if width * int(filled[-1][1]) > MAX_WORKBOOK_CELLS:
                raise InputError(
                    f"{path}: a sheet reaches {(letters + filled[-1][1]).decode()}, over the limit "
                    f"of {MAX_WORKBOOK_CELLS:,} cells. Clear any stray cells, or save it as CSV."
                )
