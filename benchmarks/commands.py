"""Wall time and peak memory of each command, start-up included, at its usual size and ten times it.

python -m benchmarks.commands [starting] [running] [sessions] [tables]

The baselines import the libraries that any such tool needs. The peer for a table is a script that
reads it with pandas and fits each subject with statsmodels.
"""

import json
import shlex
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import ndtr

SESSION = "sub-dryrun/ses-01_yaw-threshold"
PEER = """
import sys, numpy, pandas
from statsmodels.discrete.discrete_model import Probit
for subject, own in pandas.read_csv(sys.argv[1]).groupby("Subj_idx"):
    design = numpy.vander((2 * own.Stimulus - 3) * own.magnitude, 2)
    fit = Probit(own.Response.to_numpy() == 2, design).fit(disp=False)
    print(subject, fit.params, fit.conf_int())
"""
# A child inherits its parent's peak memory, so a small one must start the command.
METER = """
import os, subprocess, sys, time
started_s = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(time.perf_counter() - started_s, usage.ru_maxrss / 1024)
sys.exit(status != 0)
"""


def python(label, *arguments, repeats=3):
    """Prints the median of each figure."""
    figures = []
    for _ in range(repeats):
        command = [sys.executable, "-Sc", METER, sys.executable, *arguments]
        done = subprocess.run(command, capture_output=True, text=True)
        assert not done.returncode, done.stderr
        figures.append([float(figure) for figure in done.stdout.split()])
    wall_s, peak_mb = np.median(figures, axis=0)
    print(f"{label:76}{wall_s:7.2f} s{peak_mb:6.0f} MB", flush=True)


def limen(line, repeats=3):
    python(f"limen {line}", "-m", "limen", *shlex.split(line), repeats=repeats)


def imports(names):
    python(f"baseline: import {names}", "-c", f"import {names}", repeats=7)


def write_table(path: Path, rows: int) -> None:
    """In the Confidence Database's layout, with 1,000 trials a subject."""
    random = np.random.default_rng(0)
    side, magnitude = random.choice([-1, 1], rows), random.choice([0.2, 0.5, 1, 2], rows)
    evidence = side * magnitude + random.standard_normal(rows)
    table = {
        "Subj_idx": np.arange(rows) // 1000,
        "Stimulus": (side > 0) + 1,
        "Response": (evidence > 0) + 1,
        "Confidence": np.rint(100 * ndtr(np.abs(evidence))),
        "RT_dec": random.gamma(4, 0.2, rows).round(5),
        "magnitude": magnitude,
    }
    pd.DataFrame(table).to_csv(path, index=False)


def write_sessions(folder: Path, journal: Path, sessions: int) -> None:
    """Copies of one session, each under another subject's id."""
    first, _, rest = journal.read_text("utf-8").partition("\n")
    for number in range(sessions):
        (folder / str(number)).mkdir(parents=True)
        started = json.dumps(json.loads(first) | {"subject": f"S{number}"})
        (folder / str(number) / journal.name).write_text(f"{started}\n{rest}", "utf-8")


def starting():
    imports("typer")
    limen("--help", repeats=7)
    limen("init")
    limen("check yaw-threshold")
    limen("check vestibular-battery")
    limen("preview yaw-threshold --stimulus 4 --out motion.png")
    limen("preview dots-weber --stimulus 40 --out dots.png")


def running():
    imports("pandas, scipy.special, matplotlib.figure")
    for protocol in ("yaw-threshold", "yaw-quick", "vestibular-battery", "tilt-aftereffect"):
        limen(f"run {protocol} --dry-run --seed 1")
    for trials in (200, 2000):
        limen(f"run yaw-threshold --dry-run --seed 1 --set trials={trials} --data {trials}")
        limen(f"resume {trials}/{SESSION}")
        limen(f"fit {trials}/{SESSION}")
    for runs in (1000, 10_000):
        for models in ("", " --model probit,csd"):
            limen(f"simulate yaw-threshold --runs {runs}{models}", repeats=1)


def sessions():
    limen("run yaw-threshold --dry-run --seed 1 --data 1", repeats=1)
    imports("pandas, scipy.special")
    limen("fit 1", repeats=7)
    for count in (100, 1000):
        write_sessions(Path(str(count)), Path("1", SESSION, "journal.jsonl"), count)
        limen(f"fit {count}")
    for count in (1, 100, 1000):
        limen(f"report {count} --out report.html", repeats=1)
        limen(f"export {count} --bids bids-{count}", repeats=1)
        limen(f"priors {count}", repeats=1)


def tables():
    for rows in (1000, 100_000, 1_000_000):
        write_table(Path(table := f"{rows}-rows.csv"), rows)
        python(f"peer: pandas and statsmodels on {table}", "-c", PEER, table)
        limen(f"fit {table} --model probit")
        limen(f"fit {table}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (starting, running, sessions, tables)}
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        for name in sys.argv[1:] or parts:
            parts[name]()
