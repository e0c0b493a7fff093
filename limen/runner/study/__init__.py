"""Plan a study by running its protocol against simulated observers."""

import itertools
import os
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from limen.analysis import models as catalogue
from limen.core.errors import InputError
from limen.experiments.plan import Plan
from limen.experiments.population import Population
from limen.experiments.protocol import Protocol, load_protocol
from limen.experiments.shorthand import INHERITED_KEYS
from limen.hardware.rig import Rig, load_rig
from limen.runner.study.precision import parse_targets, trials_needed
from limen.runner.study.rehearsal import rehearse
from limen.runner.study.runs import Design
from limen.runner.study.tally import Tally
from limen.runner.study.workers import batches, spread

Source = str | os.PathLike[str]

MAX_RUNS = 10_000_000
MAX_DESIGNS = 1000
REHEARSALS = 3


@dataclass(frozen=True)
class Study:
    recovery: pd.DataFrame  # bias, precision and coverage against trial count
    sessions: pd.DataFrame  # duration, largest level and excursion
    trials_needed: pd.DataFrame | None


def run_study(
    protocols: Source | Sequence[Source],
    runs: int = 1000,
    at: Sequence[int] = (),
    models: Sequence[str] = (),
    *,
    seed: int = 0,
    overrides: Mapping[str, object] | None = None,
    vary: Mapping[str, Sequence[object]] | None = None,
    population: Mapping[str, str] | None = None,
    precision: Mapping[str, object] | None = None,
    rig: Source | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[str, int, int], None] | None = None,
) -> Study:
    """See `limen.simulate`."""
    if not 1 <= runs <= MAX_RUNS:
        raise InputError(f"--runs {runs}: give a number from 1 to {MAX_RUNS:,}.")
    if jobs is not None and jobs < 1 and jobs != -1:
        raise InputError(f"--jobs {jobs}: give the number of cores to use, or -1 for all.")
    targets = parse_targets(precision or {})
    settings = {**(overrides or {}), **({"fits.models": list(models)} if models else {})}
    subjects = Population(population or {})
    designs = [
        Design(protocol, seed, subjects, labels)
        for protocol, labels in _protocols(protocols, settings, vary or {})
    ]
    rigs = [load_rig(os.fspath(rig or f"simulated-{each.protocol.device}")) for each in designs]

    work = []
    for index, design in enumerate(designs):
        counts = _trial_counts(design.protocol, at, points=20 if targets else 5)
        for batch in batches(runs, Plan(design.protocol, seed).progress()[1]):
            work.append((index, len(batch), partial(Tally.of, design, batch, counts)))
    tallies: dict[int, Tally] = {}
    done = 0
    results = spread([task for _, _, task in work], jobs, scheduler)
    for (index, size, _), tally in zip(work, results, strict=True):
        tallies[index] = tallies[index].plus(tally) if index in tallies else tally
        done += size
        if progress:
            progress("Simulating", done, runs * len(designs))

    recovery = _side_by_side(designs, [tally.table() for tally in tallies.values()])
    if all(len(design.protocol.conditions) == 1 for design in designs):
        recovery = recovery.drop(columns="condition")
    sessions = map(partial(_sessions, runs=runs), designs, tallies.values(), rigs)
    needed = trials_needed(recovery, targets) if targets else None
    return Study(recovery, _side_by_side(designs, list(sessions)), needed)


def _protocols(
    sources: Source | Sequence[Source],
    settings: Mapping[str, object],
    vary: Mapping[str, Sequence[object]],
) -> Iterator[tuple[Protocol, dict[str, object]]]:
    names = [
        os.fspath(s) for s in ([sources] if isinstance(sources, str | os.PathLike) else sources)
    ]
    combinations = list(itertools.islice(itertools.product(names, *vary.values()), MAX_DESIGNS + 1))
    if not 1 <= len(combinations) <= MAX_DESIGNS:
        raise InputError(f"A study compares 1 to {MAX_DESIGNS} designs. Check --vary.")
    for name, *values in combinations:
        varied = dict(zip(vary, values, strict=True))
        changes = _in_protocol({**settings, **varied})
        yield load_protocol(str(name), changes), ({"protocol": name} if names[1:] else {}) | varied


def _in_protocol(settings: Mapping[str, Any]) -> dict[str, object]:
    """`probit.method`, or `method` with one model, means here what it means to `limen fit`.

    A bare key that the protocol also has, such as `resolution`, stays the protocol's.
    """
    models = settings.get("fits.models")
    bare: Set[str] = set()
    if isinstance(models, list) and len(models) == 1:
        options = catalogue.load(models[0]).SETTINGS.model_fields.keys()
        bare = options - Protocol.model_fields.keys() - set(INHERITED_KEYS)
    changes = {}
    for key, value in settings.items():
        path = f"{models[0]}.{key}" if models and key in bare else key
        is_option = path.partition(".")[0] in catalogue.names()
        changes[f"fits.options.{path}" if is_option else path] = value
    return changes


def _trial_counts(protocol: Protocol, at: Sequence[int], points: int) -> list[int]:
    most = Plan(protocol, 0).most_test_trials()
    if not most:
        raise InputError(f"The protocol '{protocol.name}' has no test trials. Add a test block.")
    for count in at:
        if not 1 <= count <= most:
            raise InputError(
                f"--at {count}: '{protocol.name}' has 1 to {most} test trials for a condition. "
                "For more, add --set trials=N."
            )
    return sorted(set(at or (-(-most * point // points) for point in range(1, points + 1))))


def _side_by_side(designs: Sequence[Design], tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    labelled = (
        pd.concat([pd.DataFrame([design.labels] * len(table)), table], axis=1)
        for design, table in zip(designs, tables, strict=True)
    )
    return pd.concat(labelled, ignore_index=True)


def _sessions(design: Design, tally: Tally, rig: Rig, runs: int) -> pd.DataFrame:
    levels = tally.levels
    table = pd.DataFrame({
        "condition": levels["condition"].astype(str),
        "largest_level": levels["level"],
        "at_ceiling": levels["at_ceiling"] / levels["count"],
    })  # fmt: skip
    typical = range(min(REHEARSALS, runs))
    try:
        rehearsals = {
            run: rehearse(design, run, rig) for run in {*typical, *levels["run"].tolist()}
        }
    except InputError as error:
        return table.assign(note=f"does not fit the rig '{rig.name}': {error}")
    table["session_min"] = sum(rehearsals[run].duration_s for run in typical) / len(typical) / 60
    excursions = pd.DataFrame([each.excursions for each in rehearsals.values()]).max()
    return table.assign(**{f"excursion_{unit}": far for unit, far in excursions.items() if far})
