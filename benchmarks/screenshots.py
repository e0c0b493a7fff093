"""Remake the pictures of the tablet and the console, from a dry run answered in Chromium.

python -m benchmarks.screenshots docs/images
"""

import io
import random
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from statistics import NormalDist

from PIL import Image
from playwright.sync_api import expect, sync_playwright

from limen.core.events import Presented
from limen.store.journal import read_journal
from tests.web.browser import LANDSCAPE, PORTRAIT, answer, button, launch, slider, spot
from tests.web.sessions import RunningCommand

SETTINGS = ["stimulus.frequency_hz=2", "selector.max=8", "practice.trials=4"]
SETTINGS += ["timing.gap_s=0", "timing.cue_s=0", "timing.feedback_s=0"]
TRIALS = 48


def save(page, path):
    picture = Image.open(io.BytesIO(page.screenshot(full_page=True))).convert("RGB")
    picture.quantize(128, Image.Quantize.MAXCOVERAGE, kmeans=1, dither=Image.Dither.NONE).save(
        path, optimize=True
    )


def answer_as_an_observer(tablet, folder, noise):
    expect(slider(tablet, "Left")).to_be_visible()
    journal = read_journal(next(Path(folder).rglob("journal.jsonl")))
    trial = next(event.trial for event in reversed(journal) if isinstance(event, Presented))
    felt = noise.gauss(trial.stimulus - 0.2, 1)
    answer(tablet, "Right" if felt > 0 else "Left", round(100 * NormalDist().cdf(abs(felt) / 1.2)))


def main(out):
    options = ["--dry-run", "--responder=tablet", "--seed=4", *(f"--set={s}" for s in SETTINGS)]
    with (
        tempfile.TemporaryDirectory() as folder,
        RunningCommand("run", "yaw-threshold", *options, cwd=folder) as run,
        sync_playwright() as playwright,
        closing(launch(playwright)) as browser,
    ):
        console = browser.new_page(viewport={"width": 1440, "height": 900})
        console.goto(run.url("Console"))
        tablet = browser.new_page(viewport=LANDSCAPE, has_touch=True)
        tablet.goto(run.url("Tablet"))
        noise = random.Random(2)
        for number in range(TRIALS):
            if number in (0, 4):
                button(tablet, "Start").tap()
            answer_as_an_observer(tablet, folder, noise)
            if number == 30:
                console.get_by_label("Note").fill("Helmet checked; feels fine")
                button(console, "Add note").click()
        tablet.touchscreen.tap(*spot(tablet, "Right", 0.68))
        save(tablet, out / "tablet.png")
        tablet.set_viewport_size(PORTRAIT)
        tablet.touchscreen.tap(*spot(tablet, "Left", 0.3))
        save(tablet, out / "tablet-portrait.png")
        expect(console.get_by_text(f"{TRIALS - 4} test trials")).to_be_visible()
        save(console, out / "console.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
