"""The `threshold` model's probabilities: of a choice, of a report given it, and of a parameter.

With q the response, the choice follows m = q (stimulus / σ − bias). Confidence follows a second
variable, N(q (M · stimulus / σ − its own bias), 1) cut at zero, whose criteria stand at
dead_zone + k · z for the normal quantiles z of the scale's steps.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtr

from limen.analysis.estimates import Floats
from limen.analysis.threshold.priors import DEFAULTS, Priors

STRAY_REPORTS = 0.01  # the share of reports that have nothing to do with the stimulus
USUAL_LAPSE = 0.005  # a lapse's report is stray too, so an error at an easy level says little
TAIL_SHARE = 0.15  # of each prior lies in a second, wide normal, for the subject who is unlike it
TAIL_SPREADS = {"sigma": 3.0, "bias": 1.0, "m_ratio": 1.2, "k": 1.5, "dead_zone": 2.0}


class Prior(NamedTuple):
    """One parameter's prior for each data set: of the bias itself, or else of the logarithm."""

    centre: Floats
    spread: Floats
    tail_spread: float

    @classmethod
    def stated(cls, name: str, priors: list[Priors]) -> Self:
        """NaN where σ's is not stated."""
        beliefs = [getattr(each, name) or getattr(DEFAULTS, name) for each in priors]
        pairs = [(b.median, b.spread) if b else (np.nan, np.nan) for b in beliefs]
        median, spread = np.array(pairs, float).T
        return cls(median if name == "bias" else np.log(median), spread, TAIL_SPREADS[name])

    def rows(self, chosen: np.ndarray | slice) -> Self:
        return type(self)(self.centre[chosen], self.spread[chosen], self.tail_spread)

    def density(self, values: Floats) -> Floats:
        """Up to a constant. The first axis of `values` is the data set's."""
        shape = (-1,) + (1,) * (values.ndim - 1)
        spread = self.spread.reshape(shape)
        tail = np.maximum(spread, self.tail_spread)
        half_square = -0.5 * (values - self.centre.reshape(shape)) ** 2
        density: Floats = (1 - TAIL_SHARE) / spread * np.exp(half_square / spread**2)
        # The floor lets enough trials overrule a prior that is wrong by any amount.
        density += TAIL_SHARE / tail * np.exp(np.maximum(half_square / tail**2, -20))
        return density


def with_lapses(attentive: Floats, lapse: Floats | float) -> Floats:
    """The probability of a choice, when a share of the trials is answered at random."""
    return lapse / 2 + (1 - lapse) * attentive


def report_probability(
    evidence: Floats, log_k: Floats, log_dead_zone: Floats, *report: Floats
) -> Floats:
    """P(report | choice). `evidence` is the confidence variable's mean on the chosen side.

    `report` is the normal quantiles of its bin's two edges, then its share of stray reports.
    """
    lower, upper, share = report
    k, dead_zone = np.exp(log_k), np.exp(log_dead_zone)
    probability: Floats = ndtr(evidence - (k * lower + dead_zone * (lower > 0)))
    probability -= ndtr(evidence - (k * upper + dead_zone))
    attentive = ndtr(evidence)
    stray = STRAY_REPORTS * attentive + USUAL_LAPSE / 2
    probability += stray * share
    probability /= attentive + stray
    return probability
