"""Meta-d′ beside metadpy (ML and Bayesian) and beside HMeta-d's group model in JAGS.

It needs `jags` on the path, a C compiler for PyMC, and about three minutes:

    uv run --with metadpy==0.1.2 --with pymc==5.28.5 --with arviz==0.23.4 \
        python benchmarks/metad.py [ml] [bayes] [group]

Times are CPU time with that of child processes, after a first call has imported and compiled.
"""

import logging
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from limen.analysis.metacognition.simulate import simulate_metad
from limen.analysis.models.metad import fit_metad_counts

# Counts are in the order of nR_S1 and nR_S2. Given the response, a stimulus's ratings are
# multinomial; JAGS normalises the cell probabilities, and takes precisions in place of SDs.
GROUP_MODEL = """
model {
  mean_log_m ~ dnorm(0, 1)
  raw_sd ~ dnorm(0, 1) T(0, )
  expansion ~ dunif(0, 1)
  sd_log_m <- expansion * raw_sd
  criterion_mean ~ dnorm(0, 0.01)
  criterion_sd ~ dnorm(0, 0.01) T(0, )
  for (i in 1:subjects) {
    offset[i] ~ dnorm(0, pow(raw_sd, -2))
    meta_d[i] <- d_prime[i] * exp(mean_log_m + expansion * offset[i])
    for (k in 1:(K - 1)) {
      left[i, k] ~ dnorm(-criterion_mean, pow(criterion_sd, -2)) T(, c[i])
      right[i, k] ~ dnorm(criterion_mean, pow(criterion_sd, -2)) T(c[i], )
    }
    cut[i, 1:(K - 1)] <- sort(left[i, ])
    cut[i, K] <- c[i]
    cut[i, (K + 1):(2 * K - 1)] <- sort(right[i, ])
    for (s in 1:2) {
      below[i, s, 1] <- 0
      below[i, s, 2 * K + 1] <- 1
      for (k in 1:(2 * K - 1)) { below[i, s, k + 1] <- phi(cut[i, k] - (s - 1.5) * meta_d[i]) }
      for (k in 1:(2 * K)) { p[i, s, k] <- max(below[i, s, k + 1] - below[i, s, k], 1e-9) }
      counts[i, s, 1:K] ~ dmulti(p[i, s, 1:K], totals[i, s, 1])
      counts[i, s, (K + 1):(2 * K)] ~ dmulti(p[i, s, (K + 1):(2 * K)], totals[i, s, 2])
    }
  }
}
"""
GROUP_SCRIPT = """
model in model.bug
data in data.R
compile, nchains(3)
initialize
adapt 1000
update 1000
monitor mean_log_m
monitor sd_log_m
update 10000
coda *
"""


def timed(work, repeats):
    """The median CPU time of the calls, and the last one's result."""
    seconds = []
    for _ in range(repeats):
        start = time.process_time() + sum(os.times()[2:4])
        result = work()
        seconds.append(time.process_time() + sum(os.times()[2:4]) - start)
    return np.median(seconds), result


def compare(job, ours, peer, theirs, repeats):
    ours()
    if repeats > 1:
        theirs()
    (our_time, our_result), (their_time, their_result) = timed(ours, 9), timed(theirs, repeats)
    print(f"{job}: {their_time / our_time:.0f} times as fast")
    print(f"  {'limen':9}{1e3 * our_time:10.1f} ms   {our_result}")
    print(f"  {peer:9}{1e3 * their_time:10.1f} ms   {their_result}", flush=True)


def one_subject(ratings):
    trials = simulate_metad(400, 1.5, 0.2, 0.8, np.linspace(0.3, 1.5, ratings - 1), seed=1)
    return [counts[0].astype(int) for counts in trials.counts()]


def ml():
    from metadpy.mle import metad

    for ratings in (4, 6):
        first, second = one_subject(ratings)

        def ours(first=first, second=second):
            fit = fit_metad_counts(first, second, criterion="relative")
            return f"meta-d′ {fit['meta_d'].value[0]:.4f}"

        def theirs(first=first, second=second, ratings=ratings):
            fit = metad(nR_S1=first, nR_S2=second, nRatings=ratings)
            return f"meta-d′ {fit.meta_d.item():.4f}"

        compare(f"ML, {ratings} ratings", ours, "metadpy", theirs, repeats=9)


def bayes():
    from metadpy.bayesian import hmetad

    logging.disable(logging.ERROR)
    first, second = one_subject(4)

    def ours():
        fit = fit_metad_counts(first, second, method="bayes")
        return f"meta-d′ {fit['meta_d'].value[0]:.3f} (SD {fit['meta_d_sd'].value[0]:.3f})"

    def theirs():
        _, trace = hmetad(nR_S1=first, nR_S2=second, nRatings=4, cores=1, progressbar=False)
        draws = trace.posterior["meta_d"].to_numpy()
        return f"meta-d′ {draws.mean():.3f} (SD {draws.std():.3f}), under its own priors"

    compare("Bayesian, 4 ratings", ours, "metadpy", theirs, repeats=2)


def group():
    random = np.random.default_rng(2)
    d_prime, c, log_m = random.normal([1.2, 0, -0.2], [0.2, 0.2, 0.3], (20, 1, 3)).transpose(
        2, 0, 1
    )
    first, second = simulate_metad(200, d_prime, c, np.exp(log_m), seed=3).counts()
    summary = "mean log M {:.3f} (SD {:.3f}), SD of log M {:.3f} (SD {:.3f})"

    def ours():
        fit = fit_metad_counts(first, second, method="group")
        names = [f"{part}_log_m_ratio{sd}" for part in ("mean", "sd") for sd in ("", "_sd")]
        return summary.format(*(fit[name].value[0] for name in names))

    def theirs():
        fit, counts = fit_metad_counts(first, second), np.stack([first, second], axis=1)
        mean, sd = jags(
            subjects=20,
            K=4,
            d_prime=fit["d_prime"].value,
            c=fit["c"].value,
            counts=counts,
            totals=counts.reshape(20, 2, 2, 4).sum(axis=3),
        )
        return summary.format(mean.mean(), mean.std(), sd.mean(), sd.std())

    compare("Group of 20, 3 x 10,000 draws in JAGS", ours, "JAGS", theirs, repeats=1)


def jags(**data):
    """The draws of the two monitored parameters."""

    def in_r(array):
        values = ", ".join(map(str, np.ravel(array, order="F")))
        shape = ", ".join(map(str, np.shape(array) or (1,)))
        return f"structure(c({values}), .Dim = c({shape}))"

    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "model.bug").write_text(GROUP_MODEL)
        (folder / "run.cmd").write_text(GROUP_SCRIPT)
        (folder / "data.R").write_text("".join(f'"{k}" <- {in_r(v)}\n' for k, v in data.items()))
        subprocess.run(["jags", "run.cmd"], cwd=folder, check=True, capture_output=True)
        chains = [np.loadtxt(path)[:, 1].reshape(2, -1) for path in folder.glob("CODAchain*")]
    return np.hstack(chains)


if __name__ == "__main__":
    jobs = sys.argv[1:] or ("ml", "bayes", "group")
    if "group" in jobs and not shutil.which("jags"):
        sys.exit("The group model's peer is missing. Install JAGS, as by `apt-get install jags`.")
    for job in jobs:
        {"ml": ml, "bayes": bayes, "group": group}[job]()
