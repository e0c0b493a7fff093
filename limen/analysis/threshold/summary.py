"""From trials to the `threshold` model's posterior, and from that to estimates and remarks."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtri

from limen.analysis.estimates import (
    FEWEST_TRIALS,
    TOO_FEW,
    Z95,
    Estimate,
    Fit,
    Floats,
    Integers,
    Texts,
    first_reason,
    spread,
)
from limen.analysis.threshold.cells import Choices, Reports, pool
from limen.analysis.threshold.likelihood import TAIL_SPREADS, Prior
from limen.analysis.threshold.posterior import MOST_LAPSES, Marginal, Posterior, posterior
from limen.analysis.threshold.priors import SPREAD_ABOUT_STIMULI, Priors

OF_CONFIDENCE = ("k", "m_ratio", "dead_zone")
_SETS_AT_ONCE = 32  # each takes about 0.5 MB
_WITHIN_A_STEP = np.array([-1 / 3, 0, 1 / 3])


class Trials(NamedTuple):
    """Arrays of (data sets, trials). `percent` is 0 where there is no report."""

    weight: Floats
    stimulus: Floats
    response: Floats
    percent: Floats
    resolution: Floats

    def typical_stimulus(self) -> Floats:
        """The squared mean of square roots, which neither a zero nor a large level can sway."""
        roots = np.vecdot(self.weight, np.sqrt(np.abs(self.stimulus)))
        return np.asarray((roots / self.weight.sum(axis=1)) ** 2)

    def refusals(self) -> Texts:
        weight, stimulus, response = self[:3]
        present, total = weight > 0, weight.sum(axis=1)
        centred = stimulus - (np.vecdot(weight, stimulus) / total)[:, None]
        trend = np.vecdot(weight, np.sign(centred) * response)
        trend -= np.vecdot(weight, np.sign(centred)) * np.vecdot(weight, response) / total
        one_sided = np.vecdot(weight, stimulus < 0) * np.vecdot(weight, stimulus > 0) == 0
        return first_reason(
            (total < FEWEST_TRIALS, TOO_FEW),
            (~(spread(stimulus, present) > 0), f"{TOO_FEW}: all have the same stimulus"),
            (~(spread(response, present) > 0), f"{TOO_FEW}: all have the same response"),
            (one_sided, "it needs stimuli on both sides of zero; use probit"),
            (trend < -3 * total**0.5, "the choices run against the stimulus; check their coding"),
        )


class Solved(NamedTuple):
    rows: Integers
    trials: Trials
    typical: Floats
    priors: Mapping[str, Prior]
    posterior: Posterior


def solve(trials: Trials, priors: list[Priors], rows: Integers) -> Iterator[Solved]:
    """The posteriors of these data sets, a few at a time. `priors` has one for every data set."""
    for start in range(0, len(rows), _SETS_AT_ONCE):
        some = rows[start : start + _SETS_AT_ONCE]
        own = Trials._make(column[some] for column in trials)
        typical = own.typical_stimulus()
        x = own.stimulus / typical[:, None]
        stated = {name: Prior.stated(name, [priors[i] for i in some]) for name in TAIL_SPREADS}
        sigma = stated["sigma"]
        stated["sigma"] = sigma._replace(
            centre=np.nan_to_num(sigma.centre - np.log(typical)),
            spread=np.nan_to_num(sigma.spread, nan=SPREAD_ABOUT_STIMULI),
        )
        choices = Choices._make(pool(own.weight, x, own.response, 0))
        reports = Reports.of(own.weight, x, own.response, own.percent, own.resolution)
        varied = spread(reports.lower, reports.trials > 0) > 0
        yield Solved(some, own, typical, stated, posterior(choices, reports, varied, stated))


def summarise(solved: Solved) -> Fit:
    _, trials, typical, _, (marginals, bias_step, used_reports) = solved
    log_sigma, bias = marginals["sigma"], marginals["bias"]
    sigma = Estimate(*typical * np.exp(_median_and_interval(log_sigma)))
    size, rows = log_sigma.values.shape
    spread_out = bias.values[:, :, None] + bias_step[:, None, None] * _WITHIN_A_STEP
    mu = spread_out.reshape(size, rows, -1) * np.exp(log_sigma.values)[:, :, None]
    mu_marginal = Marginal(mu.reshape(size, -1), bias.weights.repeat(3, axis=1) / 3)
    mu_limits = _quantiles(mu_marginal, 0.025, 0.975)
    lapse = Estimate.normal(marginals["lapse"].mean(), marginals["lapse"].sd())
    parameters = {
        "mu": Estimate(bias.mean() * sigma.value, *typical * mu_limits),
        "sigma": sigma,
        "k": _log_normal(marginals["k"]),
        "m_ratio": Estimate(*np.exp(_quantiles(marginals["m_ratio"], 0.5, 0.025, 0.975))),
        "dead_zone": _log_normal(marginals["dead_zone"]),
        "lapse": Estimate(*MOST_LAPSES * expit(np.array(lapse))),
    }
    fit = Fit(parameters, trials.weight.sum(axis=1), first_reason((~used_reports, "choices alone")))
    has_reports = np.vecdot(trials.weight, trials.percent) > 0
    unused = first_reason(
        (~has_reports, "it needs confidence as a probability"),
        (~used_reports, "the reports do not vary enough to be used"),
    )
    fit.withhold(unused, *OF_CONFIDENCE)
    fit.withhold(first_reason((np.isnan(sigma.value), "the fit did not converge")))
    return _judge_range(fit, trials)


def _judge_range(fit: Fit, trials: Trials) -> Fit:
    """Where the stimuli do not bound σ, only its prior does; say so, or give the one limit."""
    sigma, sizes = fit["sigma"], np.abs(trials.stimulus)
    shown = trials.weight * sizes > 0
    largest = sizes.max(axis=1, where=shown, initial=0)
    smallest = sizes.min(axis=1, where=shown, initial=np.inf)
    is_loose = sigma.upper > 3 * sigma.lower
    may_be_above = (sigma.upper > 2 * largest) & (sigma.upper > 1.5 * sigma.lower)
    is_above = is_loose & (sigma.lower > largest)
    no_errors = np.vecdot(trials.weight, trials.stimulus * trials.response < 0) == 0
    is_below = is_loose & no_errors & (sigma.upper < smallest)
    remarks = first_reason(
        (is_below, "σ is below the floor: no answer was wrong; add smaller stimuli"),
        (no_errors, "no answer was wrong, which leaves σ less sure; add smaller stimuli"),
    )
    for i in np.flatnonzero(may_be_above):
        remarks[i] = (
            f"σ {'is' if is_above[i] else 'may be'} beyond the ceiling: "
            f"the largest stimulus, {largest[i]:.3g}, is too small to bound it"
        )
    outside = is_above | is_below
    fit.remark(np.where(outside, "", remarks)).withhold(np.where(outside, remarks, ""))
    fit["sigma"].lower[is_above] = sigma.lower[is_above]
    fit["sigma"].upper[is_below] = sigma.upper[is_below]
    return fit


def _log_normal(marginal: Marginal) -> Estimate:
    return Estimate.log_normal(np.exp(marginal.mean()), marginal.sd())


def _quantiles(marginal: Marginal, *shares: float) -> Floats:
    """Of many points in any order."""
    order = np.argsort(marginal.values, axis=1)
    below = np.take_along_axis(marginal.weights, order, axis=1).cumsum(axis=1)
    sets = np.arange(len(order))
    places = [order[sets, (below >= share).argmax(axis=1)] for share in shares]
    return np.array([marginal.values[sets, place] for place in places])


def _median_and_interval(marginal: Marginal) -> Floats:
    """Of a rising grid. Interpolating z-scores is exact for a normal.

    With few errors the tail towards σ = 0 is long, and would drag a mean with it.
    """
    edges = (marginal.values[:, 1:] + marginal.values[:, :-1]) / 2
    z = ndtri(marginal.weights.cumsum(axis=1)[:, :-1].clip(1e-12, 1 - 1e-12))
    sets, limits = np.arange(len(z)), []
    for target in (0, -Z95, Z95):
        left = ((z < target).sum(axis=1) - 1).clip(0, z.shape[1] - 2)
        along = (target - z[sets, left]) / (z[sets, left + 1] - z[sets, left])
        limits.append(edges[sets, left] + along.clip(0, 1) * np.diff(edges)[sets, left])
    return np.array(limits)
