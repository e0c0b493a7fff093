import numpy as np
import pytest
from scipy.special import entr, ndtr

from limen.analysis.grid import OutcomeTable
from limen.core.draws import Draws
from limen.core.errors import InputError
from limen.experiments.protocol import load_protocol
from limen.experiments.sections import Stop
from limen.experiments.selectors import Observation
from tests.vision.runs import TIMES_S, adapt, build, chance

POOL = np.linspace(41, 55, 57)
PAPER = np.linspace(46, 50, 9), np.linspace(1, 3, 9), np.linspace(0.01, 0.1, 10)


def points(*axes):
    return [each.ravel() for each in np.meshgrid(*axes, indexing="ij")]


def expected_entropy(weights, outcomes):
    """Equation 8, with a posterior for every stimulus and outcome."""
    joint = np.array(outcomes) * weights
    evidence = joint.sum(axis=-1)
    return (evidence * entr(joint / evidence[..., None]).sum(axis=-1)).sum(axis=0)


@pytest.mark.parametrize("truth", [(48, 2, 0.04), (46.2, 2.9, 0.013), (49.7, 1.1, 0.097)])
def test_min_entropy_picks_what_equation_8_picks(truth):
    a, b, c = points(*PAPER)
    weights = np.full(810, 1 / 810)
    for trial, (x, answer, t) in enumerate(adapt(build()(), truth, np.random.default_rng(1))):
        p = chance(POOL[:, None], a, b, c, t)
        if trial:
            assert x == POOL[expected_entropy(weights, [p, 1 - p]).argmin()]
        weights *= chance(x, a, b, c, t) if answer > 0 else 1 - chance(x, a, b, c, t)
        weights /= weights.sum()


def test_the_information_is_exact_with_decay_steep_slopes_and_lapses():
    slopes, lapses, heights = [0.5, 2, 9], [0.001, 0.1], [-4, -1, 0, 2.5]
    selector = build(
        selector__grid={"a": [45, 48, 49], "b": heights, "c": [0.01, 0.3]}
        | {"slope": slopes, "lapse": {"values": lapses, "weights": [3, 1]}}
    )()
    slope, lapse, a, b, c = points(slopes, lapses, [45, 48, 49], heights, [0.01, 0.3])
    weights = np.where(lapse == 0.1, 1.0, 3.0)
    for x, answer, t in adapt(selector, (48, -1, 0.05), np.random.default_rng(2), blocks=1):
        weights /= weights.sum()
        p = chance(POOL[:, None], a, b, c, t, slope, lapse)
        direct = entr(weights).sum() - expected_entropy(weights, [p, 1 - p])
        np.testing.assert_allclose(selector.information(t), direct, atol=1e-10)
        weights *= p[x == POOL][0] if answer > 0 else 1 - p[x == POOL][0]


def test_the_first_stimulus_is_drawn_from_the_middle():
    selector = build()()
    firsts = {selector.propose(1, Draws(seed, "level", 1)) for seed in range(200)}
    assert firsts == set(np.arange(47, 49.1, 0.25))


def test_match_probability_picks_what_equation_9_picks():
    grid, weights = np.array(points(*PAPER)), np.ones(810)
    selector = build(selector__kind="match-probability", selector__first_between=None)()
    for x, answer, t in adapt(selector, (47.3, 2.2, 0.03), np.random.default_rng(3)):
        weights /= weights.sum()
        assert x == POOL[np.abs(chance(POOL, *grid @ weights, t) - 0.5).argmin()]
        weights *= chance(x, *grid, t) if answer > 0 else 1 - chance(x, *grid, t)


def test_up_down_keeps_a_staircase_for_each_time_point():
    selector = build(selector__kind="up-down")()
    rows = np.array(list(adapt(selector, (48, 2, 0.04), np.random.default_rng(4))))
    x, answer = rows[:, 0].reshape(5, 40), rows[:, 1].reshape(5, 40)
    assert len(set(x[0])) > 20
    np.testing.assert_array_equal(x[1:], (x - 0.25 * answer).clip(41, 55)[:-1])


def test_random_uses_the_whole_pool():
    selector = build(selector__kind="random")()
    assert {selector.propose(1, Draws(0, "level", n)) for n in range(1000)} == set(POOL)


def test_a_grid_that_is_left_out_follows_the_pool_and_tracks_decay():
    selector = build(selector__grid={})()
    rows = np.array(list(adapt(selector, (44, -3, 0.05), np.random.default_rng(5))))
    assert np.abs(rows[-40:, 0] - (44 + 3 * np.exp(-0.05 * TIMES_S))).mean() < 0.4


@pytest.mark.parametrize("about", ["all", "sigma"])
def test_psi_picks_the_most_informative_amplitude(about):
    sigmas, biases = np.geomspace(0.2, 8, 15), np.array([-0.5, 0, 0.5])
    grid = {"sigma": sigmas.tolist(), "bias": biases.tolist(), "lapse": 0.02}
    selector = build(
        "yaw-threshold", selector__kind="psi", selector__grid=grid, selector__about=about
    )()
    sigma, bias = points(sigmas, biases)
    levels, weights, rng = np.array(selector.levels), np.ones(45), np.random.default_rng(6)
    for _ in range(40):
        weights /= weights.sum()
        sides = [0.02 + 0.96 * ndtr(side * levels[:, None] / sigma - bias) for side in (-1, 1)]
        joint = np.array([p / 2 for side in sides for p in (side, 1 - side)]) * weights
        if about == "sigma":
            joint = joint.reshape(4, -1, 15, 3).sum(axis=-1)
        level = selector.propose(0, Draws(0, "level", 0))
        assert level == levels[expected_entropy(1, joint).argmin()]
        x = level * rng.choice([-1, 1])
        answer = 1 if x + rng.normal() > 0 else -1
        weights *= 0.02 + 0.96 * ndtr(answer * (x / sigma - bias))
        selector.update(Observation(level, answer * x > 0, x, answer))


def test_psi_stops_on_an_interval_that_holds_sigma():
    new, rng, held = build("yaw-threshold", selector__kind="psi"), np.random.default_rng(7), []
    for sigma in np.geomspace(0.3, 5, 60):
        selector = new()
        while not selector.has_met(Stop(interval_ratio=2.5)):
            x = selector.propose(0, Draws(0, "level", 0)) * rng.choice([-1, 1])
            selector.update(Observation(abs(x), None, x, np.sign(x + sigma * rng.normal())))
        lower, upper = selector.posterior.interval("sigma")
        assert upper / lower <= 2.5
        held.append(lower <= sigma <= upper)
    assert np.mean(held) > 0.85


def test_a_table_may_have_many_outcomes_and_single_precision():
    rng = np.random.default_rng(8)
    p, weights = rng.dirichlet(np.ones(6), (5, 12)).transpose(0, 2, 1), rng.dirichlet(np.ones(12))
    direct = entr(weights).sum() - expected_entropy(weights, p.transpose(1, 0, 2))
    np.testing.assert_allclose(OutcomeTable(p).information(weights), direct, atol=1e-12)
    single = OutcomeTable(p.astype(np.float32))
    np.testing.assert_allclose(single.information_about_first(weights, 12), direct, atol=1e-5)


def test_two_right_answers_raise_n_and_one_error_lowers_it():
    selector, levels = build("dots-weber", selector__start=2)(), []
    for correct in (1, 1, 1, 0, 0, 0, 1, 1):
        selector.update(Observation(selector.level, bool(correct)))
        levels.append(selector.level)
    assert levels == [2, 3, 3, 2, 1, 1, 1, 2]


TILT = "tilt-aftereffect"


@pytest.mark.parametrize(
    ("protocol", "overrides", "message"),
    [
        (TILT, {"selector.grid": {"a": 48, "b": 2, "c": 0.04}}, "single point"),
        (TILT, {"selector.grid.a.step": 0.003, "selector.grid.b.step": 0.002}, "points"),
        (TILT, {"selector.grid.a.step": 1e-9}, "step"),
        (TILT, {"selector.grid.a.step": 9}, "step"),
        (TILT, {"selector.grid.slope": 5000}, "MB"),
        (TILT, {"selector.grid.a.max": 46}, "above min"),
        (TILT, {"selector.grid.b": [1, 1, 2]}, "repeated"),
        (TILT, {"selector.grid.b": []}, "grid.b"),
        (TILT, {"selector.grid.c.min": 0}, "above 0"),
        (TILT, {"selector.grid.lapse": 0.5}, "below 0.5"),
        (TILT, {"selector.grid.a": [1, 2]}, "outside the levels"),
        (TILT, {"selector.grid.a.mean": 0, "selector.grid.a.sd": 0.1}, "prior"),
        (TILT, {"selector.levels": [48]}, "at least two"),
        (TILT, {"selector.first_between": [1, 2]}, "none of the levels"),
        (TILT, {"selector.kind": "psi", "selector.grid": {}}, "amplitude"),
        (TILT, {"timing.period_s": None}, "fixed schedule"),
        (TILT, {"stimulus.adapter.gap_s": 2}, "top-up"),
        (TILT, {"stimulus.contrast": 1.5}, "contrast"),
        (TILT, {"conditions.b.stimulus.adapter.contrast": 0.2}, "different adapters"),
        ("yaw-threshold", {"selector.kind": "min-entropy"}, "use psi"),
        ("yaw-threshold", {"selector.kind": "up-down"}, "staircase"),
        ("grating-metad", {"stimulus.varies": "contrast", "selector.levels": [2]}, "most is 1"),
        ("dots-weber", {"selector.start": 2.5}, "whole number"),
        ("dots-weber", {"selector.kind": "constant", "selector.levels": [2.5]}, "whole numbers"),
    ],
)
def test_what_cannot_work_is_refused_at_load(protocol, overrides, message):
    with pytest.raises(InputError, match=message):
        load_protocol(protocol, overrides)
