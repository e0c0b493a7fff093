"""The time course of adaptation: posterior means of a, b and c in α(t) = a − b exp(−ct)."""

from __future__ import annotations

from functools import lru_cache, partial
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, NonNegativeFloat, PositiveFloat, field_validator, model_validator

from limen.analysis.adaptation.curve import PAPER_LAPSE, AdaptationGrid, alpha
from limen.analysis.adaptation.posterior import NAMES, Posterior, Trials, following_data, on_grid
from limen.analysis.estimates import (
    FEWEST_TRIALS,
    TOO_FEW,
    Estimate,
    Fit,
    Floats,
    Texts,
    as_batch,
    first_reason,
    no_notes,
    require_choices,
)
from limen.analysis.grid import Grid
from limen.analysis.options import Several
from limen.core.settings import BadValue, Settings

if TYPE_CHECKING:
    from limen.analysis.groups import Groups

_PRESSES = 0.25  # the share of the posterior at an edge that is worth a note


class AdaptationOptions(Settings):
    # Free, since a band that assumes too steep a slope is far too narrow, and cannot tell.
    slope: PositiveFloat | Literal["free"] = "free"
    lapse: Annotated[float, Field(ge=0, lt=0.5)] | Literal["free"] = PAPER_LAPSE
    grid: AdaptationGrid | None = None  # or "paper"; by default the points follow the data
    times: Several[NonNegativeFloat] = ()  # α is also given at these

    @field_validator("grid", mode="before")
    @classmethod
    def _name_the_papers(cls, given: Any) -> Any:
        if isinstance(given, str) and given != "paper":
            raise ValueError(f"'{given}' is not known; use 'paper', or give a, b and c")
        return {} if given == "paper" else given

    @model_validator(mode="after")
    def _check_grid(self) -> Self:
        if self.grid:
            _built(self.grid)
            for key in ("slope", "lapse"):
                if getattr(self, key) != type(self).model_fields[key].default:
                    raise BadValue(key, "has no effect beside a grid; state it in the grid")
        return self


SETTINGS = AdaptationOptions
ORDER = 80

_built = lru_cache(maxsize=2)(AdaptationGrid.build)


def unsupported(groups: Groups) -> Texts:
    return first_reason(
        (~groups.has("stimulus"), "it needs a stimulus column (--column stimulus=THEIRS)"),
        (~groups.has("time_s"), "it needs the time in the block (--column time_s=THEIRS)"),
        (np.full(len(groups), "response" not in groups.table), "it needs a response column"),
        (groups.has("correct"), "it is for answers that are neither right nor wrong"),
    )


def fit(groups: Groups, options: AdaptationOptions) -> Fit:
    stimulus = np.where(unsupported(groups)[groups.index] == "", groups.levels, np.nan)
    fitted = groups.fit(
        partial(fit_adaptation, options=options),
        stimulus,
        groups.column("response"),
        groups.column("time_s"),
    )
    return fitted.withhold(groups.mixed_units())


def fit_adaptation(
    stimulus: ArrayLike,
    response: ArrayLike,
    time_s: ArrayLike,
    *,
    count: ArrayLike | None = None,
    options: AdaptationOptions | None = None,
) -> Fit:
    """Give `a`, `b` and `c` with their standard errors, and `slope` and `lapse` where free.

    A response is −1 or +1, and `time_s` counts from the start of the trial's block. The arrays
    have the shape (trials,) or (data sets, trials); a trial with a NaN is left out.
    """
    options = options or AdaptationOptions()
    count, *columns = as_batch(count, stimulus, response, time_s)
    require_choices(columns[1], count)
    size = len(count)
    names = ["a", "b", "c", "a_se", "b_se", "c_se", *(f"alpha_{t:g}s" for t in options.times)]
    result = Fit(
        {name: Estimate.missing(size) for name in names}, count.sum(axis=1), no_notes(size)
    )
    for i, kept in enumerate(count > 0):
        trials = Trials(*(column[i, kept] for column in (*columns, count)))
        result.note[i] = why_not_estimable(trials)
        if not result.note[i]:
            posterior = posterior_of(trials, options)
            for name, numbers in _estimates(posterior, options.times).items():
                if name not in result.parameters:
                    result.parameters[name] = Estimate.missing(size)
                for target, number in zip(result[name], numbers, strict=False):
                    target[i] = number
            result.note[i] = "; ".join(_remarks(trials, posterior, options))
    return result


def posterior_of(trials: Trials, options: AdaptationOptions) -> Posterior:
    """For a run that is estimable. Its `band` gives α(t)."""
    if options.grid:
        return on_grid(trials, _built(options.grid))
    return following_data(trials, options.slope, options.lapse)


def why_not_estimable(trials: Trials) -> str:
    if trials.count.sum() < FEWEST_TRIALS:
        return TOO_FEW
    if trials.time_s.min() < 0 or trials.time_s.min() > 20 * np.ptp(trials.time_s) > 0:
        return "time_s must count from the start of each block"
    if len(np.unique(trials.time_s)) < 3:
        return "a time course needs trials at three or more times"
    if np.ptp(trials.stimulus) == 0:
        return "the stimulus never varies"
    if np.ptp(trials.response) == 0:
        return "every answer is the same, so α lies beyond the stimuli tested"
    if _trend_with_stimulus(trials) < -3.5:
        return "the answers run against the stimulus; check their coding"
    return ""


def _trend_with_stimulus(trials: Trials) -> float:
    """A z-score for answers rising with the stimulus, once smooth changes in time are removed."""
    root = np.sqrt(trials.count)[:, None]
    smooth = root * np.vander(np.sqrt(trials.time_s / trials.time_s.max()), 4)
    both = root * np.stack([trials.stimulus - trials.stimulus.mean(), trials.response], axis=1)
    x, y = (both - smooth @ np.linalg.lstsq(smooth, both)[0]).T
    return float(
        x @ y * np.sqrt(trials.count.sum() / ((x @ x + 1e-12 * both[:, 0].var()) * (y @ y + 1e-9)))
    )


def _estimates(posterior: Posterior, times_s: tuple[float, ...]) -> dict[str, tuple[float, ...]]:
    names = [name for name in NAMES if name in "abc" or posterior.is_free(name)]
    summary = posterior.summarise(np.stack([posterior[name] for name in names]))
    rows: dict[str, tuple[float, ...]] = {}
    for name, (mean, error, lower, upper) in zip(names, np.transpose(summary), strict=True):
        rows[name] = mean, lower, upper
        if name in "abc":
            rows[f"{name}_se"] = (error,)
    if times_s:
        band = np.transpose(posterior.band(times_s))
        for time_s, (mean, _, lower, upper) in zip(times_s, band, strict=True):
            rows[f"alpha_{time_s:g}s"] = mean, lower, upper
    return rows


def _remarks(trials: Trials, posterior: Posterior, options: AdaptationOptions) -> list[str]:
    if options.grid:
        return _grid_edges(posterior, _built(options.grid))
    weights, times_s = posterior.weights, np.unique(trials.time_s)
    a, b, c = posterior.points[:3]
    ends: Floats = alpha(a, b, c, times_s[[0, -1], None]) @ weights
    margin = 1 / (posterior["slope"] @ weights)
    has_changed = abs(weights @ np.sign(b)) > 0.95
    checks = {
        "α passes the edge of the stimuli tested, so it rests on the prior there": (
            ends.min() < trials.stimulus.min() - margin
            or ends.max() > trials.stimulus.max() + margin
        ),
        "no change over time is shown, so c rests on the prior": not has_changed,
        "c presses on its lower edge: α has not levelled off, so a and b are extrapolated": (
            has_changed and weights @ (c * times_s[-1] < 0.7) > _PRESSES
        ),
        "c presses on its upper edge: α settles before the second time point": (
            has_changed and weights @ (c * times_s[1] > 3) > _PRESSES
        ),
    }
    return [text for text, applies in checks.items() if applies]


def _grid_edges(posterior: Posterior, grid: Grid) -> list[str]:
    return [
        f"{name} presses on the grid's {side} edge"
        for name, values in grid.axes.items()
        for side, edge in (("lower", values[0]), ("upper", values[-1]))
        if len(values) > 2
        and posterior.weights @ (posterior[name] == edge) > max(_PRESSES, 1.5 / len(values))
    ]
