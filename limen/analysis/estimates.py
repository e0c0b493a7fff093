"""What a fit returns: arrays with one entry for each data set of a batch."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from limen.core.errors import InputError

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]
Flags = NDArray[np.bool_]
Texts = NDArray[np.object_]

Z95 = 1.959963984540054
FEWEST_TRIALS = 10
TOO_FEW = "too few trials"

_BATCH_OF_ONE = np.empty((1, 1))


class Estimate(NamedTuple):
    """A parameter and its 95% interval. NaN stands for what cannot be given."""

    value: Floats
    lower: Floats
    upper: Floats

    @classmethod
    def missing(cls, size: int) -> Self:
        return cls(*np.full((3, size), np.nan))

    @classmethod
    def point(cls, value: Floats) -> Self:
        nothing = value * np.nan
        return cls(value, nothing, nothing)

    @classmethod
    def normal(cls, value: Floats, error: Floats) -> Self:
        margin = Z95 * error
        return cls(value, value - margin, value + margin)

    @classmethod
    def log_normal(cls, value: Floats, log_error: Floats) -> Self:
        factor = np.exp(Z95 * log_error)
        return cls(value, value / factor, value * factor)

    @classmethod
    def holding(cls, value: Floats, lower: Floats, upper: Floats) -> Self:
        """With the interval widened, if need be, to hold the value."""
        return cls(value, np.minimum(lower, value), np.maximum(upper, value))

    def shifted(self, factor: Floats) -> Self:
        return self.holding(self.value, self.lower * factor, self.upper * factor)

    def without(self, where: Flags) -> Self:
        return type(self)(*np.where(where, np.nan, self))


@dataclass
class Fit:
    """A model's estimates for a batch of data sets; `fit["sigma"].value[i]` is the i-th σ.

    `note` gives the reason where a data set has no estimates, and otherwise any remark on it.
    A text in `parameter_notes` replaces it for that one parameter. A group model adds
    `summaries`: fits of one entry each, about all the data sets together.
    """

    parameters: dict[str, Estimate]
    n_trials: Floats
    note: Texts
    parameter_notes: dict[str, Texts] = field(default_factory=dict)
    summaries: list["Fit"] = field(default_factory=list)

    def __getitem__(self, parameter: str) -> Estimate:
        for summary in self.summaries:
            if parameter in summary.parameters:
                return summary[parameter]
        return self.parameters[parameter]

    def notes_on(self, parameter: str) -> Texts:
        own = self.parameter_notes.get(parameter)
        return self.note if own is None else np.where(own != "", own, self.note)

    def withhold(self, reasons: Texts, *parameters: str) -> Self:
        """Where there is a reason, give it in place of these parameters, or of all of them."""
        if not any(reasons):
            return self
        where = reasons != ""
        for name in parameters or self.parameters:
            self.parameters[name] = self[name].without(where)
        for name in parameters or self.parameter_notes:
            self.parameter_notes[name] = np.where(
                where, reasons, self.parameter_notes.get(name, "")
            )
        if not parameters:
            self.note = np.where(where, reasons, self.note)
        return self

    def remark(self, remarks: Texts) -> Self:
        """Add to the note of each data set that has an estimate."""
        estimated = ~np.isnan([estimate.value for estimate in self.parameters.values()]).all(axis=0)
        for i in np.flatnonzero(estimated & (remarks != "")):
            self.note[i] = f"{self.note[i]}; {remarks[i]}".removeprefix("; ")
        return self

    @classmethod
    def gather(cls, size: int, parts: Sequence[tuple[Integers, "Fit"]]) -> Self:
        """One fit of `size` data sets, from fits of some of them and their positions."""
        whole = cls({}, np.zeros(size), no_notes(size))
        for positions, part in parts:
            whole.n_trials[positions] = part.n_trials
            whole.note[positions] = part.note
            for name, estimate in part.parameters.items():
                if name not in whole.parameters:
                    whole.parameters[name] = Estimate.missing(size)
                for target, source in zip(whole[name], estimate, strict=True):
                    target[positions] = source
            for name, notes in part.parameter_notes.items():
                whole.parameter_notes.setdefault(name, no_notes(size))[positions] = notes
        for positions, part in parts:
            for name in whole.parameters.keys() - part.parameters.keys():
                notes = whole.parameter_notes.setdefault(name, no_notes(size))
                notes[positions] = np.where(part.note == "", "does not apply", part.note)
        return whole


def no_notes(size: int) -> Texts:
    return np.array([""], object).repeat(size)


def first_reason(*checks: tuple[Flags, str]) -> Texts:
    """For each data set, the text of the first check that is true of it, or ""."""
    reasons = no_notes(len(checks[0][0]))
    for applies, text in reversed(checks):
        reasons[applies] = text
    return reasons


def as_batch(count: ArrayLike | None, *columns: ArrayLike) -> tuple[Floats, ...]:
    """The count, then the columns, each with the shape (data sets, trials).

    A trial with a NaN in any column gets a count of 0, and zeros for its values.
    """
    arrays = [np.asarray(part, float) for part in (1 if count is None else count, *columns)]
    try:
        sets, trials = np.broadcast(_BATCH_OF_ONE, *arrays).shape
    except ValueError:
        raise InputError(
            "the arrays must share a shape: (trials,) or (data sets, trials)"
        ) from None
    stacked = np.zeros((len(arrays), sets, trials or 1))
    for row, array in enumerate(arrays):
        stacked[row, :, :trials] = array
    if np.count_nonzero(np.isfinite(stacked)) < stacked.size:
        stacked[:, ~np.isfinite(stacked).all(axis=0)] = 0
    return tuple(stacked)


def require_choices(response: Floats, count: Floats) -> None:
    if np.count_nonzero((np.abs(response) != 1) & (count > 0)):
        raise InputError("each response must be -1 or +1")


def require_percent(confidence: Floats, count: Floats) -> None:
    if np.count_nonzero((np.abs(confidence - 75) > 25 + 1e-6) & (count > 0)):
        raise InputError("confidence must be from 50 to 100 percent")


def spread(values: Floats, present: Flags) -> Floats:
    """Each data set's largest value less its smallest, among those present; −inf if none is."""
    highest = values.max(axis=1, where=present, initial=-np.inf)
    difference: Floats = highest - values.min(axis=1, where=present, initial=np.inf)
    return difference
