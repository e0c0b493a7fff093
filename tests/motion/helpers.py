"""Stand-ins for the trial loop."""

from limen.core.devices import Demand, Setup
from limen.core.errors import Interrupted
from limen.core.stimuli.motion import Motion
from limen.core.trial import Scale, Trial


def motion(axis="yaw", **keys):
    units = {"heading": "deg"} | dict.fromkeys(
        ("surge", "lateral", "vertical", "translation"), "cm/s"
    )
    timing = {} if "duration_s" in keys else {"frequency_hz": 1}
    return Motion(kind="motion", axis=axis, **({"unit": units.get(axis, "deg/s")} | timing | keys))


def setup(clock, **motions):
    return Setup(clock, {name: Demand(each, 0.1, 1) for name, each in motions.items()}, seed=1)


def trial(condition, stimulus, attempt=1):
    side = 1 if stimulus > 0 else -1
    return Trial(
        attempt, attempt, 1, "test", condition, abs(stimulus), side, stimulus, "", Scale("none"), 0
    )


class Wait:
    """Lets time pass in small steps, and presses stop at `stop_s`."""

    def __init__(self, clock, device, stop_s=float("inf")):
        self.clock, self.device, self.stop_s = clock, device, stop_s
        self.onsets_s = []
        self.statuses = []

    def until(self, deadline_s):
        while True:
            self.device.tick()
            if hasattr(self.device, "status"):
                self.statuses.append(self.device.status())
            if self.clock.now_s() >= self.stop_s:
                self.stop_s = float("inf")
                self.device.request_stop()
                raise Interrupted
            if self.clock.now_s() >= deadline_s:
                return
            self.clock.advance_towards(min(deadline_s, self.clock.now_s() + 0.05))

    def mark_onset(self):
        self.onsets_s.append(self.clock.now_s())
