"""What must hold after a session, whatever was done to it. Each check returns its counts."""

import json
import time
from collections import Counter
from contextlib import suppress
from itertools import pairwise

import numpy as np
import pandas as pd
import psutil

from limen.hardware.moog.emulator.base import Frame
from tests.motion.bench import assert_within_limits

_JITTER_S = 0.05


def check_answers(folder, ledger, trials, torn=()):
    """The subject's ledger against the journal and the table, read without limen's own readers."""
    events = [json.loads(line) for line in (folder / "journal.jsonl").read_text().splitlines()]
    assert events[-1]["kind"] == "ended" and events[-1]["complete"], "the session is incomplete"
    assert all(a["t_s"] <= b["t_s"] for a, b in pairwise(events)), "the session's time ran back"
    finished = [event for event in events if event["kind"] == "finished"]
    outcomes = {event["attempt"]: event for event in finished}
    assert len(outcomes) == len(finished), "a trial was counted twice"
    recorded = [
        (each["attempt"], each["response"]["choice"], each["response"]["confidence"])
        for each in finished
        if each["status"] == "answered"
    ]
    touched = [(each.attempt, each.choice, each.confidence) for each in ledger]
    assert set(recorded) <= set(touched), f"never touched: {set(recorded) - set(touched)}"
    table = pd.read_csv(folder / "trials.csv").query("status == 'answered'")
    assert list(zip(table.attempt, table.response, table.confidence, strict=True)) == recorded
    assert table.trial.tolist() == list(range(1, trials + 1)), "the trials are miscounted"

    assert set(torn) <= {attempt for attempt, _, _ in recorded}, f"lost to a full disk: {torn}"

    counts = Counter({"answers in the journal": len(recorded)})
    counts.update("answers saved from a full disk" for _ in torn)
    for answer, values in zip(ledger, touched, strict=True):
        outcome = outcomes.get(answer.attempt)
        if values in recorded:
            continue
        if not answer.is_acknowledged:
            counts["answers that never reached limen, or as it was killed"] += 1
        else:
            is_late = not answer.is_taken and outcome and outcome["status"] == "interrupted"
            assert is_late, f"lost: {answer}, with the outcome {outcome}"
            counts["answers refused, as a fault had just withdrawn the prompt"] += 1
    return counts


def read_frames(log):
    rows = (line.split(",") for line in log.read_text().split("\n")[1:-1])
    return [
        Frame(float(time_s), command, phase, *np.array(poses, float).reshape(2, 6))
        for time_s, command, phase, *poses in rows
    ]


def _unbroken_runs(frames, breaks):
    """A new stream begins with a greeting, and the cable tells where it lost commands."""
    pending, runs = list(breaks), [[]]
    for frame in frames:
        due = [each for each in pending if each.time_s <= frame.time_s]
        if found := [each for each in due if each.yaw_rad == frame.commanded[5]]:
            del pending[: pending.index(found[0]) + 1]
        if found or frame.command != "position":
            runs.append([])
        if frame.command == "position":
            runs[-1].append(frame)
    return [run for run in runs if run]


def check_frames(frames, breaks, settings):
    """Returns the counts, and the largest step in degrees that lost commands left the base."""
    runs = _unbroken_runs(frames, [each for each in breaks if each.time_s >= frames[0].time_s])
    for run in runs:
        assert_within_limits(run if len(run) > 2 else run[:1] * 3, settings)
        assert_within_limits(run[-1:] * 3, settings)
    speed_deg_s, frame_s = settings.limits.velocity_deg_s, 1 / settings.codec().rate_hz
    steps_deg = [0.0]
    for (*_, before), (after, *_) in pairwise(runs):
        if before.phase == after.phase == "engaged" and not _was_down(frames, before, after):
            steps_deg.append(np.degrees(np.linalg.norm((after.commanded - before.commanded)[3:])))
            gap_s = after.time_s - before.time_s + _JITTER_S
            assert steps_deg[-1] <= speed_deg_s * gap_s, "the command jumped"
    counts = {
        "frames received": len(frames),
        "steps over one frame's limit, left by lost commands": sum(
            step > speed_deg_s * frame_s for step in steps_deg
        ),
    }
    return Counter(counts), max(steps_deg)


def _was_down(frames, before, after):
    return any(f.phase != "engaged" for f in frames if before.time_s < f.time_s < after.time_s)


def check_no_process_left(folder, within_s=60):
    """All that a session starts works in its folder. Any that is left is ended."""

    def left():
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                found += [process] if process.cwd() == str(folder) else []
        return found

    deadline_s = time.monotonic() + within_s
    while (processes := left()) and time.monotonic() < deadline_s:
        time.sleep(0.2)
    commands = [process.cmdline() for process in processes]
    for process in processes:
        process.kill()
    assert not commands, f"left behind: {commands}"
