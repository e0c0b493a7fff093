import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from limen.analysis.fitting import check_request, fit_trials, parse_options
from limen.core.errors import InputError
from tests.models.observers import table, value

MODELS = ["probit", "csd", "calibration", "metad"]
NUMBERS = ["estimate", "lower", "upper"]


def test_the_tidy_table():
    trials = pd.concat([table(i, 80, {"subject": f"s{i}", "block": 1}) for i in (2, 1)])
    done = []
    fits = fit_trials(trials, MODELS[::-1], progress=done.append)
    assert list(fits) == ["subject", "model", "parameter", *NUMBERS, "n_trials", "note"]
    assert list(fits.subject) == sorted(fits.subject)
    assert list(fits.model.unique()) == MODELS
    assert done == sorted(done)
    assert done[-1] == 1


def test_each_group_gets_what_it_would_alone():
    parts = [table(n, n, {"subject": n}, sigma=1 + n % 3) for n in (3, 40, 150, 40_000)]
    alone = pd.concat([fit_trials(part, MODELS) for part in parts], ignore_index=True)
    shuffled = pd.concat(parts).sample(frac=1, random_state=0)
    pd.testing.assert_frame_equal(fit_trials(shuffled, MODELS), alone, atol=1e-5)


def test_only_answered_test_trials_count():
    trials = table(0, 100, {"phase": "test", "status": "answered"})
    others = [table(1, 30, {"phase": "practice", "status": "answered"})]
    others += [table(2, 9, {"phase": "test", "status": status}) for status in ("voided", "missed")]
    everything = pd.concat([*others, trials])
    pd.testing.assert_frame_equal(fit_trials(everything, MODELS), fit_trials(trials, MODELS))


def test_a_count_column_stands_for_its_trials():
    trials = table(0, 400, resolution=10)
    counted = trials.value_counts().reset_index()
    pd.testing.assert_frame_equal(fit_trials(counted, MODELS), fit_trials(trials, MODELS))


def test_a_trial_without_confidence_still_counts_as_a_choice():
    trials = table(0, 100)
    trials.loc[:9, "confidence"] = np.nan
    used = fit_trials(trials, MODELS).groupby("model").n_trials.max()
    assert dict(used) == {"probit": 100, "csd": 90, "calibration": 90, "metad": 90}


@pytest.mark.parametrize("models", [None, MODELS])
@pytest.mark.parametrize("phase", ["practice", "test"])
def test_a_session_that_has_just_begun(models, phase):
    columns = {"subject": "a", "attempt": 1, "phase": phase, "status": "answered"}
    trials = table(0, 4, columns | {"condition": ["x", "y"] * 2, "stimulus": [1, -1] * 2})
    fits = fit_trials(trials, models).query("model in @MODELS")
    assert set(fits.model) == set(MODELS)
    assert fits.estimate.isna().all()
    assert set(fits.note) == {"too few trials"}


def test_a_grouping_that_splits_the_sides_is_refused():
    trials = table(0, 100)
    trials["condition"] = np.where(trials.stimulus > 0, "More", "Less")
    with pytest.raises(InputError, match="condition=Less with stimuli on one side"):
        fit_trials(trials)
    assert len(fit_trials(trials, by=[]))


def test_a_side_gives_no_sigma():
    trials = table(0, 200, {"stimulus_source": "side"})
    trials["stimulus"] = np.sign(trials.stimulus)
    assert "sigma" not in set(fit_trials(trials).parameter)
    for model in ("probit", "csd"):
        with pytest.raises(InputError, match="--column magnitude=THEIRS"):
            fit_trials(trials, [model])


def test_each_group_gets_the_models_that_it_supports():
    trials = pd.concat(
        [
            table(0, 100, {"condition": "slider"}),
            table(1, 100, {"condition": "plain", "confidence": np.nan, "confidence_scale": "none"}),
            table(2, 100, {"condition": "adapt", "correct": np.nan, "time_s": 1.0}),
        ]
    )
    fitted = fit_trials(trials).query("model in @MODELS").groupby("condition").model.agg(set)
    assert dict(fitted) == {"slider": set(MODELS), "plain": {"probit"}}
    asked = fit_trials(trials, ["csd"]).groupby("condition").note.first()
    assert "probability" in asked["plain"]
    assert "no right answer" in asked["adapt"]


def test_mixed_units_and_scales_are_set_aside():
    rated = {"unit": "m/s", "confidence": [1, 2] * 50, "confidence_scale": "ratings"}
    fits = fit_trials(pd.concat([table(0, 100, {"unit": "deg/s"}), table(1, 100, rated)]), MODELS)
    notes = fits.groupby("model").note.first()
    assert "mixes stimulus units" in notes["probit"]
    assert "mixes confidence scales" in notes["metad"]
    assert set(fits.dropna(subset="estimate").model) == {"calibration"}


def test_resolution_is_the_options_then_the_protocols_then_the_files():
    trials = table(0, 100, resolution=5)

    def deviance(trials, **options):
        return value(fit_trials(trials, ["csd"], options={"csd": options}), "deviance")

    assert deviance(trials) == deviance(trials, resolution="5")
    stated = trials.assign(confidence_resolution=1)
    assert deviance(stated) == deviance(trials, resolution=1) > deviance(trials) + 100
    assert deviance(stated, resolution=5) == deviance(trials)


@pytest.mark.parametrize("unit", [1e-6, 1e5])
def test_results_scale_with_the_unit(unit):
    trials = table(0, 100, mu=0.3)
    plain = fit_trials(trials, MODELS)
    scaled = fit_trials(trials.assign(stimulus=trials.stimulus * unit), MODELS)
    scaled.loc[scaled.parameter.isin(["mu", "sigma"]), NUMBERS] /= unit
    pd.testing.assert_frame_equal(scaled[NUMBERS], plain[NUMBERS])


@settings(max_examples=60)
@given(
    st.integers(0, 10_000),
    st.floats(-3, 3),
    st.sampled_from([0.01, 0.3, 1, 5, 300]),
    st.sampled_from([0.05, 1, 30]),
    st.sampled_from([(1,), (0, 1), (0.1, 1, 9)]),
)
def test_a_row_has_a_reason_or_an_interval_that_holds_its_estimate(seed, mu, sigma, k, levels):
    sizes = np.repeat([1, 9, 12, 25, 60, 200], [1, 9, 12, 25, 60, 200])
    columns = {"subject": sizes, "attempt": 1}
    trials = table(seed, len(sizes), columns, mu=mu, sigma=sigma, k=k, levels=levels, resolution=5)
    fits = fit_trials(trials, MODELS)
    withheld = fits.estimate.isna()
    assert (fits.note[withheld] != "").all()
    assert fits.loc[withheld, NUMBERS].isna().all(axis=None)
    assert not np.isinf(fits[NUMBERS]).any(axis=None)
    assert not ((fits.lower > fits.estimate) | (fits.upper < fits.estimate)).any()
    headline = fits.parameter.isin(["mu", "sigma", "k", "brier", "meta_d", "m_ratio"])
    assert fits.loc[headline & ~withheld, NUMBERS].notna().all(axis=None)


@pytest.mark.parametrize(
    ("models", "options", "message"),
    [
        (["probbit"], {}, "did you mean 'probit'"),
        (None, {"metad": {"critrion": "relative"}}, "metad.critrion.*did you mean 'criterion'"),
        (None, {"metad": {"criterion": "relativ"}}, "did you mean 'relative'"),
        (None, {"csd": {"resolution": "fine"}}, "csd.resolution.*number.*'fine'"),
        (None, {"csd": {"resolution": -1}}, "csd.resolution.*greater"),
        (None, {"cds": {}}, "model 'cds' is not known"),
    ],
)
def test_a_bad_request_names_its_remedy(models, options, message):
    with pytest.raises(InputError, match=message):
        check_request(models, options)


def test_options_are_nested_by_model():
    assert parse_options({"resolution": 5}, ["csd"]) == {"csd": {"resolution": 5}}
    assert parse_options({"probit.method": "ml"}, None) == {"probit": {"method": "ml"}}
    with pytest.raises(InputError, match=r"csd\.resolution"):
        parse_options({"resolution": 5}, None)
    with pytest.raises(InputError, match="add metad"):
        parse_options({"metad.ratings": 4}, ["csd"])


def test_an_unknown_grouping_column():
    with pytest.raises(InputError, match="did you mean 'task'"):
        fit_trials(table(0, 20, {"task": 1}), by=["tsak"])


def test_checking_a_request_loads_neither_pandas_nor_scipys_slow_parts():
    script = (
        "import sys; from limen.analysis.fitting import check_request;"
        f"check_request({MODELS}, dict.fromkeys({MODELS}, {{}}));"
        "assert not {'pandas', 'scipy.stats', 'scipy.optimize'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
