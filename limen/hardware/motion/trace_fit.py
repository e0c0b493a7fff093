"""The peak velocity in a noisy position trace.

Drives lag, so the motion is a smoothed copy of the command, and their feedback is too noisy to
differentiate. The trace is fitted by the command passed through a lag, a delay and a lead. Where
that leaves a smooth misfit, as a controller's acceleration limit does, slow ripples are added.
The peak is read from the fitted curve.
"""

import math
from dataclasses import dataclass

import numpy as np

from limen.hardware.motion import Floats

MOST_POINTS = 200
_LAGS_S = np.array([0, *np.geomspace(0.015, 0.35, 15)])
_DELAYS_S = np.array([0, 0.02, 0.04, 0.06, 0.09, 0.12, 0.16])
_RIPPLES = 16
# In simulation, having chosen the lag and delay doubles the error that the regression gives.
_SEARCH_PENALTY = 2
# Noise, and jitter in when samples were taken, never shrink this much; a smooth misfit does.
_WORTHWHILE_SHRINK = 30


@dataclass(frozen=True)
class Fitted:
    gain: float  # the peak velocity delivered, over that commanded
    gain_error: float
    reach: float  # the distance delivered, over that commanded
    lag_s: float  # from the commanded peak to the delivered one
    curve: Floats  # the fitted position at each sample


def fit_trace(commanded: Floats, rate_hz: float, times_s: Floats, measured: Floats) -> Fitted:
    """`commanded` is a position for each frame, rising from 0; `times_s` count from its first."""
    stride = max(1, len(commanded) // MOST_POINTS)
    step_s = stride / rate_hz
    # The padding lets the slowest lag die away before the transform wraps it round.
    points = 1 << math.ceil(math.log2((max(times_s[-1], len(commanded) / rate_hz) + 3) / step_s))
    grid = np.interp(np.arange(points + 1) * stride, np.arange(len(commanded)), commanded)
    asked = np.diff(grid) / step_s
    positions, velocities = _best_lagged(asked, step_s, times_s, measured)

    grid_s = np.arange(0.5, times_s[-1] / step_s) * step_s
    rates = (
        np.pi / times_s[-1] * np.arange(min(_RIPPLES, len(times_s) // 4) + 1)[:, None]
    )  # the first is a constant
    positions = np.vstack([positions, np.cos(rates * times_s)])
    velocities = np.vstack([velocities[:, : len(grid_s)], -rates * np.sin(rates * grid_s)])
    plain, rippled = _regress(positions[:3], measured), _regress(positions, measured)
    _, weights, covariance = rippled if rippled[0] < plain[0] / _WORTHWHILE_SHRINK else plain

    velocities, curve = velocities[: len(weights)], weights @ positions[: len(weights)]
    velocity = weights @ velocities
    at_peak = velocities[:, velocity.argmax()]
    return Fitted(
        float(velocity.max() / asked.max()),
        _SEARCH_PENALTY * math.sqrt(abs(at_peak @ covariance @ at_peak)) / float(asked.max()),
        float(plain[1][0]),
        (_peak_position(velocity) - _peak_position(asked)) * step_s,
        curve,
    )


def _best_lagged(
    asked: Floats, step_s: float, times_s: Floats, measured: Floats
) -> tuple[Floats, Floats]:
    """The lagged command and its derivative, which is the lead: positions, and velocities."""
    s = 2j * np.pi * np.fft.rfftfreq(len(asked), step_s)
    responses = np.exp(-s * _DELAYS_S[:, None, None]) / (1 + s * _LAGS_S[:, None])
    spectra = responses.reshape(-1, len(s)) * np.fft.rfft(asked)
    velocities = np.fft.irfft(np.stack([spectra, spectra * s], axis=1), len(asked))
    index, part = np.divmod(np.maximum(times_s, 0) / step_s, 1)
    at = index.astype(int)
    positions = step_s * (
        np.cumsum(velocities, axis=-1)[..., at] - (1 - part) * velocities[..., at]
    )
    centred = positions - positions.mean(axis=-1, keepdims=True)
    products = (centred @ measured)[..., None]
    explained = (products * np.linalg.solve(centred @ centred.swapaxes(1, 2), products)).sum((1, 2))
    return positions[explained.argmax()], velocities[explained.argmax()]


def _regress(basis: Floats, measured: Floats) -> tuple[float, Floats, Floats]:
    """The residual sum of squares, the weights, and their covariance."""
    size, count = basis.shape
    inverse = np.linalg.pinv(basis.T)
    weights = inverse @ measured
    squares = float(((weights @ basis - measured) ** 2).sum())
    return squares, weights, squares / max(count - size, 1) * inverse @ inverse.T


def _peak_position(values: Floats) -> float:
    """Between samples, as the centre of the top tenth."""
    top = np.maximum(values - 0.9 * values.max(), 0)
    return float(top @ np.arange(len(top)) / top.sum()) if top.any() else math.nan
