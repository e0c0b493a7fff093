"""The operator's console: what it is shown, and the commands that it sends."""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from typing import cast

import segno

from limen.core import events
from limen.core.controls import Command, Controls
from limen.core.devices import Device
from limen.core.trial import Details, Miss, Response
from limen.runner.listeners import FitRows, Listener, State, Status
from limen.runner.spec import SessionSpec
from limen.web.feed import Feed
from limen.web.link import Link, Page, encode
from limen.web.messages import FROM_CONSOLE, Answer, Blind, FromConsole, Missed, Order, Stop
from limen.web.tablet import Tablet

_ENTRIES_AT_ONCE = 200  # a long history goes in pieces, so that a stop is never kept waiting


class Console(Page, Listener, Device):
    name = "console"
    refresh_s = 0.05  # the platform's position is drawn as it moves

    def __init__(self, spec: SessionSpec, controls: Controls) -> None:
        super().__init__()
        self.rig_status: Callable[[], Details] = dict
        self.has_been_opened = False
        self._spec = spec
        self._controls = controls
        self._feed = Feed(spec)
        self._is_blind = spec.protocol.fits.blind
        self._status: Status | None = None
        self._session = ""
        self._has_engaged = False
        self._tablet: Tablet | None = None
        self._pairing: dict[str, str] | None = None

    def pair_with(self, tablet: Tablet, url: str) -> None:
        code = segno.make(url, error="m").svg_data_uri(light="white", omitsize=True)
        self._tablet, self._pairing = tablet, {"url": url, "code": code}

    @property
    def is_open(self) -> bool:
        return any(link.is_alive for link in self.links)

    @property
    def state(self) -> State | None:
        return self._status.state if self._status else None

    def hold_reason(self) -> str | None:
        if self._has_engaged and not self.is_open:
            return "The console that engaged the platform is not connected."
        return None

    def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Started):
            self._session = event.session
        elif isinstance(event, events.Engaged | events.Resumed):
            self._has_engaged = isinstance(event, events.Engaged) and event.source == "console"
        self._feed.add_event(event)

    def on_status(self, status: Status) -> None:
        self._status = status

    def on_fits(self, fits: FitRows) -> None:
        self._feed.add_fits(fits)

    def on_message(self, text: str) -> None:
        if text != "Noted.":  # the note itself is in the log
            self._feed.log(text, "reply")

    def admit(self, link: Link) -> bool:
        self.has_been_opened = True
        return True

    def news(self, link: Link) -> Iterator[str]:
        if self._status is None:
            return
        if link.is_news("blind", self._is_blind):
            link.sent["entries"] = 0
            yield self._introduction()
        first = cast(int, link.sent["entries"])
        entries = self._feed.entries[first : first + _ENTRIES_AT_ONCE]
        link.sent["entries"] = first + len(entries)
        if shown := [each.message for each in entries if not (each.is_result and self._is_blind)]:
            yield f'{{"type":"entries","entries":[{",".join(shown)}]}}'
        if len(entries) == _ENTRIES_AT_ONCE:
            link.wake()
        state, rig = self._state(self._status), encode("rig", status=self.rig_status())
        for topic, message in (("state", state), ("rig", rig)):
            if link.is_news(topic, message):
                yield message

    def _introduction(self) -> str:
        spec, protocol = self._spec, self._spec.protocol
        conditions = {
            name: {"unit": condition.stimulus.unit, "answers": protocol.answers(name)}
            for name, condition in protocol.conditions.items()
        }
        return encode(
            "session",
            protocol=protocol.name,
            subject=spec.subject,
            session=self._session,
            rig=spec.rig.name,
            device=protocol.device,
            simulated=spec.simulated_parts(),
            conditions=conditions,
            pairing=self._pairing,
            is_blind=self._is_blind,
        )

    def _state(self, status: Status) -> str:
        trial, voidable = self._feed.trial, self._feed.voidable
        return encode(
            "state",
            **asdict(status),
            time_left_s=round(self._feed.time_left_s(status)),
            trial=trial and {key: getattr(trial, key) for key in ("condition", "phase", "number")},
            voidable=voidable and {"attempt": voidable.attempt, "number": voidable.number},
            tablet_problem=self._tablet and self._tablet.hold_reason(),
        )

    def receive(self, link: Link, text: str) -> None:
        message = FROM_CONSOLE.validate_json(text)
        if isinstance(message, Blind):
            self._is_blind = message.is_on
        elif message.type == "engage" and self.state in ("disengaged", "fault"):
            self._has_engaged = True  # already now, since engaging may have to wait for the tablet
        self._controls.send(_command(message))
        link.reply(encode("ack", id=message.id))


def _command(message: FromConsole) -> Command:
    match message:
        case Stop():
            return Command("stop", "console")
        case Order():
            return Command(message.type, "console", message.text.strip(), message.attempt)
        case Blind():
            action = "hidden" if message.is_on else "shown"
            return Command("note", "console", f"The results were {action} on the console.")
        case Missed():
            miss = Miss("entered by the operator")
            return Command("answer", "console", attempt=message.attempt, answer=miss)
        case Answer():
            spoken = Response(message.choice, message.confidence, "operator")
            return Command("answer", "console", attempt=message.attempt, answer=spoken)
