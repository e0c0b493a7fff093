"""The group model of log σ, for any fit that is a censored regression on the stimulus."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from limen.analysis import censored
from limen.analysis.estimates import FEWEST_TRIALS, Z95, Estimate, Fit, Floats
from limen.analysis.hierarchy.layout import layout_of
from limen.analysis.hierarchy.pooling import Likelihoods, pool
from limen.analysis.newton import maximise
from limen.analysis.options import GroupOptions

if TYPE_CHECKING:
    from limen.analysis.groups import Groups

# From a model's padded columns: its design and offset, for the parameters (−μ/σ, 1/σ, others).
Regression = Callable[..., tuple[Floats, Floats]]

_NODES = 25
_REACH = 7  # standard errors each way
_WIDEST = 3.5  # in log σ each way
_BIAS_SD = 2.0  # of the prior on μ/σ, which only matters where nearly all answers are the same


def pool_sigma(
    groups: Groups, fit: Fit, regression: Regression, options: GroupOptions, *columns: Floats
) -> Fit:
    """Replace each group's own σ by its posterior. The first of the columns is the stimulus."""

    def likelihoods(member: Floats, *arrays: Floats, count: Floats) -> Likelihoods:
        own = Estimate(*np.array(fit["sigma"])[:, member[:, 0].astype(np.intp)])
        return _likelihoods(*regression(*arrays, count), count, _nodes(own, arrays[0], count))

    stimulus = groups.unless(columns[0], groups.mixed_units(), groups.without_levels())
    with np.errstate(all="ignore"):
        parts = groups.apply(likelihoods, groups.index.astype(float), stimulus, *columns[1:])
    curves = Likelihoods.gather(len(groups), parts)
    return pool(fit, "sigma", curves, layout_of(groups, options), options)


def _nodes(own: Estimate, stimulus: Floats, count: Floats) -> Floats:
    """Around the group's own σ; or, where it has none, around the size of its stimuli."""
    typical = np.vecdot(count, np.abs(stimulus)) / count.sum(axis=1)
    centre = np.log(np.where(np.isnan(own.value), typical, own.value))
    reach = np.fmin(_REACH * np.log(own.upper / own.lower) / (2 * Z95), _WIDEST)
    centre[count.sum(axis=1) < FEWEST_TRIALS] = np.nan
    nodes: Floats = centre[:, None] + reach[:, None] * np.linspace(-1, 1, _NODES)
    return nodes


def _likelihoods(design: Floats, offset: Floats, count: Floats, nodes: Floats) -> Likelihoods:
    """With the parameters other than σ integrated out by Laplace's method."""
    others = np.delete(design, 1, axis=1)
    start, logs = np.ones(others.shape[:2]), np.empty_like(nodes)
    start[:, 0] = 0
    for node in reversed(range(_NODES)):
        fixed = offset + design[:, 1] * np.exp(-nodes[:, node])[:, None, None]
        found = maximise(_with_bias_prior, start, (others, fixed, count))
        start = np.where(found.failed[:, None], start, found.point)
        logs[:, node] = found.log_integral
    return Likelihoods(nodes, logs)


def _with_bias_prior(
    point: Floats, design: Floats, offset: Floats, count: Floats
) -> tuple[Floats, Floats, Floats]:
    precision = (np.arange(point.shape[1]) == 0) / _BIAS_SD**2
    return censored.penalised(point, design, offset, count, np.zeros_like(point), precision)
