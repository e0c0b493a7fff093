"""Meta-d′ (Maniscalco & Lau 2012): the sensitivity that the confidence ratings imply."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from limen.analysis.estimates import Fit, Floats, Texts, as_batch
from limen.analysis.fitting import validated
from limen.analysis.hierarchy.layout import Layout, layout_of
from limen.analysis.metacognition.cells import Cells
from limen.analysis.metacognition.estimation import estimate
from limen.analysis.metacognition.group import estimate_group
from limen.analysis.metacognition.likelihood import expected_counts
from limen.analysis.metacognition.options import MetadOptions
from limen.analysis.metacognition.ratings import Ratings, ratings_of
from limen.analysis.metacognition.stages import first_stage, second_stage
from limen.core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from limen.analysis.groups import Groups

SETTINGS = MetadOptions
ORDER = 50


def unsupported(groups: Groups) -> Texts:
    reasons = groups.without_choices()
    rated = np.logical_or.reduce(
        [groups.states("confidence_scale", scale) for scale in ("percent", "ratings", "continuous")]
    )
    reasons[~rated & (reasons == "")] = "it needs confidence (--column confidence=THEIRS)"
    return reasons


def fit(groups: Groups, options: MetadOptions) -> Fit:
    ratings = ratings_of(groups, options.ratings)
    problems = ratings.problems
    if options.levels == "proportional":
        problems = np.where(problems == "", groups.mixed_units(with_sides=True), problems)
    columns = _columns(groups, ratings, options)
    if options.method == "group":
        level = groups.unless(columns[0], problems, unsupported(groups))
        parts = groups.apply(_cells, level, *columns[1:])
        fitted = estimate_group(len(groups), parts, layout_of(groups, options), options)
    else:
        fitted = groups.fit(
            lambda *arrays, count: estimate(_cells(*arrays, count=count), options), *columns
        )
    return fitted.remark(ratings.remarks).withhold(problems)


def fit_metad_counts(
    nr_s1: ArrayLike, nr_s2: ArrayLike, *, layout: Layout | None = None, **options: object
) -> Fit:
    """Fit Maniscalco & Lau's count vectors, of the shape (2K,) or (data sets, 2K).

    Each holds one stimulus's counts: response S1 from rating K down to 1, then response S2 from
    rating 1 up to K. The options are those of `MetadOptions`. With `method="group"`, each data
    set is one subject, unless a `layout` says otherwise.
    """
    cells = Cells.from_counts(nr_s1, nr_s2)
    return _fit_cells(cells, layout, validated(MetadOptions, "metad", options))


def fit_metad(
    stimulus: ArrayLike,
    response: ArrayLike,
    rating: ArrayLike,
    ratings: int,
    *,
    count: ArrayLike | None = None,
    trial_covariates: Mapping[str, ArrayLike] | None = None,
    layout: Layout | None = None,
    **options: object,
) -> Fit:
    """Fit signed stimuli, responses of −1 or +1, and ratings from 1 to `ratings`.

    The arrays have the shape (trials,) or (data sets, trials); a trial with a NaN is left out.
    Where the magnitude varies, d′ is proportional to it. The rest is as `fit_metad_counts`.
    """
    covariates = trial_covariates or {}
    settings = validated(MetadOptions, "metad", {**options, "trial_covariates": list(covariates)})
    level = _as_fitted(np.asarray(stimulus, float), settings)
    columns = as_batch(count, level, response, rating, ratings, *covariates.values())
    return _fit_cells(Cells.from_trials(*columns), layout, settings)


class RatingCounts(NamedTuple):
    """Arrays of (1, 2, 2K), as the functions of `limen.analysis.metacognition.roc` take them."""

    observed: Floats
    fitted: Floats  # the same choices, with the ratings that the model expects; NaN if it failed


def rating_counts(trials: pd.DataFrame, **options: object) -> RatingCounts:
    """One group's nR_S1 and nR_S2, from a canonical trial table, for ROC curves and figures.

    The fit ignores any trial covariates.
    """
    from limen.analysis.groups import Groups

    groups = Groups(trials)
    settings = validated(MetadOptions, "metad", {**options, "trial_covariates": ()})
    columns = _columns(groups, ratings_of(groups, settings.ratings), settings)
    [(_, cells)] = groups.apply(_cells, *columns)
    with np.errstate(all="ignore"):
        choices = first_stage(cells, settings)
        best, used, _ = second_stage(cells, choices, settings)
        return RatingCounts(
            cells.counts(), expected_counts(cells, choices.known, best.point, used, settings)
        )


def _fit_cells(cells: Cells, layout: Layout | None, options: MetadOptions) -> Fit:
    if options.contrasts or options.covariates or options.interactions:
        raise InputError("with arrays, give contrasts and covariates as layout=Layout(…)")
    if options.method != "group":
        if layout:
            raise InputError("a layout needs method='group'")
        return estimate(cells, options)
    size = len(cells.weight)
    return estimate_group(size, [(np.arange(size), cells)], layout or Layout(), options)


def _columns(groups: Groups, ratings: Ratings, options: MetadOptions) -> list[Floats]:
    level, response = _as_fitted(groups.commanded, options), groups.column("response")
    covariates = map(groups.covariate, options.trial_covariates)
    return [level, response, ratings.rating, ratings.offered, *covariates]


def _cells(*columns: Floats, count: Floats) -> Cells:
    return Cells.from_trials(count, *columns)


def _as_fitted(level: Floats, options: MetadOptions) -> Floats:
    if options.levels == "pooled":
        return np.where(level == 0, np.nan, np.sign(level))
    return level
