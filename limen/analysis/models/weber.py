"""Weber's W for number comparison, with the priors and summaries of Piantadosi (2016)."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import model_validator

from limen.analysis.estimates import (
    FEWEST_TRIALS,
    TOO_FEW,
    Estimate,
    Fit,
    Floats,
    Texts,
    as_batch,
    first_reason,
)
from limen.analysis.options import GroupOptions, require_one_of
from limen.analysis.weber import LARGEST_W, Comparisons, Prior
from limen.core.errors import InputError

if TYPE_CHECKING:
    from limen.analysis.groups import Groups

Summary = Literal["map", "mean", "median"]

_GROUP_LOG_W = np.linspace(np.log(0.005), np.log(LARGEST_W), 120)

NO_ERRORS = "no errors, so W has only an upper bound"
AT_CHANCE = "the answers are too near chance, so W has only a lower bound"


class WeberOptions(GroupOptions):
    method: Literal["single", "ml", "group"] = "single"  # ml is the mode under the flat prior
    prior: Prior = "inverse"
    summary: Summary = "map"

    @model_validator(mode="after")
    def _check_method(self) -> Self:
        if self.method != "single":
            self.refuse_changed(("prior", "summary"), f"has no effect with method={self.method}")
        return self


SETTINGS = WeberOptions
ORDER = 70


def unsupported(groups: Groups) -> Texts:
    return first_reason(
        (
            ~groups.has("n1", "n2"),
            "it needs the two numbers compared, as n1 and n2 (or --column ratio=THEIRS, "
            "or --column log_ratio=THEIRS)",
        ),
        (
            np.full(len(groups), "correct" not in groups.table),
            "it needs a correct column (--column correct=THEIRS)",
        ),
    )


def fit(groups: Groups, options: WeberOptions) -> Fit:
    prior = "flat" if options.method == "ml" else options.prior
    function = partial(fit_weber, prior=prior, summary=options.summary)
    columns = [groups.column(name) for name in ("n1", "n2", "correct")]
    fitted = groups.fit(function, *columns)
    if options.method != "group":
        return fitted
    from limen.analysis.hierarchy.layout import layout_of
    from limen.analysis.hierarchy.pooling import Likelihoods, pool

    def curves(n1: Floats, n2: Floats, correct: Floats, *, count: Floats) -> Likelihoods:
        trials = Comparisons.of(n1, n2, correct, count)
        heights = trials.log_likelihood(np.exp(_GROUP_LOG_W)[None])
        heights[trials.count.sum(axis=1) < FEWEST_TRIALS] = np.nan
        return Likelihoods(np.broadcast_to(_GROUP_LOG_W, heights.shape), heights)

    likelihoods = Likelihoods.gather(len(groups), groups.apply(curves, *columns))
    return pool(fitted, "w", likelihoods, layout_of(groups, options), options)


def fit_weber(
    n1: ArrayLike,
    n2: ArrayLike,
    correct: ArrayLike,
    *,
    count: ArrayLike | None = None,
    prior: Prior = "inverse",
    summary: Summary = "map",
) -> Fit:
    """Give `w` in P(correct) = Φ(|n1 − n2| / (w √(n1² + n2²))), with its highest-density interval.

    `correct` is 0 or 1. The arrays have the shape (trials,) or (data sets, trials); a trial with
    a NaN, or with equal numbers, is left out. The flat prior's mode is the ML estimate.
    """
    require_one_of("prior", prior, Prior)
    require_one_of("summary", summary, Summary)
    count, n1, n2, correct = as_batch(count, n1, n2, correct)
    if ((count > 0) & ((n1 < 0) | (n2 < 0) | ((correct != 0) & (correct != 1)))).any():
        raise InputError("weber needs numbers that are not negative, and correct as 0 or 1")
    trials = Comparisons.of(n1, n2, correct, count)
    n_trials = trials.count.sum(axis=1)
    is_enough = n_trials >= FEWEST_TRIALS
    # Without an error, nothing but the prior keeps W from 0.
    needs_error = prior == "inverse" or (summary == "map" and prior != "inverse-gamma")
    is_unbounded = is_enough & needs_error & ~(trials.gap < 0).any(axis=1)
    w = Estimate.missing(len(count))
    if is_unbounded.any():
        w.upper[is_unbounded] = trials.only(is_unbounded).upper_bound()
    if (rows := is_enough & ~is_unbounded).any():
        posterior = trials.only(rows).posterior(prior)
        w.value[rows] = getattr(posterior, "mode" if summary == "map" else summary)
        w.lower[rows] = np.minimum(posterior.lower, w.value[rows])
        w.upper[rows] = np.maximum(posterior.upper, w.value[rows])
    at_bound = w.value >= LARGEST_W * (1 - 1e-6)
    w.value[at_bound] = w.upper[at_bound] = np.nan
    notes = first_reason(
        (~is_enough, TOO_FEW),
        (is_unbounded, NO_ERRORS),
        (at_bound, AT_CHANCE),
        (w.upper > 0.99 * LARGEST_W, f"the interval is cut at the prior's limit of {LARGEST_W:g}"),
    )
    return Fit({"w": w}, n_trials, notes)
