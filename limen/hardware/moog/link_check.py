"""What `limen check` learns by streaming keep-alive frames to a parked base."""

import time
from collections.abc import Iterator
from contextlib import closing

from limen.core.devices import Finding
from limen.hardware.moog.codecs import POWERED, Reply, State
from limen.hardware.moog.timing import SendTiming
from limen.hardware.platforms.moog import MoogPlatform

LISTEN_S = 2
GOAL_P99_MS = 1
BASE_TIMEOUT_MS = 50  # the only one on record, from a base on the current interface


def check_link(settings: MoogPlatform) -> list[Finding]:
    with closing(settings.connect()) as drive:
        end_s = time.perf_counter() + LISTEN_S
        while time.perf_counter() < end_s:
            drive.tick()
            time.sleep(0.01)
        snapshot = drive.snapshot
    assert snapshot.reply
    where = f"{'An emulator' if settings.is_simulated else 'The base'} at {settings.address}"
    if snapshot.is_silent:
        return [Finding("failure", f"{where} stopped answering.", "Check its power and cable.")]
    findings = [Finding("ok", f"{where} answers on {settings.interface}.")]
    findings += _state(settings, snapshot.reply)
    return [*findings, _timing(drive.timing)] if drive.timing else findings


def _state(settings: MoogPlatform, reply: Reply) -> Iterator[Finding]:
    described = f"It is {reply.describe()}."
    if reply.state in POWERED:
        yield Finding("failure", described, "See what left it up, and check again once it is down.")
    elif reply.state is State.DISABLED:
        yield Finding("failure", described, "Only a power cycle recovers it.")
    elif reply.faults or reply.state is not State.IDLE:
        yield Finding("failure", described, "Remove the cause; 'engage' in a session resets it.")
    elif problem := settings.codec().heave_zero_problem(reply):
        yield Finding("failure", problem)
    else:
        yield Finding("ok", "It is idle, with no faults.")
    if settings.feedback == "counts":
        yield Finding(
            "warning",
            "With feedback in counts, neither straying nor the delivered peak can be measured.",
            "Run 'limen commission', then state feedback: lengths and feedback_m_per_count.",
        )


def _timing(timing: SendTiming) -> Finding:
    message = timing.describe()
    if timing.p99_ms <= GOAL_P99_MS and timing.longest_gap_ms < BASE_TIMEOUT_MS / 2:
        return Finding("ok", message)
    priority = "" if timing.has_priority else " On Linux, allow real-time priority (ulimit -r 10)."
    return Finding(
        "warning", message, f"Close other programs, and turn off power saving.{priority}"
    )
