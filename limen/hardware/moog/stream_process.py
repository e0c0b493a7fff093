"""Starts the streaming process, and keeps its pipes."""

import pickle
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from typing import Any

from limen.core.children import one_thread_environment
from limen.hardware.moog.messages import (
    Close,
    Order,
    Recording,
    Snapshot,
)
from limen.hardware.moog.pilot import PARKING_S
from limen.hardware.moog.streamer import Job
from limen.hardware.moog.timing import SendTiming

LONGEST_CLOSE_S = PARKING_S + 15


class StreamProcess:
    """One streaming process, and the latest that it has said."""

    def __init__(self, job: Job) -> None:
        self.snapshot: Snapshot | None = None
        self.recordings: dict[int, Recording] = {}
        self.timing: SendTiming | None = None
        self.heard_s = time.perf_counter()
        self.ending: str | None = None  # why it is no longer running
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 (the listener closes it)
        self._sending = threading.Lock()
        # Out of reach of Ctrl-C and of a closing terminal.
        apart: dict[str, Any] = {"start_new_session": True}
        if sys.platform == "win32":
            apart = {
                "creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
            }
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {Job.__module__} import main; main()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            env=one_thread_environment(),
            **apart,
        )
        self._listener = threading.Thread(target=self._listen, name="moog", daemon=True)
        self._listener.start()
        self.send(job)

    def send(self, message: Order | Job) -> None:
        assert self._process.stdin
        with self._sending, suppress(OSError, ValueError):  # the listener reports its death
            self._process.stdin.write(pickle.dumps(message))
            self._process.stdin.flush()

    def _listen(self) -> None:
        assert self._process.stdout
        ending = "The platform's stream stopped."
        with suppress(EOFError, pickle.UnpicklingError), self._process.stdout as pipe:
            while True:
                match pickle.load(pipe):
                    case Snapshot() as snapshot:
                        if snapshot.recording:
                            self.recordings[snapshot.finished] = snapshot.recording
                        self.snapshot, self.heard_s = snapshot, time.perf_counter()
                    case SendTiming() as timing:
                        self.timing = timing
                    case str() as problem:
                        ending = problem
        with self._errors:
            self._errors.seek(0)
            self.ending = f"{ending} {self._errors.read().decode(errors='replace')}".strip()

    def close(self) -> None:
        """It is never killed: a stream that is slow to end is still parking someone."""
        assert self._process.stdin
        self.send(Close())
        with self._sending, suppress(OSError):
            self._process.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(LONGEST_CLOSE_S)
            self._listener.join()
