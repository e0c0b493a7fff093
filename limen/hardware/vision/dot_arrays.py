"""The sizes and places of the dots in one trial, in degrees."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from limen.core.errors import DeviceFault
from limen.core.stimuli.dots import Dots

Floats = NDArray[np.float64]

SMALLEST_AREA, LARGEST_AREA = 0.5, 1.6  # as shares of the mean
_CLEARANCE = 0.3  # between dots, in mean diameters
_FIELD_GAP_DEG = 2.0  # between the two fields, side by side
MOST_CROWDING = 0.36  # random placing jams at about 0.55


class DotArray(NamedTuple):
    x: Floats
    y: Floats
    radius: Floats
    side: Floats  # the answer that names the dot's set
    control: str


def extent_deg(dots: Dots) -> tuple[float, float]:
    is_split = dots.layout == "side-by-side"
    return dots.size_deg + is_split * (dots.size_deg + _FIELD_GAP_DEG), dots.size_deg


def crowding(dots: Dots, n: int) -> float:
    """The share of a field that the dots take up, with their clearance."""
    in_field = 2 * n + 1 if dots.layout == "intermixed" else n + 1
    room_deg = max(dots.size_deg - dots.dot_size_deg * LARGEST_AREA**0.5, 1e-9)
    return in_field * (dots.dot_size_deg * (1 + _CLEARANCE) / room_deg) ** 2


def arrange(dots: Dots, numbers: tuple[int, int], rng: np.random.Generator) -> DotArray:
    control = str(rng.choice(["area", "size"])) if dots.control == "either" else dots.control
    totals = [sum(numbers) / 2] * 2 if control == "area" else list(numbers)
    # With fewer than four dots, the totals cannot be matched once the extremes are.
    has_extremes = min(numbers) >= 4
    areas = [_areas(n, total, has_extremes, rng) for n, total in zip(numbers, totals, strict=True)]
    radius = dots.dot_size_deg / 2 * np.sqrt(np.concatenate(areas))
    side = np.repeat([-1.0, 1.0], numbers)
    if dots.layout == "intermixed":
        places = _scatter(dots, radius, rng)
    else:
        places = np.concatenate([_scatter(dots, radius[side == each], rng) for each in (-1, 1)])
        places += side * (dots.size_deg + _FIELD_GAP_DEG) / 2
    return DotArray(places.real, places.imag, radius, side, control)


def _areas(n: int, total: float, has_extremes: bool, rng: np.random.Generator) -> Floats:
    fixed = [SMALLEST_AREA, LARGEST_AREA] if has_extremes else []
    mean = (total - sum(fixed)) / (n - len(fixed))
    offsets = rng.uniform(-1, 1, n - len(fixed))
    offsets -= offsets.mean()
    reach = min(mean - SMALLEST_AREA, LARGEST_AREA - mean) / max(np.abs(offsets).max(), 1)
    return np.concatenate([fixed, mean + reach * offsets])


def _scatter(dots: Dots, radius: Floats, rng: np.random.Generator) -> NDArray[np.complex128]:
    """In random order, so that neither set gets the pick of the places."""
    places = np.full(len(radius), np.inf, complex)
    for dot in rng.permutation(len(radius)):
        least = radius + radius[dot] + _CLEARANCE * dots.dot_size_deg
        for _ in range(2000):
            distance, turn = rng.random((2, 8))
            tries = (
                (dots.size_deg / 2 - radius[dot]) * np.sqrt(distance) * np.exp(2j * np.pi * turn)
            )
            is_clear = (np.abs(tries[:, None] - places) >= least).all(axis=1)
            if is_clear.any():
                places[dot] = tries[is_clear.argmax()]
                break
        else:
            raise DeviceFault("The dots do not fit their field. Enlarge stimulus.size_deg.")
    return places
