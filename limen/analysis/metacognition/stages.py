"""Fitting the meta-d′ model: first d′ and c, then the ratings' parameters given those."""

from typing import NamedTuple

import numpy as np

from limen.analysis.estimates import TOO_FEW, Flags, Floats, Texts, first_reason
from limen.analysis.metacognition.cells import Cells
from limen.analysis.metacognition.likelihood import (
    fit_choices,
    maximise_ratings,
    rating_model,
)
from limen.analysis.metacognition.moving_criteria import best_with_slopes, linearised
from limen.analysis.metacognition.options import MetadOptions
from limen.analysis.metacognition.posterior import Posterior, prior_for
from limen.analysis.newton import Maximum

FEWEST_RATED_TRIALS = 20
WIDEST_ERROR = 1.5  # a standard error above both this and d′ marks an estimate as wild


class FirstStage(NamedTuple):
    padded: Cells
    best: Maximum
    reasons: Texts
    known: Floats  # the best point, or NaN where there is a reason against it


def first_stage(cells: Cells, options: MetadOptions) -> FirstStage:
    padded = cells.padded(padding_for(cells, options))
    best = fit_choices(padded, options)
    reasons = choice_problems(cells, best)
    return FirstStage(padded, best, reasons, np.where((reasons == "")[:, None], best.point, np.nan))


class SecondStage(NamedTuple):
    best: Maximum  # for a posterior, its mean and covariance
    used: Flags
    intervals: Floats | None  # a posterior's: (responses, meta-d′ | M | difference, ends, sets)


def second_stage(
    cells: Cells,
    choices: FirstStage,
    options: MetadOptions,
    criteria: tuple[float, float] | None = None,
) -> SecondStage:
    if options.method == "ml":
        used = choices.padded.tally() > 0
        model = rating_model(choices.padded, choices.known, used, options)
        if options.trial_covariates:
            model = linearised(model, choices.padded, best_with_slopes(model, choices.padded))
        return SecondStage(maximise_ratings(model), used, None)
    posterior = posterior_of(cells, choices, options, criteria)
    mode = posterior.mode()
    moments = Maximum.missing(*mode.point.shape)
    intervals = np.full((1 + options.response_specific, 3, 2, len(mode.value)), np.nan)
    for row, error in enumerate(choices.best.errors[:, 0]):
        if (sample := posterior.sample(row, mode)) is None:
            continue
        moments.point[row], moments.value[row] = sample.weights @ sample.values, mode.value[row]
        moments.covariance[row] = np.cov(sample.values.T, aweights=sample.weights, ddof=0)
        d_prime = choices.known[row, 0] + error * sample.spare
        for column, meta in enumerate(sample.values.T[: len(intervals)]):
            for kind, values in enumerate((meta, meta / d_prime, meta - d_prime)):
                intervals[column, kind, :, row] = _middle_95(values, sample.weights)
    return SecondStage(moments, cells.on_offer, intervals)


def posterior_of(
    cells: Cells, choices: FirstStage, options: MetadOptions, criteria: tuple[float, float] | None
) -> Posterior:
    rated = choices.padded if options.padding else cells
    model = rating_model(rated, choices.known, cells.on_offer, options)
    if options.trial_covariates:
        filled = cells.padded(0.5 / cells.ratings)  # so that every gap has a maximum
        guide = rating_model(filled, choices.known, cells.on_offer, options)
        model = linearised(model, rated, best_with_slopes(guide, filled))
    return Posterior(model, prior_for(model, cells, choices.known, options, criteria))


def _middle_95(values: Floats, weights: Floats) -> Floats:
    order = np.argsort(values)
    return np.interp([0.025, 0.975], np.cumsum(weights[order]) - weights[order] / 2, values[order])


def padding_for(cells: Cells, options: MetadOptions) -> Floats:
    """The option, or else 1/2K for tables of counts and nothing for trial-level likelihoods."""
    if options.padding is not None:
        return np.full(len(cells.ratings), options.padding)
    return np.where(cells.is_level_aware | bool(options.trial_covariates), 0, 0.5 / cells.ratings)


def choice_problems(cells: Cells, choices: Maximum) -> Texts:
    present = cells.weight > 0
    left, right = (
        (present & side).any(axis=1) for side in (cells.position < 0, cells.position > 0)
    )
    bounded = choices.errors[:, 0] < 2 * np.maximum(WIDEST_ERROR, np.abs(choices.point[:, 0]))
    return first_reason(
        (cells.weight.sum(axis=1) < FEWEST_RATED_TRIALS, TOO_FEW),
        (~np.logical_and(left, right), f"{TOO_FEW}: all are on one side"),
        (
            np.asarray((np.ptp(cells.covariates, axis=2) == 0).any(axis=1)),
            "a trial covariate does not vary within this group",
        ),
        (~bounded, f"{TOO_FEW}: too few errors to bound d′"),
    )


def rating_problems(cells: Cells, failed: Flags) -> Texts:
    errors = np.vecdot(cells.weight, cells.position * cells.response < 0)
    distinct = (cells.tally() > 0).sum(axis=2).max(axis=1)
    return first_reason(
        (errors == 0, f"{TOO_FEW}: there is no error to compare confidence with"),
        (distinct < 2, f"{TOO_FEW}: each response always has the same rating"),
        (failed, f"{TOO_FEW}: the ratings do not bound meta-d′"),
    )
