"""The record of a session: append-only JSON Lines with one writer."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import FileIO
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from limen.core.errors import InputError, LimenError
from limen.core.events import FORMAT_VERSION, Event, Finished, Started
from limen.store.story import Story

JOURNAL_NAME = "journal.jsonl"
MAX_JOURNAL_BYTES = 500_000_000
# Room on the disk, taken in advance, for the answer that a full disk keeps out of the journal.
SPARE_NAME = ".unsaved-answer"
_SPARE_BYTES = 65_536

_EVENT: TypeAdapter[Event] = TypeAdapter(Event)


class JournalError(LimenError):
    """A write failed, so the session must halt."""


def read_journal(path: Path) -> list[Event]:
    """Every complete event, the first being `Started`. A torn last line is passed over."""
    events, _, unsaved = _read(path)
    return events + unsaved


def _read(path: Path) -> tuple[list[Event], int, list[Event]]:
    """The events, the number of bytes that hold them, and any that the spare room holds."""
    try:
        if path.stat().st_size > MAX_JOURNAL_BYTES:
            raise InputError(f"{path}: over {MAX_JOURNAL_BYTES:,} bytes, so not a limen journal.")
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Name a session's folder.") from error
    lines = content.split(b"\n")
    _refuse_newer_format(path, lines[0])
    events: list[Event] = []
    story = Story()
    whole_bytes = 0
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                event = _EVENT.validate_json(line)
            except ValidationError as error:
                # Each write is synced before the next, so a crash can tear only the last one.
                if error.errors()[0]["type"] == "json_invalid" and not any(lines[number:]):
                    break
                raise _damaged(path, number) from None
            if not story.takes(event):
                raise _damaged(path, number)
            events.append(event)
        whole_bytes = min(whole_bytes + len(line) + 1, len(content))
    if not events or not isinstance(events[0], Started):
        raise InputError(f"{path}: no session was recorded here. Start one with 'limen run'.")
    return events, whole_bytes, _unsaved(path, story)


def _unsaved(path: Path, story: Story) -> list[Event]:
    with suppress(OSError, ValidationError), path.with_name(SPARE_NAME).open("rb") as spare:
        event = _EVENT.validate_json(spare.readline(MAX_JOURNAL_BYTES))
        # The story takes only the outcome of the trial left open, so none can count twice.
        return [event] if isinstance(event, Finished) and story.takes(event) else []
    return []


def _damaged(path: Path, line_number: int) -> InputError:
    return InputError(
        f"{path}, line {line_number}: the journal is damaged here, and has been left as it is. "
        "Restore it from a backup, or mend that line in a copy of the folder."
    )


def _refuse_newer_format(path: Path, first_line: bytes) -> None:
    try:
        is_newer = json.loads(first_line)["format_version"] > FORMAT_VERSION
    except (ValueError, KeyError, TypeError, RecursionError):
        return
    if is_newer:
        raise InputError(f"{path}: written by a later limen. Upgrade limen to open it.")


class Journal:
    """The writer. `events` holds all that is on disk."""

    def __init__(self, path: Path, file: FileIO, events: list[Event]) -> None:
        self.path = path
        self.events = events
        self._file = file
        self._spare = path.with_name(SPARE_NAME)
        self._failure: JournalError | None = None

    def append(self, event: Event) -> None:
        """Return only once the event is on disk."""
        if self._failure:  # a later line would bury the torn one mid-file
            raise self._failure
        line = _EVENT.dump_json(event) + b"\n"
        try:
            _write_through(self._file, line)
        except OSError as error:
            if isinstance(event, Finished):
                with suppress(OSError), FileIO(self._spare, "r+") as spare:
                    _write_through(spare, line)
            self._failure = JournalError(
                f"Cannot write {self.path}: {error.strerror}. The trials so far are safe. "
                f"Free some space or mend the disk, then: limen resume {self.path.parent}"
            )
            raise self._failure from error
        self.events.append(event)

    @contextmanager
    def spare_room(self) -> Iterator[None]:
        with suppress(OSError):  # with no room even for this, the next append says so
            self._spare.write_bytes(b"\n" * _SPARE_BYTES)
        yield
        with suppress(OSError):
            self._spare.unlink()  # not after a failure, which may have filled it


def _write_through(file: FileIO, remaining: bytes) -> None:
    while remaining:
        remaining = remaining[file.write(remaining) :]
    os.fsync(file.fileno())


@contextmanager
def open_journal(folder: Path, started: Started | None = None) -> Iterator[Journal]:
    """Begin a journal with `started`, or else continue the folder's own, as its only writer."""
    from filelock import FileLock, Timeout

    path = folder / JOURNAL_NAME
    if not started and not path.is_file():
        raise InputError(f"{folder}: no {JOURNAL_NAME} here. Name a session's folder.")
    lock = FileLock(folder / ".lock", blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(
            f"{folder}: another limen process is running this session. End that one first."
        ) from None
    try:
        events, whole_bytes, due = ([], 0, [started]) if started else _read(path)
        with FileIO(path, "x" if started else "r+") as file:
            journal = Journal(path, file, events)
            if not started:
                _drop_torn_line(file, whole_bytes)
            for event in due:
                journal.append(event)
            with journal.spare_room():
                yield journal
    finally:
        lock.release()


def _drop_torn_line(file: FileIO, whole_bytes: int) -> None:
    file.truncate(whole_bytes)
    file.seek(whole_bytes - 1)
    if file.read(1) != b"\n":
        file.write(b"\n")
