"""Small seeded versions of the scripts that reproduce the papers."""

import pytest

from benchmarks.papers import chen, lee, piantadosi, yi_merfeld


# The binary fit's SD is too noisy for the tolerance at fewer runs than the paper's.
@pytest.mark.parametrize(
    ("observer", "runs", "cells"), [("k = 1", 10_000, 21), ("k = 2", 1500, 15)]
)
def test_yi_and_merfeld_s_tables_for_the_gaussian_observers(observer, runs, cells):
    table = yi_merfeld.compare(runs, [observer], jobs=1).dropna(subset="mean_error")
    # Below 60 trials many binary runs are separated, and the paper kept its optimiser's output.
    table = table.query("model == 'csd' or n_trials >= 60")
    assert len(table) == cells
    assert table.mean_error.max() < 1
    assert table.sd_error.max() < 1


def test_chen_s_ranking_and_stimulus_usage():
    criteria = chen.study_1(1, [40], runs=range(0, 810, 7), jobs=1)[0].loc[40]
    assert list(criteria.unused) == [29, pytest.approx(28, abs=1), 0, 0]
    # 116 subjects, so a mean area is good to about 6%.
    assert list(criteria.area) == pytest.approx([9.7, 9.8, 24.9, 26.6], rel=0.2)


def test_piantadosi_s_map_varies_less_than_ml_and_finds_more_effects():
    table = piantadosi.recovery(60, [piantadosi.ML, piantadosi.MAP], jobs=1)
    variance = table.groupby("estimator").variance.mean()
    assert variance["inverse map"] < 0.6 * variance["flat map"]
    power = piantadosi.power(100, jobs=1)
    assert power.loc["inverse map", 0.3] > power.loc["flat map", 0.3]


def test_lee_s_three_data_sets_agree_with_draws_from_his_model():
    table = lee.compare(draws=1_000_000)
    assert len(table) == 36
    assert list(table.estimate) == pytest.approx(list(table.sampled), abs=0.02)
