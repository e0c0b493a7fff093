import pytest

from limen.core.clock import VirtualClock
from limen.core.errors import DeviceFault, Interrupted
from limen.hardware.platforms.simulated import SimulatedPlatform
from tests.motion.helpers import Wait, motion, setup, trial

MOTIONS = {
    "yaw": motion(),
    "roll": motion("roll"),
    "lateral": motion("lateral"),
    "slow": motion(slow_return_s=4),
}


def open_platform(**keys):
    clock = VirtualClock()
    settings = SimulatedPlatform.model_validate({"driver": "simulated", **keys})
    platform = settings.open(setup(clock, **MOTIONS))
    return platform, Wait(clock, platform)


def present(platform, wait, condition, stimulus):
    request = trial(condition, stimulus)
    platform.prepare(request)
    return platform.present(request, wait.clock.now_s() + 1, wait)


def test_delivers_exactly_what_was_asked_and_shows_it_moving():
    platform, wait = open_platform()
    delivery = present(platform, wait, "yaw", -4.1)
    assert (delivery.stimulus, delivery.onset_s, delivery.duration_s) == (-4.1, 1, 1)
    assert wait.onsets_s == [1]
    assert len({each["yaw_deg"] for each in wait.statuses if each["state"] == "moving"}) > 10
    assert platform.status()["yaw_deg"] == -2.05


def test_yaw_stays_put_and_a_tilt_returns_only_after_the_answer():
    platform, wait = open_platform()
    present(platform, wait, "yaw", 4)
    assert not platform.settle(wait)
    present(platform, wait, "roll", 4)
    assert platform.status()["roll_deg"] == 2
    assert platform.settle(wait)
    assert (platform.status()["roll_deg"], platform.status()["yaw_deg"]) == (0, 2)
    assert len(wait.onsets_s) == 2


def test_a_slow_return_takes_the_same_time_whatever_the_stimulus():
    platform, wait = open_platform()
    for stimulus in (0.1, -16):
        present(platform, wait, "slow", stimulus)
        before_s = wait.clock.now_s()
        assert platform.settle(wait)
        assert wait.clock.now_s() - before_s == pytest.approx(4)
        assert platform.status()["yaw_deg"] == 0


def test_recentring_does_not_depend_on_the_next_direction():
    platform, wait = open_platform()
    for _ in range(2):
        assert not platform.needs_recentring(trial("yaw", 16))
        present(platform, wait, "yaw", 16)
    assert platform.needs_recentring(trial("yaw", 16))
    assert platform.needs_recentring(trial("yaw", -16))
    assert not platform.needs_recentring(trial("yaw", 1))
    with pytest.raises(DeviceFault, match="refused"):
        platform.prepare(trial("yaw", 16))
    platform.recentre(wait)
    assert platform.status()["yaw_deg"] == 0


def test_a_translation_follows_the_way_the_subject_faces():
    platform, wait = open_platform()
    present(platform, wait, "yaw", 20)
    present(platform, wait, "lateral", 20)
    status = platform.status()
    assert (status["forward_cm"], status["right_cm"]) == (-1.736, 9.848)  # 10 cm, turned by 10°


def test_a_tilt_waits_for_zero_yaw_where_the_rotation_order_is_unknown():
    platform, wait = open_platform(rotation_order=None)
    present(platform, wait, "yaw", 1)
    assert platform.needs_recentring(trial("roll", 1))


@pytest.mark.parametrize("stop_s", [1.4, 2.5])  # in the tilt, and in its return
def test_a_stopped_tilt_stays_still_and_is_recentred_before_any_trial(stop_s):
    platform, wait = open_platform()
    wait.stop_s = stop_s
    with pytest.raises(Interrupted):
        present(platform, wait, "roll", 8)
        platform.settle(wait)
    platform.halt()
    assert 0 < platform.status()["roll_deg"] < 4
    assert platform.status()["state"] == "ready"
    assert platform.needs_recentring(trial("yaw", 0.1))


def test_a_stopped_recentring_is_taken_up_again():
    platform, wait = open_platform()
    present(platform, wait, "yaw", 16)
    wait.stop_s = wait.clock.now_s() + 1.5
    with pytest.raises(Interrupted):
        platform.recentre(wait)
    platform.halt()
    assert platform.needs_recentring(trial("yaw", 0.1))


def test_a_stop_just_before_the_onset_keeps_it_from_starting():
    platform, wait = open_platform()
    platform.request_stop()
    with pytest.raises(Interrupted):
        present(platform, wait, "yaw", 4)
    assert platform.status()["yaw_deg"] == 0


def test_a_tilt_that_never_began_leaves_no_return_for_the_next_trial():
    platform, wait = open_platform()
    wait.stop_s = 0.5
    with pytest.raises(Interrupted):
        present(platform, wait, "roll", 4)
    platform.halt()
    present(platform, wait, "yaw", 4)
    assert not platform.settle(wait)
