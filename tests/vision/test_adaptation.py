import io

import numpy as np
import pandas as pd
import pytest

import limen
from limen.analysis.adaptation.posterior import Trials, following_data
from limen.analysis.models.adaptation import AdaptationOptions, fit_adaptation
from tests.vision.runs import TIMES_S, adapt, build, chance


def around_the_curve(truth, times_s, rng, slope=2, lapse=0.05):
    a, b, c = truth
    x = a - b * np.exp(-c * times_s) + rng.uniform(-4, 4, len(times_s)) / slope
    positive = rng.random(len(x)) < chance(x, a, b, c, times_s, slope, lapse)
    return x, np.where(positive, 1, -1), times_s


def holds(fit, name, value):
    return fit[name].lower[0] <= value <= fit[name].upper[0]


def test_the_band_holds_the_curve_of_observers_between_the_grids_points():
    new, rng, held = build(), np.random.default_rng(0), []
    times_s = TIMES_S[1::4]
    for a, b, c in rng.uniform([46, 1, 0.01], [50, 3, 0.1], (300, 3)):
        columns = np.array(list(adapt(new(), (a, b, c), rng))).T
        band = following_data(Trials(*columns, np.ones(200))).band(times_s)
        curve = a - b * np.exp(-c * times_s)
        held.append((band.lower <= curve) & (curve <= band.upper))
    assert 0.93 <= np.mean(held) <= 0.97


def test_the_papers_grid_gives_equations_4_to_6():
    x, answer, t = np.array(list(adapt(build()(), (48, 2, 0.04), np.random.default_rng(1), 2))).T
    axes = np.linspace(46, 50, 9), np.linspace(1, 3, 9), np.linspace(0.01, 0.1, 10)
    grid = [each.reshape(-1, 1) for each in np.meshgrid(*axes)]
    p = chance(x, *grid, t)
    weights = np.where(answer > 0, p, 1 - p).prod(axis=1)
    fit = fit_adaptation(x, answer, t, options=AdaptationOptions(grid="paper"))
    for name, values in zip("abc", grid, strict=True):
        mean = np.average(values[:, 0], weights=weights)
        error = np.average((values[:, 0] - mean) ** 2, weights=weights) ** 0.5
        assert fit[name].value[0] == pytest.approx(mean, rel=1e-4)
        assert fit[f"{name}_se"].value[0] == pytest.approx(error, rel=1e-3)


def test_the_points_that_follow_the_data_agree_with_brute_force():
    x, answer, t = around_the_curve((48, 2, 0.04), np.tile(TIMES_S, 3), np.random.default_rng(2))
    axes = np.linspace(46.5, 49.5, 40), np.linspace(-2, 7, 50), np.linspace(-4, 4, 40)
    end, change, z = (each.reshape(-1, 1) for each in np.meshgrid(*axes))
    c = 4.5 * np.exp(z) / 118
    b = change / (1 - np.exp(-c * 118))
    p = chance(x, end - change + b, b, c, t)
    span, centre = np.ptp(x), (x.max() + x.min()) / 2
    prior = np.exp(-(((end - centre) / span) ** 2 + (2 * change / span) ** 2 + z**2) / 2)
    weights = np.where(answer > 0, p, 1 - p).prod(axis=1) * prior[:, 0]
    fit = fit_adaptation(x, answer, t, options=AdaptationOptions(slope=2))
    for name, values in {"a": end - change + b, "b": b, "c": c}.items():
        mean = np.average(values[:, 0], weights=weights)
        assert abs(fit[name].value[0] - mean) < 0.05 * fit[f"{name}_se"].value[0]


@pytest.mark.parametrize(
    ("truth", "times_s"),
    [
        ((3, 4, 0.004), np.arange(5.0, 900, 10)),
        ((-20, -3, 0.5), np.arange(0.2, 12, 0.2)),
        ((135, 2.5, 0.1), np.arange(0.0, 400, 2)),
    ],
)
def test_other_orientations_time_scales_and_decay(truth, times_s):
    fit = fit_adaptation(*around_the_curve(truth, np.tile(times_s, 30), np.random.default_rng(3)))
    for name, value in zip("abc", truth, strict=True):
        assert abs(fit[name].value[0] - value) < 3 * fit[f"{name}_se"].value[0]
        assert fit[f"{name}_se"].value[0] < 0.2 * abs(value)
    assert fit.note[0] == ""


@pytest.mark.parametrize("unit", [0.01, 0.2, 60])
def test_the_fit_works_in_any_unit(unit):
    x, answer, t = around_the_curve((48, 2, 0.04), np.tile(TIMES_S, 20), np.random.default_rng(4))
    fit = fit_adaptation(x * unit, answer, t)
    assert fit["slope"].value[0] == pytest.approx(2 / unit, rel=0.3)  # three standard errors
    assert abs(fit["b"].value[0] - 2 * unit) < 3 * fit["b_se"].value[0] < 2 * unit


def test_slope_and_lapse_can_be_free():
    rng = np.random.default_rng(5)
    t = np.tile(TIMES_S, 100)
    x = rng.uniform(40, 55, len(t))
    answer = np.where(rng.random(len(t)) < chance(x, 48, 2, 0.04, t, 1.2, 0.12), 1, -1)
    fit = fit_adaptation(x, answer, t, options=AdaptationOptions(lapse="free"))
    assert holds(fit, "slope", 1.2) and holds(fit, "lapse", 0.12)
    assert not holds(fit, "slope", 2) and not holds(fit, "lapse", 0.05)


@pytest.mark.parametrize(
    ("truth", "options", "note"),
    [
        ((52, 2, 0.04), {"grid": "paper"}, "a presses on the grid's upper edge"),
        ((48, 12, 0.002), {}, "lower edge"),
        ((48, 0, 0.04), {}, "no change"),
    ],
)
def test_a_posterior_at_an_edge_says_so(truth, options, note):
    columns = around_the_curve(truth, np.tile(TIMES_S, 20), np.random.default_rng(6))
    assert note in fit_adaptation(*columns, options=AdaptationOptions(**options)).note[0]


def test_a_subject_beyond_the_pool_is_reported():
    columns = np.array(list(adapt(build()(), (54, 6, 0.05), np.random.default_rng(7)))).T
    assert "edge" in fit_adaptation(*columns).note[0]


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda x, q, t: (x[:5], q[:5], t[:5]), "too few"),
        (lambda x, q, t: (x, -q, t), "coding"),
        (lambda x, q, t: (x, q * q, t), "every answer"),
        (lambda x, q, t: (x * 0, q, t), "never varies"),
        (lambda x, q, t: (x, q, t * 0), "three or more times"),
        (lambda x, q, t: (x, q, t + 1.7e9), "start of each block"),
    ],
)
def test_what_cannot_be_estimated_has_a_reason(spoil, reason):
    columns = around_the_curve((48, 2, 0.04), np.tile(TIMES_S, 5), np.random.default_rng(8))
    fit = fit_adaptation(*spoil(*columns))
    assert np.isnan(fit["a"].value[0]) and reason in fit.note[0]


@pytest.mark.parametrize("truth", [(48, 2, 0.04), (1, 2, 0.04)])
def test_a_plain_table_fits(truth, tmp_path, limen_cli):
    x, answer, t = around_the_curve(truth, np.tile(TIMES_S, 10), np.random.default_rng(9))
    table = pd.DataFrame({"stimulus": x, "response": (answer + 1) // 2, "time_s": t})
    table.to_csv(tmp_path / "tae.csv", index=False)
    arguments = "--model", "adaptation", "--set", "times=1,60", "--format", "csv"
    fits = pd.read_csv(io.StringIO(limen_cli("fit", "tae.csv", *arguments).stdout))
    fits = fits.set_index("parameter")
    assert fits.lower["b"] < 2 < fits.upper["b"]
    assert fits.estimate["alpha_60s"] == pytest.approx(truth[0] - 2 * np.exp(-2.4), abs=0.3)
    same = limen.fit(table, model="adaptation").set_index("parameter")
    assert same.estimate["a"] == pytest.approx(fits.estimate["a"], rel=1e-4)
