"""The confidence-entropy selector beside psi and the staircase, on simulated subjects.

python benchmarks/confidence_entropy.py [--runs 600] [PART...]

The parts are default, learnt, lapses, stopping and patient. Subjects follow the CSD model, with σ
from 0.3 to 3, k from 0.5 to 3 and μ = 0.3σ. Every design gets the same subjects and random streams.
"""

import argparse
import logging

import numpy as np
import pandas as pd

import limen
from limen.experiments.population import Population
from limen.experiments.protocol import load_protocol
from limen.runner.study.runs import Design
from limen.runner.study.tally import fit_runs

POPULATION = {"sigma": "loguniform:0.3:3", "k": "loguniform:0.5:3", "mu": "0.3*sigma"}
OURS = {"selector.kind": "confidence-entropy"}
PSI = {"selector.kind": "psi", "confidence": "none", "fits.models": ["threshold", "probit"]}
LAPSES = {"observer.lapse": 0.05}
LABS = 5  # each learns its own priors, so that no one lucky set decides the figure


def design(overrides, protocol="yaw-threshold", seed=0, population=POPULATION):
    common = {"practice.trials": 0, "fits.models": ["threshold"]}
    return Design(load_protocol(protocol, common | overrides), seed, Population(population))


def sigmas(label, design, runs, at):
    fits = fit_runs(design, design.trial_table(runs, max(at)), at)
    return fits[fits.parameter == "sigma"].assign(design=label)


def default(runs):
    yield sigmas("psi", design(PSI), runs, [30, 50, 100])
    yield sigmas("confidence-entropy", design(OURS), runs, [30, 50])


def learnt(runs):
    for lab in range(LABS):
        earlier = (
            design(OURS, seed=1 + lab).trial_table(range(20)).rename(columns={"run": "subject"})
        )
        priors = limen.learn_priors(earlier).priors.model_dump(exclude_none=True)
        yield sigmas("learnt priors", design(OURS | {"priors": priors}), runs[lab::LABS], [30, 50])


def lapses(runs):
    yield sigmas("staircase, lapses", design(LAPSES | {"fits.models": ["csd"]}), runs, [100])
    yield sigmas("confidence-entropy, lapses", design(OURS | LAPSES), runs, [30, 50])


def stopping(runs):
    yield sigmas("yaw-quick", design({}, "yaw-quick"), runs[: len(runs) // 2], [30, 100])
    yield sigmas("yaw-quick, lapses", design(LAPSES, "yaw-quick"), runs[: len(runs) // 2], [100])


def patient(runs):
    population, runs = POPULATION | {"sigma": "loguniform:9.99:10.01"}, runs[: len(runs) // 4]
    for ceiling in (16, 4):
        quick = design({"selector.max": ceiling}, "yaw-quick", population=population)
        yield sigmas(f"yaw-quick, σ = 10, max {ceiling}", quick, runs, [100])


def summary(fits):
    error = np.log(fits.estimate / fits.truth)
    has_interval = fits.lower.notna() | fits.upper.notna()
    terms = fits.assign(
        rmse_log=error**2,
        bias_log=error,
        coverage=has_interval & ~(fits.truth < fits.lower) & ~(fits.truth > fits.upper),
        no_estimate=error.isna(),
        ceiling_note=fits.note.str.contains("ceiling"),
    )
    names = ["trials_run", "rmse_log", "bias_log", "coverage", "no_estimate", "ceiling_note"]
    means = terms.groupby(["design", "model", "n_trials"], sort=False)[names].mean()
    return means.assign(rmse_log=np.sqrt(means.rmse_log)).round(3)


def main():
    parts = {part.__name__: part for part in (default, learnt, lapses, stopping, patient)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--runs", type=int, default=600)
    given = parser.parse_args()
    logging.disable(logging.WARNING)
    fits = [table for name in given.parts for table in parts[name](range(given.runs))]
    print(summary(pd.concat(fits, ignore_index=True)).to_string())


if __name__ == "__main__":
    main()
