"""The `window` responder: answers by keys or mouse, on the screen that shows the stimuli."""

from collections.abc import Callable

from limen.core.clock import Clock
from limen.core.devices import Prompt, Responder, Screen
from limen.core.trial import Miss, Response
from limen.hardware.vision.form import Form
from limen.hardware.vision.monitor import Monitor
from limen.hardware.vision.scene import Input, Pointer, Scene, Text


class WindowResponder(Responder):
    """The presenter owns the window: it draws `scene`, and passes each input to `take`.

    `drain` makes it pass on all that is waiting.
    """

    def __init__(self, monitor: Monitor, clock: Clock, drain: Callable[[], None]) -> None:
        self._unit_px = min(monitor.size_px) / 100
        self._clock = clock
        self._drain = drain
        self._screen = Screen("dark")
        self._dismissable_s = 0.0
        self._is_dismissed = False
        self._form: Form | None = None
        self._asked_s = self._chosen_s = 0.0
        self._answer: Response | Miss | None = None
        self.wants_pointer = False

    def show(self, screen: Screen) -> None:
        self._drain()
        self._screen, self._form, self._answer = screen, None, None
        self._dismissable_s = self._clock.now_s() + screen.wait_s
        self._is_dismissed = self.wants_pointer = False

    def is_ready(self) -> bool:
        return self._is_dismissed

    def ask(self, prompt: Prompt) -> None:
        self.show(Screen("dark"))
        self._form, self._asked_s = Form(prompt, self._unit_px), self._clock.now_s()
        self.wants_pointer = True

    def answer(self) -> Response | Miss | None:
        return self._answer

    def take(self, given: Input) -> None:
        if self._form is None:
            is_press = isinstance(given, Pointer) and given.action == "press"
            if (is_press or given in ("space", "enter")) and self._can_dismiss():
                self._is_dismissed = True
        elif given == "m":
            self._form, self._answer = None, Miss("the subject missed the stimulus")
        else:
            self._fill_in(self._form, given)

    def _fill_in(self, form: Form, given: Input) -> None:
        before, elapsed_s = form.choice, round(self._clock.now_s() - self._asked_s, 4)
        form.take(given)
        if form.choice != before:
            self._chosen_s = elapsed_s
        if form.is_confirmed:
            reported_s = None if form.confidence is None else elapsed_s
            self._form = None
            self._answer = Response(
                form.choice, form.confidence, "window", self._chosen_s, reported_s
            )

    def _can_dismiss(self) -> bool:
        is_waiting = self._screen.kind in ("instructions", "break")
        return is_waiting and self._clock.now_s() >= self._dismissable_s

    def scene(self) -> Scene:
        if self._form:
            return self._form.scene()
        unit, screen = self._unit_px, self._screen
        y = 33 * unit if screen.kind == "feedback" else 0  # clear of the fixation mark
        texts = [Text(screen.text, 0, round(y), round(3.2 * unit))] if screen.text else []
        if self._can_dismiss():
            texts.append(Text("[ Space ]", 0, round(-40 * unit), round(2.6 * unit)))
        return texts
