"""The pilot and the emulated base, wired together frame by frame on a fake clock."""

import numpy as np

from limen.core.errors import DeviceFault, Interrupted
from limen.hardware.moog import messages
from limen.hardware.moog.emulator.base import Base, Behaviour
from limen.hardware.moog.pilot import Pilot
from limen.hardware.motion.drive import Drive, Feedback, Playback
from limen.hardware.motion.presenter import PlatformPresenter
from limen.hardware.platforms.moog import MoogPlatform
from limen.hardware.rig import load_rig
from tests.motion.helpers import setup

INTERFACES = ("legacy", "current", "serial")


def moog(interface="legacy", **keys):
    bundled = load_rig(f"moog-{interface}").platform.model_dump(mode="json")
    return MoogPlatform.model_validate(bundled | keys)


def assert_within_limits(frames, settings):
    """Every frame that an engaged base was sent, judged from its bytes alone."""
    mechanism, limits = settings.mechanism(), settings.limits
    is_engaged = np.array([frame.phase == "engaged" for frame in frames])
    poses = np.array([frame.commanded for frame in frames])
    for run in np.split(np.arange(len(frames)), np.flatnonzero(np.diff(is_engaged)) + 1):
        if not is_engaged[run[0]] or len(run) < 3:
            continue
        for order, linear, angular in (
            (1, limits.velocity_m_s, limits.velocity_deg_s),
            (2, limits.acceleration_m_s2, limits.acceleration_deg_s2),
        ):
            rates = np.diff(poses[run], order, axis=0) * mechanism.rate_hz**order
            assert np.linalg.norm(rates[:, :3], axis=1).max() <= linear
            assert np.degrees(np.linalg.norm(rates[:, 3:], axis=1)).max() <= angular
        legs_m = mechanism.legs_m(poses[run])
        assert settings.geometry.shortest_leg_m <= legs_m.min()
        assert legs_m.max() <= settings.geometry.longest_leg_m
        tilts = np.arccos(np.cos(poses[run, 3]) * np.cos(poses[run, 4]))
        if settings.rotation_order in (None, "zyx"):
            assert np.degrees(tilts.max()) <= limits.tilt_deg + 0.003  # a serial count or two


def leave_engaged(base, pose):
    """As another program might have left it."""
    base.phase, base._in_dof_mode, base._heard_s = "engaged", True, np.inf
    base._target = base._lagged = base.actual = np.array(pose)


class Bench(Drive):
    """A drive, a clock and a waiter in one. `at(time_s, action)` plans an event."""

    needs_engage = True
    is_real = False

    def __init__(self, settings, base_settings=None, found_at=None, left_up=False, **behaviour):
        self.settings, self.frames, self.sent = settings, [], []
        behaviour = Behaviour(**({"rise_s": 0.3} | behaviour))
        self.base = Base(base_settings or settings, behaviour, self.frames.append)
        if found_at is not None:
            leave_engaged(self.base, found_at)
        job = settings.job()
        self.pilot = Pilot(job.mechanism, job.codec, job.watch, job.patience, left_up=left_up)
        self.snapshot = self.pilot.snapshot()
        self.is_beating, self.tamper = True, lambda reply: reply
        self._rate_hz, self._count, self._number = job.codec.rate_hz, 0, 0
        self._replies, self._events, self._recording = [], [], None
        self._is_stopped = False
        self.run(0.05)

    def presenter(self, **motions):
        return PlatformPresenter(self.settings.mechanism(), self, setup(self, **motions))

    def now_s(self):
        return self._count / self._rate_hz

    def at(self, time_s, action):
        self._events.append((time_s, action))

    def step(self):
        self._count += 1
        for event in [event for event in self._events if event[0] <= self.now_s()]:
            self._events.remove(event)
            event[1]()
        self.pilot.receive(self._replies)
        if self.is_beating:
            self.pilot.obey(messages.Beat())
        self.sent.append(self.pilot.next_frame(self.now_s()))
        self.pilot.note_sent(self.now_s())
        reply = self.base.answer(self.sent[-1], self.now_s())
        self._replies = [self.tamper(reply)] if reply else []
        self.snapshot = self.pilot.snapshot()
        self._recording = self.snapshot.recording or self._recording

    def run(self, duration_s):
        for _ in range(round(duration_s * self._rate_hz)):
            self.step()

    def commands(self, since_s=0):
        return {frame.command for frame in self.frames if frame.time_s > since_s}

    def until(self, deadline_s):
        while True:
            self.step()
            self.tick()
            if self._is_stopped:
                raise Interrupted
            if self.now_s() >= deadline_s:
                return

    def mark_onset(self):
        pass

    def tick(self):
        if self.snapshot.fault:
            raise DeviceFault(self.snapshot.fault)

    def _order(self, kind, *arguments, wait=None):
        self._number += 1
        self.pilot.obey(kind(self._number, *arguments))
        while self.snapshot.finished < self._number:
            wait.until(0) if wait else self.step()

    def engage(self, wait, *, from_parked=False):
        self._order(messages.Engage, from_parked, wait=self)

    def held_pose(self):
        return self.snapshot.head

    def play(self, trajectory, onset_s, wait, *, mark):
        self._recording = None
        self._order(messages.Play, trajectory, min(onset_s, self.now_s() + 0.1), wait=self)
        if self._recording is None:
            raise Interrupted
        played, onset_s = self._recording, self._recording.sent_s[0]
        feedback = Feedback(self.settings.feedback, played.feedback_s - onset_s, played.feedback)
        return Playback(onset_s, played.rest_s, feedback)

    def request_stop(self):
        self._is_stopped = True
        self.pilot.obey(messages.Stop())

    def halt(self):
        self._is_stopped = False
        self._order(messages.Halt)

    def observe(self):
        return self.snapshot.state, self.snapshot.head

    def close(self):
        self.pilot.obey(messages.Close())
        while not self.pilot.has_closed:
            self.step()
