"""Each function settles one of the things that no source can tell about a particular base."""

import math
import struct
import time

import numpy as np

from limen.core.errors import DeviceFault, InputError
from limen.core.stimuli.motion import LONGEST_S, Motion
from limen.hardware.moog.commissioning.guide import Abandoned, Guide
from limen.hardware.motion import AXES, HEAVE, NEUTRAL, YAW, Floats, rotations, trajectories
from limen.hardware.motion.delivered import measure
from limen.hardware.motion.demands import FEWEST_FRAMES
from limen.hardware.motion.mechanism import Refused, Trajectory
from limen.hardware.platforms.moog import MoogPlatform
from limen.hardware.terminal import say

_SURGE, _LATERAL, _ROLL, _PITCH = 0, 1, 3, 4
_STEP_M, _STEP_DEG = 0.03, 3
_GAIN_LEVEL = 2  # deg/s or cm/s
_LEVEL_WAYS = ("forward", "backward", "right", "left")
# For each axis of a head pose: the question, and the answers for a positive and a negative step.
_SIGN_QUESTIONS = {
    _SURGE: ("Which way did the seat slide", "forward", "backward"),
    _LATERAL: ("Which way did the seat slide", "right", "left"),
    _ROLL: ("Which way did the seat's top lean", "right", "left"),
    _PITCH: ("Which way did the seat's top lean", "backward", "forward"),
    YAW: ("Which way did the seat turn", "right", "left"),
}
_CHECKSUM_RULES = {
    f"the sum of {name}, AND {mask:02X}": (indices, mask)
    for name, indices in (
        ("bytes 1-3 and 5-19", (*range(1, 4), *range(5, 20))),
        ("bytes 5-19", tuple(range(5, 20))),
    )
    for mask in (0x7F, 0xFF)
}


def _pose(sizes: dict[int, float]) -> Floats:
    """From metres and degrees."""
    pose = np.zeros(6)
    for axis, size in sizes.items():
        pose[axis] = size if axis < _ROLL else math.radians(size)
    return pose


def read_parked(guide: Guide) -> None:
    settings, snapshot = guide.settings, guide.drive.snapshot
    assert snapshot.reply
    base_id = "" if settings.base_id is None else f" as base {settings.base_id}"
    state = snapshot.reply.describe()
    guide.record("ok", "interface", f"It answers on {settings.interface}{base_id}, and is {state}.")
    if settings.feedback != "pose":
        if settings.heave_zero:
            guide.record("open", "heave zero", "Only engaging can test it, with no pose reported.")
    elif snapshot.state != "parked":
        raise Abandoned("The base was found powered. Start again once it has parked.")
    elif problem := settings.codec().heave_zero_problem(snapshot.reply):
        other = "bottom" if settings.heave_zero == "neutral" else "neutral"
        guide.record("change", "heave zero", f"heave_zero: {other}")
        raise Abandoned(problem.partition(" Run ")[0])
    else:
        guide.record("ok", "heave zero", f"Parked feedback fits heave_zero: {settings.heave_zero}.")


def engage(guide: Guide) -> None:
    settings = guide.settings
    try:
        guide.drive.engage(guide)
    except DeviceFault:
        _note_legacy_feedback(guide)
        raise
    _note_legacy_feedback(guide)
    guide.go(NEUTRAL)
    if settings.feedback != "counts":
        guide.record("ok", "feedback", f"At neutral, the {settings.feedback} feedback agrees.")


def _note_legacy_feedback(guide: Guide) -> None:
    """Once it is up, a pose has one value that is not zero, and actuators have six alike."""
    raw = guide.drive.snapshot.raw_reply
    if guide.settings.interface != "udp-legacy" or len(raw) != 40 or raw[11] & 0xF != 3:
        return
    kind = "lengths" if min(struct.unpack_from(">6f", raw, 12)) > 0.02 else "pose"
    text = f"feedback: {kind} (status bit 7 is {raw[11] >> 7})"
    guide.record("ok" if kind == guide.settings.feedback else "change", "feedback", text)


def find_signs(guide: Guide) -> None:
    say("Answer as someone in the seat would. The platform moves again after each answer.")
    is_sideways = guide.settings.seat_faces in ("left", "right")
    wrong, skipped = set(), []
    for axis, (question, expected, opposite) in _SIGN_QUESTIONS.items():
        guide.go(_pose({axis: _STEP_M if axis < _ROLL else _STEP_DEG}))
        answer = guide.choose(question, *(_LEVEL_WAYS[2:] if axis == YAW else _LEVEL_WAYS))
        guide.go(NEUTRAL)
        swapped = {_SURGE: _LATERAL, _LATERAL: _SURGE, _ROLL: _PITCH, _PITCH: _ROLL}
        name = AXES[swapped.get(axis, axis) if is_sideways else axis]
        if answer == opposite:
            wrong.add(name)
        elif not answer:
            skipped.append(name)
        elif answer != expected:
            guide.record("change", "signs", f"seat_faces is 90° out: {expected} went {answer}.")
            raise Abandoned("Correct platform.seat_faces, and start again.")
    if skipped:
        guide.record("open", "signs", f"Not observed: {', '.join(skipped)}.")
    if wrong:
        axes = ", ".join(sorted(wrong ^ set(guide.settings.reversed_axes)))
        guide.record("change", "signs", f"reversed_axes: [{axes}]")
        raise Abandoned("The later steps need the right signs. Edit the rig, and start again.")
    if not skipped:
        guide.record("ok", "signs", "Every axis moves the way the rig says.")


def find_scales(guide: Guide) -> None:
    settings = guide.settings
    if settings.interface != "serial":
        return
    for key, axis, step_m, way in (
        ("translation_m_per_count", _LATERAL, _STEP_M, "to the seat's right"),
        ("heave_m_per_count", HEAVE, -_STEP_M, "upward"),
    ):
        seen = guide.measure_at(
            _pose({axis: step_m}),
            f"Set up a rule to measure a travel of about {1e3 * _STEP_M:g} mm {way}.",
            f"Travel {way}, in mm",
        )
        if seen and seen[0] <= 0:
            raise Abandoned(f"It did not go {way}, so this base is not safe to use with limen.")
        _record_scale(
            guide, key, getattr(settings, key) * seen[0] / 1e3 / _STEP_M if seen else None
        )

    # The scale of yaw is known, so the legs' travel in a yaw gives that of the feedback.
    ends = np.array([NEUTRAL, _pose({YAW: _STEP_DEG})])
    legs_m = np.diff(guide.mechanism.legs_m(guide.mechanism.base_poses(ends)), axis=0)
    feedback = guide.go(ends[1]).feedback
    guide.go(NEUTRAL)
    assert feedback
    counts = abs(feedback.values[-1] - feedback.values[0]).sum() / (
        settings.feedback_m_per_count or 1
    )
    _record_scale(guide, "feedback_m_per_count", abs(legs_m).sum() / counts if counts else None)

    replies = [reply for reply in guide.replies if len(reply) == 20]
    for rule, (indices, mask) in _CHECKSUM_RULES.items():
        if all(sum(reply[i] for i in indices) & mask == reply[4] for reply in replies):
            guide.record("ok", "checksum", f"In {len(replies)} distinct replies it is {rule}.")
            return
    guide.record("open", "checksum", "No simple sum fits the replies; limen does not rely on it.")


def _record_scale(guide: Guide, key: str, found: float | None) -> None:
    if found is None:
        guide.record("open", "scales", f"{key} was not measured.")
        return
    agrees = math.isclose(found, getattr(guide.settings, key) or 0, rel_tol=0.02)
    guide.record("ok" if agrees else "change", "scales", f"{key}: {found:.9f}")


def find_rotation_order(guide: Guide) -> None:
    """In the wrong order, a tilt from a yawed pose also tips the seat along the tilt's own axis."""
    slopes = []
    for axis, along in ((_ROLL, "front to back"), (_PITCH, "from side to side")):
        seen = guide.measure_at(
            _pose({YAW: 12, axis: 5}),
            f"Lay an inclinometer {along} on the seat, and zero it.",
            "Its reading, in degrees",
        )
        if seen is None:
            guide.record("open", "rotation order", "It was not measured.")
            return
        slopes.append(abs(seen[0]) > 0.5)  # half of sin 12° × 5°
    if guide.settings.seat_faces in ("left", "right"):
        slopes.reverse()
    assumed = guide.mechanism.rotation_order
    roll_outside, pitch_outside = (
        (assumed.index(axis) < assumed.index("z")) != is_wrong
        for axis, is_wrong in zip("xy", slopes, strict=True)
    )
    # Roll against pitch cannot be seen this way; it shifts a 5° canal-plane tilt by 0.2°.
    found = (
        [["zyx", "yzx"], ["xzy", "xyz"]][roll_outside][pitch_outside] if any(slopes) else assumed
    )
    is_stated = found == guide.settings.rotation_order
    guide.record("ok" if is_stated else "change", "rotation order", f"rotation_order: {found}")


def find_head(guide: Guide) -> None:
    """A marker at the head stays still only if the rig's offset is right."""
    set_up = "Fix a marker midway between the ears, with a pointer to it from the floor."
    rightward = "The marker's travel to the seat's right, in mm"
    rolled = guide.measure_at(_pose({_ROLL: 5}), set_up, rightward)
    yawed = rolled and guide.measure_at(
        _pose({YAW: 12}), "Leave it in place.", "Its travel forward, in mm", rightward
    )
    if not (rolled and yawed):
        guide.record("open", "head", "The head's offset was not measured.")
        return
    level = np.linalg.solve(rotations.about("z", np.radians(12))[:2, :2] - np.eye(2), yawed)
    roll = math.radians(5)
    down = (level[1] * (math.cos(roll) - 1) - rolled[0]) / math.sin(roll)
    error_m = guide.mechanism.seat @ np.array([*level, down]) / 1e3
    offset_m = (guide.mechanism.head_offset_m + error_m).round(3) + 0.0
    is_near = np.linalg.norm(error_m) < 0.02
    guide.record("ok" if is_near else "change", "head", f"head_offset_m: {offset_m.tolist()}")


def compare_configuration(guide: Guide) -> None:
    geometry, limits = guide.settings.geometry, guide.settings.limits
    for topic, claim in (
        (
            "geometry",
            f"the rig's joint coordinates, with legs allowed from {geometry.shortest_leg_m:g} to "
            f"{geometry.longest_leg_m:g} m",
        ),
        (
            "acceleration",
            f"acceleration limits of at least {limits.acceleration_m_s2:g} m/s² and "
            f"{limits.acceleration_deg_s2:g} deg/s²",
        ),
    ):
        answer = guide.choose(f"Does the base's own configuration have {claim}?", "yes", "no")
        if answer == "yes":
            guide.record("ok", topic, f"The operator confirms {claim}.")
        else:
            guide.record("change" if answer else "open", topic, f"Not confirmed: {claim}.")
    timeout_ms = guide.number("Its time-out for missed frames, in ms")
    if timeout_ms:
        guide.record("ok", "time-out", f"{timeout_ms:g} ms; compare the gaps in 'limen check'.")
    else:
        guide.record("open", "time-out", "Ask the base's owner or maker.")


def gain_plan(
    settings: MoogPlatform, frequencies_hz: list[float]
) -> list[tuple[Motion, Trajectory]]:
    """Made before anything moves, so that a bad frequency is refused at once."""
    mechanism, plan = settings.mechanism(), []
    lowest_hz, highest_hz = 1 / LONGEST_S, min(10, mechanism.rate_hz / FEWEST_FRAMES)
    for frequency_hz in frequencies_hz:
        if not lowest_hz <= frequency_hz <= highest_hz:
            raise InputError(f"--frequency-hz must be from {lowest_hz:.2g} to {highest_hz:g}.")
        for axis, unit in (
            ("yaw", "deg/s"),
            ("roll", "deg/s"),
            ("lateral", "cm/s"),
            ("vertical", "cm/s"),
        ):
            keys = {"kind": "motion", "axis": axis, "unit": unit, "frequency_hz": frequency_hz}
            motion = Motion.model_validate(keys)
            try:
                plan.append(
                    (motion, trajectories.stimulus(mechanism, motion, _GAIN_LEVEL, NEUTRAL, 0))
                )
            except Refused as refusal:
                raise InputError(
                    f"{_GAIN_LEVEL} {unit} of {axis} at {frequency_hz:g} Hz does not fit: "
                    f"{refusal}. Choose others with --frequency-hz."
                ) from None
    return plan


def measure_gains(guide: Guide, plan: list[tuple[Motion, Trajectory]]) -> None:
    set_up = "If you have an inertial sensor, fix it at the head and start it. Then stand clear."
    if guide.choose(f"{set_up} Play {len(plan)} stimuli?", "yes", "no") != "yes":
        guide.record("open", "gain and lag", "They were not measured.")
        return
    for motion, trajectory in plan:
        feedback = guide.play(trajectory).feedback
        assert feedback
        seen = measure(guide.mechanism, motion, _GAIN_LEVEL, NEUTRAL, feedback).details
        name = f"{motion.axis} at {motion.frequency_hz:g} Hz"
        sensed = guide.number(f"The sensor's peak velocity for {name}, in {motion.unit}")
        guide.go(NEUTRAL)
        parts = [f"gain {seen['gain']} and lag {seen['lag_s']} s by feedback"] if seen else []
        parts += [f"gain {abs(sensed) / _GAIN_LEVEL:.3f} at the head"] if sensed else ["no sensor"]
        guide.record("ok" if sensed else "open", "gain and lag", f"{name}: {'; '.join(parts)}.")
    rate_hz = guide.mechanism.rate_hz
    answer = guide.choose(f"Was the motion smooth at {rate_hz:g} Hz?", "yes", "no")
    advice = " Try another rate_hz." if guide.settings.interface == "udp-current" else ""
    if answer == "yes":
        guide.record("ok", "rate", f"Smooth at {rate_hz:g} Hz.")
    else:
        guide.record("open", "rate", f"Not found smooth at {rate_hz:g} Hz.{advice}")


def provoke_faults(guide: Guide) -> None:
    for topic, action, undo in (
        ("e-stop", "Press the hardware e-stop", "Release it"),
        ("lost link", "Unplug the base's cable from this computer", "Plug it back in"),
    ):
        if not guide.drive.snapshot.is_armed:
            if guide.ask("Type 'engage' to reset and raise the platform again") != "engage":
                guide.record("open", topic, "It was not tried.")
                continue
            guide.expects_fault = False
            guide.drive.engage(guide)
            guide.go(NEUTRAL)
        guide.expects_fault = True
        moved = guide.ask(f"{action}, watch, and describe how the platform moved")
        if moved:
            guide.until(time.perf_counter() + 2 * guide.settings.reply_timeout_s)
        if fault := guide.drive.snapshot.fault:
            guide.record("ok" if moved else "open", topic, f"{fault} Observed: {moved or '-'}")
            guide.ask(f"{undo}, and press Enter")
        elif moved:
            guide.record("change", topic, "limen saw no fault. Seat nobody until it does.")
        else:
            guide.record("open", topic, "It was not tried.")
