import io
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from limen.cli.output import print_table
from limen.store.saving import csv_text, save_text, unguard

TABLE = pd.DataFrame(
    {
        "name": ["x" * 300, "\x1b[2J[red]"],
        "estimate": [123456.789012, np.nan],
        "upper": [3.04e-5, np.inf],
        "n": [100, 7],
    }
)


def test_a_narrow_terminal_cuts_no_number(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "20")
    print_table(TABLE, "table")
    _, first, second = capsys.readouterr().out.splitlines()
    assert first.split() == ["x" * 300, "123456.7890", "3.04e-05", "100"]
    assert second.split() == ["[2J[red]", "inf", "7"]


def test_csv_and_json_keep_every_digit(capsys):
    print_table(TABLE, "csv")
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(capsys.readouterr().out)), TABLE)
    print_table(TABLE, "json")
    first, second = json.loads(capsys.readouterr().out, parse_constant=pytest.fail)
    assert first["estimate"] == 123456.789012
    assert second == {"name": "\x1b[2J[red]", "estimate": None, "upper": None, "n": 7}


@pytest.mark.parametrize("text", ["=1+1", "+cmd", "-2+3", "@SUM(A1)", "\t=1", " =1"])
def test_a_formula_stays_text(text):
    written = pd.read_csv(io.StringIO(csv_text(pd.DataFrame({text: [text]}))))
    assert written.columns[0] == written.iloc[0, 0] == "'" + text


@given(st.text("='+-@ a1.", min_size=1))
def test_guarded_text_reads_back_as_it_was(text):
    cell = csv_text(pd.DataFrame({"a": [text], "b": [-1.5]})).splitlines()[1]
    assert unguard(cell) == f"{text},-1.5"


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    save_text(tmp_path / "fits.csv", "old")
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(OSError, match=r"fits\.csv"):
        save_text(tmp_path / "fits.csv", "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
