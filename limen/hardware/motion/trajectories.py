"""The three kinds of movement: a stimulus, a glide to a pose, and a stop."""

import math
from contextlib import suppress

import numpy as np

from limen.core.stimuli.motion import SHORTEST_RETURN_S, Motion, Vibration
from limen.hardware.motion import ANGULAR, LINEAR, TILT, YAW, Floats, lengths, rotations
from limen.hardware.motion.mechanism import Mechanism, Refused, Reserve, Trajectory

# A stimulus keeps this far inside the reach, so that the way back from it always has room.
STIMULUS_MARGIN_M = 0.001

GLIDE_DEG_S, GLIDE_M_S = 5.0, 0.05
SHORTEST_STOP_S = 0.1
_VIBRATION_TONES = 24


def _phases(duration_s: float, rate_hz: float) -> Floats:
    """The middle of each frame, as a share of the duration."""
    frames = duration_s * rate_hz
    return (np.arange(round(frames)) + 0.5) / frames


def _summed(steps: Floats) -> Floats:
    return np.concatenate([[0], np.cumsum(steps)])


def progress_s(motion: Motion, rate_hz: float) -> Floats:
    """The displacement at each frame, over the peak velocity."""
    return _summed(motion.velocity_shape(_phases(motion.length_s, rate_hz)) / rate_hz)


def peak_velocity(motion: Motion, signed_level: float, start: Floats) -> Floats:
    """The rate of change of the head pose. A translation follows the way the subject faces."""
    velocity = motion.peak_velocity(signed_level)
    velocity[LINEAR] = rotations.about("z", start[YAW]) @ velocity[LINEAR]
    return velocity


def stimulus_poses(motion: Motion, signed_level: float, start: Floats, rate_hz: float) -> Floats:
    return start + np.outer(progress_s(motion, rate_hz), peak_velocity(motion, signed_level, start))


def stimulus(
    mechanism: Mechanism, motion: Motion, signed_level: float, start: Floats, noise_seed: int
) -> Trajectory:
    head = stimulus_poses(motion, signed_level, start, mechanism.rate_hz)
    if motion.vibration:
        head[:, LINEAR] += _vibration_m(motion.vibration, len(head), mechanism.rate_hz, noise_seed)
    return mechanism.checked(head, Reserve(position_m=STIMULUS_MARGIN_M))


def vibration_bounds(vibration: Vibration | None) -> Reserve:
    """What no draw of this vibration exceeds."""
    if vibration is None:
        return Reserve()
    peak, slowest_rad_s = vibration.peak_m_s2, 2 * math.pi * vibration.low_hz
    return Reserve(peak / slowest_rad_s**2, peak / slowest_rad_s, peak)


def _vibration_m(vibration: Vibration, frames: int, rate_hz: float, seed: int) -> Floats:
    random = np.random.default_rng(seed)
    tones_rad_s = 2 * np.pi * random.uniform(vibration.low_hz, vibration.high_hz, _VIBRATION_TONES)
    angles = np.outer(np.arange(frames) / rate_hz, tones_rad_s)
    sines, cosines = random.normal(size=(2, _VIBRATION_TONES, 3)) / tones_rad_s[:, None] ** 2
    # It fades in and out over one period of its slowest tone.
    from_end = np.minimum(np.arange(frames), np.arange(frames)[::-1])
    fade = np.sin(np.pi / 2 * np.minimum(1, from_end * vibration.low_hz / rate_hz)) ** 3
    noise: Floats = fade[:, None] * (np.sin(angles) @ sines + np.cos(angles) @ cosines)
    padded, bounds = np.pad(noise, ((1, 1), (0, 0))), vibration_bounds(vibration)
    excess = max(
        lengths(np.diff(padded, order, axis=0)).max() * rate_hz**order / bound
        for order, bound in enumerate(
            (bounds.position_m, bounds.velocity_m_s, bounds.acceleration_m_s2)
        )
    )
    return noise / float(excess)


def glide_duration_s(mechanism: Mechanism, change: Floats) -> float:
    """Gentle, and at no more than a third of any limit."""
    limits = mechanism.limits
    turn_deg = math.degrees(lengths(change[ANGULAR]))
    travel_m = _travel_m(mechanism, change)
    return max(
        SHORTEST_RETURN_S,
        2 * turn_deg / min(GLIDE_DEG_S, limits.velocity_deg_s / 3),
        2 * float(lengths(change[LINEAR])) / GLIDE_M_S,
        2 * travel_m / (limits.velocity_m_s / 3),
        math.sqrt(2 * math.pi * turn_deg / (limits.acceleration_deg_s2 / 3)),
        math.sqrt(2 * math.pi * travel_m / (limits.acceleration_m_s2 / 3)),
    )


def _travel_m(mechanism: Mechanism, change: Floats) -> float:
    """About how far the platform goes: to turn about the head, it must also swing."""
    offset_m = mechanism.head_offset_m
    swing_m = lengths(change[TILT]) * lengths(offset_m) + abs(change[YAW]) * lengths(offset_m[:2])
    return float(lengths(change[LINEAR]) + swing_m)


def glide(mechanism: Mechanism, start: Floats, end: Floats, at_least_s: float = 0) -> Trajectory:
    """One cycle of sinusoidal acceleration, from one head pose to another."""
    duration_s = max(at_least_s, glide_duration_s(mechanism, end - start))
    progress = _summed(np.sin(np.pi * _phases(duration_s, mechanism.rate_hz)) ** 2)
    head = start + np.outer(progress / progress[-1], end - start)
    head[-1] = end
    return mechanism.checked(head)


def stop(mechanism: Mechanism, playing: Trajectory, frame: int) -> Trajectory:
    """What to play in place of the rest of a trajectory. Its first pose is that of `frame`.

    The stop is checked like any movement. Where none both passes and ends sooner, the answer is
    the rest of the trajectory, which has passed and ends at rest.
    """
    here, previous = playing.head[frame], playing.head[max(frame - 1, 0)]
    rate_hz, limits = mechanism.rate_hz, mechanism.limits
    velocity = (here - previous) * rate_hz
    hardest_s = max(
        math.degrees(lengths(velocity[ANGULAR])) / limits.acceleration_deg_s2,
        _travel_m(mechanism, velocity) / limits.acceleration_m_s2,
    )
    for share_of_limit in (0.7, 0.5, 0.25):
        frames = math.ceil(rate_hz * max(SHORTEST_STOP_S, hardest_s / share_of_limit))
        if frame + frames >= len(playing.head):
            break
        progress = _summed(1 - np.arange(1, frames + 1) / frames)
        with suppress(Refused):
            return mechanism.checked(here + np.outer(progress, here - previous), previous=previous)
    return Trajectory(playing.head[frame:], playing.base[frame:])
