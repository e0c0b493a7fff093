"""Markov chains for the group model, many at once, since each step is then one array operation.

Each sweep updates the population with the units' values held (which mixes well where the data
are strong) and then with their standardised offsets held (where they are weak): the interweaving
of Yu & Meng (2011).
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.special import exp1

from limen.analysis.estimates import Flags, Floats, Integers

UNMIXED = 1.1  # R̂

_TABLE_POINTS = 512
_WARM_UP = 100
_ENOUGH = 1000  # effective draws, for an error of 3% of a posterior's SD


class Prior(NamedTuple):
    mean: float
    mean_sd: float
    effect_sd: float
    sd_scale: float  # an SD is Uniform(0, 1) × HalfNormal(sd_scale), as in HMeta-d


class Draws(NamedTuple):
    """Arrays of (sweeps, chains, …)."""

    effects: Floats
    unit_sd: Floats
    subject_sd: Floats | None  # None where no subject has two units
    values: Floats

    def r_hat(self) -> float:
        """Gelman & Rubin's, at its worst over the population's parameters, on half chains."""
        spreads = [sd[:, :, None] for sd in (self.unit_sd, self.subject_sd) if sd is not None]
        values = np.concatenate([self.effects, *spreads], axis=2)
        half = len(values) // 2
        split = np.concatenate([values[:half], values[-half:]], axis=1)
        return float(np.sqrt(split.var(axis=(0, 1)) / split.var(axis=0).mean(axis=0)).max())


class LikelihoodTable:
    """Each unit's log-likelihood on a fine even grid, and never rising beyond its ends."""

    def __init__(self, nodes: Floats, log_likelihood: Floats) -> None:
        self.grid, self.table = np.empty((2, len(nodes), _TABLE_POINTS))
        for unit, (x, y) in enumerate(zip(nodes, log_likelihood, strict=True)):
            x, y = x[np.isfinite(y)], y[np.isfinite(y)]
            self.grid[unit] = np.linspace(x[0], x[-1], _TABLE_POINTS)
            self.table[unit] = CubicSpline(x, y - y.max())(self.grid[unit])
        self.table[:, 0] = np.minimum(self.table[:, 0], self.table[:, 1])
        self.table[:, -1] = np.minimum(self.table[:, -1], self.table[:, -2])
        self._rise = np.diff(self.table, append=0)
        self._per_step = 1 / (self.grid[:, 1] - self.grid[:, 0])
        self._first = np.arange(len(nodes)) * _TABLE_POINTS

    def __call__(self, values: Floats) -> Floats:
        place = (values - self.grid[:, 0]) * self._per_step
        cell = place.clip(0, _TABLE_POINTS - 2).astype(np.intp)
        flat = cell + self._first
        logs: Floats = self.table.take(flat) + (place - cell) * self._rise.take(flat)
        return logs

    def normal_approximation(self, centre: float, sd: float) -> tuple[Floats, Floats]:
        """The mean and precision that each likelihood has in effect, under a broad prior."""
        logs = self.table - 0.5 * ((self.grid - centre) / sd) ** 2
        weights = np.exp(logs - logs.max(axis=1, keepdims=True))
        weights /= weights.sum(axis=1, keepdims=True)
        mean = np.vecdot(weights, self.grid)
        variance = np.vecdot(weights, (self.grid - mean[:, None]) ** 2) + self._per_step**-2
        return mean, np.maximum(1 / variance - sd**-2, 0.05)


def sample(table: LikelihoodTable, matrix: Floats, subject: Integers, prior: Prior) -> Draws:
    """Sweeps until the chains agree, or for a limited time. The same data give the same draws."""
    count = int(np.clip(2560 // len(subject), 8, 128))
    chains = _Chains(table, matrix, subject, prior, count)
    sweeps = max(250, 6000 // count)
    for spacing in (1, 3, 9):
        kept = islice(chains.run(sweeps * spacing), 0, None, spacing)
        effects, unit_sd, subject_sd, values = map(np.array, zip(*kept, strict=True))
        draws = Draws(effects, unit_sd, subject_sd if chains.has_repeats else None, values)
        r_hat = draws.r_hat()
        if r_hat < UNMIXED and r_hat**2 - 1 < 2 * count / _ENOUGH:
            break
    return draws


class _Chains:
    def __init__(
        self, table: LikelihoodTable, matrix: Floats, subject: Integers, prior: Prior, count: int
    ) -> None:
        self.table, self.matrix, self.subject, self.prior = table, matrix, subject, prior
        self.random = np.random.default_rng(0)
        self.order = np.argsort(subject, kind="stable")
        self.sizes = np.bincount(subject)
        self.starts = np.cumsum(self.sizes) - self.sizes
        self.has_repeats = bool(self.sizes.max() > 1)
        self.subject_matrix = self._by_subject(matrix.T).T
        is_mean = np.arange(matrix.shape[1]) == 0
        self.prior_mean = is_mean * prior.mean
        self.prior_precision = np.where(is_mean, prior.mean_sd, prior.effect_sd) ** -2.0
        self.site_mean, self.site_precision = table.normal_approximation(prior.mean, prior.mean_sd)
        information = (matrix.T * self.site_precision) @ matrix + np.diag(self.prior_precision)
        self.effect_root = np.linalg.cholesky(np.linalg.inv(information))
        sd_step = 2 / np.sqrt(self.site_precision.sum())
        self.strides = {
            "effects": 1.5,
            "unit": sd_step,
            "subject": sd_step,
            "offsets": 2.0,
            "spread": sd_step,
        }

        noise = self.random.standard_normal((count, len(subject)))
        self.values = self.site_mean + noise / np.sqrt(self.site_precision + 4)
        self.logs = table(self.values)
        self.unit_sd, self.subject_sd = self.random.uniform(0.1, 1, (2, count)) * prior.sd_scale
        self.subject_sd *= self.has_repeats
        self.effects = np.zeros((count, matrix.shape[1]))
        self.offsets = np.zeros((count, len(self.sizes)))
        self.is_tuning = True

    def run(self, sweeps: int) -> Iterator[tuple[Floats, Floats, Floats, Floats]]:
        for sweep in range(-_WARM_UP, sweeps):
            self.is_tuning = sweep < 0
            self._draw_effects_and_offsets()
            self._draw_values()
            self.unit_sd = self._draw_sd(self.unit_sd, self.values - self._expected())
            self._shift_effects()
            self.unit_sd = self.unit_sd * abs(
                self._rescale("unit", self.unit_sd, self.values - self._expected())
            )
            if self.has_repeats:
                self._shift_offsets()
                self.subject_sd = self._draw_sd(self.subject_sd, self.offsets)
                factor = self._rescale("subject", self.subject_sd, self.offsets[:, self.subject])
                self.subject_sd = self.subject_sd * abs(factor)
                self._share_the_spread()
            if sweep >= 0:
                yield self.effects, self.unit_sd, self.subject_sd, self.values

    def _by_subject(self, values: Floats) -> Floats:
        return np.add.reduceat(values[..., self.order], self.starts, axis=-1)

    def _expected(self) -> Floats:
        expected: Floats = self.effects @ self.matrix.T + self.offsets[:, self.subject]
        return expected

    def _accepts(self, log_ratio: Floats, stride: str | None = None) -> Flags:
        accepted: Flags = -self.random.standard_exponential(log_ratio.shape) < log_ratio
        if stride and self.is_tuning:
            self.strides[stride] *= np.exp(0.5 * (accepted.mean() - 0.35))
        return accepted

    def _adopt(self, accepted: Flags, values: Floats, logs: Floats) -> None:
        self.values = np.where(accepted, values, self.values)
        self.logs = np.where(accepted, logs, self.logs)

    def _move(self, stride: str, change: Floats, log_prior_ratio: Floats) -> Flags:
        """Offer each chain a change of all its values."""
        values = self.values + change
        logs = self.table(values)
        accepted = self._accepts((logs - self.logs).sum(axis=1) + log_prior_ratio, stride)
        self._adopt(accepted[:, None], values, logs)
        return accepted

    def _draw_effects_and_offsets(self) -> None:
        """Exactly, from their joint normal distribution given the values."""
        within, between = self.unit_sd[:, None] ** 2, self.subject_sd[:, None] ** 2
        shrink = between / (within + self.sizes * between)
        sums, totals = self.subject_matrix, self._by_subject(self.values)
        precision = self.matrix.T @ self.matrix - (sums.T * shrink[:, None]) @ sums
        precision = precision / within[:, :, None] + np.diag(self.prior_precision)
        pull = (self.values @ self.matrix - (shrink * totals) @ sums) / within
        pull += self.prior_mean * self.prior_precision
        noise = np.linalg.cholesky(precision) @ self.random.standard_normal((*pull.shape, 1))
        self.effects = np.linalg.solve(precision, pull[:, :, None] + noise)[:, :, 0]
        if self.has_repeats:
            scatter = np.sqrt(shrink * within) * self.random.standard_normal(shrink.shape)
            self.offsets = shrink * (totals - self.effects @ sums.T) + scatter

    def _draw_values(self) -> None:
        expected, sd, shape = self._expected(), self.unit_sd[:, None], self.values.shape
        from_population = expected + sd * self.random.standard_normal(shape)
        logs = self.table(from_population)
        self._adopt(self._accepts(logs - self.logs), from_population, logs)

        # A logistic proposal has the heavier tails that an independence sampler needs.
        precision = sd**-2 + self.site_precision
        centre = expected + (self.site_mean - expected) * self.site_precision / precision
        width = 0.65 / np.sqrt(precision)

        def excess(values: Floats) -> Floats:
            z = np.abs(values - centre) / width
            logs: Floats = z + 2 * np.log1p(np.exp(-z)) - 0.5 * ((values - expected) / sd) ** 2
            return logs

        guided = centre + width * self.random.logistic(size=shape)
        logs = self.table(guided)
        ratio = logs - self.logs + excess(guided) - excess(self.values)
        self._adopt(self._accepts(ratio), guided, logs)

    def _log_sd_prior(self, sd: Floats) -> Floats:
        half_square = np.minimum(0.5 * (sd / self.prior.sd_scale) ** 2, 600)
        # Below this an SD is as good as zero, and the effects' precision would lose its digits.
        logs: Floats = np.log(exp1(half_square))
        return np.where(np.abs(sd) > 1e-5, logs, -np.inf)

    def _share_the_spread(self) -> None:
        """Update both SDs with the subjects' offsets integrated out, which must be drawn next."""
        residuals = self.values - self.effects @ self.matrix.T
        between = self._by_subject(residuals) ** 2 / self.sizes
        within = np.vecdot(residuals, residuals) - between.sum(axis=1)
        repeats = len(self.subject) - len(self.sizes)

        def log_density(sds: Floats) -> Floats:
            variance = sds[0, :, None] ** 2 + self.sizes * sds[1, :, None] ** 2
            cost = (np.log(variance) + between / variance).sum(axis=1)
            cost += repeats * np.log(sds[0] ** 2) + within / sds[0] ** 2
            logs: Floats = self._log_sd_prior(sds).sum(axis=0) - cost / 2
            return logs

        sds = np.array([self.unit_sd, self.subject_sd])
        logs = log_density(sds)
        for _ in range(3):
            proposed = abs(sds + self.strides["spread"] * self.random.standard_normal(sds.shape))
            proposed_logs = log_density(proposed)
            accepted = self._accepts(proposed_logs - logs, "spread")
            sds, logs = np.where(accepted, proposed, sds), np.where(accepted, proposed_logs, logs)
        self.unit_sd, self.subject_sd = sds

    def _draw_sd(self, sd: Floats, offsets: Floats) -> Floats:
        squares = self.random.chisquare(offsets.shape[1] - 1, len(sd))
        proposed = np.sqrt(np.vecdot(offsets, offsets) / squares)
        accepted = self._accepts(self._log_sd_prior(proposed) - self._log_sd_prior(sd))
        return np.where(accepted, proposed, sd)

    def _rescale(self, stride: str, sd: Floats, offsets: Floats) -> Floats:
        """Stretch the offsets together with their SD; returns the factor, which may be negative."""
        proposed = sd + self.strides[stride] * self.random.standard_normal(len(sd))
        factor, ratio = proposed / sd, self._log_sd_prior(proposed) - self._log_sd_prior(sd)
        return np.where(self._move(stride, (factor - 1)[:, None] * offsets, ratio), factor, 1)

    def _shift_effects(self) -> None:
        """A Crank–Nicolson step about the posterior that normal likelihoods would give."""
        pull = ((self.site_mean - self.values) * self.site_precision) @ self.matrix
        pull += (self.prior_mean - self.effects) * self.prior_precision
        before = -pull @ self.effect_root  # where the effects stand in it, in standard units
        angle = self.strides["effects"] = min(self.strides["effects"], np.pi / 2)
        after = np.cos(angle) * before + np.sin(angle) * self.random.standard_normal(before.shape)
        step = (after - before) @ self.effect_root.T
        ratio = -(step * (self.effects - self.prior_mean + step / 2)) @ self.prior_precision
        ratio += (np.vecdot(after, after) - np.vecdot(before, before)) / 2
        accepted = self._move("effects", step @ self.matrix.T, ratio)
        self.effects = self.effects + accepted[:, None] * step

    def _shift_offsets(self) -> None:
        tightness = self.subject_sd[:, None] ** -2
        width = self.strides["offsets"] / np.sqrt(tightness + self._by_subject(self.site_precision))
        step = width * self.random.standard_normal(self.offsets.shape)
        values = self.values + step[:, self.subject]
        logs = self.table(values)
        ratio = self._by_subject(logs - self.logs) - tightness * step * (self.offsets + step / 2)
        accepted = self._accepts(ratio, "offsets")
        self._adopt(accepted[:, self.subject], values, logs)
        self.offsets = self.offsets + accepted * step
