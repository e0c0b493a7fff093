"""Whether a subject's choices bear out the σ that their confidence gives."""

import numpy as np
from scipy.special import ndtr

from limen.analysis.estimates import Z95, Estimate, Floats, Texts, first_reason

_LAPSE = 0.02  # so that one slip at an easy level cannot decide the matter
_CRITICAL_Z = 2.7  # an observer who follows the model is then flagged in 1% of runs
_LEAST_GAP = 0.1  # in log σ; with thousands of trials, a smaller one is detectable but harmless
DISAGREE = "confidence and choices disagree"
_HOW = DISAGREE + ": the choices are {} accurate than confidence implies"


def disagreement(
    stimulus: Floats, response: Floats, count: Floats, mu: Estimate, sigma: Estimate
) -> Texts:
    """For each data set, how its choices contradict the CSD fit's σ, or "".

    This is Hausman's test in score form. If the CSD model holds, its σ is efficient, so the gap
    to the choices' own σ has the difference of their variances.
    """
    with np.errstate(all="ignore"):
        z = (stimulus - mu.value[:, None]) / sigma.value[:, None]
        attentive, density = ndtr(z), np.exp(-0.5 * z * z) / np.sqrt(2 * np.pi)
        chance = _LAPSE / 2 + (1 - _LAPSE) * attentive
        pull = count * density / (chance * (1 - chance))
        weight = pull * density
        z = z - (np.vecdot(weight, z) / weight.sum(axis=1))[:, None]  # frees μ
        information = np.vecdot(weight, z * z)
        gap = np.vecdot(pull * z, (response > 0) - attentive) / information
        csd_variance = (np.log(sigma.upper / sigma.lower) / (2 * Z95)) ** 2
        error = np.sqrt(np.maximum(1 / information - csd_variance, 0.3 / information))
        needed = np.maximum(_CRITICAL_Z * error, _LEAST_GAP)
        return first_reason(
            (gap > needed, _HOW.format("more")), (gap < -needed, _HOW.format("less"))
        )
