"""The state machine against the emulated base, on a fake clock."""

from contextlib import suppress
from itertools import groupby

import numpy as np
import pytest

from limen.core.errors import DeviceFault, Interrupted
from limen.hardware.motion import NEUTRAL, trajectories
from tests.motion.bench import INTERFACES, Bench, assert_within_limits, moog
from tests.motion.helpers import motion, trial

OFF_CENTRE = [0.02, -0.08, -0.2, 0.05, 0, 0.15]
RESTARTING = {"start", "engage", "reset"}


def rig(interface, **keys):
    """The fast interface is slowed and the serial rise shortened, to save time."""
    quick = {"current": {"rate_hz": 200}, "serial": {"neutral_height_m": 0.15}}
    return moog(interface, **(quick.get(interface, {}) | keys))


def engaged(settings, **options):
    bench = Bench(settings, **options)
    platform = bench.presenter(yaw=motion(), roll=motion("roll"))
    platform.engage(bench)
    return bench, platform


def sequence(bench):
    return [name for name, _ in groupby(frame.command for frame in bench.frames)]


def is_at_neutral(bench):
    neutral = [0, 0, -bench.settings.neutral_height_m, 0, 0, 0]
    return bench.base.phase == "engaged" and np.allclose(bench.base.actual, neutral, atol=2e-4)


@pytest.mark.parametrize(
    ("interface", "opening"),
    [
        ("legacy", ["dof mode", "position"]),
        ("current", ["position"]),
        ("serial", ["position", "dof mode", "position"]),
    ],
)
def test_connects_engages_and_parks_in_the_documented_order(interface, opening):
    bench = Bench(rig(interface))
    bench.run(1)
    assert bench.base.phase == "idle" and not bench.base.actual.any()
    platform = bench.presenter()
    platform.engage(bench)
    assert is_at_neutral(bench)
    platform.close()
    assert sequence(bench) == [*opening, "start", "position", "park", "position"]
    assert len({tuple(f.commanded) for f in bench.frames if f.phase == "standby"}) == 1
    assert bench.base.phase == "idle" and not bench.base.faults
    assert_within_limits(bench.frames, bench.settings)


@pytest.mark.parametrize("interface", INTERFACES)
@pytest.mark.parametrize(
    ("injection", "message"),
    [
        ("estop", "reports a fault"),
        ("fault", "reports a fault"),
        ("silence", "link to the base was lost"),
        ("cut", "link to the base was lost"),
        ("malformed", "malformed"),
        ("stuck", "strayed"),
        ("drift", "strayed"),
    ],
)
def test_a_fault_in_mid_motion_brakes_and_latches(interface, injection, message):
    bench, platform = engaged(rig(interface))
    fault_s = bench.now_s() + 0.5
    bench.at(fault_s, lambda: bench.base.inject(injection))
    with pytest.raises(DeviceFault, match=message):
        platform.present(trial("yaw", 16), bench.now_s(), bench)
    platform.halt()
    bench.run(1)
    bench.base.inject("clear")
    bench.run(2)
    with pytest.raises(DeviceFault):
        platform.tick()
    with pytest.raises(DeviceFault):
        platform.present(trial("yaw", 1), bench.now_s(), bench)
    assert not bench.commands(fault_s) & RESTARTING
    assert bench.base.phase in ("idle", "fault 2")
    if injection != "cut":  # where frames were lost, the base cannot have seen them all
        assert_within_limits(bench.frames, bench.settings)
    platform.engage(bench)
    assert is_at_neutral(bench)


@pytest.mark.parametrize("interface", ["legacy", "serial"])
def test_a_link_that_returns_after_the_braking_does_not_make_the_base_jump(interface):
    bench, platform = engaged(rig(interface))
    cut_s = bench.now_s() + 0.6
    bench.at(cut_s, lambda: bench.base.inject("cut"))
    bench.at(cut_s + 0.7, lambda: bench.base.inject("clear"))  # before the base's own time-out
    with pytest.raises(DeviceFault, match="lost"):
        platform.present(trial("yaw", 16), bench.now_s(), bench)
    bench.run(1)
    first = next(frame for frame in bench.frames if frame.time_s > cut_s + 0.1)
    assert (first.phase, first.command) == ("engaged", "park")


@pytest.mark.parametrize("interface", ["legacy", "serial"])
def test_lost_commands_leave_a_step_of_bounded_size(interface):
    """A fifth of the velocity limit for the time-out, one frame more, and the braking distance."""
    steps_deg = []
    for start_s in (0.2, 0.3, 0.4, 0.5):
        for outage_s in (0.1, 0.25, 0.35, 0.45):
            bench, platform = engaged(rig(interface))
            cut_s = bench.now_s() + start_s
            bench.at(cut_s, lambda base=bench.base: base.inject("cut"))
            bench.at(cut_s + outage_s, lambda base=bench.base: base.inject("clear"))
            with suppress(DeviceFault):
                platform.present(trial("yaw", 16), bench.now_s(), bench)
            bench.run(0.6)
            followed = [f for f in bench.frames if (f.phase, f.command) == ("engaged", "position")]
            steps_deg.append(np.degrees(np.diff([f.commanded[5] for f in followed]).max()))
    assert 1.5 < max(steps_deg) < 30 / 5 * 0.25 + 16 / 60 + 16**2 / (2 * 70)


def test_replies_may_pause_for_nearly_the_time_out_in_a_slow_motion():
    bench, platform = engaged(rig("legacy"))
    bench.at(bench.now_s() + 0.4, lambda: bench.base.inject("silence"))
    bench.at(bench.now_s() + 0.62, lambda: bench.base.inject("clear"))
    assert platform.present(trial("yaw", 6), bench.now_s(), bench).source == "measured"


def test_releasing_an_e_stop_long_after_engage_starts_nothing():
    bench, platform = engaged(rig("legacy"))
    bench.base.inject("estop")
    bench.run(1)
    with pytest.raises(DeviceFault, match="e-stop"):
        platform.engage(bench)
    bench.base.inject("clear")
    bench.run(5)
    assert bench.base.phase == "fault 2"


@pytest.mark.parametrize("interface", INTERFACES)
def test_a_stop_brakes_at_once_and_holds(interface):
    bench, platform = engaged(moog(interface))
    stop_s = bench.now_s() + 0.35
    bench.at(stop_s, platform.request_stop)
    with pytest.raises(Interrupted):
        platform.present(trial("yaw", 16), bench.now_s(), bench)
    platform.halt()
    speeds = np.diff([f.commanded[5] for f in bench.frames if f.time_s > stop_s - 0.02])
    assert speeds.argmax() <= 0.02 * bench.settings.codec().rate_hz
    assert 0 < platform.status()["yaw_deg"] < 4
    assert bench.base.phase == "engaged"
    assert_within_limits(bench.frames, bench.settings)


def test_a_trajectory_sent_just_after_a_stop_is_not_played():
    bench, platform = engaged(rig("legacy"))
    platform.request_stop()
    with pytest.raises(Interrupted):
        platform.present(trial("yaw", 16), bench.now_s(), bench)
    bench.run(1)
    assert is_at_neutral(bench)


def test_a_trajectory_from_another_pose_is_refused():
    bench, _ = engaged(rig("legacy"))
    elsewhere = trajectories.glide(bench.settings.mechanism(), NEUTRAL + 0.01, NEUTRAL)
    with pytest.raises(DeviceFault, match="does not start where"):
        bench.play(elsewhere, 0, bench, mark=False)
    assert_within_limits(bench.frames, bench.settings)


@pytest.mark.parametrize("interface", INTERFACES)
def test_a_stop_at_any_moment_of_engaging_leaves_it_parked_or_still(interface):
    for stop_s in (0.05, 0.12, 0.14, 0.3, 0.6, 1.5):
        bench = Bench(rig(interface))
        platform = bench.presenter(yaw=motion())
        bench.at(bench.now_s() + stop_s, platform.request_stop)
        with pytest.raises(Interrupted):
            platform.engage(bench)
            bench.until(10)
        stopped_s = bench.now_s()
        platform.halt()
        bench.run(0.8)
        assert not bench.commands(stopped_s) & RESTARTING
        assert (bench.snapshot.state, bench.base.phase) in (
            ("parked", "idle"),
            ("ready", "engaged"),
        )
        platform.engage(bench)
        assert is_at_neutral(bench)
        assert_within_limits(bench.frames, bench.settings)


@pytest.mark.parametrize("injection", ["estop", "silence"])
def test_a_fault_while_rising_brings_it_down(injection):
    bench = Bench(rig("legacy"), rise_s=2)
    bench.at(1, lambda: bench.base.inject(injection))
    with pytest.raises(DeviceFault):
        bench.presenter().engage(bench)
    bench.run(4)
    assert abs(bench.base.actual).max() < 1e-4


@pytest.mark.parametrize("interface", INTERFACES)
def test_a_hung_session_is_brought_to_rest_and_parked(interface):
    bench, _ = engaged(rig(interface, heartbeat_s=0.5))
    bench.is_beating = False
    long = trajectories.stimulus(
        bench.settings.mechanism(), motion(frequency_hz=0.5), 12, NEUTRAL, 0
    )
    with pytest.raises(DeviceFault, match="hung"):
        bench.play(long, 0, bench, mark=False)
    bench.run(2)
    assert bench.base.phase == "idle"
    assert max(frame.commanded[5] for frame in bench.frames) < long.base[-1, 5] / 2
    assert_within_limits(bench.frames, bench.settings)


def test_closing_with_the_link_lost_parks_blind_and_ends():
    bench, platform = engaged(rig("legacy"))
    bench.base.inject("silence")
    platform.close()
    assert bench.base.phase == "idle"
    assert bench.pilot.contact.may_be_up


def test_a_base_found_engaged_is_held_where_it_reports_and_then_brought_to_neutral():
    bench = Bench(rig("legacy"), found_at=OFF_CENTRE, left_up=True)
    bench.run(1)
    assert bench.base.actual == pytest.approx(OFF_CENTRE, abs=1e-6)
    bench.presenter().engage(bench)
    assert is_at_neutral(bench)
    assert bench.commands() == {"dof mode", "position"}
    assert_within_limits(bench.frames[1:], bench.settings)  # DOF MODE is no set-point


def test_a_base_found_beyond_the_limits_is_parked_before_it_is_raised():
    bench = Bench(rig("legacy"), found_at=[0, 0, -0.22, np.radians(15), 0, 0])
    bench.presenter().engage(bench)
    assert sequence(bench)[:3] == ["dof mode", "position", "park"]
    assert is_at_neutral(bench)


@pytest.mark.parametrize(
    ("interface", "keys"), [("current", {}), ("serial", {}), ("legacy", {"feedback": "lengths"})]
)
def test_a_base_left_up_gets_no_set_point_unless_its_pose_is_known(interface, keys):
    bench = Bench(rig(interface, **keys), found_at=OFF_CENTRE, left_up=True)
    bench.run(1)
    assert "position" not in {f.command for f in bench.frames if f.phase == "engaged"}
    assert bench.base.phase == "idle"


@pytest.mark.parametrize(("stated", "true"), [("bottom", "neutral"), ("neutral", "bottom")])
def test_a_wrong_heave_zero_is_caught_before_anything_moves(stated, true):
    bench = Bench(moog(heave_zero=stated), moog(heave_zero=true))
    with pytest.raises(DeviceFault, match="heave_zero"):
        bench.presenter().engage(bench)
    assert "start" not in bench.commands()


def test_neutral_height_is_from_the_bottom_whatever_heave_zero_is():
    bench, _ = engaged(moog(heave_zero="neutral"))
    assert is_at_neutral(bench)
    assert_within_limits(bench.frames, bench.settings)


@pytest.mark.parametrize(("stated", "true"), [("pose", "lengths"), ("lengths", "pose")])
def test_the_wrong_kind_of_feedback_keeps_trials_from_starting(stated, true):
    bench = Bench(moog(feedback=stated), moog(feedback=true))
    with pytest.raises(DeviceFault, match="not where it was sent"):
        bench.presenter().engage(bench)


def test_one_corrupt_serial_reply_never_turns_the_stream_into_lengths():
    bench, _ = engaged(rig("serial"))
    bench.tamper = lambda reply: reply[:17] + b"\x01" + reply[18:]  # idle, in length mode
    bench.step()
    bench.tamper = lambda reply: reply
    bench.run(2)
    assert bench.snapshot.fault
    assert_within_limits(bench.frames, bench.settings)


def test_the_emulator_times_out_and_faults_beyond_its_legs():
    bench, _ = engaged(moog("current"))
    bench.base.idle(bench.now_s() + 0.049)
    assert bench.base.phase == "engaged"
    bench.base.idle(bench.now_s() + 0.051)
    assert bench.base.phase == "fault 1"

    bench, _ = engaged(moog())
    too_far = bench.sent[-1][:24] + np.array(0.25, ">f4").tobytes() + bytes(4)
    bench.base.answer(too_far, bench.now_s())
    assert bench.base.faults == {"out of range"}


def test_a_long_stall_in_mid_motion_spoils_the_trial():
    bench, platform = engaged(rig("legacy"))
    bench.at(bench.now_s() + 0.5, lambda: bench.pilot.note_sent(bench.now_s() + 0.3))
    with pytest.raises(DeviceFault, match="stalled"):
        platform.present(trial("yaw", 16), bench.now_s(), bench)
    bench.run(1)
    assert_within_limits(bench.frames, bench.settings)


def test_actuator_feedback_from_a_base_found_engaged_is_not_sent_back_as_a_pose():
    bench = Bench(moog(), moog(feedback="lengths"), found_at=OFF_CENTRE)
    bench.run(1)
    assert "position" not in {f.command for f in bench.frames if f.phase == "engaged"}
