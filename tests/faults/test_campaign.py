"""The short campaign, and proof that each of its checks can fail."""

import json
import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context

import numpy as np
import pytest

from benchmarks.fault_campaign import checks
from benchmarks.fault_campaign.cable import Break
from benchmarks.fault_campaign.campaign import run_campaign
from benchmarks.fault_campaign.injections import FAULTS
from benchmarks.fault_campaign.subject import Answer
from benchmarks.fault_campaign.wall_clock import WallClock
from limen.hardware.moog.emulator.base import Frame
from tests.motion.bench import moog
from tests.runner.bench import Bench

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the faults are Linux's")


@pytest.mark.timeout(600)
def test_one_fault_of_each_kind(tmp_path):
    """In a process of its own, since Playwright can be started only once in a thread."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        tally = pool.submit(run_campaign, list(FAULTS), 1, tmp_path, ["serial"], 12).result()
    assert not tally.failures, "\n".join(tally.failures)
    assert tally.faults == dict.fromkeys(FAULTS, 1)


def test_the_wall_clock_jumps_for_a_running_process(tmp_path):
    clock = WallClock(tmp_path)
    script = "from datetime import datetime as d\nwhile input(d.now().timestamp()): pass"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    environment = os.environ | clock.environment
    with subprocess.Popen([sys.executable, "-uc", script], env=environment, **pipes) as process:
        assert float(process.stdout.read(99)) == pytest.approx(time.time(), abs=1000)
        clock.shift(-86_400)
        after_s = float(process.communicate(b"again\n\n")[0])
    assert after_s == pytest.approx(time.time() - 86_400, abs=1000)


@pytest.fixture
def ledger(tmp_path):
    bench = Bench(tmp_path, {"trials": 3})
    bench.on(bench.moving(2), "stop").on(bench.in_state("paused"), "resume")
    table = bench.run().table()
    table.to_csv(tmp_path / "trials.csv")
    ledger = [
        Answer(row.attempt, row.response, row.confidence, True, True)
        for row in table.query("status == 'answered'").itertuples()
    ]
    assert checks.check_answers(tmp_path, ledger, 3) == {"answers in the journal": 3}
    return ledger


def test_a_lost_or_altered_answer_is_caught(tmp_path, ledger):
    for attempt in (2, 9):  # one that was interrupted, and one with no outcome
        with pytest.raises(AssertionError, match="lost"):
            checks.check_answers(tmp_path, [Answer(attempt, 1, 60, True, True), *ledger], 3)
    with pytest.raises(AssertionError, match="lost to a full disk"):
        checks.check_answers(tmp_path, ledger, 3, torn=[2])
    with pytest.raises(AssertionError, match="never touched"):
        checks.check_answers(tmp_path, [replace(ledger[0], confidence=0), *ledger[1:]], 3)


def test_a_doubled_answer_is_caught(tmp_path, ledger):
    lines = (tmp_path / "journal.jsonl").read_text().splitlines(keepends=True)
    at = next(at for at, line in enumerate(lines) if json.loads(line)["kind"] == "finished")
    (tmp_path / "journal.jsonl").write_text("".join(lines[: at + 1] + lines[at:]))
    with pytest.raises(AssertionError, match="counted twice"):
        checks.check_answers(tmp_path, ledger, 3)


def test_a_step_is_caught_unless_lost_commands_explain_it():
    def frames(gap_s):
        poses = [np.array([0, 0, -0.22, 0, 0, 0.05 * (n > 4)]) for n in range(10)]
        times_s = [n / 60 + gap_s * (n > 4) for n in range(10)]
        return [Frame(t, "position", "engaged", p, p) for t, p in zip(times_s, poses, strict=True)]

    loss = [Break(0.07, 0.05)]
    assert checks.check_frames(frames(0.2), loss, moog())[1] == pytest.approx(2.865, abs=0.001)
    for gap_s, breaks in ((0.2, []), (0, loss)):
        with pytest.raises(AssertionError):
            checks.check_frames(frames(gap_s), breaks, moog())


def test_a_process_left_behind_is_caught(tmp_path):
    with subprocess.Popen(["sleep", "60"], cwd=tmp_path):  # noqa: SIM117
        with pytest.raises(AssertionError, match="left behind"):
            checks.check_no_process_left(tmp_path, within_s=0)
