"""Lines typed at the terminal, or piped in: the operator's commands and the subject's answers."""

import re
import sys
import threading
from contextlib import suppress
from io import FileIO
from queue import Empty, Queue

from limen.core.clock import Clock
from limen.core.controls import Command, CommandName, Controls
from limen.core.devices import Prompt, Responder, Screen
from limen.core.errors import InputError
from limen.core.trial import Miss, Response
from limen.hardware.terminal import say

COMMANDS: tuple[CommandName, ...] = ("engage", "pause", "resume", "stop", "void", "note", "end")
MAX_LINE_BYTES = 4096
_ANSWER = re.compile(r"(?P<side>[12](?=[\s,]|$)|\D+?)[\s,]*(?P<confidence>\d+(?:[.,]\d+)?)?\s*%?")


def parse_answer(line: str, prompt: Prompt) -> Response | Miss:
    """Read "l 75": the start of a label (or 1 or 2 for the first or second), then confidence."""
    word, _, reason = line.partition(" ")
    if word.casefold() in ("miss", "missed"):
        return Miss(reason.strip() or "entered by the operator")
    match = _ANSWER.fullmatch(line)
    side = match["side"].casefold() if match else "\n"
    labels = dict(zip((-1, 1), (label.casefold() for label in prompt.answers), strict=True))
    choices = (
        [choice for choice, label in labels.items() if label == side]
        or [choice for choice, label in labels.items() if label.startswith(side)]
        or {"1": [-1], "2": [1]}.get(side, [])
    )
    if match is None or len(choices) != 1:
        raise InputError(f"Not an answer: {line!r}. Type {_example(prompt)}, or 'miss'.")
    confidence = float(match["confidence"].replace(",", ".")) if match["confidence"] else None
    if problem := prompt.scale.problem_with(confidence):
        raise InputError(f"Not recorded: {problem}. Type {_example(prompt)}.")
    return Response(choices[0], confidence, "keyboard")


def _example(prompt: Prompt) -> str:
    initials = [label[0].lower() for label in prompt.answers]
    keys = initials if initials[0] != initials[1] and "".join(initials).isalpha() else ["1", "2"]
    confidence = {"percent": " 50-100", "ratings": f" 1-{prompt.scale.ratings}", "none": ""}
    return " or ".join(
        f"'{key}{confidence[prompt.scale.kind]}' for {label}"
        for key, label in zip(keys, prompt.answers, strict=True)
    )


class Keyboard(Responder):
    """Passes commands on at once. If `answers`, it is also the session's responder.

    A piped answer waits for its prompt, and the lines after it wait their turn. At a terminal an
    answer with no prompt open is discarded, so that it cannot count for a trial not yet felt.
    """

    def __init__(self, controls: Controls, clock: Clock, descriptor: int, *, answers: bool) -> None:
        self._controls = controls
        self._clock = clock
        self._answers = answers
        self._input = FileIO(descriptor, closefd=False)  # unbuffered: no lock to hold at exit
        self._is_terminal = self._input.isatty()
        self._lines: Queue[str | None] = Queue(maxsize=1000)
        self._next_line: str | None = None
        self._has_ended = False
        self._prompt: Prompt | None = None
        self._prompt_opened_s = 0.0
        self._answer: Response | Miss | None = None
        self._is_ready = True
        controls.attendants.append(lambda: not self._has_ended)
        threading.Thread(target=self._read_lines, name="keyboard", daemon=True).start()

    def _read_lines(self) -> None:
        with suppress(OSError):  # the terminal closed
            while line := self._input.readline(MAX_LINE_BYTES):
                self._lines.put(line.decode("utf-8-sig", errors="replace").strip())
        self._lines.put(None)

    def tick(self) -> None:
        # A piped script's next line waits until the last has been obeyed.
        while self._is_terminal or (self._controls.is_empty() and self._answer is None):
            line = self._peek()
            if line is None or not self._act_on(line):
                return
            self._next_line = None

    def _peek(self) -> str | None:
        if self._next_line is None and not self._has_ended:
            with suppress(Empty):
                self._next_line = self._lines.get_nowait()
                self._has_ended = self._next_line is None
                if self._has_ended and self._answers:
                    self._controls.send(Command("end", "terminal", "the input ended"))
        return self._next_line

    def _act_on(self, line: str) -> bool:
        """False if the line must wait for a prompt."""
        word, _, text = line.partition(" ")
        name = next((name for name in COMMANDS if name == word.casefold()), None)
        if name:
            self._controls.send(Command(name, "terminal", text.strip()))
        elif not line:
            self._is_ready = True
        elif self._prompt:
            self._take_answer(line, self._prompt)
        elif self._answers and not self._is_terminal and not self._controls.is_awaited:
            return False
        else:
            why = "no answer is due" if self._answers else "it is not a command"
            say(f"Ignored {line!r}: {why}. Commands: {', '.join(COMMANDS)}.")
        return True

    def _take_answer(self, line: str, prompt: Prompt) -> None:
        try:
            answer = parse_answer(line, prompt)
        except InputError as error:
            say(str(error))
            return
        if isinstance(answer, Response):
            elapsed_s = self._clock.now_s() - self._prompt_opened_s
            answer = Response(answer.choice, answer.confidence, answer.responder, elapsed_s)
        self._answer, self._prompt = answer, None

    def ask(self, prompt: Prompt) -> None:
        if self._is_terminal:
            if sys.platform != "win32":
                import termios

                with suppress(termios.error):  # a half-typed line
                    termios.tcflush(self._input.fileno(), termios.TCIFLUSH)
            self.tick()
        self._prompt, self._answer = prompt, None
        self._prompt_opened_s = self._clock.now_s()
        say(f"{prompt.question} ({_example(prompt)})")

    def answer(self) -> Response | Miss | None:
        return self._answer

    def show(self, screen: Screen) -> None:
        self._prompt = self._answer = None
        self._is_ready = not (screen.kind == "break" and self._is_terminal)
        if screen.text:
            say(f"To the subject: {screen.text}")
        if not self._is_ready:
            say("Press Enter to carry on.")

    def is_ready(self) -> bool:
        return self._is_ready
