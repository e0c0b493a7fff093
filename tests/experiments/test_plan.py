from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from scipy.special import ndtr
from scipy.stats import binomtest, kstest

from limen.core import events
from limen.core.draws import Draws
from limen.core.errors import InputError
from limen.core.trial import Response, Scale, Trial
from limen.experiments.observers.csd import CsdObserver
from limen.experiments.plan import Plan
from limen.experiments.protocol import load_protocol

THREE = {"conditions": "{a: , b: {selector: {start: 2}}, c: {selector: {start: 1}}}"}


def plan_for(overrides, seed=1):
    return Plan(load_protocol("yaw-threshold", {"practice.trials": 0} | overrides), seed)


def play(plan, is_right=lambda trial: trial.attempt % 4 != 0, most=10_000):
    trials = []
    while plan.stage and len(trials) < most:
        if plan.needs_new_block():
            plan.begin_block()
        trial = plan.propose(0.0)
        plan.present(trial)
        plan.answer(Response(trial.side if is_right(trial) else -trial.side, 75, "test"), 0.0)
        trials.append(trial)
    return trials


@pytest.mark.parametrize("kind", ["staircase", "constant"])
@pytest.mark.parametrize("count", [1, 10, 23])
def test_the_trial_count_is_exact_for_every_selector(kind, count):
    assert len(play(plan_for({"selector.kind": kind, "trials": count}))) == count


@pytest.mark.parametrize("size", [2, 3, 4, 5, 6])
def test_counterbalancing_evens_out_places_and_neighbours(size):
    design = {"conditions": dict.fromkeys("abcdef"[:size]), "order": "blocked", "trials": 1}
    rows = range(1, (1 + size % 2) * size + 1)
    orders = [[t.condition for t in play(plan_for(design | {"counterbalance": n}))] for n in rows]
    places = Counter(pair for order in orders for pair in enumerate(order))
    neighbours = Counter(pair for order in orders for pair in pairwise(order))
    assert (len(places), len(neighbours)) == (size * size, size * (size - 1))
    assert {*places.values(), *neighbours.values()} == {1 + size % 2}
    with pytest.raises(InputError, match="needs 'order: blocked'"):
        plan_for(design | {"order": "interleaved", "counterbalance": 1})


def test_a_stopping_rule_ends_early_but_never_late():
    early = plan_for({"stop.reversals": 4})
    assert len(play(early)) < 100
    assert early.tracks["test", "yaw"].selector.reversals == 4
    assert len(play(plan_for({"stop.reversals": 4, "stop.min_trials": 30}))) == 30
    assert len(play(plan_for({"stop.reversals": 4}), lambda trial: True)) == 100


def test_interleaving_gives_each_answer_to_its_own_staircase():
    trials = play(plan_for(THREE | {"trials": 12}), lambda trial: trial.condition != "b")
    levels = {name: [t.level for t in trials if t.condition == name] for name in "abc"}
    assert levels["a"] == [4] * 3 + [2] * 3 + [1] * 3 + [0.5] * 3
    assert levels["b"] == [2, 4, 8] + [16] * 9
    assert levels["c"] == [1] * 3 + [0.5] * 3 + [0.25] * 3 + [0.125] * 3
    assert len({tuple(t.condition for t in trials[i : i + 3]) for i in range(0, 36, 3)}) > 2


def test_blocked_conditions_each_get_their_practice_first():
    trials = play(plan_for(THREE | {"trials": 2, "order": "blocked", "practice.trials": 1}))
    assert "".join(t.condition for t in trials) == "aaabbbccc"
    assert [t.phase for t in trials] == ["practice", "test", "test"] * 3
    assert [t.block for t in trials] == [1, 2, 2, 3, 4, 4, 5, 6, 6]


def test_listed_blocks_set_their_own_trials_and_confidence():
    blocks = "[{conditions: [a, b], trials: 2, repeats: 2}, {conditions: [c], confidence: none}]"
    trials = play(plan_for(THREE | {"blocks": blocks}))
    assert Counter((t.block, t.condition, t.scale.kind) for t in trials) == {
        **{(block, name, "percent"): 2 for block in (1, 2) for name in "ab"},
        (3, "c", "none"): 100,
    }


def test_practice_leaves_the_staircase_untouched():
    trials = play(plan_for({"practice.trials": 10, "trials": 3}), lambda trial: True)
    assert trials[9].level < 4
    assert [(t.phase, t.number, t.level) for t in trials[10:]] == [
        ("test", n, 4) for n in (1, 2, 3)
    ]


def test_trials_at_the_ceiling_and_floor_are_flagged():
    wrong = play(plan_for({"trials": 4}), lambda trial: False)
    assert [t.at_limit for t in wrong] == [None, None, "ceiling", "ceiling"]
    assert play(plan_for({}), lambda trial: True)[-1].at_limit == "floor"


def test_a_void_rewinds_the_selector_and_the_repeat_draws_a_fresh_direction():
    same_side = []
    for seed in range(100):
        plan = plan_for({}, seed)
        voided = play(plan, most=4)[-1]
        assert plan.propose(0.0).level > voided.level
        plan.apply(events.Voided(t_s=0, attempt=voided.attempt, reason="", source="test"))
        repeat = plan.propose(0.0)
        assert (repeat.level, repeat.number) == (voided.level, voided.number)
        same_side.append(repeat.side == voided.side)
    assert 30 < sum(same_side) < 70


def test_a_long_run_never_stalls_and_its_directions_are_coin_tosses():
    sides = [t.side for t in play(plan_for({"trials": 10_000}))]
    assert len(sides) == 10_000
    assert binomtest(sides.count(1), len(sides)).pvalue > 0.01
    assert binomtest(sum(a == b for a, b in pairwise(sides)), len(sides) - 1).pvalue > 0.01


def test_draws_are_normal_beyond_the_first_hash():
    draws = Draws(3, "test", 1)
    assert kstest([draws.normal() for _ in range(5000)], "norm").pvalue > 0.01


def responses(observer, stimulus, scale=Scale("percent", 1), count=4000):  # noqa: B008
    trials = (Trial(n, n, 1, "test", "yaw", 1, 1, 1, "deg/s", scale, 0) for n in range(count))
    return [observer.respond(trial, stimulus, 0.0, seed=5) for trial in trials]


def test_the_observer_follows_its_psychometric_and_confidence_functions():
    answers = responses(CsdObserver(mu=0.5, sigma=2, k=2), 2.5)
    assert np.mean([a.choice == 1 for a in answers]) == pytest.approx(ndtr(1), abs=0.02)
    full_range = [a.confidence if a.choice == 1 else 100 - a.confidence for a in answers]
    assert np.median(full_range) == pytest.approx(100 * ndtr(0.5), abs=1.5)


def test_lapses_are_wrong_half_the_time():
    answers = responses(CsdObserver(lapse=0.2), 50)
    assert np.mean([a.choice == -1 for a in answers]) == pytest.approx(0.1, abs=0.015)


@pytest.mark.parametrize("scale", [Scale("percent", 5), Scale("ratings", ratings=4), Scale("none")])
def test_no_trial_vanishes_when_confidence_noise_crosses_the_criterion(scale):
    noisy = responses(CsdObserver(confidence_function="linear", confidence_noise=0.3), 0.1, scale)
    assert [a.choice for a in noisy] == [a.choice for a in responses(CsdObserver(), 0.1)]
    assert all(scale.problem_with(a.confidence) is None for a in noisy)
