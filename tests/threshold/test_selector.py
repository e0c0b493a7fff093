from pathlib import Path

import numpy as np
import pytest
from scipy.special import entr

from limen.analysis.threshold.priors import Priors
from limen.core.draws import Draws
from limen.core.errors import InputError
from limen.experiments.population import Population
from limen.experiments.protocol import load_protocol
from limen.experiments.selectors import Observation
from limen.experiments.selectors.confidence_entropy import ConfidenceEntropy
from limen.runner.study.runs import Design
from limen.runner.study.tally import fit_runs
from tests.models.observers import observe

LEVELS = tuple(np.geomspace(0.1, 10, 21))
POPULATION = {"sigma": "loguniform:0.3:3", "k": "loguniform:0.5:3", "mu": "0.3*sigma"}
NO_DRAWS = Draws(0, "level", 1)


def study(protocol, overrides, runs, trials, population=POPULATION):
    common = {"practice.trials": 0, "fits.models": ["threshold"]}
    design = Design(load_protocol(protocol, common | overrides), 0, Population(population))
    table = design.trial_table(range(runs), trials)
    fits = fit_runs(design, table, [trials]).query("parameter == 'sigma'")
    return table, fits.assign(error=np.log(fits.estimate / fits.truth))


def taught(selector, trials):
    for stimulus, choice, percent in zip(*trials, strict=True):
        right = stimulus * choice > 0
        selector.update(Observation(abs(stimulus), right, stimulus, int(choice), percent))
    return selector


def test_it_picks_what_a_direct_sum_of_entropies_picks():
    selector = taught(ConfidenceEntropy(LEVELS), observe(0, 20, sigma=0.8, k=1.5))
    rows = len(selector.posterior.grid.axes["sigma"])

    def entropy_after(level):
        total = 0
        for stimulus in (-level, level):
            for choice in (-1, 1):
                for percent in (52, 65, 80, 92, 100):
                    outcome = Observation(level, None, stimulus, choice, percent)
                    joint = selector.posterior.weights * selector.likelihood(outcome) / 2
                    by_sigma = joint.reshape(rows, -1).sum(axis=1)
                    total += by_sigma.sum() * entr(by_sigma / by_sigma.sum()).sum()
        return total

    now = entr(selector.posterior.marginal("sigma")).sum()
    gains = {level: now - entropy_after(level) for level in LEVELS[4:14]}
    assert gains[selector.propose(0, NO_DRAWS)] > 0.98 * max(gains.values())


def test_confidence_moves_the_next_amplitude_and_proposing_changes_nothing():
    proposals = []
    for percent in (52, 99):
        trials = [1, -1] * 3, [1, -1] * 3, [percent] * 6
        selector = taught(ConfidenceEntropy(LEVELS), trials)
        proposals.append(selector.propose(0, NO_DRAWS))
        assert selector.propose(9, NO_DRAWS) == proposals[-1]
    assert proposals[0] > proposals[1]


def test_it_starts_where_the_prior_points_and_stays_in_its_range():
    def first(median):
        priors = Priors(sigma={"median": median, "spread": 0.3})
        return ConfidenceEntropy(LEVELS, priors).propose(0, NO_DRAWS)

    assert 1 <= first(0.3) / 0.3 <= 3
    assert first(3) / first(0.3) == pytest.approx(10, rel=0.3)
    assert (first(0.02), first(50)) == (LEVELS[0], LEVELS[-1])


def test_thirty_trials_with_confidence_beat_thirty_of_psi_by_far():
    _, ours = study("yaw-threshold", {"selector.kind": "confidence-entropy"}, 80, 30)
    _, psi = study("yaw-threshold", {"selector.kind": "psi", "confidence": "none"}, 80, 30)
    assert (ours.error**2).mean() < 30 / 50 * (psi.error**2).mean()


def test_yaw_quick_stops_once_the_reported_interval_is_narrow_enough():
    table, fits = study("yaw-quick", {}, 25, 100)
    assert (fits.upper / fits.lower).between(1.8, 2).all()
    assert fits.trials_run.between(20, 99).all()
    assert ((fits.lower < fits.truth) & (fits.truth < fits.upper)).mean() > 0.85
    assert abs(np.sign(table.stimulus).mean()) < 0.1


@pytest.mark.parametrize("confidence", ["none", "ratings"])
def test_without_probabilities_the_choices_guide_it(confidence):
    table, fits = study("yaw-quick", {"confidence": confidence, "observer.sigma": 3}, 10, 80, {})
    assert 3 < table.level[table.trial > 40].median() < 7
    assert fits.note.str.startswith("choices alone").all()


def test_a_patient_is_measured_or_said_to_be_beyond_the_ceiling():
    # The same random streams for both, so that the gap is the pull of the norm and not chance.
    usual, patient = (
        study("yaw-quick", {"observer.sigma": sigma, "observer.mu": 0}, 30, 45, {})[1].error
        for sigma in (1, 10)
    )
    assert not patient.isna().any()
    assert abs(patient.mean() - usual.mean()) < 0.06
    table, fits = study("yaw-quick", {"observer.sigma": 10, "selector.max": 4}, 8, 100, {})
    assert table.level.max() == 4
    assert fits.note.str.contains("beyond the ceiling").all()


def test_a_long_run_stays_near_sigma():
    table, _ = study(
        "yaw-threshold", {"selector.kind": "confidence-entropy", "trials": 600}, 1, 600, {}
    )
    assert table.level[100:].between(0.7, 3).all()


def test_a_task_with_no_right_answer_is_refused():
    with pytest.raises(InputError, match="needs an amplitude"):
        load_protocol("tilt-aftereffect", {"selector.kind": "confidence-entropy"})


def test_the_example_in_the_docs_runs(monkeypatch):
    page = (Path(__file__).parents[2] / "docs/models/threshold.md").read_text(encoding="utf-8")
    random = np.random.default_rng(0)
    names = {}
    monkeypatch.setattr(np.random, "choice", random.choice)
    monkeypatch.setattr(np.random, "normal", random.normal)
    exec(page.split("```python")[1].split("```")[0], names)
    assert names["fit"]["sigma"].lower < 1 < names["fit"]["sigma"].upper  # the example's subject
