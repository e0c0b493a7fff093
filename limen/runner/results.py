"""What a session's folder gets from its journal: the trial table, the fits and the report."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from limen.analysis.tidy import COLUMNS
from limen.core.columns import IDENTITY
from limen.core.errors import InputError
from limen.core.events import Event
from limen.hardware.terminal import say
from limen.runner.refit import Batch, Refit, fit_dataset
from limen.store.saving import csv_text, save_text
from limen.store.sources import Dataset, session_source


def fit_session(events: Sequence[Event]) -> pd.DataFrame:
    """The fits so far, with the protocol's models and options."""
    return fit_dataset(Dataset([session_source("", events)], list(IDENTITY), [])).fits


def write_results(folder: Path, events: Sequence[Event]) -> pd.DataFrame:
    """Write trials.csv first, then fits.csv and report.html, and return the fits.

    A fit or a report that fails is told on standard error, and the session still ends well.
    """
    source = session_source(str(folder), events)
    save_text(folder / "trials.csv", csv_text(source.trials))
    dataset = Dataset([source], list(IDENTITY), [])
    try:
        result = fit_dataset(dataset)
    except Exception as error:
        dataset.notes.append(_tell_failure("The fits", error, f"limen fit {folder}"))
        nothing = pd.DataFrame(columns=[*IDENTITY, *COLUMNS])
        result = Refit(dataset, [Batch(source.trials, None, {})], nothing)
    save_text(folder / "fits.csv", csv_text(result.fits))
    try:
        from limen.analysis.report.gallery import Gallery
        from limen.runner.reporting import report_html

        page = report_html(result, Gallery())
    except Exception as error:
        _tell_failure("The report", error, f"limen report {folder} --out report.html")
    else:
        save_text(folder / "report.html", page)
    return result.fits


def _tell_failure(what: str, error: Exception, command: str) -> str:
    cause = str(error) if isinstance(error, InputError) else repr(error)
    message = f"{what} could not be made: {cause}"
    say(f"{message}\nThe trials are safe. To try again: {command}")
    return message
