"""Adaptation runs from the paper's equation 1, written without limen's own model."""

import numpy as np

from limen.core.draws import Draws
from limen.experiments.protocol import load_protocol
from limen.experiments.selectors import Observation

TIMES_S = 1.0 + 3 * np.arange(40)


def chance(x, a, b, c, t, slope=2, lapse=0.05):
    return lapse + (1 - 2 * lapse) / (1 + np.exp(-slope * (x - (a - b * np.exp(-c * t)))))


def build(protocol="tilt-aftereffect", **overrides):
    loaded = load_protocol(protocol, {k.replace("__", "."): v for k, v in overrides.items()})
    name, condition = next(iter(loaded.conditions.items()))
    return lambda: condition.selector.build(loaded.task(name))


def adapt(selector, truth, rng, blocks=5):
    """Yields each trial's stimulus, answer and time, before the selector learns of it."""
    seed = int(rng.integers(1e9))
    for attempt, t in enumerate(np.tile(TIMES_S, blocks).tolist()):
        x = selector.propose(t, Draws(seed, "level", attempt))
        answer = 1 if rng.random() < chance(x, *truth, t) else -1
        yield x, answer, t
        selector.update(Observation(x, None, x, answer, None, t, t))
