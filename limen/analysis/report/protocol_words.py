"""A protocol's stimuli and selectors in words. A kind that is not known here lists its settings."""

from collections.abc import Mapping
from typing import Any

Section = Mapping[str, Any]

_SELECTORS = {
    "random": "drawn at random",
    "up-down": "set by a 1-up/1-down staircase",
    "psi": "chosen by the psi method (Kontsevich & Tyler, 1999)",
    "min-entropy": "chosen to minimise the posterior's expected entropy (Chen, Engel & Wang, 2020)",
    "match-probability": "chosen by the match-probability design (Chen, Engel & Wang, 2020)",
    "confidence-entropy": "chosen to maximise the expected information in choice and confidence",
}
_STEPS = {
    "pest": "PEST steps (Taylor & Creelman, 1967)",
    "fixed": "steps of {down_db:g} dB down and {up_db:g} dB up",
    "linear": "steps of {step:g}",
}


def stimulus_words(stimulus: Section) -> str:
    """Completes "Each stimulus was …"."""
    if describe := {"motion": _motion, "grating": _grating, "dots": _dots}.get(stimulus["kind"]):
        return describe(stimulus)
    return f"of the kind {stimulus['kind']}{_settings(stimulus)}"


def selector_words(selector: Section, stimulus: Section) -> str:
    """Completes "Levels were …"."""
    kind, unit = selector["kind"], "dots" if stimulus["kind"] == "dots" else stimulus["unit"]
    if kind == "staircase":
        steps = _STEPS[selector["steps"]].format_map(selector)
        return (
            f"set by a {selector['down']}-down/1-up staircase with {steps}, starting at "
            f"{selector['start']:g} {unit} and limited to {selector['max']:g} {unit}"
        )
    levels = sorted(set(selector["levels"])) if isinstance(selector.get("levels"), list) else []
    if 0 < len(levels) <= 12:
        among = f", at {', '.join(f'{level:g}' for level in levels)} {unit}"
    elif levels or None not in (selector["min"], selector["max"]):
        ends = levels or (selector["min"], selector["max"])
        among = f", from {ends[0]:g} to {ends[-1]:g} {unit}"
    else:
        among = ""
    if kind == "constant":
        return f"constant stimuli in random order{among}"
    if kind in _SELECTORS:
        return _SELECTORS[kind] + among
    return f"chosen by the {kind} selector{_settings(selector)}"


def _motion(motion: Section) -> str:
    axis = motion["axis"]
    if axis == "heading":
        what = f"translation at a peak of {motion['peak_velocity_m_s']:g} m/s"
        level = f"its angle from a heading of {motion['azimuth_deg']:g}°"
    else:
        name = axis.upper() if axis in ("ralp", "larp") else axis
        what = f"{name} rotation" if motion["unit"] == "deg/s" else f"{name} translation"
        level = "its peak velocity"
    if axis == "translation":
        what = (
            "translation at {azimuth_deg:g}° azimuth and {elevation_deg:g}° elevation".format_map(
                motion
            )
        )
    length = (
        f"at {motion['frequency_hz']:g} Hz"
        if motion["frequency_hz"]
        else f"over {motion['duration_s']:g} s"
    )
    is_sinusoid = motion["profile"] == "sinusoidal"
    profile = (
        "one cycle of sinusoidal acceleration" if is_sinusoid else "a Gaussian velocity profile"
    )
    masked = ", with added vibration" if motion["vibration"] else ""
    return (
        f"a whole-body {what} in a random direction, with {profile} {length}{masked}; "
        f"its level was {level}"
    )


def _grating(grating: Section) -> str:
    level = {
        "orientation": "its orientation, at a contrast of {contrast:g}",
        "tilt": "its tilt to a random side of {orientation_deg:g}°, at a contrast of {contrast:g}",
        "contrast": "its contrast, at {tilt_deg:g}° to a random side of {orientation_deg:g}°",
    }[grating["varies"]]
    words = (
        "a grating of {spatial_frequency_cpd:g} cycles/deg in a {mask} mask {size_deg:g}° wide, "
        "shown for {duration_s:g} s; its level was " + level
    ).format_map(grating)
    adapter = ". An adapter at {orientation_deg:g}° (contrast {contrast:g}) was shown between tests"
    return words + (adapter.format_map(grating["adapter"]) if grating["adapter"] else "")


def _dots(dots: Section) -> str:
    control = {"area": "total area", "size": "mean dot size", "either": "total area or dot size"}
    return (
        f"two {dots['layout']} sets of n and n + 1 dots, matched in {control[dots['control']]} and "
        f"shown for {dots['duration_s']:g} s; its level was n"
    )


def _settings(section: Section) -> str:
    plain = (
        f"{key} {value:g}" if isinstance(value, float) else f"{key} {value}"
        for key, value in section.items()
        if key != "kind" and isinstance(value, str | int | float)
    )
    return f" ({', '.join(plain)})"
