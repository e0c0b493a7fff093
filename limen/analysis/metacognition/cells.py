"""Rating data as cells: distinct kinds of trial, each with its count."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from limen.analysis.estimates import Flags, Floats, Integers, require_choices, spread
from limen.core.errors import InputError
from limen.core.trial import MOST_RATINGS

_MANY_TRIALS = 100_000


class Cells(NamedTuple):
    """Arrays of (data sets, cells). An unused cell has a count of zero."""

    position: Floats  # the mean evidence as a share of d′: ±½ where there are two stimuli
    response: Floats  # −1 or +1
    rating: Integers  # from 0
    weight: Floats  # the count
    covariates: Floats  # (data sets, covariates, cells), each less its mean
    ratings: Integers  # how many ratings each data set has on offer
    magnitude: Floats  # each data set's mean magnitude where that varies, else NaN

    @classmethod
    def from_counts(cls, nr_s1: ArrayLike, nr_s2: ArrayLike) -> Self:
        first, second = (np.atleast_2d(np.asarray(counts, float)) for counts in (nr_s1, nr_s2))
        size, width = first.shape
        if first.shape != second.shape or width % 2 or not 4 <= width <= 2 * MOST_RATINGS:
            raise InputError(
                f"nR_S1 and nR_S2 must each hold 2K counts, for K from 2 to {MOST_RATINGS} ratings"
            )
        weight = np.concatenate([first, second], axis=1)
        if not (np.isfinite(weight) & (weight >= 0)).all():
            raise InputError("nR_S1 and nR_S2 must hold counts of zero or more")
        position, response, rating = _every_kind(size, width // 2)
        ratings, magnitude = np.full(size, width // 2), np.full(size, np.nan)
        none = np.empty((size, 0, 2 * width))
        return cls(position, response, rating, weight, none, ratings, magnitude)

    @classmethod
    def from_trials(
        cls,
        count: Floats,
        stimulus: Floats,
        response: Floats,
        rating: Floats,
        ratings: Floats,
        *covariates: Floats,
    ) -> Self:
        """From arrays of (data sets, trials), with ratings from 1 to `ratings`."""
        require_choices(response, count)
        valid = (rating >= 1) & (rating <= ratings) & (rating == np.rint(rating))
        if ((count > 0) & ~(valid & (ratings <= MOST_RATINGS))).any():
            raise InputError(
                f"ratings must be whole numbers from 1 to their number, at most {MOST_RATINGS}"
            )
        offered = ratings.max(axis=1, initial=2).astype(np.intp)
        if count.shape[1] > _MANY_TRIALS:
            stimulus = _coarsened(stimulus)
        weight, (stimulus, response, rating, *others) = _merge(
            count, stimulus, response, rating, *covariates
        )
        share = weight / np.maximum(weight.sum(axis=1, keepdims=True), 1e-300)
        present, size = weight > 0, np.abs(stimulus)
        varies = (present & (stimulus == 0)).any(axis=1)
        for side in (stimulus < 0, stimulus > 0):
            varies |= spread(size, present & side) > 1e-9 * size.max(axis=1)
        magnitude = np.where(varies, np.vecdot(share, size), np.nan)
        position = np.sign(stimulus) / 2
        np.divide(stimulus / 2, magnitude[:, None], out=position, where=magnitude[:, None] > 0)
        values = np.array(others).reshape(len(others), *weight.shape).swapaxes(0, 1)
        centred = (values - values @ share[:, :, None]) * present[:, None]
        from_zero = np.maximum(rating - 1, 0).astype(np.intp)
        return cls(position, response, from_zero, weight, centred, offered, magnitude)

    @property
    def is_level_aware(self) -> Flags:
        return ~np.isnan(self.magnitude)

    @property
    def on_offer(self) -> Flags:
        """For each (data set, response, rating), whether the scale has that rating."""
        offered: Flags = np.arange(self.ratings.max()) < self.ratings[:, None, None]
        return offered.repeat(2, axis=1)

    @property
    def covariate_sd(self) -> Floats:
        share = self.weight / self.weight.sum(axis=1, keepdims=True)
        return np.asarray(np.sqrt(np.vecdot(self.covariates**2, share[:, None])))

    def counts(self) -> Floats:
        """(data sets, 2, 2K): nR_S1 and nR_S2, pooled over the magnitudes."""
        tallies = np.stack([self.tally(self.position < 0), self.tally(self.position > 0)], axis=1)
        return np.concatenate([tallies[:, :, 0, ::-1], tallies[:, :, 1]], axis=2)

    def padded(self, padding: Floats) -> Self:
        """With each data set's padding added to its 4K kinds, at the mean magnitude."""
        if not padding.any():
            return self
        position, response, rating = _every_kind(len(padding), self.ratings.max())
        weight = padding[:, None] * (rating < self.ratings[:, None])
        at_mean = np.zeros((*self.covariates.shape[:2], weight.shape[1]))
        added = (position, response * (weight > 0), rating, weight, at_mean)
        joined = [np.concatenate(pair, axis=-1) for pair in zip(self[:5], added, strict=True)]
        return type(self)._make([*joined, self.ratings, self.magnitude])

    def tally(self, among: Flags | bool = True) -> Floats:
        """Counts by (data set, response, rating), with response −1 first."""
        size, most = len(self.weight), self.ratings.max()
        slot = (2 * np.arange(size)[:, None] + (self.response > 0)) * most + self.rating
        counts = np.bincount(slot.ravel(), (self.weight * among).ravel(), 2 * size * most)
        return counts.reshape(size, 2, most).astype(float)


def _every_kind(size: int, ratings: int) -> tuple[Floats, Floats, Integers]:
    """In the order of nR_S1 and then nR_S2."""
    stimulus, place = np.divmod(np.arange(4 * ratings) + np.zeros((size, 1), np.intp), 2 * ratings)
    signed = place - ratings + 0.5
    return stimulus - 0.5, np.sign(signed), np.abs(signed).astype(np.intp)


def _coarsened(stimulus: Floats) -> Floats:
    """To 11 binary digits (0.05%), so that a huge data set has a bounded number of cells."""
    fraction, exponent = np.frexp(stimulus)
    coarse: Floats = np.ldexp(np.rint(fraction * 2048) / 2048, exponent)
    return coarse


def _merge(count: Floats, *columns: Floats) -> tuple[Floats, Floats]:
    """Each data set's identical trials as one, so that a fit's cost follows the distinct ones."""
    stacked = np.array(columns)
    order = np.lexsort(stacked)
    stacked = np.take_along_axis(stacked, order[None], axis=2)
    is_new = np.ones(count.shape, bool)
    is_new[:, 1:] = (stacked[:, :, 1:] != stacked[:, :, :-1]).any(axis=0)
    cell = np.cumsum(is_new, axis=1) - 1
    size, width = len(count), cell.max(initial=0) + 1
    slot = (np.arange(size)[:, None] * width + cell).ravel()
    weight = np.bincount(slot, np.take_along_axis(count, order, axis=1).ravel(), size * width)
    merged = np.zeros((len(columns), size * width))
    merged[:, slot[is_new.ravel()]] = stacked[:, is_new]
    merged[:, weight == 0] = 0
    return weight.reshape(size, width).astype(float), merged.reshape(-1, size, width)
