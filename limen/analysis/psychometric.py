"""μ and σ, with their intervals, from a fitted line of z-scores against the stimulus."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from limen.analysis.estimates import TOO_FEW, Z95, Estimate, Fit, Flags, Floats, first_reason

_MOST_DOUBT = 0.75  # Fieller's g; at 1 his interval has no ends


class Line(NamedTuple):
    """(stimulus − μ) / σ = intercept + slope · (stimulus − centre) / scale."""

    intercept: Floats
    slope: Floats
    intercept_variance: Floats
    covariance: Floats
    slope_variance: Floats
    centre: Floats
    scale: Floats

    def mu(self) -> Estimate:
        """With Fieller's interval, held to a finite width where the slope is very uncertain."""
        # Squeezed, a lone data set's values are scalars, whose arithmetic is ten times as fast.
        intercept, slope, v00, v01, v11, centre, scale = np.array(self).squeeze()
        crossing, reach = -intercept / slope, (Z95 / slope) ** 2
        doubt, lean = reach * v11, reach * (v01 + crossing * v11)
        held = np.minimum(1, _MOST_DOUBT / doubt)
        lean, rest = held * lean, 1 - held * doubt
        half = np.sqrt(lean * lean + rest * reach * (v00 + crossing * (2 * v01 + crossing * v11)))
        mu, unit = centre + scale * crossing, scale / rest
        ends = mu + unit * (lean - half), mu + unit * (lean + half)
        return Estimate(*np.array([mu, *ends]).reshape(3, -1))

    def sigma(self) -> Estimate:
        log_error = np.sqrt(self.slope_variance) / self.slope
        return Estimate.log_normal(self.scale / self.slope, log_error)

    def flatness(self, what: str) -> list[tuple[Flags, str]]:
        """The checks that σ is not wild: its reciprocal must stand a standard error above zero."""
        error = np.sqrt(self.slope_variance)
        return [
            (self.slope < -2 * error, f"the {what} run against the stimulus; check their coding"),
            (~(self.slope > error), f"{TOO_FEW}: the {what} show no rise with the stimulus"),
        ]


def flag_weak_rise(fit: Fit) -> Fit:
    """Say so where 1/σ is under 1.96 standard errors, as σ's interval then spans a factor of e²."""
    is_weak = fit["sigma"].upper > np.e**2 * fit["sigma"].lower
    remark = "guessing cannot be ruled out, so σ may be above its interval"
    return fit.remark(first_reason((is_weak, remark)))


def add_thresholds(fit: Fit, percents: Sequence[float]) -> Fit:
    """Add the amplitude at which each percent is correct, were there no bias and no lapses."""
    for percent in percents:
        name, z = f"threshold_{percent:g}", ndtri(percent / 100)
        fit.parameters[name] = Estimate(*(z * part for part in fit["sigma"]))
        fit.parameter_notes[name] = fit.notes_on("sigma")
    return fit


def standardise(stimulus: Floats, share: Floats) -> tuple[Floats, Floats, Floats]:
    """Each data set's stimuli as z-scores, their mean and their SD; so fits ignore the unit.

    `share` is each trial's part of its data set. The SD is NaN where all stimuli are the same.
    """
    centre = np.vecdot(share, stimulus)
    centred = (stimulus - centre[:, None]) * (share > 0)
    scale = np.sqrt(np.vecdot(share * centred, centred))
    scale[scale <= 1e-12 * np.abs(centre)] = np.nan
    return centred / scale[:, None], centre, scale
