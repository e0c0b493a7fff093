from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from limen.cli.arguments import OverridesOption, ProtocolArgument, split_assignments
from limen.core.errors import InputError, LimenError

if TYPE_CHECKING:
    from limen.core.devices import DeviceSettings, Finding
    from limen.experiments.protocol import Protocol
    from limen.hardware.rig import Rig


def command(
    protocol: ProtocolArgument,
    rig: Annotated[
        str | None,
        typer.Option("--rig", help="A YAML file, or a bundled rig. By default, a simulated one."),
    ] = None,
    overrides: OverridesOption = None,
) -> None:
    """Check a protocol, a rig and its links. Nothing moves."""
    from limen.core.devices import Finding
    from limen.runner.spec import SessionSpec

    spec = SessionSpec.load(protocol, rig, overrides=split_assignments(overrides), dry_run=True)
    presenter = spec.presenter_settings
    _show("protocol", [Finding("ok", _summary(spec.protocol))])
    misfits = _show(spec.protocol.device, presenter.check_demands(spec.protocol.demands()))
    session = SessionSpec(spec.protocol, spec.rig, "check", 0, False, spec.rig.responder.driver)
    if not misfits:
        try:
            session.check()
        except InputError as error:
            misfits = _show("rig", [Finding("failure", str(error))])
    broken = [text for name, device in _devices(spec.rig) for text in _show(name, _link(device))]
    if misfits:
        raise InputError(f"'{spec.protocol.name}' cannot run on '{spec.rig.name}'. {misfits[0]}")
    if broken:
        raise LimenError(f"The rig '{spec.rig.name}' is not ready. {broken[0]}")
    print(f"'{spec.protocol.name}' can run on '{spec.rig.name}'.")


def _show(part: str, findings: list[Finding]) -> list[str]:
    """Print the findings, and return the failures."""
    for finding in findings:
        print(f"{finding.verdict:8} {part}: {finding.message}", flush=True)
        if finding.remedy:
            print(f"{'':8} {finding.remedy}", flush=True)
    return [f"{each.message} {each.remedy}" for each in findings if each.verdict == "failure"]


def _devices(rig: Rig) -> Iterator[tuple[str, DeviceSettings]]:
    from limen.core.devices import DeviceSettings

    for name, section in rig:
        for device in section if isinstance(section, tuple) else (section,):
            if isinstance(device, DeviceSettings):
                yield name, device


def _link(device: DeviceSettings) -> list[Finding]:
    from limen.core.devices import Finding

    try:
        return device.check_link() or [Finding("ok", f"{device.driver}; no link to test")]
    except LimenError as error:
        return [Finding("failure", str(error))]


def _summary(protocol: Protocol) -> str:
    from limen.experiments.duration import ANSWER_TIME_S, rests_s, trial_s

    trials, duration_s = {"practice": 0, "test": 0}, 0.0
    for block in protocol.block_list():
        for name in block.conditions or protocol.conditions:
            count = (block.trials or protocol.conditions[name].trials) * block.repeats
            trials[block.phase] += count
            duration_s += count * trial_s(protocol, name)
    duration_s += rests_s(protocol, trials["test"])
    stops_early = any(condition.stop.rules() for condition in protocol.conditions.values())
    assumed = "" if protocol.timing.period_s else f", at {ANSWER_TIME_S:g} s an answer"
    return (
        f"{protocol.name}: {', '.join(protocol.conditions)}; {trials['practice']} practice and "
        f"{'up to ' if stops_early else ''}{trials['test']} test trials; "
        f"duration about {max(duration_s / 60, 1):.0f} min{assumed}"
    )
