"""The real presenter and loop, on a virtual clock and a screen that refreshes as it is told."""

import math

import numpy as np
import pytest

from limen.analysis.adaptation.posterior import Trials, following_data
from limen.core import events
from limen.core.devices import Prompt, Screen, Setup
from limen.core.trial import Miss, Scale
from limen.hardware.displays.psychopy import PsychopySettings
from limen.hardware.vision.answers import WindowResponder
from limen.hardware.vision.presenter import DisplayPresenter
from limen.hardware.vision.scene import WHITE, Box, Patch, Pointer
from tests.runner.bench import Bench

MONITOR = PsychopySettings(
    driver="psychopy",
    size_px=(1000, 1000),
    width_cm=50,
    distance_cm=57,
    refresh_hz=60,
    gamma=2.2,
    photodiode={},
)


class Panel:
    def __init__(self, clock, rate_hz=60):
        self.clock, self.rate_hz = clock, rate_hz
        self.flips = []  # time, and what was up
        self.late_test_flips = set()

    def flip(self, scene):
        is_test = any(isinstance(i, Box) and i.x > 400 and i.grey == WHITE for i in scene)
        kind = "test" if is_test else "adapter" if any(isinstance(i, Patch) for i in scene) else ""
        is_late = is_test and sum(k == "test" for _, k in self.flips) in self.late_test_flips
        refresh = math.floor(self.clock.now_s() * self.rate_hz + 1e-6) + 1 + is_late
        self.clock.advance_towards(refresh / self.rate_hz)
        self.flips.append((self.clock.now_s(), kind))
        return self.clock.now_s()

    def changes(self):
        pairs = zip(self.flips, [(0, ""), *self.flips], strict=False)
        return [now for now, before in pairs if now[1] != before[1]]

    def inputs(self):
        return []

    def load(self, scene):
        pass

    show_pointer = load


def tilt(folder, **overrides):
    overrides = {key.replace("__", "."): value for key, value in overrides.items()}
    return Bench(folder, {"trials": 4, "repeats": 2} | overrides, "tilt-aftereffect")


def with_panel(bench):
    clock = bench.clock
    jump = clock.advance_towards
    panel = Panel(type("Exact", (), {"now_s": staticmethod(clock.now_s)})())
    panel.clock.advance_towards = jump
    clock.is_real = True  # so that the loop ticks every few milliseconds, as in a session
    clock.advance_towards = lambda deadline_s: jump(min(deadline_s, clock.now_s() + 0.004))
    setup = Setup(clock, bench.spec.protocol.demands(), 1)
    bench.room.presenter = DisplayPresenter(MONITOR, setup, panel, has_vsync=True)
    return panel


def test_the_adapter_and_the_tests_keep_their_schedule_despite_a_miss(tmp_path):
    bench = tilt(tmp_path, trials=3, repeats=1)
    panel = with_panel(bench)
    bench.responder.ignored_attempts = {2}
    table = bench.run().table()
    expected = [(0, "adapter")]
    for onset_s in (1, 4, 7):
        expected += [(onset_s - 0.2, ""), (onset_s, "test"), (onset_s + 0.2, "")]
        expected += [(onset_s + 0.4, "adapter")]
    changes = panel.changes()
    assert [kind for _, kind in changes] == [kind for _, kind in expected] + [""]
    start_s = changes[2][0] - table.time_s[0]
    times_s = [time_s - start_s for time_s, _ in changes[:-1]]
    assert times_s == pytest.approx([time_s for time_s, _ in expected], abs=1.01 / 60)
    assert list(table.status) == ["answered", "missed", "answered"]
    assert list(table.time_s) == pytest.approx([1, 4, 7], abs=0.51 / 60)
    assert list(table.duration_s) == pytest.approx([0.2] * 3, abs=1e-5)


def test_a_dropped_frame_is_recorded_and_does_not_lengthen_the_stimulus(tmp_path):
    bench = tilt(tmp_path, trials=2, repeats=1)
    with_panel(bench).late_test_flips = {5}
    table = bench.run().table()
    assert (list(table.frames), list(table.dropped_frames)) == ([12, 12], [1, 0])
    assert list(table.duration_s) == pytest.approx([0.2, 0.2], abs=1e-5)
    flips_s = bench.of(events.Finished)[0].delivery.traces["flip_times_s"]
    assert list(np.round(np.diff(flips_s) * 60)) == [1] * 4 + [2] + [1] * 6


def test_a_flips_time_stamp_is_not_called_a_measured_onset(tmp_path):
    bench = tilt(tmp_path, trials=1, repeats=1)
    with_panel(bench)
    row = bench.run().table().iloc[0]
    assert (row.onset_source, row.stimulus_source) == ("software flip time", "commanded")


@pytest.mark.parametrize(
    ("rate_hz", "is_refused"), [(59.94, False), (60, False), (50, True), (75, True), (120, True)]
)
def test_a_session_starts_only_at_the_rigs_refresh_rate(tmp_path, rate_hz, is_refused):
    problem = MONITOR.problem_with(Panel(tilt(tmp_path).clock, rate_hz), (1000, 1000))
    assert f"measures {rate_hz:.1f} Hz" in problem if is_refused else problem is None


def test_a_window_of_another_size_is_refused():
    assert "every angle would be wrong" in MONITOR.problem_with(None, (1920, 1080))


@pytest.mark.parametrize("rate_hz", [50, 144])
def test_frames_are_not_counted_once_the_screen_changes_its_rate(tmp_path, rate_hz):
    bench = tilt(tmp_path)
    panel = with_panel(bench)
    bench.on(bench.finished(1), lambda: setattr(panel, "rate_hz", rate_hz)).run()
    assert f"ran at {rate_hz}.0 Hz" in bench.of(events.Faulted)[0].message
    assert list(bench.table().status) == ["answered", "interrupted"]


def test_a_stop_takes_the_stimulus_and_the_adapter_down(tmp_path):
    bench = tilt(tmp_path)
    panel = with_panel(bench)
    bench.on(lambda: panel.flips and panel.flips[-1][1] == "test", "stop").run()
    assert [kind for _, kind in panel.changes()] == ["adapter", "", "test", ""]
    assert sum(kind == "test" for _, kind in panel.flips) < 3


def test_blocks_are_parted_by_the_washout_and_may_differ_in_confidence(tmp_path):
    blocks = [{"confidence": "none"}, {"confidence": "slider"}]
    bench = tilt(tmp_path, repeats=1, blocks=blocks)
    table = bench.run().table()
    assert list(table.time_s) == [1, 4, 7, 10] * 2
    assert table.onset_s[4] - table.onset_s[3] > 120
    assert list(table.confidence.notna()) == [False] * 4 + [True] * 4


def test_a_resumed_session_keeps_its_trials_and_starts_a_block_after_the_washout(tmp_path):
    first = tilt(tmp_path)
    first.on(first.finished(2), "end").run()
    table = tilt(tmp_path).run(resume=True).table()
    answered = table[table.status == "answered"].reset_index()
    assert list(answered.block) == [1, 1, 2, 2, 2, 2, 3, 3]
    assert list(answered.time_s) == [1, 4, 1, 4, 7, 10, 1, 4]
    assert answered.onset_s[2] - answered.onset_s[1] > 120


def test_a_run_stops_once_the_band_is_narrow_enough(tmp_path):
    bench = tilt(tmp_path, trials=40, repeats=5, stop__band_width=1, stop__min_trials=40)
    table = bench.run().table()
    assert 40 < len(table) < 200
    widths = []
    for answered in (table[:-1], table):
        columns = answered[["stimulus", "response", "time_s"]].assign(count=1).to_numpy(float)
        band = following_data(Trials(*columns.T)).band(np.linspace(1, 118, 20))
        widths.append(np.mean(band.upper - band.lower))
    assert widths[0] > 1 >= widths[1]


SLIDER, RATINGS = Scale("percent", resolution=1), Scale("ratings", ratings=4)


def click(x, y):
    return Pointer("press", x, y)


@pytest.mark.parametrize(
    ("scale", "inputs", "expected"),
    [
        (Scale("none"), ["7", "enter", "left"], (-1, None)),
        (SLIDER, ["right", "enter", "up", "enter", click(0, -280)], None),  # untouched
        (SLIDER, ["8", click(0, -390), "right", "enter"], None),  # no answer chosen yet
        (SLIDER, ["right", "8", "left", "enter"], None),  # a change of mind clears it
        (SLIDER, ["right", "4", "enter"], None),
        (SLIDER, ["left", "5", "down", "enter"], (-1, 50)),
        (SLIDER, ["left", "1", "0", "0", "up", "enter"], (-1, 100)),
        (SLIDER, ["left", "6", "3", "9", "enter"], (-1, 90)),
        (Scale("percent", resolution=5), ["left", "6", "3", "up", "enter"], (-1, 70)),
        (SLIDER, [click(300, -280), click(0, -390), Pointer("drag", 480, 0), "space"], (1, 100)),
        (RATINGS, ["right", "5", "0", "2"], (1, 2)),
        (RATINGS, [click(-300, -280), click(130, -390)], (-1, 3)),
        (Scale("ratings", ratings=12), ["right", "1", "1", "enter"], (1, 11)),
    ],
)
def test_answers_in_the_window(tmp_path, scale, inputs, expected):
    responder = WindowResponder(MONITOR, tilt(tmp_path).clock, lambda: None)
    responder.ask(Prompt(1, "Which?", ("Left", "Right"), scale, ("Guessing", "Certain")))
    for given in inputs:
        responder.take(given)
        assert responder.scene() or responder.answer()
    answer = responder.answer()
    assert (answer and (answer.choice, answer.confidence)) == expected


def test_keys_from_before_the_prompt_or_during_a_break_do_not_count(tmp_path):
    clock, waiting = tilt(tmp_path).clock, ["left"]
    responder = WindowResponder(MONITOR, clock, lambda: waiting and responder.take(waiting.pop()))
    responder.ask(Prompt(1, "Which?", ("Left", "Right"), Scale("none"), ("", "")))
    assert not waiting and responder.answer() is None
    responder.take("m")
    assert isinstance(responder.answer(), Miss)
    responder.show(Screen("break", "Rest", wait_s=30))
    responder.take("space")
    clock.advance_towards(31)
    assert not responder.is_ready()
    responder.take("space")
    assert responder.is_ready()
