"""The conventional psychometric fit: P(response = +1) = Φ((stimulus − μ) / σ)."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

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
    spread,
)
from limen.analysis.noise import NORMAL
from limen.analysis.psychometric import Line, standardise
from limen.core.settings import Settings

if TYPE_CHECKING:
    from limen.analysis.groups import Groups

Method = Literal["bias-reduced", "ml"]

_FULL_STEPS = 20  # a fit that takes more is circling its root, and goes on with shorter ones
_MOST_STEPS = 300
_SETTLED = 1e-12  # the squared length of a step, in standard errors


class ProbitOptions(Settings):
    method: Method = "bias-reduced"


SETTINGS = ProbitOptions
ORDER = 20


def unsupported(groups: Groups) -> Texts:
    return groups.without_levels()


def fit(groups: Groups, options: ProbitOptions) -> Fit:
    function = partial(fit_probit, method=options.method)
    fitted = groups.fit(function, groups.levels, groups.column("response"))
    return fitted.withhold(groups.mixed_units())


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
    with np.errstate(all="ignore"):
        line, deviance, reasons = regress(stimulus, response, count, method)
        parameters = {"mu": line.mu(), "sigma": line.sigma(), "deviance": Estimate.point(deviance)}
        reasons = np.where(reasons == "", line.too_flat("choices"), reasons)
    return Fit(parameters, count.sum(axis=1), reasons).withhold(reasons)


class Regression(NamedTuple):
    line: Line
    deviance: Floats
    reasons: Texts


def regress(stimulus: Floats, response: Floats, count: Floats, method: Method) -> Regression:
    """The probit's line, whatever its slope, for arrays from `as_batch`."""
    present = count > 0
    x, centre, scale = standardise(stimulus, count)
    right, left = present & (response > 0), present & (response < 0)
    checks: list[tuple[Any, str]] = [
        (count.sum(axis=1) < FEWEST_TRIALS, TOO_FEW),
        (~(spread(stimulus, present) > 0), f"{TOO_FEW}: all have the same stimulus"),
        (~(right.any(axis=1) & left.any(axis=1)), f"{TOO_FEW}: all have the same response"),
    ]
    if method == "ml":
        separated = _all_below(x, left, right) | _all_below(x, right, left)
        checks.append((separated, f"{TOO_FEW}: the choices are separated, so ML has no maximum"))
    wanted = ~np.logical_or.reduce([applies for applies, _ in checks])
    solved = _solve(x, response, count, wanted, method == "bias-reduced")
    checks.append((np.isnan(solved[0]), "the fit did not converge"))
    line = Line._make([*solved[:5], centre, scale])
    return Regression(line, solved[5], first_reason(*checks))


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
    active = np.flatnonzero(wanted)
    x, q, count = x[active], q[active], count[active]
    powers = np.empty((len(x), 5, x.shape[1]))
    powers[:, 0] = count
    for power in range(1, 5):
        np.multiply(powers[:, power - 1], x, out=powers[:, power])
    intercept, slope = np.zeros(len(x)), 2 * (powers[:, 1] * q).sum(axis=1) / count.sum(axis=1)
    for attempt in range(_MOST_STEPS if len(active) else 0):
        margin = np.clip(q * (intercept[:, None] + slope[:, None] * x), -35, 35)
        chosen, density = ndtr(margin), np.exp(NORMAL.log_density(margin))
        hazard = density / chosen
        terms = np.stack([q * hazard, hazard * (hazard + margin), hazard * density], axis=2)
        terms[:, :, 2] /= np.maximum(1 - chosen, 1e-15)
        (u0, u1, *_), (j0, j1, j2, *_), (f0, f1, f2, f3, f4) = (powers @ terms).T
        fisher = f0 * f2 - f1 * f1
        if reduce_bias:
            h1 = (f2 * f1 - 2 * f1 * f2 + f0 * f3) / (2 * fisher)
            h2 = (f2 * f2 - 2 * f1 * f3 + f0 * f4) / (2 * fisher)
            u0, u1 = u0 - intercept - h1 * slope, u1 - h1 * intercept - h2 * slope
            j0, j1, j2 = j0 + 1, j1 + h1, j2 + h2
        determinant = j0 * j2 - j1 * j1
        step0, step1 = (j2 * u0 - j1 * u1) / determinant, (j0 * u1 - j1 * u0) / determinant
        stride = 1 if attempt < _FULL_STEPS else 0.4
        intercept, slope = intercept + stride * step0, slope + stride * step1
        going = step0 * u0 + step1 * u1 > _SETTLED
        if not going.all():
            deviance = -2 * (count * np.log(chosen)).sum(axis=1)
            latest = np.array([intercept, slope, f2 / fisher, -f1 / fisher, f0 / fisher, deviance])
            solved[:, active[~going]] = latest[:, ~going]
            if not going.any():
                break
            active, x, q, count, powers, intercept, slope = (
                array[going] for array in (active, x, q, count, powers, intercept, slope)
            )
    return solved
