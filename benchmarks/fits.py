"""The probit and CSD fits beside statsmodels and scipy.optimize, and all models on large tables.

python benchmarks/fits.py
"""

import logging
import time

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy.optimize import minimize
from scipy.special import ndtr, ndtri

import limen
from limen.analysis import models
from limen.analysis.models.csd import fit_csd
from limen.analysis.models.probit import fit_probit

SESSIONS = 100
SHAPES = (1, 100), (100, 1000), (1000, 1000)  # subjects, and trials of each


def sessions(count, trials):
    """An observer with μ = 0.5, σ = 1 and k = 1, at levels spread as a staircase's are."""
    random, shape = np.random.default_rng(0), (count, trials)
    octaves = np.round(16 * random.normal(0, 0.6, shape)) / 16
    stimulus = 2**octaves * random.choice([-1, 1], shape)
    distance = stimulus + random.normal(size=shape) - 0.5
    return stimulus, np.sign(distance), np.round(100 * ndtr(np.abs(distance)))


def statsmodels_glm(stimulus, response, _):
    family = sm.families.Binomial(sm.families.links.Probit())
    return 1 / sm.GLM(response > 0, np.vander(stimulus, 2), family).fit().params[0]


def statsmodels_probit(stimulus, response, _):
    return 1 / sm.Probit(response > 0, np.vander(stimulus, 2)).fit(disp=False).params[0]


def scipy_csd(method):
    def fit(stimulus, response, confidence):
        lower, upper = (ndtri(np.clip(confidence + half, 50, 100) / 100) for half in (-0.5, 0.5))

        def cost(point):
            lead, k = response * (stimulus - point[0]) / np.exp(point[1]), np.exp(point[2])
            return -np.log(ndtr(k * upper - lead) - ndtr(k * lower - lead) + 1e-300).sum()

        return np.exp(minimize(cost, np.zeros(3), method=method).x[1])

    return fit


def side_by_side(contenders):
    """Each one's median CPU time and its σs, taking turns so that all meet the same load."""
    seconds, sigmas = np.empty((2, len(contenders), SESSIONS))
    data = list(enumerate(zip(*sessions(SESSIONS, 100), strict=True)))
    for first in range(0, SESSIONS, 10):
        for who, fit in enumerate(contenders.values()):
            for i, session in data[first : first + 10]:
                start = time.process_time()
                sigmas[who, i] = fit(*session)
                seconds[who, i] = time.process_time() - start
    medians = np.median(seconds, axis=1)
    for name, median, sigma in zip(contenders, medians, sigmas.mean(axis=1), strict=True):
        print(f"{name:44}{1e3 * median:7.2f} ms{median / medians[0]:7.1f} x   mean σ {sigma:.4f}")


def timed(label, work):
    start = time.process_time()
    work()
    print(f"{label:44}{time.process_time() - start:7.2f} s")


def table_for(model, groups, trials):
    stimulus, response, confidence = (values.ravel() for values in sessions(groups, trials))
    columns = {"stimulus": stimulus, "response": response, "confidence": confidence}
    if model == "weber":
        smaller = np.ceil(8 / np.abs(stimulus))
        columns = {"n1": smaller, "n2": smaller + 1, "correct": 1 * (stimulus * response > 0)}
    elif model == "adaptation":
        columns["time_s"] = 1 + 3 * (np.arange(len(stimulus)) % 40)
    return pd.DataFrame(columns | {"subject": np.arange(len(stimulus)) // trials})


def main():
    print("One fit of 100 trials (CPU time)")
    side_by_side(
        {
            "limen, bias-reduced probit": lambda s, q, _: fit_probit(s, q)["sigma"].value[0],
            "statsmodels GLM, plain probit": statsmodels_glm,
            "statsmodels Probit, plain probit": statsmodels_probit,
        }
    )
    side_by_side(
        {
            "limen, CSD": lambda *session: fit_csd(*session)["sigma"].value[0],
            "scipy.optimize, Nelder-Mead": scipy_csd("Nelder-Mead"),
            "scipy.optimize, BFGS": scipy_csd("BFGS"),
        }
    )

    print("\n10,000 sessions, each at 20, 40, 60, 80 and 100 trials")
    study = np.array(sessions(10_000, 100))
    parts = [part[:, :, :n] for n in range(20, 101, 20) for part in np.split(study, 40, axis=1)]
    timed("probit", lambda: [fit_probit(*part[:2]) for part in parts])
    timed("csd", lambda: [fit_csd(*part) for part in parts])

    print(f"\n{'limen.fit, s of CPU':20}" + "".join(f"{f'{g:,} x {n:,}':>16}" for g, n in SHAPES))
    logging.disable(logging.WARNING)
    for model in models.names():
        limen.fit(table_for(model, *SHAPES[0]), model)  # imports
        for shape in SHAPES:
            table, start = table_for(model, *shape), time.process_time()
            assert limen.fit(table, model).estimate.notna().mean() > 0.9
            label = f"{model:20}" if shape is SHAPES[0] else ""
            print(f"{label}{time.process_time() - start:16.3f}", end="", flush=True)
        print()


if __name__ == "__main__":
    main()
