import io
import shutil

import pandas as pd
import pytest

import limen
from limen.core.errors import InputError
from limen.runner.results import fit_session, write_results
from limen.store.journal import read_journal
from tests.tables.samples import session, value

LINEAR = {"fits.options.csd.confidence_function": "linear"}


def test_a_refit_equals_the_online_fit_with_the_protocols_options(tmp_path, limen_cli):
    online = fit_session(session(tmp_path / "one", overrides=LINEAR))
    assert value(online, "csd", "slope") > 0
    pd.testing.assert_frame_equal(limen.fit(tmp_path / "one"), online)
    printed = pd.read_csv(io.StringIO(limen_cli("fit", "one", "--format", "csv").stdout))
    pd.testing.assert_series_equal(printed["estimate"], online["estimate"])
    overridden = limen.fit(tmp_path / "one", "csd", confidence_function="gaussian")
    assert value(overridden, "csd", "k") > 0


def test_a_bare_option_goes_to_the_only_model_that_would_be_fitted(tmp_path):
    session(tmp_path / "one", overrides={"fits.models": ["probit"]})
    bare = limen.fit(tmp_path / "one", method="ml")
    pd.testing.assert_frame_equal(bare, limen.fit(tmp_path / "one", "probit", method="ml"))
    assert not bare.equals(limen.fit(tmp_path / "one"))
    numbers = pd.DataFrame({"n1": [6, 7], "n2": [7, 8], "correct": [1, 0], "count": 10})
    assert value(limen.fit(numbers, prior="flat"), "weber", "w") == pytest.approx(1.1388, abs=1e-4)
    session(tmp_path / "two")
    with pytest.raises(InputError, match=r"write probit\.method or"):
        limen.fit(tmp_path / "two", method="ml")


def test_the_trial_table_gives_the_journals_fits(tmp_path):
    fits = write_results(tmp_path, session(tmp_path, overrides={"practice.trials": 3}))
    pd.testing.assert_frame_equal(limen.fit(tmp_path / "trials.csv"), fits, check_dtype=False)
    saved = pd.read_csv(tmp_path / "fits.csv")
    pd.testing.assert_series_equal(saved["estimate"], fits["estimate"])


def test_a_killed_session_is_fitted_from_its_journal(tmp_path):
    session(tmp_path)
    journal = tmp_path / "journal.jsonl"
    journal.write_bytes(journal.read_bytes()[:-3000])
    answered = sum(event.kind == "finished" for event in read_journal(journal))
    assert 20 < answered < 40
    assert set(limen.fit(tmp_path)["n_trials"]) == {answered}


@pytest.mark.parametrize("n_events", [1, 3, 6, 9, 14, 36])
def test_results_are_written_however_early_a_session_ends(tmp_path, capsys, n_events):
    events = session(tmp_path, overrides={"practice.trials": 2})[:n_events]
    fits = write_results(tmp_path, events)
    assert len(pd.read_csv(tmp_path / "trials.csv")) == sum(e.kind == "presented" for e in events)
    assert (fits["estimate"].notna() | (fits["note"] != "")).all()
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "unfinished" in page
    assert "could not be" not in page + capsys.readouterr().err


def test_no_confidence_gives_no_confidence_models(tmp_path):
    fits = write_results(tmp_path, session(tmp_path, overrides={"confidence": "none"}))
    assert "probit" in set(fits["model"])
    assert not {"csd", "metad", "calibration"} & set(fits["model"])
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "Psychometric function" in page
    assert "Confidence function" not in page


@pytest.mark.parametrize(
    "broken", ["limen.runner.refit.fit_trials", "limen.analysis.report.gallery.drawn"]
)
def test_a_failing_fit_or_figure_costs_no_trials(tmp_path, monkeypatch, broken):
    monkeypatch.setattr(broken, lambda *arguments: 1 / 0)
    write_results(tmp_path, session(tmp_path))
    assert len(pd.read_csv(tmp_path / "trials.csv")) == 40
    assert "ZeroDivisionError" in (tmp_path / "report.html").read_text("utf-8")


def test_a_folder_leaves_out_pilots_copies_and_false_starts(tmp_path):
    session(tmp_path / "a", 1, subject="A", simulated=False)
    session(tmp_path / "b", 2, LINEAR, subject="B", simulated=False)
    session(tmp_path / "pilot", 3)
    shutil.copytree(tmp_path / "a", tmp_path / "backup")
    (tmp_path / "killed").mkdir()
    (tmp_path / "killed" / "journal.jsonl").write_text('{"t_s":0.0,"ki')
    fits = limen.fit(tmp_path)
    assert list(fits["subject"].unique()) == ["A", "B"]
    assert set(fits["n_trials"]) == {40}
    assert set(fits.loc[fits["parameter"] == "slope", "subject"]) == {"B"}
    notes = " ".join(fits.attrs["notes"])
    assert all(word in notes for word in ("Simulated", "a copy", "killed"))
    assert "dryrun" in set(limen.fit([tmp_path / "a", tmp_path / "pilot"])["subject"])
    with pytest.raises(InputError, match="different models or options"):
        limen.fit(tmp_path, by="condition")
    pooled = limen.fit(tmp_path, "probit", by="Condition")
    assert set(pooled["n_trials"]) == {80}


def test_two_sessions_with_one_name_are_not_pooled(tmp_path):
    session(tmp_path / "site1", 1)
    session(tmp_path / "site2", 2)
    fits = limen.fit(tmp_path, "probit")
    assert fits["file"].nunique() == 2
    assert set(fits["n_trials"]) == {40}
