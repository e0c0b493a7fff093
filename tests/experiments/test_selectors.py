from collections import Counter
from copy import deepcopy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from limen.core.draws import Draws
from limen.experiments.selectors import Observation
from limen.experiments.selectors.constant import ConstantStimuli
from limen.experiments.selectors.staircase import Staircase, StaircaseSettings


def levels_after(moves, **settings):
    staircase = Staircase(StaircaseSettings(**{"start": 4, "max": 16} | settings))
    levels = []
    for move in moves:
        for correct in [True] * 3 if move == "d" else [False]:
            staircase.update(Observation(staircase.level, correct))
        levels.append(staircase.level)
    return levels


def test_pest_steps_follow_taylor_and_creelman():
    expected = [2, 1, 1.4142, 1.1892, 1, 0.7071, 0.8409, 1, 1.1892, 1.6818, 1.4142]
    assert levels_after("dduddduuuud") == pytest.approx(expected, abs=5e-5)


def test_the_first_move_after_a_reversal_uses_the_new_step():
    assert levels_after("du") == pytest.approx([2, 2 * 2**0.5])


def test_fixed_steps_give_the_levels_of_clark_2018():
    """Subject 1's first block in Clark et al. (2018), J Neurophysiol 119:1485."""
    expected = [3.177, 2.524, 2.005, 1.592, 1.265, 1.005, 0.7981, 1.483, 1.178, 2.188]
    assert levels_after("dddddddudu", steps="fixed") == pytest.approx(expected, rel=1e-3)


def test_an_error_restarts_the_count_of_right_answers():
    staircase = Staircase(StaircaseSettings(start=4, max=16))
    for correct in (True, True, False, True, True):
        staircase.update(Observation(staircase.level, correct))
    assert staircase.level == 8


def test_an_answer_to_another_level_does_not_move_the_staircase():
    staircase = Staircase(StaircaseSettings(start=4, max=16))
    staircase.update(Observation(8, correct=False))
    assert staircase.level == 4


@given(st.lists(st.booleans(), max_size=300), st.sampled_from(["pest", "fixed"]))
def test_a_staircase_always_proposes_within_its_limits_and_proposing_changes_nothing(
    answers, steps
):
    staircase = Staircase(StaircaseSettings(start=1, min=0.3, max=5.1, steps=steps))
    for attempt, correct in enumerate(answers):
        before = deepcopy(vars(staircase))
        level = staircase.propose(0.0, Draws(0, "level", attempt))
        assert 0.3 <= level <= 5.1
        assert vars(staircase) == before
        staircase.update(Observation(level, correct))


def test_constant_stimuli_are_balanced_after_every_round_in_a_varying_order():
    selector = ConstantStimuli([1, 2, 2, 4])
    rounds = set()
    for start in range(0, 200, 4):
        levels = []
        for attempt in range(start, start + 4):
            levels.append(selector.propose(0.0, Draws(1, "level", attempt)))
            selector.update(Observation(levels[-1], True))
        assert Counter(levels) == {1: 1, 2: 2, 4: 1}
        rounds.add(tuple(levels))
    assert len(rounds) >= 10
