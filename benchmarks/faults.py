"""Inject faults into whole sessions, and check the journal, the frames and the processes.

python -m benchmarks.faults [--faults 1000] [--seed 1] [--at-once 4] [--minutes 60]

Linux only. The seed fixes the faults, their sizes and their delays; the scheduler does the rest.
"""

import argparse
import random
import shutil
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.fault_campaign.campaign import run_campaign
from benchmarks.fault_campaign.injections import FAULTS
from tests.motion.bench import INTERFACES


def main(faults, seed, at_once, trials, minutes):
    start_s, root = time.monotonic(), Path(tempfile.mkdtemp(prefix="limen-faults-")).resolve()
    shares = [fault.share for fault in FAULTS.values()]
    names = random.Random(seed).choices(list(FAULTS), shares, k=faults)
    with ProcessPoolExecutor(at_once) as pool:
        jobs = []
        for lane in range(at_once):
            (folder := root / str(lane)).mkdir()
            arguments = names[lane::at_once], 1000 * seed + 100 * lane, folder, INTERFACES
            jobs.append(pool.submit(run_campaign, *arguments, trials, minutes))
        tallies = [job.result() for job in jobs]
    struck = sum((tally.faults for tally in tallies), Counter())
    counts = sum((tally.counts for tally in tallies), Counter())
    failures = [failure for tally in tallies for failure in tally.failures]
    rows = {name: struck[name] for name in FAULTS} | {"faults in all": struck.total()} | counts
    for name, count in (rows | {"sessions that failed a check": len(failures)}).items():
        print(f"{count:10,}  {name}")
    step_deg = max((step for tally in tallies for step in tally.steps_deg), default=0)
    print(f"The largest step was {step_deg:.2f} deg. {(time.monotonic() - start_s) / 60:.1f} min.")
    if failures:
        sys.exit(f"The failed sessions are kept in {root}.")
    shutil.rmtree(root)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--at-once", type=int, default=4, help="sessions")
    parser.add_argument("--trials", type=int, default=15, help="in each session")
    parser.add_argument("--minutes", type=float, default=40, help="after which no fault is dealt")
    main(**vars(parser.parse_args()))
