"""An ideal screen, which takes whole frames and draws nothing."""

from limen.core.devices import Presenter, Setup, Waiter
from limen.core.trial import Delivery, Details, Trial
from limen.hardware.vision.monitor import Monitor


class SimulatedDisplay(Presenter):
    def __init__(self, monitor: Monitor, setup: Setup) -> None:
        self._monitor = monitor
        self._setup = setup

    def present(self, trial: Trial, onset_s: float, wait: Waiter) -> Delivery:
        frames = self._monitor.frames(self._setup.demands[trial.condition].stimulus.length_s)
        duration_s = frames / self._monitor.refresh_hz
        wait.until(onset_s)
        wait.mark_onset()
        wait.until(onset_s + duration_s)
        details: Details = {"frames": frames, "dropped_frames": 0, "onset_source": "simulated"}
        return Delivery(onset_s, duration_s, trial.stimulus, details=details)
