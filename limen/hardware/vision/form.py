"""One prompt on the screen: two answers, then a slider or ratings with nothing chosen."""

from limen.core.devices import Prompt
from limen.hardware.vision.scene import BLACK, WHITE, Box, Input, Pointer, Scene, Text

# The layout, in hundredths of the screen's shorter side. The middle is left to the adapter.
_QUESTION_Y, _ANSWERS_Y, _SCALE_Y = 33, -28, -39
_ANSWER_X, _SCALE_X = 30, 35
_BUTTON_GREY = 70
_SIDES = {"left": -1, "right": 1}
_NUDGES = {"up": 1, "down": -1}


class Form:
    def __init__(self, prompt: Prompt, unit_px: float) -> None:
        self._prompt = prompt
        self._unit_px = unit_px
        scale = prompt.scale
        self._lowest, self._highest = (1, scale.ratings) if scale.ratings else (50, 100)
        self._step = scale.resolution or 1
        self._typed = ""
        self._is_dragging = False
        self.choice = 0
        self.confidence: float | None = None
        self.is_confirmed = False
        self._answers = {side: self._box(side * _ANSWER_X, _ANSWERS_Y, 17, 3) for side in (-1, 1)}
        self._confirm = self._box(0, _ANSWERS_Y, 8, 3)
        self._scale = self._box(0, _SCALE_Y, _SCALE_X + 5, 5)

    def take(self, given: Input) -> None:
        if isinstance(given, Pointer):
            self._point(given)
        elif given in _SIDES:
            self._choose(_SIDES[given])
        elif given in ("enter", "space"):
            self.is_confirmed = self.confidence is not None
        elif self.choice and given.isdigit():
            self._type(given)
        elif given in _NUDGES and self.confidence is not None:
            self._report(self.confidence + _NUDGES[given] * self._step)

    def _choose(self, side: int) -> None:
        if side != self.choice:  # confidence in one answer says nothing of the other
            self.choice, self.confidence, self._typed = side, None, ""
        self.is_confirmed = self._prompt.scale.kind == "none"

    def _point(self, pointer: Pointer) -> None:
        x, y = pointer.x, pointer.y
        if pointer.action == "press":
            self._is_dragging = bool(self.choice) and self._scale.holds(x, y)
            self.is_confirmed = self.confidence is not None and self._confirm.holds(x, y)
            for side, button in self._answers.items():
                if button.holds(x, y):
                    self._choose(side)
        if self._is_dragging:
            share = (x / (_SCALE_X * self._unit_px) + 1) / 2
            self._report(self._lowest + share * (self._highest - self._lowest))
            self.is_confirmed = self._prompt.scale.kind == "ratings"

    def _type(self, digit: str) -> None:
        """Digits spell a number; on the slider, a lone 5 to 9 stands for its tens."""
        is_slider = self._prompt.scale.kind == "percent"
        typed = self._typed + digit if 0 < int(self._typed + digit) <= self._highest else digit
        number = int(typed) * (10 if is_slider and len(typed) == 1 else 1)
        self.confidence = None
        if self._lowest <= number <= self._highest:
            self._report(number)
            self.is_confirmed = not is_slider and self._highest < 10
        self._typed = typed

    def _report(self, value: float) -> None:
        steps = round((min(max(value, self._lowest), self._highest) - self._lowest) / self._step)
        self.confidence, self._typed = round(float(self._lowest + steps * self._step), 6), ""

    def scene(self) -> Scene:
        prompt = self._prompt
        items: list[Box | Text] = [self._text(prompt.question, 0, _QUESTION_Y)]
        labels = f"← {prompt.answers[0]}", f"{prompt.answers[1]} →"
        for (side, button), label in zip(self._answers.items(), labels, strict=True):
            fill, ink = (WHITE, BLACK) if side == self.choice else (_BUTTON_GREY, WHITE)
            items += [
                button._replace(grey=fill),
                self._text(label, side * _ANSWER_X, _ANSWERS_Y, ink),
            ]
        if self.choice:
            items += self._scale_scene()
        if self.confidence is not None:
            items += [self._confirm, self._text("Enter", 0, _ANSWERS_Y, WHITE)]
        return items

    def _scale_scene(self) -> list[Box | Text]:
        is_slider = self._prompt.scale.kind == "percent"
        items: list[Box | Text] = [self._box(0, _SCALE_Y, _SCALE_X, 0.3, BLACK)]
        for value in range(self._lowest, self._highest + 1, 10 if is_slider else 1):
            items.append(self._box(self._x(value), _SCALE_Y, 0.3, 1, BLACK))
            items.append(self._text(f"{value}{'%' * is_slider}", self._x(value), _SCALE_Y - 3.5))
        for side, label in zip((-1, 1), self._prompt.confidence_labels, strict=True):
            items.append(self._text(label, side * _SCALE_X, _SCALE_Y - 7.5))
        if self.confidence is not None:
            x = self._x(self.confidence)
            items.append(self._box(x, _SCALE_Y, 0.8, 1.8, WHITE))
            items.append(
                self._text(f"{self.confidence:g}{'%' * is_slider}", x, _SCALE_Y + 4, WHITE)
            )
        return items

    def _x(self, value: float) -> float:
        return _SCALE_X * (2 * (value - self._lowest) / (self._highest - self._lowest) - 1)

    def _box(
        self, x: float, y: float, half_width: float, half_height: float, grey: int = _BUTTON_GREY
    ) -> Box:
        unit = self._unit_px
        halves = max(round(half_width * unit), 1), max(round(half_height * unit), 1)
        return Box(round(x * unit), round(y * unit), *halves, grey)

    def _text(self, text: str, x: float, y: float, grey: int = BLACK) -> Text:
        unit = self._unit_px
        return Text(text, round(x * unit), round(y * unit), round(2.8 * unit), grey)
