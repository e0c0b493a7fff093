"""What a session is to be: checked before anything opens, and kept in the journal's first line."""

import platform
import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import version
from typing import Self, get_args

from limen import __version__
from limen.core.devices import Finding, PresenterSettings
from limen.core.document import validate
from limen.core.errors import InputError, suggest
from limen.core.events import Started
from limen.experiments.protocol import Protocol, load_protocol
from limen.hardware.responders import ResponderName
from limen.hardware.rig import Rig, load_rig
from limen.runner.record import wall_time

DRY_RUN_SUBJECT = "dryrun"
WINDOW_RIG = "desktop-window"  # for a dry run that is answered in a window, and names no real one


def software_versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("numpy", "scipy")}
    return {"limen": __version__, "python": platform.python_version(), **libraries}


@dataclass(frozen=True)
class SessionSpec:
    protocol: Protocol
    rig: Rig
    subject: str
    seed: int
    dry_run: bool
    responder: str

    @classmethod
    def load(
        cls,
        protocol: str,
        rig: str | None = None,
        *,
        overrides: Mapping[str, object] | None = None,
        subject: str | None = None,
        seed: int | None = None,
        dry_run: bool = False,
        responder: str | None = None,
    ) -> Self:
        loaded = load_protocol(protocol, overrides)
        if not dry_run and (rig is None or subject is None):
            raise InputError(
                "A real session needs both --rig and --subject. To rehearse, add --dry-run."
            )
        room = load_rig(rig or f"simulated-{loaded.device}")
        needs_window = dry_run and responder == "window" and loaded.device == "display"
        if needs_window and room.presenter("display").driver == "simulated":
            room = load_rig(WINDOW_RIG)
        return cls(
            loaded,
            room,
            DRY_RUN_SUBJECT if subject is None else subject,
            secrets.randbelow(10**9) if seed is None else seed,
            dry_run,
            responder or ("simulated" if dry_run else room.responder.driver),
        )

    @classmethod
    def from_journal(cls, started: Started) -> Self:
        protocol = validate(Protocol, started.protocol, "the journal's protocol")
        rig = validate(Rig, started.rig, "the journal's rig")
        return cls(protocol, rig, started.subject, started.seed, started.dry_run, started.responder)

    def to_journal(self, session: str) -> Started:
        return Started(
            t_s=0.0,
            software=software_versions(),
            wall_time=wall_time(),
            subject=self.subject,
            session=session,
            seed=self.seed,
            dry_run=self.dry_run,
            simulated=self.dry_run or bool(self.simulated_parts()),
            responder=self.responder,
            protocol_text=self.protocol.text,
            rig_text=self.rig.text,
            protocol=self.protocol.model_dump(mode="json"),
            rig=self.rig.model_dump(mode="json"),
        )

    @property
    def presenter_settings(self) -> PresenterSettings:
        return self.rig.presenter(self.protocol.device)

    @property
    def swaps_presenter(self) -> bool:
        """A dry run simulates the presenter, unless the answers come from its window."""
        return self.dry_run and self.responder != "window"

    @property
    def is_instant(self) -> bool:
        """True where no person, device or emulator is waiting on the real clock."""
        devices = filter(None, (self.presenter_settings, self.rig.sound, *self.rig.markers))
        is_stand_in = self.dry_run or all(each.driver == "simulated" for each in devices)
        return is_stand_in and self.responder == "simulated"

    @property
    def moves_a_person(self) -> bool:
        is_real = not (self.dry_run or self.presenter_settings.is_simulated)
        return is_real and self.protocol.device == "platform"

    def simulated_parts(self) -> list[str]:
        sound = self.rig.sound
        is_simulated = {
            self.protocol.device: self.swaps_presenter or self.presenter_settings.is_simulated,
            "sound": sound and (self.dry_run or sound.is_simulated),
            "subject": self.responder == "simulated",
        }
        return [part for part in is_simulated if is_simulated[part]]

    def check(self) -> list[Finding]:
        """Refuse a session that must not start. Returns the warnings."""
        if not re.fullmatch(r"[A-Za-z0-9]{1,40}", self.subject):
            raise InputError(
                f"--subject {self.subject!r}: an id is 1 to 40 letters and digits, such as P01."
            )
        if self.responder not in (names := get_args(ResponderName)):
            raise InputError(f"--responder {self.responder}: {suggest(self.responder, names)}")
        if self.responder == "window" and self.protocol.device != "display":
            raise InputError(
                "The window responder needs a display, and this protocol moves a platform. "
                "Use --responder tablet or --responder keyboard."
            )
        if self.moves_a_person and self.responder == "simulated":
            raise InputError(
                "A simulated responder cannot drive a real platform. Use --dry-run, or an emulator."
            )
        if self.moves_a_person and self.protocol.timing.cue_s and not self.rig.sound:
            raise InputError(
                f"The protocol masks each motion with noise, and the rig '{self.rig.name}' has no "
                "'sound' section. Add one, or --set timing.cue_s=0 if you mask by other means."
            )
        findings = self.presenter_settings.check_demands(self.protocol.demands())
        if failures := [finding for finding in findings if finding.verdict == "failure"]:
            raise InputError("\n".join(f"{each.message} {each.remedy}" for each in failures))
        return [finding for finding in findings if finding.verdict == "warning"]
