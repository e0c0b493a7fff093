"""The conventional psychometric fit: P(response = +1) = Φ((stimulus − μ) / σ)."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BeforeValidator, Field, model_validator
from scipy.special import ndtr

from limen.analysis.censored import beyond
from limen.analysis.estimates import (
    FEWEST_TRIALS,
    TOO_FEW,
    Estimate,
    Fit,
    Flags,
    Floats,
    Texts,
    as_batch,
    first_reason,
    require_choices,
)
from limen.analysis.hierarchy.sigma import pool_sigma
from limen.analysis.lapses import LARGEST_LAPSE, lapse_estimates
from limen.analysis.noise import NORMAL
from limen.analysis.options import ThresholdOptions, require_one_of
from limen.analysis.psychometric import Line, add_thresholds, flag_weak_rise, standardise
from limen.core.errors import InputError

if TYPE_CHECKING:
    from limen.analysis.groups import Groups

Method = Literal["bias-reduced", "ml"]

_MOST_STEPS = 2000  # most fits take 6, but one in thousands creeps past a near root
_SETTLED = 1e-11  # the squared length of a step, in standard errors


def _none_for_free(given: object) -> object:
    return None if given == "free" else given


class ProbitOptions(ThresholdOptions):
    method: Literal["bias-reduced", "ml", "group"] = "bias-reduced"
    lapse: Annotated[
        float | None, Field(ge=0, lt=LARGEST_LAPSE), BeforeValidator(_none_for_free)
    ] = 0.0

    @model_validator(mode="after")
    def _need_no_method_with_lapses(self) -> Self:
        if self.lapse != 0:
            self.refuse_changed(
                ["method"], "a fit with lapses has a method of its own; leave one out"
            )
        return self


SETTINGS = ProbitOptions
ORDER = 20


def unsupported(groups: Groups) -> Texts:
    return groups.without_levels()


def fit(groups: Groups, options: ProbitOptions) -> Fit:
    function = partial(fit_probit, method="ml" if options.method == "ml" else "bias-reduced")
    if options.lapse != 0:
        function = partial(fit_probit_with_lapses, lapse=options.lapse)
    columns = groups.levels, groups.column("response")
    fitted = groups.fit(function, *columns).withhold(groups.mixed_units())
    if options.method == "group":
        pool_sigma(groups, fitted, _regression, options, *columns)
    else:
        flag_weak_rise(fitted)
    return add_thresholds(fitted, options.percent_correct)


def fit_probit(
    stimulus: ArrayLike,
    response: ArrayLike,
    *,
    count: ArrayLike | None = None,
    method: Method = "bias-reduced",
) -> Fit:
    """Fit `mu`, `sigma` and `deviance` to signed stimuli and responses of −1 or +1.

    The arrays have the shape (trials,) or (data sets, trials); a trial with a NaN is left out.
    `count` is the number of trials that each entry stands for.
    """
    count, stimulus, response = as_batch(count, stimulus, response)
    require_choices(response, count)
    require_one_of("method", method, Method)
    n_trials = count.sum(axis=1)
    with np.errstate(all="ignore"):
        x, centre, scale = standardise(stimulus, count / n_trials[:, None])
        one_sided = np.abs(np.vecdot(count, response)) > n_trials * (1 - 1e-12)
        checks = [
            (n_trials < FEWEST_TRIALS, TOO_FEW),
            (np.isnan(scale), f"{TOO_FEW}: all have the same stimulus"),
            (one_sided, f"{TOO_FEW}: all have the same response"),
        ]
        if method == "ml":
            right, left = response * count > 0, response * count < 0
            separated = _all_below(x, left, right) | _all_below(x, right, left)
            checks.append((separated, f"{TOO_FEW}: choices are separated, so ML has no maximum"))
        wanted = first_reason(*checks) == ""
        *solved, deviance = _solve(x, response, count, wanted, method == "bias-reduced")
        line = Line._make([*solved, centre, scale])
        parameters = {"mu": line.mu(), "sigma": line.sigma(), "deviance": Estimate.point(deviance)}
        if method == "ml":  # its bias would make its own interval for σ miss too often
            reduced = Line._make([*_solve(x, response, count, wanted, True)[:5], centre, scale])
            parameters["sigma"] = Estimate.holding(line.sigma().value, *reduced.sigma()[1:])
        checks.append((np.isnan(deviance), "the fit did not converge"))
        reasons = first_reason(*checks, *line.flatness("choices"))
    return Fit(parameters, n_trials, reasons).withhold(reasons)


def fit_probit_with_lapses(
    stimulus: ArrayLike,
    response: ArrayLike,
    *,
    count: ArrayLike | None = None,
    lapse: float | None = None,
) -> Fit:
    """As `fit_probit`, where a share `lapse` of the answers are coin tosses; None estimates it.

    The estimates are posterior medians.
    """
    if lapse is not None and not 0 < lapse < LARGEST_LAPSE:
        raise InputError(f"lapse must be a share of the trials, between 0 and {LARGEST_LAPSE}")
    count, stimulus, response = as_batch(count, stimulus, response)
    plain = fit_probit(stimulus, response, count=count)
    mu, sigma = plain["mu"].value, plain["sigma"].value
    return Fit(
        lapse_estimates(stimulus, response, count, mu, sigma, lapse), plain.n_trials, plain.note
    )


def _regression(stimulus: Floats, response: Floats, count: Floats) -> tuple[Floats, Floats]:
    return beyond(response, -np.stack([np.ones_like(stimulus), stimulus], axis=1))


def _all_below(x: Floats, low: Flags, high: Flags) -> Flags:
    top = x.max(axis=1, where=low, initial=-np.inf)
    below: Flags = top <= x.min(axis=1, where=high, initial=np.inf)
    return below


def _solve(x: Floats, q: Floats, count: Floats, wanted: Flags, reduce_bias: bool) -> Floats:
    """Rows of intercept, slope, their covariance (three rows) and the deviance.

    Firth's mean bias reduction adds −½ Σ hᵢ ηᵢ (1, xᵢ) to the score, with h the leverages. For a
    probit that is the gradient of no function, so this finds a root and does not climb.
    """
    solved = np.full((6, len(x)), np.nan)
    (active,) = wanted.nonzero()
    x, q, count = x[active], q[active], count[active]
    powers = np.empty((len(x), 5, x.shape[1]))
    powers[:, 0] = count
    for power in range(1, 5):
        np.multiply(powers[:, power - 1], x, out=powers[:, power])
    line = 1.8 * np.vecdot(powers[:, :2], q[:, None]) / count.sum(axis=1, keepdims=True)
    signed = np.array([q, q * x]).swapaxes(0, 1)
    for _ in range(_MOST_STEPS if len(active) else 0):
        margin = np.maximum((line[:, None] @ signed)[:, 0], -35)
        chosen, density = ndtr(margin), np.exp(NORMAL.log_density(margin))
        hazard = density / chosen
        # The score, the observed information and the expected, as sums over powers of x.
        terms = np.array([q, hazard + margin, density / (1 + 1e-15 - chosen)])
        sums = powers @ (terms * hazard).transpose(1, 2, 0)
        # Squeezed, a lone data set's sums are scalars, whose arithmetic is ten times as fast.
        u0, u1, _, _, _, j0, j1, j2, _, _, f0, f1, f2, f3, f4 = sums.T.reshape(15, -1).squeeze()
        intercept, slope = line.T.squeeze()
        fisher = f0 * f2 - f1 * f1
        if reduce_bias:
            h1 = (f0 * f3 - f1 * f2) / (2 * fisher)
            h2 = (f2 * f2 - 2 * f1 * f3 + f0 * f4) / (2 * fisher)
            u0, u1 = u0 - intercept - h1 * slope, u1 - h1 * intercept - h2 * slope
            j0, j1, j2 = j0 + 1, j1 + h1, j2 + h2
        determinant = j0 * j2 - j1 * j1
        step0, step1 = (j2 * u0 - j1 * u1) / determinant, (j0 * u1 - j1 * u0) / determinant
        line = np.array([intercept + step0, slope + step1]).reshape(2, -1).T
        going = step0 * u0 + step1 * u1 > _SETTLED
        if (still_going := np.count_nonzero(going)) < len(active):
            deviance = -2 * np.vecdot(powers[:, 0], np.log(chosen))
            covariance = (np.array([f2, -f1, f0]) / fisher).reshape(3, -1)
            solved[:, active] = np.concatenate([line.T, covariance, deviance[None]])
            if not still_going:
                break
            active, signed, q, powers, line = (
                array[going] for array in (active, signed, q, powers, line)
            )
            solved[:, active] = np.nan  # until they settle too
    return solved
