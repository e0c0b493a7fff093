"""The figures. Each is a function `draw(axes, run)`, or `draw(axes, runs)` for several runs.

A module named after a model says how reports show that model. It may define any of:

    PARAMETERS: dict[str, Parameter]    how its parameters are written
    PLOTS: list[Plot[Run]]              figures of one run
    GROUP_PLOTS: list[Plot[Runs]]       figures that compare runs
    checks(run) -> list[Check]          goodness of fit
    methods(run) -> str                 its sentences in the methods paragraph
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from limen.analysis.run import Run

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Runs = Sequence[Run]
Subject = TypeVar("Subject")

# Told apart with any colour vision (Okabe & Ito).
INK, GREY, PALE = "#1f2933", "#8a949e", "#d5dadf"
BLUE, RED, GREEN, ORANGE, PURPLE, SKY = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#e69f00",
    "#cc79a7",
    "#56b4e9",
)
SERIES = (BLUE, RED, GREEN, ORANGE, PURPLE, SKY, INK, GREY)


@dataclass(frozen=True)
class Plot(Generic[Subject]):
    draw: Callable[[Axes, Subject], None]
    title: str
    caption: str
    applies: Callable[[Subject], bool] = lambda subject: True
    wide: bool = False


class Parameter(NamedTuple):
    symbol: str
    meaning: str
    in_stimulus_unit: bool = False
    headline: bool = False  # shown large, and plotted for groups


class Check(NamedTuple):
    name: str
    finding: str
    passed: bool | None  # None where there is nothing to pass or fail


def offered(model: str, name: str, default: Any) -> Any:
    """What the model's module defines under this name, if there is such a module."""
    return getattr(_module(model), name, default)


def parameter(model: str, name: str) -> Parameter:
    if name.startswith("threshold_"):
        percent = name.removeprefix("threshold_")
        return Parameter(f"{percent}% threshold", f"The level of {percent}% correct", True, True)
    base, bracket, qualifier = name.partition("[")
    found: Parameter = offered(model, "PARAMETERS", {}).get(base, Parameter(base, ""))
    return Parameter(f"{found.symbol} [{qualifier}", "") if bracket else found


@cache
def _module(model: str) -> object:
    name = f"{__name__}.{model}"
    return import_module(name) if find_spec(name) else None
