"""The subject's tablet. It is told screens and prompts, and so never knows the stimulus."""

import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict

from limen.core.controls import Command, Controls
from limen.core.devices import Prompt, Responder, Screen
from limen.core.events import Event, Finished
from limen.core.trial import Miss, Response
from limen.runner.listeners import Listener
from limen.runner.spec import SessionSpec
from limen.web.link import IN_USE, Link, Page, encode
from limen.web.messages import FROM_TABLET, Answer, Missed, Ready, Stop


class Tablet(Page, Responder, Listener):
    """The loop's thread sets the view, and the server's thread takes what is entered on it."""

    name = "tablet"

    def __init__(self, spec: SessionSpec, controls: Controls) -> None:
        super().__init__()
        # Set in a dry run, where whoever holds the tablet may be the only person there.
        self.may_resume: Callable[[], bool] = lambda: False
        self._controls = controls
        self._wording = spec.protocol.wording.model_dump(
            include={"start", "confirm", "missed", "stop"}
        )
        self._may_be_hidden = spec.dry_run  # the console may be the next tab of the same window
        self._lock = threading.Lock()
        self._view: Screen | Prompt = Screen("dark")
        self._view_number = 0
        self._view_since_s = 0.0
        self._content: tuple[str, str] | None = None
        self._content_since = 0
        self._is_ready = False
        self._answer: Response | Miss | None = None
        self._awaiting_disk: tuple[Link, int] | None = None  # who sent that answer, and its id

    def show(self, screen: Screen) -> None:
        if screen != self._view or screen.kind != "dark":
            self._change_view(screen)

    def ask(self, prompt: Prompt) -> None:
        self._change_view(prompt)

    def _change_view(self, view: Screen | Prompt) -> None:
        with self._lock:
            self._view, self._view_since_s = view, time.monotonic()
            self._view_number += 1
            if isinstance(view, Prompt):  # an answer outlasts its prompt, for the loop to collect
                self._answer = None
            # A hold's message only interrupts: "Start" counts for the screen that then comes back.
            content = (view.kind, view.text) if isinstance(view, Screen) else None
            if content != self._content and not _is_message(view):
                self._content, self._content_since = content, self._view_number
                self._is_ready = False
        self.wake()

    def is_ready(self) -> bool:
        return self._is_ready

    def answer(self) -> Response | Miss | None:
        return self._answer

    def on_event(self, event: Event) -> None:
        """An answer is acknowledged as taken only once it is on disk."""
        if isinstance(event, Finished):
            with self._lock:
                sender, self._awaiting_disk = self._awaiting_disk, None
            if sender:
                link, message_id = sender
                is_taken = (event.response or Miss(event.reason)) == self._answer
                link.reply(encode("ack", id=message_id, is_taken=is_taken))

    def hold_reason(self) -> str | None:
        alive = [link for link in self.links if link.is_alive]
        if not alive:
            return "The tablet is not connected."
        if not (alive[0].is_visible or self._may_be_hidden):
            return "The tablet is not showing its page."
        return None

    def admit(self, link: Link) -> bool:
        """A tab takes over from itself, or from a tablet that has gone silent."""
        if any(other.is_alive and other.client != link.client for other in self.links):
            return False
        for other in self.links:
            other.close(IN_USE)
        return True

    def news(self, link: Link) -> Iterator[str]:
        with self._lock:
            view, number, since_s = self._view, self._view_number, self._view_since_s
            if self._answer and isinstance(view, Prompt):
                view = Screen("dark")
        may_resume = self._offers_resume(view)
        if not link.is_news("view", (number, may_resume)):
            return
        fields = asdict(view)
        if isinstance(view, Prompt):
            fields["kind"] = "prompt"
        else:
            fields["wait_s"] = max(0, since_s + view.wait_s - time.monotonic())
        yield encode("view", number=number, wording=self._wording, may_resume=may_resume, **fields)

    def _offers_resume(self, view: Screen | Prompt) -> bool:
        return _is_message(view) and self.may_resume()

    def receive(self, link: Link, text: str) -> None:
        message = FROM_TABLET.validate_json(text)
        verdict = {}
        if isinstance(message, Stop):
            self._controls.send(Command("stop", "subject", "Stopped by the subject"))
        elif isinstance(message, Ready):
            with self._lock:
                self._take_ready(message)
        else:
            with self._lock:
                if self._take_answer(message):
                    self._awaiting_disk = link, message.id
                    return
            verdict["is_taken"] = False
        link.reply(encode("ack", id=message.id, **verdict))

    def _take_ready(self, message: Ready) -> None:
        if message.type == "ready":
            self._is_ready |= self._content_since <= message.view <= self._view_number
        elif message.view == self._view_number and self._offers_resume(self._view):
            self._controls.send(Command("resume", "subject"))

    def _take_answer(self, message: Answer | Missed) -> bool:
        """Only the first answer to the open prompt counts."""
        prompt = self._view
        if not isinstance(prompt, Prompt) or message.attempt != prompt.attempt or self._answer:
            return False
        if isinstance(message, Missed):
            self._answer = Miss("the subject missed it")
        elif not prompt.scale.problem_with(message.confidence):
            times_s = message.response_time_s, message.confidence_time_s
            self._answer = Response(message.choice, message.confidence, "tablet", *times_s)
        return self._answer is not None


def _is_message(view: Screen | Prompt) -> bool:
    return isinstance(view, Screen) and view.kind == "message"
