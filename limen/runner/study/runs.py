"""Simulated sessions: the real plan and selectors, with no clock, waveform or journal."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from limen.core.draws import Draws
from limen.core.trial import Response, Trial
from limen.experiments.observers import Observer
from limen.experiments.plan import Plan
from limen.experiments.population import Population
from limen.experiments.protocol import Protocol


@dataclass(frozen=True)
class Design:
    """A protocol, and who takes it. Designs with one seed share their random streams."""

    protocol: Protocol
    seed: int = 0
    population: Population = field(default_factory=lambda: Population({}))
    labels: Mapping[str, object] = field(default_factory=dict)  # what sets it apart from others

    def run_seed(self, run: int) -> int:
        """The first run has the study's own seed, so it equals a dry run with that seed."""
        return Draws(self.seed, "run", run).bits() >> 1 if run else self.seed

    def observers(self, run: int) -> dict[str, Observer]:
        return {
            name: self.population.member(condition.observer, run, self.seed)
            for name, condition in self.protocol.conditions.items()
        }

    def test_trials(self, run: int) -> Iterator[tuple[Trial, Response]]:
        seed, observers = self.run_seed(run), self.observers(run)
        plan = Plan(self.protocol, seed)
        while plan.stage:
            if plan.needs_new_block():
                plan.begin_block()
            time_s = plan.scheduled_time_s() or 0.0
            trial = plan.propose(time_s)
            plan.present(trial)
            response = observers[trial.condition].respond(trial, trial.stimulus, time_s, seed)
            plan.answer(response, time_s)
            if trial.phase == "test":
                yield trial, response

    def trial_table(self, runs: Iterable[int], last_trial: int | None = None) -> pd.DataFrame:
        """The runs' test trials, with a session's columns as far as they mean anything, and `run`.

        A protocol with one condition is simulated no further than `last_trial`.
        """
        if len(self.protocol.conditions) > 1:
            last_trial = None
        # Flat lists of numbers, which the garbage collector need not walk.
        numbers: list[float | None] = []
        kinds: dict[tuple[str | None, ...], int] = {}
        codes, details = [], []
        for run in runs:
            for trial, response in self.test_trials(run):
                numbers.extend((
                    run, trial.block, trial.number, trial.attempt, trial.level, trial.side,
                    trial.stimulus, trial.planned_time_s, response.choice, response.confidence,
                    trial.scale.resolution, trial.scale.ratings,
                ))  # fmt: skip
                texts = trial.condition, trial.unit, trial.at_limit, trial.scale.kind, trial.priors
                codes.append(kinds.setdefault(texts, len(kinds)))
                if trial.details:
                    details.append(trial.details)
                if trial.number == last_trial:
                    break
        table = pd.DataFrame(np.array(numbers, float).reshape(-1, len(_NUMBERS)), columns=_NUMBERS)
        table = table.astype(dict.fromkeys(("run", "block", "trial", "attempt", "response"), int))
        side = table.pop("side")
        table["correct"] = (table["response"] == side).astype(float).where(side != 0)
        table["commanded"] = table["stimulus"]
        labels = pd.DataFrame(list(kinds), columns=_TEXTS, dtype="category").take(codes)
        return pd.concat(
            [table, labels.set_axis(table.index), pd.DataFrame(details, index=table.index)], axis=1
        )

    def truths(self, runs: Iterable[int]) -> pd.DataFrame:
        """The columns run, condition, parameter and truth."""
        rows = [
            (run, condition, parameter, value)
            for run in runs
            for condition, observer in self.observers(run).items()
            for parameter, value in observer.truth().items()
        ]
        return pd.DataFrame(rows, columns=["run", "condition", "parameter", "truth"])


_NUMBERS = [
    "run", "block", "trial", "attempt", "level", "side", "stimulus", "time_s", "response",
    "confidence", "confidence_resolution", "confidence_ratings",
]  # fmt: skip
_TEXTS = ["condition", "unit", "at_limit", "confidence_scale", "priors"]
