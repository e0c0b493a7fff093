"""limen: run psychophysics experiments, and fit what they record."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

    from limen.store.sources import Data

__version__ = "0.1.0"
__all__ = ["fit"]


def fit(
    data: Data,
    model: str | Sequence[str] | None = None,
    by: str | Sequence[str] | None = None,
    columns: Mapping[str, str] | None = None,
    **options: object,
) -> pd.DataFrame:
    """Fit a DataFrame, or sessions, tables and folders by path, as `limen fit` does.

    `model` defaults to all that the data support, and `by` to those of subject, session and
    condition that are present. `columns` maps limen's names to the table's, as in
    `{"magnitude": "Peak_Velocity"}`. Other keywords are options: of the reading
    (`confidence_scale="0-100"`), of the one model (`resolution=5`), or of any model
    (`metad={"method": "bayes"}`).

    Returns the grouping columns, then model, parameter, estimate, lower, upper, n_trials and
    note. What was assumed or left out is logged, and kept in the result's `attrs["notes"]`.
    Bad input raises `InputError`, a `ValueError`.
    """
    import logging

    from limen.runner.refit import flatten, names_in, refit

    result = refit(data, names_in(model), names_in(by), columns, flatten(options))
    for note in result.dataset.notes:
        logging.getLogger(__name__).warning(note)
    result.fits.attrs["notes"] = result.dataset.notes
    return result.fits
