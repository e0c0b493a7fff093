"""The guided routine for an empty chair. It measures and advises; the lab edits its rig file."""

from contextlib import closing

from limen.core.errors import DeviceFault, InputError
from limen.hardware.moog.commissioning import steps
from limen.hardware.moog.commissioning.guide import Abandoned, Entry, Guide
from limen.hardware.platforms.moog import MoogPlatform
from limen.hardware.terminal import say


def commission(settings: MoogPlatform, frequencies_hz: list[float]) -> tuple[list[Entry], str]:
    """What was found, and why the routine stopped short, if it did."""
    plan = steps.gain_plan(settings, frequencies_hz)
    with closing(settings.connect()) as drive:
        guide = Guide(settings, drive)
        try:
            steps.read_parked(guide)
            say("The platform will rise and move. Keep the hardware e-stop in your hand.")
            if guide.ask("Type 'empty' if the chair is empty and everyone is clear") != "empty":
                raise InputError("Nothing moved: the chair was not confirmed empty.")
            steps.engage(guide)
            steps.find_signs(guide)
            steps.find_scales(guide)
            steps.find_rotation_order(guide)
            steps.find_head(guide)
            steps.compare_configuration(guide)
            steps.measure_gains(guide, plan)
            steps.provoke_faults(guide)
        except (Abandoned, DeviceFault) as cause:
            return guide.entries, str(cause)
        except KeyboardInterrupt:
            return guide.entries, "Ctrl-C."
    return guide.entries, ""
