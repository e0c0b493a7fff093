"""The session's side of a MOOG base: it gives orders, and keeps the heartbeat."""

import math
import time
from collections.abc import Callable
from contextlib import suppress

import numpy as np
from filelock import Timeout

from limen.core.clock import POLL_INTERVAL_S
from limen.core.devices import Waiter
from limen.core.errors import DeviceFault, Interrupted
from limen.hardware.moog.messages import (
    Beat,
    Engage,
    Halt,
    Play,
    Snapshot,
    Stop,
)
from limen.hardware.moog.stream_process import LONGEST_CLOSE_S, StreamProcess
from limen.hardware.moog.streamer import Job
from limen.hardware.moog.timing import SendTiming
from limen.hardware.motion import NEUTRAL, Floats
from limen.hardware.motion.drive import Drive, Feedback, Playback
from limen.hardware.motion.mechanism import Trajectory
from limen.hardware.terminal import say

BEAT_INTERVAL_S = 0.05
FIRST_REPLY_S = 5
_START_UP_S = 60
_STREAM_SILENCE_S = 3


class MoogDrive(Drive):
    needs_engage = True

    def __init__(self, job: Job, no_reply_remedy: str) -> None:
        self._job = job
        self._no_reply_remedy = no_reply_remedy
        self._orders = self._engage_order = 0
        self._beat_s = 0.0
        self._lock = job.claim.session_lock()
        try:
            self._lock.acquire(timeout=0)
        except Timeout:
            raise DeviceFault(
                f"Another limen is using the base at {job.claim.address}. End that one first."
            ) from None
        try:
            self._connect(lambda: time.sleep(POLL_INTERVAL_S))
        except BaseException:
            self._lock.release()
            raise

    def _connect(self, pause: Callable[[], None]) -> None:
        self._await_old_stream(pause)
        stream = StreamProcess(self._job)
        try:
            deadline_s = time.perf_counter() + _START_UP_S
            while not (stream.snapshot and stream.snapshot.reply):
                if stream.snapshot:
                    deadline_s = min(deadline_s, time.perf_counter() + FIRST_REPLY_S)
                if stream.ending or time.perf_counter() > deadline_s:
                    raise DeviceFault(stream.ending or self._no_reply(stream.snapshot))
                pause()
        except BaseException:
            stream.close()
            raise
        self._stream = stream

    def _await_old_stream(self, pause: Callable[[], None]) -> None:
        lock, deadline_s = self._job.claim.stream_lock(), None
        while True:
            with suppress(Timeout), lock.acquire(timeout=0):
                return
            if deadline_s is None:
                say("An earlier session's stream is still parking the base. Waiting for it.")
                deadline_s = time.perf_counter() + LONGEST_CLOSE_S
            if time.perf_counter() > deadline_s:
                raise DeviceFault(
                    "The earlier stream did not end. Park the base, and end that process."
                )
            pause()

    def _no_reply(self, snapshot: Snapshot | None) -> str:
        address = self._job.claim.address
        if snapshot and snapshot.raw_reply:
            return (
                f"The base at {address} answers, but not as this rig expects "
                f"({snapshot.raw_reply[:68].hex(' ')}). Check platform.interface and any base_id."
            )
        return f"No reply from the base at {address}. {self._no_reply_remedy}"

    @property
    def snapshot(self) -> Snapshot:
        assert self._stream.snapshot
        return self._stream.snapshot

    @property
    def timing(self) -> SendTiming | None:
        """Of the whole stream, once it is closed."""
        return self._stream.timing

    def tick(self) -> None:
        now_s = time.perf_counter()
        has_stalled = now_s - self._beat_s > _STREAM_SILENCE_S / 3
        if has_stalled:  # our own stall must not be taken for the stream's
            self._stream.heard_s = now_s
        is_silent = now_s - self._stream.heard_s > _STREAM_SILENCE_S
        if now_s - self._beat_s > BEAT_INTERVAL_S:
            self._beat_s = now_s
            if not is_silent:
                self._stream.send(Beat())
        if self._engage_order < 0:  # a new stream is being started
            return
        snapshot = self.snapshot
        if self._stream.ending or is_silent:
            raise DeviceFault(self._stream.ending or "The platform's stream has hung.")
        if snapshot.fault and snapshot.accepted >= self._engage_order:
            raise DeviceFault(snapshot.fault)

    def _next_number(self) -> int:
        self._orders += 1
        return self._orders

    def _await(self, number: int, wait: Waiter) -> None:
        while self.snapshot.finished < number:
            wait.until(time.perf_counter() + POLL_INTERVAL_S)
        wait.until(0)  # a fault or a stop may be what finished it

    def engage(self, wait: Waiter, *, from_parked: bool = False) -> None:
        if self._stream.ending:
            self._stream.close()
            self._engage_order = -1
            try:
                self._connect(lambda: wait.until(time.perf_counter() + POLL_INTERVAL_S))
            finally:
                self._engage_order = 0
        self._engage_order = self._next_number()
        self._stream.send(Engage(self._engage_order, from_parked))
        self._await(self._engage_order, wait)
        if not self.snapshot.is_armed:
            raise Interrupted

    def held_pose(self) -> Floats:
        """Rid of the 1e-16 that a pose picks up on its way from the base's axes."""
        pose: Floats = np.where(abs(self.snapshot.head) < 1e-12, 0, self.snapshot.head)
        return pose

    def play(self, trajectory: Trajectory, onset_s: float, wait: Waiter, *, mark: bool) -> Playback:
        wait.until(0)
        if not self.snapshot.is_armed:
            raise DeviceFault("The platform is not engaged.")
        # On the stream's own grid of frames, so that the marker goes out with the first of them.
        frame_s, rate_hz = self.snapshot.frame_s, self._job.codec.rate_hz
        onset_s = frame_s + math.ceil((onset_s - frame_s) * rate_hz) / rate_hz
        number = self._next_number()
        self._stream.send(Play(number, trajectory, onset_s))
        wait.until(onset_s)
        if mark:
            wait.mark_onset()
        self._await(number, wait)
        recording = self._stream.recordings.pop(number, None)
        if recording is None:
            raise Interrupted
        sent_s = recording.sent_s
        late_s = sent_s - onset_s - np.arange(len(sent_s)) / rate_hz
        feedback = Feedback(
            self._job.watch.kind, recording.feedback_s - sent_s[0], recording.feedback
        )
        return Playback(float(sent_s[0]), recording.rest_s, feedback, float(late_s.max()))

    def request_stop(self) -> None:
        self._stream.send(Stop())

    def halt(self) -> None:
        stream, number = self._stream, self._next_number()
        stream.send(Halt(number))
        while self.snapshot.finished < number and not stream.ending:
            with suppress(DeviceFault):
                self.tick()
            if time.perf_counter() - stream.heard_s > _STREAM_SILENCE_S:
                break
            time.sleep(POLL_INTERVAL_S)
        stream.recordings.clear()

    def observe(self) -> tuple[str, Floats]:
        snapshot = self.snapshot
        state = "fault" if self._stream.ending else snapshot.state
        if self._job.codec.reports_pose and snapshot.reply and snapshot.reply.feedback:
            return state, self._job.mechanism.head_poses(np.array(snapshot.reply.feedback))
        if state == "parked":
            return state, self._job.mechanism.head_poses(NEUTRAL)
        return state, snapshot.head

    def close(self) -> None:
        if self.snapshot.state not in ("parked", "fault") and not self._stream.ending:
            say("Parking the platform. The subject should stay seated until it is down.")
        self._stream.close()
        if self._stream.timing is None:  # it died, so a new one must see the base down
            with suppress(DeviceFault):
                self._connect(lambda: time.sleep(POLL_INTERVAL_S))
                self._stream.close()
                self._stream.timing = None  # not the session's
        if self._job.claim.left_up_path.exists():
            say("The platform was not seen to park. Check that it is down before anyone gets off.")
        self._lock.release()
        if self._engage_order and self.timing:
            say(f"Platform: {self.timing.describe()}")
