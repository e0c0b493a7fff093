import os
import pty
import time

import pytest

from limen.core.clock import RealClock
from limen.core.controls import Controls
from limen.core.devices import Prompt
from limen.core.errors import InputError
from limen.core.trial import Miss, Scale
from limen.hardware.keyboard import Keyboard, parse_answer


def prompt(answers=("Left", "Right"), scale=Scale("percent", 1)):  # noqa: B008
    return Prompt(1, "Which way?", answers, scale, ("Guessing", "Certain"))


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("l 75", (-1, 75)),
        ("L75", (-1, 75)),
        ("right, 100%", (1, 100)),
        ("r\t50", (1, 50)),
        ("2 60", (1, 60)),
    ],
)
def test_answers_as_people_type_them(line, expected):
    answer = parse_answer(line, prompt())
    assert (answer.choice, answer.confidence) == expected


@pytest.mark.parametrize(
    "line", ["l", "75", "175", "l 49", "l 101", "l 75.5", "x 75", "l 7 5", "l -75"]
)
def test_what_is_not_a_whole_answer_is_refused(line):
    with pytest.raises(InputError, match="Type 'l 50-100' for Left"):
        parse_answer(line, prompt())


def test_other_labels_and_scales():
    turning = prompt(("Counterclockwise", "Clockwise"), Scale("ratings", ratings=4))
    assert parse_answer("cl 4", turning).choice == 1
    for line in ("c 4", "cl 5"):
        with pytest.raises(InputError):
            parse_answer(line, turning)
    assert parse_answer("r", prompt(scale=Scale("none"))).confidence is None
    assert parse_answer("miss dozed off", prompt()) == Miss("dozed off")


def tick_until(keyboard, condition):
    for _ in range(5000):
        keyboard.tick()
        if result := condition():
            return result
        time.sleep(0.002)
    raise TimeoutError


def test_at_a_terminal_what_was_typed_before_the_prompt_is_discarded():
    operator, terminal = pty.openpty()
    controls = Controls()
    keyboard = Keyboard(controls, RealClock(), terminal, answers=True)
    os.write(operator, b"l 99\nnote early\nl 9")
    assert tick_until(keyboard, controls.take).text == "early"
    echoed = b""
    while not echoed.endswith(b"l 9"):  # the terminal now holds the half-typed line
        echoed += os.read(operator, 100)
    keyboard.ask(prompt())
    os.write(operator, b"8\nr 60\n")
    answer = tick_until(keyboard, keyboard.answer)
    assert (answer.choice, answer.confidence) == (1, 60)
    os.close(operator)
    tick_until(keyboard, controls.take)
    os.close(terminal)
