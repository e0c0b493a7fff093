"""How often the 95% band holds α(t), for observers drawn between the points of the paper's grid.

    python benchmarks/adaptation_band.py

Each runs `tilt-aftereffect` through the real selector and observer.
"""

import argparse
from time import process_time

import numpy as np

from limen.analysis.adaptation.posterior import Trials
from limen.analysis.models.adaptation import AdaptationOptions, posterior_of
from limen.core.draws import Draws
from limen.experiments.observers.adaptation import AdaptingObserver
from limen.experiments.protocol import load_protocol
from limen.experiments.selectors import Observation

TIMES_S = 1.0 + 3 * np.arange(40)
FITS = {"default": {}, "slope=2": {"slope": 2}, "grid=paper": {"grid": "paper"}}


def session(protocol, observer, seed):
    selector = protocol.conditions["tilt"].selector.build(protocol.task("tilt"))
    rows = []
    for attempt, time_s in enumerate(np.tile(TIMES_S, 5).tolist()):
        level = selector.propose(time_s, Draws(seed, "level", attempt))
        choice, _ = observer.judge(None, level, time_s, Draws(seed, "observer", attempt))
        selector.update(Observation(level, None, level, choice, None, time_s, time_s))
        rows.append((level, choice, time_s, 1))
    return Trials(*np.transpose(rows))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--observers", type=int, default=500)
    parser.add_argument("--slope", type=float, default=2, help="the observers' true slope")
    parser.add_argument("--selector", default="min-entropy")
    given = parser.parse_args()
    protocol = load_protocol("tilt-aftereffect", {"selector.kind": given.selector})
    truths = np.random.default_rng(2020).uniform([46, 1, 0.01], [50, 3, 0.1], (given.observers, 3))
    results = {name: [] for name in FITS}
    for seed, (a, b, c) in enumerate(truths):
        trials = session(protocol, AdaptingObserver(a=a, b=b, c=c, slope=given.slope), seed)
        curve = a - b * np.exp(-c * TIMES_S)
        for name, options in FITS.items():
            start_s = process_time()
            posterior = posterior_of(trials, AdaptationOptions(**options))
            spent_s = process_time() - start_s
            band = posterior.band(TIMES_S)
            held = np.mean((band.lower <= curve) & (curve <= band.upper))
            error = np.abs(band.mean - curve).mean()
            results[name].append((held, np.mean(band.upper - band.lower), error, spent_s))
    print("fit          holds α(t)    width  mean error  CPU time")
    for name, rows in results.items():
        held, width, error, spent_s = np.mean(rows, axis=0)
        margin = np.std(rows, axis=0)[0] / len(rows) ** 0.5
        print(
            f"{name:11} {held:6.1%} ± {100 * margin:.1f} {width:7.2f}° {error:10.3f}° "
            f"{1e3 * spent_s:6.1f} ms"
        )


if __name__ == "__main__":
    main()
