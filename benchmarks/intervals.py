"""How often each model's 95% interval holds a simulated observer's true value.

    python benchmarks/intervals.py [thresholds] [ratings] [groups]

`groups` takes about 20 minutes, and the others a few minutes. A run with no estimate is counted
apart, not as a miss.
"""

import sys

import numpy as np
import pandas as pd
from scipy.special import ndtr

from limen.analysis.fitting import fit_trials
from limen.analysis.hierarchy.layout import Layout
from limen.analysis.metacognition.simulate import simulate_metad
from limen.analysis.models.calibration import fit_calibration
from limen.analysis.models.csd import fit_csd
from limen.analysis.models.metad import fit_metad
from limen.analysis.models.probit import fit_probit, fit_probit_with_lapses
from limen.analysis.models.sdt import fit_sdt
from limen.experiments.selectors import Observation
from limen.experiments.selectors.staircase import Staircase, StaircaseSettings


def report(label, fit, **truths):
    cells = []
    for name, truth in truths.items():
        value, lower, upper = fit[name]
        given = ~np.isnan(value)
        held = np.mean(((lower <= truth) & (truth <= upper))[given])
        cells.append(f"{name} {held:.1%}" + ("" if given.all() else f" ({np.sum(~given)} none)"))
    print(f"{label:44}{len(value):6} runs   {', '.join(cells)}", flush=True)


def staircases(runs, trials, sigma=1.0, lapse=0.0, seed=0):
    """Stimuli of 3-down/1-up PEST staircases, and the evidence of an observer with μ = σ/2."""
    random, shape = np.random.default_rng(seed), (runs, trials)
    sides, sigma = random.choice([-1, 1], shape), np.broadcast_to(sigma, runs)[:, None]
    noise, attends = sigma * (random.normal(size=shape) - 0.5), random.random(shape) >= lapse
    noise = np.where(attends, noise, random.normal(size=shape))
    stimulus, settings = np.empty(shape), StaircaseSettings(start=4, max=16)
    for run in range(runs):
        staircase = Staircase(settings)
        for i, trial in enumerate(
            zip(*(a[run].tolist() for a in (sides, noise, attends)), strict=True)
        ):
            side, error, heeded = trial
            stimulus[run, i] = side * staircase.level
            correct = heeded * staircase.level + side * error > 0
            staircase.update(Observation(staircase.level, correct))
    return stimulus, attends * stimulus + noise


def thresholds():
    stimulus, evidence = staircases(5000, 100)
    response, percent = np.sign(evidence), np.round(100 * ndtr(np.abs(evidence)))
    for n in (100, 20):
        trials = stimulus[:, :n], response[:, :n]
        report(f"probit, {n} trials", fit_probit(*trials), mu=0.5, sigma=1)
        report(f"probit by ML, {n} trials", fit_probit(*trials, method="ml"), mu=0.5, sigma=1)
        report(f"csd, {n} trials", fit_csd(*trials, percent[:, :n]), mu=0.5, sigma=1, k=1)
    linear = np.round(np.minimum(50 + 14.43 * np.abs(evidence), 100))
    fit = fit_csd(stimulus, response, linear, confidence_function="linear")
    report("csd, linear, 100 trials", fit, mu=0.5, sigma=1, slope=0.1443)
    fit = fit_calibration(stimulus, response, percent)
    means = {name: fit[name].value.mean() for name in ("brier", "overconfidence")}
    report("calibration, 100 trials", fit, **means)
    rating = 1 + np.digitize(np.abs(evidence), [0.5, 1, 1.7])
    report(
        "metad, on the staircase, 100 trials", fit_metad(stimulus, response, rating, 4), m_ratio=1
    )
    fit = fit_metad(stimulus[:1000], response[:1000], rating[:1000], 4, method="bayes")
    report("metad, Bayesian, on the staircase", fit, m_ratio=1)

    for rate, assumed in ((0.05, 0), (0.05, 0.05), (0.05, None), (0, None)):
        stimulus, evidence = staircases(2000, 100, lapse=rate)
        trials = stimulus, np.sign(evidence)
        fit = (
            fit_probit(*trials) if assumed == 0 else fit_probit_with_lapses(*trials, lapse=assumed)
        )
        label = (
            f"{rate:.0%} lapses, lapse={assumed}: median σ {np.nanmedian(fit['sigma'].value):.2f}"
        )
        report(label, fit, mu=0.5, sigma=1)


def ratings():
    truth = {"d_prime": 1.5, "c": 0.2, "meta_d": 1.2, "m_ratio": 0.8}
    for trials in (200, 400):
        for criterion in ("absolute", "relative"):
            data = simulate_metad(
                trials, 1.5, 0.2, 0.8, data_sets=4000, criterion=criterion, seed=1
            )
            fit = fit_metad(*data, criterion=criterion)
            report(f"metad, {criterion}, {trials} trials", fit, **truth)
        data = simulate_metad(trials, 1.5, 0.2, 0.8, data_sets=2000, seed=2)
        fit = fit_metad(*data, method="bayes")
        report(f"metad, Bayesian, {trials} trials", fit, meta_d=1.2, m_ratio=0.8)
    report("ROC areas, 400 trials", fit, **{n: fit[n].value.mean() for n in ("auroc1", "auroc2")})
    hit, false_alarm = ndtr(0.55), ndtr(-0.95)
    hits, alarms = np.random.default_rng(3).binomial(100, [hit, false_alarm], (4000, 2)).T
    fit = fit_sdt(hits, 100 - hits, alarms, 100 - alarms)
    report("sdt, 200 trials", fit, d_prime=1.5, c=0.2, criterion=0.95, log_beta=0.3, hit_rate=hit)


def groups(runs=1000):
    """16 subjects in 2 conditions, whose logs differ by 0.3."""
    random, subject, shift = np.random.default_rng(4), np.repeat(range(16), 2), [-0.15, 0.15] * 16
    layout, found = Layout(subject, {"condition": ["a", "b"] * 16}), {"m_ratio": [], "sigma": []}
    for run in range(runs):
        logs = random.normal(0, 0.3, 16)[subject] + random.normal(shift, 0.15) - 0.2
        data = simulate_metad(200, 1.5, 0.1, np.exp(logs)[:, None], seed=run)
        found["m_ratio"].append(
            fit_metad(*data, layout=layout, method="group").summaries[0].parameters
        )
        stimulus, evidence = staircases(32, 100, np.exp(logs), seed=run)
        table = pd.DataFrame({"stimulus": stimulus.ravel(), "response": np.sign(evidence).ravel()})
        table = table.assign(subject=subject.repeat(100), condition=np.repeat(["a", "b"] * 16, 100))
        fits = fit_trials(table, ["probit"], options={"probit": {"method": "group"}})
        rows = fits[fits.subject == "all"].set_index("parameter")[["estimate", "lower", "upper"]]
        found["sigma"].append({name: row.to_numpy()[:, None] for name, row in rows.iterrows()})
    for name, fits in found.items():
        truths = {
            f"mean_log_{name}": -0.2,
            f"sd_log_{name}": 0.3,
            f"log_{name}[condition: b - a]": 0.3,
        }
        report(
            f"group model of {name}", {k: np.hstack([f[k] for f in fits]) for k in truths}, **truths
        )


if __name__ == "__main__":
    for part in sys.argv[1:] or ("thresholds", "ratings", "groups"):
        {"thresholds": thresholds, "ratings": ratings, "groups": groups}[part]()
