"""What the times of flips say about a screen."""

from collections.abc import Sequence

import numpy as np

from limen.hardware.vision.scene import Surface

RATE_TOLERANCE = 0.02  # passes 59.94 Hz for 60
_WARM_UP_FLIPS = 10
_MEASURED_FLIPS = 60


def measure_hz(surface: Surface) -> float:
    flips_s = [surface.flip([]) for _ in range(_WARM_UP_FLIPS + _MEASURED_FLIPS)]
    intervals_s = np.diff(flips_s[_WARM_UP_FLIPS:])
    typical_s = np.quantile(intervals_s, 0.5, method="nearest")
    return float(1 / intervals_s[np.abs(intervals_s - typical_s) <= typical_s / 3].mean())


def dropped_frames(flips_s: Sequence[float], refresh_hz: float) -> int:
    """Refreshes that passed without a flip. Counted from the first flip, so jitter cancels."""
    return max(round((flips_s[-1] - flips_s[0]) * refresh_hz) - (len(flips_s) - 1), 0)


def other_rate_hz(flips_s: Sequence[float], refresh_hz: float) -> float | None:
    """The rate that these flips kept, if nearly all of them were too quick or too slow."""
    frames = np.diff(flips_s) * refresh_hz
    if len(frames) >= 4 and max(np.mean(frames < 0.95), np.mean(frames > 1.05)) > 0.8:
        return float(refresh_hz / np.median(frames))
    return None
