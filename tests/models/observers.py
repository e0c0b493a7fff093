"""Observers that draw a decision variable, and share no code with the fits."""

import numpy as np
import pandas as pd
from scipy.special import ndtr

LEVELS = (0.2, 0.5, 0.9, 2, 4, 7)


def observe(seed, shape, mu=0.0, sigma=1.0, k=1.0, levels=LEVELS, resolution=1, slope=None):
    """Stimulus, response and percent confidence of Yi & Merfeld's observer."""
    random = np.random.default_rng(seed)
    stimulus = random.choice(levels, shape) * random.choice([-1, 1], shape)
    distance = stimulus + sigma * random.normal(size=shape) - mu
    if slope is None:
        confidence = ndtr(np.abs(distance) / (k * sigma))
    else:
        confidence = np.minimum(0.5 + slope * np.abs(distance), 1)
    return stimulus, np.sign(distance), resolution * np.round(100 * confidence / resolution)


def table(seed, trials, columns=None, **observer):
    stimulus, response, confidence = observe(seed, trials, **observer)
    return pd.DataFrame(
        {
            "stimulus": stimulus,
            "response": response,
            "confidence": confidence,
            "confidence_scale": "percent",
            **(columns or {}),
        }
    )


def coverage(estimate, truth):
    """The share of data sets whose interval holds the truth; one without counts as a miss."""
    return np.mean((estimate.lower <= truth) & (truth <= estimate.upper))


def value(fits, parameter, model=None):
    rows = fits[(fits.parameter == parameter) & (fits.model == (model or fits.model))]
    return rows.estimate.item()


def rated_table(trials):
    """The canonical table of `simulate_metad`'s trials, with each data set as a subject."""
    return pd.DataFrame(
        {
            "subject": np.indices(trials.stimulus.shape)[0].ravel(),
            "stimulus": trials.stimulus.ravel(),
            "stimulus_source": "side",
            "response": trials.response.ravel(),
            "confidence": trials.rating.ravel(),
            "confidence_scale": "ratings",
            "confidence_ratings": trials.ratings,
        }
    )
