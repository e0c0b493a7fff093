"""Sending on absolute deadlines, and keeping count of how well that went."""

import os
import sys
import time
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

# After a shorter stall, the frames that are due go out at once, which the drives smooth over.
# After a longer one the schedule slips. A frame is never skipped, as that would be a jump.
LONGEST_CATCH_UP_S = 0.05
_BIN_S, _BINS = 1e-5, 10_000


@dataclass(frozen=True)
class SendTiming:
    frames: int
    median_ms: float  # of lateness
    p99_ms: float
    worst_ms: float
    longest_gap_ms: float
    has_priority: bool

    def describe(self) -> str:
        return (
            f"{self.frames} frames were sent a median of {self.median_ms:g} ms late, 99% within "
            f"{self.p99_ms:g} ms and all within {self.worst_ms:g} ms; the longest gap was "
            f"{self.longest_gap_ms:g} ms."
        )


def ask_for_priority() -> bool:
    """Real-time scheduling for this thread and those that it starts, where Linux allows it."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(10))
            return True
    return False


class Metronome:
    def __init__(self, rate_hz: float, *, has_priority: bool) -> None:
        self._period_s = 1 / rate_hz
        self._has_priority = has_priority
        self._start_s, self._frames = time.perf_counter(), 0
        self._deadline_s = self._sent_s = self._start_s + self._period_s
        self._late_counts = [0] * _BINS  # so that memory does not grow with the session
        self._worst_s = self._longest_gap_s = 0.0

    def wait(self) -> float:
        """Sleep until the next frame is due, and return that time."""
        self._frames += 1
        self._deadline_s = self._start_s + self._frames * self._period_s
        if (early_s := self._deadline_s - time.perf_counter()) > 0:
            time.sleep(early_s)
        return self._deadline_s

    def note_sent(self) -> float:
        sent_s = time.perf_counter()
        late_s = max(sent_s - self._deadline_s, 0)
        self._late_counts[min(int(late_s / _BIN_S), _BINS - 1)] += 1
        self._worst_s = max(self._worst_s, late_s)
        self._longest_gap_s = max(self._longest_gap_s, sent_s - self._sent_s)
        self._sent_s = sent_s
        if late_s > LONGEST_CATCH_UP_S:  # by whole frames, so that planned onsets stay on a frame
            self._frames += int(late_s / self._period_s)
        return sent_s

    def summary(self) -> SendTiming:
        totals = np.cumsum(self._late_counts)
        median_s, p99_s = (np.searchsorted(totals, np.array([0.5, 0.99]) * totals[-1]) + 1) * _BIN_S
        figures_s = median_s, p99_s, self._worst_s, self._longest_gap_s
        median, p99, worst, gap = (round(1e3 * float(each), 2) for each in figures_s)
        return SendTiming(int(totals[-1]), median, p99, worst, gap, self._has_priority)
