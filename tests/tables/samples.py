"""Trial tables and sessions to read."""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from limen.store.journal import read_journal
from tests.runner.bench import Bench


def observer_table(subjects=2, trials=80, seed=0, sigma=1.0):
    """A simulated observer's trials in limen's own columns, with confidence in steps of 5."""
    rng = np.random.default_rng(seed)
    size = subjects * trials
    stimulus = rng.choice([-1, 1], size) * rng.choice([0.25, 0.5, 1.5, 2.125], size)
    evidence = stimulus + sigma * rng.standard_normal(size) - 0.2
    return pd.DataFrame(
        {
            "subject": np.repeat(np.arange(1, subjects + 1), trials),
            "stimulus": stimulus,
            "response": np.where(evidence > 0, 1, -1),
            "confidence": 5 * np.rint(20 * ndtr(np.abs(evidence) / (1.5 * sigma))).astype(int),
        }
    )


def session(folder, seed=7, overrides=(), **started):
    """Run the real loop into `folder`, then change the first event's fields. Returns the events."""
    folder.mkdir(parents=True, exist_ok=True)
    Bench(folder, {"trials": 40} | dict(overrides), seed=seed).run()
    path = folder / "journal.jsonl"
    first = read_journal(path)[0].model_copy(update=started)
    rest = path.read_bytes().partition(b"\n")[2]
    path.write_bytes(first.model_dump_json().encode() + b"\n" + rest)
    return read_journal(path)


def value(fits, model, parameter, **key):
    rows = fits[(fits["model"] == model) & (fits["parameter"] == parameter)]
    for name, wanted in key.items():
        rows = rows[rows[name] == wanted]
    return rows["estimate"].item()
