"""The frame that a screen shows for one stimulus, pixel for pixel. It needs no window."""

from math import expm1
from pathlib import Path

import numpy as np
from PIL import Image

from limen.core.devices import Demand, PresenterSettings
from limen.core.errors import InputError
from limen.core.settings import BadValue
from limen.core.stimuli import Stimulus
from limen.core.stimuli._visual import Visual
from limen.hardware.vision.images import stimulus_patch
from limen.hardware.vision.scene import compose, stimulus_scene
from limen.hardware.vision.settings import DisplaySettings


def render(stimulus: Stimulus, value: float, settings: PresenterSettings, out: Path) -> None:
    assert isinstance(settings, DisplaySettings) and isinstance(stimulus, Visual)
    if out.suffix.lower() != ".png":  # it keeps every pixel
        raise InputError(f"--out {out}: end the name in .png.")
    level, side = _level_and_side(stimulus, value)
    try:
        stimulus.check_levels(level, level)
    except BadValue as problem:
        raise InputError(f"--stimulus {value:g}: {problem}.") from None
    for finding in settings.check_demands(
        {f"--stimulus {value:g}": Demand(stimulus, level, level)}
    ):
        if finding.verdict == "failure":
            raise InputError(f"{finding.message} {finding.remedy}")
    patch, _ = stimulus_patch(settings, stimulus, level, side, np.random.default_rng(0))
    Image.fromarray(compose(settings, stimulus_scene(settings, stimulus, patch))).convert(
        "RGB"
    ).save(out)


def _level_and_side(stimulus: Stimulus, value: float) -> tuple[float, int]:
    """For dots, the value is the smaller number, or else the trial table's log ratio."""
    if not stimulus.has_right_answer:
        return value, 0
    level, side = abs(value), -1 if value < 0 else 1
    if not stimulus.is_count:
        return level, side
    n = 1 / expm1(level) if 1e-9 < level < 1 else level
    if abs(n - round(n)) > (0.02 * n if level < 1 else 0):
        raise InputError(
            f"--stimulus {value:g}: give the smaller number of dots, such as 8 for 8 against 9, "
            "or -8 for 9 against 8."
        )
    return round(n), side
