"""What one frame shows. Positions are in pixels from the screen's centre, with y upward."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

import numpy as np

from limen.core.stimuli._visual import Visual
from limen.hardware.vision.monitor import Greys, Monitor

BLACK, WHITE = 0, 255


@dataclass(frozen=True, eq=False)
class Patch:
    """An image, shown pixel for pixel. Its sides are even."""

    greys: Greys
    x: int
    y: int


class Box(NamedTuple):
    x: int
    y: int
    half_width: int
    half_height: int
    grey: int

    def holds(self, x: float, y: float) -> bool:
        return abs(x - self.x) <= self.half_width and abs(y - self.y) <= self.half_height


class Text(NamedTuple):
    text: str
    x: int
    y: int
    height: int
    grey: int = BLACK


Scene = Sequence[Patch | Box | Text]


class Pointer(NamedTuple):
    action: Literal["press", "drag"]
    x: float
    y: float


Input = str | Pointer  # a key, by its lower-case name, or the mouse


class Surface(Protocol):
    """A window."""

    def load(self, scene: Scene) -> None:
        """Do now whatever is slow about drawing this."""

    def flip(self, scene: Scene) -> float:
        """Show this from the next refresh, wait for that, and return its time."""

    def inputs(self) -> list[Input]:
        """All since the last call, however brief."""

    def show_pointer(self, is_visible: bool) -> None: ...

    def close(self) -> None: ...


def fixation(monitor: Monitor, size_deg: float) -> list[Box]:
    """Black around white, so that it stands out from any grating."""
    half = max(round(size_deg * monitor.px_per_deg / 2), 2)
    return [Box(0, 0, half, half, BLACK), Box(0, 0, half // 2, half // 2, WHITE)] * (size_deg > 0)


def photodiode(monitor: Monitor, is_lit: bool) -> list[Box]:
    if (diode := monitor.photodiode) is None:
        return []
    half = -(-diode.size_px // 2)
    x, y = (pixels // 2 - half for pixels in monitor.size_px)
    x, y = (-x if "left" in diode.corner else x), (y if "top" in diode.corner else -y)
    return [Box(x, y, half, half, WHITE if is_lit else BLACK)]


def stimulus_scene(monitor: Monitor, stimulus: Visual, patch: Patch) -> list[Patch | Box]:
    """Over a central stimulus, the mark would hide a dot or lend a grating an upright edge."""
    mark = fixation(monitor, stimulus.fixation_deg) if any(stimulus.position_deg) else []
    return [patch, *mark, *photodiode(monitor, is_lit=True)]


def compose(monitor: Monitor, scene: Sequence[Patch | Box]) -> Greys:
    """The whole screen, as a window shows it."""
    width, height = monitor.size_px
    frame = np.full((height, width), monitor.background, np.uint8)
    for item in scene:
        if isinstance(item, Patch):
            greys = item.greys
        else:
            greys = np.full((2 * item.half_height, 2 * item.half_width), item.grey, np.uint8)
        top, left = (height - len(greys)) // 2 - item.y, (width - greys.shape[1]) // 2 + item.x
        shown = greys[max(-top, 0) : height - top, max(-left, 0) : width - left]
        frame[max(top, 0) :, max(left, 0) :][: len(shown), : shown.shape[1]] = shown
    return frame
