"""A real screen, through PsychoPy."""

from typing import Annotated

from pydantic import Field

from limen.core.clock import Clock, RealClock
from limen.core.devices import Finding, Presenter, Setup
from limen.core.errors import InputError
from limen.hardware.vision import refresh
from limen.hardware.vision.presenter import DisplayPresenter
from limen.hardware.vision.scene import Surface
from limen.hardware.vision.settings import DisplaySettings
from limen.hardware.vision.window import PsychopyWindow


class PsychopySettings(DisplaySettings):
    screen: Annotated[int, Field(ge=0)] = 0
    fullscreen: bool = True
    vsync: bool = True  # false is for rehearsal: the clock paces the frames

    @property
    def is_simulated(self) -> bool:
        return not self.vsync

    def open(self, setup: Setup) -> Presenter:
        return DisplayPresenter(self, setup, self._checked_window(setup.clock), self.vsync)

    def check_link(self) -> list[Finding]:
        try:
            self._checked_window(RealClock()).close()
        except InputError as error:
            message, _, remedy = str(error).rpartition(". ")
            return [Finding("failure", f"{message}.", remedy)]
        opened = f"A window of {self.size_px[0]} × {self.size_px[1]} pixels opens"
        if self.vsync:
            return [Finding("ok", f"{opened}, and refreshes at {self.refresh_hz:g} Hz.")]
        message = f"{opened}, but without vsync its sessions are marked simulated."
        return [Finding("warning", message, "For real data, remove 'vsync: false'.")]

    def _checked_window(self, clock: Clock) -> Surface:
        window = PsychopyWindow(
            self, clock, screen=self.screen, fullscreen=self.fullscreen, vsync=self.vsync
        )
        if problem := self.problem_with(window, window.size_px):
            window.close()
            raise InputError(problem)
        return window

    def problem_with(self, surface: Surface, size_px: tuple[int, ...]) -> str | None:
        if size_px != self.size_px:
            return (
                f"The window has {size_px[0]} × {size_px[1]} pixels, and the rig says "
                f"{self.size_px[0]} × {self.size_px[1]}, so every angle would be wrong. "
                "Change the screen's mode, or correct display.size_px."
            )
        rate_hz = refresh.measure_hz(surface) if self.vsync else self.refresh_hz
        if abs(rate_hz / self.refresh_hz - 1) > refresh.RATE_TOLERANCE:
            return (
                f"The screen's refresh rate measures {rate_hz:.1f} Hz, and the rig says "
                f"{self.refresh_hz:g} Hz, so every duration would be wrong. Change the screen's "
                "mode and turn on vertical sync, or correct display.refresh_hz; to rehearse on "
                "a virtual screen, add 'vsync: false'."
            )
        return None


SETTINGS = PsychopySettings
