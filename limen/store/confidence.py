"""Other tools' confidence scales, as percent in the chosen answer, ratings, or a bare order."""

import numpy as np
import pandas as pd

from limen.core.errors import InputError
from limen.core.trial import MOST_RATINGS
from limen.store.sheet import Sheet

_RANGES = {
    "percent": (50, 100),
    "0.5-1": (0.5, 1),
    "0-1": (0, 1),
    "0-100": (0, 100),
    "full-range": (0, 100),
    "full-range-0-1": (0, 1),
}
_MEANINGS = {
    "percent": "the probability that the answer is right, 50 to 100",
    "0.5-1": "the probability that the answer is right",
    "0-1": "0 is a guess and 1 is certain",
    "0-100": "0 is a guess and 100 is certain",
    "full-range": "the probability of the +1 answer, 0 to 100",
    "full-range-0-1": "the probability of the +1 answer, 0 to 1",
    "ratings": "whole numbers, higher when surer",
    "continuous": "higher when surer, but not a probability",
    "none": "ignore it",
}


def full_range_side(sheet: Sheet, column: str, scale: str) -> pd.Series:
    """The answer that a full-range report implies; NaN at the midpoint."""
    side = pd.Series(np.sign(sheet.numbers(column) - _RANGES[scale][1] / 2))
    return side.where(side != 0)


def read_confidence(
    sheet: Sheet, column: str, declared: str | None, given: pd.Series
) -> dict[str, object]:
    """The canonical confidence columns. `given` marks the cells that hold a report."""
    values = sheet.numbers(column).where(given)
    scale = declared or _evident_scale(sheet, column, values)
    if scale == "continuous":
        return {"confidence": values, "confidence_scale": scale}
    if scale == "ratings":
        return _ratings(sheet, column, values)
    lowest, highest = _RANGES[scale]
    sheet.require(
        column,
        ~((values < lowest) | (values > highest)),
        f"is outside {lowest} to {highest}, the range of confidence_scale={scale}. "
        "Correct it, or declare it a missing value with --set missing=VALUE",
    )
    _refuse_unlikely(sheet, column, scale, values)
    share = (values - lowest) / (highest - lowest)
    percent = 50 + (100 * (share - 0.5).abs() if scale.startswith("full") else 50 * share)
    return {"confidence": percent.round(9), "confidence_scale": "percent"}


def _evident_scale(sheet: Sheet, column: str, values: pd.Series) -> str:
    """Percent and ratings from 1 need no declaring. Any other scale could mean several things."""
    reports = values.dropna()
    fitting = {
        "percent": reports.between(50, 100),
        "ratings": reports.between(1, MOST_RATINGS) & (reports % 1 == 0),
    }
    for scale, fits in fitting.items():
        if fits.all():
            return scale
    choices = _choices(_possible(reports))
    for scale, fits in fitting.items():
        if fits.mean() > 0.9:
            stray = ~fits.reindex(values.index, fill_value=True)
            sheet.refuse(
                column,
                stray,
                f"is off the scale of the other reports ({scale}). Correct it; or, if it means no "
                f"report, add --set missing={values[stray].iloc[0]:g}; "
                f"or declare the scale:{choices}",
            )
    raise InputError(
        f"{sheet.name}: the confidence in '{column}' runs from {reports.min():g} to "
        f"{reports.max():g}, so it is neither percent (50 to 100) nor ratings from 1. "
        f"Declare its scale:{choices}"
    )


def _possible(reports: pd.Series) -> list[str]:
    lowest, highest = reports.min(), reports.max()
    scales = [
        s for s, (low, high) in _RANGES.items() if low <= lowest and high / 10 < highest <= high
    ]
    if lowest >= 0.5 and "0-1" in scales:
        scales.remove("0-1")
    if highest - lowest < MOST_RATINGS and (reports % 1 == 0).all():
        scales.insert(0, "ratings")
    return [*scales, "continuous", "none"]


def _choices(scales: list[str]) -> str:
    return "".join(f"\n  --set confidence_scale={s:<16}{_MEANINGS[s]}" for s in scales)


def _refuse_unlikely(sheet: Sheet, column: str, scale: str, values: pd.Series) -> None:
    """A declared range that holds the reports, but is hardly theirs."""
    highest = _RANGES[scale][1]
    is_upper_half = scale in ("0-1", "0-100") and values.min() >= highest / 2
    if is_upper_half or values.max() <= highest / 100:
        others = [other for other in _possible(values.dropna()) if other != scale]
        raise InputError(
            f"{sheet.name}: '{column}' runs only from {values.min():g} to {values.max():g}, but "
            f"confidence_scale={scale} means: {_MEANINGS[scale]}. Use one of:{_choices(others)}"
        )


def _ratings(sheet: Sheet, column: str, values: pd.Series) -> dict[str, object]:
    shift = max(1 - values.min(), 0)
    sheet.require(
        column,
        ~((values % 1 > 0) | (values + shift > MOST_RATINGS)),
        f"is not one of up to {MOST_RATINGS} whole ratings. Use --set confidence_scale=continuous",
    )
    if shift:
        sheet.notes.append(f"The ratings in '{column}' were shifted by {shift:g}, to start at 1.")
    return {"confidence": values + shift, "confidence_scale": "ratings"}
