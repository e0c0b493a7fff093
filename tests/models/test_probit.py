import numpy as np
import pytest
import statsmodels.api as sm

from limen.analysis.fitting import check_request, fit_trials
from limen.analysis.models.probit import fit_probit, fit_probit_with_lapses
from limen.core.errors import InputError
from tests.models.observers import coverage, observe, table, value

# The first trials of subject 1 in two studies of the Confidence Database (Rahnev et al. 2020):
# T. K. Clark's unpublished roll task, and Clark et al. 2018. The fits are by R's brglm2 0.9.2.
ROLL = (
    [-0.2, 7, 0.9, -0.9, 0.5, 0.9, -2, 2, 0.9, 0.5, -0.9, -2, 0.9, 4, -0.9, 2, 2, 0.5, 2, -0.2],
    [-1, 1, -1, 1, 1, -1, -1, 1, -1, 1, -1, -1, 1, 1, -1, 1, 1, -1, 1, 1],
)
SEPARATED = np.repeat([4, 3.177, 2.524, 2.005, 1.592, 1.265], 3) * np.array(
    [-1, -1, -1, 1, -1, 1, 1, 1, -1, -1, -1, 1, 1, 1, 1, -1, -1, -1]
)


@pytest.mark.parametrize(
    ("trials", "method", "mu", "sigma"),
    [
        (ROLL, "ml", 0.3516439633, 1.522469567),
        (ROLL, "bias-reduced", 0.3476921989, 1.931110336),
        ((SEPARATED, np.sign(SEPARATED)), "bias-reduced", 0.1324486043, 1.231940638),
    ],
)
def test_matches_brglm2(trials, method, mu, sigma):
    fit = fit_probit(*trials, method=method)
    assert fit["mu"].value == pytest.approx([mu], abs=1e-5)
    assert fit["sigma"].value == pytest.approx([sigma], abs=1e-5)


def test_separated_choices_have_no_ml_estimate():
    fit = fit_probit(SEPARATED, np.sign(SEPARATED), method="ml")
    assert np.isnan(fit["sigma"].value[0])
    assert "separated" in fit.note[0]


def test_ml_and_its_deviance_match_statsmodels():
    stimulus, response, _ = observe(0, 200, mu=0.4, sigma=2)
    family = sm.families.Binomial(sm.families.links.Probit())
    theirs = sm.GLM(response > 0, sm.add_constant(stimulus), family).fit(tol=1e-12)
    ours = fit_probit(stimulus, response, method="ml")
    assert ours["sigma"].value[0] == pytest.approx(1 / theirs.params[1], rel=1e-6)
    assert ours["deviance"].value[0] == pytest.approx(theirs.deviance, rel=1e-6)


def test_counts_stand_for_trials_and_need_not_straddle_zero():
    # The yes/no case of python-psignifit's tests, as statsmodels fits it.
    levels, yes = np.linspace(0.25, 1.75, 10), np.array([0, 2, 2, 3, 7, 7, 8, 8, 9, 10])
    count = np.r_[yes, 10 - yes]
    fit = fit_probit(np.tile(levels, 2), np.repeat([1, -1], 10), count=count, method="ml")
    assert fit["mu"].value[0] == pytest.approx(0.8989261, abs=1e-6)
    assert fit["sigma"].value[0] == pytest.approx(0.4359996, abs=1e-6)
    assert fit.n_trials[0] == 100


def test_intervals_cover():
    fit = fit_probit(*observe(1, (4000, 100), mu=0.3)[:2])
    assert 0.93 < coverage(fit["sigma"], 1) < 0.97
    assert 0.93 < coverage(fit["mu"], 0.3) < 0.97


@pytest.mark.parametrize("method", ["bias-reduced", "ml"])
def test_guessing_and_reversed_answers_give_reasons(method):
    stimulus, response, _ = observe(2, 200, sigma=2)
    alike = np.repeat([1.0, -1.0], 100)
    fit = fit_probit([stimulus, np.tile(stimulus[:100], 2)], [-response, alike], method=method)
    assert np.isnan(fit["sigma"].value).all()
    assert "against the stimulus" in fit.note[0]
    assert fit.note[1].startswith("too few trials")


def test_a_guesser_hardly_ever_gets_a_plain_number():
    trials = table(6, 40_000, {"subject": np.repeat(range(400), 100)}, sigma=1e6)
    sigmas = fit_trials(trials, ["probit"]).query("parameter == 'sigma'")
    assert sigmas.note.str.contains("guessing cannot be ruled out").any()
    assert (sigmas.note == "").mean() < 0.05


def lapsing(seed, shape, rate):
    stimulus, response, _ = observe(seed, shape, mu=0.3)
    random = np.random.default_rng(seed + 1)
    return stimulus, np.where(random.random(shape) < rate, random.choice([-1, 1], shape), response)


@pytest.mark.parametrize("lapse", [None, 0.08])
def test_lapses_inflate_the_plain_sigma_but_not_the_lapse_aware_one(lapse):
    trials = lapsing(3, 50_000, 0.08)
    assert fit_probit(*trials)["sigma"].value[0] > 1.5
    fit = fit_probit_with_lapses(*trials, lapse=lapse)
    assert fit["sigma"].value[0] == pytest.approx(1, abs=0.03)
    assert fit["mu"].value[0] == pytest.approx(0.3, abs=0.03)
    assert fit["sigma"].upper[0] - fit["sigma"].lower[0] < 0.08
    assert lapse or fit["lapse"].value[0] == pytest.approx(0.08, abs=0.008)


def test_lapse_aware_intervals_cover():
    fit = fit_probit_with_lapses(*lapsing(4, (600, 200), 0.05))
    assert 0.92 < coverage(fit["sigma"], 1) < 0.98
    assert 0.92 < coverage(fit["mu"], 0.3) < 0.98


def test_lapses_and_thresholds_as_options():
    options = {"probit": {"lapse": "free", "percent_correct": "79.4, 97.725"}}
    fits = fit_trials(table(5, 200), ["probit"], options=options)
    assert value(fits, "threshold_97.725") == pytest.approx(2 * value(fits, "sigma"), rel=1e-4)
    assert {"lapse", "threshold_79.4"} < set(fits.parameter)
    with pytest.raises(InputError, match="method of its own"):
        check_request(None, {"probit": {"lapse": 0.02, "method": "ml"}})


def test_another_coding_of_the_response_is_refused():
    with pytest.raises(InputError, match=r"-1 or \+1"):
        fit_probit([-1, 1], [0, 1])
