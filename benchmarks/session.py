"""What an operator and a subject wait for: the next stimulus, and both pages.

python -m benchmarks.session [loop] [pages]
"""

import sys
import tempfile
import time
from contextlib import ExitStack, closing
from datetime import datetime
from itertools import count
from pathlib import Path

import numpy as np

from limen.core.clock import VirtualClock
from limen.core.controls import Command, Controls
from limen.core.devices import Setup
from limen.experiments.plan import Plan
from limen.runner.listeners import Broadcast, Listener
from limen.runner.loop import TrialLoop
from limen.runner.online_fits import OnlineFits
from limen.runner.record import Record
from limen.runner.room import Room
from limen.runner.simulated_responder import SimulatedResponder
from limen.runner.spec import SessionSpec
from limen.store.journal import open_journal, read_journal

LONG = 2000
LOOPS = {
    "staircase, 60 Hz platform": ("yaw-threshold", "moog-legacy", {"trials": LONG}),
    "staircase, 1000 Hz platform": ("yaw-threshold", "moog-current", {"trials": LONG}),
    "confidence-entropy, 60 Hz": (
        "yaw-threshold",
        "moog-legacy",
        {"trials": LONG, "selector.kind": "confidence-entropy"},
    ),
    "minimum entropy, no image": ("tilt-aftereffect", None, {"repeats": LONG // 40}),
}


def readiness_ms(folder, protocol, rig, overrides):
    """From each answer to the next stimulus being prepared, with the disk and the online fits.

    The clock is virtual, so the fits run flat out. Where the platform must re-centre first,
    the time is to the start of that movement.
    """
    overrides = overrides | {"practice.trials": 0}
    spec = SessionSpec.load(protocol, rig, overrides=overrides, seed=1, dry_run=True)
    clock, audience, delays_ms, answered_s = VirtualClock(), Broadcast(), [], []
    presenter = spec.presenter_settings.open_simulated(Setup(clock, spec.protocol.demands(), 1))

    class TimedResponder(SimulatedResponder):
        def answer(self):
            if response := super().answer():
                answered_s[:] = [time.perf_counter()]
            return response

    def note_ready():
        if answered_s:
            delays_ms.append(1000 * (time.perf_counter() - answered_s.pop()))

    prepare, recentre = presenter.prepare, presenter.recentre
    presenter.prepare = lambda trial: (prepare(trial), note_ready())
    presenter.recentre = lambda wait: (note_ready(), recentre(wait))
    room = Room(clock, presenter, TimedResponder(spec.protocol, 1, clock))
    with (
        open_journal(folder, spec.to_journal("01")) as journal,
        closing(OnlineFits(journal.path, audience)) as fits,
    ):
        audience.listeners.append(fits)
        TrialLoop(room, Record(journal, Plan(spec.protocol, 1), clock, audience), Controls()).run()
    return np.array(delays_ms)


def loop(folder):
    print(f"{'ms from an answer to ready':30}{'median':>8}{'p99':>8}{'at 20':>8}{'at 2000':>8}")
    for number, (name, design) in enumerate(LOOPS.items()):
        (own := folder / f"loop-{number}").mkdir()
        delays = readiness_ms(own, *design)
        figures = (
            *np.percentile(delays, [50, 99]),
            np.median(delays[5:35]),
            np.median(delays[-30:]),
        )
        print(f"{name:30}" + "".join(f"{figure:8.1f}" for figure in figures), flush=True)


def pages(folder):
    """Each page opens on a real session that is resumed 20 trials from its end."""
    from playwright.sync_api import sync_playwright

    from tests.web.browser import answer, button, launch
    from tests.web.sessions import QUICK, RunningCommand, eventually

    print(f"{'ms':14}{'tablet opens':>14}{'console opens':>15}{'Confirm to loop':>17}")
    for trials in (40, LONG):
        (own := folder / f"pages-{trials}").mkdir()
        journal_path = _nearly_finished(own, QUICK | {"trials": trials}, trials - 20)
        with ExitStack() as stack:
            run = stack.enter_context(RunningCommand("resume", own, cwd=own))
            browser = stack.enter_context(closing(launch(stack.enter_context(sync_playwright()))))
            tablet, console = browser.new_page(has_touch=True), browser.new_page()
            opening_ms = []
            for page, name, sign in (
                (tablet, "Tablet", button(tablet, "Start")),
                (console, "Console", console.get_by_text(f"{trials - 20} of").first),
            ):
                url, started_s = run.url(name), time.perf_counter()
                page.goto(url)
                sign.wait_for()
                opening_ms.append(1000 * (time.perf_counter() - started_s))
            tablet.evaluate("addEventListener('click', () => window.clickedMs = Date.now(), true)")
            button(tablet, "Start").tap()
            saving_ms = []
            for _ in range(15):
                button(tablet, "Confirm").wait_for()
                saved = journal_path.read_bytes().count(b'"answered"')
                answer(tablet, "Left", 75)
                eventually(lambda n=saved, p=journal_path: p.read_bytes().count(b'"answered"') > n)
                saving_ms.append(_last_saved_ms(journal_path) - tablet.evaluate("clickedMs"))
            figures = f"{opening_ms[0]:14.0f}{opening_ms[1]:15.0f}{np.median(saving_ms):17.0f}"
            print(f"{f'trial {trials - 20}':14}{figures}", flush=True)


def _nearly_finished(folder, overrides, answers):
    spec = SessionSpec.load("yaw-threshold", overrides=overrides, dry_run=True, responder="tablet")
    clock, plan = VirtualClock(), Plan(spec.protocol, spec.seed)
    presenter = spec.presenter_settings.open_simulated(Setup(clock, spec.protocol.demands(), 1))
    controls, audience, finished = Controls(), Broadcast(), count(1)

    class Ender(Listener):
        def on_event(self, event):
            if event.kind == "finished" and next(finished) == answers:
                controls.send(Command("end", "benchmark"))

    audience.listeners.append(Ender())
    room = Room(clock, presenter, SimulatedResponder(spec.protocol, spec.seed, clock))
    with open_journal(folder, spec.to_journal("01")) as journal:
        TrialLoop(room, Record(journal, plan, clock, audience), controls).run()
    return journal.path


def _last_saved_ms(journal_path):
    """The last answer's time on the wall clock, which the page shares."""
    recorded = read_journal(journal_path)
    resumed = next(event for event in recorded if event.kind == "resumed")
    answered = [event for event in recorded if event.kind == "finished"][-1]
    return 1000 * (
        datetime.fromisoformat(resumed.wall_time).timestamp() + answered.t_s - resumed.t_s
    )


if __name__ == "__main__":
    parts = {"loop": loop, "pages": pages}
    with tempfile.TemporaryDirectory() as scratch:
        for part in sys.argv[1:] or parts:
            parts[part](Path(scratch))
