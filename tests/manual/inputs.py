"""Small generated stand-ins for the files that the manual's examples name."""

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

from tests.tables.samples import observer_table, session


def clark():
    trials = observer_table()
    return pd.DataFrame(
        {
            "Subj_idx": trials["subject"],
            "Task": "yaw",
            "Stimulus": (trials["stimulus"] > 0) + 1,
            "Response": (trials["response"] > 0) + 1,
            "Confidence": trials["confidence"],
            "Peak_Velocity": trials["stimulus"].abs(),
        }
    )


def study():
    trials = observer_table(subjects=6, trials=200)
    subject = trials["subject"]
    return trials.assign(
        stimulus=np.sign(trials["stimulus"]),
        condition=np.resize(["rested", "tired"], len(trials)),
        diagnosis=np.where(subject % 2, "patient", "control"),
        age=20 + subject**2,
    )


def tae():
    random, time_s = np.random.default_rng(0), np.tile(np.arange(1, 120, 3), 5)
    stimulus = random.uniform(44, 50, len(time_s))
    chance = expit(2 * (stimulus - 48 + 2 * np.exp(-0.04 * time_s)))
    response = np.where(random.random(len(time_s)) < chance, 1, -1)
    return pd.DataFrame({"stimulus": stimulus, "response": response, "time_s": time_s})


def anstrain():
    random = np.random.default_rng(0)
    log_ratio = random.uniform(0.05, 0.6, 200)
    correct = random.random(200) < ndtr(log_ratio / 0.3)
    return pd.DataFrame({"subID": "a", "ratio": log_ratio, "acc": correct.astype(int)})


def write_inputs(text, folder):
    """Write those that the text names."""
    tables = {"clark": clark, "study": study, "tae": tae, "anstrain": anstrain}
    for name, table in (tables | {"other": observer_table}).items():
        if f"{name}.csv" in text:
            table().to_csv(folder / f"{name}.csv", index=False)
    if "data/" in text:
        for seed, subject in enumerate(("P01", "P02", "P03")):
            path = folder / f"data/sub-{subject}/ses-01_yaw-threshold"
            session(path, seed, {"trials": 50}, subject=subject)
