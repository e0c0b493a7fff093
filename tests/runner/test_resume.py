import errno
import json

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from limen.core import events
from limen.core.errors import InputError
from limen.experiments.plan import Plan
from limen.store import journal
from limen.store.journal import JOURNAL_NAME, JournalError, open_journal, read_journal
from limen.store.trial_table import trial_table
from tests.runner.bench import Bench

DESIGN = {
    "conditions": "{a: , b: {selector: {steps: fixed}}, c: {selector: {kind: constant, max: 4}}}",
    "practice.trials": 1,
    "trials": 8,
}


def selector_states(plan):
    return {
        key: {name: repr(value) for name, value in vars(track.selector).items()}
        for key, track in plan.tracks.items()
    }


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """A finished session's journal, and the live selectors' state after each of its events."""
    bench = Bench(tmp_path_factory.mktemp("whole"), DESIGN)
    states = []

    class Watcher:
        def on_event(self, event):
            states.append(selector_states(bench.plan))

        on_status = on_message = lambda self, news: None

    bench.on(bench.finished(9), "void").on(bench.moving(14), "stop")
    bench.on(bench.in_state("paused"), "resume").run(listeners=[Watcher()])
    return (bench.folder / JOURNAL_NAME).read_bytes(), bench.events, states


@settings(max_examples=60)
@given(share=st.floats(0, 1), to_line_end=st.sampled_from([None, 0, 1]))
@example(share=0.0, to_line_end=None)
def test_a_journal_cut_at_any_byte_resumes_whole(whole, tmp_path_factory, share, to_line_end):
    content, all_events, states = whole
    first_line_bytes = content.index(b"\n")
    cut = first_line_bytes + int(share * (len(content) - 1 - first_line_bytes))
    if to_line_end is not None:  # just before and just after a newline are the delicate places
        cut = content.index(b"\n", cut) + to_line_end
    folder = tmp_path_factory.mktemp("cut")
    (folder / JOURNAL_NAME).write_bytes(content[:cut])
    complete = content[: cut + 1].count(b"\n")

    bench = Bench(folder, DESIGN)
    replayed = Plan(bench.spec.protocol, bench.spec.seed)
    for event in read_journal(folder / JOURNAL_NAME):
        replayed.apply(event)
    assert selector_states(replayed) == states[complete - 1]

    bench.run(resume=True)
    assert read_journal(folder / JOURNAL_NAME) == bench.events
    assert bench.events[:complete] == all_events[:complete]
    table = bench.table()
    assert table.attempt.is_unique
    assert table.onset_s.dropna().is_monotonic_increasing
    answered = table.query("status == 'answered' and phase == 'test'")
    assert answered.groupby("condition").size().to_dict() == {"a": 8, "b": 8, "c": 8}


@pytest.mark.parametrize("cut", [0, 1, 200])
def test_a_journal_cut_in_its_first_line_says_that_it_holds_nothing(whole, tmp_path, cut):
    (tmp_path / JOURNAL_NAME).write_bytes(whole[0][:cut])
    with pytest.raises(InputError, match="no session was recorded"):
        read_journal(tmp_path / JOURNAL_NAME)


def test_zeros_left_by_a_power_cut_are_a_torn_line(whole, tmp_path):
    (tmp_path / JOURNAL_NAME).write_bytes(whole[0] + b"\0" * 4096)
    assert read_journal(tmp_path / JOURNAL_NAME) == whole[1]


def test_damage_in_the_middle_is_refused_and_left_alone(whole, tmp_path):
    lines = whole[0].split(b"\n")
    lines[5] = lines[5][:30]
    (tmp_path / JOURNAL_NAME).write_bytes(damaged := b"\n".join(lines))
    with pytest.raises(InputError, match="line 6"), open_journal(tmp_path):
        pass
    assert (tmp_path / JOURNAL_NAME).read_bytes() == damaged


@pytest.mark.parametrize("room_bytes", [0, 40, 10_000])
def test_an_answer_that_a_full_disk_refuses_is_kept_and_counts_once(
    tmp_path, monkeypatch, room_bytes
):
    """With room for all of its line, it is the sync that fails."""
    write_through = journal._write_through

    def fill_at_third_answer(file, line):
        if file.name == tmp_path / JOURNAL_NAME and b'"finished","attempt":3' in line:
            file.write(line[:room_bytes])
            raise OSError(errno.ENOSPC, "No space left on device")
        write_through(file, line)

    unbroken = Bench(tmp_path / "unbroken")
    unbroken.folder.mkdir()
    expected = unbroken.run().table()[["attempt", "status", "stimulus", "response", "confidence"]]
    with monkeypatch.context() as patch, pytest.raises(JournalError, match="No space"):
        patch.setattr(journal, "_write_through", fill_at_third_answer)
        Bench(tmp_path).run()
    assert trial_table(read_journal(tmp_path / JOURNAL_NAME))[[*expected]].equals(expected[:3])
    assert Bench(tmp_path).run(resume=True).table()[[*expected]].equals(expected)
    assert (tmp_path / JOURNAL_NAME).read_bytes().count(b'"kind":"finished"') == 6
    assert not (tmp_path / journal.SPARE_NAME).exists()


def test_a_later_format_is_refused(whole, tmp_path):
    first = json.loads(whole[0].split(b"\n")[0])
    first["format_version"] = events.FORMAT_VERSION + 1
    (tmp_path / JOURNAL_NAME).write_text(json.dumps(first) + "\n")
    with pytest.raises(InputError, match="Upgrade limen"):
        read_journal(tmp_path / JOURNAL_NAME)
