"""BayesSDT (Lee 2008): equal-variance signal detection with uniform priors on the two rates.

The rates' posteriors are independent beta distributions, so nothing here needs a Markov chain.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc, betaincinv, log_ndtr, ndtri

from limen.analysis.estimates import TOO_FEW, Estimate, Fit, Floats, Texts, first_reason
from limen.core.errors import InputError, suggest
from limen.core.settings import Settings

if TYPE_CHECKING:
    from limen.analysis.groups import Groups

PARAMETERS = ("d_prime", "c", "criterion", "log_beta", "hit_rate", "false_alarm_rate")

_NODES = 257
_MOST_SECANTS = 40
_TAILS = np.array([0.025, 0.975])


class SdtOptions(Settings):
    pass


SETTINGS = SdtOptions
ORDER = 60


def unsupported(groups: Groups) -> Texts:
    return groups.without_choices()


def fit(groups: Groups, options: SdtOptions) -> Fit:
    counts = outcome_counts(groups)
    batches = np.array_split(np.arange(len(groups)), len(groups) // 64 + 1)
    fitted = Fit.gather(len(groups), [(rows, fit_sdt(*counts[:, rows])) for rows in batches])
    varies = np.zeros(len(groups), bool)
    for side in (-1, 1):
        level = np.where(groups.sides == side, groups.commanded, np.nan)
        varies |= groups.largest(level) > -groups.largest(-level)
    return fitted.remark(first_reason((varies, "pooled over the stimulus's magnitudes")))


def outcome_counts(groups: Groups) -> Floats:
    """Each group's hits, misses, false alarms and correct rejections; positive is the signal."""
    response = groups.column("response")
    kinds = [(groups.sides == side) & (response == q) for side in (1, -1) for q in (1, -1)]
    return np.array([groups.total(kind) for kind in kinds])


def fit_sdt(
    hits: ArrayLike, misses: ArrayLike, false_alarms: ArrayLike, correct_rejections: ArrayLike
) -> Fit:
    """The posterior mean and 95% interval of each of `PARAMETERS`, and its SD as `NAME_sd`.

    Each argument is a count, or an array with one for each data set.
    """
    posterior = SdtPosterior(hits, misses, false_alarms, correct_rejections)
    means, sds = {}, {}
    for name in PARAMETERS:
        mean, sd = posterior.moments(name)
        means[name] = Estimate(mean, *posterior.quantiles(name, _TAILS).T)
        sds[f"{name}_sd"] = Estimate.point(sd)
    signal, noise = posterior.hit.trials, posterior.false_alarm.trials
    reasons = first_reason(((signal == 0) | (noise == 0), TOO_FEW))
    return Fit(means | sds, signal + noise, reasons).withhold(reasons)


class SdtPosterior:
    """The six posteriors of a batch of data sets. Each method returns a row for each data set."""

    def __init__(
        self,
        hits: ArrayLike,
        misses: ArrayLike,
        false_alarms: ArrayLike,
        correct_rejections: ArrayLike,
    ) -> None:
        given = np.broadcast_arrays(hits, misses, false_alarms, correct_rejections)
        counts = np.array(given, float).reshape(4, -1)
        if not (np.isfinite(counts) & (counts >= 0)).all():
            raise InputError("hits, misses, false alarms and correct rejections must be counts")
        self.hit, self.false_alarm = _Rate(*counts[:2]), _Rate(*counts[2:])
        self._rates = {"hit_rate": self.hit, "false_alarm_rate": self.false_alarm}
        self._hit_is_wide = self.hit.moments(1)[1] > self.false_alarm.moments(1)[1]
        ordered = np.where(self._hit_is_wide, counts, counts[[2, 3, 0, 1]])
        self._wide, self._narrow = _Rate(*ordered[:2]), _Rate(*ordered[2:])

    def moments(self, name: str) -> tuple[Floats, Floats]:
        """The mean and the standard deviation."""
        if name not in PARAMETERS:
            raise InputError(f"'{name}' is not a parameter of sdt; {suggest(name, PARAMETERS)}")
        if rate := self._rates.get(name):
            mean = rate.a / (rate.a + rate.b)
            return mean, np.sqrt(mean * (1 - mean) / (rate.a + rate.b + 1))
        power, on_hit, on_false_alarm = _FROM_Z_SCORES[name]
        (h, h_variance), (f, f_variance) = self.hit.moments(power), self.false_alarm.moments(power)
        variance = on_hit**2 * h_variance + on_false_alarm**2 * f_variance
        return on_hit * h + on_false_alarm * f, np.sqrt(variance)

    def cdf(self, name: str, values: Floats) -> Floats:
        """The probability below each of (data sets, values)."""
        if rate := self._rates.get(name):
            return np.asarray(betainc(rate.a[:, None], rate.b[:, None], values.clip(0, 1)))
        power, on_hit, on_false_alarm = _FROM_Z_SCORES[name]
        if on_hit == 0:
            return 1 - self.false_alarm.below(-values[:, :, None])[:, :, 0]
        on_wide, on_narrow = np.where(
            self._hit_is_wide, [[on_hit], [on_false_alarm]], [[on_false_alarm], [on_hit]]
        )[..., None]
        # At each z-score of the narrower posterior, the other's must be on one side of a bound.
        bound = (values / on_wide)[:, :, None] - (on_narrow / on_wide * self._narrow.z**power)[
            :, None
        ]
        if power == 1:
            inside = self._wide.below(bound)
        else:
            root = np.sqrt(np.maximum(bound, 0))
            inside = self._wide.below(root) - self._wide.below(-root)
        share: Floats = np.vecdot(inside, self._narrow.weights[:, None])
        return np.where(on_wide > 0, share, 1 - share)

    def quantiles(self, name: str, probabilities: Floats) -> Floats:
        if rate := self._rates.get(name):
            return np.asarray(betaincinv(rate.a[:, None], rate.b[:, None], probabilities))
        mean, sd = (moment[:, None] for moment in self.moments(name))
        # Against normal scores the distribution is nearly a line, so secants converge at once.
        target, reach = (
            ndtri(probabilities),
            sd / np.sqrt(np.minimum(probabilities, 1 - probabilities)),
        )
        low, high = mean - reach, mean + reach  # by Chebyshev's inequality
        value, slope = mean + sd * target, 1 / sd
        miss = self._score(name, value) - target
        for _ in range(_MOST_SECANTS):
            if not (going := np.abs(miss) > 1e-5).any():
                break
            low, high = np.where(miss < 0, value, low), np.where(miss > 0, value, high)
            secant = value - miss / slope
            step = going * (
                np.where((low < secant) & (secant < high), secant, (low + high) / 2) - value
            )
            value, before = value + step, miss
            miss = self._score(name, value) - target
            slope = np.maximum((miss - before) / np.where(step == 0, 1, step), 1e-3 / sd)
        return np.asarray(value)

    def density(self, name: str, points: int = 400) -> tuple[Floats, Floats]:
        """Values across each posterior, and its density there; both (data sets, points)."""
        mean, sd = self.moments(name)
        lowest, highest = (0, 1) if name in self._rates else (-np.inf, np.inf)
        ends = np.maximum(mean - 5.5 * sd, lowest), np.minimum(mean + 5.5 * sd, highest)
        edges = np.linspace(*ends, points + 1, axis=1)
        return (edges[:, 1:] + edges[:, :-1]) / 2, np.diff(self.cdf(name, edges)) / np.diff(edges)

    def draws(self, count: int, seed: int | None = None) -> dict[str, Floats]:
        """Independent draws from the joint posterior, each of (data sets, count)."""
        random = np.random.default_rng(seed)
        rates = {
            name: random.beta(rate.a[:, None], rate.b[:, None], (len(rate.a), count))
            for name, rate in self._rates.items()
        }
        h, f = map(ndtri, rates.values())
        return {name: a * h**n + b * f**n for name, (n, a, b) in _FROM_Z_SCORES.items()} | rates

    def _score(self, name: str, values: Floats) -> Floats:
        return np.asarray(ndtri(self.cdf(name, values).clip(1e-12, 1 - 1e-12)))


# Each is a · z(h)ⁿ + b · z(f)ⁿ, listed as (n, a, b).
_FROM_Z_SCORES = {
    "d_prime": (1, 1.0, -1.0),
    "c": (1, -0.5, -0.5),
    "criterion": (1, 0.0, -1.0),
    "log_beta": (2, -0.5, 0.5),
}


class _Rate:
    """A rate's posterior, with its z-score's on an even grid (where plain sums are exact)."""

    def __init__(self, yes: Floats, no: Floats) -> None:
        self.a, self.b, self.trials = yes + 1, no + 1, yes + no
        ends = ndtri(betaincinv(self.a, self.b, 1e-9)), -ndtri(betaincinv(self.b, self.a, 1e-9))
        self.z: Floats = np.linspace(*ends, _NODES, axis=1)
        logs = yes[:, None] * log_ndtr(self.z) + no[:, None] * log_ndtr(-self.z) - self.z**2 / 2
        weights = np.exp(logs - logs.max(axis=1, keepdims=True))
        self.weights: Floats = weights / weights.sum(axis=1, keepdims=True)
        # The last term undoes, to second order, the smoothing of sums and of interpolation.
        correction = np.gradient(self.weights, axis=1) / 6
        self._cdf = (np.cumsum(self.weights, axis=1) - self.weights / 2 - correction).clip(0, 1)
        self._rise = np.diff(self._cdf, append=1)

    def moments(self, power: int) -> tuple[Floats, Floats]:
        """The mean and variance of the z-score to this power."""
        mean = np.vecdot(self.weights, self.z**power)
        return mean, np.vecdot(self.weights, (self.z**power - mean[:, None]) ** 2)

    def below(self, z: Floats) -> Floats:
        """P(z-score < z), for an array of (data sets, any, any)."""
        first, step = self.z[:, :1, None], self.z[:, 1:2, None] - self.z[:, :1, None]
        place = ((z - first) / step).clip(0, _NODES - 1)
        cell = place.astype(np.intp)
        flat = cell + _NODES * np.arange(len(z))[:, None, None]
        shares: Floats = self._cdf.take(flat) + (place - cell) * self._rise.take(flat)
        return shares
