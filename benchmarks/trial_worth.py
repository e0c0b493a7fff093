"""What 25 trials are worth on real people, and whether the intervals hold.

python benchmarks/trial_worth.py DATA_FOLDER [--shuffles 150]

The folder holds data_Clark_unpub.csv and data_Shekhar_unpub.csv, from the Confidence Database,
and hellmann2023_orientation.csv, which is the ConfidenceOrientation table of dynConfiR.

Each run is shuffled, its first n trials are fitted, and the choices after the 70th are scored by
log-loss under 0.98 Φ(m) + 0.01. The worth of a method's 25 trials is the n at which the
bias-reduced probit scores the same. Learnt priors never include the subject being scored.
"""

import argparse
import logging
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import ndtr

import limen
from limen.analysis.models.csd import fit_csd
from limen.analysis.models.probit import fit_probit
from limen.analysis.models.threshold import fit_threshold

FITTED, HELD_BACK = 25, 70
COUNTS = np.arange(15, HELD_BACK + 1, 5)


def studies(folder):
    """Each as its name, its table in limen's columns, and the step of its confidence scale."""

    def table(subject, condition, stimulus, positive, confidence):
        columns = {"subject": subject, "condition": condition, "stimulus": stimulus}
        return pd.DataFrame(columns | {"response": 2 * positive - 1, "confidence": confidence})

    d = pd.read_csv(folder / "data_Clark_unpub.csv").dropna()
    levels = d.Stimulus * d.Peak_Velocity
    yield "Vestibular", table(d.Subj_idx, d.Task, levels, d.Response > 0, d.Confidence), 5
    d = pd.read_csv(folder / "data_Shekhar_unpub.csv").dropna()
    levels = (2 * d.Stimulus - 3) * d.Contrast.map({1: 0.44, 2: 0.74, 3: 1.23})
    yield "Gabor tilt", table(d.Subj_idx, "tilt", levels, d.Response == 2, d.Confidence), 1
    d = pd.read_csv(folder / "hellmann2023_orientation.csv")
    levels, vertical = np.where(d.stimulus == "senkrecht", d.SOA, -d.SOA), d.response == "senkrecht"
    # Sure to unsure is no probability. It is passed off as one here, to see what that costs.
    yield "Masked", table(d.participant, "masked", levels, vertical, 75 + 25 * d.cont_rating), 1


def shuffled(run, shuffles, generator):
    order = generator.permuted(np.tile(np.arange(len(run)), (shuffles, 1)), axis=1)
    return run[["stimulus", "response", "confidence"]].to_numpy(float).T[:, order]


def firth_line(stimulus, response):
    """The bias-reduced probit's z at 0 and its slope, which limen withholds where it is flat."""
    design = np.stack([np.ones_like(stimulus), stimulus], axis=2)
    line = np.zeros((len(design), 2, 1))
    for _ in range(80):
        z = (design @ line)[..., 0].clip(-7, 7)
        density = np.exp(-z * z / 2) / np.sqrt(2 * np.pi)
        ratio = density / (ndtr(z) * ndtr(-z))
        inverse = np.linalg.inv(design.mT @ (design * (ratio * density)[..., None]))
        leverage = ratio * density * ((design @ inverse) * design).sum(axis=2)
        score = ratio * ((response > 0) - ndtr(z)) - leverage * z / 2
        line += 0.5 * inverse @ design.mT @ score[..., None]
    return line[:, 0, 0], line[:, 1, 0]


def line_of(fit):
    """A fit that gives no estimate predicts a coin toss."""
    mu, sigma = fit["mu"].value, fit["sigma"].value
    return np.nan_to_num(-mu / sigma), np.nan_to_num(1 / sigma)


def log_loss(line, trials):
    stimulus, response, _ = trials[:, :, HELD_BACK:]
    z = line[0][:, None] + line[1][:, None] * stimulus
    return -np.log(0.01 + 0.98 * ndtr(response * z)).mean()


def losses(table, resolution, shuffles):
    generator, found = np.random.default_rng(0), defaultdict(list)
    for subject, own in table.groupby("subject"):
        others = table[table.subject != subject]
        learnt = limen.learn_priors(others, confidence_scale="percent", resolution=resolution)
        for condition, run in own.groupby("condition"):
            trials, priors = shuffled(run, shuffles, generator), learnt.priors.of(condition)
            first = trials[:, :, :FITTED]
            fits = {
                "CSD": fit_csd(*first, resolution),
                "threshold": fit_threshold(*first, resolution),
                "threshold, choices alone": fit_threshold(*first[:2]),
                "learnt priors": fit_threshold(*first, resolution, priors=priors),
                "learnt priors, choices alone": fit_threshold(*first[:2], priors=priors),
            }
            lines = {name: line_of(fit) for name, fit in fits.items()}
            lines |= {n: firth_line(*trials[:2, :, :n]) for n in COUNTS}
            for name, line in lines.items():
                found[name].append(log_loss(line, trials))
    return {name: np.mean(values) for name, values in found.items()}


def worth(loss, curve):
    if loss > curve[0]:
        return f"under {COUNTS[0]} ({loss:.4f})"
    if loss >= curve.min():
        return f"{np.interp(-loss, -np.minimum.accumulate(curve), COUNTS):.0f} ({loss:.4f})"
    return f"over {HELD_BACK} ({loss:.4f})"


def coverage(table, shuffles):
    """Against the probit σ of all of each person's trials."""
    generator, rows = np.random.default_rng(0), []
    for _, run in table.groupby("subject"):
        truth = fit_probit(run.stimulus, run.response)["sigma"].value
        trials = shuffled(run, shuffles, generator)
        for n in (25, 100, 200):
            for model, function in (("CSD", fit_csd), ("threshold", fit_threshold)):
                sigma = function(*trials[:, :, :n])["sigma"]
                held = (sigma.lower <= truth) & (truth <= sigma.upper)
                rows.append((model, n, held.mean(), np.nanmean(np.log(sigma.value / truth))))
    means = pd.DataFrame(rows, columns=["model", "trials", "coverage", "bias"])
    means = means.groupby(["model", "trials"]).mean()
    return means.assign(bias=np.expm1(means.bias)).round(3)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--shuffles", type=int, default=150)
    given = parser.parse_args()
    logging.disable(logging.WARNING)
    columns, tables = {}, {}
    for name, tables[name], resolution in studies(given.folder):
        found = losses(tables[name], resolution, given.shuffles)
        curve = np.array([found.pop(n) for n in COUNTS])
        columns[name] = {method: worth(loss, curve) for method, loss in found.items()}
        columns[name]["probit at 25, 70"] = f"({curve[COUNTS == FITTED][0]:.4f}, {curve[-1]:.4f})"
    print(f"Worth of {FITTED} trials (log-loss)\n{pd.DataFrame(columns).to_string()}\n")
    print(f"Gabor tilt\n{coverage(tables['Gabor tilt'], given.shuffles)}")


if __name__ == "__main__":
    main()
