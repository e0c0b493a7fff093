"""CPU time of `limen fit` and `limen report`, beside the libraries that any such tool must load.

python benchmarks/refitting.py [--rows 1000000] [--sessions 1000]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import ndtr

LIMEN = ("-m", "limen")


def cpu_s(*arguments: object, repeats: int = 1) -> float:
    """The least CPU time that Python takes with these arguments."""
    times = []
    for _ in range(repeats):
        before = os.times()
        subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)
        times.append(sum(os.times()[2:4]) - sum(before[2:4]))
    return min(times)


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--sessions", type=int, default=1000)
    options = parser.parse_args()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"

    def show(task: str, *arguments: object, repeats: int = 1) -> None:
        print(f"{task:<52}{cpu_s(*arguments, repeats=repeats):6.2f} s", flush=True)

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        cpu_s(*LIMEN, "run", "yaw-threshold", "--dry-run", "--seed", 1, "--data", folder / "one")
        journal, page = next(folder.rglob("journal.jsonl")), folder / "report.html"
        show("import pandas, scipy.special", "-c", "import pandas, scipy.special", repeats=5)
        show("fit: one session", *LIMEN, "fit", journal.parent, repeats=5)
        show("report: one session", *LIMEN, "report", journal.parent, "--out", page, repeats=3)
        for rows in (options.rows // 10, options.rows):
            write_table(table := folder / "table.csv", rows)
            show(f"fit: {rows:,} rows, probit", *LIMEN, "fit", table, "--model", "probit")
            show(f"fit: {rows:,} rows, every model", *LIMEN, "fit", table)
        for sessions in (options.sessions // 10, options.sessions):
            write_sessions(many := folder / str(sessions), journal, sessions)
            show(f"fit: {sessions:,} sessions", *LIMEN, "fit", many)
            show(f"report: {sessions:,} sessions", *LIMEN, "report", many, "--out", page)


if __name__ == "__main__":
    main()
