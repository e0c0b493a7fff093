import numpy as np
import pandas as pd
import pytest
from scipy.special import log_ndtr, ndtr

import limen
from limen.analysis.models.weber import fit_weber

N = np.repeat([2, 4, 6, 8, 10], 2)
RIGHT = np.array([10, 9, 8, 6, 6])
TABLES = {
    "paper": {"n1": [6, 7], "n2": [7, 8], "correct": [1, 0], "count": [10, 10]},
    "graded": {"n1": N, "n2": N + 1, "correct": [1, 0] * 5}
    | {"count": np.column_stack([RIGHT, 10 - RIGHT]).ravel()},
}
LOG_PRIORS = {
    "inverse": lambda w: -np.log(w),
    "flat": lambda w: 0 * w,
    "inverse-gamma": lambda w: -2 * np.log(w) - 1 / w,
    "exponential": lambda w: -0.1 * w,
}


@pytest.mark.parametrize(
    ("table", "options", "w"),
    [
        ("paper", {}, 0.3066),
        ("paper", {"prior": "flat"}, 1.1388),
        ("graded", {}, 0.1305),
        ("graded", {"method": "ml"}, 0.1385),
    ],
)
def test_reference_values(table, options, w):
    fits = limen.fit(pd.DataFrame(TABLES[table]), **options, model="weber")
    assert fits.estimate.item() == pytest.approx(w, abs=5e-5)


@pytest.mark.parametrize("prior", LOG_PRIORS)
@pytest.mark.parametrize(("table", "copies"), [("paper", 1), ("graded", 1), ("graded", 200)])
def test_summaries_and_the_interval_agree_with_brute_force(prior, table, copies):
    n1, n2, correct, count = map(np.array, TABLES[table].values())
    w = np.linspace(1e-3, 3, 150_000)
    z = (2 * correct - 1) * np.abs(n1 - n2) / np.hypot(n1, n2) / w[:, None]
    height = log_ndtr(z) @ (count * copies) + LOG_PRIORS[prior](w)
    density = np.exp(height - height.max())
    density /= density.sum()
    order = np.argsort(-density)
    region = w[order[np.cumsum(density[order]) <= 0.95]]
    median = w[np.searchsorted(np.cumsum(density), 0.5)]
    for summary, value in {"map": w[order[0]], "mean": w @ density, "median": median}.items():
        fit = fit_weber(n1, n2, correct, count=count * copies, prior=prior, summary=summary)
        assert fit["w"].value[0] == pytest.approx(value, rel=2e-3)
    interval = fit["w"].lower[0], fit["w"].upper[0]
    assert interval == pytest.approx((region.min(), region.max()), abs=0.005 * np.ptp(region))


def test_no_errors_give_only_an_upper_bound():
    fit = fit_weber([8] * 20, [10] * 20, [1] * 20)
    assert np.isnan(fit["w"].value[0]) and "upper bound" in fit.note[0]
    assert ndtr(2 / np.hypot(8, 10) / fit["w"].upper[0]) ** 20 == pytest.approx(0.05)


@pytest.mark.parametrize("prior", ["inverse", "flat"])
def test_the_search_bound_is_never_an_estimate(prior):
    fit = fit_weber([5, 5], [10, 10], [1, 0], count=[30, 70], prior=prior)
    assert np.isnan(fit["w"].value[0]) and fit["w"].lower[0] > 1 and "chance" in fit.note[0]


def test_a_batch_equals_its_members_and_its_intervals_cover():
    rng = np.random.default_rng(0)
    w, n = np.exp(rng.uniform(-2.3, -0.9, (1000, 1))), rng.integers(1, 12, (1000, 80))
    correct = rng.normal(n + 1, w * (n + 1)) > rng.normal(n, w * n)
    batch = fit_weber(n, n + 1, correct)["w"]
    assert 0.92 < np.mean((batch.lower <= w[:, 0]) & (w[:, 0] <= batch.upper)) < 0.97
    alone = fit_weber(10 * (n[7] + 1), 10 * n[7], correct[7])["w"]
    np.testing.assert_allclose(np.ravel(alone), np.array(batch)[:, 7], rtol=1e-6)


def test_a_group_model_finds_the_groups_w():
    rng = np.random.default_rng(1)
    w, n = 0.2 * np.exp(rng.normal(0, 0.3, (20, 1))), rng.integers(2, 12, (20, 100))
    correct = rng.normal(n + 1, w * (n + 1)) > rng.normal(n, w * n)
    columns = {"n1": n.ravel(), "n2": n.ravel() + 1, "correct": correct.ravel()}
    table = pd.DataFrame({"subject": np.repeat(range(20), 100), **columns})
    fits = limen.fit(table, model="weber", method="group").set_index("parameter")
    assert fits.lower["group_w"] < np.exp(np.log(w).mean()) < fits.upper["group_w"] < 0.27
