"""A simulated study, beside PsychoPy's StairHandler with scipy.optimize for each fit.

python benchmarks/simulate.py [--runs 10000] [--peer-runs 200]      (needs the `display` extra)

Both run 100-trial 3-down/1-up staircases and fit a probit and the CSD model at the trial counts of
Yi & Merfeld's tables or figures, on one core. The mean σ shows that they did the same job.
"""

import argparse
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


def cost_ms(job, runs, counts):
    """CPU time a session, and the mean σ."""
    started_s = time.process_time()
    sigma = job(runs, counts)
    return 1000 * (time.process_time() - started_s) / runs, sigma


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10_000)
    parser.add_argument("--peer-runs", type=int, default=200)
    arguments = parser.parse_args()
    sizes = {ours: arguments.runs, peer: arguments.peer_runs}
    for job in sizes:
        job(2, JOBS["tables"])  # imports
    for label, counts in JOBS.items():
        # They take turns, so that both meet the same machine.
        rounds = [[cost_ms(job, runs, counts) for job, runs in sizes.items()] for _ in range(3)]
        (ours_ms, our_sigma), (peer_ms, peer_sigma) = np.median(rounds, axis=0)
        print(f"The {label}, at {len(counts)} trial counts: {peer_ms / ours_ms:.1f} times as fast")
        print(f"  limen {ours_ms:6.2f} ms of CPU a session, mean σ {our_sigma:.3f}")
        print(f"  peer  {peer_ms:6.2f} ms of CPU a session, mean σ {peer_sigma:.3f}", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
