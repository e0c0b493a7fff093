"""From a table as any tool saved it to limen's own columns, holding answered test trials only."""

import re

import numpy as np
import pandas as pd

from limen.core.columns import IDENTITY
from limen.core.errors import InputError, suggest
from limen.store.confidence import full_range_side, read_confidence
from limen.store.names import NAMES, Found, find_column, fold, match_columns
from limen.store.reading import Reading
from limen.store.sheet import Sheet
from limen.store.sides import read_response, read_stimulus, truths

_STATES = {
    "phase": ("test", "practice"),
    "status": ("answered", "missed", "voided", "interrupted", "excluded"),
}
_NUMBERS = ("commanded", "time_s", "confidence_resolution", "confidence_ratings")
_LABELS = (*IDENTITY, "block", "trial", "attempt", "unit", "stimulus_source", "at_limit", "priors")
_LIKE_CONFIDENCE = re.compile("conf|rating|certain")
_TOLERATED_DISAGREEMENT = 0.02


class NoTrials(InputError):
    """A table has a header, but nothing to fit."""


def canonical_table(sheet: Sheet, reading: Reading) -> pd.DataFrame:
    """Whatever was assumed or left out is added to `sheet.notes`."""
    found = _find_columns(sheet, reading)
    _keep_usable_rows(sheet, found, reading)
    table = pd.DataFrame(index=sheet.cells.index)
    for name, header in found.items():
        if name in _LABELS:
            table[name] = sheet.labels(header)
        elif name in _NUMBERS:
            table[name] = sheet.numbers(header)
        elif name == "simulated":
            table[name] = truths(sheet, header, name) == 1
    _add_choices(table, sheet, found, reading)
    _add_confidence(table, sheet, found, reading)
    _add_numbers_compared(table, sheet, found)
    if "count" in found:
        table["count"] = sheet.counts(found["count"])
        sheet.notes.append(f"The counts add up to {table['count'].sum():,.0f} trials.")
    return _with_other_columns(table, sheet, found, reading)


def _find_columns(sheet: Sheet, reading: Reading) -> Found:
    found = match_columns(sheet.name, sheet.headers, reading.columns, sheet.varies)
    if reading.confidence_scale == "none":
        found.pop("confidence", None)
    mapped = set(map(fold, reading.columns))
    aliased = [
        f"'{header}' as {name}"
        for name, header in found.items()
        if name not in mapped and fold(header) not in (name, "subj_idx")
    ]
    if aliased:
        sheet.notes.append(f"Read {', '.join(aliased)}.")
    _hint_at_unused_columns(sheet, found, reading)
    if "n1" in found and "n2" not in found:
        del found["n1"]
    if not _needed(found, reading):
        missing = "response" if {"stimulus", "n1", "ratio", "log_ratio"} & {*found} else "stimulus"
        missing = "correct" if {"n1", "ratio", "log_ratio"} & {*found} else missing
        raise InputError(
            f"{sheet.name}: no {missing} column among {', '.join(sheet.headers[:30])}. "
            f"Name it with --column {missing}=THEIRS"
            + (
                " (or, for number comparison, n1 and n2, ratio or log_ratio)"
                * (missing == "stimulus")
            )
        )
    return found


def _hint_at_unused_columns(sheet: Sheet, found: Found, reading: Reading) -> None:
    """A model that is quietly missing from the fits would look like a fault."""
    unused = [header for header in sheet.headers if header not in found.values()]
    ratings = [header for header in unused if _LIKE_CONFIDENCE.search(fold(header))]
    is_settled = "confidence" in {*found, *reading.columns} or reading.confidence_scale == "none"
    if ratings and reading.needs_confidence and not is_settled:
        sheet.notes.append(f"No confidence was read. To fit it: --column confidence={ratings[0]}")
    if "ratio" in map(fold, unused) and not {"n1", "ratio", "log_ratio"} & {*found}:
        sheet.notes.append("For Weber's W, add --column ratio=ratio or --column log_ratio=ratio")


def _needed(found: Found, reading: Reading) -> tuple[str, ...]:
    """The first set of columns at hand that makes a trial."""
    sets = [
        ("stimulus", "response"),
        ("stimulus", "correct"),
        ("n1", "n2", "correct"),
        ("log_ratio", "correct"),
        ("ratio", "correct"),
        ("response", "correct"),
    ]
    if (reading.confidence_scale or "").startswith("full-range"):
        sets.append(("stimulus", "confidence"))
    needed = next((names for names in sets if set(names) <= set(found)), ())
    return (*needed, "magnitude") if needed and "magnitude" in found else needed


def _keep_usable_rows(sheet: Sheet, found: Found, reading: Reading) -> None:
    total = len(sheet.cells)
    left_out: list[str] = []

    def leave_out(rows: pd.Series, why: str) -> None:
        if rows.any():
            left_out.append(f"{rows.sum():,} {why}")
            sheet.cells = sheet.cells[~rows]

    for name, states in _STATES.items():
        if name in found:
            codes = sheet.codes(found[name])
            problem = f"is not {' or '.join(states)}. To ignore the column, add --column {name}="
            answer = found.get("response") or found[_needed(found, reading)[0]]
            sheet.require(found[name], codes.isin(states) | sheet.is_blank(answer), problem)
            for state in states[1:]:
                leave_out(sheet.codes(found[name]) == state, state)
    for name in reversed(_needed(found, reading)):
        codes_apply = name in ("stimulus", "response", "confidence")
        also = _missing_codes(sheet, found[name], reading) if codes_apply else ()
        leave_out(sheet.is_blank(found[name], also), f"with nothing in '{found[name]}'")
    if "response" not in found and _needed(found, reading)[1] == "confidence":
        side = full_range_side(sheet, found["confidence"], reading.confidence_scale or "")
        leave_out(side.isna(), "at the midpoint of the scale, which tells no side")
    if sheet.cells.empty:
        raise NoTrials(f"{sheet.name}: no answered trials ({', '.join(left_out) or 'no rows'}).")
    if left_out:
        dropped = total - len(sheet.cells)
        sheet.notes.append(f"Left out {dropped:,} of {total:,} rows: {', '.join(left_out)}.")


def _missing_codes(sheet: Sheet, column: str, reading: Reading) -> list[str]:
    """A declared code never removes a side: with missing=0, a 0/1 column keeps its zeros."""
    if not reading.missing or sheet.codes(column).nunique() <= 2:
        return []
    return reading.missing.split(",")


def _add_choices(table: pd.DataFrame, sheet: Sheet, found: Found, reading: Reading) -> None:
    correct = truths(sheet, found["correct"], "correct") if "correct" in found else None
    stimulus, coding, response = None, None, None
    is_adaptation = reading.lacks_right_answer or _states_no_right_answer(found, correct)
    if "stimulus" in found and (is_adaptation or "stimulus_source" in found):
        stimulus = sheet.numbers(found["stimulus"])
    elif "stimulus" in found:
        answers = set(sheet.codes(found["response"]).unique()) if "response" in found else set()
        stimulus, coding = read_stimulus(sheet, found["stimulus"], answers, reading.positive)
    if "response" in found and (stimulus is not None or _needed(found, reading)[0] == "response"):
        response = read_response(sheet, found["response"], coding, reading.positive)
    elif stimulus is not None and correct is not None:
        problem = "has no side, so accuracy does not tell the response. Add a response column."
        sheet.require(found["stimulus"], stimulus != 0, problem)
        response = np.sign(stimulus) * (2 * correct - 1)
    elif stimulus is not None:
        response = full_range_side(sheet, found["confidence"], reading.confidence_scale or "")
    if response is None:
        table["correct"] = correct
        return
    is_side = coding is not None or stimulus is None
    if stimulus is None:
        assert correct is not None
        stimulus = response * (2 * correct - 1)
    table["response"] = response
    table["correct"] = _correct(sheet, found, reading, stimulus * response, correct)
    if "magnitude" in found:
        stimulus, is_side = _with_magnitude(sheet, found["magnitude"], stimulus, is_side), False
    table["stimulus"] = stimulus
    if "stimulus_source" not in table:
        table["stimulus_source"] = "side" if is_side else "commanded"


def _states_no_right_answer(found: Found, correct: pd.Series | None) -> bool:
    return "time_s" in found and correct is not None and bool(correct.isna().all())


def _correct(
    sheet: Sheet, found: Found, reading: Reading, agreement: pd.Series, stated: pd.Series | None
) -> pd.Series:
    """Whether each answer was right. A stated accuracy checks how the codings were read."""
    implied = (agreement > 0).astype("float").where(agreement != 0)
    if reading.lacks_right_answer and "stimulus_source" not in found:
        return implied * np.nan
    if stated is None:
        if "time_s" in found:
            sheet.notes.append("If these trials have no right answer, use --model adaptation.")
        return implied
    if "stimulus_source" in found or _states_no_right_answer(found, stated):
        return stated
    differs = (stated - implied).abs() == 1
    if differs.mean() > _TOLERATED_DISAGREEMENT:
        sheet.refuse(
            found["correct"],
            differs,
            f"contradicts the stimulus and response, as in {differs.sum():,} of {len(differs):,} "
            "trials. If the responses' coding is reversed, name the +1 answer with --set "
            "positive=CODE. Or ignore one column, with --column correct= or --column response=",
        )
    if differs.any():
        sheet.notes.append(
            f"'{found['correct']}' contradicts the stimulus and response in {differs.sum():,} "
            f"trials, first at {sheet.row_word} {differs.idxmax()}, and was not used."
        )
    return implied


def _with_magnitude(sheet: Sheet, column: str, stimulus: pd.Series, is_side: bool) -> pd.Series:
    magnitude = sheet.numbers(column)
    problem = f"is negative. If it is the signed level, use --column stimulus={column}"
    sheet.require(column, magnitude >= 0, problem)
    if is_side:
        return stimulus * magnitude + 0.0
    problem = "is not the size of the signed stimulus. To ignore it, use --column magnitude="
    sheet.require(column, np.isclose(stimulus.abs(), magnitude), problem)
    return stimulus


def _add_confidence(table: pd.DataFrame, sheet: Sheet, found: Found, reading: Reading) -> None:
    table["confidence_scale"] = "none"
    if "confidence" not in found or not reading.needs_confidence:
        return
    column = found["confidence"]
    given = ~sheet.is_blank(column, (reading.missing or "").split(","))
    if not given.any():
        return
    scales = pd.Series(reading.confidence_scale or "", table.index)
    if "confidence_scale" in found and not reading.confidence_scale:
        scales = sheet.codes(found["confidence_scale"])
        known = scales.isin(["percent", "ratings", "continuous"])
        sheet.require(found["confidence_scale"], known | ~given, "is not percent or ratings.")
    for scale in scales[given].unique():
        rows = scales == scale
        for name, values in read_confidence(sheet, column, scale or None, given & rows).items():
            table.loc[rows, name] = values  # type: ignore[call-overload]
    if (reading.confidence_scale or "").startswith("full-range") and "response" in table:
        side = full_range_side(sheet, column, reading.confidence_scale or "").where(given)
        problem = "is on the other side of the scale from the response, so it is not full-range."
        sheet.require(column, side * table["response"] != -1, f"{problem} Declare another scale.")
    if lacking := (~given & (scales != "none")).sum():
        sheet.notes.append(f"Trials with a choice but no confidence: {lacking:,}.")


def _add_numbers_compared(table: pd.DataFrame, sheet: Sheet, found: Found) -> None:
    """Weber's W depends only on the ratio, so a ratio r stands in as n1 = r and n2 = 1."""
    for name in ("n1", "n2", "ratio"):
        if name in found:
            values = sheet.numbers(found[name])
            sheet.require(found[name], ~(values <= 0), "is not above 0. Correct it.")
            table[name] = values
    if "log_ratio" in found:
        logarithm = sheet.numbers(found["log_ratio"]).abs()
        sheet.require(found["log_ratio"], ~(logarithm > 50), "is too large for a log ratio.")
        table["n1"], table["n2"] = np.exp(logarithm), 1.0
    elif "ratio" in found:
        table["n1"], table["n2"] = table.pop("ratio"), 1.0


def _with_other_columns(
    table: pd.DataFrame, sheet: Sheet, found: Found, reading: Reading
) -> pd.DataFrame:
    """Add the columns that are grouped by or named in options, spelt as the user spelt them."""
    grouping = reading.by or sheet.apart
    for name in (*grouping, *reading.mentioned):
        ours = fold(name)
        header = found.get(ours) or find_column(sheet.name, name, sheet.headers)
        if ours in table:
            table[name] = table[ours]
        elif header is not None:
            numbers = None if name in grouping else sheet.numbers_if_all(header)
            table[name] = sheet.labels(header) if numbers is None else numbers
        elif name in grouping and name != "file":
            remedy = suggest(name, sheet.headers)
            raise InputError(f"{sheet.name}: no column '{name}' to group by; {remedy}")
        if name in grouping and header is not None:
            _require_labels(sheet, header, table[name])
    for name in IDENTITY:
        if name in table and table[name].isna().all():
            del table[name]
        elif name in table and not (reading.by or reading.pooled):
            _require_labels(sheet, found[name], table[name])
    others = sheet.cells.loc[:, ~sheet.cells.columns.duplicated(keep=False)]
    taken = {*NAMES, *map(fold, table.columns)}
    return table.join(others[[header for header in others if fold(header) not in taken]])


def _require_labels(sheet: Sheet, header: str, labels: pd.Series) -> None:
    problem = "leaves this trial in no group. Fill it in, or group by other columns with --by."
    sheet.require(header, labels.notna(), problem)
