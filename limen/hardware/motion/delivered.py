"""What the platform really did on a trial, from its feedback."""

import math
from dataclasses import dataclass, field

import numpy as np

from limen.core.errors import DeviceFault
from limen.core.stimuli.motion import Motion
from limen.core.trial import Details
from limen.hardware.motion import ANGULAR, LINEAR, Floats, lengths, rotations, trajectories
from limen.hardware.motion.drive import Feedback
from limen.hardware.motion.mechanism import Mechanism
from limen.hardware.motion.trace_fit import MOST_POINTS, fit_trace

_LARGEST_ERROR = 0.05  # of a measured peak, as a share of it; beyond this the command stands
# Half or more of a movement this long (in m or rad) cannot go missing on a working platform.
_SURELY_VISIBLE = 0.001


@dataclass(frozen=True)
class Delivered:
    stimulus: float | None = None  # None where the feedback cannot tell
    details: Details = field(default_factory=dict)
    traces: dict[str, list[float]] = field(default_factory=dict)


def _binned(values: Floats) -> Floats:
    size = math.ceil(len(values) / MOST_POINTS)
    whole = values[: len(values) // size * size]
    means: Floats = whole.reshape(-1, size, *values.shape[1:]).mean(axis=1)
    return means


def _progress_from_legs(commanded_m: Floats, distance: Floats, measured_m: Floats) -> Floats:
    """How far along the commanded path the legs say that the platform is."""
    change_m = commanded_m[-1] - commanded_m[0]
    moved_m = measured_m - measured_m[0]
    # Which actuator is which leg is not known, so they are paired by how far they went.
    paired_m = np.empty(6)
    paired_m[np.argsort(moved_m[-len(moved_m) // 8 :].mean(axis=0))] = np.sort(change_m)
    along, seen = (commanded_m - commanded_m[0]) @ change_m, moved_m @ paired_m
    straight = distance[-1] / along[-1]
    progress: Floats = seen * straight + np.interp(seen, along, distance - along * straight)
    return progress


def measure(
    mechanism: Mechanism, motion: Motion, signed_level: float, start: Floats, feedback: Feedback
) -> Delivered:
    """Raises `DeviceFault` if the platform plainly did not make the movement."""
    rate_hz = mechanism.rate_hz
    times_s, values = _binned(feedback.times_s), _binned(feedback.values)
    velocity = trajectories.peak_velocity(motion, signed_level, start)
    speed = float(lengths(velocity))
    distance = speed * trajectories.progress_s(motion, rate_hz)
    unit, scale = ("deg", 180 / math.pi) if motion.is_rotation else ("mm", 1000)
    scale *= 1 if motion.axis == "heading" else math.copysign(1, signed_level)
    asked = np.interp(times_s * rate_hz, np.arange(len(distance)), distance)
    traces = {"time_s": _listed(times_s), f"commanded_{unit}": _listed(scale * asked)}
    if feedback.kind == "counts":
        counts = {f"actuator_{name}": _listed(values[:, i]) for i, name in enumerate("abcdef")}
        return Delivered(traces=traces | counts)
    if distance[-1] < mechanism.channel.resolution[ANGULAR if motion.is_rotation else LINEAR].max():
        return Delivered(traces=traces)

    if feedback.kind == "pose":
        moved = mechanism.head_poses(values) - start
        progress = moved @ velocity / speed
    else:
        path = start + np.outer(distance / speed, velocity)
        progress = _progress_from_legs(
            mechanism.legs_m(mechanism.base_poses(path)), distance, values
        )
    traces[f"measured_{unit}"] = _listed(scale * progress)
    fitted = fit_trace(distance, rate_hz, times_s, progress)
    is_sure = fitted.gain_error <= _LARGEST_ERROR
    if is_sure and distance[-1] > _SURELY_VISIBLE and not 0.5 < fitted.reach < 1.5:
        raise DeviceFault(
            f"The platform strayed from its command: it went {fitted.reach:.0%} of the way."
        )
    if not fitted.gain_error < _LARGEST_ERROR * fitted.gain or fitted.gain < 0.05:
        return Delivered(traces=traces)
    details: Details = {"gain": round(fitted.gain, 4), "lag_s": round(fitted.lag_s, 4)}
    if motion.axis != "heading":
        return Delivered(float(f"{fitted.gain * signed_level:.6g}"), details, traces)
    if feedback.kind != "pose":
        return Delivered(None, details, traces)
    rightward = rotations.about("z", np.array(np.pi / 2)) @ (velocity[LINEAR] * [1, 1, 0])
    across = moved[:, LINEAR] @ rightward / max(float(lengths(rightward)), 1e-12)
    traces["measured_across_mm"] = _listed(scale * across)
    veer_deg = _veer_deg(fitted.curve * lengths(rightward) / speed, across)
    is_same_side = (signed_level + veer_deg) * signed_level > 0
    return Delivered(round(signed_level + veer_deg, 5) if is_same_side else None, details, traces)


def _veer_deg(along: Floats, across: Floats) -> float:
    along = along - along.mean()
    return math.degrees(math.atan2(along @ across, along @ along))


def _listed(values: Floats) -> list[float]:
    listed: list[float] = (values.round(5) + 0.0).tolist()
    return listed
