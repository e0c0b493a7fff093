"""Tables B1 to B4 of Yi & Merfeld (2016), J Neurophysiol 115:1932, beside ours.

python benchmarks/papers/yi_merfeld.py [--runs 10000]
"""

import argparse

import pandas as pd

import limen

TRIALS = [20, 40, 60, 80, 100]
LINEAR = {"observer.confidence_function": "linear", "observer.slope": 0.1443}
OBSERVERS = {
    "k = 1": {},
    "k = 2": {"observer.k": 2},
    "linear ±0.1": LINEAR | {"observer.confidence_noise": 0.1},
    "linear ±0.05, linear fit": LINEAR
    | {"observer.confidence_noise": 0.05, "csd.confidence_function": "linear"},
}
# Mean and SD at each of TRIALS.
PUBLISHED = {
    ("k = 1", "csd", "sigma"): "0.926 .213 0.960 .163 0.973 .139 0.977 .121 0.983 .111",
    ("k = 1", "csd", "k"): "1.102 .234 1.045 .137 1.029 .107 1.021 .090 1.016 .079",
    ("k = 1", "csd", "mu"): "0.499 .255 0.494 .175 0.496 .143 0.497 .123 0.497 .111",
    ("k = 2", "csd", "sigma"): "0.946 .188 0.971 .144 0.980 .125 0.984 .111 0.987 .102",
    ("k = 2", "csd", "k"): "2.189 .389 2.089 .245 2.058 .194 2.043 .164 2.034 .146",
    ("k = 2", "csd", "mu"): "0.505 .237 0.500 .167 0.500 .137 0.500 .120 0.499 .107",
    ("linear ±0.1", "csd", "sigma"): "1.053 .279 1.041 .218 1.045 .189 1.050 .166 1.058 .153",
    ("linear ±0.1", "csd", "k"): "1.752 .464 1.814 .360 1.845 .308 1.859 .272 1.868 .248",
    ("linear ±0.1", "csd", "mu"): "0.486 .283 0.468 .193 0.469 .158 0.471 .136 0.473 .122",
    ("linear ±0.05, linear fit", "csd", "sigma"): (
        "0.955 .203 0.984 .156 0.995 .134 0.999 .119 1.003 .109"
    ),
    ("linear ±0.05, linear fit", "csd", "slope"): (
        "0.148 .022 0.148 .018 0.147 .015 0.147 .014 0.146 .013"
    ),
    ("linear ±0.05, linear fit", "csd", "mu"): (
        "0.503 .249 0.496 .173 0.498 .143 0.498 .124 0.497 .110"
    ),
    ("k = 1", "probit", "sigma"): "0.588 .484 0.841 .340 0.914 .257 0.944 .209 0.959 .179",
    ("k = 1", "probit", "mu"): "0.588 .529 0.514 .308 0.501 .232 0.498 .191 0.498 .166",
}
B4_COLUMNS = [
    *(("calibration", part) for part in ("brier", "reliability", "resolution", "uncertainty")),
    ("probit", "deviance"),
    ("csd", "deviance"),
]
PUBLISHED_B4 = {
    "k = 1": ".135 .019 .095 .015 .207 .015 .247 .004 79.3 8.0 764.6 37.4",
    "k = 2": ".141 .015 .091 .012 .198 .016 .247 .004 79.3 8.0 807.9 18.2",
    "linear ±0.1": ".152 .015 .093 .013 .188 .017 .247 .004 79.3 8.0 830.7 22.7",
    "linear ±0.05, linear fit": ".150 .014 .092 .013 .190 .017 .247 .004 79.3 8.0 788.0 21.7",
}
KEYS = ["observer", "model", "parameter", "n_trials"]


def pairs(text):
    numbers = list(map(float, text.split()))
    return zip(numbers[::2], numbers[1::2], strict=True)


def published():
    rows = [
        (*key, count, *pair)
        for key, text in PUBLISHED.items()
        for count, pair in zip(TRIALS, pairs(text), strict=True)
    ]
    rows += [
        (observer, *column, 100, *pair)
        for observer, text in PUBLISHED_B4.items()
        for column, pair in zip(B4_COLUMNS, pairs(text), strict=True)
    ]
    return pd.DataFrame(rows, columns=[*KEYS, "paper_mean", "paper_sd"])


def compare(runs, observers=OBSERVERS, **options):
    ours = pd.concat(
        limen.simulate(
            "yaw-threshold",
            runs,
            TRIALS,
            ["probit", "csd", "calibration"],
            overrides={"practice.trials": 0, "probit.method": "ml"} | OBSERVERS[name],
            **options,
        ).assign(observer=name)
        for name in observers
    )
    table = published().merge(ours[[*KEYS, "mean", "sd", "not_estimable"]])
    allowed = (0.02 * table.paper_mean).where(table.parameter == "k", 0.02)
    table["mean_error"] = (table["mean"] - table.paper_mean).abs() / allowed
    table["sd_error"] = (table.sd / table.paper_sd - 1).abs() / 0.08
    table.loc[~table.parameter.isin(["mu", "sigma", "k"]), ["mean_error", "sd_error"]] = None
    return table


def with_separated_runs_as_zero(table):
    """The binary σ row as it would be had an optimiser's last step been taken as an estimate."""
    row = table.query("model == 'probit' and parameter == 'sigma'")
    kept = 1 - row.not_estimable
    mean = kept * row["mean"]
    return row[[*KEYS, "paper_mean", "paper_sd"]].assign(
        mean=mean, sd=(kept * (row.sd**2 + row["mean"] ** 2) - mean**2) ** 0.5
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10_000)
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()
    table = compare(arguments.runs, jobs=arguments.jobs)
    print("The errors are in tolerances: 0.02 for a mean (2% for k), and 8% for an SD.")
    print(table.round(3).to_string(index=False))
    print("\nThe binary fit, with separated runs counted as σ = 0:")
    print(with_separated_runs_as_zero(table).round(3).to_string(index=False))


if __name__ == "__main__":
    main()
