"""Figures 3 and 4 of Piantadosi (2016), "Efficient estimation of Weber's W", as tables.

python benchmarks/papers/piantadosi.py [--subjects 1000] [--experiments 5000] [--out FIGURE.png]
"""

import argparse
import itertools
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import stats

from limen.analysis.models.weber import AT_CHANCE, LARGEST_W, fit_weber
from limen.experiments.population import Population
from limen.experiments.protocol import load_protocol
from limen.runner.study.runs import Design
from limen.runner.study.workers import batches, spread

TRIALS = 50
W_VALUES = 10  # 0.1 to 1; the paper's text does not give its range
PRIORS = ("flat", "inverse", "inverse-gamma", "exponential")
SUMMARIES = ("map", "mean", "median")
ML, MAP, MEAN = ("flat", "map"), ("inverse", "map"), ("inverse", "mean")
SUBJECTS_IN_AN_EXPERIMENT = 30


def estimate_batch(runs, estimators, seed):
    protocol = load_protocol("dots-weber", {"practice.trials": 0, "trials": TRIALS})
    design = Design(protocol, seed, Population({"w": f"grid:0.1:1:{W_VALUES}"}))
    trials = design.trial_table(runs)
    data = [trials[name].to_numpy().reshape(-1, TRIALS) for name in ("n1", "n2", "correct")]
    columns = {"truth": design.truths(runs).query("parameter == 'w'")["truth"].to_numpy()}
    for prior, summary in estimators:
        fit = fit_weber(*data, prior=prior, summary=summary)
        # limen reports a mode at the bound as not estimable; the paper's optimiser returns it.
        columns[f"{prior} {summary}"] = np.where(fit.note == AT_CHANCE, LARGEST_W, fit["w"].value)
    return pd.DataFrame(columns)


def estimates(count, estimators, seed, jobs):
    tasks = [partial(estimate_batch, runs, estimators, seed) for runs in batches(count, TRIALS)]
    return pd.concat(spread(tasks, jobs), ignore_index=True)


def recovery(subjects, estimators=None, jobs=None):
    """By estimator and true W: bias, variance, KL(true ‖ estimated) and its reverse."""
    estimators = estimators or list(itertools.product(PRIORS, SUMMARIES))
    table = estimates(subjects * W_VALUES, estimators, 0, jobs).melt("truth", var_name="estimator")
    ratio = table.value / table.truth
    table = table.assign(ratio=ratio, kl=np.log(ratio) + 0.5 / ratio**2 - 0.5, none=ratio.isna())
    table["kl_reversed"] = 0.5 * ratio**2 - np.log(ratio) - 0.5
    return table.groupby(["estimator", table.truth.round(2)], sort=False).agg(
        mean=("value", "mean"),
        ratio=("ratio", "mean"),
        variance=("value", "var"),
        kl=("kl", "mean"),
        kl_reversed=("kl_reversed", "mean"),
        not_estimable=("none", "mean"),
    )


def power(experiments, jobs=None):
    """How often a regression on a predictor of the true W is significant at p < 0.05."""
    generator = np.random.default_rng(0)
    table = estimates(experiments * SUBJECTS_IN_AN_EXPERIMENT, [ML, MAP, MEAN], 1, jobs)
    table = table.sample(frac=1, random_state=generator).fillna(0)  # no errors: the mode is 0
    truth = stats.zscore(table.pop("truth").to_numpy()).reshape(experiments, -1)
    noise = generator.normal(size=truth.shape)
    rows = {}
    for r2 in (0, 0.1, 0.2, 0.3, 0.5, 0.7):
        predictor = r2**0.5 * truth + (1 - r2) ** 0.5 * noise
        tests = {
            name: stats.pearsonr(predictor, values.to_numpy().reshape(truth.shape), axis=1)
            for name, values in table.items()
        }
        rows[r2] = {name: np.mean(test.pvalue < 0.05) for name, test in tests.items()}
    return pd.DataFrame(rows).rename_axis(columns="R²")


def draw(table):
    figure = Figure((11, 8), layout="constrained")
    grid = figure.subplots(len(PRIORS), 4, sharex=True, sharey="col")
    titles = {"mean": "Mean Ŵ", "ratio": "Ŵ / W", "variance": "Variance", "kl": "KL loss"}
    for prior, row in zip(PRIORS, grid, strict=True):
        for ax, (measure, title) in zip(row, titles.items(), strict=True):
            ax.plot(table.loc["flat map", measure], "k:", label="ML")
            for summary in SUMMARIES:
                ax.plot(table.loc[f"{prior} {summary}", measure], label=summary)
            ax.set(title=f"{title}, {prior} prior", xlabel="W" if prior == PRIORS[-1] else "")
    grid[0, 0].legend(frameon=False)
    return figure


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--subjects", type=int, default=1000, help="for each true W")
    parser.add_argument("--experiments", type=int, default=5000)
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--out")
    arguments = parser.parse_args()
    table = recovery(arguments.subjects, jobs=arguments.jobs)
    print(table.unstack().stack(level=0, future_stack=True).round(3).to_string())
    print("\nAveraged over W ('flat map' is ML):")
    print(table.groupby("estimator", sort=False).mean().round(4).to_string())
    if arguments.out:
        draw(table).savefig(arguments.out, dpi=80)
    print("\nPower:")
    print(power(arguments.experiments, arguments.jobs).round(3).to_string())


if __name__ == "__main__":
    main()
