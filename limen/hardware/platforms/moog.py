"""A MOOG six-axis base, on any of its three interfaces."""

from __future__ import annotations

import re
from ipaddress import IPv4Address
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from limen.core.devices import Finding, Presenter, Setup
from limen.core.errors import InputError
from limen.core.settings import BadValue
from limen.hardware.moog.codecs import FULL_HEAVE_M, Codec
from limen.hardware.moog.codecs.current import CurrentCodec
from limen.hardware.moog.codecs.legacy import LegacyCodec
from limen.hardware.moog.codecs.serial import SerialCodec
from limen.hardware.moog.watch import Watch
from limen.hardware.motion import NEUTRAL, trajectories
from limen.hardware.motion.drive import FeedbackKind
from limen.hardware.motion.mechanism import Mechanism, Refused
from limen.hardware.motion.presenter import PlatformPresenter
from limen.hardware.motion.settings import PlatformSettings
from limen.hardware.rig import load_rig

if TYPE_CHECKING:
    from limen.hardware.moog.drive import MoogDrive
    from limen.hardware.moog.streamer import Job

_UDP_KEYS = ("host", "port", "local_port", "heave_zero")
_SERIAL_KEYS = ("device", "base_id", "translation_m_per_count", "heave_m_per_count")
_PSEUDO_TERMINAL = re.compile(r"/dev/(pts/\d+|ttys\d{3,})")  # Linux, macOS

Host = Annotated[
    IPv4Address, BeforeValidator(lambda h: "127.0.0.1" if h == "localhost" else str(h))
]
MetresPerCount = Annotated[float, Field(ge=1e-6, le=1e-4)]


def is_port(path: Path) -> bool:
    """By its name alone, so that one which is unplugged counts too."""
    is_windows_port = re.fullmatch(r"(\\\\\.\\)?COM\d+\\?", str(path), re.IGNORECASE)
    return bool(is_windows_port) or path.parent.resolve().parts[1:2] == ("dev",)


class MoogPlatform(PlatformSettings):
    """Nothing that could move someone if it were guessed wrong has a default."""

    interface: Literal["udp-legacy", "udp-current", "serial"]
    feedback: FeedbackKind

    host: Host | None = None
    port: int | None = Field(default=None, ge=1, le=65535)
    local_port: int | None = Field(default=None, ge=0, le=65535)
    heave_zero: Literal["bottom", "neutral"] | None = None
    rate_hz: int | None = Field(default=None, ge=60, le=2000)  # udp-current only

    device: str | None = Field(default=None, min_length=1)
    base_id: int | None = Field(default=None, ge=0, le=65535)
    translation_m_per_count: MetresPerCount | None = None
    heave_m_per_count: MetresPerCount | None = None
    feedback_m_per_count: MetresPerCount | None = None

    stray_m: float = Field(default=0.0025, gt=0, le=0.02)
    stray_deg: float = Field(default=0.25, gt=0, le=2)
    reply_timeout_s: float = Field(default=0.25, ge=0.05, le=2)
    heartbeat_s: float = Field(default=2, ge=0.25, le=10)

    @model_validator(mode="after")
    def _check_interface(self) -> Self:
        needed: tuple[str, ...] = _UDP_KEYS
        foreign = [*_SERIAL_KEYS, "feedback_m_per_count"]
        if self.interface == "serial":
            needed, foreign = _SERIAL_KEYS, ["host", "port", "local_port"]
            if self.feedback == "lengths":
                needed += ("feedback_m_per_count",)
            else:
                foreign.append("feedback_m_per_count")
            if self.heave_zero == "neutral":
                raise BadValue("heave_zero", "a serial base always counts from the bottom")
        if self.interface != "udp-current":
            foreign.append("rate_hz")
        kinds = ("counts", "lengths") if self.interface == "serial" else ("pose", "lengths")
        if self.feedback not in kinds:
            raise BadValue("feedback", f"must be {' or '.join(kinds)} on {self.interface}")
        if missing := [key for key in needed if getattr(self, key) is None]:
            others = f", with {', '.join(missing[1:])}" if missing[1:] else ""
            raise BadValue(missing[0], f"is missing; {self.interface} must state it{others}")
        for key in foreign:
            if getattr(self, key) is not None:
                raise BadValue(key, "does not apply to this interface and feedback; remove it")
        if self.host and (
            self.host.is_multicast or self.host.is_unspecified or self.host.is_reserved
        ):
            raise BadValue("host", "must be the address of one base")
        self._check_rise()
        return self

    def _check_rise(self) -> None:
        mechanism = self.mechanism()
        try:
            start = mechanism.head_poses(self.codec().start_pose())
            trajectories.glide(mechanism, start, NEUTRAL)
        except Refused as refusal:
            message = f"cannot be reached from where the base engages: {refusal}"
            raise BadValue("neutral_height_m", message) from None

    @property
    def is_simulated(self) -> bool:
        if self.host:
            return self.host.is_loopback
        return bool(_PSEUDO_TERMINAL.fullmatch(self.address))

    @property
    def address(self) -> str:
        if self.device is None:
            return f"{self.host}:{self.port}"
        path = Path(self.device)
        return str(path.resolve()) if path.exists() else self.device

    @property
    def identity(self) -> str:
        """Never a serial port's number, which changes on a replug and then passes to another."""
        if self.device is None:
            return self.address
        path = Path(self.device)
        target = path.resolve()
        if (is_port(path) or is_port(target)) and not _PSEUDO_TERMINAL.fullmatch(str(target)):
            return f"serial base {self.base_id}"
        return str(path.parent.resolve() / path.name)  # an emulator's link

    def codec(self) -> Codec:
        common = (
            self.rate_hz or (1000 if self.interface == "udp-current" else 60),
            tuple(self.signs().tolist()),
            FULL_HEAVE_M / 2 if self.heave_zero == "neutral" else 0,
            self.neutral_height_m,
            self.feedback == "pose",
        )
        if self.interface != "serial":
            return (LegacyCodec if self.interface == "udp-legacy" else CurrentCodec)(*common)
        assert self.base_id is not None and self.translation_m_per_count and self.heave_m_per_count
        scales = self.translation_m_per_count, self.heave_m_per_count, self.feedback_m_per_count
        return SerialCodec(*common, self.base_id, *scales)

    def mechanism(self) -> Mechanism:
        return self._mechanism(self.codec().channel())

    def job(self) -> Job:
        from limen.hardware.moog.claim import Claim
        from limen.hardware.moog.links import Link, SerialLink, UdpLink
        from limen.hardware.moog.pilot import Patience
        from limen.hardware.moog.streamer import Job

        codec, mechanism = self.codec(), self.mechanism()
        link: Link
        if isinstance(codec, SerialCodec):
            link = SerialLink(str(self.device), codec)
        else:
            link = UdpLink(str(self.host), self.port or 0, self.local_port or 0)
        watch = Watch(
            mechanism,
            self.feedback,
            self.stray_m,
            self.stray_deg,
            zero_is_retracted=not self.device,
        )
        patience = Patience(self.reply_timeout_s, self.heartbeat_s)
        return Job(mechanism, codec, watch, patience, link, Claim(self.identity, self.address))

    def connect(self) -> MoogDrive:
        from limen.hardware.moog.drive import MoogDrive

        remedy = "Check its power, the cable, and the rig's interface and address."
        if self.is_simulated:
            remedy = "Start 'limen emulate RIG' in another terminal first."
        return MoogDrive(self.job(), remedy)

    def open(self, setup: Setup) -> Presenter:
        return PlatformPresenter(self.mechanism(), self.connect(), setup)

    def check_link(self) -> list[Finding]:
        from limen.hardware.moog.link_check import check_link

        return check_link(self)


def moog_of(rig: str) -> MoogPlatform:
    """The platform of a rig file, for the commands that only a MOOG has."""
    platform = load_rig(rig).platform
    if not isinstance(platform, MoogPlatform):
        raise InputError(
            f"{rig}: this needs a platform with 'driver: moog'. 'limen init' lists examples."
        )
    return platform


SETTINGS = MoogPlatform
