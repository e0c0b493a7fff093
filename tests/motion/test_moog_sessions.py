"""The real command, its streaming process and the emulator, on the real clock."""

import os
import signal

import pandas as pd
import psutil
import pytest

from tests.motion.bench import INTERFACES, assert_within_limits
from tests.motion.conftest import wait_for

# Slow enough that a signal sent once it is seen to move lands in mid-motion.
LONG_MOTION = ("stimulus.frequency_hz=0.25", "selector.start=8", "selector.max=8")


def statuses(lab):
    return pd.read_csv(lab.session / "trials.csv")["status"].tolist()


def start_moving(lab, *overrides):
    runner = lab.start(*lab.run_arguments("trials=1", *overrides))
    runner.stdin.write("engage\n")
    lab.await_motion()
    return runner


def stream_of(runner):
    children = psutil.Process(runner.pid).children()
    return next(child for child in children if "streamer" in child.cmdline()[-1])


def assert_braked_and_parked(lab):
    wait_for(lambda: lab.emulator.base.phase == "idle")
    assert max(abs(frame.commanded[5]) for frame in lab.frames) < 0.27  # short of its 16 degrees
    assert not lab.emulator.base.faults
    assert_within_limits(lab.frames, lab.settings)


@pytest.mark.parametrize("interface", INTERFACES)
def test_a_whole_session(lab, limen_cli, interface):
    lab.emulate(interface, neutral_height_m=0.1 if interface == "serial" else 0.22)
    limen_cli(*lab.run_arguments("trials=2", "selector.max=8"), stdin="engage\n")
    table = pd.read_csv(lab.session / "trials.csv")
    assert table["status"].tolist() == ["answered"] * 2
    assert table["simulated"].all() and set(table["stimulus_source"]) == {"measured"}
    assert (table["stimulus"] / table["commanded"]).between(0.6, 1.1).all()
    assert set(lab.events("finished")[0]["delivery"]["traces"]) >= {"commanded_deg", "measured_deg"}
    engaged = [frame for frame in lab.frames if frame.phase == "engaged"]
    assert engaged[-1].commanded[5] == pytest.approx(table["commanded"].sum() / 114.59, abs=1e-4)
    assert lab.emulator.base.phase == "idle" and not lab.emulator.base.faults
    assert_within_limits(lab.frames, lab.settings)


def test_each_fault_interrupts_its_trial_and_waits_for_the_operator(lab):
    emulator = lab.emulate()
    runner = lab.start(*lab.run_arguments("trials=1", "selector.start=8"))
    faults = {"estop": "e-stop", "fault": "amplifier", "malformed": "malformed", "stuck": "strayed"}
    faults["silence"] = "lost"
    for count, (injection, message) in enumerate(faults.items(), 1):
        runner.stdin.write("engage\n")
        lab.await_motion()
        since = len(lab.frames)
        emulator.inject(injection)
        wait_for(lambda count=count: lab.stderr.count("[fault]") == count)
        assert message in lab.events("fault")[-1]["message"]
        emulator.inject("clear")
        wait_for(lambda: emulator.base.phase != "engaged" and abs(emulator.base.actual[2]) < 0.01)
        assert not lab.commands(since) & {"start", "reset"}
    runner.stdin.write("end\n")
    assert runner.wait(60) == 0
    assert statuses(lab) == ["interrupted"] * len(faults)
    assert_within_limits(lab.frames, lab.settings)


def test_a_killed_runner_is_parked_and_a_resume_waits_for_that(lab):
    emulator = lab.emulate(rise_s=2)
    runner = start_moving(lab)
    old_stream = stream_of(runner)
    since = len(lab.frames)
    os.killpg(runner.pid, signal.SIGKILL)
    runner.wait()
    resumed = lab.start("resume", lab.session)
    wait_for(
        lambda: "[disengaged]" in lab.stderr.rpartition("Session:")[2] and lab.events("resumed")
    )
    assert not old_stream.is_running() or old_stream.status() == psutil.STATUS_ZOMBIE
    assert emulator.base.phase == "idle" and "start" not in lab.commands(since)
    greetings = [frame.phase for frame in lab.frames[since:] if frame.command == "dof mode"]
    assert set(greetings) == {"idle"}  # the new stream sent nothing while the old one parked
    resumed.stdin.write("engage\n")
    assert resumed.wait(90) == 0
    assert statuses(lab) == ["interrupted", "answered"]
    assert_within_limits(lab.frames, lab.settings)


@pytest.mark.parametrize("name", ["SIGINT", "SIGHUP"])
def test_a_signal_to_the_runners_group_ends_in_order(lab, name):
    lab.emulate()
    runner = start_moving(lab, *LONG_MOTION)
    os.killpg(runner.pid, signal.Signals[name])
    assert runner.wait(60) == 0
    assert_braked_and_parked(lab)
    assert statuses(lab) == ["interrupted"]


def test_a_hung_runner_is_parked_and_a_second_session_is_refused(lab, limen_cli):
    lab.emulate(heartbeat_s=1.5)
    runner = start_moving(lab, *LONG_MOTION)
    runner.send_signal(signal.SIGSTOP)
    assert "Another limen" in limen_cli(*lab.run_arguments(), status=1).stderr
    assert_braked_and_parked(lab)
    runner.send_signal(signal.SIGCONT)
    wait_for(lambda: lab.events("fault"))
    assert "hung" in lab.events("fault")[0]["message"]


def test_after_the_stream_is_killed_engage_starts_from_the_reported_pose(lab):
    lab.emulate(timeout_s=600)  # a base that holds its position
    runner = start_moving(lab)
    stream_of(runner).kill()
    wait_for(lambda: "[fault]" in lab.stderr)
    wait_for(lambda: abs(lab.emulator.base.actual[5] - lab.frames[-1].commanded[5]) < 1e-6)
    since, stranded = len(lab.frames), lab.frames[-1].commanded
    runner.stdin.write("engage\n")
    assert runner.wait(60) == 0
    set_points = [frame for frame in lab.frames[since:] if frame.command != "dof mode"]
    assert set_points[0].commanded == pytest.approx(stranded, abs=1e-5)
    assert_within_limits(set_points, lab.settings)
    assert statuses(lab) == ["interrupted", "answered"]


@pytest.mark.parametrize("is_cut", [False, True])
def test_an_end_after_the_stream_is_killed_parks_the_base_or_says_that_it_could_not(lab, is_cut):
    lab.emulate(timeout_s=600)
    runner = start_moving(lab)
    stream_of(runner).kill()
    wait_for(lambda: "[fault]" in lab.stderr)
    if is_cut:
        lab.emulator.inject("cut")
    runner.stdin.write("end\n")
    assert runner.wait(60) == 0
    assert lab.emulator.base.phase == ("engaged" if is_cut else "idle")
    assert ("not seen to park" in lab.stderr) == is_cut
