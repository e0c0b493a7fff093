"""Trials pooled into cells, so that a long run costs little more than a short one."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from limen.analysis.estimates import Floats
from limen.analysis.models.csd import bin_edges

_LEVEL_STEP = 0.01  # levels within this fraction of each other are pooled, at their mean
_EVEN_REPORTS = 20  # a subject's habits are estimated as if this many more were spread evenly
_CACHED_NUMBERS = 40_000


class Choices(NamedTuple):
    """Arrays of (data sets, cells), padded with counts of zero."""

    trials: Floats
    x: Floats  # the stimulus, over the data set's typical one
    q: Floats


class Reports(NamedTuple):
    trials: Floats
    x: Floats
    q: Floats
    lower: Floats  # the normal quantiles of the report's bin
    upper: Floats
    share: Floats  # how often the subject gives this report, whatever the stimulus

    @classmethod
    def of(cls, count: Floats, x: Floats, q: Floats, percent: Floats, step: Floats) -> Self:
        """`percent` is 0 for a trial without a report."""
        step = np.maximum(step, 1)  # nobody means a finer difference
        percent = np.minimum(50 + step * np.rint((percent - 50) / step), 100)
        kind = np.rint(percent * 10) * 512 + np.rint(step * 10)
        count, x, q, percent, step = pool(count * (percent >= 50), x, q, kind, percent, step)
        percent, step = np.where(count > 0, percent, 100), np.where(count > 0, step, 1)
        which = 51 * np.arange(len(count))[:, None] + np.rint(percent - 50).astype(np.intp)
        alike = np.maximum(np.bincount(which.ravel(), count.ravel())[which] - 1, 0)
        others = np.maximum(count.sum(axis=1, keepdims=True) - 1, 0)
        share = (alike + _EVEN_REPORTS * step / (50 + step)) / (others + _EVEN_REPORTS)
        return cls(count, x, q, *bin_edges(percent, step), share)


def pool(count: Floats, x: Floats, q: Floats, kind: Floats | int, *others: Floats) -> list[Floats]:
    """The count, and the means of x, q and the others, for each level, response and kind."""
    row, place = np.nonzero(count)
    size = np.rint(np.log(np.abs(x).clip(1e-8, 1e8)) / _LEVEL_STEP) + 2048
    cell = ((kind * 4096 + size) * 4 + 2 * (x > 0) + (q > 0))[row, place].astype(np.int64)
    keys, member = np.unique((row << 34) + cell, return_inverse=True)
    owner = keys >> 34
    position = np.arange(len(keys)) - np.searchsorted(owner, owner)
    weight = count[row, place]
    total = np.bincount(member, weight)
    pooled = np.zeros((3 + len(others), len(count), position.max(initial=0) + 1))
    pooled[0, owner, position] = total
    for target, column in zip(pooled[1:], (x, q, *others), strict=True):
        target[owner, position] = np.bincount(member, weight * column[row, place]) / total
    return list(pooled)


def sum_over_cells(
    log_probability: Callable[..., Floats], points: Floats, trials: Floats, *cells: Floats
) -> Floats:
    """The log-likelihood at `points`, of (data sets, points, parameters), in bounded memory.

    `log_probability(*parameters, *cells)` gets arrays that broadcast to (data sets, points, cells).
    """
    size, width = trials.shape
    each = points.shape[1]
    row_step = max(_CACHED_NUMBERS // (each * width), 1)
    cell_step = max(_CACHED_NUMBERS // each, 1)
    parameters = points.transpose(2, 0, 1)[..., None]
    sums = []
    for first in range(0, size, row_step):
        rows, total = slice(first, first + row_step), np.zeros(1)
        for start in range(0, width, cell_step):
            part = slice(start, start + cell_step)
            logs = log_probability(*parameters[:, rows], *(c[rows, None, part] for c in cells))
            total = total + (logs @ trials[rows, part, None])[..., 0]
        sums.append(total)
    return np.concatenate(sums, axis=-2)
