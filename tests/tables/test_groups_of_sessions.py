import io

import numpy as np
import pandas as pd
import pytest

import limen
from limen.analysis.summary import agreement, summarise
from limen.core.errors import InputError
from limen.runner.refit import refit
from limen.runner.reporting import summary_of
from limen.store.exclusions import Exclusion
from limen.store.sources import exclude
from tests.tables.samples import observer_table, session

# Shrout & Fleiss (1979), table 2: six targets, four judges.
JUDGEMENTS = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]


def test_agreement_gives_the_published_icc():
    icc, repeatability = agreement(np.ravel(JUDGEMENTS).astype(float), np.repeat(range(6), 4))
    assert icc == pytest.approx((0.17, -0.13, 0.72), abs=0.005)
    assert repeatability[0] == pytest.approx(2.772 * np.sqrt(6.26), abs=0.01)


def test_intervals_of_agreement_cover_with_unequal_sessions():
    rng = np.random.default_rng(0)
    subjects = np.repeat(range(12), [2, 3] * 6)
    truths, covered = (0.8, 1.96 * np.sqrt(2)), []
    for _ in range(1000):
        values = 2 * rng.standard_normal(12)[subjects] + rng.standard_normal(len(subjects))
        intervals = zip(truths, agreement(values, subjects), strict=True)
        covered.append([lower < truth < upper for truth, (_, lower, upper) in intervals])
    assert np.mean(covered, axis=0) == pytest.approx(0.95, abs=0.02)


def test_thresholds_are_averaged_geometrically_and_each_subject_once():
    rows = pd.DataFrame(
        {"subject": list("aaabc"), "estimate": [1, 2, 4, 8, np.nan], "model": "csd"}
    )
    fits = pd.concat([rows.assign(parameter=name) for name in ("sigma", "mu", "deviance")])
    summary = summarise(fits, "subject")
    assert list(summary["statistic"]) == ["geometric_mean", "mean"]
    assert list(summary["estimate"]) == pytest.approx([4, (7 / 3 + 8) / 2])
    assert summary["upper"][0] == pytest.approx(4 * 2**12.706, rel=1e-3)
    assert set(summary["note"]) == {"1 of 5 fits had no estimate"}


def test_the_summary_keeps_protocols_apart(tmp_path, limen_cli):
    for subject in range(3):
        for day, name in enumerate(["slow", "slow", "fast"]):
            folder = tmp_path / "data" / f"{subject}-{day}"
            session(
                folder, 10 * subject + day, {"name": name}, subject=f"S{subject}", session=str(day)
            )
    printed = limen_cli("fit", "data", "--summary", "--model", "csd", "--format", "csv").stdout
    summary = pd.read_csv(io.StringIO(printed)).query("parameter == 'sigma'")
    assert summary.groupby("protocol")["statistic"].agg(list).to_dict() == {
        "fast": ["geometric_mean"],
        "slow": ["geometric_mean", "icc", "repeatability_ratio"],
    }
    fast = limen.fit(tmp_path / "data", "csd").query("parameter == 'sigma' and session == '2'")
    assert summary["estimate"].iloc[-1] == pytest.approx(fast["estimate"].prod() ** (1 / 3))


def test_a_group_model_gives_its_own_summary():
    table = observer_table(subjects=5)
    result = refit(table, ["probit", "csd"], settings={"csd.method": "group"})
    summary = summary_of(result)
    assert set(summary.query("model == 'csd'")["statistic"]) == {"group_model"}
    assert set(summary.query("model == 'probit'")["statistic"]) == {"mean", "geometric_mean"}
    assert set(summary["n_subjects"]) == {5}


def test_exclusions_change_the_fits_and_not_the_data(tmp_path, limen_cli):
    session(tmp_path / "a", 1, subject="A")
    session(tmp_path / "b", 2, subject="B")
    journal = (tmp_path / "a" / "journal.jsonl").read_bytes()
    limen_cli("exclude", "a", "--where", "trial=3,10-14", "--reason", "=dozed")
    exclude(tmp_path / "b", Exclusion("all", "felt sick"))
    fits = limen.fit(tmp_path, "probit")
    assert set(zip(fits["subject"], fits["n_trials"], strict=True)) == {("A", 34)}
    assert "(6 of 40 rows): =dozed" in " ".join(fits.attrs["notes"])
    assert (tmp_path / "a" / "journal.jsonl").read_bytes() == journal
    assert "'=dozed" in (tmp_path / "a" / "exclusions.csv").read_text()
    assert set(limen.fit(tmp_path, "probit", exclusions="ignore")["n_trials"]) == {40}


def test_participants_bring_groups_and_covariates_to_sessions(tmp_path):
    for number in range(4):
        session(tmp_path / f"s{number}", number, subject=f"0{number}")
    people = tmp_path / "participants.tsv"
    rows = [
        "sub-00\t20\tpatient",
        "sub-01\t35\tpatient",
        "sub-02\t50\tcontrol",
        "sub-03\t65\tpatient",
    ]
    people.write_text("\n".join(["participant_id\tAge\tGroup", *rows]))
    pooled = limen.fit(tmp_path, "probit", by="group", participants=people)
    assert set(zip(pooled["group"], pooled["n_trials"], strict=True)) == {
        ("patient", 120),
        ("control", 40),
    }
    fits = limen.fit(tmp_path, "csd", method="group", covariates="age", participants=people)
    assert "log_sigma[age]" in set(fits["parameter"])
    people.write_text("\n".join(["participant_id\tAge\tGroup", *rows[1:]]))
    with pytest.raises(InputError, match="no row for the subject 00"):
        limen.fit(tmp_path, "probit", by="group", participants=people)


def test_exclusions_from_a_table(tmp_path):
    table = observer_table(subjects=3).rename(columns={"subject": "Subj_idx"})
    table["Subj_idx"] = table["Subj_idx"].map({1: "007", 2: "7", 3: "8"})
    table.loc[200, "response"] = 99
    path = tmp_path / "study.csv"
    table.to_csv(path, index=False)
    assert exclude(path, Exclusion("subject=7", "withdrew"))[0] == 80
    assert exclude(path, Exclusion("subject=8 & line=202", "typo"))[0] == 1
    fits = limen.fit(tmp_path, "probit")
    assert set(zip(fits["subject"], fits["n_trials"], strict=True)) == {("007", 80), ("8", 79)}
    for where, message in (("subject=9", "matches no trial"), ("subjet=8", "did you mean")):
        with pytest.raises(InputError, match=message):
            exclude(path, Exclusion(where, "a slip"))
    (tmp_path / "study.csv.exclusions.csv").write_text("subject=8\n")
    with pytest.raises(InputError, match="not a list of exclusions"):
        limen.fit(path)
