"""Shows each stimulus for whole frames, and between them the fixation mark and the adapter."""

from contextlib import suppress
from math import inf

import numpy as np

from limen.core.devices import Presenter, Responder, Setup, Waiter
from limen.core.draws import Draws
from limen.core.errors import DeviceFault
from limen.core.stimuli._visual import Visual
from limen.core.stimuli.grating import Grating
from limen.core.trial import Delivery, Details, Trial
from limen.hardware.vision import refresh
from limen.hardware.vision.answers import WindowResponder
from limen.hardware.vision.images import grating_patch, stimulus_patch
from limen.hardware.vision.monitor import Monitor
from limen.hardware.vision.scene import (
    Box,
    Patch,
    Scene,
    Surface,
    fixation,
    photodiode,
    stimulus_scene,
)

_ADAPTER_PHASES = (0, 0.5, 0.25, 0.75)  # they sum to a blank, so no afterimage builds up
_LEAD_FRAMES = 4.5  # flipping starts this early, to fall into step with the screen
_REDRAW_S = 1.0  # in case another window has passed over ours


class TopUp:
    """One block's adapter. It keeps to the schedule, however late the answers come."""

    def __init__(self, grating: Grating, phases: list[Patch], start_s: float) -> None:
        assert grating.adapter is not None
        self._settings = grating.adapter
        self._phases = phases
        self._start_s = self._on_s = start_s
        self._off_s = inf

    def expect_test(self, planned_time_s: float) -> None:
        self._off_s = self._start_s + planned_time_s - self._settings.gap_s

    def resume_after(self, offset_s: float) -> None:
        self._on_s = offset_s + self._settings.gap_s

    def scene(self, time_s: float) -> list[Patch]:
        if not self._on_s <= time_s < self._off_s:
            return []
        step = int((time_s - self._start_s) * self._settings.phase_steps_hz)
        return [self._phases[step % len(self._phases)]]


class DisplayPresenter(Presenter):
    """`has_vsync` is false where the clock paces the flips."""

    def __init__(self, monitor: Monitor, setup: Setup, surface: Surface, has_vsync: bool) -> None:
        self._monitor, self._setup, self._surface = monitor, setup, surface
        self._has_vsync = has_vsync
        self._frame_s = 1 / monitor.refresh_hz
        self._responder: WindowResponder | None = None
        self._top_up: TopUp | None = None
        self._fixation: list[Box] = []
        self._test: tuple[Scene, Details] = [], {}
        self._shown: Scene | None = None
        self._shown_s = -inf
        self._is_presenting = False
        self._is_closed_by_user = False
        self._dropped_frames = 0
        adapters = {demand.stimulus.between_trials for demand in setup.demands.values()}
        self._phases = {
            adapter: [grating_patch(monitor, adapter, 0, phase) for phase in _ADAPTER_PHASES]
            for adapter in adapters
            if isinstance(adapter, Grating)
        }
        for patches in self._phases.values():
            surface.load(patches)
        surface.show_pointer(False)

    def own_responder(self) -> Responder:
        self._responder = WindowResponder(self._monitor, self._setup.clock, self._take_inputs)
        return self._responder

    def begin_block(self, conditions: tuple[str, ...], start_s: float) -> None:
        stimulus = self._stimulus(conditions[0])
        self._fixation = fixation(self._monitor, stimulus.fixation_deg)
        if isinstance(stimulus, Grating) and (adapter := stimulus.between_trials):
            self._top_up = TopUp(stimulus, self._phases[adapter], start_s)
        self._redraw()

    def end_block(self) -> None:
        self._top_up, self._fixation = None, []
        self._redraw()

    def prepare(self, trial: Trial) -> None:
        rng = np.random.default_rng(Draws(self._setup.seed, "image", trial.attempt).bits())
        stimulus = self._stimulus(trial.condition)
        patch, details = stimulus_patch(self._monitor, stimulus, trial.level, trial.side, rng)
        self._test = stimulus_scene(self._monitor, stimulus, patch), details
        self._surface.load(self._test[0])
        if self._top_up:
            self._top_up.expect_test(trial.planned_time_s)

    def present(self, trial: Trial, onset_s: float, wait: Waiter) -> Delivery:
        wait.until(onset_s - _LEAD_FRAMES * self._frame_s)
        frames = self._monitor.frames(self._stimulus(trial.condition).duration_s)
        self._is_presenting = True
        try:
            lead_s = [self._flip(self._scene())]
            while lead_s[-1] + 1.5 * self._frame_s < onset_s:
                lead_s.append(self._flip(self._scene()))
            flips_s = self._flash(trial, frames, wait)
        finally:
            self._is_presenting = False
        self._check_rate(lead_s + flips_s)
        dropped = refresh.dropped_frames(flips_s, self._monitor.refresh_hz)
        self._dropped_frames += dropped
        # A flip's time stamp precedes the light by the screen's own lag: it is not a measurement.
        source = "software flip time" if self._has_vsync else "software clock, no vsync"
        timing: Details = {"frames": frames, "dropped_frames": dropped, "onset_source": source}
        return Delivery(
            flips_s[0],
            round(flips_s[-1] - flips_s[0], 6),
            trial.stimulus,
            details=timing | self._test[1],
            traces={"flip_times_s": [round(flip_s - flips_s[0], 6) for flip_s in flips_s]},
        )

    def _flash(self, trial: Trial, frames: int, wait: Waiter) -> list[float]:
        """The times of the test's flips, and last of the one that removed it."""
        flips_s = [self._flip(self._test[0])]
        wait.mark_onset()
        # By time and not by count, so that a dropped frame does not lengthen the stimulus.
        while round((flips_s[-1] - flips_s[0]) / self._frame_s) + 1 < frames:
            wait.until(-inf)
            flips_s.append(self._flip(self._test[0]))
        if self._top_up:
            period_s = self._setup.demands[trial.condition].period_s or inf
            self._top_up.resume_after(flips_s[-1] + self._frame_s / 2)
            self._top_up.expect_test(trial.planned_time_s + period_s)
        return [*flips_s, self._flip(self._scene())]

    def _check_rate(self, flips_s: list[float]) -> None:
        stated_hz = self._monitor.refresh_hz
        if self._has_vsync and (rate_hz := refresh.other_rate_hz(flips_s, stated_hz)):
            raise DeviceFault(
                f"The screen ran at {rate_hz:.1f} Hz, not the rig's {stated_hz:g} Hz. "
                "Check its mode, and close other programs."
            )

    def tick(self) -> None:
        self._take_inputs()
        if self._is_closed_by_user:
            self._is_closed_by_user = False
            raise DeviceFault("Escape was pressed in the subject's window.", fatal=True)
        if not self._is_presenting:
            self._redraw()

    def halt(self) -> None:
        with suppress(Exception):  # the window may be what failed
            self._redraw()

    def status(self) -> Details:
        return {"dropped_frames": self._dropped_frames}

    def close(self) -> None:
        self._surface.close()

    def _take_inputs(self) -> None:
        for given in self._surface.inputs():
            if given == "escape":
                self._is_closed_by_user = True
            elif self._responder:
                self._responder.take(given)

    def _stimulus(self, condition: str) -> Visual:
        stimulus = self._setup.demands[condition].stimulus
        assert isinstance(stimulus, Visual)
        return stimulus

    def _scene(self) -> Scene:
        """For the coming refresh."""
        time_s = self._setup.clock.now_s() + self._frame_s * 0.75
        return [
            *(self._top_up.scene(time_s) if self._top_up else ()),
            *self._fixation,
            *(self._responder.scene() if self._responder else ()),
            *photodiode(self._monitor, is_lit=False),
        ]

    def _redraw(self) -> None:
        scene = self._scene()
        if scene != self._shown or self._setup.clock.now_s() > self._shown_s + _REDRAW_S:
            self._surface.show_pointer(bool(self._responder and self._responder.wants_pointer))
            self._flip(scene)

    def _flip(self, scene: Scene) -> float:
        self._shown, self._shown_s = scene, self._surface.flip(scene)
        return self._shown_s
