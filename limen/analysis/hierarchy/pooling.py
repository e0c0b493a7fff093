"""From the units' likelihoods to the group's estimates, and each unit's shrunken one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from limen.analysis.estimates import Estimate, Fit, Floats, Integers, first_reason
from limen.analysis.hierarchy.layout import Design, Layout, design_of
from limen.analysis.options import GroupOptions
from limen.core.errors import InputError

if TYPE_CHECKING:
    from limen.analysis.hierarchy.sampler import Draws

FEWEST_SUBJECTS = 3
_FEWEST_NODES = 4


class Likelihoods(NamedTuple):
    """Arrays of (units, nodes): rising logs of the parameter, and the log-likelihood at each.

    A spline joins the nodes, so some 20 around the peak will do. Other parameters are integrated
    out, and constants do not matter. A unit whose log-likelihood is NaN takes no part.
    """

    log_value: Floats
    log_likelihood: Floats

    @classmethod
    def gather(cls, size: int, parts: Sequence[tuple[Integers, Likelihoods]]) -> Self:
        whole = np.full((2, size, parts[0][1].log_value.shape[1]), np.nan)
        for positions, part in parts:
            whole[:, positions] = part
        return cls(*whole)


def pool(
    fit: Fit, parameter: str, likelihoods: Likelihoods, layout: Layout, options: GroupOptions
) -> Fit:
    """Replace the parameter by its posterior under the group model, and add the group's summary.

    A unit's estimate is the exponential of its posterior mean log.
    """
    from limen.analysis.hierarchy.sampler import UNMIXED, LikelihoodTable, Prior, sample

    size = len(fit.n_trials)
    has_data = np.isfinite(likelihoods.log_likelihood).sum(axis=1) >= _FEWEST_NODES
    kept = has_data & layout.is_complete(size)
    labels = np.arange(size) if layout.subject is None else np.asarray(layout.subject)
    subjects, subject = np.unique(labels[kept], return_inverse=True)
    if len(subjects) < FEWEST_SUBJECTS:
        raise InputError(
            f"a group model needs {FEWEST_SUBJECTS} or more subjects with enough trials, and "
            f"there are {len(subjects)}; leave out method=group"
        )
    design = design_of(layout, kept)
    table = LikelihoodTable(likelihoods.log_value[kept], likelihoods.log_likelihood[kept])
    peaks = table.grid[np.arange(len(subject)), table.table.argmax(axis=1)]
    mean = float(np.median(peaks)) if options.prior_mean is None else options.prior_mean
    prior = Prior(mean, options.prior_mean_sd, options.prior_effect_sd, options.prior_sd_scale)
    draws = sample(table, design.matrix, subject, prior)

    had_estimate, notes = ~np.isnan(fit[parameter].value), fit.notes_on(parameter)
    shrunken = np.full((3, size), np.nan)
    shrunken[:, kept] = np.exp(_summarise(draws.values))
    fit.parameters[parameter] = Estimate(*shrunken)
    # A unit's own remark still holds; its reason for having no estimate of its own does not.
    remarks = np.where(had_estimate & (notes != ""), "; " + notes, "")
    left_out = np.where(had_estimate | (notes == ""), "no likelihood for the group model", notes)
    left_out[has_data] = "a contrast or covariate of the group model is empty"
    fit.parameter_notes[parameter] = np.where(kept, "drawn towards the group" + remarks, left_out)

    note = np.array([f"{len(subjects)} subjects"], object)
    n_trials = fit.n_trials[kept].sum(keepdims=True)
    summary = Fit(_group_estimates(draws, design, parameter), n_trials, note)
    if not draws.r_hat() < UNMIXED:
        reason = "the group model's chains did not agree"
        summary.withhold(np.array([reason], object))
        fit.withhold(first_reason((kept, reason)), parameter)
    fit.summaries.append(summary)
    return fit


def _group_estimates(draws: Draws, design: Design, name: str) -> dict[str, Estimate]:
    mean = draws.effects[:, :, 0]
    logs = {f"group_{name}": mean}
    logs |= {f"group_{name}[{label}]": draws.effects @ row for label, row in design.means.items()}
    plain = {f"mean_log_{name}": mean}
    if draws.subject_sd is None:
        plain[f"sd_log_{name}"] = draws.unit_sd
    else:
        plain |= {f"sd_log_{name}": draws.subject_sd, f"within_sd_log_{name}": draws.unit_sd}
    estimates = {key: Estimate(*np.exp(_summarise(values))) for key, values in logs.items()}
    for key, values in plain.items():
        estimates[key] = _summarise(values)
        estimates[f"{key}_sd"] = Estimate.point(np.array([values.std()]))
    for label, row in design.differences.items():
        estimates[f"log_{name}[{label}]"] = _summarise(draws.effects @ row)
    return estimates


def _summarise(draws: Floats) -> Estimate:
    flat = draws.reshape(draws.shape[0] * draws.shape[1], -1)
    return Estimate.holding(flat.mean(axis=0), *np.quantile(flat, [0.025, 0.975], axis=0))
