"""The headline estimate of σ: confidence sharpens it only as far as the choices bear it out."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from limen.analysis.agreement import disagreement
from limen.analysis.estimates import (
    Estimate,
    Fit,
    Floats,
    Texts,
    as_batch,
    no_notes,
    require_choices,
    require_percent,
)
from limen.analysis.models import csd
from limen.analysis.options import Several
from limen.analysis.psychometric import add_thresholds
from limen.analysis.threshold.priors import Priors, PriorSet, PriorsOrFile
from limen.analysis.threshold.summary import OF_CONFIDENCE, Trials, solve, summarise
from limen.core.errors import InputError
from limen.core.settings import Settings

if TYPE_CHECKING:
    from limen.analysis.groups import Groups

_PARAMETERS = ("mu", "sigma", *OF_CONFIDENCE, "lapse")


class Options(Settings):
    priors: PriorsOrFile = PriorSet()
    resolution: float | None = Field(None, ge=0.01, le=50)
    percent_correct: Several[Annotated[float, Field(gt=50, lt=100)]] = ()


SETTINGS = Options
ORDER = 10


def unsupported(groups: Groups) -> Texts:
    return groups.without_levels()


def fit(groups: Groups, options: Options) -> Fit:
    priors, which = group_priors(groups, options.priors)

    def fit_batch(*columns: Floats, count: Floats) -> Fit:
        *given, choice = columns
        return _fit(Trials(count, *given), [priors[int(i)] for i in choice[:, 0]])

    columns = trial_columns(groups, options.resolution)
    fitted = groups.fit(fit_batch, *columns, which[groups.index].astype(float))
    return add_thresholds(fitted.withhold(groups.mixed_units()), options.percent_correct)


def trial_columns(groups: Groups, resolution: float | None) -> tuple[Floats, ...]:
    """For each trial, the fields of `Trials` after its weight."""
    percent = np.nan_to_num(groups.percent)
    return groups.levels, groups.column("response"), percent, csd.resolutions(groups, resolution)


def group_priors(groups: Groups, given: PriorSet) -> tuple[list[Priors], np.ndarray]:
    """The distinct priors, and each group's place among them.

    Those given come before those that a session's table states. What a group's trials do not
    share, such as a condition when conditions are pooled, is left out.
    """
    labels = [shared_labels(groups, name) for name in ("condition", "priors", "unit")]
    places: dict[tuple[str, ...], int] = {}
    which = [places.setdefault(key, len(places)) for key in zip(*labels, strict=True)]
    distinct = []
    for condition, cell, unit in places:
        priors = given.of(condition).over(Priors.from_cell(cell) if cell else Priors())
        if problem := priors.unit_problem(unit):
            raise InputError(f"threshold.priors: {problem}")
        distinct.append(priors)
    return distinct, np.array(which)


def shared_labels(groups: Groups, name: str) -> Texts:
    """For each group, the label that all its trials have, or ""."""
    if name not in groups.table:
        return no_notes(len(groups))
    codes, labels = groups.labels(name).factorize()
    highest, lowest = groups.largest(codes * 1.0), -groups.largest(codes * -1.0)
    texts = np.array([*map(str, labels), ""], object)
    return texts.take(np.where(highest == lowest, highest, -1).astype(np.intp))


def fit_threshold(
    stimulus: ArrayLike,
    response: ArrayLike,
    confidence: ArrayLike | None = None,
    resolution: ArrayLike = 1.0,
    *,
    count: ArrayLike | None = None,
    priors: Priors | None = None,
) -> Fit:
    """Fit `mu`, `sigma`, `k`, `m_ratio`, `dead_zone` and `lapse`.

    Responses are −1 or +1, and confidence is 50 to 100 percent in steps of `resolution`. The
    arrays have the shape (trials,) or (data sets, trials). A trial whose confidence is NaN counts
    by its choice, and one with any other NaN is left out. If the levels were chosen from the
    answers, state σ's prior: by default it is centred on the stimuli.
    """
    percent = np.asarray(np.nan if confidence is None else confidence, float)
    require_percent(percent, np.ones(1))
    trials = Trials(*as_batch(count, stimulus, response, np.nan_to_num(percent), resolution))
    require_choices(trials.response, trials.weight)
    return _fit(trials, [priors or Priors()] * len(trials.weight))


def _fit(trials: Trials, priors: list[Priors]) -> Fit:
    size = len(priors)
    with np.errstate(all="ignore"):
        reasons = trials.refusals()
        wanted = np.flatnonzero(reasons == "")
        parts = [(each.rows, summarise(each)) for each in solve(trials, priors, wanted)]
    nothing = {name: Estimate.missing(size) for name in _PARAMETERS}
    refused = Fit(nothing, trials.weight.sum(axis=1), reasons)
    return Fit.gather(size, [(np.arange(size), refused), *parts]).remark(_disagreement(trials))


def _disagreement(trials: Trials) -> Texts:
    count = trials.weight * (trials.percent > 0)
    if not count.any():
        return no_notes(len(count))
    published = csd.fit_csd(*trials[1:], count=count)
    return disagreement(
        trials.stimulus, trials.response, count, published["mu"], published["sigma"]
    )
