"""Bursts of white noise, placed to the sample in an endless stream of buffers."""

from collections import deque
from dataclasses import dataclass
from statistics import median

import numpy as np
from numpy.typing import NDArray

_TABLE_S = 20  # of noise, played round and round


@dataclass
class Burst:
    start_s: float
    frames_played: int = 0


class Noise:
    """`fill` runs on the audio thread, and the rest on another."""

    def __init__(self, rate_hz: float, level_dbfs: float, ramp_s: float) -> None:
        self._rate_hz = rate_hz
        self._ramp_step = 1 / (ramp_s * rate_hz)
        # Uniform, so that no sample is more than 4.8 dB above the RMS level.
        peak = 10 ** (level_dbfs / 20) * np.sqrt(3)
        self._table = np.random.default_rng().uniform(-peak, peak, round(_TABLE_S * rate_hz))
        self._burst: Burst | None = None
        self._gain = 0.0  # how far up the ramp the noise is, from 0 to 1
        self._frames = 0
        self._origins_s: deque[float] = deque(maxlen=15)
        self._filled_until_s = 0.0

    def start_at(self, start_s: float) -> None:
        self._burst = Burst(start_s)

    def stop(self, now_s: float) -> float:
        """Fade out. Returns how much of the burst was lost to a late start, a gap or a stall."""
        burst, self._burst = self._burst, None
        if burst is None:
            return 0.0
        due_s = max(now_s, self._filled_until_s) - burst.start_s
        return max(0.0, due_s - burst.frames_played / self._rate_hz)

    def fill(self, out: NDArray[np.float32], heard_at_s: float) -> None:
        """`heard_at_s` is the driver's estimate for the first frame."""
        # Each estimate is noisy but the frame count is exact, so recent estimates are pooled.
        elapsed_s = self._frames / self._rate_hz
        self._origins_s.append(heard_at_s - elapsed_s)
        first_s = median(self._origins_s) + elapsed_s
        count, burst = len(out), self._burst
        playing = self._frames_due(burst, first_s, count) if burst else 0
        fall = np.maximum(self._gain - self._ramp_step * np.arange(count - playing + 1), 0)
        rise = np.minimum(fall[-1] + self._ramp_step * np.arange(1, playing + 1), 1)
        gain = np.concatenate([fall[1:], rise])
        samples = self._table[(self._frames + np.arange(count)) % len(self._table)]
        out[:] = (samples * np.sin(gain * np.pi / 2) ** 2)[:, None]
        self._gain = float(gain[-1])
        self._frames += count
        self._filled_until_s = heard_at_s + count / self._rate_hz
        if burst:
            burst.frames_played += playing

    def _frames_due(self, burst: Burst, first_s: float, count: int) -> int:
        """How many of a buffer's last frames belong to the burst."""
        if burst.frames_played:
            return count
        return min(max(count - round((burst.start_s - first_s) * self._rate_hz), 0), count)
