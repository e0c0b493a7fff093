"""The real command, found by what it prints and answered in real Chromium."""

import signal
import socket
import subprocess
from contextlib import ExitStack
from urllib.parse import urlsplit

import pandas as pd
from playwright.sync_api import expect

from tests.motion.conftest import Lab
from tests.web.browser import Finger, answer, button, slider
from tests.web.sessions import QUICK, RunningCommand, eventually

SETTINGS = [f"--set={key}={value}" for key, value in (QUICK | {"trials": 6}).items()]
FOLDER = "data/sub-dryrun/ses-01_yaw-threshold"
TOUCHED = [("Left", 50), ("Right", 100), ("Right", 51), ("Left", 99), ("Left", 75), ("Right", 83)]


def rig_on(port, folder):
    rig = f"name: r\nplatform: {{driver: simulated}}\nresponder: {{driver: tablet, port: {port}}}"
    (folder / "rig.yaml").write_text(rig)
    return ["run", "yaw-threshold", "--rig=rig.yaml", "--dry-run", "--responder=tablet", *SETTINGS]


def test_what_was_touched_is_what_the_table_holds_across_a_crash(tmp_path, open_page):
    with socket.create_server(("127.0.0.1", 0)) as free:
        arguments = rig_on(free.getsockname()[1], tmp_path)
    with RunningCommand(*arguments, cwd=tmp_path) as run:
        urls = [run.url("Tablet"), run.url("Console")]
        assert any("█" in line for line in run.lines)
        tablet = open_page(urls[0])
        expect(tablet.get_by_text("After each turn")).to_be_visible()
        button(tablet, "Start").tap()
        for name, percent in TOUCHED[:3]:
            answer(tablet, name, percent)
        expect(slider(tablet, "Left")).to_be_visible()
        run.send_signal(signal.SIGKILL)

    with RunningCommand("resume", FOLDER, cwd=tmp_path) as run:
        urls += [run.url("Tablet"), run.url("Console")]
        expect(tablet.get_by_text("This link has expired")).to_be_visible()
        tablet.goto(urls[2])
        console = open_page(urls[3], touch=False)
        expect(console.get_by_text("3 of 6 trials")).to_be_visible()
        button(tablet, "Start").tap()
        for name, percent in TOUCHED[3:]:
            answer(tablet, name, percent)
        assert run.finish() == 0
        expect(tablet.get_by_text("That is all. Thank you.")).to_be_visible()
        expect(console.get_by_text("6 test trials")).to_be_visible()
        expect(tablet.get_by_text("No connection")).to_be_hidden()

    table = pd.read_csv(tmp_path / FOLDER / "trials.csv").query("status == 'answered'")
    sides = table.response.map({-1: "Left", 1: "Right"})
    assert list(zip(sides, table.confidence, strict=True)) == TOUCHED
    assert (table.response_time_s > 0).all()
    assert (table.confidence_time_s > table.response_time_s).all()
    kept = b"".join(path.read_bytes() for path in (tmp_path / FOLDER).iterdir())
    assert not any(urlsplit(url).path.strip("/").encode() in kept for url in urls)


def test_a_port_in_use_is_refused_and_leaves_no_session(tmp_path, limen_cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = limen_cli(*rig_on(taken.getsockname()[1], tmp_path), status=2)
    assert "responder.port" in done.stderr
    assert not (tmp_path / "data").exists()


def test_a_typed_session_has_a_console_too(tmp_path, open_page):
    arguments = "run", "yaw-threshold", "--dry-run", "--responder=keyboard", *SETTINGS
    with RunningCommand(*arguments, cwd=tmp_path, stdin=subprocess.PIPE) as run:
        console = open_page(run.url("Console"), touch=False)
        print("l 75", file=run.stdin, flush=True)
        expect(console.get_by_text("1 of 6 trials")).to_be_visible()
        assert not any(line.startswith("Tablet") for line in run.lines)
        run.kill()
        expect(console.get_by_role("alert")).to_contain_text("cannot stop anything")


def test_the_subject_can_stop_an_emulated_base_as_it_engages(tmp_path, open_page):
    with ExitStack() as stack:
        lab = Lab(tmp_path, stack)
        lab.emulate(rise_s=60)
        arguments = "run", "yaw-threshold", "--rig=rig.yaml", "--subject=X", "--responder=tablet"
        run = stack.enter_context(RunningCommand(*arguments, cwd=tmp_path))
        console, tablet = open_page(run.url("Console"), touch=False), open_page(run.url("Tablet"))
        button(console, "Engage").click()
        eventually(lambda: lab.frames and lab.frames[-1].phase == "standby")
        Finger(tablet).down((300, 300))
        expect(console.get_by_text("Paused: Stopped by the subject")).to_be_visible()
        expect(button(console, "Engage")).to_be_visible()
        eventually(lambda: "park" in lab.commands())
        expect(button(tablet, "Continue")).to_be_hidden()
        assert not lab.events("presented")
        assert "engaged" not in {each.phase for each in lab.frames}
