"""Tables of counts, turned into rows of stimulus, response, confidence and count."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from limen.core.columns import IDENTITY
from limen.core.errors import InputError
from limen.core.trial import MOST_RATINGS
from limen.store.names import OUTCOMES, VECTORS, Found, fold
from limen.store.sheet import Sheet

_TRIAL_COLUMNS = ("stimulus", "response", "confidence", "correct", "count")
_SIGNS = {  # of the stimulus and the response
    "hits": (1, 1),
    "misses": (1, -1),
    "false_alarms": (-1, 1),
    "correct_rejections": (-1, -1),
}


def as_trial_rows(sheet: Sheet, found: Found, by: tuple[str, ...]) -> Sheet | None:
    """None if this is no table of counts. Columns that tell its data sets apart go in `apart`."""
    if "stimulus" in found and ("response" in found or "correct" in found):
        return None
    ours = {header for name, header in found.items() if name in (*VECTORS, *OUTCOMES)}
    ours |= {found[name] for name in _TRIAL_COLUMNS if name in found}
    others = [header for header in sheet.headers if header not in ours]
    numbered = [_numbered(sheet.headers, name) for name in VECTORS]
    if all(name in found for name in OUTCOMES):
        rows = _outcome_rows(sheet, found)
    elif all(numbered):
        others = [header for header in others if header not in (*numbered[0], *numbered[1])]
        first, second = (np.column_stack([*map(sheet.counts, headers)]) for headers in numbered)
        rows = _vector_rows(sheet, list(first), list(second))
    elif all(name in found for name in VECTORS):
        if "response" in found and "confidence" in found:
            return _labelled_rows(sheet, found)
        if not _holds_lists(sheet, found["nr_s1"]):
            return _from_columns(sheet, found, others, by)
        rows = _vector_rows(sheet, *(_lists(sheet, found[name]) for name in VECTORS))
    elif found.get("nr_s1") == sheet.headers[0] and len(sheet.cells) == 1:
        return _from_two_rows(sheet)
    else:
        return None
    return _with_labels(sheet, rows, sheet.cells[others], found)


def _numbered(headers: list[str], vector: str) -> list[str]:
    """nR_S1_1, nR_S1_2 and so on, in order."""
    pattern = re.compile(rf"{vector}[_.\[(]?(\d+)[\])]?")
    matches = {int(m[1]): header for header in headers if (m := pattern.fullmatch(fold(header)))}
    return [matches[number] for number in sorted(matches)]


def _holds_lists(sheet: Sheet, column: str) -> bool:
    return len(sheet.cells) > 0 and len(_items(sheet.cells[column].iloc[0])) > 3


def _items(cell: object) -> list[str]:
    if isinstance(cell, list | tuple | np.ndarray):
        return [str(item) for item in cell]
    return re.findall(r"[^\s,;\[\]()]+", str(cell).removeprefix("c("))


def _lists(sheet: Sheet, column: str) -> list[np.ndarray]:
    items = sheet.cells[column].map(_items)
    counts = replace(sheet, cells=items.explode().to_frame()).counts(column).to_numpy()
    return np.split(counts, np.cumsum(items.map(len))[:-1])


def _outcome_rows(sheet: Sheet, found: Found) -> pd.DataFrame:
    return pd.concat(
        pd.DataFrame({"stimulus": stimulus, "response": answer, "count": sheet.counts(found[name])})
        for name, (stimulus, answer) in _SIGNS.items()
    )


def _vector_rows(sheet: Sheet, first: list[np.ndarray], second: list[np.ndarray]) -> pd.DataFrame:
    """From each line's nR_S1 and nR_S2: the surest −1 answer first, and the surest +1 last."""
    parts = [np.empty((0, 6))]
    for line, one, two in zip(sheet.cells.index, first, second, strict=True):
        ratings, odd = divmod(len(one), 2)
        if odd or len(one) != len(two) or not 2 <= ratings <= MOST_RATINGS:
            raise InputError(
                f"{sheet.name}, {sheet.row_word} {line}: nR_S1 has {len(one)} counts and nR_S2 "
                f"{len(two)}. Give each two for every rating, for 2 to {MOST_RATINGS} ratings."
            )
        signed = np.tile(np.r_[-ratings:0, 1 : ratings + 1], 2)
        stimulus = np.repeat([-1, 1], len(one))
        columns = line, stimulus, np.sign(signed), np.abs(signed), np.r_[one, two], ratings
        parts.append(np.column_stack(np.broadcast_arrays(*columns)))
    names = ["line", "stimulus", "response", "confidence", "count", "confidence_ratings"]
    return pd.DataFrame(np.vstack(parts).astype(np.int64), columns=names).set_index("line")


def _from_columns(sheet: Sheet, found: Found, others: list[str], by: tuple[str, ...]) -> Sheet:
    """The vectors run down the page, one data set after another."""
    named = {*map(fold, by), *(fold(found[name]) for name in IDENTITY if name in found)}
    labels = [h for h in others if fold(h) in named or _comes_in_runs(sheet.codes(h))]
    sets = sheet.cells.groupby(labels or np.zeros(len(sheet.cells)), dropna=False, sort=False)
    places = sorted(sets.indices.values(), key=lambda rows: rows[0])
    first, second = (sheet.counts(found[name]).to_numpy() for name in VECTORS)
    heads = replace(sheet, cells=sheet.cells.iloc[[rows[0] for rows in places]])
    rows = _vector_rows(heads, [first[rows] for rows in places], [second[rows] for rows in places])
    if len(rows):
        sheet.notes.append(f"The counts were read as {rows['confidence'].max()} ratings.")
    return _with_labels(sheet, rows, heads.cells[labels], found)


def _comes_in_runs(codes: pd.Series) -> bool:
    return bool((codes != codes.shift()).cumsum().value_counts().min() >= 4)


def _labelled_rows(sheet: Sheet, found: Found) -> Sheet:
    """Each row says which response and rating its two counts are for."""
    cells = sheet.cells.drop(columns=[found[name] for name in VECTORS])
    halves = [
        cells.assign(stimulus=side, count=sheet.counts(found[name]))
        for side, name in zip((-1, 1), VECTORS, strict=True)
    ]
    return replace(sheet, cells=pd.concat(halves, ignore_index=True))


def _from_two_rows(sheet: Sheet) -> Sheet | None:
    """One row that starts nR_S1, which was taken for the header, and one that starts nR_S2."""
    name, *second = sheet.cells.iloc[0]
    if fold(name) != "nr_s2":
        return None
    line = sheet.cells.index[0]
    lists = pd.DataFrame({"nR_S1": [sheet.headers[1:]], "nR_S2": [second]}, index=[line])
    return as_trial_rows(replace(sheet, cells=lists), {"nr_s1": "nR_S1", "nr_s2": "nR_S2"}, ())


def _with_labels(sheet: Sheet, rows: pd.DataFrame, labels: pd.DataFrame, found: Found) -> Sheet:
    """Data sets are never pooled unasked: by their labels, or else by their number."""
    apart: list[str] = []
    keys = [found[name] for name in IDENTITY if name in found]

    def distinct(columns: list[str]) -> int:
        return len(labels[columns].drop_duplicates()) if columns else 1

    for header in labels.columns:
        if distinct([*keys, *apart, header]) > distinct([*keys, *apart]) and header not in keys:
            apart.append(header)
    if distinct([*keys, *apart]) < len(labels):
        labels = labels.assign(data_set=range(1, len(labels) + 1))
        apart.append("data_set")
    return replace(sheet, cells=rows.join(labels).reset_index(drop=True), apart=apart)
