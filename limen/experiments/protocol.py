"""The protocol: what a session asks, with no addresses or limits."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveInt, PrivateAttr, model_validator

from limen.analysis.threshold.priors import Priors, PriorSet, spanning
from limen.configs import read_config
from limen.core.devices import CUE_NOTICE_S, Demand
from limen.core.document import dump_document, parse_document, validate
from limen.core.errors import suggest
from limen.core.settings import BadValue, Settings
from limen.core.stimuli import AnyStimulus
from limen.core.trial import Scale
from limen.experiments import shorthand
from limen.experiments.observers import AnyObserver
from limen.experiments.sections import (
    Block,
    Breaks,
    Confidence,
    Fits,
    Label,
    Practice,
    Repeats,
    Stop,
    Timing,
    TrialCount,
    Wording,
)
from limen.experiments.selectors import AnySelector, Task

# Names become folders and spreadsheet cells.
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,59}")
_NAME_RULE = "must be letters, digits, '.', '_' and '-', starting with a letter or digit"
_LEAST_ANSWER_TIME_S = 0.3


class Condition(Settings):
    stimulus: AnyStimulus
    selector: AnySelector
    trials: TrialCount
    observer: AnyObserver
    stop: Stop = Stop()
    priors: PriorSet = PriorSet()
    # These three default to the protocol's wording.
    answers: tuple[Label, Label] | None = None
    question: str | None = None
    instructions: str | None = None

    @model_validator(mode="after")
    def _check_parts_agree(self) -> Self:
        if self.stimulus.device == "platform" and self.selector.max is None:
            raise BadValue("selector.max", "is missing; motion must state its largest amplitude")
        if self.stimulus.has_right_answer and self.selector.level_range()[0] <= 0:
            raise BadValue("selector", "levels must be above 0; a coin toss gives the direction")
        self.stimulus.check_levels(*self.selector.level_range())
        for rule in self.stop.rules() - self.selector.stops_on:
            raise BadValue(f"stop.{rule}", f"the {self.selector.kind} selector cannot stop on this")
        return self


class Protocol(Settings):
    name: str
    description: str = ""
    conditions: Annotated[dict[str, Condition], Field(min_length=1, max_length=100)]
    # Either `blocks`, or these four.
    order: Literal["interleaved", "blocked"] = "interleaved"
    counterbalance: PositiveInt | None = None  # which row of a balanced Latin square
    practice: Practice = Practice()
    repeats: Repeats = 1
    blocks: Annotated[tuple[Block, ...], Field(min_length=1)] | None = None
    confidence: Confidence = "slider"
    resolution: Annotated[float, Field(ge=0.1, le=25)] = 1.0  # of the slider, in percent
    ratings: Annotated[int, Field(ge=2, le=12)] = 4
    timing: Timing = Timing()
    breaks: Breaks = Breaks()
    wording: Wording = Wording()
    fits: Fits = Fits()

    _text: str = PrivateAttr("")

    @property
    def text(self) -> str:
        """The file as it was written, or as overrides changed it."""
        return self._text

    @property
    def device(self) -> Literal["platform", "display"]:
        return next(iter(self.conditions.values())).stimulus.device

    def scale(self, confidence: Confidence | None = None) -> Scale:
        match confidence or self.confidence:
            case "slider":
                return Scale("percent", resolution=self.resolution)
            case "ratings":
                return Scale("ratings", ratings=self.ratings)
        return Scale("none")

    def task(self, condition: str) -> Task:
        chosen = self.conditions[condition]
        return Task(
            chosen.stimulus, self.scale(), self.timing, chosen.trials, self.priors(condition)
        )

    def priors(self, condition: str) -> Priors:
        """The `threshold` model's. Levels that follow the answers cannot stand in for σ's."""
        chosen = self.conditions[condition]
        stated = chosen.priors.of(condition)
        if chosen.selector.is_adaptive and chosen.stimulus.is_amplitude:
            return stated.over(spanning(*chosen.selector.level_range()))
        return stated

    def answers(self, condition: str) -> tuple[str, str]:
        return self.conditions[condition].answers or self.wording.answers

    def demands(self) -> dict[str, Demand]:
        demands = {}
        for name, condition in self.conditions.items():
            smallest, largest = condition.selector.level_range()
            stated = condition.selector.max
            largest = largest if stated is None else stated
            demands[name] = Demand(condition.stimulus, smallest, largest, self.timing.period_s)
        return demands

    def block_list(self) -> tuple[Block, ...]:
        """`blocks`, or the ones that `order`, `practice` and `repeats` stand for."""
        if self.blocks:
            return self.blocks
        names = tuple(self.conditions)
        if self.counterbalance:
            names = tuple(names[i] for i in _williams_row(len(names), self.counterbalance - 1))
        groups = [names] if self.order == "interleaved" else [(name,) for name in names]
        blocks = []
        for group in groups:
            if self.practice.trials:
                blocks.append(
                    Block(phase="practice", conditions=group, trials=self.practice.trials)
                )
            blocks.append(Block(conditions=group, repeats=self.repeats))
        return tuple(blocks)

    @model_validator(mode="after")
    def _check_whole(self) -> Self:
        if not _NAME.fullmatch(self.name):
            raise BadValue("name", f"'{self.name}' {_NAME_RULE}")
        if self.scale("slider").problem_with(100):
            raise BadValue("resolution", "must divide 50 evenly, as 1, 2, 5 and 10 do")
        for name in self.conditions:
            try:
                self._check_condition(name)
            except BadValue as problem:
                problem.path = ("conditions", name, *problem.path)
                raise
        self._check_blocks()
        self._check_schedule()
        self._check_adapters()
        return self

    def _check_condition(self, name: str) -> None:
        condition = self.conditions[name]
        if not _NAME.fullmatch(name):
            raise BadValue("", f"a condition's name {_NAME_RULE}")
        if condition.stimulus.device != self.device:
            raise BadValue("stimulus.kind", "one protocol cannot use both platform and display")
        if len({answer.casefold() for answer in self.answers(name)}) < 2:
            raise BadValue("answers", "the two answers must differ")
        if mismatch := self.priors(name).unit_problem(condition.stimulus.unit):
            raise BadValue("priors", mismatch)
        condition.stimulus.check_schedule(self.timing.period_s)
        try:
            condition.selector.check(self.task(name))
        except BadValue as problem:
            problem.path = ("selector", *problem.path)
            raise

    def _check_blocks(self) -> None:
        if not self.blocks:
            if self.counterbalance and self.order != "blocked":
                raise BadValue("counterbalance", "needs 'order: blocked'")
            return
        for key in ("order", "counterbalance", "practice", "repeats"):
            if getattr(self, key) != type(self).model_fields[key].default:
                raise BadValue(key, "has no effect beside 'blocks'; say it there instead")
        unused = set(self.conditions)
        for index, block in enumerate(self.blocks):
            names = block.conditions or tuple(self.conditions)
            key = f"blocks.{index}.conditions"
            for name in set(names) - set(self.conditions):
                raise BadValue(key, f"no condition '{name}'; {suggest(name, self.conditions)}")
            if len(set(names)) < len(names):
                raise BadValue(key, "names a condition twice")
            if block.phase == "practice" and block.trials is None:
                raise BadValue(f"blocks.{index}.phase", "a practice block must state its trials")
            unused -= set(names)
        if unused:
            raise BadValue("blocks", f"no block runs '{min(unused)}'; add it or remove it")

    def _check_adapters(self) -> None:
        for block in self.block_list():
            names = block.conditions or tuple(self.conditions)
            if len({self.conditions[name].stimulus.between_trials for name in names}) > 1:
                raise BadValue(
                    "conditions",
                    "with different adapters cannot share a block; add 'order: blocked'",
                )

    def _check_schedule(self) -> None:
        timing = self.timing
        if timing.period_s is None:
            return
        if self.device == "platform":
            raise BadValue("timing.period_s", "a platform cannot keep a fixed schedule; use gap_s")
        lead_s = timing.cue_s + CUE_NOTICE_S
        longest_s = max(condition.stimulus.length_s for condition in self.conditions.values())
        least_period_s = lead_s + longest_s + _LEAST_ANSWER_TIME_S
        for key, least_s in (("period_s", least_period_s), ("first_onset_s", 2 * lead_s)):
            if getattr(timing, key) < least_s:
                raise BadValue(f"timing.{key}", f"must be at least {least_s:g} for this stimulus")


def _williams_row(size: int, row: int) -> list[int]:
    """Over `size` rows, or twice as many if it is odd, each follows each other equally often."""
    zigzag = ((place + 1) // 2 if place % 2 else -place // 2 for place in range(size))
    order = [(step + row) % size for step in zigzag]
    return order[::-1] if size % 2 and row // size % 2 else order


def load_protocol(name_or_path: str | Path, overrides: Mapping[str, Any] | None = None) -> Protocol:
    """Read a protocol file or a bundled one. `overrides` maps dotted keys to values."""
    file = read_config("protocol", name_or_path)
    document = parse_document(file.text, file.source)
    as_written = dump_document(document)
    shorthand.read_named_priors(document, Path(file.source).parent)
    shorthand.apply_overrides(document, overrides or {})
    shorthand.read_named_priors(document, Path())
    expanded = shorthand.expand(document, list(Protocol.model_fields))
    expanded.setdefault("name", file.name)
    expanded.origins.setdefault("name", f"{file.source}: name (taken from the file's)")
    protocol = validate(Protocol, expanded, file.source)
    as_used = dump_document(document)
    protocol._text = file.text if as_used == as_written else as_used
    return protocol
