"""What plays trajectories: a real base, or an ideal one."""

import threading
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Literal

from limen.core.clock import Clock
from limen.core.devices import Device, Waiter
from limen.core.errors import Interrupted
from limen.hardware.motion import NEUTRAL, Floats, trajectories
from limen.hardware.motion.mechanism import Mechanism, Trajectory

# Counts are actuator positions on an unknown scale.
FeedbackKind = Literal["pose", "lengths", "counts"]


@dataclass(frozen=True)
class Feedback:
    kind: FeedbackKind
    times_s: Floats  # since the onset
    values: Floats


@dataclass(frozen=True)
class Playback:
    onset_s: float
    rest_s: float
    feedback: Feedback | None = None
    worst_lateness_s: float = 0.0  # of any frame


class Drive(Device, ABC):
    needs_engage = False

    def engage(self, wait: Waiter, *, from_parked: bool = False) -> None:
        """Clear any fault and power up, ending at rest. If asked, park first."""

    @abstractmethod
    def held_pose(self) -> Floats:
        """The head pose being commanded at rest, from which the next trajectory must start."""

    @abstractmethod
    def play(self, trajectory: Trajectory, onset_s: float, wait: Waiter, *, mark: bool) -> Playback:
        """Return at rest. `mark` asks for the onset marker."""

    @abstractmethod
    def request_stop(self) -> None:
        """Brake, and start nothing until `halt`. Any thread may call this."""

    @abstractmethod
    def halt(self) -> None:
        """Brake, and return at rest."""

    @abstractmethod
    def observe(self) -> tuple[str, Floats]:
        """The state in a word or two, and the head pose now. Any thread may call this."""


class IdealDrive(Drive):
    """Is exactly where the trajectory says, on a real or a virtual clock."""

    def __init__(self, mechanism: Mechanism, clock: Clock) -> None:
        self._mechanism = mechanism
        self._clock = clock
        self._lock = threading.RLock()
        self._trajectory = mechanism.checked(NEUTRAL[None])
        self._onset_s = clock.now_s()
        self._stopping = False

    def _frame(self) -> int:
        last = len(self._trajectory.head) - 1
        if self._clock.now_s() >= self._end_s():
            return last
        return int((self._clock.now_s() - self._onset_s) * self._mechanism.rate_hz)

    def _end_s(self) -> float:
        return self._onset_s + (len(self._trajectory.head) - 1) / self._mechanism.rate_hz

    def held_pose(self) -> Floats:
        pose: Floats = self._trajectory.head[-1]
        return pose

    def play(self, trajectory: Trajectory, onset_s: float, wait: Waiter, *, mark: bool) -> Playback:
        wait.until(onset_s)
        with self._lock:
            if self._stopping:
                raise Interrupted
            self._trajectory, self._onset_s = trajectory, self._clock.now_s()
            playback = Playback(self._onset_s, self._end_s())
        if mark:
            wait.mark_onset()
        wait.until(playback.rest_s)
        if self._stopping:
            raise Interrupted
        return playback

    def request_stop(self) -> None:
        with self._lock:
            if not self._stopping:
                self._trajectory = trajectories.stop(
                    self._mechanism, self._trajectory, self._frame()
                )
                self._onset_s = self._clock.now_s()
            self._stopping = True

    def halt(self) -> None:
        self.request_stop()
        while self._clock.now_s() < self._end_s():
            self._clock.advance_towards(self._end_s())
        self._stopping = False

    def observe(self) -> tuple[str, Floats]:
        with self._lock:
            moving = "braking" if self._stopping else "moving"
            state = moving if self._clock.now_s() < self._end_s() else "ready"
            return state, self._trajectory.head[self._frame()]
