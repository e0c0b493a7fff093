"""Runs whole sessions, and deals a list of faults into them at seeded moments."""

import random
import shutil
import sys
import threading
import time
import traceback
from collections import Counter
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field

import psutil
from playwright.sync_api import sync_playwright

from benchmarks.fault_campaign import checks
from benchmarks.fault_campaign.injections import FAULTS
from benchmarks.fault_campaign.scene import Scene
from benchmarks.fault_campaign.subject import Subject
from benchmarks.fault_campaign.wall_clock import WallClock

# The longest wait from each cue to the fault. The first spans the motion and the open prompt.
MOMENTS_S = {"motion": 0.9, "confirm": 0.06, "engaging": 1.0}
LOOK_AHEAD = 12
STUCK_AFTER_S = 240


@dataclass
class Tally:
    faults: Counter = field(default_factory=Counter)
    counts: Counter = field(default_factory=Counter)
    steps_deg: list = field(default_factory=list)
    failures: list = field(default_factory=list)


class Dealer:
    """At each cue, deals the next few faults whose targets are free, so that some overlap."""

    def __init__(self, names, seed, tally, minutes):
        self.waiting, self._chance, self._tally = list(names), random.Random(seed), tally
        self._threads, self._last_cue = {}, "confirm"
        self._end_s = time.monotonic() + 60 * minutes

    @property
    def is_done(self):
        return not self.waiting or time.monotonic() > self._end_s

    def offer(self, scene, cue):
        # Once between answers, so that trials get through; and not always as the base engages.
        is_skipped = cue == "engaging" and self._chance.random() < 0.7
        if self.is_done or is_skipped or "confirm" not in (cue, self._last_cue):
            return
        self._last_cue = cue
        is_serial = scene.interface == "serial"
        possible = [name for name in self.waiting if is_serial or name != "serial unplugged"]
        for name in possible[:LOOK_AHEAD]:
            target = FAULTS[name].target
            is_busy = target in self._threads and self._threads[target].is_alive()
            if not is_busy and self._chance.random() < 0.5:
                self.waiting.remove(name)
                chance = random.Random(self._chance.random())
                delay_s = chance.uniform(0, MOMENTS_S[cue])
                self._threads[target] = threading.Timer(
                    delay_s, self._strike, (name, scene, chance)
                )
                self._threads[target].start()

    def _strike(self, name, scene, chance):
        """A fault that finds nothing to strike goes to the back, uncounted."""
        with suppress(psutil.NoSuchProcess):
            if scene.runner.poll() is None and FAULTS[name].inject(scene, chance):
                self._tally.faults[name] += 1
                if self._tally.faults.total() % 25 == 0:
                    print(f"{scene.lab.folder}: {len(self.waiting)} to go", file=sys.stderr)
                return
        self.waiting.append(name)

    def finish(self):
        for thread in self._threads.values():
            thread.join()


def _play(scene, dealer):
    scene.on_cue = lambda cue: dealer.offer(scene, cue)
    scene.subject.before_confirming = lambda: dealer.offer(scene, "confirm")
    ledger = scene.subject.ledger = []
    answers, deadline_s = -1, 0
    try:
        while scene.step():
            if len(ledger) > answers:
                answers, deadline_s = len(ledger), time.monotonic() + STUCK_AFTER_S
            assert time.monotonic() < deadline_s, f"stuck: {scene.subject.describe()}"
    finally:
        dealer.finish()
        said = "".join(line for run in scene.runs for line in run.lines)
        (scene.lab.folder / "stderr").write_text(said)
    assert "Traceback" not in said, said[said.find("Traceback") :][:3000]


def _judge(scene, tally):
    lab = scene.lab
    checks.check_no_process_left(lab.folder)
    tally.counts += checks.check_answers(
        lab.session, scene.subject.ledger, scene.trials, scene.torn_answers
    )
    for frames in filter(None, map(checks.read_frames, scene.logs)):
        counts, step_deg = checks.check_frames(frames, scene.cable.breaks, lab.settings)
        tally.counts += counts
        tally.steps_deg.append(step_deg)
    last_frames = checks.read_frames(scene.logs[-1])[-1:]
    if any(frame.phase in ("standby", "engaged") for frame in last_frames):
        # A resume that only rebuilds follows a runner that was killed as it parked.
        excuses = "not seen to park", "This session is complete"
        assert any(each in "".join(scene.runner.lines) for each in excuses), (
            "the base was left up, and nobody was told"
        )
        tally.counts["sessions that left the base to its own time-out"] += 1


def run_campaign(names, seed, folder, interfaces, trials, minutes=60):
    """Sessions follow each other until the faults are spent. A failed one's folder is kept."""
    tally = Tally()
    dealer, wall_clock = Dealer(names, seed, tally, minutes), WallClock(folder)
    with sync_playwright() as driver, closing(Subject(driver, random.Random(seed))) as subject:
        while not dealer.is_done and len(tally.failures) < 3:
            number = tally.counts["sessions"]
            tally.counts["sessions"] += 1
            interface = interfaces[(seed + number) % len(interfaces)]
            place = folder / f"{number}-{interface}"
            place.mkdir()
            try:
                with ExitStack() as stack:
                    scene = Scene(
                        place, stack, interface, trials, seed + number, subject, wall_clock
                    )
                    _play(scene, dealer)
                    _judge(scene, tally)
                shutil.rmtree(place)
            except Exception:
                tally.failures.append(f"{place}: {traceback.format_exc()}")
                print(tally.failures[-1], file=sys.stderr)
    return tally
