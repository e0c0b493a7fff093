"""The real PsychoPy on a virtual screen, answered by xdotool."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
from PIL import ImageGrab
from playwright.sync_api import sync_playwright

from limen.core.draws import Draws
from limen.experiments.protocol import load_protocol
from limen.hardware.rig import load_rig
from limen.hardware.vision.images import stimulus_patch
from limen.hardware.vision.scene import compose, stimulus_scene
from tests.vision.pixels import dot_areas, luminance, measure_grating
from tests.web import browser

pytestmark = pytest.mark.skipif(
    not (find_spec("psychopy") and shutil.which("Xvfb") and shutil.which("xdotool")),
    reason="needs the display extra, Xvfb and xdotool",
)

RIG = """
name: virtual
display:
  driver: psychopy
  size_px: [800, 600]
  width_cm: 25
  distance_cm: 57
  refresh_hz: 60
  gamma: 2.2
  photodiode: {corner: top-left, size_px: 20}
  vsync: false
responder: {driver: window}
"""
PX_PER_DEG = 800 / 25 * 57 * np.tan(np.radians(1))


@pytest.fixture(scope="module")
def xvfb(tmp_path_factory):
    """The environment of a program on a screen of our own."""
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "800x600x24", "-nolisten", "tcp"]
    quiet = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*command, "-noreset"], **quiet) as server:
        display = f":{int(server.stdout.readline())}"
        home = tmp_path_factory.mktemp("home")
        yield os.environ | {"DISPLAY": display, "HOME": str(home), "LP_NUM_THREADS": "1"}
        server.terminate()


class Subject:
    def __init__(self, environment, folder, process):
        self.environment, self.folder, self.process = environment, folder, process

    def do(self, *words):
        subprocess.run(["xdotool", *map(str, words)], env=self.environment, check=True)

    def until(self, is_wanted):
        """The first frame of which this is true."""
        deadline = time.monotonic() + 90
        while time.monotonic() < deadline and self.process.poll() is None:
            frame = np.asarray(ImageGrab.grab(xdisplay=self.environment["DISPLAY"]))[..., 1]
            if is_wanted(frame):
                return frame
            time.sleep(0.03)
        raise AssertionError((self.folder / "log").read_text())

    def start(self):
        self.until(lambda frame: frame[300, 5] > 0 and frame[530:550, 350:450].min() < 90)
        self.do("mousemove", 400, 100, "key", "space")

    def see_stimulus(self):
        return self.until(lambda frame: frame[5, 5] == 255)

    def see_prompt(self):
        return self.until(lambda frame: frame[455, 130] == 70)

    def trials(self):
        assert self.process.wait(120) == 0, (self.folder / "log").read_text()
        return pd.read_csv(next(self.folder.glob("data/*/*/trials.csv")))


@contextmanager
def session(environment, folder, protocol, settings, *options):
    (folder / "rig.yaml").write_text(RIG)
    command = [sys.executable, "-m", "limen", "run", protocol, "--rig", "rig.yaml"]
    command += ["--subject", "P1", "--seed", "5", *options]
    command += [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]
    with (folder / "log").open("w") as log:
        streams = {"stdin": subprocess.PIPE, "stdout": log, "stderr": log}
        with subprocess.Popen(command, cwd=folder, env=environment, **streams) as process:
            try:
                yield Subject(environment, folder, process)
            finally:
                process.kill()


def assert_grating(frame, orientation_deg, contrast):
    measured = measure_grating(luminance(frame, 2.2))
    assert measured[0] == pytest.approx(orientation_deg, abs=0.02)
    assert measured[1] * PX_PER_DEG == pytest.approx(2, rel=0.02)
    assert measured[2] == pytest.approx(contrast, rel=0.02)


def test_tilt_aftereffect(xvfb, tmp_path):
    settings = {"trials": 2, "repeats": 1, "stimulus.duration_s": 1, "stimulus.fixation_deg": 0}
    settings |= {"timing.period_s": 4, "timing.first_onset_s": 1.5}
    tests = []
    with session(xvfb, tmp_path, "tilt-aftereffect", settings) as subject:
        subject.start()
        adapter = subject.until(lambda frame: frame[200:220, 380:420].std() > 40)
        for key in ("Left", "Right"):
            tests.append(subject.see_stimulus())
            subject.see_prompt()
            subject.do("key", key)
        trials = subject.trials()
    assert_grating(adapter, 0, 0.9)
    for frame, orientation_deg in zip(tests, trials.stimulus, strict=True):
        assert_grating(frame, orientation_deg, 0.5)
    assert list(trials.response) == [-1, 1]
    assert list(trials.planned_time_s) == [1.5, 5.5]
    assert list(trials.frames) == [60, 60]
    assert trials.simulated.all()


def test_grating_metad_with_the_slider_by_keys_and_by_mouse(xvfb, tmp_path):
    settings = {"trials": 2, "practice.trials": 0, "confidence": "slider", "timing.gap_s": 0.3}
    settings |= {"stimulus.duration_s": 1.5, "selector.levels": [0.25], "stimulus.contrast": 0.05}
    with session(xvfb, tmp_path, "grating-metad", settings) as subject:
        subject.start()
        first = subject.see_stimulus()
        subject.do("key", "--delay", 1, "Left", 9, "Return")  # too early to count
        subject.see_prompt()
        subject.do("key", "Right", "Return", 7, 5, "Up", "Return")
        second = subject.see_stimulus()
        subject.see_prompt()
        for x, y in ((220, 468), (400 + 126, 534), (400, 468)):  # Left, 90%, confirm
            subject.do("mousemove", x, y, "click", 1)
        trials = subject.trials()
    assert list(zip(trials.response, trials.confidence, strict=True)) == [(1, 76), (-1, 90)]
    for frame, tilt_deg in zip((first, second), trials.stimulus, strict=True):
        assert_grating(frame, tilt_deg, 0.05)


def test_dots_weber(xvfb, tmp_path):
    settings = {"trials": 3, "practice.trials": 0, "timing.gap_s": 0.3, "selector.start": 30}
    frames = []
    with session(xvfb, tmp_path, "dots-weber", settings | {"stimulus.duration_s": 1}) as subject:
        subject.start()
        for _ in range(3):
            frames.append(subject.see_stimulus())
            black, white = map(len, dot_areas(frames[-1][30:]))
            subject.see_prompt()
            subject.do("key", "Left" if black > white else "Right")
        trials = subject.trials()
    counts = [list(map(len, dot_areas(frame[30:]))) for frame in frames]
    assert counts == trials[["n1", "n2"]].to_numpy().tolist()
    assert list(map(min, counts)) == [30, 30, 31]
    assert list(trials.correct) == [1, 1, 1]

    # What `limen preview` composes is what the window showed.
    monitor = load_rig(tmp_path / "rig.yaml").display
    dots = load_protocol("dots-weber").conditions["dots"].stimulus
    rng = np.random.default_rng(Draws(5, "image", 1).bits())
    patch, _ = stimulus_patch(monitor, dots, 30, np.sign(trials.stimulus[0]), rng)
    np.testing.assert_array_equal(frames[0], compose(monitor, stimulus_scene(monitor, dots, patch)))


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_tablet_answers_for_the_window(xvfb, tmp_path):
    settings = {"trials": 1, "practice.trials": 0, "confidence": "slider"}
    settings |= {"timing.gap_s": 0.5, "stimulus.duration_s": 1.5}
    with (
        session(xvfb, tmp_path, "grating-metad", settings, "--responder", "tablet") as subject,
        sync_playwright() as playwright,
        closing(browser.launch(playwright)) as chromium,
    ):
        subject.until(lambda _: "Console: " in (tmp_path / "log").read_text())
        page = chromium.new_page(has_touch=True, viewport=browser.LANDSCAPE)
        page.set_default_timeout(browser.TIMEOUT_MS)
        port_and_path = re.search(r"Tablet: http://[^:]+(\S+)", (tmp_path / "log").read_text())[1]
        page.goto(f"http://127.0.0.1{port_and_path}")
        browser.button(page, "Start").tap()
        frame = subject.see_stimulus()
        browser.answer(page, "Left", 80)
        trial = subject.trials().iloc[0]
    assert (trial.response, trial.confidence, trial.responder) == (-1, 80, "tablet")
    assert_grating(frame, trial.stimulus, 0.3)


def test_escape_ends_the_session_and_keeps_its_trials(xvfb, tmp_path):
    settings = {"practice.trials": 0, "timing.gap_s": 0.2}
    with session(xvfb, tmp_path, "grating-metad", settings) as subject:
        subject.start()
        subject.see_prompt()
        subject.do("key", "Right", 3, "Escape")
        assert subject.process.wait(120) == 1
    journal = next(tmp_path.glob("data/*/*/journal.jsonl")).read_text().splitlines()
    assert "Escape" in json.loads(journal[-1])["reason"]
    trials = pd.read_csv(next(tmp_path.glob("data/*/*/trials.csv")))
    assert (trials.response[0], trials.confidence[0]) == (1, 3)


def test_a_real_session_refuses_a_screen_at_another_rate(xvfb, tmp_path, limen_cli):
    rig = RIG.replace("  vsync: false\n", "").replace("refresh_hz: 60", "refresh_hz: 20")
    (tmp_path / "rig.yaml").write_text(rig)  # Xvfb never waits for a refresh
    arguments = "run", "dots-weber", "--rig", "rig.yaml", "--subject", "P1"
    assert "refresh rate measures" in limen_cli(*arguments, status=2, env=xvfb).stderr
    assert not list(tmp_path.glob("data/*/*"))
