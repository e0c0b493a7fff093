"""What the platform really did, from its feedback.

The drives lag, so the motion is a smoothed copy of the command, and the feedback is too noisy to
differentiate. The position trace is fitted by the command passed through a lag, a delay and a
lead, and the peak velocity is read from the fitted curve.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from limen.core.errors import DeviceFault
from limen.core.stimuli.motion import Motion
from limen.core.trial import Details
from limen.hardware.motion import ANGULAR, LINEAR, Floats, lengths, rotations, trajectories
from limen.hardware.motion.drive import Feedback
from limen.hardware.motion.mechanism import Mechanism

_LAGS_S = np.array([0, *np.geomspace(0.015, 0.35, 15)])
_DELAYS_S = np.array([0, 0.02, 0.04, 0.06, 0.09, 0.12, 0.16])
_MOST_POINTS = 200
_LARGEST_ERROR = 0.05  # of a measured peak, as a share of it; beyond this the command stands
# Half or more of a movement this long (in m or rad) cannot go missing on a working platform.
_SURELY_VISIBLE = 0.001


@dataclass(frozen=True)
class Fitted:
    gain: float  # the peak velocity delivered, over that commanded
    gain_error: float
    reach: float  # the distance delivered, over that commanded
    lag_s: float  # from the commanded peak to the delivered one
    curve: Floats  # the fitted position at each sample, from 0


@dataclass(frozen=True)
class Delivered:
    stimulus: float | None = None  # None where the feedback cannot tell
    details: Details = field(default_factory=dict)
    traces: dict[str, list[float]] = field(default_factory=dict)


def fit_trace(commanded: Floats, rate_hz: float, times_s: Floats, measured: Floats) -> Fitted:
    """`commanded` is a position for each frame, rising from 0; `times_s` count from its first."""
    stride = max(1, len(commanded) // _MOST_POINTS)
    step_s = stride / rate_hz
    # The padding lets the slowest lag die away before the transform wraps it round.
    points = 1 << math.ceil(math.log2((max(times_s[-1], len(commanded) / rate_hz) + 3) / step_s))
    grid = np.interp(np.arange(points + 1) * stride, np.arange(len(commanded)), commanded)
    s = 2j * np.pi * np.fft.rfftfreq(points, step_s)
    responses = np.exp(-s * _DELAYS_S[:, None, None]) / (1 + s * _LAGS_S[:, None])
    spectra = responses.reshape(-1, len(s)) * np.fft.rfft(np.diff(grid) / step_s)
    # For each candidate: the lagged command's velocity, and its derivative, which is the lead.
    velocities = np.fft.irfft(np.stack([spectra, spectra * s], axis=1), points)
    positions = (np.cumsum(velocities, axis=-1) - velocities) * step_s
    index, part = np.divmod(np.maximum(times_s, 0) / step_s, 1)
    at = index.astype(int)
    basis = positions[..., at] + part * step_s * velocities[..., at]
    centred, target = basis - basis.mean(axis=-1, keepdims=True), measured - measured.mean()
    inverses = np.linalg.inv(centred @ centred.swapaxes(1, 2))
    weights = (inverses @ (centred @ target)[..., None])[..., 0]
    squares = ((np.einsum("ck,ckn->cn", weights, centred) - target) ** 2).sum(axis=1)
    best = int(squares.argmin())
    velocity, asked = weights[best] @ velocities[best], np.diff(grid) / step_s
    peak = int(velocity.argmax())
    at_peak = velocities[best, :, peak]
    variance = squares[best] / max(len(target) - 5, 1) * (at_peak @ inverses[best] @ at_peak)
    return Fitted(
        float(velocity[peak] / asked.max()),
        math.sqrt(variance) / float(asked.max()),
        float(weights[best, 0]),
        (_peak_position(velocity) - _peak_position(asked)) * step_s,
        weights[best] @ basis[best],
    )


def _peak_position(values: Floats) -> float:
    """Between samples, as the centre of the top tenth."""
    top = np.maximum(values - 0.9 * values.max(), 0)
    return float(top @ np.arange(len(top)) / top.sum()) if top.any() else math.nan


def _binned(values: Floats) -> Floats:
    size = math.ceil(len(values) / _MOST_POINTS)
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
