"""Time as an input, so that one loop serves real sessions and instant dry runs."""

import time
from typing import Protocol

POLL_INTERVAL_S = 0.002


class Clock(Protocol):
    is_real: bool

    def now_s(self) -> float: ...

    def advance_towards(self, deadline_s: float) -> None:
        """Let time pass, but not beyond the deadline. May return early, so call it in a loop."""


class RealClock:
    """`time.perf_counter`, which all processes share and the wall clock cannot move."""

    is_real = True

    def now_s(self) -> float:
        return time.perf_counter()

    def advance_towards(self, deadline_s: float) -> None:
        time.sleep(max(0.0, min(POLL_INTERVAL_S, deadline_s - self.now_s())))


class VirtualClock:
    """Jumps to each deadline."""

    is_real = False

    def __init__(self) -> None:
        self._now_s = 0.0

    def now_s(self) -> float:
        return self._now_s

    def advance_towards(self, deadline_s: float) -> None:
        self._now_s = max(self._now_s, deadline_s)
