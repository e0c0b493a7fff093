"""A simulated study, beside PsychoPy's StairHandler with scipy.optimize for each fit.

python benchmarks/simulate.py [--runs 10000] [--peer-runs 200]      (needs the `display` extra)

Both run 100-trial 3-down/1-up staircases and fit a probit and the CSD model at the trial counts of
Yi & Merfeld's tables or figures, on one core. The mean σ shows that they did the same job.
"""

import argparse
import subprocess
import sys
import time

import numpy as np
from psychopy.data import StairHandler
from scipy.optimize import minimize
from scipy.special import ndtr, ndtri
from threadpoolctl import threadpool_limits

import limen

JOBS = {"tables": range(20, 101, 20), "figures": range(15, 101, 5)}


def peer_session(generator):
    stairs = StairHandler(
        4, nReversals=3, nTrials=100, nUp=1, nDown=3, stepType="db", stepSizes=[6, 3, 1.5],
        minVal=0.02, maxVal=16, applyInitialRule=False, originPath=-1, autoLog=False,
    )  # fmt: skip
    rows = []
    for level in stairs:
        stimulus = level * generator.choice([-1, 1])
        evidence = generator.normal(stimulus) - 0.5
        rows.append((stimulus, np.sign(evidence), round(100 * ndtr(abs(evidence)))))
        stairs.addResponse(int(evidence * stimulus > 0))
    return np.array(rows[:100]).T


def peer_fits(stimulus, choice, percent):
    lower = ndtri(np.maximum(percent - 0.5, 50) / 100)
    upper = ndtri(np.minimum(percent + 0.5, 100) / 100)

    def probit(p):
        return -np.log(ndtr(choice * (stimulus - p[0]) / np.exp(p[1])) + 1e-300).sum()

    def csd(p):
        mean, k = choice * (stimulus - p[0]) / np.exp(p[1]), np.exp(p[2])
        return -np.log(ndtr(k * upper - mean) - ndtr(k * lower - mean) + 1e-300).sum()

    with np.errstate(all="ignore"):
        minimize(probit, [0, 0], method="L-BFGS-B")
        return np.exp(minimize(csd, [0, 0, 0], method="L-BFGS-B").x[1])


def peer(runs, counts):
    generator = np.random.default_rng(0)
    sessions = (peer_session(generator) for _ in range(runs))
    return np.mean([[peer_fits(*session[:, :n]) for n in counts][-1] for session in sessions])


def ours(runs, counts):
    overrides = {"practice.trials": 0}
    table = limen.simulate("yaw-threshold", runs, counts, "probit,csd", overrides=overrides, jobs=1)
    return table.query("model == 'csd' and parameter == 'sigma'")["mean"].iloc[-1]


def cost_ms(name, job, runs, counts):
    with threadpool_limits(1):
        job(2, counts)  # imports
        started_s = time.process_time()
        sigma = job(runs, counts)
    cost = 1000 * (time.process_time() - started_s) / runs
    print(f"  {name:6} {cost:6.2f} ms of CPU a session (mean σ {sigma:.3f}, {runs} runs)")
    return cost


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10_000)
    parser.add_argument("--peer-runs", type=int, default=200)
    arguments = parser.parse_args()
    for label, counts in JOBS.items():
        print(f"The {label}: fits at {len(counts)} trial counts")
        ours_ms = cost_ms("limen", ours, arguments.runs, counts)
        peer_ms = cost_ms("peer", peer, arguments.peer_runs, counts)
        print(f"  limen is {peer_ms / ours_ms:.1f} times faster")

    study = "simulate yaw-threshold --runs 10000 --at 20,40,60,80,100 --model probit,csd"
    started_s = time.perf_counter()
    subprocess.run([sys.executable, "-m", "limen", *study.split()], check=True, capture_output=True)
    print(f"limen {study}: {time.perf_counter() - started_s:.1f} s on all cores")


if __name__ == "__main__":
    main()
