"""Whether a protocol fits a platform, judged before anyone sits on it."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from limen.core.devices import Demand, Finding
from limen.core.stimuli.motion import Motion
from limen.hardware.motion import ANGULAR, LINEAR, NEUTRAL, lengths, trajectories
from limen.hardware.motion.mechanism import Mechanism, Refused

FEWEST_STEPS = 100  # of the link's resolution, for a stimulus to keep its shape
FEWEST_FRAMES = 12
_HEADING_GRID_DEG = 3


def check_demands(mechanism: Mechanism, demands: Mapping[str, Demand]) -> list[Finding]:
    return [
        Finding(
            finding.verdict,
            f"Condition '{name}': {finding.message}.",
            finding.remedy and f"{finding.remedy[0].upper()}{finding.remedy[1:]}.",
        )
        for name, demand in demands.items()
        for finding in _findings(mechanism, demand)
    ]


def _findings(mechanism: Mechanism, demand: Demand) -> Iterator[Finding]:
    motion = demand.stimulus
    if not isinstance(motion, Motion):
        yield Finding("failure", f"a platform cannot present a {motion.kind}", "use a display rig")
    elif too_fast := _too_fast_for_link(mechanism, motion):
        yield too_fast
    else:
        yield _largest(mechanism, motion, demand.largest)
        yield from _smallest(mechanism, motion, demand.smallest)
        if mechanism.stated_rotation_order is None and motion.axis in ("ralp", "larp"):
            yield Finding(
                "warning",
                "it turns about two of the machine's axes at once, in an order taken to be zyx",
                "measure the order with `limen commission`, and state platform.rotation_order",
            )


def _too_fast_for_link(mechanism: Mechanism, motion: Motion) -> Finding | None:
    rate_hz = mechanism.rate_hz
    if motion.length_s * rate_hz < FEWEST_FRAMES:
        return Finding(
            "failure",
            f"a {motion.length_s:.3g} s motion is too few frames at {rate_hz:g} Hz",
            f"keep frequency_hz at or below {rate_hz / FEWEST_FRAMES:g}",
        )
    if motion.vibration and motion.vibration.high_hz > rate_hz / 4:
        return Finding(
            "failure",
            f"vibration up to {motion.vibration.high_hz:g} Hz cannot be sent at {rate_hz:g} Hz",
            f"keep vibration.high_hz at or below {rate_hz / 4:g}",
        )
    return None


def _refusal(mechanism: Mechanism, motion: Motion, largest: float) -> Refused | None:
    """Try the worst cases from neutral, with room for any draw of the vibration."""
    levels = [-largest, largest]
    if motion.axis == "heading":  # where no one angle is the worst
        widest = min(largest, 180)
        levels = np.linspace(
            -widest, widest, 2 * math.ceil(widest / _HEADING_GRID_DEG) + 1
        ).tolist()
    shake = trajectories.vibration_bounds(motion.vibration)
    reserve = replace(shake, position_m=shake.position_m + 2 * trajectories.STIMULUS_MARGIN_M)
    try:
        for level in levels:
            poses = trajectories.stimulus_poses(motion, level, NEUTRAL, mechanism.rate_hz)
            mechanism.checked(poses, reserve)
    except Refused as refusal:
        return refusal
    return None


def _largest(mechanism: Mechanism, motion: Motion, largest: float) -> Finding:
    subject = f"its largest stimulus, {largest:g} {motion.unit} of {motion.axis},"
    if not math.isfinite(largest):
        return Finding("failure", "it has no largest amplitude", "state selector.max")
    if refusal := _refusal(mechanism, motion, largest):
        remedy = _remedy(mechanism, motion, largest)
        return Finding("failure", f"{subject} does not fit: {refusal}", remedy)
    travel = _displacement(mechanism, motion, largest)
    excursion = (
        f"{math.degrees(travel):.3g} deg" if motion.is_rotation else f"{100 * travel:.3g} cm"
    )
    return Finding("ok", f"{subject} fits; largest excursion {excursion} in {motion.length_s:g} s")


def _remedy(mechanism: Mechanism, motion: Motion, largest: float) -> str:
    if motion.axis == "heading":
        return "lower stimulus.peak_velocity_m_s, or change the duration"
    if _refusal(mechanism, motion, 0):
        return "even at rest this breaks the limit: lower any vibration, or check the rig's limits"
    fits, fails = 0.0, min(largest, 1000)
    for _ in range(20):
        middle = (fits + fails) / 2
        fits, fails = (fits, middle) if _refusal(mechanism, motion, middle) else (middle, fails)
    return f"lower selector.max to {0.995 * fits:.3g} or less, or change the frequency"


def _displacement(mechanism: Mechanism, motion: Motion, level: float) -> float:
    speed = lengths(motion.peak_velocity(level))
    return float(speed * trajectories.progress_s(motion, mechanism.rate_hz)[-1])


def _smallest(mechanism: Mechanism, motion: Motion, smallest: float) -> Iterator[Finding]:
    step = mechanism.channel.resolution[ANGULAR if motion.is_rotation else LINEAR].max()
    travel_per_level = _displacement(mechanism, motion, 1)
    if motion.axis == "heading":  # only the sideways part tells one heading from another
        travel_per_level *= math.radians(1)
    coarse_below = FEWEST_STEPS * step / travel_per_level
    if smallest < coarse_below:
        yield Finding(
            "warning",
            f"its smallest stimulus, {smallest:g} {motion.unit}, is too small for the link's "
            f"resolution: it spans {FEWEST_STEPS * smallest / coarse_below:.0f} steps",
            f"below {coarse_below:.2g} {motion.unit} the motion is a staircase of under "
            f"{FEWEST_STEPS} steps; raise selector.min, or treat such thresholds with care",
        )
