"""The three data sets of Lee (2008), "BayesSDT": limen's exact posteriors beside sampled ones.

python benchmarks/papers/lee.py [--out REPORT.html]

The paper shows densities and prints no numbers, so its own method stands in for them: draws from
its model, here by weighting draws from its priors on d and c by the binomial likelihood.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import ndtr
from scipy.stats import binom

import limen

# Hits, misses, false alarms, correct rejections.
DATA_SETS = {"many": (70, 30, 50, 50), "few": (7, 3, 5, 5), "perfect": (10, 0, 0, 10)}
CELLS = [(1, 1), (1, -1), (-1, 1), (-1, -1)]
COUNTS = pd.DataFrame(
    [
        (name, *cell, count)
        for name, counts in DATA_SETS.items()
        for cell, count in zip(CELLS, counts, strict=True)
    ],
    columns=["condition", "stimulus", "response", "count"],
)


def sampled(hits, misses, false_alarms, rejections, draws):
    generator = np.random.default_rng(0)
    d, c = generator.normal(0, [[2**0.5], [0.5**0.5]], (2, draws))
    h, f = ndtr(d / 2 - c), ndtr(-d / 2 - c)
    weights = binom.pmf(hits, hits + misses, h) * binom.pmf(
        false_alarms, false_alarms + rejections, f
    )
    values = {"d_prime": d, "c": c, "criterion": d / 2 + c, "log_beta": c * d}
    for name, value in (values | {"hit_rate": h, "false_alarm_rate": f}).items():
        yield name, np.average(value, weights=weights)
        yield f"{name}_sd", np.sqrt(np.cov(value, aweights=weights, ddof=0))


def compare(draws=4_000_000):
    table = limen.fit(COUNTS, "sdt").set_index(["condition", "parameter"])
    reference = {
        (name, parameter): value
        for name, counts in DATA_SETS.items()
        for parameter, value in sampled(*counts, draws)
    }
    return table[["estimate", "lower", "upper"]].assign(sampled=pd.Series(reference))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", help="a report with the paper's figure of overlaid densities")
    arguments = parser.parse_args()
    table = compare()
    print(table.round(4).to_string())
    print(f"Largest difference: {(table.estimate - table.sampled).abs().max():.4f}")
    if arguments.out:
        with tempfile.TemporaryDirectory() as folder:
            COUNTS.to_csv(counts := Path(folder, "lee.csv"), index=False)
            report = ["report", counts, "--model", "sdt", "--out", arguments.out]
            subprocess.run([sys.executable, "-m", "limen", *report], check=True)


if __name__ == "__main__":
    main()
