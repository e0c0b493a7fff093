import json
import subprocess
import sysconfig
from pathlib import Path

import pandas as pd
import pytest

import limen
from limen.core.columns import COLUMNS
from limen.core.events import Noted, Voided
from limen.store.exclusions import Exclusion
from limen.store.journal import open_journal
from limen.store.sources import exclude
from tests.tables.samples import session

EVENTS = "sub-A/ses-01/beh/sub-A_ses-01_task-yawthreshold_events"
NOTE = '=HYPERLINK("x")\tMrs Smith\nfelt sick'


@pytest.fixture
def data(tmp_path):
    """One session with a note, a void and an exclusion; one killed mid-trial; one with no trial."""
    folder = tmp_path / "data"
    session(folder / "a", 1, {"practice.trials": 2}, subject="A")
    with open_journal(folder / "a") as journal:
        journal.append(Noted(t_s=20, text=NOTE, source="test"))
        journal.append(Voided(t_s=999, attempt=42, reason="Mrs Smith dozed", source="test"))
    exclude(folder / "a", Exclusion("trial=20", "Mrs Smith coughed"))
    for name, lines in (("B", 43), ("C", 1)):
        session(folder / name, 2, {"confidence": "ratings"}, subject=name)
        path = folder / name / "journal.jsonl"
        path.write_text("".join(path.read_text().splitlines(keepends=True)[:lines]))
    return folder


def validate(dataset):
    validator = Path(sysconfig.get_path("scripts"), "bids-validator-deno")
    done = subprocess.run([validator, dataset, "--format", "json"], capture_output=True, text=True)
    issues = json.loads(done.stdout)["issues"]["issues"]
    return {issue["code"] for issue in issues if issue["severity"] == "error"}, issues


def test_the_export_is_valid_private_and_complete(data, tmp_path, limen_cli):
    limen_cli("export", "data", "--bids", "out")
    errors, issues = validate(tmp_path / "out")
    assert not errors, issues
    assert not [issue for issue in issues if issue["code"].startswith("TSV")]
    everything = "".join(p.read_text("utf-8") for p in (tmp_path / "out").rglob("*") if p.is_file())
    date = json.loads((data / "a" / "journal.jsonl").read_text().splitlines()[0])["wall_time"][:10]
    assert not [secret for secret in ("Smith", date, str(tmp_path)) if secret in everything]
    sidecar = json.loads((tmp_path / "out" / f"{EVENTS}.json").read_text("utf-8"))
    assert sidecar["stimulus"] == {"Description": COLUMNS["stimulus"], "Units": "deg/s"}
    events = pd.read_csv(tmp_path / "out" / f"{EVENTS}.tsv", sep="\t")
    assert events["status"].value_counts().to_dict() == {"answered": 40, "voided": 1, "excluded": 1}
    pd.testing.assert_frame_equal(
        limen.fit(tmp_path / "out" / f"{EVENTS}.tsv"), limen.fit(data / "a"), check_dtype=False
    )
    assert "overwrites nothing" in limen_cli("export", "data", "--bids", "out", status=2).stderr


def test_notes_on_request_stay_text(data, tmp_path, limen_cli):
    limen_cli("export", "data", "--bids", "out", "--notes", "--dates", "--journals")
    errors, issues = validate(tmp_path / "out")
    assert not errors, issues
    events = pd.read_csv(tmp_path / "out" / f"{EVENTS}.tsv", sep="\t")
    assert list(events["note"].dropna()) == [
        '\'=HYPERLINK("x") Mrs Smith felt sick',
        "Mrs Smith dozed",
    ]
    assert events["onset"].is_monotonic_increasing
    assert "acq_time" in (tmp_path / "out" / "sub-A" / "sub-A_sessions.tsv").read_text()
    assert len(list((tmp_path / "out").rglob("journal.jsonl"))) == 2
    (tmp_path / "out" / f"{EVENTS}.tsv").write_text("duration\tonset\n1\tx\n")
    assert validate(tmp_path / "out")[0]  # the validator can fail


def test_an_id_cannot_lead_out_of_the_dataset(tmp_path, limen_cli):
    session(tmp_path / "a", subject="x/../../../y")
    assert "letters and digits" in limen_cli("export", "a", "--bids", "out", status=2).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["a"]
