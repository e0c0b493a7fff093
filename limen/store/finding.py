"""Which files under a path hold trials: its sessions' journals, or else its tables."""

import os
from collections.abc import Iterator
from pathlib import Path

from limen.core.errors import InputError, suggest
from limen.store.table_files import WORKBOOK_SUFFIXES

JOURNAL = "journal.jsonl"  # named here too, so that reading a table need not load the events
SESSION_FILES = (JOURNAL, "trials.csv")
_TABLE_SUFFIXES = (".csv", ".tsv", *WORKBOOK_SUFFIXES)
_NOT_TRIALS = ("fits.csv", "exclusions.csv", "participants.tsv", "participants.csv", "sessions.tsv")


def files_under(path: Path, notes: list[str]) -> list[Path]:
    if not path.exists():
        siblings = [other.name for other in path.parent.glob("*")][:1000]
        hint = suggest(path.name, siblings)
        remedy = hint if hint.endswith("?") else "name a session's folder or a table."
        raise InputError(f"{path}: no such file or folder; {remedy}")
    if not path.is_dir():
        return [path]
    files = list(_walk(path))
    sessions = [file for file in files if file.name in SESSION_FILES]
    if any(file.name == JOURNAL for file in sessions):
        if others := [file for file in files if file not in sessions]:
            notes.append(f"Read only the sessions in {path}, not tables such as {others[0]}.")
        return sessions
    if not files:
        raise InputError(f"{path}: no sessions or tables here. Name a folder that holds some.")
    return files


def _walk(top: Path) -> Iterator[Path]:
    for folder, subfolders, names in os.walk(top):
        if JOURNAL in names:
            subfolders.clear()
            yield Path(folder, JOURNAL)
            continue
        subfolders[:] = sorted(n for n in subfolders if n[0] != "." and n != "derivatives")
        for name in sorted(names):
            is_table = name.lower().endswith(_TABLE_SUFFIXES) and not name.endswith(_NOT_TRIALS)
            if is_table and not name.startswith((".", "~$")):  # Excel's lock files start so
                yield Path(folder, name)
