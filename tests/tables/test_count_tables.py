import pandas as pd
import pytest

import limen
from limen.analysis.models.metad import fit_metad_counts
from limen.core.errors import InputError
from tests.tables.samples import value

S1, S2 = [52, 32, 35, 37, 26, 12, 4, 0], [2, 5, 15, 22, 33, 38, 40, 0]  # the top rating unused
OTHER = [40, 30, 30, 30, 20, 10, 8, 3]


def joined(counts, separator=","):
    return separator.join(map(str, counts))


LAYOUTS = {
    "columns": pd.DataFrame({"nR_S1": S1, "nR_S2": S2}),
    "columns with an index": pd.DataFrame({"bin": range(8), "nr_s1": S1, "NR_S2": S2}),
    "labelled rows": pd.DataFrame(
        {"response": ["S1"] * 4 + ["S2"] * 4, "rating": [4, 3, 2, 1, 1, 2, 3, 4]}
        | {"nR_S1": S1, "nR_S2": S2}
    ).sort_values("rating"),
    "lists": f'nR_S1,nR_S2\n"{S1}","{S2}"\n',
    "matlab lists": f"nR_S1,nR_S2\n[{joined(S1, ' ')}],[{joined(S2, ' ')}]\n",
    "two rows": f"nR_S1,{joined(S1)}\nnR_S2,{joined(S2)}\n",
    "wide": joined(f"nR_S{s}_{i}" for s in (1, 2) for i in range(1, 9)) + f"\n{joined(S1 + S2)}\n",
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_each_layout_gives_the_fit_of_its_vectors(tmp_path, name):
    content = LAYOUTS[name]
    (tmp_path / "a.csv").write_text(content if isinstance(content, str) else content.to_csv())
    fits, direct = limen.fit(tmp_path / "a.csv", "metad"), fit_metad_counts(S1, S2)
    for parameter in ("d_prime", "c", "meta_d"):
        assert value(fits, "metad", parameter) == pytest.approx(direct[parameter].value[0])


@pytest.mark.parametrize("label", ["subject", "name"])
def test_data_sets_are_not_pooled(label):
    down = pd.DataFrame({label: ["a"] * 8 + ["b"] * 8, "nR_S1": S1 + OTHER, "nR_S2": S2 + S2})
    across = pd.DataFrame({label: ["a", "b"], "nR_S1": [S1, OTHER], "nR_S2": [S2, S2]})
    expected = fit_metad_counts(OTHER, S2)["meta_d"].value[0]
    for table, key in (
        (down, {label: "b"}),
        (across, {label: "b"}),
        (across.iloc[:, 1:], {"data_set": 2}),
    ):
        assert value(limen.fit(table, "metad"), "metad", "meta_d", **key) == pytest.approx(expected)


def test_lees_table_of_outcomes(tmp_path):
    (tmp_path / "lee.csv").write_text("label,H,M,F,CR\nMany,70,30,50,50\nPerfect,10,0,0,10\n")
    fits = limen.fit(tmp_path / "lee.csv")
    assert value(fits, "sdt", "c", label="Many") == pytest.approx(-0.2588, abs=1e-3)
    assert value(fits, "sdt", "d_prime", label="Perfect") == pytest.approx(3.1729, abs=1e-3)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"nR_S1": S1[:7], "nR_S2": S2[:7]}, "two for every rating"),
        ({"nR_S1": [S1], "nR_S2": [S2[:6]]}, "8 counts and nR_S2 6"),
        ({"nR_S1": [n + 0.125 for n in S1], "nR_S2": S2}, "without padding"),
        ({"nR_S1": [-1, *S1[1:]], "nR_S2": S2}, "not a count"),
        ({"nR_S1": [], "nR_S2": []}, "no answered trials"),
        ({"nR_S1": S1}, "no stimulus column"),
    ],
)
def test_bad_counts_are_refused(table, message):
    with pytest.raises(InputError, match=message):
        limen.fit(pd.DataFrame(table))
