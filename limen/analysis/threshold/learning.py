"""Priors for the next run, from earlier ones.

Each parameter varies over runs about a centre with a spread, both unknown. The prior that is
learnt is the prediction for a new run, so it stays wide for as long as the runs are few.
"""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from limen.analysis.estimates import Floats, Integers
from limen.analysis.threshold.likelihood import TAIL_SPREADS, Prior
from limen.analysis.threshold.priors import DEFAULTS, SPREAD_ABOUT_STIMULI, LogBelief, Priors
from limen.analysis.threshold.summary import OF_CONFIDENCE, Trials, solve

# However alike the runs were, the next is on another day.
_LEAST_SPREADS = {"sigma": 0.15, "bias": 0.1, "m_ratio": 0.06, "k": 0.15, "dead_zone": 0.3}
_SAME_SUBJECT = 0.5  # before the data, one subject's runs are taken to vary half as much
_STEP = 0.025
_REACH, _CENTRE_REACH = 280, 200  # in steps
_AXIS: Floats = _STEP * np.arange(-_REACH, _REACH + 1, dtype=float)
_VAGUE_SPREAD = 2.0

Batches = list[tuple[Integers, Trials]]  # the runs' numbers, and their trials


class Evidence(NamedTuple):
    """What each run says of one parameter: its likelihood along `origin + _AXIS`."""

    runs: Integers
    likelihoods: Floats
    origin: float


def gather_evidence(batches: Batches, priors: Priors) -> dict[str, Evidence]:
    """Under `priors` for the other parameters, and next to none for σ."""
    runs, curves = defaultdict(list), defaultdict(list)
    with np.errstate(all="ignore"):
        typicals = [trials.typical_stimulus() for _, trials in batches]
        origin = float(np.nanmedian(np.log(np.concatenate(typicals))))
        for (members, trials), typical in zip(batches, typicals, strict=True):
            wanted = np.flatnonzero(trials.refusals() == "")
            vague = [priors] * len(members)
            for i in wanted:
                belief = LogBelief(median=typical[i], spread=_VAGUE_SPREAD)
                vague[i] = Priors(sigma=belief).over(priors)
            for solved in solve(trials, vague, wanted):
                for name, prior in solved.priors.items():
                    values, weights = solved.posterior.marginals[name]
                    kept = np.isfinite(weights).all(axis=1)
                    weights = weights / prior.density(values)
                    if name == "sigma":
                        values = values + np.log(solved.typical)[:, None] - origin
                    runs[name].append(members[solved.rows][kept])
                    curves[name].append(_on_axis(values[kept], weights[kept]))
    return {
        name: Evidence(
            np.concatenate(runs[name]), np.vstack(curves[name]), origin * (name == "sigma")
        )
        for name in runs
    }


def _on_axis(values: Floats, weights: Floats) -> Floats:
    place = np.rint((values - _AXIS[0]) / _STEP).clip(0, len(_AXIS) - 1).astype(np.intp)
    place += len(_AXIS) * np.arange(len(place))[:, None]
    totals = np.bincount(place.ravel(), weights.ravel(), len(place) * len(_AXIS))
    return totals.reshape(-1, len(_AXIS)).astype(float)


def predict(
    name: str, evidence: Evidence, subjects: Integers, among: list[int] | None = None
) -> dict[str, float] | None:
    """The median and spread for a new run, from all the runs or those `among`; None if none."""
    kept = np.isin(evidence.runs, evidence.runs if among is None else among)
    if not kept.any():
        return None
    likelihoods, whose = evidence.likelihoods[kept], subjects[evidence.runs[kept]]
    same_subject = bool((subjects == subjects[0]).all())
    # In a group, a subject counts once, however often they came.
    votes = np.ones(len(whose)) if same_subject else 1 / np.bincount(whose)[whose]
    centres = _AXIS[_REACH - _CENTRE_REACH : _REACH + _CENTRE_REACH + 1]
    gaps = _STEP * np.arange(-_REACH - _CENTRE_REACH, _REACH + _CENTRE_REACH + 1, dtype=float)
    default = getattr(DEFAULTS, name)
    usual = default.spread if default else SPREAD_ABOUT_STIMULI
    spreads = np.geomspace(_LEAST_SPREADS[name], 4 * usual, 14)
    logs = np.empty((len(spreads), len(centres)))
    for row, spread in zip(logs, spreads, strict=True):
        about_zero = Prior(np.zeros(1), np.array([spread]), TAIL_SPREADS[name]).density(gaps[None])
        populations = sliding_window_view(about_zero[0], len(_AXIS))[::-1].copy()
        row[:] = votes @ np.log(np.dot(likelihoods, populations.T))
        # A half-normal prior on the spread, whose steps are even in the logarithm.
        row += np.log(spread) - 0.5 * (spread / (usual * _SAME_SUBJECT**same_subject)) ** 2
    if default:
        logs += np.log(Prior.stated(name, [DEFAULTS]).density(centres[None]))
    weights = np.exp(logs - logs.max())
    weights /= weights.sum()
    # Quantiles and not moments, which would count the tails that the model adds again.
    below = weights.sum(axis=0).cumsum()
    low, centre, high = np.interp([0.16, 0.5, 0.84], below, centres + _STEP / 2)
    variance = ((high - low) / 2) ** 2 + weights.sum(axis=1) @ spreads**2
    median = centre if name == "bias" else np.exp(centre + evidence.origin)
    return {"median": float(f"{median:.3g}"), "spread": round(float(np.sqrt(variance)), 2)}


def learn_priors(
    batches: Batches, tasks: dict[Any, list[int]], subjects: Integers
) -> tuple[Priors, dict[Any, Priors], int]:
    """The priors that have no unit, σ's for each task's runs, and how many runs were used.

    `subjects` numbers each run's subject. M is learnt first, since what a run's confidence says
    of σ depends on it.
    """
    first = gather_evidence(batches, Priors())
    if not first:
        return Priors(), {}, 0
    m_ratio = {"m_ratio": predict("m_ratio", first["m_ratio"], subjects)}
    evidence = gather_evidence(batches, Priors.model_validate(m_ratio))
    others = {"bias", *OF_CONFIDENCE} - set(m_ratio)
    shared = m_ratio | {name: predict(name, evidence[name], subjects) for name in others}
    sigmas = {
        task: Priors.model_validate({"sigma": belief})
        for task, runs in tasks.items()
        if (belief := predict("sigma", evidence["sigma"], subjects, runs))
    }
    return Priors.model_validate(shared), sigmas, len(evidence["sigma"].runs)
