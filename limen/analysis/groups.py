"""A trial table split into groups, as arrays that a model fits in batches."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from limen.analysis.estimates import Fit, Flags, Floats, Integers, Texts, first_reason
from limen.core.errors import InputError, suggest

_Result = TypeVar("_Result")

_BATCH_CELLS = 32_768  # small enough for a batch's arrays to stay in the processor's cache


class Groups:
    """The answered test trials of a table, sorted by group and otherwise in their own order.

    `keys` has a row for each group, `index` gives each trial's group and `count` its weight.
    A group may have no trials. Methods return one value a trial, or one a group.
    """

    def __init__(self, table: pd.DataFrame, by: Sequence[str] = ()) -> None:
        is_test = _equals(table, "phase", "test", if_absent=True)
        self.table = table[is_test] if is_test.any() and not is_test.all() else table
        self.keys, self._table_index = _number_groups(self.table, list(by))
        usable = _equals(self.table, "status", "answered", if_absent=True) & is_test.any()
        count = self._whole_column("count") if "count" in table else np.ones(len(usable))
        if "count" in table:
            count = np.where(np.isnan(count), 1, count)  # rows from a table without that column
        rows = np.flatnonzero(usable & (count > 0))
        self._rows = rows[np.argsort(self._table_index[rows], kind="stable")]
        self.index: Integers = self._table_index[self._rows]
        self.count: Floats = count[self._rows]
        self.on_progress: Callable[[float], None] = lambda fraction: None
        self._matches: dict[tuple[str, str], Flags] = {}

    def __len__(self) -> int:
        return len(self.keys)

    def column(self, name: str) -> Floats:
        """A numeric column, for each trial; NaN where it is empty or absent."""
        return self._whole_column(name)[self._rows]

    def labels(self, name: str) -> "pd.Series[Any]":
        """A column of any type and in any letter case, for each trial."""
        by_folded = {str(column).casefold(): column for column in self.table}
        found = name if name in self.table else by_folded.get(name.casefold())
        if found is None:
            raise InputError(f"there is no column '{name}'; {suggest(name, map(str, self.table))}")
        labels: pd.Series[Any] = self.table[found].iloc[self._rows]
        return labels

    def label_of_each(self, name: str, remedy: str) -> Texts:
        """For each group, the one value that its trials have in this column, or None."""
        codes, distinct = pd.factorize(self.labels(name))
        known = np.where(codes < 0, np.nan, codes)
        code = self.largest(known)
        if (code > -self.largest(-known)).any():
            raise InputError(f"'{name}' varies within a group of trials; {remedy}")
        labels: Texts = np.array([*distinct.tolist(), None], object)
        return labels[np.where(np.isnan(code), -1, code).astype(np.intp)]

    def covariate(self, name: str) -> Floats:
        """A column of the user's, for each trial: its numbers, or 0 and 1 for two labels."""
        labels = self.labels(name)
        numbers = pd.to_numeric(labels, errors="coerce")
        if numbers.count() == labels.count():
            values = numbers.to_numpy(float, na_value=np.nan)
            return np.where(np.isfinite(values), values, np.nan)
        codes, distinct = pd.factorize(labels.astype("string"), sort=True)
        if len(distinct) != 2:
            raise InputError(f"the covariate '{name}' must hold numbers, or just two labels")
        return np.where(codes < 0, np.nan, codes)

    def equals(self, name: str, text: str) -> Flags:
        """For each trial, whether the column holds this text."""
        return self._rows_holding(name, text)[self._rows]

    def total(self, values: Floats | Flags) -> Floats:
        """For each group, the sum of the values over its trials, by their counts."""
        return np.bincount(self.index, self.count * values, len(self)).astype(float)

    def largest(self, values: Floats) -> Floats:
        """For each group, the largest of its trials' values; NaN if it has none."""
        largest = np.full(len(self), np.nan)
        starts = np.flatnonzero(np.diff(self.index, prepend=-1))
        largest[self.index[starts]] = np.fmax.reduceat(values, starts)
        return largest

    def unless(self, values: Floats, *reasons: Texts) -> Floats:
        """The trials' values, but NaN in each group that has one of these reasons."""
        is_clear = np.logical_and.reduce([texts == "" for texts in reasons])
        return np.where(is_clear[self.index], values, np.nan)

    def has(self, *names: str) -> Flags:
        """For each group, whether a row fills these columns (answered or not)."""
        if any(name not in self.table for name in names):
            return np.zeros(len(self), bool)
        return self._in_any_row(self.table[list(names)].notna().all(axis=1).to_numpy())

    def states(self, name: str, text: str) -> Flags:
        """For each group, whether a row (answered or not) holds this text in the column."""
        return self._in_any_row(self._rows_holding(name, text))

    def mixes(self, name: str, among: Flags) -> Flags:
        """For each group, whether the column takes several values among these trials."""
        if name not in self.table or len(self.table[name].unique()) < 2:
            return np.zeros(len(self), bool)
        codes = np.where(among, pd.factorize(self.labels(name))[0], np.nan)
        return self.largest(codes) > -self.largest(-codes)

    @cached_property
    def lacks_right_answer(self) -> Flags:
        """For each group, whether its answers are neither right nor wrong, as in adaptation."""
        if "correct" not in self.table:
            return np.zeros(len(self), bool)
        return self.has("response") & self.has("time_s") & ~self.has("correct")

    def without_choices(self) -> Texts:
        """For each group, why it is not a choice between two stimuli, or ""."""
        return first_reason(
            (~self.has("stimulus"), "it needs a stimulus column (--column stimulus=THEIRS)"),
            (
                np.full(len(self), "response" not in self.table),
                "it needs a response column (--column response=THEIRS)",
            ),
            (self.lacks_right_answer, "these trials have no right answer; use 'adaptation'"),
        )

    def without_levels(self) -> Texts:
        """For each group, why its choices give no σ, or ""."""
        is_side = self._rows_holding("stimulus_source", "side")
        levels = self._in_any_row(~is_side & ~np.isnan(self._whole_column("stimulus")))
        reasons = self.without_choices()
        reasons[~levels & (reasons == "")] = (
            "the stimulus is only a side, which gives no σ; "
            "name the column of its magnitude with --column magnitude=THEIRS"
        )
        return reasons

    def without_probabilities(self) -> Texts:
        """For each group, why its confidence is not a probability, or ""."""
        return first_reason(
            (
                ~self.states("confidence_scale", "percent"),
                "it needs confidence as a probability, from 50 to 100 percent",
            )
        )

    @cached_property
    def levels(self) -> Floats:
        """For each trial, the signed stimulus; NaN where only its side is known."""
        return np.where(self.equals("stimulus_source", "side"), np.nan, self.column("stimulus"))

    @cached_property
    def percent(self) -> Floats:
        """For each trial, the confidence where it is a probability in percent, else NaN."""
        is_percent = self.equals("confidence_scale", "percent")
        return np.where(is_percent, self.column("confidence"), np.nan)

    @cached_property
    def sides(self) -> Floats:
        """For each trial, the side that was asked for, −1 or +1; NaN for a stimulus of zero."""
        return np.where(self.commanded == 0, np.nan, np.sign(self.commanded))

    @cached_property
    def commanded(self) -> Floats:
        """For each trial, the signed level asked for where that is known, else the stimulus."""
        commanded = self.column("commanded")
        return np.where(np.isnan(commanded), self.column("stimulus"), commanded)

    def mixed_units(self, with_sides: bool = False) -> Texts:
        """For each group, the reason to withhold a fit of its levels, or "".

        `with_sides` is for a fit that also takes the trials whose side alone is known.
        """
        has_level = ~np.isnan(self.levels)
        mixed = self.mixes("unit", among=has_level)
        if with_sides:
            mixed |= self.total(has_level) * self.total(self.equals("stimulus_source", "side")) > 0
        return first_reason((mixed, "the group mixes stimulus units; group by condition as well"))

    def fit(self, function: Callable[..., Fit], *columns: Floats) -> Fit:
        """Fit every group by `function(*columns, count=count)`, on arrays of (groups, trials).

        Trials with a NaN in any of the columns are left out.
        """
        return Fit.gather(len(self), self.apply(function, *columns))

    def apply(
        self, function: Callable[..., _Result], *columns: Floats
    ) -> list[tuple[Integers, _Result]]:
        """As `fit`, for any function: each batch's groups, with its result."""
        kept = ~np.isnan(columns).any(axis=0)
        batches = self._batches(self.index[kept], *(part[kept] for part in (self.count, *columns)))
        return [(members, function(*padded, count=count)) for members, (count, *padded) in batches]

    def _batches(
        self, index: Integers, *columns: Floats
    ) -> Iterator[tuple[Integers, list[Floats]]]:
        """Groups of like size, with their rows of each column padded by zeros to one length.

        `index` is sorted, and gives the group of each entry of the columns.
        """
        sizes = np.bincount(index, minlength=len(self))
        starts = np.cumsum(sizes) - sizes
        waiting = np.argsort(-sizes, kind="stable")
        ended = [np.append(column, 0.0) for column in columns]
        while len(waiting):
            width = max(sizes[waiting[0]], 1)
            members, waiting = np.split(waiting, [max(_BATCH_CELLS // width, 1)])
            places = np.arange(width)
            rows = np.where(places < sizes[members, None], starts[members, None] + places, -1)
            yield members, [column[rows] for column in ended]
            self.on_progress(1 - len(waiting) / len(self))

    def _rows_holding(self, name: str, text: str) -> Flags:
        if (name, text) not in self._matches:  # every model asks the same few questions
            self._matches[name, text] = _equals(self.table, name, text)
        return self._matches[name, text]

    def _whole_column(self, name: str) -> Floats:
        if name not in self.table:
            return np.full(len(self.table), np.nan)
        return self.table[name].to_numpy(float, na_value=np.nan)

    def _in_any_row(self, flags: Flags) -> Flags:
        found: Flags = np.bincount(self._table_index[flags], minlength=len(self)) > 0
        return found


def _equals(table: pd.DataFrame, name: str, text: str, if_absent: bool = False) -> Flags:
    if name not in table:
        return np.full(len(table), if_absent)
    codes, values = pd.factorize(table[name])
    return np.append(np.asarray(values, object) == text, if_absent)[codes]


def _number_groups(table: pd.DataFrame, by: list[str]) -> tuple[pd.DataFrame, Integers]:
    if not by:
        return pd.DataFrame(index=range(1)), np.zeros(len(table), np.intp)
    index = np.asarray(table.groupby(by, dropna=False, observed=True).ngroup(), np.intp)
    a_row = np.zeros(index.max(initial=-1) + 1, np.intp)
    a_row[index] = np.arange(len(index))
    return table[by].iloc[a_row].reset_index(drop=True), index
