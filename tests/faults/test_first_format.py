"""A session written in the journal's first format must always open. Never rewrite the fixture.

It is a dry run, with a script at the keyboard. It was killed in one trial, resumed and ended early.
"""

import shutil
from io import StringIO
from pathlib import Path

import pandas as pd
import pytest

from limen.store.journal import JOURNAL_NAME, read_journal

FIXTURE = Path(__file__).parents[1] / "fixtures/format-1"


@pytest.fixture
def session(tmp_path):
    return shutil.copytree(FIXTURE, tmp_path / "session")


def test_it_opens_whole():
    events = read_journal(FIXTURE / JOURNAL_NAME)
    assert events[0].format_version == 1
    assert len(events) == (FIXTURE / JOURNAL_NAME).read_bytes().count(b"\n")
    assert {"voided", "note", "paused", "continued", "resumed", "ended"} < {e.kind for e in events}


def test_it_refits_to_the_stored_values(session, limen_cli):
    refit = pd.read_csv(StringIO(limen_cli("fit", session, "--format", "csv").stdout))
    stored, columns = pd.read_csv(FIXTURE / "fits.csv"), ["model", "parameter"]
    both = stored.merge(refit, "left", on=columns, suffixes=("", "_now"))
    assert both.query("parameter == 'sigma'").estimate.notna().sum() == 2
    for name in ("estimate", "lower", "upper"):
        assert list(both[f"{name}_now"]) == pytest.approx(list(both[name]), rel=1e-3, nan_ok=True)


def test_it_resumes_and_keeps_its_trials(session, limen_cli):
    limen_cli("resume", session, stdin="r 80\n" * 3)
    stored, table = pd.read_csv(FIXTURE / "trials.csv"), pd.read_csv(session / "trials.csv")
    assert set(stored.status) == {"answered", "voided", "missed", "interrupted"}
    pd.testing.assert_frame_equal(table.loc[stored.index, stored.columns], stored)
    answered = table.query("status == 'answered' and phase == 'test'")
    assert sorted(answered.trial) == list(range(1, 25))
    assert (session / JOURNAL_NAME).read_bytes().startswith((FIXTURE / JOURNAL_NAME).read_bytes())
