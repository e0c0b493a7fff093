"""Ordinal ratings from a table's confidence, whatever its scale."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from limen.analysis.estimates import Floats, Integers, Texts, first_reason, no_notes
from limen.core.errors import InputError
from limen.core.trial import MOST_RATINGS

if TYPE_CHECKING:
    from limen.analysis.groups import Groups

SLIDER_RATINGS = 4


class Ratings(NamedTuple):
    rating: Floats  # for each trial, from 1; NaN where there is none
    offered: Floats  # for each trial, how many there are
    remarks: Texts  # for each group, where a slider was cut
    problems: Texts  # for each group, why its ratings cannot be used


def ratings_of(groups: Groups, asked: int | None = None) -> Ratings:
    """Ratings as given, and slider values cut at each group's quantiles.

    The number of ratings is `asked`, else the protocol's, else the table's highest rating.
    """
    confidence = np.where(
        groups.equals("confidence_scale", "none"), np.nan, groups.column("confidence")
    )
    given = ~np.isnan(confidence) & ~np.isnan(groups.column("response"))
    ordinal = given & groups.equals("confidence_scale", "ratings")
    offered = groups.column("confidence_ratings")
    unstated = ordinal & np.isnan(offered)
    offered = np.where(unstated, confidence[unstated].max(initial=2), offered)
    ordinal &= offered <= MOST_RATINGS
    mixed = groups.mixes("confidence_scale", given) | groups.mixes("confidence_ratings", ordinal)
    if asked is not None:
        if (highest := confidence[ordinal].max(initial=0)) > asked:
            raise InputError(f"option metad.ratings is {asked}, but the data reach {highest:g}")
        offered = np.full(len(offered), float(asked))
    rating = np.where(ordinal, confidence, np.nan)
    slider = given & ~ordinal
    rating[slider], offered[slider], remarks = cut_at_quantiles(
        groups.index[slider],
        confidence[slider],
        groups.count[slider],
        asked or SLIDER_RATINGS,
        len(groups),
    )
    problem = "the group mixes confidence scales; group by session or condition as well"
    return Ratings(rating, offered, remarks, first_reason((mixed, problem)))


def cut_at_quantiles(
    group: Integers, value: Floats, count: Floats, ratings: int, size: int
) -> tuple[Floats, Floats, Texts]:
    """Each value's rating, its group's number of ratings, and each group's cuts in words.

    Equal values stay together, in the rating that holds their middle rank; so a group with many
    ties may get fewer ratings than were asked for.
    """
    distinct, value_code = np.unique(value, return_inverse=True)
    stride = max(len(distinct), 1)
    pairs, pair_of = np.unique(group * stride + value_code, return_inverse=True)
    owner, weight = pairs // stride, np.bincount(pair_of, count, len(pairs))
    totals = np.bincount(owner, weight, size)
    rank = np.cumsum(weight) - weight / 2 - (np.cumsum(totals) - totals)[owner]
    quantile = np.floor(ratings * rank / totals[owner])
    is_first = np.diff(owner, prepend=-1) > 0
    is_cut = (np.diff(quantile, prepend=0) > 0) & ~is_first
    cuts = np.bincount(owner[is_cut], minlength=size)
    rating = 1 + np.cumsum(is_cut) - (np.cumsum(cuts) - cuts)[owner]
    remarks = no_notes(size)
    for member, lowest in zip(owner[is_cut], distinct[pairs[is_cut] % stride], strict=True):
        remarks[member] += f"{', ' if remarks[member] else 'confidence cut below '}{lowest:.6g}"
    return rating[pair_of].astype(float), np.maximum(cuts[group] + 1.0, 2), remarks
