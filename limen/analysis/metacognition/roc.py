"""Type 1 and type 2 ROC curves and their areas, from counts.

Counts have the shape (data sets, 2, 2K): nR_S1 and then nR_S2, observed or expected.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from limen.analysis.estimates import Z95, Estimate, Floats


class Roc(NamedTuple):
    """Counts of (data sets, categories), from the category that most suggests a signal."""

    signal: Floats
    noise: Floats

    @property
    def hit_rate(self) -> Floats:
        """From 0 to 1, as the criterion takes in one more category."""
        return _cumulative(self.signal)

    @property
    def false_alarm_rate(self) -> Floats:
        return _cumulative(self.noise)

    def area(self) -> Estimate:
        """By trapezoids, with DeLong's standard error taken to the logit scale."""
        with np.errstate(all="ignore"):
            hits, false_alarms = self.hit_rate, self.false_alarm_rate
            beaten_by = (hits[:, 1:] + hits[:, :-1]) / 2
            beats = 1 - (false_alarms[:, 1:] + false_alarms[:, :-1]) / 2
            area = np.vecdot(np.diff(hits), beats).clip(0, 1)
            variance = sum(
                np.vecdot(np.diff(rate), (score - area[:, None]) ** 2) / (counts.sum(axis=1) - 1)
                for rate, score, counts in (
                    (hits, beats, self.signal),
                    (false_alarms, beaten_by, self.noise),
                )
            )
            margin = Z95 * np.sqrt(variance) / (area * (1 - area))
            margin[~(margin > 1e-9)] = np.nan  # no spread in the sample is no proof of precision
            return Estimate(area, expit(logit(area) - margin), expit(logit(area) + margin))


def type1_roc(counts: Floats) -> Roc:
    """S2 against S1, over responses and ratings together."""
    return Roc(counts[:, 1, ::-1], counts[:, 0, ::-1])


def type2_roc(counts: Floats, response: int | None = None) -> Roc:
    """Right answers against errors, over the ratings of one response (−1 or +1) or of both."""
    left, right = np.split(counts, 2, axis=2)
    by_response = {-1: left, 1: right[:, ::-1, ::-1]}
    chosen = by_response[response] if response else by_response[-1] + by_response[1]
    return Roc(chosen[:, 0], chosen[:, 1])


def _cumulative(counts: Floats) -> Floats:
    sums = np.zeros((len(counts), counts.shape[1] + 1))
    np.cumsum(counts, axis=1, out=sums[:, 1:])
    rates: Floats = sums / np.where(sums[:, -1:] > 0, sums[:, -1:], np.nan)
    return rates
