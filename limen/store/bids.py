"""Sessions as a BIDS behavioural dataset."""

import json
import re
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from limen.core.columns import COLUMNS, DETAIL_COLUMNS, FOREIGN_COLUMNS
from limen.core.errors import InputError
from limen.core.events import Noted, Started, Voided
from limen.store.exclusions import exclusions_path
from limen.store.journal import SPARE_NAME
from limen.store.saving import csv_text
from limen.store.sources import Source

BIDS_VERSION = "1.10.1"

_BIDS_NAMES = {"onset_s": "onset", "duration_s": "duration", "response_time_s": "response_time"}
_OWN_COLUMNS = {
    "trial_type": "The phase and the condition; or note, for a row that holds an operator's note",
    "note": "An operator's note, or the reason for voiding the trial",
}
_MEANINGS = COLUMNS | FOREIGN_COLUMNS | DETAIL_COLUMNS | _OWN_COLUMNS


@dataclass(frozen=True)
class Sharing:
    """What could identify a person, and so stays out unless asked for."""

    notes: bool = False
    dates: bool = False
    journals: bool = False


def export_bids(
    sessions: Sequence[Source], fits: pd.DataFrame, target: Path, name: str, sharing: Sharing
) -> None:
    """The dataset appears whole or not at all."""
    starts = _starts(sessions)
    target = target.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".limen-export-") as scratch:
        root = Path(scratch, "dataset")
        for session, start in zip(sessions, starts, strict=True):
            _write_session(root, session, start, sharing)
        _write_subjects(root, starts, sharing)
        _write_descriptions(root, name, starts, sharing)
        _write(root / "derivatives" / "limen" / "fits.tsv", _tsv(fits))
        target.mkdir(exist_ok=True)
        for entry in root.iterdir():
            entry.rename(target / entry.name)


def require_unused(target: Path) -> None:
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise InputError(f"{target} is in use, and limen overwrites nothing. Name a new folder.")


def _starts(sessions: Sequence[Source]) -> list[Started]:
    starts = []
    homes: dict[str, str] = {}
    spellings: dict[str, str] = {}
    for session in sessions:
        start = session.started
        if start is None:
            raise InputError(f"{session.name} is a table. Name limen's own sessions to export.")
        if not re.fullmatch(r"sub-[A-Za-z0-9]+_ses-[A-Za-z0-9]+_task-[A-Za-z0-9]+", _stem(start)):
            raise InputError(f"{session.name}: BIDS takes only letters and digits in its ids.")
        other = homes.setdefault(_stem(start).lower(), session.name)
        spelling = spellings.setdefault(start.subject.lower(), start.subject)
        if other != session.name or spelling != start.subject:
            raise InputError(
                f"{session.name}: BIDS could not tell {_stem(start)} from another session or "
                "subject here. Export them to separate datasets."
            )
        starts.append(start)
    return starts


def _stem(start: Started) -> str:
    task = re.sub(r"[^A-Za-z0-9]", "", start.protocol["name"]) or "limen"
    return f"sub-{start.subject}_ses-{start.session}_task-{task}"


def _write_session(root: Path, session: Source, start: Started, sharing: Sharing) -> None:
    place = Path(f"sub-{start.subject}", f"ses-{start.session}", "beh")
    stem, table = _stem(start), _events_table(session, sharing)
    _write(root / place / f"{stem}_events.tsv", _tsv(table.rename(columns=_BIDS_NAMES)))
    _write(root / place / f"{stem}_events.json", _json(_sidecar(table, start)))
    source = root / "sourcedata" / place
    _write(source / f"{stem}_protocol.json", _json(start.protocol))
    if sharing.journals and (journal := session.file):
        files = journal, journal.with_name(SPARE_NAME), exclusions_path(journal)
        for file in filter(Path.exists, files):
            (source / stem).mkdir(exist_ok=True)
            shutil.copyfile(file, source / stem / file.name)


def _events_table(session: Source, sharing: Sharing) -> pd.DataFrame:
    table = session.recorded.assign(trial_type=lambda t: t["phase"] + "_" + t["condition"])
    if sharing.notes:
        reasons = {e.attempt: e.reason or None for e in session.events if isinstance(e, Voided)}
        notes = [
            {"onset_s": event.t_s, "duration_s": 0.0, "trial_type": "note", "note": event.text}
            for event in session.events
            if isinstance(event, Noted)
        ]
        table = table.assign(note=table["attempt"].map(reasons)).astype(object)
        table = pd.concat([table, pd.DataFrame(notes, dtype=object)], ignore_index=True)
        # An interrupted trial has no onset, and keeps its place after the one before.
        order = table["onset_s"].astype(float).ffill().fillna(0)
        table = table.loc[order.sort_values(kind="stable").index]
    first = ["onset_s", "duration_s", "trial_type", "response_time_s"]
    kept = [n for n in table if n not in first and (n == "correct" or table[n].notna().any())]
    return table[[*first, *kept]]


def _sidecar(table: pd.DataFrame, start: Started) -> dict[str, object]:
    protocol = start.protocol
    conditions = protocol["conditions"].values()
    sidecar: dict[str, object] = {
        "TaskName": protocol["name"],
        "TaskDescription": protocol["description"] or protocol["name"],
        "Instructions": protocol["wording"]["instructions"],
        "StimulusPresentation": {
            "SoftwareName": "limen",
            "SoftwareVersion": start.software.get("limen", "n/a"),
        },
    }
    units = {condition["stimulus"]["unit"] for condition in conditions}
    answers = {tuple(c["answers"] or protocol["wording"]["answers"]) for c in conditions}
    for name in map(str, table):
        entry: dict[str, object] = {
            "Description": _MEANINGS.get(name, "Recorded by the stimulus or its device")
        }
        if name.endswith(("_s", "_ms")):
            entry["Units"] = name.rpartition("_")[2]
        if name in ("stimulus", "commanded") and len(units) == 1:
            entry["Units"] = next(iter(units))
        if name == "response" and len(answers) == 1:
            entry["Levels"] = dict(zip(("-1", "1"), next(iter(answers)), strict=True))
        sidecar[_BIDS_NAMES.get(name, name)] = entry
    return sidecar


def _write_subjects(root: Path, starts: list[Started], sharing: Sharing) -> None:
    sessions = pd.DataFrame(
        {
            "participant_id": [f"sub-{start.subject}" for start in starts],
            "session_id": [f"ses-{start.session}" for start in starts],
            "acq_time": [
                f"{datetime.fromisoformat(s.wall_time):%Y-%m-%dT%H:%M:%S}" for s in starts
            ],
        }
    ).sort_values(["participant_id", "session_id"])
    _write(root / "participants.tsv", _tsv(sessions[["participant_id"]].drop_duplicates()))
    for subject, rows in sessions.groupby("participant_id") if sharing.dates else ():
        table = rows[["session_id", "acq_time"]].drop_duplicates("session_id")
        _write(root / str(subject) / f"{subject}_sessions.tsv", _tsv(table))


def _write_descriptions(root: Path, name: str, starts: list[Started], sharing: Sharing) -> None:
    shared = {
        "BIDSVersion": BIDS_VERSION,
        "GeneratedBy": [{"Name": "limen", "Version": version("limen")}],
    }
    for folder, title, kind in (
        (root, name, "raw"),
        (root / "derivatives" / "limen", f"{name}: fits", "derivative"),
    ):
        description = {"Name": title, "DatasetType": kind, **shared}
        _write(folder / "dataset_description.json", _json(description))
    tasks = {start.protocol["name"]: start.protocol["description"] for start in starts}
    simulated = sum(start.simulated for start in starts)
    lines = [
        name,
        "",
        f"Psychophysical sessions recorded with limen: {len(starts)}."
        + (f" Of these, {simulated} are SIMULATED." if simulated else ""),
        *(f"- {task}: {description}" for task, description in tasks.items()),
        "",
        "Each _events.tsv has one row for every presentation, and its _events.json describes the",
        "columns. Analyse the rows whose phase is test and whose status is answered.",
        "sourcedata/ holds each session's protocol" + " and journal" * sharing.journals + ".",
        "derivatives/limen/fits.tsv holds the fits, with their 95% intervals.",
    ]
    _write(root / "README", "\n".join(lines) + "\n")


def _tsv(table: pd.DataFrame) -> str:
    """A cell holds no tab or line break, and is never empty."""
    cells = table.copy()
    for name in table.select_dtypes(exclude=["number", "bool"]):
        tidied = [(" ".join(c.split()) or None) if isinstance(c, str) else c for c in table[name]]
        cells[name] = pd.Series(tidied, table.index, dtype=object)
    return csv_text(cells, "\t", "n/a")


def _json(content: object) -> str:
    return json.dumps(content, indent=2, ensure_ascii=False) + "\n"


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8", newline="")
