"""Which subject each unit belongs to, and what is to be compared between units."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import combinations, product
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from limen.analysis.estimates import Flags, Floats
from limen.analysis.options import GroupOptions
from limen.core.errors import InputError

if TYPE_CHECKING:
    from limen.analysis.groups import Groups

_MOST_LEVELS = 12


@dataclass(frozen=True)
class Layout:
    """One label or number for each unit. With no `subject`, each unit is another subject."""

    subject: ArrayLike | None = None
    contrasts: Mapping[str, ArrayLike] = field(default_factory=dict)
    covariates: Mapping[str, ArrayLike] = field(default_factory=dict)
    interactions: bool = False

    def is_complete(self, units: int) -> Flags:
        """For each unit, whether it has every label and covariate."""
        complete = np.ones(units, bool)
        for name, values in (*self.contrasts.items(), *self.covariates.items()):
            if np.shape(values) != (units,):
                raise InputError(f"'{name}' must have one value for each of the {units} data sets")
            complete &= [v is not None and v == v for v in np.asarray(values, object)]
        return complete


def layout_of(groups: Groups, options: GroupOptions) -> Layout:
    """By default, every grouping column but the subject and the session is a contrast."""
    by = [str(name) for name in groups.keys]
    if not by:
        raise InputError("a group model needs a subject column (--column subject=THEIRS)")
    who = "subject" if "subject" in groups.table else by[0]
    remedy = "add it to --by"
    subject = groups.label_of_each(who, remedy)
    contrasts = {}
    for name in by if options.contrasts is None else options.contrasts:
        labels = groups.label_of_each(name, remedy)
        names_subjects = (
            len(set(labels)) == len(set(subject)) == len(set(zip(labels, subject, strict=True)))
        )
        is_plain = name != "session" and not names_subjects and len(set(labels) - {None}) > 1
        if is_plain or options.contrasts is not None:
            contrasts[name] = labels
    covariates = {}
    for name in options.covariates:
        values = groups.covariate(name)
        covariates[name] = groups.largest(values)
        if (covariates[name] > -groups.largest(-values)).any():
            raise InputError(f"the covariate '{name}' must not vary within a group of trials")
    return Layout(subject.astype(str), contrasts, covariates, options.interactions)


class Design(NamedTuple):
    """The fixed effects, scaled so that one prior suits all, and the sums of them to report."""

    matrix: Floats  # (units, effects); the first is the mean over all levels
    means: dict[str, Floats]
    differences: dict[str, Floats]


def design_of(layout: Layout, kept: Flags) -> Design:
    blocks = [np.ones((kept.sum(), 1))]
    means: dict[str, tuple[int, Floats]] = {}
    differences: dict[str, tuple[int, Floats]] = {}
    factors = [
        _Factor.of(name, np.asarray(v, object)[kept]) for name, v in layout.contrasts.items()
    ]
    for factor in factors:
        for level, row in zip(factor.levels, factor.coding, strict=True):
            means[f"{factor.name}={level}"] = len(blocks), row
        differences |= {label: (len(blocks), row) for label, row in factor.pairs.items()}
        blocks.append(factor.columns)
    for first, second in combinations(factors, 2) if layout.interactions else ():
        for (a, left), (b, right) in product(first.pairs.items(), second.pairs.items()):
            differences[f"{a} x {b}"] = len(blocks), np.outer(left, right).ravel().astype(float)
        products = first.columns[:, :, None] * second.columns[:, None, :]
        blocks.append(products.reshape(len(products), -1))
    for name, given in layout.covariates.items():
        values = np.asarray(given, float)[kept]
        if np.ptp(values) == 0:
            raise InputError(f"the covariate '{name}' is the same for every subject")
        differences[name] = len(blocks), np.array([1 / values.std()])
        blocks.append(((values - values.mean()) / values.std())[:, None])
    matrix = np.hstack(blocks)
    if np.linalg.matrix_rank(matrix) < matrix.shape[1]:
        names = ", ".join([*layout.contrasts, *layout.covariates])
        raise InputError(f"these data cannot tell apart the effects of {names}; leave one out")
    starts = np.cumsum([0, *(block.shape[1] for block in blocks)])

    def placed(block: int, row: Floats, mean: float) -> Floats:
        weights = np.zeros(matrix.shape[1])
        weights[0], weights[starts[block] : starts[block + 1]] = mean, row
        return weights

    return Design(
        matrix,
        {label: placed(*where, mean=1) for label, where in means.items()},
        {label: placed(*where, mean=0) for label, where in differences.items()},
    )


class _Factor(NamedTuple):
    name: str
    levels: list[str]
    coding: Floats  # (levels, levels − 1): sums to zero, and any two levels are 1 apart
    columns: Floats

    @classmethod
    def of(cls, name: str, labels: NDArray[Any]) -> _Factor:
        is_numeric = all(type(label) in (int, float) for label in labels)
        values, codes = np.unique(labels.astype(float if is_numeric else str), return_inverse=True)
        if not 2 <= len(values) <= _MOST_LEVELS:
            raise InputError(
                f"the contrast '{name}' has {len(values)} levels, and needs 2 to {_MOST_LEVELS}; "
                "a quantity belongs in the option covariates"
            )
        coding = np.linalg.eigh(np.eye(len(values)) - 1 / len(values))[1][:, 1:] / np.sqrt(2)
        levels = [f"{value:g}" if is_numeric else str(value) for value in values]
        return cls(name, levels, coding, coding[codes])

    @property
    def pairs(self) -> dict[str, Floats]:
        return {
            f"{self.name}: {self.levels[b]} - {self.levels[a]}": self.coding[b] - self.coding[a]
            for a, b in combinations(range(len(self.levels)), 2)
        }
