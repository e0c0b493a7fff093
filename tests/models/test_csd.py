import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.stats import norm

from limen.analysis.fitting import fit_trials
from limen.analysis.models.csd import fit_csd, scale_step
from limen.core.errors import InputError
from tests.models.observers import coverage, observe, table


def test_finds_the_maximum_of_the_likelihood_written_out():
    stimulus, response, confidence = observe(0, 100, mu=0.5, sigma=1.5, k=1.3, resolution=5)
    edges = [np.clip(confidence + half, 50, 100) / 100 for half in (-2.5, 2.5)]

    def deviance(parameters):
        mu, sigma, k = parameters
        ends = [mu + response * k * sigma * norm.ppf(edge) for edge in edges]
        return -2 * np.log(np.abs(np.subtract(*norm.cdf(ends, stimulus, sigma)))).sum()

    best = minimize(deviance, [0, 2, 1], method="Nelder-Mead", options={"xatol": 1e-7})
    fit = fit_csd(stimulus, response, confidence, 5)
    assert [fit[name].value[0] for name in ("mu", "sigma", "k")] == pytest.approx(best.x, abs=1e-5)
    assert fit["deviance"].value[0] == pytest.approx(best.fun)


@pytest.mark.parametrize("k", [0.5, 1, 2])
def test_recovers_a_biased_observer_with_intervals_that_cover(k):
    fit = fit_csd(*observe(1, (2000, 100), mu=0.5, k=k, resolution=5), 5)
    long_run = fit_csd(*observe(1, 200_000, mu=0.5, k=k, resolution=5), 5)
    for name, truth in {"mu": 0.5, "sigma": 1, "k": k}.items():
        assert long_run[name].value[0] == pytest.approx(truth, abs=0.01)
        assert 0.93 < coverage(fit[name], truth) < 0.97


def test_recovers_the_linear_confidence_function():
    fit = fit_csd(*observe(2, (2000, 100), mu=0.5, slope=0.1443), confidence_function="linear")
    for name, truth in {"mu": 0.5, "sigma": 1, "slope": 0.1443}.items():
        assert np.mean(fit[name].value) == pytest.approx(truth, rel=0.03)
        assert 0.93 < coverage(fit[name], truth) < 0.97


def test_a_report_of_fifty_keeps_its_side():
    stimulus, response, confidence = observe(3, 200, k=4, resolution=10)
    rightward = np.where(confidence == 50, 1, response)
    mus = [fit_csd(stimulus, q, confidence, 10)["mu"].value[0] for q in (response, rightward)]
    assert mus[1] < mus[0] - 0.01


def test_a_confident_lapse_far_in_the_tail_still_fits():
    stimulus, response, confidence = observe(4, 20_000, sigma=0.05, levels=(0.02, 0.05, 0.1))
    stimulus[0], response[0], confidence[0] = -3, 1, 100
    assert fit_csd(stimulus, response, confidence)["sigma"].value[0] == pytest.approx(0.05, rel=0.5)


def test_the_note_warns_where_confidence_and_choices_disagree():
    trials = table(6, 40_000, {"subject": np.repeat(range(100), 400)})
    assert (fit_trials(trials, ["csd"]).note != "").mean() < 0.04
    trials["confidence"] = np.round(100 * norm.cdf(trials.stimulus.abs() / 3))
    trials["confidence"] = trials.confidence.sub(trials.index % 3).clip(50)
    assert fit_trials(trials, ["csd"]).note.str.endswith("this σ should not be used").all()


def test_never_returns_a_search_bound():
    stimulus, response, confidence = observe(5, 60)
    noiseless = np.round(100 * norm.cdf(np.abs(stimulus) / 3))
    fit = fit_csd(
        stimulus,
        [response, -response, np.sign(stimulus)],
        [np.full(60, 100), confidence, noiseless],
    )
    assert np.isnan(fit["sigma"].value).all()
    assert "distinct reports" in fit.note[0]
    assert "against the stimulus" in fit.note[1]
    assert "do not bound" in fit.note[2]


@pytest.mark.parametrize(
    ("reports", "step"), [([50, 65, 100], 5), ([60, 80], 10), ([57.1, 69.4], 1), ([51, 75], 1)]
)
def test_scale_step(reports, step):
    assert scale_step(np.array([*reports, np.nan])) == step


def test_confidence_on_another_scale_is_refused():
    with pytest.raises(InputError, match="50 to 100"):
        fit_csd([1, -1], [1, -1], [0.7, 0.9])
