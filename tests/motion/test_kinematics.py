from itertools import permutations

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from limen.hardware.motion import NEUTRAL, rotations, trajectories
from limen.hardware.motion.mechanism import Refused
from limen.hardware.platforms.simulated import SimulatedPlatform
from tests.motion.helpers import motion


def mechanism(**keys):
    return SimulatedPlatform.model_validate({"driver": "simulated", **keys}).mechanism()


@pytest.mark.parametrize(
    ("pose", "legs_m"),
    [
        ([0, 0, 0, 0, 0, 0], [0.71866] * 6),
        ([0, 0, -0.22, 0, 0, 0], [0.88033] * 6),
        ([0, 0.25, -0.22, 0, 0, 0], [0.81622, 1.00436, 1.04987, 0.96487, 0.86255, 0.75679]),
        (
            [0.03, -0.05, -0.22, 0.01, -0.02, 0.04],
            [0.93934, 0.86560, 0.86010, 0.84867, 0.88875, 0.89026],
        ),
    ],
)
def test_leg_lengths_of_the_mb_e(pose, legs_m):
    assert mechanism().legs_m(np.array(pose, float)) == pytest.approx(legs_m, abs=1e-5)


@pytest.mark.parametrize("order", ["".join(each) for each in permutations("xyz")])
def test_rotations_agree_with_scipy(order):
    angles = np.random.default_rng(1).uniform(-0.5, 0.5, (20, 3))
    in_order = angles[:, ["xyz".index(axis) for axis in order]]
    matrices = Rotation.from_euler(order.upper(), in_order).as_matrix()
    assert rotations.from_angles(angles, order) == pytest.approx(matrices)
    assert rotations.to_angles(matrices, order) == pytest.approx(angles)


@pytest.mark.parametrize("seat", ["forward", "right", "backward", "left"])
def test_head_and_base_poses_are_inverses(seat):
    rig = mechanism(seat_faces=seat, head_offset_m=[0.1, -0.05, -0.8])
    head = np.random.default_rng(2).uniform(-0.2, 0.2, (20, 6))
    assert rig.head_poses(rig.base_poses(head)) == pytest.approx(head)


@pytest.mark.parametrize("axis", ["yaw", "roll", "pitch", "ralp", "larp"])
def test_a_rotation_keeps_the_head_still(axis):
    offset_m = np.array([0.1, -0.05, -0.8])
    rig = mechanism(head_offset_m=offset_m.tolist())
    base = trajectories.stimulus(rig, motion(axis), 8, NEUTRAL, 0).base
    turn = Rotation.from_euler("ZYX", base[:, :2:-1])
    assert np.ptp(base[:, :3] + turn.apply(offset_m), axis=0).max() < 1e-12
    assert np.degrees(turn[-1].magnitude()) == pytest.approx(4)


@pytest.mark.parametrize(
    ("axis", "keys", "signs"),
    [  # surge, lateral, heave (down), roll, pitch, yaw
        ("yaw", {}, [0, 0, 0, 0, 0, 1]),
        ("lateral", {}, [0, 1, 0, 0, 0, 0]),
        ("vertical", {}, [0, 0, -1, 0, 0, 0]),
        ("roll", {"head_offset_m": [0, 0, 0]}, [0, 0, 0, 1, 0, 0]),
        ("surge", {"seat_faces": "right"}, [0, 1, 0, 0, 0, 0]),
        ("lateral", {"seat_faces": "right"}, [-1, 0, 0, 0, 0, 0]),
        ("lateral", {"seat_faces": "backward"}, [0, -1, 0, 0, 0, 0]),
        ("roll", {"seat_faces": "left", "head_offset_m": [0, 0, 0]}, [0, 0, 0, 0, -1, 0]),
    ],
)
def test_positive_is_the_subjects_right(axis, keys, signs):
    base = trajectories.stimulus(mechanism(**keys), motion(axis), 2, NEUTRAL, 0).base
    assert np.sign((base[-1] - base[0]).round(9)).tolist() == signs


def test_ralp_tips_the_head_forward_and_right_and_larp_backward_and_right():
    for axis, signs in (("ralp", [1, 1]), ("larp", [-1, 1])):
        base = trajectories.stimulus(mechanism(), motion(axis), 4, NEUTRAL, 0).base
        crown = Rotation.from_euler("ZYX", base[-1, :2:-1]).apply([0, 0, -1])
        assert np.sign(crown[:2]).tolist() == signs
        assert abs(crown[0]) == pytest.approx(abs(crown[1]))


@pytest.mark.parametrize(
    ("keys", "level", "travel_m", "peak_m_s2"),
    [
        ({}, 0.58, 0.0029, 0.0182),  # the lateral threshold of Bermúdez Rey et al. 2016
        ({"profile": "gaussian", "duration_s": 2}, 12.0, 0.100, 0.218),
        ({"profile": "gaussian", "duration_s": 2, "sigmas": 5}, 25.9, 0.130, 0.786),
    ],
)
def test_profiles_match_their_formulae(keys, level, travel_m, peak_m_s2):
    rig = mechanism()
    position = trajectories.stimulus(rig, motion("lateral", **keys), level, NEUTRAL, 0).head[:, 1]
    acceleration = np.diff(np.pad(position, 1, mode="edge"), 2) * rig.rate_hz**2
    assert position[-1] == pytest.approx(travel_m, rel=0.002)
    assert np.diff(position).max() * rig.rate_hz == pytest.approx(level / 100, rel=0.001)
    assert abs(acceleration).max() == pytest.approx(peak_m_s2, rel=0.003)


def test_the_legs_refuse_what_the_ratings_allow():
    slow = motion("lateral", frequency_hz=0.25)
    trajectories.stimulus(mechanism(), slow, 11.5, NEUTRAL, 0)  # 0.23 m
    with pytest.raises(Refused, match="leg"):
        trajectories.stimulus(mechanism(), slow, 12.5, NEUTRAL, 0)  # 0.25 m, rated for 0.259


def test_vibration_is_bounded_fresh_and_the_same_for_both_directions():
    rig, shaken = mechanism(), motion(vibration={"peak_m_s2": 0.2})
    left, right, other = (
        trajectories.stimulus(rig, shaken, level, NEUTRAL, seed).head[:, :3]
        for level, seed in ((-4, 1), (4, 1), (4, 2))
    )
    peak = np.linalg.norm(np.diff(right, 2, axis=0), axis=1).max() * rig.rate_hz**2
    assert 0.1 < peak <= 0.2 + 1e-9
    assert (left == right).all() and (right != other).any()
    assert not right[[0, -1]].any()
