"""Each stimulus as an image, gamma-corrected here so that no graphics driver has to be trusted."""

from math import ceil, cos, radians, sin, tau

import numpy as np

from limen.core.stimuli import Stimulus
from limen.core.stimuli._visual import Visual
from limen.core.stimuli.dots import Dots
from limen.core.stimuli.grating import Grating
from limen.core.trial import Details
from limen.hardware.vision import dot_arrays
from limen.hardware.vision.monitor import Monitor, Singles
from limen.hardware.vision.scene import Patch

_FRINGE = 0.2  # of the radius, over which a raised cosine falls


def stimulus_patch(
    monitor: Monitor, stimulus: Stimulus, level: float, side: int, rng: np.random.Generator
) -> tuple[Patch, Details]:
    """One trial's image, and what the trial table should say of the random parts."""
    if isinstance(stimulus, Dots):
        array = dot_arrays.arrange(stimulus, stimulus.numbers(level, side), rng)
        return dots_patch(monitor, stimulus, array), {"dot_control": array.control}
    assert isinstance(stimulus, Grating)
    phase = round(rng.random(), 4) if stimulus.phase_cycles is None else stimulus.phase_cycles
    patch = grating_patch(monitor, stimulus, stimulus.signed(level, side), phase)
    return patch, {"phase_cycles": phase}


def grating_patch(monitor: Monitor, grating: Grating, value: float, phase_cycles: float) -> Patch:
    orientation_deg, contrast = grating.look(value)
    x, y = _coordinates_deg(monitor, (grating.size_deg, grating.size_deg))
    angle = radians(orientation_deg)
    across = x * cos(angle) - y * sin(angle)
    wave = np.sin(tau * (grating.spatial_frequency_cpd * across + phase_cycles % 1))
    mask = _mask(grating, np.sqrt(x * x + y * y) / (grating.size_deg / 2))
    return _placed(monitor, grating, contrast * wave * mask)


def _mask(grating: Grating, radius: Singles) -> Singles:
    """Always round: the edges of a square would turn with it, and give the answer away."""
    mask: Singles = (radius < 1).astype(np.float32)
    if grating.mask == "gaussian":
        mask *= np.exp(-4.5 * radius**2)  # the edge is at three SDs
    elif grating.mask == "raised-cosine":
        mask *= (1 - np.cos(np.pi * np.minimum((1 - radius) / _FRINGE, 1))) / 2
    return mask


def dots_patch(monitor: Monitor, dots: Dots, array: dot_arrays.DotArray) -> Patch:
    x, y = _coordinates_deg(monitor, dot_arrays.extent_deg(dots))
    image = np.zeros((y.size, x.size), np.float32)
    pixel_deg = 1 / monitor.px_per_deg
    shades = array.side if dots.layout == "intermixed" else -np.ones_like(array.side)
    for dot_x, dot_y, radius, shade in zip(array.x, array.y, array.radius, shades, strict=True):
        columns = np.flatnonzero(np.abs(x - dot_x) < radius + pixel_deg)
        rows = np.flatnonzero(np.abs(y - dot_y) < radius + pixel_deg)
        inside_px = (radius - np.hypot(x[:, columns] - dot_x, y[rows] - dot_y)) / pixel_deg
        image[np.ix_(rows, columns)] += shade * dots.contrast * (inside_px + 0.5).clip(0, 1)
    return _placed(monitor, dots, image)


def _coordinates_deg(monitor: Monitor, extent_deg: tuple[float, float]) -> tuple[Singles, Singles]:
    """Of the pixels' centres: a row of x, and a column of y from the top down."""
    halves = (ceil(extent * monitor.px_per_deg / 2) + 1 for extent in extent_deg)
    x, y = (((np.arange(-n, n) + 0.5) / monitor.px_per_deg).astype(np.float32) for n in halves)
    return x[None, :], -y[:, None]


def _placed(monitor: Monitor, stimulus: Visual, contrast: Singles) -> Patch:
    x, y = (round(degrees * monitor.px_per_deg) for degrees in stimulus.position_deg)
    return Patch(monitor.greys(contrast), x, y)
