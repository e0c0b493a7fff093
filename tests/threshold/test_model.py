import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, ndtr, ndtri
from scipy.stats import norm, qmc
from scipy.stats import t as student

import limen
from limen.analysis.models.probit import fit_probit
from limen.analysis.models.threshold import fit_threshold
from limen.analysis.threshold.priors import Priors
from limen.core.errors import InputError
from tests.models.observers import coverage, observe, table, value


def log_error(fit, truth):
    return np.log(fit["sigma"].value / truth)


def rms(errors):
    return np.sqrt(np.mean(errors**2))


def by_brute_force(stimulus, response, percent):
    """The model as docs/models/threshold.md states it, summed over draws from the prior."""
    u = qmc.Sobol(12, seed=0).random_base2(18).T

    def draw(i, centre, spread, tail):
        return centre + ndtri(u[i]) * np.where(u[i + 7] < 0.15, tail, spread)

    log_sigma = draw(0, 2 * np.log(np.sqrt(np.abs(stimulus)).mean()), 0.6, 3)
    bias, log_m = draw(1, 0, 0.25, 1), draw(2, 0, 0.2, 1.2)
    k, zone = np.exp(draw(3, np.log(1.4), 0.8, 1.5)), np.exp(draw(4, np.log(0.05), 1.6, 2))
    lapse, own_bias = 0.4 * expit(norm.ppf(u[5], -4.3, 1.6)), bias + 0.3 * student.ppf(u[6], 3)
    weight = np.ones_like(bias)
    for s, q, c in zip(stimulus, response, percent, strict=True):
        weight *= lapse / 2 + (1 - lapse) * ndtr(q * (s / np.exp(log_sigma) - bias))
        mean = q * (s * np.exp(log_m - log_sigma) - own_bias)
        lower = zone + k * ndtri((c - 2.5) / 100) if c > 50 else 0
        upper = zone + k * ndtri(min(c + 2.5, 100) / 100)
        stray = 0.01 * ndtr(mean) + 0.0025
        habit = ((percent == c).sum() - 1 + 20 / 11) / (len(percent) + 19)
        weight *= (ndtr(mean - lower) - ndtr(mean - upper) + stray * habit) / (ndtr(mean) + stray)
    return {
        name: np.quantile(values, [0.5, 0.025, 0.975], weights=weight, method="inverted_cdf")
        for name, values in (("sigma", log_sigma), ("m_ratio", log_m), ("k", np.log(k)))
    }


@pytest.mark.parametrize(("seed", "k"), [(0, 1), (1, 2.5)])
def test_the_quadrature_agrees_with_brute_force(seed, k):
    trials = observe(seed, 25, mu=0.3, k=k, levels=(0.5, 0.9, 2), resolution=5)
    fit, expected = fit_threshold(*trials, 5), by_brute_force(*trials)
    for name, (median, *limits) in expected.items():
        assert np.log(fit[name].value[0]) == pytest.approx(median, abs=0.025)
        assert np.log(np.ravel(fit[name])[1:]) == pytest.approx(limits, abs=0.09)


def test_confidence_sharpens_sigma_and_the_intervals_hold():
    stimulus, response, percent = observe(2, (200, 40), mu=0.3, sigma=1.2, k=1.5)
    fit = fit_threshold(stimulus, response, percent)
    assert rms(log_error(fit, 1.2)) < 0.75 * rms(log_error(fit_threshold(stimulus, response), 1.2))
    assert abs(log_error(fit, 1.2).mean()) < 0.05
    for name, truth in {"mu": 0.3, "sigma": 1.2, "k": 1.5, "m_ratio": 1}.items():
        assert coverage(fit[name], truth) >= 0.93


@pytest.mark.parametrize("kind", ["random", "visibility"])
def test_misleading_confidence_is_named_and_leaves_sigma_to_the_choices(kind):
    stimulus, response, _ = observe(3, (40, 400))
    random = np.random.default_rng(0)
    seen = np.abs(2 * np.abs(stimulus) + random.normal(0, 0.3, stimulus.shape))
    percent = random.integers(50, 101, seen.shape) if kind == "random" else 100 * ndtr(seen / 3)
    fit = fit_threshold(stimulus, response, percent)
    assert abs(log_error(fit, 1).mean()) < 0.05
    assert coverage(fit["sigma"], 1) >= 0.9
    words = f"disagree: the choices are {'more' if kind == 'random' else 'less'} accurate"
    assert np.mean([words in note for note in fit.note]) > 0.9


def test_an_ideal_observer_is_seldom_said_to_disagree():
    fit = fit_threshold(*observe(4, (300, 60), mu=0.4, k=2))
    assert np.mean(["disagree" in note for note in fit.note]) < 0.03


def test_where_they_disagree_the_csd_row_says_not_to_use_its_sigma():
    trials = pd.concat([table(5, 400, {"subject": name}) for name in ("ideal", "random")])
    trials.loc[trials.subject == "random", "confidence"] = np.arange(400) % 51 + 50
    for models in (None, "csd"):
        fits = limen.fit(trials, models).query("model == 'csd' and parameter == 'sigma'")
        assert fits.note.str.contains("should not be used").tolist() == [False, True]


def test_lapses_are_measured_and_do_not_inflate_sigma():
    stimulus, response, percent = observe(6, (30, 1000))
    random = np.random.default_rng(0)
    lapsed = random.random(stimulus.shape) < 0.08
    response = np.where(lapsed, random.choice([-1, 1], stimulus.shape), response)
    percent = np.where(lapsed, random.integers(50, 101, stimulus.shape), percent)
    fit = fit_threshold(stimulus, response, percent)
    assert abs(log_error(fit, 1).mean()) < 0.05 < log_error(fit_probit(stimulus, response), 1).min()
    assert fit["lapse"].value.mean() == pytest.approx(0.08, abs=0.015)


@pytest.mark.parametrize("unit", [1e-6, 57.3, 1e7])
def test_the_result_scales_with_the_unit_and_mirrors_with_the_side(unit):
    stimulus, response, percent = observe(7, 60, mu=0.3)
    plain = fit_threshold(stimulus, response, percent)
    scaled = fit_threshold(unit * stimulus, response, percent)
    for name, estimate in plain.parameters.items():
        factor = unit if name in ("mu", "sigma") else 1
        np.testing.assert_allclose(np.array(scaled[name]) / factor, estimate, rtol=1e-5)
    mirrored = fit_threshold(-stimulus, -response, percent)
    assert mirrored["sigma"].value == pytest.approx(plain["sigma"].value, rel=0.01)
    assert -mirrored["mu"].value == pytest.approx(plain["mu"].value, abs=0.01)


def test_order_counts_and_company_change_nothing():
    trials = np.array(observe(8, (40, 50), resolution=5))
    together = fit_threshold(*trials, 5)["sigma"]
    distinct, count = np.unique(trials[:, 37], axis=1, return_counts=True)
    alone = fit_threshold(*distinct, 5, count=count)["sigma"]
    np.testing.assert_allclose(np.ravel(alone), np.array(together)[:, 37], rtol=1e-6)


def test_ratings_and_no_confidence_leave_the_choices_alone():
    trials = table(9, 80)
    expected = fit_threshold(trials.stimulus, trials.response)["sigma"].value[0]
    rated = trials.assign(confidence=(trials.confidence - 50) // 13 + 1, confidence_scale="ratings")
    for given in (rated, trials[["stimulus", "response"]], trials.assign(confidence=100)):
        fits = limen.fit(given, "threshold")
        assert value(fits, "sigma") == pytest.approx(expected)
        assert np.isnan(value(fits, "k"))
        assert fits.set_index("parameter").note["sigma"].startswith("choices alone")


def test_a_trial_without_a_report_counts_by_its_choice():
    stimulus, response, percent = observe(10, 200)
    percent[20:] = np.nan
    whole, few = (fit_threshold(stimulus[:n], response[:n], percent[:n]) for n in (200, 20))
    assert whole.n_trials[0] == 200
    assert np.ptp(np.log(whole["sigma"])) < 0.7 * np.ptp(np.log(few["sigma"]))


def test_enough_trials_overrule_a_prior_that_is_far_out():
    priors = Priors(sigma={"median": 0.001, "spread": 0.1}, k={"median": 9, "spread": 0.1})
    trials = observe(11, (20, 500))
    usual = fit_threshold(*trials)["sigma"].value
    assert np.abs(log_error(fit_threshold(*trials, priors=priors), usual)).max() < 0.04


@pytest.mark.parametrize("trials", [10, 25])
def test_short_runs_of_all_sorts_converge(trials):
    random = np.random.default_rng(trials)
    sigma, k = np.exp(random.normal(size=(2, 400, 1)))
    stimulus, response, percent = observe(0, (400, trials), mu=0.5 * sigma, sigma=sigma, k=k)
    fit = fit_threshold(stimulus, response, percent)
    assert not any("converge" in note for note in fit.note)
    usable = (np.ptp(percent, axis=1) > 0) & ~np.isnan(fit["sigma"].value)
    assert usable.mean() > 0.9
    assert not np.isnan(fit["k"].value[usable]).any()


def test_sigma_outside_the_stimuli_gets_one_limit_and_no_estimate():
    above = fit_threshold(*observe(12, 400, sigma=100))
    assert "is beyond the ceiling" in above.note[0]
    assert np.isnan([above["sigma"].value, above["sigma"].upper]).all()
    assert 7 < above["sigma"].lower[0] < 100
    below = fit_threshold(*observe(12, 400, sigma=0.01))
    assert "below the floor" in below.note[0]
    assert np.isnan([below["sigma"].value, below["sigma"].lower]).all()
    assert 0.01 < below["sigma"].upper[0] < 0.2


def test_what_cannot_be_fitted_gets_its_reason_and_spoils_no_other():
    trials = np.array(observe(13, (6, 60)))
    stimulus, response, _ = trials
    stimulus[1, 9:], stimulus[2], response[3] = np.nan, 1, 1
    stimulus[4], response[5] = stimulus[4] + 10, -response[5]
    fit = fit_threshold(*trials)
    reasons = ["too few trials", "same stimulus", "same response", "both sides", "coding"]
    assert all(reason in note for reason, note in zip(reasons, fit.note[1:], strict=True))
    assert np.isnan(fit["sigma"].value).tolist() == [False] + [True] * 5


def test_wrongly_coded_arrays_are_refused():
    stimulus, response, percent = observe(14, 30)
    with pytest.raises(InputError, match="50 to 100"):
        fit_threshold(stimulus, response, percent / 100)
    with pytest.raises(InputError, match="-1 or"):
        fit_threshold(stimulus, response > 0, percent)
