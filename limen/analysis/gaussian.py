"""The standard normal distribution, kept accurate far into its tails."""

import numpy as np
from scipy.special import log_ndtr, ndtr

from limen.analysis.estimates import Floats

LOG_ROOT_TAU = 0.9189385332046727


def log_density(z: Floats) -> Floats:
    return -0.5 * z * z - LOG_ROOT_TAU


def log_between(lower: Floats, upper: Floats) -> Floats:
    """log(Φ(upper) − Φ(lower)); NaN where the ends are out of order."""
    # By symmetry, work on the side where Φ is small and so keeps its digits.
    near, far = np.minimum(upper, -lower), np.minimum(lower, -upper)
    logs: Floats = np.log(ndtr(near) - ndtr(far))
    if np.fmin.reduce(near, axis=None, initial=0) < -30:
        remote = near < -30
        log_near = log_ndtr(near[remote])
        logs[remote] = log_near + np.log1p(-np.exp(log_ndtr(far[remote]) - log_near))
    return logs
