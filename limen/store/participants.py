"""What is known of each subject, such as age or group, for --by and for covariates."""

from pathlib import Path

import pandas as pd

from limen.core.columns import IDENTITY
from limen.core.errors import InputError
from limen.store.names import find_column, fold, match_columns, names_subject
from limen.store.reading import Reading
from limen.store.table_files import read_sheet


def read_participants(reading: Reading) -> pd.DataFrame:
    """The columns that the request names, indexed by subject. Empty if no table is declared."""
    if not reading.participants:
        return pd.DataFrame()
    path = Path(reading.participants)
    if not path.is_file():
        raise InputError(f"participants={path}: no such file. Name a table of the subjects.")
    sheet = read_sheet(path, Reading(by=reading.by, encoding=reading.encoding))
    subject = match_columns(sheet.name, sheet.headers, {}, None).get("subject")
    if subject is None:
        raise InputError(f"{path}: no column is called subject or participant_id. Name one so.")
    ids = _ids(sheet.labels(subject))
    sheet.require(subject, ~ids.duplicated(), "is listed twice. Keep one row for each subject.")
    columns = {}
    for name in (*reading.by, *reading.mentioned):
        header = find_column(sheet.name, name, sheet.headers)
        if header and not names_subject(name) and fold(name) not in IDENTITY:
            numbers = None if name in reading.by else sheet.numbers_if_all(header)
            columns[name] = sheet.labels(header) if numbers is None else numbers
    return pd.DataFrame(columns, ids.index).set_axis(ids)


def with_participants(where: str, trials: pd.DataFrame, participants: pd.DataFrame) -> pd.DataFrame:
    if "subject" not in trials:
        raise InputError(f"{where}: no subject column. Name it with --column subject=THEIRS")
    ids = _ids(trials["subject"])
    if len(unknown := ids[~ids.isin(participants.index)]):
        raise InputError(
            f"{where}: the participants have no row for the subject {unknown.iloc[0]}. Add one."
        )
    return trials.assign(**{str(name): ids.map(column) for name, column in participants.items()})


def _ids(labels: pd.Series) -> pd.Series:
    return labels.astype(str).str.casefold().str.removeprefix("sub-")
