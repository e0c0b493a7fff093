"""Standard distributions of an observer's noise, kept accurate far into their tails."""

from abc import ABC, abstractmethod
from typing import Literal

import numpy as np
from scipy.special import log_expit, log_ndtr, logit, ndtr, ndtri

from limen.analysis.estimates import Floats

NoiseName = Literal["normal", "logistic", "gumbel-min", "gumbel-max"]


class Noise(ABC):
    """A log-concave distribution with mean zero."""

    sd: float

    @abstractmethod
    def log_between(self, lower: Floats, upper: Floats) -> Floats:
        """log P(lower < noise < upper); NaN where the ends are out of order."""

    @abstractmethod
    def log_density(self, z: Floats) -> Floats: ...

    @abstractmethod
    def decay(self, z: Floats) -> Floats:
        """Minus the derivative of the log density."""

    @abstractmethod
    def quantile(self, probability: Floats) -> Floats: ...


class Normal(Noise):
    sd = 1.0

    def log_between(self, lower: Floats, upper: Floats) -> Floats:
        # By symmetry, work on the side where Φ is small and so keeps its digits.
        near, far = np.minimum(upper, -lower), np.minimum(lower, -upper)
        logs: Floats = np.log(ndtr(near) - ndtr(far))
        if np.count_nonzero(remote := near < -30):
            log_near = log_ndtr(near[remote])
            logs[remote] = log_near + np.log1p(-np.exp(log_ndtr(far[remote]) - log_near))
        return logs

    def log_density(self, z: Floats) -> Floats:
        return -0.5 * z * z - 0.9189385332046727

    def decay(self, z: Floats) -> Floats:
        return z

    def quantile(self, probability: Floats) -> Floats:
        return np.asarray(ndtri(probability))


class Logistic(Noise):
    sd = np.pi / 3**0.5

    def log_between(self, lower: Floats, upper: Floats) -> Floats:
        return np.asarray(log_expit(upper) + log_expit(-lower) + np.log(-np.expm1(lower - upper)))

    def log_density(self, z: Floats) -> Floats:
        return np.asarray(log_expit(z) + log_expit(-z))

    def decay(self, z: Floats) -> Floats:
        return np.tanh(z / 2)

    def quantile(self, probability: Floats) -> Floats:
        return np.asarray(logit(probability))


class GumbelMin(Noise):
    """The distribution of a minimum, whose long tail is on the left."""

    sd = np.pi / 6**0.5

    def log_between(self, lower: Floats, upper: Floats) -> Floats:
        below = self._hazard(lower)
        return np.log(-np.expm1(below - self._hazard(upper))) - below

    def log_density(self, z: Floats) -> Floats:
        return z - np.euler_gamma - self._hazard(z)

    def decay(self, z: Floats) -> Floats:
        return self._hazard(z) - 1

    def quantile(self, probability: Floats) -> Floats:
        return np.log(-np.log1p(-probability)) + np.euler_gamma

    @staticmethod
    def _hazard(z: Floats) -> Floats:
        return np.exp(np.minimum(z - np.euler_gamma, 50))


class Mirrored(Noise):
    def __init__(self, original: Noise) -> None:
        self._original, self.sd = original, original.sd

    def log_between(self, lower: Floats, upper: Floats) -> Floats:
        return self._original.log_between(-upper, -lower)

    def log_density(self, z: Floats) -> Floats:
        return self._original.log_density(-z)

    def decay(self, z: Floats) -> Floats:
        return -self._original.decay(-z)

    def quantile(self, probability: Floats) -> Floats:
        return -self._original.quantile(1 - probability)


NORMAL = Normal()
NOISES: dict[NoiseName, Noise] = {
    "normal": NORMAL,
    "logistic": Logistic(),
    "gumbel-min": GumbelMin(),
    "gumbel-max": Mirrored(GumbelMin()),
}
