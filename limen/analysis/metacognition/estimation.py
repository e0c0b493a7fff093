"""From cells to the meta-d′ model's estimates, with the reasons for those withheld."""

import numpy as np

from limen.analysis.estimates import TOO_FEW, Z95, Estimate, Fit, Floats, Texts, first_reason
from limen.analysis.metacognition.cells import Cells
from limen.analysis.metacognition.likelihood import equal_error_criterion
from limen.analysis.metacognition.options import MetadOptions
from limen.analysis.metacognition.roc import type1_roc, type2_roc
from limen.analysis.metacognition.stages import (
    WIDEST_ERROR,
    SecondStage,
    first_stage,
    rating_problems,
    second_stage,
)
from limen.analysis.newton import Maximum

SIDES = ("left", "right")


def estimate(
    cells: Cells, options: MetadOptions, criteria: tuple[float, float] | None = None
) -> Fit:
    """`criteria` is the prior for the criteria that a group has given."""
    with np.errstate(all="ignore"):
        choices = first_stage(cells, options)
        ratings = second_stage(cells, choices, options, criteria)
        n_trials, counts = cells.weight.sum(axis=1), cells.counts()
        fit = Fit(choice_estimates(choices.best, options), n_trials, _remarks(cells))
        from_choices = {*fit.parameters, "auroc1"}
        _add_sensitivities(fit, choices.best, ratings, options)
        fit.parameters |= {"auroc1": type1_roc(counts).area(), "auroc2": type2_roc(counts).area()}
        if options.method == "ml":
            fit.parameters["deviance"] = Estimate.point(-2 * ratings.best.value)
        from_ratings = [name for name in fit.parameters if name not in from_choices]
        if options.criteria:
            from_ratings += _add_criteria(fit, choices.best, ratings, options)
        fit.withhold(rating_problems(cells, ratings.best.failed), *from_ratings)
    return fit.withhold(choices.reasons)


def response_suffixes(options: MetadOptions) -> list[str]:
    return [f"_{side}" for side in SIDES] if options.response_specific else [""]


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


def _add_sensitivities(
    fit: Fit, choices: Maximum, ratings: SecondStage, options: MetadOptions
) -> None:
    d, d_error, unit = choices.point[:, 0], choices.errors[:, 0], unit_of(options)
    no_ratio = first_reason((~(np.abs(d) > Z95 * d_error), "d′ cannot be told from zero"))
    best, suffixes = ratings.best, response_suffixes(options)
    for column, suffix in enumerate(suffixes):
        meta, error = best.point[:, column], best.errors[:, column]
        estimates = {
            f"meta_d{suffix}": Estimate.normal(unit * meta, unit * error),
            f"m_ratio{suffix}": _fieller(meta, error, d, d_error),
            f"m_diff{suffix}": Estimate.normal(unit * (meta - d), unit * np.hypot(error, d_error)),
        }
        if ratings.intervals is not None:
            for name, ends, scale in zip(
                estimates, ratings.intervals[column], (unit, 1, unit), strict=True
            ):
                estimates[name] = Estimate.holding(estimates[name].value, *(scale * ends))
            estimates[f"meta_d{suffix}_sd"] = Estimate.point(unit * error)
        fit.parameters |= estimates
        needs_d = estimates if options.criterion == "relative" else [f"m_ratio{suffix}"]
        fit.withhold(no_ratio, *needs_d)
        wild = error > np.maximum(WIDEST_ERROR, np.abs(d))
        fit.withhold(
            first_reason((wild, f"{TOO_FEW}: the ratings do not bound meta-d′")), *estimates
        )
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


def _add_criteria(
    fit: Fit, choices: Maximum, ratings: SecondStage, options: MetadOptions
) -> list[str]:
    """Where each rating begins on the axis of the evidence; the first begins at meta-c."""
    best, used = ratings.best, ratings.used
    d, c = (part[:, 0] for part in np.hsplit(choices.point, 2))
    per_side, rows = used.shape[2] - 1, np.arange(len(d))[:, None]
    distances = best.point[:, -2 * per_side :].reshape(len(d), 2, per_side)
    names = []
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
            names.append(f"criterion_{name}_{rating}")
            fit.parameters[names[-1]] = Estimate.point(place)
            fit.withhold(first_reason((np.isnan(place), "no rating is this high")), names[-1])
    return names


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
