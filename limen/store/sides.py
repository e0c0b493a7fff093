"""Other tools' codings of the two answers, as −1 and +1."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from limen.core.errors import InputError
from limen.store.sheet import Sheet, code_of

Coding = tuple[str, str]  # the codes of −1 and +1

_CODINGS: tuple[Coding, ...] = (
    ("-1", "1"),
    ("0", "1"),
    ("1", "2"),
    ("left", "right"),
    ("l", "r"),
    ("leftward", "rightward"),
    ("arrowleft", "arrowright"),
    ("ccw", "cw"),
    ("counterclockwise", "clockwise"),
    ("anticlockwise", "clockwise"),
    ("down", "up"),
    ("backward", "forward"),
    ("less", "more"),
    ("first", "second"),
    ("no", "yes"),
    ("n", "y"),
    ("absent", "present"),
    ("noise", "signal"),
    ("new", "old"),
    ("s1", "s2"),
)
_TRUTHS = {
    **dict.fromkeys(("1", "yes", "y", "t", "correct"), 1.0),
    **dict.fromkeys(("0", "no", "n", "f", "incorrect", "wrong", "error"), 0.0),
}


def truths(sheet: Sheet, column: str, name: str) -> pd.Series:
    """1, 0, or NaN for no value."""
    codes = sheet.codes(column)
    values = codes.map(_TRUTHS).astype("float")
    remedy = f"is neither 1 nor 0. Correct it, or ignore the column with --column {name}="
    sheet.require(column, values.notna() | codes.isna(), remedy)
    return values


def read_stimulus(
    sheet: Sheet, column: str, answers: set[str], positive: str | None
) -> tuple[pd.Series, Coding | None]:
    """Signed levels and None, or else sides and their coding. `answers` are the response codes."""
    numbers = sheet.numbers_if_all(column)
    if numbers is not None and (numbers < 0).any():
        if not numbers.isin([-1, 0, 1]).all():
            return numbers, None
        if (numbers == 0).any() and (numbers == 1).any():  # sides, and trials with no signal
            return numbers, ("-1", "1")
    codes = sheet.codes(column)
    counts = codes.value_counts()
    if len(counts) > 2:
        _refuse_stimulus(sheet, column, codes, is_numeric=numbers is not None)
    seen = set(counts.index)
    if len(seen) == 1 and len(seen | answers) == 2:
        seen |= answers
    if len(seen) == 1:
        raise InputError(
            f"{sheet.name}: every trial has {seen.pop()} in '{column}', and a fit needs both "
            "sides. Name the signed level or the side with --column stimulus=THEIRS"
        )
    coding = _declared(seen, positive) or _known(seen)
    if coding is None and answers - seen:
        raise InputError(
            f"{sheet.name}: '{column}' holds {_listed(seen)}, and the responses are "
            f"{_listed(answers)}. Say which stimulus and which response mean +1, as in "
            f"--set positive={max(seen)},{max(answers)}; or, if these are unsigned levels, use "
            f"--column magnitude={column} and name the side with --column stimulus=THEIRS"
        )
    if coding is None:  # shared labels: their order sets only the sign of the bias
        low, high = sorted(seen, key=None if numbers is None else float)
        coding = low, high
        sheet.notes.append(f"'{high}' was taken as +1; --set positive={low} reverses that.")
    return _signs(codes, coding), coding


def read_response(
    sheet: Sheet, column: str, stimulus_coding: Coding | None, positive: str | None
) -> pd.Series:
    codes = sheet.codes(column)
    counts = codes.value_counts()
    seen = set(counts.index)
    if len(seen) > 2:
        rarest = counts.index[-1]
        sheet.refuse(
            column,
            codes == rarest,
            f"is one of {len(seen)} different responses ({_listed(seen)}), where there can be two. "
            f"If it means no answer, add --set missing={rarest}; if this is the wrong column, "
            "--column response=THEIRS",
        )
    if stimulus_coding and seen <= set(stimulus_coding):
        return _signs(codes, stimulus_coding)
    coding = _declared(seen, positive) or _known(seen)
    if coding is None:
        raise InputError(
            f"{sheet.name}: '{column}' holds {_listed(seen)}, and nothing says which is the "
            f"positive (rightward) answer. Name it, as in --set positive={max(seen)}"
        )
    if coding != ("-1", "1"):
        sheet.notes.append(f"In '{column}', {coding[0]} was read as -1 and {coding[1]} as +1.")
    return _signs(codes, coding)


def _declared(seen: set[str], positive: str | None) -> Coding | None:
    named = seen & {code_of(code) for code in (positive or "").split(",")}
    if len(named) != 1:
        return None
    return next(iter(seen - named), "anything else"), named.pop()


def _known(seen: set[str]) -> Coding | None:
    opposites = [(f"-{code}", code) for code in seen if code[:1].isdigit() and f"-{code}" in seen]
    return next((coding for coding in (*_CODINGS, *opposites) if seen <= set(coding)), None)


def _signs(codes: pd.Series, coding: Coding) -> pd.Series:
    return codes.map({coding[0]: -1.0, coding[1]: 1.0}).astype("float")


def _refuse_stimulus(sheet: Sheet, column: str, codes: pd.Series, is_numeric: bool) -> None:
    counts = codes.value_counts()
    is_number = np.array([code.lstrip("-")[:1].isdigit() for code in counts.index])
    if not is_numeric and counts[is_number].sum() > counts.sum() / 2:
        sheet.numbers(column)  # blames the cell that is not a number
    remedy = (
        f"If they are unsigned levels, use --column magnitude={column} and name the side with "
        "--column stimulus=THEIRS"
        if is_numeric
        else "Name the signed level or the side with --column stimulus=THEIRS"
    )
    sheet.refuse(
        column,
        codes == counts.index[-1],
        f"is one of {len(counts)} stimuli ({_listed(counts.index)}) that are neither two sides nor "
        f"signed levels. {remedy}; if it marks trials to leave out, "
        f"--set missing={counts.index[-1]}",
    )


def _listed(codes: Iterable[str]) -> str:
    ordered = sorted(codes)
    return ", ".join(code[:20] for code in ordered[:6]) + (", …" if len(ordered) > 6 else "")
