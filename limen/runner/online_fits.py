"""Fits after each trial, in a process of their own so that they never delay the next."""

import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from limen.core.children import one_thread_environment
from limen.core.events import Event, Finished, Voided
from limen.runner.listeners import Listener

if TYPE_CHECKING:
    import pandas as pd

_MOST_RESTARTS = 5


class OnlineFits(Listener):
    """The worker reads the journal itself, so requests that pile up collapse into the newest."""

    def __init__(self, journal_path: Path, audience: Listener) -> None:
        self._journal_path = journal_path
        self._audience = audience
        self._is_stale = threading.Event()
        self._is_closed = False
        self._replacing = threading.Lock()
        self._worker = self._start_worker()
        self._thread = threading.Thread(target=self._relay, name="online fits", daemon=True)
        self._thread.start()

    def _start_worker(self) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(self._journal_path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=one_thread_environment(),
            # Out of reach of Ctrl-C; it exits when its input closes. In a session of its own,
            # Linux would give it an equal share of the processor, however nice it is.
            process_group=0,
        )

    def on_event(self, event: Event) -> None:
        if isinstance(event, Voided) or (isinstance(event, Finished) and event.response):
            self._is_stale.set()

    def _relay(self) -> None:
        """A worker that dies is replaced, but not for ever: it may be the fit that kills it."""
        for _ in range(_MOST_RESTARTS):
            self._converse()
            with self._replacing:
                self._end_worker()
                if self._is_closed:
                    return
                self._worker = self._start_worker()
                self._is_stale.set()
        self._converse()
        if not self._is_closed:
            self._audience.on_message("The online fits have stopped. Trials go on.")

    def _converse(self) -> None:
        requests, replies = self._worker.stdin, self._worker.stdout
        assert requests and replies
        with suppress(OSError, ValueError), requests, replies:
            while self._is_stale.wait() and not self._is_closed:
                self._is_stale.clear()
                requests.write(b"\n")
                requests.flush()
                reply = json.loads(replies.readline())
                if isinstance(reply, str):
                    self._audience.on_message(f"An online fit failed ({reply}). Trials go on.")
                else:
                    self._audience.on_fits(reply)

    def _end_worker(self) -> None:
        self._worker.kill()
        self._worker.wait()

    def close(self) -> None:
        with self._replacing:
            self._is_closed = True
            self._is_stale.set()
            self._end_worker()
        self._thread.join()


def fits_as_json(fits: "pd.DataFrame") -> str:
    return fits.to_json(orient="records", double_precision=15)


def _serve(journal_path: Path) -> None:
    if sys.platform != "win32":
        os.nice(15)
    from limen.runner.results import fit_session
    from limen.store.journal import read_journal

    for _ in sys.stdin:
        try:
            reply = fits_as_json(fit_session(read_journal(journal_path)))
        except Exception as error:
            reply = json.dumps(repr(error))
        print(reply, flush=True)


if __name__ == "__main__":
    _serve(Path(sys.argv[1]))
