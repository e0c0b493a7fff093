"""Trials on a platform: when to return, when to re-centre, and what was delivered."""

import math

import numpy as np

from limen.core.devices import Presenter, Setup, Waiter
from limen.core.draws import Draws
from limen.core.errors import DeviceFault
from limen.core.stimuli.motion import Motion
from limen.core.trial import Delivery, Details, Trial
from limen.hardware.motion import NEUTRAL, TILT, YAW, Floats, trajectories
from limen.hardware.motion.delivered import measure
from limen.hardware.motion.drive import Drive
from limen.hardware.motion.mechanism import Mechanism, Refused, Trajectory


class PlatformPresenter(Presenter):
    def __init__(self, mechanism: Mechanism, drive: Drive, setup: Setup) -> None:
        self.needs_engage = drive.needs_engage
        self._mechanism = mechanism
        self._drive = drive
        self._setup = setup
        self._planned: dict[tuple[int, str, float, bytes], Trajectory] = {}
        # Where to go back to after the answer, and how slowly.
        self._due_return: tuple[Floats, float] | None = None
        # True from the start of a return until its end, so also after one that was cut short.
        self._astray = False

    def engage(self, wait: Waiter) -> None:
        self._astray, self._due_return = True, None
        self._drive.engage(wait)
        try:
            trajectories.glide(self._mechanism, self._drive.held_pose(), NEUTRAL)
        except Refused:  # it was found outside our limits; the machine knows its own way down
            self._drive.engage(wait, from_parked=True)
        self.recentre(wait)

    def needs_recentring(self, trial: Trial) -> bool:
        here = self._drive.held_pose()
        if not here.any():
            return False
        if self._astray or self._due_return or here[TILT].any():
            return True
        order_matters = self._motion(trial).is_tilt and here[YAW]
        if order_matters and self._mechanism.stated_rotation_order is None:
            return True
        try:
            for signed_level in (-trial.stimulus, trial.stimulus):
                self._plan(trial, signed_level)
        except Refused:
            return True
        return False

    def recentre(self, wait: Waiter) -> None:
        self._glide_to(NEUTRAL, 0, wait)

    def prepare(self, trial: Trial) -> None:
        self._trajectory(trial)

    def present(self, trial: Trial, onset_s: float, wait: Waiter) -> Delivery:
        motion, trajectory = self._motion(trial), self._trajectory(trial)
        self._astray = False
        self._due_return = (trajectory.head[0], motion.return_s) if motion.return_s else None
        played = self._drive.play(trajectory, onset_s, wait, mark=True)
        timing = played.onset_s, played.rest_s - played.onset_s
        if played.feedback is None:
            return Delivery(*timing, trial.stimulus)
        seen = measure(self._mechanism, motion, trial.stimulus, trajectory.head[0], played.feedback)
        details = seen.details | {"send_late_ms": round(1e3 * played.worst_lateness_s, 2)}
        if seen.stimulus is None:
            return Delivery(*timing, trial.stimulus, "commanded", details, seen.traces)
        return Delivery(*timing, seen.stimulus, "measured", details, seen.traces)

    def settle(self, wait: Waiter) -> bool:
        if self._due_return is None:
            return False
        self._glide_to(*self._due_return, wait)
        return True

    def _glide_to(self, pose: Floats, at_least_s: float, wait: Waiter) -> None:
        self._astray, self._due_return = True, None
        here = self._drive.held_pose()
        if not np.array_equal(here, pose):
            try:
                glide = trajectories.glide(self._mechanism, here, pose, at_least_s)
            except Refused as refusal:
                raise DeviceFault(f"The platform's return was refused: {refusal}.") from None
            self._drive.play(glide, self._setup.clock.now_s(), wait, mark=False)
        self._astray = False

    def _motion(self, trial: Trial) -> Motion:
        motion = self._setup.demands[trial.condition].stimulus
        assert isinstance(motion, Motion)
        return motion

    def _trajectory(self, trial: Trial) -> Trajectory:
        try:
            return self._plan(trial, trial.stimulus)
        except Refused as refusal:
            stimulus = f"{trial.stimulus:g} {trial.unit}"
            raise DeviceFault(f"A stimulus of {stimulus} was refused: {refusal}.") from None

    def _plan(self, trial: Trial, signed_level: float) -> Trajectory:
        """Checked from where the platform stands now. Keeps this trial's two directions."""
        here = self._drive.held_pose()
        key = trial.attempt, trial.condition, signed_level, here.tobytes()
        if key not in self._planned:
            seed = Draws(self._setup.seed, "vibration", trial.attempt).bits()
            planned = trajectories.stimulus(
                self._mechanism, self._motion(trial), signed_level, here, seed
            )
            self._planned = dict([*self._planned.items(), (key, planned)][-2:])
        return self._planned[key]

    def tick(self) -> None:
        self._drive.tick()

    def request_stop(self) -> None:
        self._drive.request_stop()

    def halt(self) -> None:
        self._drive.halt()

    def close(self) -> None:
        self._drive.close()

    def status(self) -> Details:
        state, pose = self._drive.observe()
        forward, right, down, roll, pitch, yaw = pose.tolist()
        position = {
            "forward_cm": 100 * forward,
            "right_cm": 100 * right,
            "up_cm": -100 * down,
            "roll_deg": math.degrees(roll),
            "pitch_deg": math.degrees(pitch),
            "yaw_deg": math.degrees(yaw),
        }
        return {"state": state} | {key: round(value, 3) + 0.0 for key, value in position.items()}
