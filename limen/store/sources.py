"""Gather sessions and tables into one canonical trial table."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from limen.core.columns import IDENTITY
from limen.core.errors import InputError, suggest
from limen.store.canonical import NoTrials, canonical_table
from limen.store.count_tables import as_trial_rows
from limen.store.exclusions import (
    Exclusion,
    excluded_rows,
    matching_rows,
    read_exclusions,
    record_exclusion,
)
from limen.store.finding import JOURNAL, files_under
from limen.store.names import find_column, match_columns
from limen.store.participants import read_participants, with_participants
from limen.store.reading import Reading
from limen.store.sheet import Sheet
from limen.store.table_files import frame_sheet, read_sheet

if TYPE_CHECKING:
    from limen.core.events import Event, Started

PathLike = str | os.PathLike[str]
Data = pd.DataFrame | PathLike | Sequence[PathLike]
Progress = Callable[[str, int, int], None]  # stage, done, total


@dataclass
class Source:
    """One session or table."""

    name: str
    trials: pd.DataFrame
    notes: list[str] = field(default_factory=list)
    events: Sequence[Event] = ()  # a session's
    file: Path | None = None  # a session's journal
    excluded: pd.DataFrame | None = None  # a session's rows that are not in `trials`
    is_count_table: bool = False
    apart: Sequence[str] = ()  # columns to add to the default grouping

    @property
    def started(self) -> Started | None:
        return self.events[0] if self.events and self.events[0].kind == "started" else None

    @property
    def recorded(self) -> pd.DataFrame:
        """All the rows, with the status "excluded" for answered trials that are so."""
        if self.excluded is None:
            return self.trials
        marked = self.excluded.replace({"status": {"answered": "excluded"}})
        return pd.concat([self.trials, marked]).sort_index()

    @property
    def is_simulated(self) -> bool:
        if self.started:
            return self.started.simulated
        return "simulated" in self.trials and bool(self.trials["simulated"].all())


@dataclass
class Dataset:
    sources: list[Source]
    by: list[str]
    notes: list[str]


def session_source(name: str, events: Sequence[Event]) -> Source:
    from limen.store.trial_table import trial_table

    return Source(name, trial_table(events), events=events)


def read_data(data: Data, reading: Reading, progress: Progress | None = None) -> Dataset:
    """Read a DataFrame, or any mix of sessions, tables and folders of either."""
    notes: list[str] = []
    participants = read_participants(reading)
    own = replace(reading, by=tuple(name for name in reading.by if name not in participants))
    if isinstance(data, pd.DataFrame):
        sources = [_table_source(frame_sheet(data, own), own)]
    else:
        paths = [data] if isinstance(data, str | os.PathLike) else data
        sources = _read_paths(list(map(Path, paths)), own, notes, progress)
    for source in sources if reading.participants else ():
        source.trials = with_participants(source.name, source.trials, participants)
    if reading.columns and all(source.events for source in sources):
        raise InputError("--column is for other tools' tables, and these are sessions. Remove it.")
    by = _grouping(sources, reading, notes)
    return Dataset(sources, by, notes + _gather_notes(sources))


def _read_paths(
    paths: list[Path], reading: Reading, notes: list[str], progress: Progress | None
) -> list[Source]:
    files = {file.resolve(): file for path in paths for file in files_under(path, notes)}
    sources = []
    for done, file in enumerate(files.values()):
        if progress:
            progress("Reading", done, len(files))
        try:
            sources.append(_read_file(file, reading))
        except NoTrials as error:
            if len(files) == 1:
                raise
            notes.append(f"Left out {error}")
        except OSError as error:
            raise InputError(f"{error.filename or file}: {error.strerror}.") from None
    if not sources:
        raise InputError("None of these files holds a trial. Name a session's folder or a table.")
    return _without_simulated(_without_copies(sources, notes), paths, notes)


def exclude(path: Path, exclusion: Exclusion) -> tuple[int, Path]:
    """Record an exclusion, if it matches. Returns its rows and the file that holds it."""
    file, *others = files_under(path, [])
    if others:
        raise InputError(f"{path} holds several sessions or tables. Name one, such as {file}.")
    if file.suffix == ".jsonl":
        source = _read_session(file)
        sheet = Sheet(source.name, source.trials)
    else:
        sheet = read_sheet(file, Reading())
    found = match_columns(sheet.name, sheet.headers, {}, None)
    return int(matching_rows(sheet, exclusion, found).sum()), record_exclusion(file, exclusion)


def _read_file(path: Path, reading: Reading) -> Source:
    exclusions = read_exclusions(path) if reading.exclusions == "apply" else []
    if path.suffix != ".jsonl":
        return _table_source(read_sheet(path, reading), reading, exclusions)
    source = _read_session(path)
    if exclusions:
        rows = excluded_rows(Sheet(source.name, source.trials, notes=source.notes), exclusions, {})
        source.trials, source.excluded = source.trials[~rows].copy(), source.trials[rows]
    for name in (*reading.by, *reading.mentioned):
        if header := find_column(source.name, name, list(source.trials.columns)):
            source.trials[name] = source.trials[header]
    return source


def _read_session(path: Path) -> Source:
    from limen.store.journal import read_journal

    with path.open("rb") as journal:
        if not journal.readline(1 << 24).endswith(b"\n"):  # killed before it began
            raise NoTrials(f"{path.parent}: no session was recorded here.")
    return replace(session_source(str(path.parent), read_journal(path)), file=path)


def _table_source(sheet: Sheet, reading: Reading, exclusions: Sequence[Exclusion] = ()) -> Source:
    found = match_columns(sheet.name, sheet.headers, reading.columns, sheet.varies)
    if exclusions:
        sheet.cells = sheet.cells[~excluded_rows(sheet, exclusions, found)]
    if counted := as_trial_rows(sheet, found, reading.by):
        kept = {ours: theirs for ours, theirs in reading.columns.items() if theirs in counted.cells}
        sheet, reading = counted, replace(reading, columns=kept)
    table = canonical_table(sheet, reading)
    return Source(sheet.name, table, sheet.notes, is_count_table=bool(counted), apart=sheet.apart)


def _without_copies(sources: list[Source], notes: list[str]) -> list[Source]:
    """A backup of a session must not count twice. The longer journal is the later one."""
    kept: dict[object, Source] = {}
    for source in sources:
        start = source.started
        key = (start.subject, start.session, start.seed, start.wall_time) if start else source.name
        if key in kept:
            source, copy = sorted((kept[key], source), key=lambda one: -len(one.events))
            notes.append(f"Left out {copy.name}, a copy of {source.name}.")
        kept[key] = source
    return list(kept.values())


def _without_simulated(sources: list[Source], named: list[Path], notes: list[str]) -> list[Source]:
    """Pilot data found in a folder never join real data. One named by itself is wanted."""
    if all(source.is_simulated for source in sources):
        notes.append("These data are simulated.")
        return sources
    wanted = {str(path.parent if path.name == JOURNAL else path) for path in named}
    kept = [one for one in sources if not one.is_simulated or one.name in wanted]
    if left_out := len(sources) - len(kept):
        notes.append(f"Simulated sessions left out, since there are real ones: {left_out:,}.")
    for source in kept:
        if source.is_simulated:
            source.notes.append("This session is simulated.")
    return kept


def _grouping(sources: list[Source], reading: Reading, notes: list[str]) -> list[str]:
    if reading.pooled:
        return []
    by = list(reading.by) or [n for n in IDENTITY if any(n in one.trials for one in sources)]
    if not reading.by and not _identity_tells_apart(sources):
        notes.append("Each file is fitted by itself; --by pools them, as in --by subject")
        by.insert(0, "file")
    if not reading.by:
        by += dict.fromkeys(name for source in sources for name in source.apart)
    for source in sources:
        if "file" in by and "file" not in source.trials:
            source.trials["file"] = source.name
        for name in reading.by:
            if name not in source.trials:
                remedy = suggest(name, source.trials.columns)
                raise InputError(f"{source.name}: no column '{name}' to group by; {remedy}")
    return by


def _identity_tells_apart(sources: list[Source]) -> bool:
    """Whether no run of one file would be pooled with a run of another."""
    if len(sources) == 1:
        return True
    runs: list[tuple[object, ...]] = []
    for source in sources:
        if start := source.started:
            runs.append((start.subject, start.session))
        elif "subject" not in source.trials:
            return False
        else:
            keys = source.trials.reindex(columns=IDENTITY).drop_duplicates().map(str)
            runs += keys.itertuples(index=False)
    return len(set(runs)) == len(runs)


def _gather_notes(sources: list[Source]) -> list[str]:
    """Each note once, with the files that it is about."""
    about: dict[str, list[str]] = defaultdict(list)
    for source in sources:
        for note in dict.fromkeys(source.notes):
            about[note].append(source.name)
    if len(sources) == 1:
        return list(about)
    return [
        f"{names[0]}{f' and {len(names) - 1:,} more' if names[1:] else ''}: {note}"
        for note, names in about.items()
    ]
