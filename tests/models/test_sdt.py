import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from limen.analysis.fitting import fit_trials
from limen.analysis.models.sdt import PARAMETERS, SdtPosterior, fit_sdt
from limen.core.errors import InputError
from tests.models.observers import coverage, table, value

LEE = [70, 7, 10], [30, 3, 0], [50, 5, 0], [50, 5, 10]  # many, few and perfect (Lee 2008)


def test_lees_three_data_sets():
    expected = {  # by adaptive quadrature
        "d_prime": [0.5175, 0.4620, 3.1729],
        "d_prime_sd": [0.1805, 0.5340, 0.8164],
        "c": [-0.2588, -0.2310, 0],
        "c_sd": [0.0902, 0.2670, 0.4082],
        "criterion": [0, 0, 1.5864],
        "criterion_sd": [0.1244, 0.3704, 0.5773],
        "log_beta": [-0.1347, -0.1121, 0],
        "hit_rate": [71 / 102, 8 / 12, 11 / 12],
    }
    fit = fit_sdt(*LEE)
    for name, values in expected.items():
        assert fit[name].value == pytest.approx(values, abs=1e-4)


def test_with_no_data_the_posterior_is_lees_prior():
    posterior, tails = SdtPosterior(0, 0, 0, 0), np.array([0.025, 0.975])
    for name, variance in (("d_prime", 2), ("c", 0.5), ("criterion", 1)):
        expected = norm.ppf(tails) * variance**0.5
        assert posterior.quantiles(name, tails)[0] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("name", PARAMETERS)
def test_intervals_and_densities_agree_with_draws(name):
    counts = [
        [*row, *more]
        for row, more in zip(LEE, ([9000, 1], [1000, 0], [1, 0], [9, 400]), strict=True)
    ]
    posterior, fit = SdtPosterior(*counts), fit_sdt(*counts)
    draws = posterior.draws(100_000, seed=0)[name]
    assert np.mean(draws < fit[name].lower[:, None], axis=1) == pytest.approx(0.025, abs=0.003)
    assert np.mean(draws > fit[name].upper[:, None], axis=1) == pytest.approx(0.025, abs=0.003)
    assert fit[f"{name}_sd"].value == pytest.approx(draws.std(axis=1), rel=0.02)
    x, density = posterior.density(name)
    mass = density * (x[:, 1:2] - x[:, :1])
    assert mass.sum(axis=1) == pytest.approx(1, abs=0.005)
    assert (np.abs(np.vecdot(mass, x) - draws.mean(axis=1)) < 0.03 * draws.std(axis=1)).all()


def test_intervals_cover():
    hits, alarms = np.random.default_rng(0).binomial(100, norm.cdf([0.55, -0.95]), (2000, 2)).T
    fit = fit_sdt(hits, 100 - hits, alarms, 100 - alarms)
    for name, truth in {"d_prime": 1.5, "c": 0.2, "log_beta": 0.3}.items():
        assert 0.93 < coverage(fit[name], truth) < 0.97


def test_from_a_table():
    counts = {"stimulus": [1, 1, -1, -1], "response": [1, -1, 1, -1], "count": [70, 30, 50, 50]}
    assert value(fit_trials(pd.DataFrame(counts), ["sdt"]), "c") == pytest.approx(-0.2588, abs=1e-4)
    assert "pooled" in fit_trials(table(0, 50), ["sdt"]).note[0]


def test_negative_counts_are_refused():
    with pytest.raises(InputError, match="counts"):
        fit_sdt(1, -1, 2, 2)
