"""Meta-d′ (Maniscalco & Lau 2012): the sensitivity that the confidence ratings imply."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from limen.analysis.estimates import Fit, Floats, Texts, as_batch
from limen.analysis.fitting import validated
from limen.analysis.metacognition.cells import Cells
from limen.analysis.metacognition.estimation import estimate
from limen.analysis.metacognition.options import MetadOptions
from limen.analysis.metacognition.ratings import ratings_of

if TYPE_CHECKING:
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
    def fit_batch(*columns: Floats, count: Floats) -> Fit:
        return estimate(Cells.from_trials(count, *columns), options)

    ratings = ratings_of(groups, options.ratings)
    level = _as_fitted(groups.commanded, options)
    covariates = [groups.covariate(name) for name in options.trial_covariates]
    columns = level, groups.column("response"), ratings.rating, ratings.offered
    fitted = groups.fit(fit_batch, *columns, *covariates).remark(ratings.remarks)
    if options.levels == "proportional":
        fitted.withhold(groups.mixed_units(with_sides=True))
    return fitted.withhold(ratings.problems)


def fit_metad_counts(nr_s1: ArrayLike, nr_s2: ArrayLike, **options: object) -> Fit:
    """Fit Maniscalco & Lau's count vectors, of the shape (2K,) or (data sets, 2K).

    Each holds one stimulus's counts: response S1 from rating K down to 1, then response S2 from
    rating 1 up to K. The options are those of `MetadOptions`.
    """
    return estimate(Cells.from_counts(nr_s1, nr_s2), validated(MetadOptions, "metad", options))


def fit_metad(
    stimulus: ArrayLike,
    response: ArrayLike,
    rating: ArrayLike,
    ratings: int,
    *,
    count: ArrayLike | None = None,
    trial_covariates: Mapping[str, ArrayLike] | None = None,
    **options: object,
) -> Fit:
    """Fit signed stimuli, responses of −1 or +1, and ratings from 1 to `ratings`.

    The arrays have the shape (trials,) or (data sets, trials); a trial with a NaN is left out.
    Where the magnitude varies, d′ is proportional to it. The options are those of `MetadOptions`.
    """
    covariates = trial_covariates or {}
    settings = validated(MetadOptions, "metad", {**options, "trial_covariates": list(covariates)})
    level = _as_fitted(np.asarray(stimulus, float), settings)
    columns = as_batch(count, level, response, rating, ratings, *covariates.values())
    return estimate(Cells.from_trials(*columns), settings)


def _as_fitted(level: Floats, options: MetadOptions) -> Floats:
    if options.levels == "pooled":
        return np.where(level == 0, np.nan, np.sign(level))
    return level
