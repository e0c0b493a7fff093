"""One long real-time session, watching the memory of each limen process.

python -m benchmarks.soak [--minutes 60] [--interface legacy]

The bundled yaw-threshold runs at its own pace on an emulated MOOG base, with the online fits on.
Chromium answers as the tablet, by the motion that the base made, and has the console open too.
After a fault the platform is engaged again.
"""

import argparse
import random
import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import numpy as np
import psutil
from playwright.sync_api import Error, sync_playwright

from tests.motion.bench import assert_within_limits
from tests.motion.conftest import Lab
from tests.web.browser import answer, button, launch, slider
from tests.web.sessions import RunningCommand

WARM_AFTER_TRIALS = 20  # by then each model has been imported and fitted
NOISE_RAD = 0.008


def resident_mb(runner):
    processes = {"runner": runner} | {
        name: child
        for child in runner.children()
        for name, module in (("stream", "streamer"), ("fit worker", "online_fits"))
        if module in " ".join(child.cmdline())
    }
    return {name: process.memory_info().rss / 1e6 for name, process in processes.items()}


def answer_by_feel(tablet, lab, chance):
    turn_rad = (
        lab.frames[-1].commanded[5] - lab.frames[-lab.settings.codec().rate_hz * 2].commanded[5]
    )
    felt = turn_rad / NOISE_RAD + chance.gauss(0, 1)
    answer(tablet, "Right" if felt > 0 else "Left", min(100, 50 + round(25 * abs(felt))))


def report(lab, samples, minutes):
    statuses = Counter(event["status"] for event in lab.events("finished"))
    print(f"{minutes:g} minutes, {len(lab.frames):,} frames; trials: {dict(statuses)}")
    print(f"Faults: {dict(Counter(event['message'] for event in lab.events('fault')))}")
    print(f"Holds: {dict(Counter(event['reason'] for event in lab.events('paused')))}")
    print(f"{'resident MB':14}{'start':>8}{'end':>8}{'peak':>8}{'kB a trial':>12}")
    for name, series in samples.items():
        trials, sizes_mb = np.array(series).T
        growth_kb = 1000 * np.polyfit(trials, sizes_mb, 1)[0]
        print(
            f"{name:14}{sizes_mb[0]:8.1f}{sizes_mb[-1]:8.1f}{max(sizes_mb):8.1f}{growth_kb:12.1f}"
        )


def main(minutes, interface):
    with ExitStack() as stack:
        lab = Lab(Path(stack.enter_context(tempfile.TemporaryDirectory())), stack)
        lab.emulate(interface, rise_s=3)
        options = "--rig=rig.yaml", "--subject=X", "--responder=tablet", "--set=trials=2000"
        run = RunningCommand(
            "run", "yaw-threshold", *options, cwd=lab.folder, stdin=subprocess.PIPE
        )
        stack.enter_context(run)
        browser = stack.enter_context(closing(launch(stack.enter_context(sync_playwright()))))
        console, tablet = browser.new_page(), browser.new_page(has_touch=True)
        console.goto(run.url("Console"))
        tablet.goto(run.url("Tablet"))
        samples, chance, trials = defaultdict(list), random.Random(1), 0
        end_s = time.monotonic() + 60 * minutes
        while time.monotonic() < end_s and run.poll() is None:
            with suppress(Error):  # a fault may take a control away as it is touched
                if slider(tablet, "Left").is_visible():
                    answer_by_feel(tablet, lab, chance)
                    trials += 1
                    if trials >= WARM_AFTER_TRIALS:
                        for name, size_mb in resident_mb(psutil.Process(run.pid)).items():
                            samples[name].append((trials, size_mb))
                for page, name in ((console, "Engage"), (tablet, "Start")):
                    if button(page, name).is_visible() and button(page, name).is_enabled():
                        button(page, name).click()
            tablet.wait_for_timeout(400)
        print("end", file=run.stdin, flush=True)
        status = run.finish()
        report(lab, samples, minutes)
        assert_within_limits(lab.frames, lab.settings)
        print(f"Exit status {status}, {trials} answers confirmed, every frame within the limits.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--interface", choices=["legacy", "current", "serial"], default="legacy")
    main(**vars(parser.parse_args()))
