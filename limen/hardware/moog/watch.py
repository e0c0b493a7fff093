"""Whether the platform is following its commands, and whether it is at rest."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from limen.hardware.motion import ANGULAR, AXES, Floats
from limen.hardware.motion.drive import FeedbackKind
from limen.hardware.motion.mechanism import Mechanism

SAMPLE_HZ = 60
# Feedback may trail by up to this long, which is seven time constants of a typical drive.
LONGEST_LAG_S = 0.75
# Under a tenth of the lowest normal thresholds. A count is taken to be about 10 µm.
STILL_M_S, STILL_DEG_S, STILL_COUNTS_S = 0.0005, 0.03, 50
_REST_SAMPLES = 7
# Sources differ by 10 mm on the length of a retracted leg.
_LARGEST_LEG_OFFSET_M = 0.02


class Watch:
    def __init__(
        self,
        mechanism: Mechanism,
        kind: FeedbackKind,
        stray_m: float,
        stray_deg: float,
        *,
        zero_is_retracted: bool,
    ) -> None:
        self.kind = kind
        self._mechanism = mechanism
        self._zero_is_retracted = zero_is_retracted
        self._tolerance = np.full(6, stray_m)
        self._still = np.full(6, STILL_COUNTS_S if kind == "counts" else STILL_M_S, dtype=float)
        if kind == "pose":
            self._tolerance[ANGULAR] = np.radians(stray_deg)
            self._still[ANGULAR] = np.radians(STILL_DEG_S)
        self._recent = np.zeros((round(LONGEST_LAG_S * SAMPLE_HZ), 6))
        self._samples = 0
        self._offset = np.zeros(6)
        self._trail: deque[tuple[float, ...]] = deque(maxlen=_REST_SAMPLES)

    def _expected(self, commanded: Floats) -> Floats:
        return commanded if self.kind == "pose" else self._mechanism.legs_m(commanded)

    def begin(self, commanded: Floats, feedback: Sequence[float]) -> None:
        """At rest. Actuator feedback has no sure zero, so it is taken here, with all legs equal."""
        self._recent[:] = expected = self._expected(commanded)
        if self.kind == "lengths":
            self._offset = expected - feedback
            if self._zero_is_retracted:
                retracted_m = self._mechanism.legs_m(np.zeros(6))
                doubt_m = _LARGEST_LEG_OFFSET_M
                self._offset = self._offset.clip(retracted_m - doubt_m, retracted_m + doubt_m)

    def stray(self, commanded: Floats, feedback: Sequence[float]) -> str | None:
        """How the feedback lies outside all that was commanded lately. Call it at `SAMPLE_HZ`."""
        if self.kind == "counts":
            return None
        self._samples += 1
        self._recent[self._samples % len(self._recent)] = self._expected(commanded)
        bounds = self._recent.min(axis=0), self._offset + feedback, self._recent.max(axis=0)
        # Which actuator is which leg is not known, so legs are compared in order of length.
        low, seen, high = bounds if self.kind == "pose" else np.sort(bounds, axis=1)
        errors = np.maximum(low - seen, seen - high)
        worst = int(np.argmax(errors / self._tolerance))
        if errors[worst] <= self._tolerance[worst]:
            return None
        if self.kind == "pose" and worst >= ANGULAR.start:
            return f"{AXES[worst]} is {np.degrees(errors[worst]):.2f} deg off"
        return (
            f"{AXES[worst] if self.kind == 'pose' else 'a leg'} is {1e3 * errors[worst]:.1f} mm off"
        )

    def note(self, time_s: float, feedback: Sequence[float]) -> None:
        self._trail.append((time_s, *feedback))

    def forget(self) -> None:
        self._trail.clear()

    def is_at_rest(self) -> bool:
        """Judged on the slope of the latest samples, allowing for their noise."""
        if len(self._trail) < _REST_SAMPLES:
            return False
        trail = np.array(self._trail)
        trail -= trail.mean(axis=0)
        times_s, values = trail[:, 0], trail[:, 1:]
        spread = times_s @ times_s
        slopes = times_s @ values / spread
        residuals = values - np.outer(times_s, slopes)
        errors = np.sqrt((residuals**2).sum(axis=0) / (_REST_SAMPLES - 2) / spread)
        return bool((abs(slopes) <= self._still + 2 * errors).all())
