"""The routine recovers what is true of a base that differs from its rig file."""

import numpy as np
import pytest

from limen.hardware.moog.commissioning import steps
from limen.hardware.moog.commissioning.guide import Abandoned, Guide
from limen.hardware.motion import rotations
from tests.motion.bench import Bench, moog


class Operator(Guide):
    """Answers from what the emulated platform, as `truth` describes it, has really done."""

    def __init__(self, stated, truth):
        self.bench = Bench(stated, truth, lag_s=0.0975)
        super().__init__(stated, self.bench)
        self.truth = truth.mechanism()
        self._set_up = ""
        steps.read_parked(self)
        steps.engage(self)
        self._neutral = self._seat()

    def _read_lines(self):
        pass

    def until(self, deadline_s):
        self.bench.run(1)

    def play(self, trajectory):
        played = self.bench.play(trajectory, 0, self, mark=False)
        self.replies.add(self.bench.snapshot.raw_reply)
        return played

    def _seat(self):
        """The head's position, and the seat's axes, in the seat's own neutral frame."""
        truth, pose = self.truth, self.bench.base.actual * self.truth.signs
        turn = rotations.from_angles(pose[3:], truth.rotation_order)
        return (
            pose[:3] + turn @ truth.head_offset_m
        ) @ truth.seat, truth.seat.T @ turn @ truth.seat

    def ask(self, question, is_valid=None):
        self.bench.run(0.5)
        head_m, axes = self._seat()
        forward, right, down = 1e3 * (head_m - self._neutral[0])
        if "Which way" in question:
            x, y = {"slide": (forward, right), "lean": -axes[:2, 2], "turn": (0, axes[1, 0])}[
                question.partition(" (")[0].split()[-1]
            ]
            return (
                ("forward" if x > 0 else "backward")
                if abs(x) > abs(y)
                else ("right" if y > 0 else "left")
            )
        if "Then stand clear" in question:
            self._set_up = question
        if "e-stop" in question or "Unplug" in question:
            self.bench.base.inject("estop" if "e-stop" in question else "cut")
        elif "and press Enter" in question:
            self.bench.base.inject("clear")
        answers = {
            "(yes, no)": "yes",
            "reading": np.degrees(axes[2, 0 if "front" in self._set_up else 1]),
            "right, in mm": right,
            "forward, in mm": forward,
            "upward, in mm": -down,
            "'engage'": "engage",
            "describe": "it sank",
        }
        return next((str(answer) for cue, answer in answers.items() if cue in question), "")

    def found(self, verdict):
        return [entry.text for entry in self.entries if entry.verdict == verdict]


@pytest.mark.parametrize("seat", ["forward", "left"])
def test_finds_reversed_axes(seat):
    stated = moog(seat_faces=seat, reversed_axes=["surge"])
    operator = Operator(stated, moog(seat_faces=seat, reversed_axes=["yaw", "roll"]))
    with pytest.raises(Abandoned):
        steps.find_signs(operator)
    assert operator.found("change") == ["reversed_axes: [roll, yaw]"]


def test_finds_a_seat_that_faces_another_way():
    with pytest.raises(Abandoned, match="seat_faces"):
        steps.find_signs(Operator(moog(), moog(seat_faces="right")))


@pytest.mark.parametrize("seat", ["forward", "right"])
@pytest.mark.parametrize("order", ["zyx", "xyz", "yzx", "xzy"])
def test_finds_the_rotation_order(seat, order):
    operator = Operator(moog(seat_faces=seat), moog(seat_faces=seat, rotation_order=order))
    steps.find_rotation_order(operator)
    assert operator.found("change") == [f"rotation_order: {order}"]


@pytest.mark.parametrize("seat", ["forward", "right"])
def test_finds_the_head(seat):
    operator = Operator(
        moog(seat_faces=seat), moog(seat_faces=seat, head_offset_m=[0.1, -0.04, -0.8])
    )
    steps.find_head(operator)
    assert operator.found("change") == ["head_offset_m: [0.1, -0.04, -0.8]"]


def test_finds_the_serial_scales():
    stated = moog("serial", feedback="counts", feedback_m_per_count=None)
    truth = moog("serial", translation_m_per_count=2e-5, feedback_m_per_count=1.5e-5)
    operator = Operator(stated, truth)
    steps.find_scales(operator)
    changes = {key: float(value) for key, value in map(str.split, operator.found("change"))}
    expected = {"translation_m_per_count:": 2e-5, "feedback_m_per_count:": 1.5e-5}
    assert changes == pytest.approx(expected, rel=0.01)
    assert "bytes 1-3 and 5-19, AND 7F" in operator.found("ok")[-1]


def test_a_rig_that_is_right_needs_no_change_and_shows_its_gain_and_faults():
    settings = moog(rotation_order="zyx")
    operator = Operator(settings, settings)
    steps.find_signs(operator)
    steps.compare_configuration(operator)
    steps.measure_gains(operator, steps.gain_plan(settings, [1]))
    steps.provoke_faults(operator)
    assert not operator.found("change")
    assert sum("gain 0.91" in text for text in operator.found("open")) == 4  # with no sensor
    assert "e-stop" in operator.found("ok")[-2] and "lost" in operator.found("ok")[-1]
