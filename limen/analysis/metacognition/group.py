"""HMeta-d's group model (Fleming 2017), from each subject's likelihood for log M."""

from collections.abc import Sequence

import numpy as np
from scipy.special import log_ndtr

from limen.analysis.estimates import Estimate, Fit, Floats, Integers
from limen.analysis.hierarchy.layout import Layout
from limen.analysis.hierarchy.pooling import Likelihoods, pool
from limen.analysis.metacognition.cells import Cells
from limen.analysis.metacognition.estimation import estimate, response_suffixes
from limen.analysis.metacognition.options import MetadOptions
from limen.analysis.metacognition.posterior import Posterior
from limen.analysis.metacognition.stages import FirstStage, first_stage, posterior_of

_NODES = 20
_LARGEST_M = 20
_EM_ROUNDS = 4
_HYPERPRIOR_SD = 10


_Batch = tuple[Cells, FirstStage]


def estimate_group(
    size: int, parts: Sequence[tuple[Integers, Cells]], layout: Layout, options: MetadOptions
) -> Fit:
    """`parts` holds each batch's positions among the `size` units, and its cells."""
    with np.errstate(all="ignore"):
        batches = [(cells, first_stage(cells, options)) for _, cells in parts]
        criteria = None if options.prior_criterion_sd else _learn_criteria(batches, options)
        fits = [(rows, estimate(cells, options, criteria)) for rows, cells in parts]
        fit = Fit.gather(size, fits)
        for column, suffix in enumerate(response_suffixes(options)):
            curves = [
                (rows, _likelihoods(posterior_of(*batch, options, criteria), batch[1], column))
                for (rows, _), batch in zip(parts, batches, strict=True)
            ]
            pool(fit, f"m_ratio{suffix}", Likelihoods.gather(size, curves), layout, options)
            _follow_the_ratio(fit, suffix)
    return fit


def _learn_criteria(batches: list[_Batch], options: MetadOptions) -> tuple[float, float] | None:
    """The mean and SD of the group's ±criteria, by expectation and maximisation.

    HMeta-d samples them; but so many criteria inform them that their best values serve as well.
    """
    learnt = None
    for _ in range(_EM_ROUNDS):
        columns = []
        for cells, choices in batches:
            posterior = posterior_of(cells, choices, options, learnt)
            found, model = posterior.natural(posterior.mode()), posterior.model
            floor = model.sides * np.hsplit(choices.known, 2)[1][:, :1]
            place, error = found.point[:, model.effects :], found.errors[:, model.effects :]
            known = model.needed[:, model.effects :] & np.isfinite(error)
            columns.append(np.array([floor + place, error, floor])[:, known])
        place, error, floor = np.concatenate(columns, axis=1)
        if len(place) < 2:
            return None
        learnt = _fit_truncated_normal(place, error, floor)
    return learnt


def _fit_truncated_normal(place: Floats, error: Floats, floor: Floats) -> tuple[float, float]:
    from scipy.optimize import minimize

    def cost(parameters: Floats) -> float:
        mean, sd = parameters[0], np.exp(parameters[1])
        squares = ((place - mean) ** 2 + error**2) / (2 * sd**2)
        total = (squares + np.log(sd) + log_ndtr((mean - floor) / sd)).sum()
        return float(total + (mean**2 + sd**2) / (2 * _HYPERPRIOR_SD**2))

    start = place.mean(), np.log(np.hypot(place.std(), error.mean()))
    mean, log_sd = minimize(cost, start, method="Nelder-Mead").x
    return float(mean), float(np.exp(log_sd))


def _likelihoods(posterior: Posterior, choices: FirstStage, column: int) -> Likelihoods:
    """With d′ and c fixed, and the criteria integrated out by Laplace's method."""
    d_prime, mode = choices.known[:, 0], posterior.mode()
    ratio, error = mode.point[:, column] / d_prime, mode.errors[:, column] / np.abs(d_prime)
    top = np.fmin(np.maximum(ratio, 1) + 7 * error, _LARGEST_M)
    nodes = np.linspace(0.07, np.sqrt(top), _NODES, axis=1) ** 2
    start, logs = np.delete(mode.point, column, axis=1), np.empty_like(nodes)
    for node in range(_NODES):
        found = posterior.mode_given(column, nodes[:, node] * d_prime, start)
        start = np.where(found.failed[:, None], start, found.point)
        logs[:, node] = found.log_integral
    return Likelihoods(np.log(nodes), logs)


def _follow_the_ratio(fit: Fit, suffix: str) -> None:
    """meta-d′ is M × d′, so it too is drawn towards the group."""
    ratio, d_prime = np.array(fit[f"m_ratio{suffix}"]), fit["d_prime"].value
    for name, values in (("meta_d", ratio * d_prime), ("m_diff", (ratio - 1) * d_prime)):
        fit.parameters[name + suffix] = Estimate(values[0], *np.sort(values[1:], axis=0))
        fit.parameter_notes[name + suffix] = fit.parameter_notes[f"m_ratio{suffix}"]
    del fit.parameters[f"meta_d{suffix}_sd"]
    fit.parameter_notes.pop(f"meta_d{suffix}_sd", None)
