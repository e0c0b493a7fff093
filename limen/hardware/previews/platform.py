"""A plot of the frames that a motion stimulus would send."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from limen.core.devices import Demand, PresenterSettings
from limen.core.errors import InputError
from limen.core.stimuli import Stimulus
from limen.core.stimuli.motion import Motion
from limen.hardware.motion import ANGULAR, LINEAR, NEUTRAL, trajectories
from limen.hardware.motion.settings import PlatformSettings

_FORMATS = (".png", ".pdf", ".svg")


def render(stimulus: Stimulus, value: float, settings: PresenterSettings, out: Path) -> None:
    assert isinstance(stimulus, Motion) and isinstance(settings, PlatformSettings)
    if out.suffix.lower() not in _FORMATS:
        raise InputError(f"--out {out}: end the name in one of {', '.join(_FORMATS)}.")
    for finding in settings.check_demands({"preview": Demand(stimulus, abs(value), abs(value))}):
        if finding.verdict == "failure":
            problem = finding.message.rpartition(": ")[2]
            raise InputError(f"--stimulus {value:g} cannot be played: {problem} Try a smaller one.")
    mechanism = settings.mechanism()
    trajectory = trajectories.stimulus(mechanism, stimulus, value, NEUTRAL, noise_seed=0)
    if stimulus.is_rotation:
        names, unit = ("roll", "pitch", "yaw"), "deg"
        values = np.degrees(trajectory.head[:, ANGULAR])
        limits = settings.limits.velocity_deg_s, settings.limits.acceleration_deg_s2
    else:
        names, unit = ("forward", "right", "up"), "cm"
        values = trajectory.head[:, LINEAR] * [100, 100, -100]
        limits = 100 * settings.limits.velocity_m_s, 100 * settings.limits.acceleration_m_s2

    figure = Figure(figsize=(9, 6), layout="constrained")
    figure.suptitle(f"{stimulus.axis}, {value:g} {stimulus.unit}, {stimulus.profile}: as commanded")
    *kinematics, legs = figure.subplots(2, 2, sharex=True).flat
    times_s = np.arange(len(values)) / mechanism.rate_hz
    labels = f"Position ({unit})", f"Velocity ({unit}/s)", f"Acceleration ({unit}/s²)"
    for axes, label, limit in zip(kinematics, labels, (None, *limits), strict=True):
        axes.plot(times_s, values, label=names)
        peak = f"peak {np.linalg.norm(values, axis=1).max():.3g}"
        axes.set_title(f"{label}: {peak}" + (f", limit {limit:g}" if limit else ""), fontsize=10)
        padded = np.pad(values, ((1, 1), (0, 0)), mode="edge")
        values = (padded[2:] - padded[:-2]) * mechanism.rate_hz / 2
    kinematics[0].legend(frameon=False)
    legs.plot(times_s, mechanism.legs_m(trajectory.base), color="0.3", linewidth=1)
    for limit_m in (settings.geometry.shortest_leg_m, settings.geometry.longest_leg_m):
        legs.axhline(limit_m, color="tab:red", linestyle="--")
    legs.set_title("Leg lengths (m), and their limits", fontsize=10)
    figure.supxlabel("Time (s)", fontsize=10)
    figure.savefig(out, dpi=110)
