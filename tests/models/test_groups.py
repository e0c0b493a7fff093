import numpy as np
import pandas as pd
import pytest
from scipy.integrate import quad
from scipy.stats import halfnorm

from limen.analysis.estimates import Estimate, Fit, no_notes
from limen.analysis.fitting import fit_trials
from limen.analysis.hierarchy.layout import Layout
from limen.analysis.hierarchy.pooling import Likelihoods, pool
from limen.analysis.metacognition.simulate import simulate_metad
from limen.analysis.models.metad import fit_metad, fit_metad_counts
from limen.analysis.options import GroupOptions
from limen.core.errors import InputError
from tests.models.counts import GROUP
from tests.models.observers import rated_table, table, value


def pool_normal(observed, error, layout, **options):
    nodes = observed[:, None] + error[:, None] * np.linspace(-8, 8, 20)
    curves = Likelihoods(nodes, -0.5 * ((nodes - observed[:, None]) / error[:, None]) ** 2)
    fit = Fit({"w": Estimate.point(np.exp(observed))}, np.ones(len(error)), no_notes(len(error)))
    return pool(fit, "w", curves, layout, GroupOptions(**options))


def test_the_group_posterior_matches_hmeta_d():
    # HMeta-d's own model file under JAGS 4.3.2, with 3 chains of 10,000 draws.
    fit = fit_metad_counts(*zip(*GROUP, strict=True), method="group")
    assert np.ravel(fit["mean_log_m_ratio"]) == pytest.approx([-0.202, -0.389, -0.045], abs=0.015)
    assert np.ravel(fit["sd_log_m_ratio"]) == pytest.approx([0.145, 0.003, 0.389], abs=0.015)
    assert fit["mean_log_m_ratio_sd"].value[0] == pytest.approx(0.087, rel=0.06)
    assert fit["sd_log_m_ratio_sd"].value[0] == pytest.approx(0.109, rel=0.06)


@pytest.mark.parametrize("noise", [0.02, 0.4])
def test_the_chains_match_exact_integration_where_the_likelihoods_are_normal(noise):
    random, subject = np.random.default_rng(0), np.r_[np.repeat(range(9), 2), 9]
    shift, error = np.arange(19) % 2 - 0.5, noise * random.uniform(0.5, 1.5, 19)
    observed = random.normal(0, 0.4, 10)[subject] + random.normal(0.5 * shift, np.hypot(0.2, error))
    priors = {"prior_mean": 0, "prior_mean_sd": 1, "prior_effect_sd": 1, "prior_sd_scale": 1}
    fit = pool_normal(observed, error, Layout(subject, {"late": shift > 0}), **priors)

    sds = np.linspace(0.01, 1.49, 75)
    prior = [quad(lambda u, sd=sd: halfnorm.pdf(sd / u) / u, 0, 1)[0] for sd in sds]
    fixed, same = 1 + np.outer(shift, shift), subject[:, None] == subject
    mass, contrast = np.empty((2, 75, 75))
    for i, j in np.ndindex(75, 75):
        covariance = fixed + sds[i] ** 2 * same + np.diag(sds[j] ** 2 + error**2)
        pull = np.linalg.solve(covariance, observed)
        mass[i, j] = np.exp(-(observed @ pull + np.linalg.slogdet(covariance)[1]) / 2)
        contrast[i, j] = shift @ pull
    mass *= np.outer(prior, prior)
    mass /= mass.sum()
    assert fit["sd_log_w"].value[0] == pytest.approx(mass.sum(axis=1) @ sds, abs=0.015)
    assert fit["within_sd_log_w"].value[0] == pytest.approx(mass.sum(axis=0) @ sds, abs=0.015)
    assert fit["log_w[late: True - False]"].value[0] == pytest.approx(
        (mass * contrast).sum(), abs=0.01
    )


def test_contrasts_covariates_and_interactions_are_recovered():
    random, subject = np.random.default_rng(1), np.repeat(range(30), 3)
    task, patient = np.tile(["yaw", "roll", "pitch"], 30), subject >= 12
    age = random.uniform(20, 70, 30)[subject]
    truth = 0.4 * (task == "yaw") + 0.01 * age + patient * (0.2 + 0.3 * (task == "roll"))
    layout = Layout(
        subject, {"task": task, "patient": patient * 1}, {"age": age}, interactions=True
    )
    fit = pool_normal(truth + random.normal(0, 0.01, 90), np.full(90, 0.01), layout)
    expected = {
        "log_w[task: yaw - pitch]": 0.4,
        "log_w[task: roll - pitch]": 0.15,
        "log_w[patient: 1 - 0]": 0.3,
        "log_w[task: roll - pitch x patient: 1 - 0]": 0.3,
        "log_w[task: yaw - pitch x patient: 1 - 0]": 0,
    }
    assert {name: fit[name].value[0] for name in expected} == pytest.approx(expected, abs=0.015)
    assert fit["log_w[age]"].value[0] == pytest.approx(0.01, abs=5e-4)
    assert fit["group_w[task=yaw]"].value[0] == pytest.approx(
        np.exp(0.5 + age.mean() / 100), rel=0.01
    )


def test_m_ratios_from_a_table_with_a_condition_and_a_covariate():
    age = np.repeat(np.linspace(20, 70, 12), 2)
    m_ratio = np.exp(np.tile([0, -0.5], 12) - 0.01 * (age - 45))
    trials = rated_table(simulate_metad(1500, m_ratio=m_ratio[:, None], seed=2))
    unit = trials.subject
    trials = trials.assign(subject=unit // 2, condition=np.where(unit % 2, "b", "a"), age=age[unit])
    trials = trials[(unit > 0) | (trials.index < 5)]
    options = {"metad": {"method": "group", "covariates": "age"}}
    fits = fit_trials(trials, ["metad"], options=options)
    group = fits[fits.subject == "all"]
    assert list(group.index) == list(fits.index[-len(group) :])
    assert value(group, "log_m_ratio[condition: b - a]") == pytest.approx(-0.5, abs=0.12)
    assert value(group, "log_m_ratio[age]") == pytest.approx(-0.01, abs=0.004)
    own = fits[fits.parameter == "m_ratio"]
    assert own.note.iloc[0] == "too few trials"
    assert list(own.estimate[1:]) == pytest.approx(m_ratio[1:], rel=0.2)
    assert not ((fits.lower > fits.estimate) | (fits.upper < fits.estimate)).any()


def test_response_specific_group_ratios_differ():
    trials = simulate_metad(600, m_ratio=1, m_ratio_left=0.5, data_sets=12, seed=3)
    fit = fit_metad(*trials, method="group", response_specific=True)
    assert fit["group_m_ratio_left"].value[0] == pytest.approx(0.5, abs=0.12)
    assert fit["group_m_ratio_right"].value[0] == pytest.approx(1, abs=0.12)


@pytest.mark.parametrize(("model", "unit"), [("probit", 1), ("csd", 1e-3)])
def test_sigma_is_pooled_in_any_unit_and_separated_runs_stay_in(model, unit):
    sigmas = np.exp(np.linspace(-0.6, 0.6, 10))
    parts = [table(i, 400, {"subject": i}, sigma=sigma, mu=0.2) for i, sigma in enumerate(sigmas)]
    trials = pd.concat([*parts, table(0, 12, {"subject": 10}, levels=[7], k=5)])
    trials["stimulus"] *= unit
    options = {model: {"method": "group", "percent_correct": 84.1345}}
    fits = fit_trials(trials, [model], options=options)
    own = fits[fits.parameter == "sigma"].estimate.to_numpy() / unit
    alone = fit_trials(trials, [model]).query("parameter == 'sigma'").estimate.to_numpy() / unit
    assert own[:10] == pytest.approx(alone[:10], rel=0.06)
    assert np.log(own[:10]).std() < np.log(alone[:10]).std()
    assert np.isfinite(own[10])
    assert list(fits[fits.parameter == "threshold_84.1345"].estimate) == pytest.approx(
        own * unit, rel=1e-4
    )
    assert value(fits, "group_sigma") == pytest.approx(unit, rel=0.1)
    assert value(fits, "sd_log_sigma") == pytest.approx(0.42, abs=0.1)


@pytest.mark.parametrize(
    ("subjects", "options", "message"),
    [
        (2, {"method": "group"}, "3 or more subjects"),
        (4, {"contrasts": "arm"}, "contrasts: needs method=group"),
        (4, {"method": "group", "contrasts": "block"}, "varies within a group.*--by"),
        (4, {"method": "group", "covariates": "block"}, "must not vary"),
        (4, {"method": "group", "contrasts": "arm", "covariates": "dose"}, "cannot tell apart"),
        (4, {"method": "group", "contrasts": "amr"}, "did you mean 'arm'"),
    ],
)
def test_a_group_model_that_cannot_be_fitted_says_why(subjects, options, message):
    trials = pd.concat(table(i, 40, {"subject": i, "block": [1, 2] * 20}) for i in range(subjects))
    trials = trials.assign(arm=trials.subject % 2, dose=10 * (trials.subject % 2))
    with pytest.raises(InputError, match=message):
        fit_trials(trials, ["probit"], options={"probit": options})
