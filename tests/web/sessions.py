"""Real-time sessions to drive from a browser: the real command, or its parts in a thread."""

import subprocess
import threading
import time
from contextlib import ExitStack

from limen.core import events
from limen.core.clock import RealClock
from limen.core.controls import Command, Controls
from limen.core.devices import Setup
from limen.experiments.plan import Plan
from limen.runner.listeners import Broadcast, Listener
from limen.runner.loop import TrialLoop
from limen.runner.record import Record
from limen.runner.room import Room
from limen.runner.spec import SessionSpec
from limen.store.journal import open_journal
from limen.web.pages import Pages
from tests.conftest import LIMEN

QUICK = {
    **{"practice.trials": 0, "trials": 20, "timing.gap_s": 0, "timing.cue_s": 0},
    **{"stimulus.frequency_hz": 4, "selector.start": 1, "selector.max": 2},
}


def eventually(condition, page=None, timeout_s=60):
    """Given a page, its events are handled meanwhile."""
    deadline_s = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline_s, "it never happened"
        page.wait_for_timeout(10) if page else time.sleep(0.01)
    return result


class RunningCommand(subprocess.Popen):
    def __init__(self, *arguments, cwd, stdin=subprocess.DEVNULL, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        super().__init__([*LIMEN, *map(str, arguments)], cwd=cwd, stdin=stdin, **pipes, **options)
        self.lines = []
        self._reader = threading.Thread(target=self.lines.extend, args=[self.stderr], daemon=True)
        self._reader.start()

    def url(self, name):
        def found():
            assert self.poll() is None, self.lines
            return [line.split()[1] for line in self.lines if line.startswith(f"{name}: ")]

        return eventually(found)[0]

    def finish(self):
        status = self.wait(120)
        self._reader.join()
        assert "Traceback" not in "".join(self.lines), "".join(self.lines)
        return status

    def __exit__(self, *details):
        self.kill()
        self._reader.join()
        super().__exit__(*details)


class LiveSession(Listener):
    """The real loop, journal and pages on a simulated platform, without the fits or a terminal."""

    def __init__(self, folder, overrides=(), *, dry_run=True, needs_engage=False):
        spec = SessionSpec.load(
            "yaw-threshold",
            "simulated-platform",
            overrides=QUICK | dict(overrides),
            subject="P01",
            seed=5,
            dry_run=dry_run,
            responder="tablet",
        )
        self.events, self.status = [], None
        self.controls, self.audience, self._stack = Controls(), Broadcast(), ExitStack()
        clock = RealClock()
        self.pages = Pages(spec, self.controls, self._stack)
        setup = Setup(clock, spec.protocol.demands(), spec.seed)
        self.presenter = spec.presenter_settings.open_simulated(setup)
        self.presenter.needs_engage = needs_engage
        self.controls.on_stop = self.presenter.request_stop
        room = Room(clock, self.presenter, self.pages.tablet)
        self.urls = self.pages.serve(room, self.audience)
        self.audience.listeners.append(self)
        journal = self._stack.enter_context(open_journal(folder, spec.to_journal("01")))
        record = Record(journal, Plan(spec.protocol, spec.seed), clock, self.audience)
        self._thread = threading.Thread(target=TrialLoop(room, record, self.controls).run)
        self._thread.start()

    def on_event(self, event):
        self.events.append(event)

    def on_status(self, status):
        self.status = status

    def of(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    def outcomes(self, count, page=None):
        """The choice and confidence, or else the status, once so many trials have finished."""
        eventually(lambda: len(self.of(events.Finished)) >= count, page)
        return [
            (each.response.choice, each.response.confidence) if each.response else each.status
            for each in self.of(events.Finished)
        ]

    def reach(self, state, page=None):
        eventually(lambda: self.status and self.status.state == state, page)

    def prompt(self, attempt, page=None):
        eventually(lambda: getattr(self.status.prompt, "attempt", 0) == attempt, page)

    def close(self):
        self.controls.send(Command("end", "test"))
        self._thread.join()
        self._stack.close()
        assert self.of(events.Ended), "the loop died"
