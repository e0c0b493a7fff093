import numpy as np
import pytest

from limen.core import events
from limen.core.controls import Command
from limen.core.errors import DeviceFault
from limen.core.trial import Response
from limen.runner.listeners import Listener
from tests.runner.bench import Bench


def raising(error):
    def action():
        raise error

    return action


def test_the_timing_follows_the_paper(tmp_path):
    bench = Bench(tmp_path, {"trials": 30}).run()
    table = bench.table()
    onsets_s, ends_s = table.onset_s.to_numpy(), (table.onset_s + table.duration_s).to_numpy()
    assert onsets_s - bench.cue.starts_s == pytest.approx(0.3)
    assert bench.cue.ends_s == pytest.approx(ends_s)
    assert table.duration_s.to_numpy() == pytest.approx(1)
    assert (onsets_s[1:] - ends_s[:-1]).min() == pytest.approx(3)


def test_feedback_comes_in_practice_only(tmp_path):
    bench = Bench(tmp_path, {"practice.trials": 8, "observer.sigma": 9}).run()
    practice = bench.table().query("phase == 'practice'")
    feedback = [screen.text for screen in bench.responder.screens if screen.kind == "feedback"]
    assert feedback == ["Correct" if right else "Incorrect" for right in practice.correct]
    assert len(set(feedback)) == 2


def test_nothing_is_presented_during_a_pause(tmp_path):
    bench = Bench(tmp_path)
    bench.on(bench.moving(2), "pause").on(lambda: bench.clock.now_s() > 100, "resume")
    table = bench.run().table()
    assert list(table.status) == ["answered"] * 6
    assert table.onset_s[1] < 10
    assert table.onset_s[2] >= 103


def test_a_void_is_repeated_and_only_the_last_trial_can_be_voided(tmp_path):
    bench = Bench(tmp_path, {"observer.sigma": 0.01})
    table = bench.on(bench.finished(3), "void").on(bench.finished(3), "void").run().table()
    assert list(table.status) == ["answered"] * 2 + ["voided"] + ["answered"] * 4
    assert list(table.commanded.abs()) == [4, 4, 4, 4, 2, 2, 2]
    assert "only once" in bench.messages[1]


def test_a_void_during_the_next_prompt_keeps_that_answer(tmp_path):
    bench = Bench(tmp_path, {"observer.sigma": 0.01})
    table = bench.on(bench.prompting(4), "void").run().table()
    assert list(table.status) == ["answered"] * 2 + ["voided"] + ["answered"] * 4
    assert list(table.commanded.abs()) == [4, 4, 4, 2, 4, 2, 2]
    assert list(table.trial) == [1, 2, 3, 4, 3, 5, 6]


def test_a_stop_interrupts_the_trial_and_pauses(tmp_path):
    bench = Bench(tmp_path)
    table = bench.on(bench.moving(2), "stop").on(bench.in_state("paused"), "resume").run().table()
    assert list(table.status) == ["answered", "interrupted"] + ["answered"] * 5
    assert table.response.isna().sum() == 1


def test_an_end_keeps_the_trials_and_the_reason(tmp_path):
    bench = Bench(tmp_path)
    bench.on(bench.finished(2), Command("note", "test", "felt sick: 3 of 10"))
    bench.on(bench.finished(3), Command("end", "test", "nausea")).run()
    assert list(bench.table().status) == ["answered"] * 3
    assert bench.of(events.Noted)[0].text == "felt sick: 3 of 10"
    assert (bench.events[-1].complete, bench.events[-1].reason) == (False, "nausea")


def test_an_answer_given_just_before_an_end_counts(tmp_path):
    bench = Bench(tmp_path)
    bench.on(lambda: bench.prompting(2)() and bench.responder.answer(), "end").run()
    assert list(bench.table().status) == ["answered"] * 2


def test_a_fault_latches_until_the_operator_engages(tmp_path):
    bench = Bench(tmp_path)

    def engage_early_then_fail():
        bench.controls.send(Command("engage", "test"))
        raise DeviceFault("e-stop")

    bench.on(bench.moving(2), engage_early_then_fail).on(bench.in_state("fault"), "resume")
    table = bench.on(lambda: bench.clock.now_s() > 100, "engage").run().table()
    assert list(table.status) == ["answered", "interrupted"] + ["answered"] * 5
    assert table.onset_s[2] > 100


@pytest.mark.parametrize("fatal", [True, False])
def test_a_fault_that_nobody_can_clear_ends_the_session(tmp_path, fatal):
    bench = Bench(tmp_path)
    bench.on(bench.moving(2), raising(DeviceFault("no sound", fatal=fatal))).run()
    assert list(bench.table().status) == ["answered", "interrupted"]
    assert bench.loop.supervisor.has_failed
    assert bench.events[-1].reason == "no sound"


def test_a_device_can_hold_the_next_stimulus(tmp_path):
    bench = Bench(tmp_path)
    bench.on(bench.finished(1), lambda: setattr(bench, "holding", "The tablet is away."))
    bench.on(lambda: bench.clock.now_s() > 50, lambda: setattr(bench, "holding", None))
    assert bench.run().table().onset_s[1] >= 53


def test_misses_are_repeated_and_three_in_a_row_pause(tmp_path):
    bench = Bench(tmp_path, {"timing.response_timeout_s": 5})
    bench.responder.ignored_attempts = {2, 3, 4}
    table = bench.on(bench.in_state("paused"), "resume").run().table()
    assert list(table.status) == ["answered"] + ["missed"] * 3 + ["answered"] * 5
    assert list(table.trial) == [1, 2, 2, 2, 2, 3, 4, 5, 6]
    assert bench.of(events.Paused)[0].reason == "3 misses in a row"


def test_an_entered_answer_counts_only_for_its_own_trial(tmp_path):
    bench = Bench(tmp_path)
    bench.responder.ignored_attempts = {2}
    for attempt, confidence in ((1, 60), (2, 120), (2, 80)):
        answer = Response(-1, confidence, "operator")
        bench.on(bench.prompting(2), Command("answer", "test", attempt=attempt, answer=answer))
    row = bench.run().table().iloc[1]
    assert (row.response, row.confidence, row.responder) == (-1, 80, "operator")
    assert len(bench.messages) == 2


def test_breaks_last_their_time_and_none_follows_the_last_trial(tmp_path):
    bench = Bench(tmp_path, {"breaks.every_trials": 2, "breaks.duration_s": 60}).run()
    assert list(np.diff(bench.table().onset_s) > 60) == [False, True, False, True, False]
    assert len(bench.of(events.Rested)) == 2


def test_markers_are_sent_at_onset_and_response_and_journalled(tmp_path):
    bench = Bench(tmp_path, {"trials": 2})
    bench.room.markers.append(bench.cue)
    table = bench.run().table()
    assert bench.cue.markers == [(e.name, e.attempt, e.t_s) for e in bench.of(events.Marked)]
    assert [t_s for name, _, t_s in bench.cue.markers if name == "onset"] == list(table.onset_s)
    assert len(bench.cue.markers) == 4


def test_a_failing_listener_does_not_halt_the_session(tmp_path):
    class Broken(Listener):
        def on_event(self, event):
            raise RuntimeError

    assert Bench(tmp_path).run(listeners=[Broken()]).events[-1].complete


def test_engaging_waits_for_a_device_that_is_away(tmp_path):
    bench = Bench(tmp_path)
    bench.presenter.needs_engage, bench.holding = True, "The tablet is away."
    bench.on(bench.in_state("disengaged"), "engage")
    bench.on(lambda: bench.clock.now_s() > 50, lambda: setattr(bench, "holding", None)).run()
    assert bench.of(events.Engaged)[0].t_s > 50
    assert bench.events[-1].complete
