"""Studies 1 and 2 of Chen, Engel & Wang (2020), with all their criteria.

python benchmarks/papers/chen.py [--study 1|2] [--replicates 10] [--out FIGURE.png]
"""

import argparse
import itertools
import time
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from limen.analysis.models.adaptation import AdaptationOptions, fit_adaptation
from limen.experiments.population import Population
from limen.experiments.protocol import load_protocol
from limen.runner.study.runs import Design
from limen.runner.study.workers import spread

METHODS = {"ME": "min-entropy", "MP": "match-probability", "UD": "up-down", "RM": "random"}
EVERYONE = {"a": "grid:46:50:9", "b": "grid:1:3:9", "c": "grid:0.01:0.1:10"}
POOL = np.arange(41, 55.1, 0.25)
TIMES_S = np.arange(1, 119)  # the same for every design, so that areas compare
PARAMETERS = ["a", "b", "c"]


def curves(points):
    a, b, c = points.T[:, :, None]
    return a - b * np.exp(-c * TIMES_S)


def replicate(method, per_block, population, runs, seed):
    """One row of criteria, how often each stimulus was used, and the mean error of α(t)."""
    overrides = {"selector.kind": METHODS[method], "trials": per_block, "repeats": 200 // per_block}
    design = Design(load_protocol("tilt-aftereffect", overrides), seed, Population(population))
    started_s = time.process_time()
    trials = design.trial_table(runs)
    trial_ms = 1000 * (time.process_time() - started_s) / len(trials)
    columns = (
        trials[name].to_numpy().reshape(-1, 200) for name in ("stimulus", "response", "time_s")
    )
    fit = fit_adaptation(*columns, options=AdaptationOptions(grid="paper"))
    estimates = np.transpose([fit[name].value for name in PARAMETERS])
    truths = design.truths(runs).pivot(index="run", columns="parameter", values="truth")
    truths = truths[PARAMETERS].to_numpy()
    errors, curve_errors = estimates - truths, curves(estimates) - curves(truths)
    row = {"area": np.trapezoid(np.abs(curve_errors), TIMES_S).mean(), "trial_ms": trial_ms}
    for name, error, truth in zip(PARAMETERS, errors.T, truths.T, strict=True):
        row |= {
            f"mse_{name}": np.mean(error**2),
            f"bias_{name}": error.mean(),
            f"relative_bias_{name}": np.mean(error / truth),
            f"se_{name}": fit[f"{name}_se"].value.mean(),
        }
    usage = (trials["stimulus"].to_numpy()[:, None] == POOL).sum(axis=0)
    return row | {"unused": (usage == 0).sum()}, usage, curve_errors.mean(axis=0)


def study_1(replicates, designs=(40, 20), methods=METHODS, runs=range(810), jobs=None):
    """The criteria, usage and mean error, each averaged over the replicates."""
    cases = list(itertools.product(designs, methods, range(replicates)))
    tasks = [partial(replicate, method, size, EVERYONE, runs, seed) for size, method, seed in cases]
    index = pd.MultiIndex.from_tuples(cases, names=["per_block", "method", "replicate"])
    return [
        pd.DataFrame(list(part), index).groupby(["per_block", "method"], sort=False).mean()
        for part in zip(*spread(tasks, jobs), strict=True)
    ]


def study_2(jobs=None):
    cases = list(itertools.product((1, 2, 3), (0.01, 0.04, 0.08), (20, 40, 50), ("ME", "UD", "RM")))
    tasks = []
    for point, (b, c, size, method) in enumerate(cases):
        fixed = {
            key: f"uniform:{value}:{value}" for key, value in {"a": 48, "b": b, "c": c}.items()
        }
        tasks.append(partial(replicate, method, size, fixed, range(100), seed=point // 9))
    index = pd.MultiIndex.from_tuples(cases, names=["b", "c", "per_block", "method"])
    return pd.DataFrame([row for row, _, _ in spread(tasks, jobs)], index)


def draw(usage, mean_error):
    figure = Figure((10, 5.5), layout="constrained")
    grid = figure.subplots(2, 2, sharey="row")
    for size, (above, below) in zip((40, 20), grid.T, strict=True):
        for method in METHODS:
            above.plot(POOL, usage.loc[size, method], label=method)
            below.plot(TIMES_S, mean_error.loc[size, method])
        above.set(title=f"{size} × {200 // size}", xlabel="Stimulus (deg)", ylabel="Times used")
        below.set(xlabel="Time (s)", ylabel="Mean error of α(t) (deg)")
    grid[0, 0].legend(frameon=False)
    return figure


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--study", type=int, choices=(1, 2), default=1)
    parser.add_argument("--replicates", type=int, default=10)
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--out", help="Study 1's figure of stimulus usage and mean error")
    arguments = parser.parse_args()
    pd.options.display.float_format = "{:.3g}".format
    if arguments.study == 2:
        table = study_2(arguments.jobs)
        print(table["area"].unstack(["method", "per_block"]).sort_index(axis=1).to_string())
        print(table.to_string())
        return
    criteria, usage, mean_error = study_1(arguments.replicates, jobs=arguments.jobs)
    print(criteria.T.to_string())
    for size in (40, 20):
        entropy, matching = usage.loc[size, "ME"], usage.loc[size, "MP"]
        often = POOL[entropy > 5000]
        print(
            f"{size} a block: ME and MP usage correlate {entropy.corr(matching):.3f}; "
            f"ME uses {often.min()} to {often.max()} over 5,000 times"
        )
    if arguments.out:
        draw(usage, mean_error).savefig(arguments.out, dpi=80)


if __name__ == "__main__":
    main()
