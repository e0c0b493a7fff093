"""Simulated subjects who differ from run to run."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from pydantic import ValidationError

from limen.core.draws import Draws
from limen.core.errors import InputError, suggest
from limen.experiments.observers import Observer

_FORMS = {
    "uniform": "uniform:LOW:HIGH",
    "loguniform": "loguniform:LOW:HIGH",
    "normal": "normal:MEAN:SD",
    "lognormal": "lognormal:MEDIAN:SD_OF_LOG",
    "grid": "grid:LOW:HIGH:POINTS",
}
_MULTIPLE = re.compile(r"(?P<factor>[-+]?\d*\.?\d+)\s*\*\s*(?:observer\.)?(?P<key>[a-z_]+)")


@dataclass(frozen=True)
class _Spread:
    form: str
    numbers: tuple[float, ...]

    @classmethod
    def parse(cls, key: str, text: str) -> Self:
        form, *parts = (part.strip() for part in text.split(":"))
        try:
            first, second, *_ = numbers = tuple(map(float, parts))
            is_valid = (
                len(numbers) == _FORMS[form].count(":")
                and all(map(math.isfinite, numbers))
                and (second >= 0 if form.endswith("normal") else first <= second)
                and (first > 0 or not form.startswith("log"))
                and (form != "grid" or (numbers[2].is_integer() and numbers[2] >= 2))
            )
        except (KeyError, ValueError):
            is_valid = False
        if not is_valid:
            forms = _FORMS.get(form) or f"{', '.join(_FORMS.values())} or FACTOR*KEY"
            raise InputError(f"--population {key}={text}: write it as {forms}.")
        return cls(form, numbers)

    def draw(self, draws: Draws) -> float:
        first, second = self.numbers
        match self.form:
            case "uniform":
                return first + (second - first) * draws.uniform()
            case "loguniform":
                return first * math.exp(math.log(second / first) * draws.uniform())
            case "normal":
                return first + second * draws.normal()
        return first * math.exp(second * draws.normal())


class Population:
    """Gives some of an observer's values a distribution. Grids are crossed, and taken in turn."""

    def __init__(self, spreads: Mapping[str, str]) -> None:
        self._spreads: dict[str, _Spread] = {}
        self._multiples: dict[str, tuple[float, str]] = {}
        for dotted_key, text in spreads.items():
            key = dotted_key.removeprefix("observer.")
            if multiple := _MULTIPLE.fullmatch(text.strip()):
                self._multiples[key] = float(multiple["factor"]), multiple["key"]
            else:
                self._spreads[key] = _Spread.parse(key, text)

    def member(self, typical: Observer, run: int, seed: int) -> Observer:
        if not (self._spreads or self._multiples):
            return typical
        values = dict(typical)
        numeric = [key for key, value in values.items() if isinstance(value, float)]
        for key in (*self._spreads, *self._multiples, *(of for _, of in self._multiples.values())):
            if key not in numeric:
                raise InputError(
                    f"--population: the {typical.kind} observer has no '{key}'; "
                    + suggest(key, numeric)
                )
        turn = run
        for key, spread in self._spreads.items():
            if spread.form == "grid":
                low, high, points = spread.numbers
                turn, place = divmod(turn, int(points))
                values[key] = low + (high - low) * place / (points - 1)
            else:
                values[key] = spread.draw(Draws(seed, f"population/{key}", run))
        for key, (factor, of) in self._multiples.items():
            values[key] = factor * values[of]
        try:
            return type(typical).model_validate(values)
        except ValidationError as error:
            problem = error.errors()[0]
            raise InputError(
                f"--population drew {'.'.join(map(str, problem['loc']))} = {problem['input']} "
                f"({problem['msg'].lower()}). Use a distribution that stays in range."
            ) from None
