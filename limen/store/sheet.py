"""A table as it was saved, and its cells as numbers, codes or labels."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from limen.core.errors import InputError
from limen.store.saving import unguard

# As R, MATLAB, SPSS, Excel, PsychoPy and people write "no value".
MISSING = (
    "",
    "NaN",
    "nan",
    "NA",
    "N/A",
    "n/a",
    "#N/A",
    "<NA>",
    "None",
    "NULL",
    "[]",
    ".",
    "-",
    "--",
)
_MISSING_FOLDED = frozenset(text.casefold() for text in MISSING) | {"—"}
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1b\x7f\u200b\ufeff]")
_WHOLE = re.compile(r"(0|-?[1-9]\d{0,14})([.,]0{1,2})?")


def decimal_marks(cells: Iterable[object]) -> set[str]:
    """The marks that some cell can only be using as a decimal mark."""
    texts = (_bare(cell) for cell in cells if isinstance(cell, str))
    clear = (text for text in texts if _NUMBER.fullmatch(text))
    return {m for text in clear for m in ".," if m in text and not _MAYBE_THOUSANDS.fullmatch(text)}


@dataclass
class Sheet:
    name: str
    cells: pd.DataFrame  # indexed by line number
    row_word: str = "line"
    marks: set[str] = field(default_factory=set)  # the decimal marks seen in its first rows
    decimal: str | None = None  # "point" or "comma", where declared
    notes: list[str] = field(default_factory=list)
    apart: list[str] = field(default_factory=list)  # columns to add to the default grouping

    @property
    def headers(self) -> list[str]:
        return list(self.cells.columns)

    def refuse(self, column: str, wrong: ArrayLike, problem: str) -> NoReturn:
        """Blame the first wrong cell."""
        position = int(np.argmax(np.asarray(wrong)))
        cell = self.cells[column].iloc[position]
        shown = f"{cell:g}" if isinstance(cell, float) else str(cell)[:40]
        raise InputError(
            f"{self.name}, {self.row_word} {self.cells.index[position]}, column '{column}': "
            f"{'an empty cell' if pd.isna(cell) else repr(shown)} {problem}"
        )

    def require(self, column: str, right: ArrayLike, problem: str) -> None:
        if not np.all(right):
            self.refuse(column, ~np.asarray(right), problem)

    def is_blank(self, column: str, also: Iterable[str] = ()) -> pd.Series:
        """`also` holds further codes that mean no value."""
        blank = {None, *map(code_of, also)}
        if len(blank) == 1 and self.cells[column].dtype.kind in "iuf":
            return self.cells[column].isna()
        return self._map(column, lambda cell: code_of(cell) in blank, True).astype(bool)

    def codes(self, column: str) -> pd.Series:
        """Text that is equal wherever the cells mean the same: 1 and 1.0, Left and ['left']."""
        return self._map(column, code_of, None)

    def varies(self, column: str) -> bool:
        return self.codes(column).nunique() > 1

    def numbers(self, column: str) -> pd.Series:
        """Floats, with NaN for no value. Anything else is refused."""
        values = self.numbers_if_all(column)
        if values is None:
            wrong = self._map(column, lambda cell: _number(cell, None) is None, False)
            self.refuse(column, wrong, "is not a number. Correct it, or leave the cell empty.")
        return values

    def counts(self, column: str) -> pd.Series:
        counts = self.numbers(column)
        problem = "is not a count of trials. Give whole numbers from 0, without padding."
        self.require(column, counts.between(0, 1e12) & (counts % 1 == 0), problem)
        return counts

    def numbers_if_all(self, column: str) -> pd.Series | None:
        cells = self.cells[column]
        if cells.dtype.kind in "iufb":
            values = cells.astype("float")
        else:
            positions, distinct = pd.factorize(cells)
            parsed = [_number(cell, self.decimal) for cell in distinct.tolist()]
            if None in parsed:
                return None
            self._refuse_unclear_marks(column, distinct.tolist())
            values = pd.Series(np.array([*parsed, math.nan])[positions], cells.index)
        self.require(column, ~np.isinf(values), "is not a finite number. Correct it.")
        return values

    def labels(self, column: str) -> pd.Series:
        """Names of groups: whole numbers if all are, else text. 007 stays apart from 7."""
        positions, distinct = pd.factorize(self.cells[column])
        texts = [_label(cell) for cell in distinct.tolist()]
        spelling: dict[str, str] = {}
        commonest_first = np.argsort(-np.bincount(positions[positions >= 0]), kind="stable")
        for text in filter(None, (texts[i] for i in commonest_first)):
            if (usual := spelling.setdefault(_same_word(text), text)) != text:
                self.notes.append(f"In '{column}', '{text}' was read as '{usual}'.")
        names: list[Any] = [spelling.get(_same_word(text)) for text in texts]
        if all(_WHOLE.fullmatch(name) for name in spelling.values()):
            names = [name and int(name) for name in names]
        elif self.cells[column].dtype.kind == "f":
            return self.cells[column]
        values = np.array([*names, None], dtype=object)[positions]
        return pd.Series(values, self.cells.index, dtype=object).infer_objects()

    def _map(self, column: str, convert: Callable[[Any], object], for_missing: object) -> pd.Series:
        """Each distinct cell is converted once, so a million rows cost little more than ten."""
        positions, distinct = pd.factorize(self.cells[column])
        converted = np.array([*map(convert, distinct.tolist()), for_missing], dtype=object)
        return pd.Series(converted[positions], self.cells.index, dtype=object)

    def _refuse_unclear_marks(self, column: str, distinct: list[Any]) -> None:
        if self.decimal:
            return
        marks = (self.marks | decimal_marks(distinct)) or {"."}
        for cell in distinct:
            text = _bare(cell) if isinstance(cell, str) else ""
            if _MAYBE_THOUSANDS.fullmatch(text) and marks != {text[-4]}:
                self.refuse(
                    column,
                    self.cells[column].isin([cell]),
                    f"could be {text.replace(',', '.')} or {text[:-4]}{text[-3:]}. Name the "
                    "decimal mark with --set decimal=comma or --set decimal=point",
                )


def _bare(text: str) -> str:
    plain = unicodedata.normalize("NFKC", text).replace("−", "-").replace("–", "-")
    plain = plain.strip().lstrip("'").removesuffix("%").strip()
    return f"-{plain[:-1]}" if plain.endswith("-") and plain[:1].isdigit() else plain


def _number(cell: object, decimal: str | None) -> float | None:
    """NaN for no value, and None for what is not a number."""
    if isinstance(cell, int | float):
        return float(cell)
    text = _bare(str(cell)).strip("[]'")
    if text.casefold() in _MISSING_FOLDED:
        return math.nan
    if not _NUMBER.fullmatch(text):
        return None
    if decimal and _MAYBE_THOUSANDS.fullmatch(text):
        text = text.replace("." if decimal == "comma" else ",", "")
    return float(text.replace(",", "."))


def code_of(cell: object) -> str | None:
    number = _number(cell, None)
    if number is None:
        text = _same_word(str(cell).strip().strip("[]'\""))
        return {"true": "1", "false": "0"}.get(text, text)
    return None if math.isnan(number) else f"{number + 0:.12g}"


def _same_word(text: str) -> str:
    """Equal for spellings that differ only in case, in their Unicode form or by a full stop."""
    return unicodedata.normalize("NFKC", text).casefold().removesuffix(".")


def _label(cell: object) -> str:
    text = unguard(" ".join(_INVISIBLE.sub("", str(cell)).split()))
    whole = _WHOLE.fullmatch(text)
    return whole[1] if whole else text
