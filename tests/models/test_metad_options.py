import numpy as np
import pandas as pd
import pytest
from scipy.stats import mannwhitneyu

from limen.analysis.fitting import fit_trials
from limen.analysis.metacognition.roc import type1_roc, type2_roc
from limen.analysis.metacognition.simulate import simulate_metad
from limen.analysis.models.metad import fit_metad, fit_metad_counts, rating_counts
from limen.core.errors import InputError
from tests.models.counts import BIASED, HMETAD, MANISCALCO_LAU, SPARSE, TWO_RATINGS
from tests.models.observers import coverage, observe, rated_table, value


# HMeta-d's own model file under JAGS 4.3.2, with 3 chains of 10,000 draws.
@pytest.mark.parametrize(
    ("counts", "mean", "sd", "lower", "upper"),
    [
        (HMETAD, 1.577, 0.207, 1.169, 1.981),
        (MANISCALCO_LAU, 2.296, 0.297, 1.697, 2.868),
        (BIASED, 1.216, 0.149, 0.920, 1.505),
        (SPARSE, 1.103, 0.303, 0.502, 1.699),
    ],
)
def test_the_posterior_matches_hmeta_d(counts, mean, sd, lower, upper):
    fit = fit_metad_counts(*counts, method="bayes")
    assert np.ravel(fit["meta_d"]) == pytest.approx([mean, lower, upper], abs=0.02)
    assert fit["meta_d_sd"].value[0] == pytest.approx(sd, rel=0.03)


def test_the_priors_can_be_changed():
    def meta_d(**options):
        return fit_metad_counts(*BIASED, **options)["meta_d"].value[0]

    # The default prior pulls the criteria, and so meta-d′, below the likelihood's peak.
    vague = meta_d(method="bayes", prior_criterion_sd=50)
    assert meta_d(method="bayes") < meta_d(padding=0) - 0.04 < vague < meta_d(padding=0) + 0.04
    assert meta_d(method="bayes", prior_meta_d_sd=0.01) == pytest.approx(1.2987, abs=0.002)
    with pytest.raises(InputError, match="prior_meta_d_sd: needs method=bayes"):
        meta_d(prior_meta_d_sd=1)


def test_the_priors_leave_an_ideal_observer_on_a_wide_range_of_levels_at_one():
    stimulus, response, confidence = observe(0, (100, 300), k=2)
    fit = fit_metad(stimulus, response, np.digitize(confidence, [0, 65, 81, 98]), 4, method="bayes")
    assert np.median(fit["m_ratio"].value) == pytest.approx(1, abs=0.05)
    assert coverage(fit["meta_d"], 2 * np.abs(stimulus).mean(axis=1)) > 0.88


@pytest.mark.parametrize("method", ["ml", "bayes"])
@pytest.mark.parametrize(
    "model",
    [
        {},
        {"criterion": "relative"},
        {"s": 0.7},
        {"s": 1.3, "criterion": "relative"},
        {"distribution": "logistic"},
        {"distribution": "gumbel-min"},
        {"distribution": "gumbel-max", "criterion": "relative"},
    ],
)
def test_recovers_the_simulated_observer(model, method):
    trials = simulate_metad(200_000, 1.5, 0.5, 0.7, [[0.3, 1, 1.2], [0.5, 0.8, 2]], seed=0, **model)
    fit = fit_metad_counts(*trials.counts(), method=method, criteria=True, **model)
    found = {name: estimate.value[0] for name, estimate in fit.parameters.items()}
    assert found["m_ratio"] == pytest.approx(0.7, abs=0.025)
    assert found["criterion_left_1"] - found["criterion_left_3"] == pytest.approx(1, abs=0.02)
    assert found["criterion_right_4"] - found["criterion_right_1"] == pytest.approx(2, abs=0.03)


def test_intervals_cover():
    fit = fit_metad_counts(*simulate_metad(200, 1.5, 0.4, 0.8, data_sets=3000, seed=1).counts())
    for name, truth in {
        "d_prime": 1.5,
        "c": 0.4,
        "meta_d": 1.2,
        "m_ratio": 0.8,
        "m_diff": -0.3,
    }.items():
        assert 0.93 < coverage(fit[name], truth) < 0.97
    for name in ("auroc1", "auroc2"):
        assert 0.93 < coverage(fit[name], fit[name].value.mean()) < 0.97


@pytest.mark.parametrize("method", ["ml", "bayes"])
def test_each_response_gets_its_own_m_ratio(method):
    trials = simulate_metad(60_000, m_ratio=1.1, m_ratio_left=0.5, seed=2)
    fit = fit_metad(*trials, response_specific=True, method=method)
    assert fit["m_ratio_left"].value[0] == pytest.approx(0.5, abs=0.05)
    assert fit["m_ratio_right"].value[0] == pytest.approx(1.1, abs=0.05)
    reported = fit_metad_counts(*TWO_RATINGS, response_specific=True, method=method)
    assert abs(reported["m_ratio_left"].value - reported["m_ratio_right"].value) > 0.2


def test_a_trial_covariate_that_moves_d_prime_is_told_from_one_that_moves_m():
    pupil, load = np.random.default_rng(0).uniform(-1, 1, (2, 20_000))
    trials = simulate_metad(20_000, 1.5 + 0.5 * load, 0.2 * load, 0.8 + 0.3 * pupil, seed=3)
    table = rated_table(trials).assign(Pupil=5 + 2 * pupil, load=load)
    fits = fit_trials(table, ["metad"], options={"metad": {"trial_covariates": "pupil, load"}})
    expected = {
        "m_ratio": 0.8,
        "m_ratio[pupil]": 0.15,
        "m_ratio[load]": 0,
        "d_prime[pupil]": 0,
        "d_prime[load]": 0.5,
        "c[load]": 0.2,
    }
    assert {name: value(fits, name) for name in expected} == pytest.approx(expected, abs=0.07)


@pytest.mark.parametrize("method", ["ml", "bayes"])
@pytest.mark.parametrize("cautious", [[0.6, 1.2, 1.8], [0.7, 1.0, 1.3]])
def test_a_covariate_that_only_lowers_confidence_leaves_m_alone(method, cautious):
    halves = [
        simulate_metad(40_000, 1.5, 0.3, 0.8, criteria, seed=seed)[:3]
        for seed, criteria in enumerate([[0.3, 0.6, 0.9], cautious])
    ]
    slow = {"slow": np.repeat([0, 1], 40_000)}
    fit = fit_metad(*np.concatenate(halves, axis=2), 4, trial_covariates=slow, method=method)
    assert fit["m_ratio"].value[0] == pytest.approx(0.8, abs=0.03)
    assert fit["m_ratio[slow]"].value[0] == pytest.approx(0, abs=0.06)


def test_the_interval_of_a_covariates_effect_covers():
    late = np.arange(600) % 2
    trials = simulate_metad(600, 1.5, 0, 0.7 + 0.3 * late, data_sets=1000, seed=4)
    fit = fit_metad(*trials, trial_covariates={"late": late})
    assert 0.93 < coverage(fit["m_ratio[late]"], 0.3) < 0.97


def test_bad_covariates():
    table = rated_table(simulate_metad(99, seed=0)).assign(fixed=1, word=["a", "b", "c"] * 33)

    def fit(name):
        return fit_trials(table, ["metad"], options={"metad": {"trial_covariates": name}})

    assert "does not vary" in fit("fixed").note[0]
    with pytest.raises(InputError, match="two labels"):
        fit("word")
    with pytest.raises(InputError, match="did you mean 'fixed'"):
        fit("fixd")


def test_areas_are_mann_whitney_statistics():
    trials = simulate_metad(500, c=0.3, seed=5)
    (stimulus,), (response,), (rating,) = trials[:3]
    counts = np.stack(trials.counts(), axis=1)

    def area(score, is_signal, among=True):
        first, second = score[is_signal & among], score[~is_signal & among]
        return mannwhitneyu(first, second).statistic / (len(first) * len(second))

    fit, correct = fit_metad(*trials), stimulus == response
    assert fit["auroc1"].value[0] == pytest.approx(area(response * rating, stimulus > 0))
    assert fit["auroc2"].value[0] == pytest.approx(area(rating, correct))
    for side in (-1, 1):
        expected = area(rating, correct, response == side)
        assert type2_roc(counts, side).area().value[0] == pytest.approx(expected)
    assert type1_roc(counts).hit_rate[0, 4] == pytest.approx(np.mean(response[stimulus > 0] > 0))
    assert type2_roc(counts).false_alarm_rate[0, 1] == pytest.approx(np.mean(rating[~correct] == 4))


@pytest.mark.parametrize("options", [{}, {"method": "bayes"}, {"response_specific": True}])
def test_the_fitted_counts_follow_the_observed(options):
    trials = simulate_metad(50_000, 1.2, 0.3, 0.6, seed=6)
    observed, fitted = rating_counts(rated_table(trials), **options)
    assert observed.tolist() == np.stack(trials.counts(), axis=1).tolist()
    assert fitted.reshape(4, 4).sum(axis=1) == pytest.approx(observed.reshape(4, 4).sum(axis=1))
    assert ((observed - fitted) ** 2 / fitted).sum() < 16


def test_no_trial_vanishes_when_confidence_noise_crosses_the_criterion():
    quiet, noisy = (simulate_metad(5000, confidence_noise=sd, seed=7) for sd in (0, 2))
    assert np.sum(noisy.counts()) == 5000
    assert (noisy.response == quiet.response).all()
    assert fit_metad(*noisy)["m_ratio"].value < 0.6 * fit_metad(*quiet)["m_ratio"].value


def test_groups_with_different_scales_are_fitted_together():
    parts = [
        rated_table(simulate_metad(300, criteria=criteria, seed=8)).assign(subject=len(criteria))
        for criteria in ([0.7], [0.3, 0.6, 0.9, 1.2, 1.5])
    ]
    for method, tolerance in (("ml", 1e-5), ("bayes", 0.03)):
        options = {"metad": {"method": method}}
        alone = pd.concat([fit_trials(part, ["metad"], options=options) for part in parts])
        together = fit_trials(pd.concat(parts), ["metad"], options=options)
        assert list(together.estimate) == pytest.approx(list(alone.estimate), abs=tolerance)
