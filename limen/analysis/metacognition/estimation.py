"""From cells to the meta-d′ model's estimates, with the reasons for those withheld."""

import numpy as np

from limen.analysis.estimates import TOO_FEW, Z95, Estimate, Fit, Flags, Floats, Texts, first_reason
from limen.analysis.metacognition.cells import Cells
from limen.analysis.metacognition.likelihood import (
    equal_error_criterion,
    fit_choices,
    maximise_ratings,
    rating_model,
)
from limen.analysis.metacognition.options import MetadOptions
from limen.analysis.newton import Maximum

FEWEST_RATED_TRIALS = 20
SIDES = ("left", "right")
_WIDEST_ERROR = 1.5  # a standard error above both this and d′ marks an estimate as wild


def estimate(cells: Cells, options: MetadOptions) -> Fit:
    with np.errstate(all="ignore"):
        padded = cells.padded(padding_for(cells, options))
        choices = fit_choices(padded, options)
        reasons = choice_problems(cells, choices)
        fit = Fit(choice_estimates(choices, options), cells.weight.sum(axis=1), _remarks(cells))
        first_stage = list(fit.parameters)
        known = np.where((reasons == "")[:, None], choices.point, np.nan)
        used = padded.tally() > 0
        best = maximise_ratings(rating_model(padded, known, used, options))
        _add_sensitivities(fit, choices, best, options)
        fit.parameters["deviance"] = Estimate.point(-2 * best.value)
        if options.criteria:
            fit.parameters |= _criteria(choices, best, used, options)
        second_stage = [name for name in fit.parameters if name not in first_stage]
        fit.withhold(rating_problems(cells, best.failed), *second_stage)
    return fit.withhold(reasons)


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
    bounded = choices.errors[:, 0] < 2 * np.maximum(_WIDEST_ERROR, np.abs(choices.point[:, 0]))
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


def unit_of(options: MetadOptions) -> float:
    """From the spread of S1 to the root mean square of the two spreads."""
    return float(options.s * np.sqrt(2 / (1 + options.s**2)))


def choice_estimates(choices: Maximum, options: MetadOptions) -> dict[str, Estimate]:
    point, errors, unit = choices.point.T, choices.errors.T, unit_of(options)
    terms = len(point) // 2
    tilt = equal_error_criterion(np.ones(1), np.zeros(1), options.s)
    estimates = {}
    for d, suffix in enumerate(["", *(f"[{name}]" for name in options.trial_covariates)]):
        c = terms + d
        variance = errors[c] ** 2 + tilt * (2 * choices.covariance[:, d, c] + tilt * errors[d] ** 2)
        estimates[f"d_prime{suffix}"] = Estimate.normal(unit * point[d], unit * errors[d])
        estimates[f"c{suffix}"] = Estimate.normal(point[c] + tilt * point[d], np.sqrt(variance))
    return estimates


def _add_sensitivities(fit: Fit, choices: Maximum, best: Maximum, options: MetadOptions) -> None:
    d, d_error, unit = choices.point[:, 0], choices.errors[:, 0], unit_of(options)
    no_ratio = first_reason((~(np.abs(d) > Z95 * d_error), "d′ cannot be told from zero"))
    suffixes = [f"_{side}" for side in SIDES] if options.response_specific else [""]
    for column, suffix in enumerate(suffixes):
        meta, error = best.point[:, column], best.errors[:, column]
        names = [f"meta_d{suffix}", f"m_ratio{suffix}", f"m_diff{suffix}"]
        fit.parameters[names[0]] = Estimate.normal(unit * meta, unit * error)
        fit.parameters[names[1]] = _fieller(meta, error, d, d_error)
        fit.parameters[names[2]] = Estimate.normal(
            unit * (meta - d), unit * np.hypot(error, d_error)
        )
        fit.withhold(no_ratio, *(names if options.criterion == "relative" else names[1:2]))
        wild = error > np.maximum(_WIDEST_ERROR, np.abs(d))
        fit.withhold(first_reason((wild, f"{TOO_FEW}: the ratings do not bound meta-d′")), *names)
    for term, name in enumerate(options.trial_covariates, 1):
        column = len(suffixes) - 1 + term
        slope = Estimate.normal(unit * best.point[:, column], unit * best.errors[:, column])
        fit.parameters[f"meta_d[{name}]"] = slope
        fit.parameters[f"m_ratio[{name}]"] = _ratio_slope(choices, best, term, len(suffixes))
        fit.withhold(no_ratio, f"m_ratio[{name}]")


def _fieller(top: Floats, top_error: Floats, bottom: Floats, bottom_error: Floats) -> Estimate:
    """The ratio of two independent normal estimates, with Fieller's exact interval."""
    square = bottom**2 - (Z95 * bottom_error) ** 2
    half = Z95 * np.sqrt(top_error**2 * square + (top * bottom_error) ** 2)
    return Estimate(top / bottom, (top * bottom - half) / square, (top * bottom + half) / square)


def _ratio_slope(choices: Maximum, best: Maximum, term: int, intercepts: int) -> Estimate:
    """The derivative of meta-d′ / d′ along a covariate at its mean, by the delta method."""
    column = intercepts - 1 + term
    d, d_slope = choices.point[:, 0], choices.point[:, term]
    meta, meta_slope = best.point[:, :intercepts].mean(axis=1), best.point[:, column]
    by_choices, by_ratings = np.zeros_like(choices.point), np.zeros_like(best.point)
    by_choices[:, 0] = (2 * meta * d_slope / d - meta_slope) / d**2
    by_choices[:, term] = -meta / d**2
    by_ratings[:, :intercepts] = (-d_slope / d**2 / intercepts)[:, None]
    by_ratings[:, column] = 1 / d
    variance = sum(
        np.einsum("bi,bij,bj->b", gradient, stage.covariance, gradient)
        for gradient, stage in ((by_choices, choices), (by_ratings, best))
    )
    return Estimate.normal((meta_slope - meta * d_slope / d) / d, np.sqrt(variance))


def _criteria(
    choices: Maximum, best: Maximum, used: Flags, options: MetadOptions
) -> dict[str, Estimate]:
    """meta-c, and where each rating from 2 up begins, on the axis of the evidence."""
    d, c = (part[:, 0] for part in np.hsplit(choices.point, 2))
    per_side, rows = used.shape[2] - 1, np.arange(len(d))[:, None]
    distances = best.point[:, -2 * per_side :].reshape(len(d), 2, per_side)
    estimates = {}
    for side, name in enumerate(SIDES):
        meta_c = c
        if options.criterion == "relative":
            meta = best.point[:, side * options.response_specific]
            meta_c = meta * equal_error_criterion(d, c, options.s) / d
        below = np.cumsum(used[:, side], axis=1)
        distance = np.c_[np.zeros(len(d)), distances[:, side]][rows, below[:, :-1]]
        reached = below[:, :-1] < below[:, -1:]
        places = np.where(reached, meta_c[:, None] + (2 * side - 1) * distance, np.nan)
        for rating, place in enumerate([meta_c, *places.T], 1):
            estimates[f"criterion_{name}_{rating}"] = Estimate.point(place)
    return estimates


def _remarks(cells: Cells) -> Texts:
    return np.array(
        [
            ""
            if np.isnan(magnitude)
            else f"d′ follows the magnitude, and is given at {magnitude:.4g}"
            for magnitude in cells.magnitude
        ],
        object,
    )
