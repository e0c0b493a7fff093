"""A session's folder: DIR/sub-ID/ses-NN_PROTOCOL/, which is never overwritten."""

import os
import re
import sys
from itertools import count
from pathlib import Path

from limen.core.errors import InputError
from limen.core.events import Started


def create_session_folder(data: Path, subject: str, protocol_name: str) -> tuple[Path, str]:
    """A new folder, and its session number: one above any that the subject has."""
    parent = data / f"sub-{subject}"
    try:
        parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"--data {data}: {error.strerror}. Name a writable folder.") from error
    matches = (re.match(r"ses-(\d+)", entry.name) for entry in parent.iterdir())
    numbers = count(max((int(match[1]) for match in matches if match), default=0) + 1)
    while True:
        session = f"{next(numbers):02d}"
        folder = parent / f"ses-{session}_{protocol_name}"
        try:
            folder.mkdir()
        except FileExistsError:  # another process took the number
            continue
        return folder, session


def keep_config_copies(folder: Path, started: Started) -> None:
    """Write the protocol and rig beside the journal. An edited copy is refused, not obeyed."""
    for name, text in (("protocol.yaml", started.protocol_text), ("rig.yaml", started.rig_text)):
        path = folder / name
        on_disk = path.read_text(encoding="utf-8", errors="replace") if path.exists() else ""
        if on_disk == text:
            continue
        if on_disk:  # a crash or a full disk leaves it empty
            raise InputError(
                f"{path} has changed since the session began, and a session keeps the settings it "
                "began with. Move that file away to resume, or start a new session with it."
            )
        path.write_text(text, encoding="utf-8")


def sync_folder_entries(folder: Path) -> None:
    """Without this, a power cut could lose the name of a journal whose contents were synced."""
    if sys.platform != "win32":
        for directory in (folder, *folder.resolve().parents[:2]):
            descriptor = os.open(directory, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
