"""Choosing a stimulus and updating the posterior, beside questplus on the same grid and answers.

    uv run --with questplus python benchmarks/min_entropy.py

questplus has no model of time, so it is handed each trial's table of likelihoods, free of charge.
limen's time includes that work. Times are CPU times on one thread.
"""

import argparse
import os
import resource
from statistics import median
from time import process_time

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import numpy as np

from limen.core.draws import Draws
from limen.experiments.protocol import load_protocol
from limen.experiments.selectors import Observation

GRIDS = {
    810: {},
    100_000: {
        "selector.grid.a.step": 4 / 49,
        "selector.grid.b.step": 2 / 39,
        "selector.grid.c.step": 0.09 / 49,
    },
}
TIMES_S = np.tile(1.0 + 3 * np.arange(40), 5).tolist()


def chance_of_positive(stimulus, a, b, c, time_s):
    return 0.05 + 0.9 / (1 + np.exp(-2 * (stimulus - a + b * np.exp(-c * time_s))))


def limen_session(protocol, rng):
    """Seconds a trial, and the trials. Onsets are a little late, as on a real screen."""
    spent_s, trials, draws = 0.0, [], Draws(0, "level", 1)
    selector = protocol.conditions["tilt"].selector.build(protocol.task("tilt"))
    lags_s, luck = rng.uniform(0, 0.008, 200).tolist(), rng.random(200).tolist()
    for planned_s, lag_s, draw in zip(TIMES_S, lags_s, luck, strict=True):
        start_s = process_time()
        level = selector.propose(planned_s, draws)
        spent_s += process_time() - start_s
        choice = 1 if draw < chance_of_positive(level, 48.2, 1.9, 0.043, planned_s) else -1
        trials.append(Observation(level, None, level, choice, None, planned_s + lag_s, planned_s))
        start_s = process_time()
        selector.update(trials[-1])
        spent_s += process_time() - start_s
    return spent_s / len(trials), trials, selector


def questplus_session(selector, trials):
    """Seconds a trial, and how many of its choices were limen's."""
    import questplus
    import xarray

    axes = {name: selector.posterior.grid.axes[name] for name in "abc"}
    coordinates = {"response": [1, -1], "x": list(selector.levels), **axes}

    def table(time_s):
        positive = chance_of_positive(*np.ix_(selector.levels, *axes.values()), time_s)
        return xarray.DataArray([positive, 1 - positive], coordinates)

    class Adaptation(questplus.QuestPlus):
        def _gen_likelihoods(self):
            return table(0)

    peer = Adaptation(
        stim_domain={"x": selector.levels},
        param_domain=axes,
        outcome_domain={"response": [1, -1]},
        func="adaptation",
        stim_scale="linear",
    )
    spent_s, same = [], 0
    for trial in trials:
        peer.likelihoods = table(trial.planned_time_s)
        start_s = process_time()
        same += peer.next_stim["x"] == trial.level
        choosing_s = process_time() - start_s
        peer.likelihoods = table(trial.time_s)
        start_s = process_time()
        peer.update(stim={"x": trial.level}, outcome={"response": trial.choice})
        spent_s.append(choosing_s + process_time() - start_s)
    return median(spent_s), same


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer-trials", type=int, default=20, help="on the large grid")
    peer_trials = {810: 200, 100_000: parser.parse_args().peer_trials}
    rng, ours = np.random.default_rng(1), {}
    for points, overrides in GRIDS.items():
        protocol = load_protocol("tilt-aftereffect", overrides | {"selector.first_between": None})
        sessions = [limen_session(protocol, rng) for _ in range(20 if points < 1000 else 3)]
        assert len(sessions[0][2].posterior.grid) == points
        ours[points] = sessions, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print("  points  first session  later ones  peak MB   questplus  ratio (first)  same choice")
    for points, (sessions, peak_mb) in ours.items():
        (first_s, trials, selector), later_s = sessions[0], median(s[0] for s in sessions[1:])
        peer_s, same = questplus_session(selector, trials[: peer_trials[points]])
        print(
            f"{points:8,} {1e3 * first_s:11.3f} ms {1e3 * later_s:8.3f} ms {peak_mb:8.0f} "
            f"{1e3 * peer_s:8.2f} ms {peer_s / later_s:6.0f} ({peer_s / first_s:5.0f}) "
            f"{same:8}/{peer_trials[points]}"
        )


if __name__ == "__main__":
    main()
