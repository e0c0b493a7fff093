"""From asking for a stop to the first braking frame at an emulated MOOG base, in a real session.

python -m benchmarks.stop_latency [--stops 10] [--interface legacy]

Each stop comes while a slow yaw is still speeding up, so the first frame with a smaller step than
the one before is the first that brakes. Chromium stamps the press. The baseline is the word "stop"
written to limen's input. The tablet's figure includes the 600 ms for which a finger must be held.
"""

import argparse
import random
import subprocess
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from tests.motion.conftest import QUICK, Lab
from tests.web.browser import Finger, button, launch
from tests.web.sessions import RunningCommand, eventually

SLOW = ("stimulus.frequency_hz=0.2", "selector.start=5", "selector.max=5")
STAMP = """addEventListener("pointerdown", (event) => {
  window.pressedMs = performance.timeOrigin + event.timeStamp;
}, true)"""
ROUNDING_RAD = 1e-7


def pressed_s(page):
    """On this process's clock, by way of the wall clock that both share."""
    return page.evaluate("pressedMs") / 1000 - time.time() + time.perf_counter()


def first_braking_s(frames, after_s):
    frames = [frame for frame in frames if frame.time_s > after_s - 0.1]
    steps = np.abs(np.diff([frame.commanded[5] for frame in frames]))
    return frames[np.flatnonzero(np.diff(steps) < -ROUNDING_RAD)[0] + 2].time_s


def main(stops, interface):
    with ExitStack() as stack:
        lab = Lab(Path(stack.enter_context(tempfile.TemporaryDirectory())), stack)
        lab.emulate(interface)
        options = ["--rig=rig.yaml", "--subject=X", "--responder=tablet"]
        options += [f"--set={each}" for each in (*QUICK, *SLOW)]
        run = RunningCommand(
            "run", "yaw-threshold", *options, cwd=lab.folder, stdin=subprocess.PIPE
        )
        stack.enter_context(run)
        browser = stack.enter_context(closing(launch(stack.enter_context(sync_playwright()))))
        console, tablet = browser.new_page(), browser.new_page(has_touch=True)
        for page, name in ((console, "Console"), (tablet, "Tablet")):
            page.add_init_script(STAMP)
            page.goto(run.url(name))
        button(console, "Engage").click()
        button(tablet, "Start").tap()
        finger = Finger(tablet)

        def press_the_button():
            button(console, "Stop").click()
            return pressed_s(console)

        def type_the_word():
            typed_s = time.perf_counter()
            print("stop", file=run.stdin, flush=True)
            return typed_s

        def hold_a_finger():
            finger.down((200, 200))
            tablet.get_by_text("Paused.").wait_for()
            finger.up()
            return pressed_s(tablet)

        ways = {
            "console's button": press_the_button,
            "terminal": type_the_word,
            "tablet": hold_a_finger,
        }
        print(f"{'ms to the first braking frame':30}{'median':>8}{'worst':>8}")
        for name, stop in ways.items():
            delays_ms = []
            while len(delays_ms) < stops:
                count = len(lab.events("finished"))
                eventually(lambda n=count: len(lab.events("presented")) > n)
                time.sleep(random.uniform(0.6, 0.8))
                asked_s = stop()
                button(console, "Resume").wait_for()
                delays_ms.append(1000 * (first_braking_s(lab.frames, asked_s) - asked_s))
                button(console, "Resume").click()
            print(f"{name:30}{np.median(delays_ms):8.1f}{max(delays_ms):8.1f}", flush=True)
        print("end", file=run.stdin, flush=True)
        run.finish()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stops", type=int, default=10)
    parser.add_argument("--interface", choices=["legacy", "current", "serial"], default="legacy")
    main(**vars(parser.parse_args()))
