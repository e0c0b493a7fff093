"""What a session's folder gets from its journal: the trial table, the fits and the report."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from limen.core.columns import IDENTITY
from limen.core.events import Event
from limen.runner.refit import fit_dataset
from limen.store.saving import csv_text, save_text
from limen.store.sources import Dataset, session_source


def fit_session(events: Sequence[Event]) -> pd.DataFrame:
    """The fits so far, with the protocol's models and options."""
    return fit_dataset(Dataset([session_source("", events)], list(IDENTITY), [])).fits


def write_results(folder: Path, events: Sequence[Event]) -> pd.DataFrame:
    """Write trials.csv first, then fits.csv, and return the fits."""
    source = session_source(str(folder), events)
    save_text(folder / "trials.csv", csv_text(source.trials))
    result = fit_dataset(Dataset([source], list(IDENTITY), []))
    save_text(folder / "fits.csv", csv_text(result.fits))
    return result.fits
