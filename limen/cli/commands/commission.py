from typing import Annotated

import typer

from limen.core.errors import LimenError


def command(
    rig: Annotated[str, typer.Argument(metavar="RIG", help="A YAML file, or a bundled rig.")],
    frequency_hz: Annotated[
        list[float] | None,
        typer.Option(help="Measure gain and lag here; repeat it. By default 0.2, 0.5, 1 and 2."),
    ] = None,
) -> None:
    """Guided measurements on a platform whose chair is confirmed empty."""
    from limen.hardware.moog.commissioning import commission
    from limen.hardware.platforms.moog import moog_of
    from limen.hardware.terminal import require_person

    settings = moog_of(rig)
    if not settings.is_simulated:
        require_person()
    entries, stopped_by = commission(settings, frequency_hz or [0.2, 0.5, 1, 2])
    where = "an emulator" if settings.is_simulated else "the base"
    print(f"Commissioning of {where} at {settings.address}, with {rig}")
    for entry in entries:
        print(f"{entry.verdict:7} {entry.topic}: {entry.text}")
    if stopped_by:
        raise LimenError(f"Commissioning is not complete. {stopped_by}")
    if any(entry.verdict != "ok" for entry in entries):
        print("Make each 'change' in the rig file, and settle each 'open', before seating anyone.")
