"""A file as people really save it gives the clean file's result, or a message."""

import json
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import limen
from limen.analysis import models
from limen.analysis.models.csd import fit_csd
from limen.core.errors import InputError
from limen.store.reading import Reading
from limen.store.sources import read_data
from tests.tables.samples import observer_table, value

CLEAN = observer_table()
TEXT = CLEAN.to_csv(index=False, lineterminator="\n")
HEADER, _, BODY = TEXT.partition("\n")
SIDE = np.sign(CLEAN["stimulus"]).astype(int)
RIGHT = (CLEAN["response"] == SIDE).astype(int)
MODELS = "probit,csd,metad"


@pytest.fixture(scope="module")
def expected():
    return limen.fit(CLEAN, MODELS)


@pytest.fixture
def fit_file(tmp_path):
    def fit(content, model=MODELS, name="trials.csv", **options):
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return limen.fit(tmp_path / name, model, **options)

    return fit


def coded(column, negative, positive):
    return np.where(column > 0, positive, negative)


def with_sides(stimuli, responses):
    return CLEAN.assign(
        stimulus=coded(SIDE, *stimuli),
        response=coded(CLEAN["response"], *responses),
        magnitude=CLEAN["stimulus"].abs(),
    )


def edited(row, column, cell, table=CLEAN):
    table = table.astype({column: object})
    table.loc[row, column] = cell
    return table


def test_the_table_reaches_the_model_unchanged(expected):
    own = CLEAN[CLEAN["subject"] == 2]
    direct = fit_csd(own["stimulus"], own["response"], own["confidence"], 5)
    assert value(expected, "csd", "sigma", subject=2) == pytest.approx(direct["sigma"].value[0])


SAME = {
    "tabs": (TEXT.replace(",", "\t"), {}),
    "spaces": (TEXT.replace(",", "  "), {}),
    "decimal commas": (TEXT.replace(",", ";").replace(".", ","), {}),
    "quoted decimal commas": (CLEAN.to_csv(index=False, decimal=","), {}),
    "bom, crlf, capitals": ("\ufeff" + TEXT.upper().replace("\n", "\r\n"), {}),
    "old mac line ends": (TEXT.replace("\n", "\r"), {}),
    "title": (f"Yaw study, day 1\nSubject,all\n\n{TEXT}", {}),
    "blank rows": (TEXT.replace("\n", "\n\n,,,\n"), {}),
    "padding": (TEXT.replace(",", " , "), {}),
    "trailing separator": (TEXT.replace("\n", ",\n"), {}),
    "index column": (CLEAN.to_csv(), {}),
    "joined files": (f"{HEADER}\n{TEXT}", {}),
    "units row": (f"{HEADER}\n,deg/s,,%\n{BODY}", {}),
    "typeset minus": (TEXT.replace("-", "−"), {}),
    "trailing minus": (with_sides(("1-", "1"), ("1-", "1")), {}),
    "full-width digits": (TEXT.replace("5", "５"), {}),
    "percent signs": (CLEAN.assign(confidence=CLEAN["confidence"].astype(str) + "%"), {}),
    "floats": (CLEAN.astype(float), {}),
    "utf-16": (TEXT.encode("utf-16"), {"encoding": "utf-16"}),
    "0/1": (with_sides((0, 1), (0, 1)), {}),
    "1/2": (with_sides((1, 2), (1, 2)), {}),
    "words": (with_sides(("Left", "Right"), ("left", "RIGHT ")), {}),
    "the levels as answers": (with_sides((-1, 1), (-45, 45)), {}),
    "booleans": (with_sides((False, True), (0, 1)), {}),
    "shared labels": (with_sides(("senkrecht", "waagrecht"), ("senkrecht", "waagrecht")), {}),
    "keys": (CLEAN.assign(response=coded(CLEAN["response"], "z", "m")), {"positive": "m"}),
    "reversed": (with_sides((2, 1), (2, 1)), {"positive": 1}),
    "accuracy for response": (CLEAN.drop(columns="response").assign(Accuracy=RIGHT), {}),
    "missing code": (f"{TEXT}1,0.5,-99,-99\n", {"missing": -99}),
    "proportion": (CLEAN.assign(confidence=CLEAN.confidence / 100), {"confidence_scale": "0.5-1"}),
    "0-1": (CLEAN.assign(confidence=CLEAN.confidence / 50 - 1), {"confidence_scale": "0-1"}),
    "0-100": (CLEAN.assign(confidence=2 * CLEAN.confidence - 100), {"confidence_scale": "0-100"}),
    "full range": (
        CLEAN.assign(confidence=50 + CLEAN.response * (CLEAN.confidence - 50)),
        {"confidence_scale": "full-range"},
    ),
    "counts": (CLEAN.value_counts().reset_index(), {}),
    "mapped": (
        CLEAN.rename(columns={"stimulus": "Speed (deg/s)"}).assign(stimulus="dots.png"),
        {"columns": {"stimulus": "speed (deg/s)"}},
    ),
}


@pytest.mark.parametrize("name", SAME)
def test_gives_the_clean_result(fit_file, expected, name):
    content, options = SAME[name]
    pd.testing.assert_frame_equal(fit_file(content, **options), expected, atol=1e-6)


REFUSED = {
    "empty": ("", "empty"),
    "header only": (HEADER, "no answered trials"),
    "no header": (BODY, "no header"),
    "binary": (bytes(range(256)), "not UTF-8"),
    "no response": (CLEAN.drop(columns="response"), "--column response="),
    "twice": (TEXT.replace("confidence", "Response").replace("response", "RESPONSE"), "2 columns"),
    "two key columns": (
        CLEAN.rename(columns={"response": "a.keys"}).assign(**{"b.keys": SIDE}),
        "'a.keys' or 'b.keys'",
    ),
    "third response": (edited(5, "response", 0), "line 7.*--set missing=0"),
    "unknown keys": (CLEAN.assign(response=coded(CLEAN["response"], "z", "m")), "positive="),
    "typo": (edited(9, "stimulus", "O.5"), "line 11, column 'stimulus'"),
    "infinite": (edited(9, "stimulus", np.inf), "line 11.*finite"),
    "unsigned": (CLEAN.assign(stimulus=CLEAN["stimulus"].abs()), "--column magnitude="),
    "stray confidence": (edited(3, "confidence", 750), "line 5.*750"),
    "0-100": (CLEAN.assign(confidence=2 * CLEAN.confidence - 100), "confidence_scale=0-100"),
    "proportion": (CLEAN.assign(confidence=CLEAN.confidence / 100), "confidence_scale=0.5-1"),
    "ratings from 0": (CLEAN.assign(confidence=CLEAN.confidence // 20 - 2), "scale=ratings"),
    "reversed against accuracy": (CLEAN.assign(accuracy=1 - RIGHT), "contradicts"),
    "extra cell": (f"{TEXT}1,0,5,1,75\n", "line 162: more cells"),
    "early extra cell": (f"{HEADER}\n1,0,5,1,75\n{BODY}", "line 2: more cells"),
    "open quote": (f'{TEXT}1,"0.5,1,75\n', "quotation mark"),
    "thousands": (
        CLEAN.assign(stimulus=SIDE * 1.125).to_csv(index=False, sep=";", decimal=","),
        "1.125 or -?1125.*decimal=",
    ),
    "no subject": (edited(4, "subject", None), "line 6.*no group"),
    "unknown phase": (CLEAN.assign(phase="main"), "--column phase="),
    "padded counts": (CLEAN.assign(count=1.125), "not a count"),
    "side as condition": (CLEAN.assign(condition=SIDE), "one side only"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_is_refused_with_its_cause(fit_file, name):
    content, message = REFUSED[name]
    with pytest.raises(InputError, match=message):
        fit_file(content)


def test_a_declared_scale_that_the_reports_belie_is_refused(fit_file):
    with pytest.raises(InputError, match=r"confidence_scale=0\.5-1"):
        fit_file(CLEAN.assign(confidence=CLEAN.confidence / 100), confidence_scale="0-1")
    with pytest.raises(InputError, match="other side of the scale"):
        fit_file(CLEAN, confidence_scale="full-range")


def test_a_column_that_may_be_confidence_is_pointed_out(fit_file):
    fits = fit_file(CLEAN.rename(columns={"confidence": "cont_rating"}), None)
    assert "--column confidence=cont_rating" in fits.attrs["notes"][0]


def test_a_misspelt_reading_option_is_told_from_every_models_options():
    with pytest.raises(InputError, match="did you mean 'confidence_scale'"):
        limen.fit(CLEAN, confidence="0-100")
    for name in models.names():
        for option in models.load(name).SETTINGS.model_fields:
            with pytest.raises(InputError) as refusal:
                limen.fit("no such file", name, **{option: object()})
            assert "is not known; did you mean" not in str(refusal.value) or "object" in str(
                refusal.value
            )


def test_an_unclear_scale_does_not_hold_up_a_probit(fit_file, expected):
    fits = fit_file(CLEAN.assign(confidence=CLEAN.confidence / 7), "probit")
    assert value(fits, "probit", "sigma", subject=1) == value(
        expected, "probit", "sigma", subject=1
    )


def test_ids_stay_as_typed(fit_file):
    table = observer_table(subjects=3)
    table["subject"] = table["subject"].map({1: "007", 2: "7", 3: "NA"})
    assert list(fit_file(table, "probit")["subject"].unique()) == ["007", "7", "NA"]


@pytest.mark.parametrize("slip", ["Lacé", " lacé", "lacé.", "lace\u0301", "ｌacé", "lacé\u200b"])
def test_a_slip_in_a_label_splits_no_group(fit_file, slip):
    fits = fit_file(edited(0, "condition", slip, CLEAN.assign(condition="lacé")), "probit")
    assert set(fits["condition"]) == {"lacé"}
    assert set(fits["n_trials"]) == {80}


def write_workbook(path, **sheets):
    with pd.ExcelWriter(path) as book:
        for name, table in sheets.items():
            table.to_excel(book, sheet_name=name, index=False, startrow=2, startcol=1)
            book.sheets[name]["A1"] = "A title"


def test_a_workbook(tmp_path, expected):
    path, typed = tmp_path / "book.xlsx", edited(3, "stimulus", str(CLEAN["stimulus"][3]))
    write_workbook(path, about=pd.DataFrame({"author": ["x"]}), day1=typed)
    pd.testing.assert_frame_equal(limen.fit(path, MODELS), expected)
    write_workbook(path, day1=edited(3, "stimulus", "oops"), day2=CLEAN)
    with pytest.raises(InputError, match="--set sheet=day1"):
        limen.fit(path)
    with pytest.raises(InputError, match="row 7, column 'stimulus'"):
        limen.fit(path, sheet="day1")
    pd.testing.assert_frame_equal(limen.fit(path, MODELS, sheet="day2"), expected)
    path.write_text(TEXT)
    with pytest.raises(InputError, match="not a readable workbook"):
        limen.fit(path)


def test_a_stray_cell_far_away_is_refused(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        CLEAN.to_excel(book, sheet_name="trials", index=False)
        book.sheets["trials"]["XFD9999"] = "oops"
    with pytest.raises(InputError, match="reaches XFD9999"):
        limen.fit(tmp_path / "book.xlsx")


@settings(max_examples=150)
@given(
    st.lists(
        st.tuples(st.integers(0, 400), st.integers(0, 9), st.text(',;"\n -.e1x%\0', max_size=3))
    )
)
def test_damage_never_ends_in_a_traceback(tmp_path_factory, edits):
    text = TEXT[:400]
    for place, cut, inserted in edits:
        text = text[:place] + inserted + text[place + cut :]
    path = tmp_path_factory.getbasetemp() / "damaged.csv"
    path.write_text(text)
    with suppress(InputError):
        assert set(read_data(path, Reading()).sources[0].trials["response"]) <= {-1, 1}


def test_rows_left_out_are_counted(fit_file):
    fits = fit_file(edited(1, "confidence", None, edited(0, "response", "NaN")))
    assert fits.attrs["notes"] == [
        "Left out 1 of 160 rows: 1 with nothing in 'response'.",
        "Trials with a choice but no confidence: 1.",
    ]
    assert fits.groupby("model")["n_trials"].min().to_dict() == {
        "csd": 78,
        "metad": 78,
        "probit": 79,
    }


def test_psychopy_output(fit_file, expected):
    trials = pd.DataFrame(
        {
            "corrAns": coded(SIDE, "left", "right"),
            "contrast": CLEAN["stimulus"].abs(),
            "key_resp.keys": coded(CLEAN["response"], "['left']", "['right']"),
            "key_resp.corr": RIGHT,
            "conf_slider.response": CLEAN["confidence"],
            "participant": CLEAN["subject"],
        }
    )
    instructions = pd.DataFrame({"welcome.keys": ["space"], "participant": [1]})
    too_slow = trials[:1].assign(**{"key_resp.keys": "None", "key_resp.corr": 0})
    text = pd.concat([instructions, too_slow, trials]).to_csv(index=False).replace("\n", ",\n")
    fits = fit_file("\ufeff" + text, columns={"magnitude": "contrast"})
    pd.testing.assert_frame_equal(fits, expected)


def test_a_ratio_stands_in_for_the_two_numbers():
    n1 = np.repeat([2, 4, 6, 8, 10], 10)
    correct = np.concatenate([np.arange(10) < right for right in (10, 9, 8, 6, 6)])
    table = pd.DataFrame({"n1": n1, "n2": n1 + 1, "correct": correct})
    ratios = pd.DataFrame({"r": (n1 + 1) / n1, "acc": correct})
    for fits in (
        limen.fit(table),
        limen.fit(ratios, columns={"ratio": "r"}),
        limen.fit(ratios.assign(r=-np.log(ratios["r"])), columns={"log_ratio": "r"}),
    ):
        assert value(fits, "weber", "w") == pytest.approx(0.1305, abs=1e-4)


def test_catch_trials_do_not_turn_sides_into_levels():
    sides = CLEAN.assign(stimulus=SIDE.where(CLEAN.index % 9 > 0, 0))
    assert "sigma" not in set(limen.fit(sides)["parameter"])


def test_an_empty_grouping_pools_everything():
    assert set(limen.fit(CLEAN, "probit", by=[])["n_trials"]) == {160}


def test_a_callers_frame_is_left_alone(expected):
    frame = CLEAN.astype({"subject": "category", "response": "Int64"}).set_index("subject")
    before = frame.copy()
    pd.testing.assert_frame_equal(limen.fit(frame, MODELS), expected)
    pd.testing.assert_frame_equal(frame, before)


def test_files_without_subjects_are_not_pooled(tmp_path):
    for subject, rows in CLEAN.groupby("subject"):
        rows.drop(columns="subject").to_csv(tmp_path / f"s{subject}.csv", index=False)
    assert set(limen.fit(tmp_path, "probit")["n_trials"]) == {80}


def test_too_many_rows_are_refused(fit_file):
    with pytest.raises(InputError, match="10,000,000 rows"):
        fit_file(b"stimulus,response\n" + b"1,1\n" * 10_000_001)


def test_the_command_says_how_to_name_the_magnitude(tmp_path, limen_cli, expected):
    table = with_sides((-1, 1), (-1, 1)).rename(
        columns={"subject": "Subj_idx", "magnitude": "Peak"}
    )
    table.to_csv(tmp_path / "cdb.csv", index=False)
    sides = limen_cli("fit", "cdb.csv", "--by", "Subj_idx")
    assert "sigma" not in sides.stdout
    assert "m_ratio" in sides.stdout
    assert "--column magnitude=" in sides.stderr
    arguments = ["--by", "Subj_idx", "--column", "magnitude=Peak", "--format", "json"]
    fits = pd.DataFrame(json.loads(limen_cli("fit", "cdb.csv", *arguments).stdout))
    assert value(fits, "csd", "k", Subj_idx=1) == value(expected, "csd", "k", subject=1)
    assert "did you mean 'cdb.csv'" in limen_cli("fit", "cbd.csv", status=2).stderr
