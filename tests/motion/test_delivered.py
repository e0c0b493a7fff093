import numpy as np
import pytest
from scipy import signal

from limen.core.errors import DeviceFault
from limen.hardware.motion import NEUTRAL, trajectories
from limen.hardware.motion.delivered import measure
from limen.hardware.motion.drive import Feedback
from limen.hardware.motion.trace_fit import fit_trace
from tests.motion.bench import Bench, moog
from tests.motion.helpers import motion, trial

REAL_DRIVES = ([0.0099, 1], [0.1074, 1])


def lagged(frequency_hz, system, delay_s=0.0):
    """The position through SciPy's simulation of a drive, and its true peak velocity."""
    times_s = np.arange(0, 1 / frequency_hz + 0.6, 0.0005)
    phase = np.clip((times_s - delay_s) * frequency_hz, 0, 1)
    velocity = signal.lsim(system, np.sin(np.pi * phase) ** 2, times_s)[1]
    return times_s, np.cumsum(velocity) * 0.0005, velocity.max()


def deliver(settings, stimulus, level, **behaviour):
    bench = Bench(settings, **behaviour)
    platform = bench.presenter(only=stimulus)
    platform.engage(bench)
    return platform.present(trial("only", level), bench.now_s(), bench), bench


@pytest.mark.parametrize(
    ("interface", "keys", "axis", "frequency_hz", "level"),
    [
        ("legacy", {}, "yaw", 1, -4),
        ("legacy", {}, "yaw", 2, 0.1),
        ("legacy", {"seat_faces": "left", "reversed_axes": ["pitch"]}, "roll", 0.2, 4),
        ("legacy", {"feedback": "lengths"}, "yaw", 1, 16),
        ("legacy", {"feedback": "lengths"}, "ralp", 1, -8),
        ("current", {}, "yaw", 1, 0.5),
        ("current", {}, "vertical", 2, -2),
        ("serial", {}, "yaw", 1, 1),
        ("serial", {}, "lateral", 1, -10),
    ],
)
def test_the_stimulus_is_within_2_percent_of_the_peak_delivered(
    interface, keys, axis, frequency_hz, level
):
    stimulus = motion(axis, frequency_hz=frequency_hz)
    delivery, _ = deliver(moog(interface, **keys), stimulus, level)
    assert delivery.source == "measured"
    assert delivery.stimulus == pytest.approx(
        level * lagged(frequency_hz, REAL_DRIVES)[2], rel=0.02
    )
    _, commanded, measured = delivery.traces.values()
    assert measured[-1] == pytest.approx(commanded[-1], rel=0.2)
    assert commanded[-1] * level > 0


@pytest.mark.parametrize(
    ("system", "delay_s"),
    [
        (REAL_DRIVES, 0),
        (([0.0373, 1], [0.1043, 1]), 0.03),  # as fitted to a base on the legacy interface
        (([1], [0.0001, 1]), 0.097),
        (([1], [0.0025, 0.1, 1]), 0),
    ],
)
def test_the_fit_withstands_noise_and_drives_of_other_kinds(system, delay_s):
    times_s, position, peak = lagged(1, system, delay_s)
    samples_s = np.arange(90) / 60
    noise = np.random.default_rng(0).normal(0, 0.003, 90)
    seen = np.interp(samples_s, times_s, position) + noise + 0.2
    assert np.diff(seen).max() * 60 > 1.2 * peak  # what taking the maximum would give
    fitted = fit_trace(trajectories.progress_s(motion(), 60), 60, samples_s, seen)
    assert fitted.gain == pytest.approx(peak, rel=0.02)


@pytest.mark.parametrize(("frequency_hz", "peak_deg_s"), [(1, 16), (1, 28), (2, 14)])
def test_the_fit_follows_a_controller_that_limits_acceleration(frequency_hz, peak_deg_s):
    """Such a controller nears its target no faster than would let it stop at 100 deg/s²."""
    commanded = peak_deg_s * trajectories.progress_s(motion(frequency_hz=frequency_hz), 1000)
    positions, velocity = [0], 0
    for target in np.pad(commanded, (0, 600), mode="edge")[1:]:
        error = target - positions[-1]
        wanted = np.sign(error) * min(1000 * abs(error), np.sqrt(200 * abs(error)))
        velocity += np.clip(wanted - velocity, -0.1, 0.1)
        positions.append(positions[-1] + velocity / 1000)
    times_s = np.arange(len(positions)) / 1000
    seen = signal.lsim(REAL_DRIVES, positions, times_s)[1]
    fitted = fit_trace(commanded, 1000, times_s[::8], seen[::8])
    assert fitted.gain * peak_deg_s == pytest.approx(1000 * np.diff(seen).max(), rel=0.02)


def test_the_fit_does_not_chase_jitter_in_the_sample_times():
    times_s, position, peak = lagged(1, REAL_DRIVES)
    samples_s, commanded = np.arange(84) / 60, trajectories.progress_s(motion(), 60)
    for seed in range(20):
        late_s = np.random.default_rng(seed).exponential(0.002, 84)
        seen = np.interp(samples_s + late_s, times_s, position)
        assert fit_trace(commanded, 60, samples_s, seen).gain == pytest.approx(peak, rel=0.01)


def test_the_fit_is_unbiased_and_knows_its_own_error():
    times_s, position, peak = lagged(1, REAL_DRIVES)
    samples_s, commanded = np.arange(84) / 60, trajectories.progress_s(motion(), 60)
    traces = np.interp(samples_s, times_s, position) + np.random.default_rng(1).normal(
        0, 0.01, (80, 84)
    )
    fits = [fit_trace(commanded, 60, samples_s, trace) for trace in traces]
    gains = [fit.gain for fit in fits]
    assert np.mean(gains) == pytest.approx(peak, rel=0.01)
    assert np.mean([fit.gain_error for fit in fits]) == pytest.approx(np.std(gains), rel=0.3)


def test_a_stimulus_lost_in_the_noise_is_given_as_commanded():
    delivery, _ = deliver(moog(), motion(), 0.02, noise_m=2e-4)
    assert (delivery.source, delivery.stimulus) == ("commanded", 0.02)


def test_unscaled_serial_feedback_is_kept_but_not_called_measured():
    delivery, _ = deliver(moog("serial", feedback="counts", feedback_m_per_count=None), motion(), 4)
    assert (delivery.source, delivery.stimulus) == ("commanded", 4)
    assert np.ptp(delivery.traces["actuator_a"]) > 100


def test_the_order_of_the_actuators_need_not_be_known():
    bench = Bench(moog(feedback="lengths"))
    bench.tamper = lambda reply: reply[:12] + reply[16:36] + reply[12:16] + reply[36:]
    platform = bench.presenter(only=motion("lateral"))
    platform.engage(bench)
    delivery = platform.present(trial("only", 10), bench.now_s(), bench)
    assert delivery.stimulus == pytest.approx(10 * lagged(1, REAL_DRIVES)[2], rel=0.02)


def test_a_trial_ends_at_measured_rest():
    delivery, bench = deliver(moog(), motion(), 16)
    speed_deg_s = np.degrees(bench.frames[-1].actual[5] - bench.frames[-2].actual[5]) * 60
    assert 0 <= speed_deg_s < 0.05
    assert 1.3 < delivery.duration_s < 1.7


def test_a_small_movement_that_never_happened_is_a_fault():
    bench = Bench(moog())
    platform = bench.presenter(only=motion())
    platform.engage(bench)
    bench.base.inject("stuck")
    with pytest.raises(DeviceFault, match="0% of the way"):
        platform.present(trial("only", 0.3), bench.now_s(), bench)


def test_a_heading_is_the_direction_really_travelled():
    mechanism = moog().mechanism()
    heading = motion("heading", profile="gaussian", duration_s=2, peak_velocity_m_s=0.12)
    bent = trajectories.stimulus(mechanism, heading, 3.5, NEUTRAL, 0).base
    feedback = Feedback("pose", np.arange(len(bent)) / 60, bent)
    assert measure(mechanism, heading, 4, NEUTRAL, feedback).stimulus == pytest.approx(
        3.5, abs=0.01
    )
