"""The threshold fit beside psignifit, and the time to choose a stimulus. CPU time, one thread.

uv run --with psignifit python benchmarks/threshold_speed.py
"""

import time
import warnings

import numpy as np
import pandas as pd
import psignifit
from scipy.special import ndtr
from threadpoolctl import threadpool_limits

import limen
from limen.analysis.models.threshold import fit_threshold
from limen.core.draws import Draws
from limen.experiments.protocol import load_protocol
from limen.experiments.selectors import Observation

LEVELS = np.array([0.2, 0.5, 0.9, 2, 4, 7])


def answers(stimulus, generator):
    evidence = generator.normal(stimulus - 0.2)
    return stimulus, np.sign(evidence), np.rint(100 * ndtr(np.abs(evidence) / 1.5))


def milliseconds(job):
    start = time.process_time()
    job()
    return 1000 * (time.process_time() - start)


def median_ms(job, repeats):
    return np.median([milliseconds(job) for _ in range(repeats)])


def trial_times(generator):
    """Choosing, then taking in the answer and judging the stopping rule, over 100 trials."""
    protocol = load_protocol("yaw-quick")
    condition = protocol.conditions["yaw"]
    selector, times = condition.selector.build(protocol.task("yaw")), []
    for attempt in range(100):
        start = time.process_time()
        level = selector.propose(0, Draws(0, "level", attempt))
        chosen = time.process_time()
        stimulus, choice, percent = answers(level * generator.choice([-1, 1]), generator)
        selector.update(Observation(level, choice * stimulus > 0, stimulus, int(choice), percent))
        selector.has_met(condition.stop)
        times.append((chosen - start, time.process_time() - start))
    return 1000 * np.array(times)


def main():
    warnings.simplefilter("ignore")
    generator = np.random.default_rng(0)
    trials = answers(generator.choice([*LEVELS, *-LEVELS], 100), generator)
    table = pd.DataFrame(dict(zip(("stimulus", "response", "confidence"), trials, strict=True)))
    counts = (table.response > 0).groupby(table.stimulus).agg(["sum", "size"]).reset_index()
    peer = median_ms(
        lambda: psignifit.psignifit(counts.to_numpy(), experiment_type="equal asymptote"), 5
    )
    print(f"{'psignifit, 100 trials':44}{peer:9.1f} ms")
    for name, job in (
        ("fit_threshold", lambda: fit_threshold(*trials)),
        ("limen.fit", lambda: limen.fit(table, "threshold")),
    ):
        ours = median_ms(job, 31)
        print(f"{name + ', 100 trials':44}{ours:9.1f} ms  {peer / ours:.0f} times faster")
    for shape in ((1000, 100), (1, 2800), (1, 1_000_000)):
        many = answers(generator.normal(0, 1.5, shape), generator)
        each = milliseconds(lambda many=many: fit_threshold(*many)) / shape[0]
        print(f"{f'each of {shape[0]:,} runs of {shape[1]:,} levels':44}{each:9.1f} ms")
    for name, times in zip(
        ("choose", "choose, update and judge"), trial_times(generator).T, strict=True
    ):
        print(f"{name:44}{np.median(times):9.1f} ms  at most {times.max():.1f}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
