import numpy as np
import pandas as pd
import pytest

from limen.analysis.fitting import fit_trials
from limen.analysis.metacognition.ratings import cut_at_quantiles
from limen.analysis.models.metad import fit_metad, fit_metad_counts
from limen.core.errors import InputError
from tests.models.counts import BIASED, HMETAD, MANISCALCO_LAU, SIMULATED, SPARSE, TWO_RATINGS
from tests.models.observers import table, value


def count_table(nr_s1, nr_s2):
    ratings = len(nr_s1) // 2
    rating = [*range(ratings, 0, -1), *range(1, ratings + 1)]
    return pd.DataFrame(
        {
            "stimulus": np.repeat([-1, 1], 2 * ratings),
            "stimulus_source": "side",
            "response": np.tile(np.repeat([-1, 1], ratings), 2),
            "confidence": rating * 2,
            "confidence_scale": "ratings",
            "count": [*nr_s1, *nr_s2],
        }
    )


@pytest.mark.parametrize(
    ("counts", "padding", "s", "d_prime", "meta_d", "log_likelihood"),
    [
        (HMETAD, None, 1, 1.534994, 1.633760, -526.3318),
        (HMETAD, 0, 1, 1.544386, 1.653849, -523.1704),
        (MANISCALCO_LAU, None, 1, 2.497931, 2.302142, -296.0188),
        (MANISCALCO_LAU, 0, 1, 2.524376, 2.336992, -293.4057),
        (MANISCALCO_LAU, 0, 0.8, 2.486082, 2.345639, -292.1067),
        (TWO_RATINGS, None, 1, 1.375315, 1.223678, -1299.6990),
        (TWO_RATINGS, 0, 1, 1.376657, 1.229268, -1297.6054),
        (SIMULATED, None, 1, 0.995596, 0.820552, -5289.0809),
        (SIMULATED, 0, 1, 0.996137, 0.821434, -5286.0926),
        (BIASED, None, 1, 1.298729, 1.228859, -620.7645),
        (SPARSE, None, 1, 1.358240, 1.373575, -211.9775),
    ],
)
def test_relative_criterion_matches_metadpy(counts, padding, s, d_prime, meta_d, log_likelihood):
    fit = fit_metad_counts(*counts, criterion="relative", padding=padding, s=s)
    assert fit["d_prime"].value[0] == pytest.approx(d_prime, abs=1e-5)
    assert fit["meta_d"].value[0] == pytest.approx(meta_d, abs=1e-5)
    assert fit["m_ratio"].value[0] == pytest.approx(meta_d / d_prime, abs=1e-5)
    assert fit["deviance"].value[0] == pytest.approx(-2 * log_likelihood, abs=1e-3)


@pytest.mark.parametrize(
    ("counts", "meta_d"),
    [
        (HMETAD, 1.633724),
        (MANISCALCO_LAU, 2.316095),
        (TWO_RATINGS, 1.232875),
        (SIMULATED, 0.820677),
        (BIASED, 1.255464),
        (SPARSE, 1.350827),
    ],
)
def test_absolute_criterion_matches_statconfr(counts, meta_d):
    assert value(fit_trials(count_table(*counts), ["metad"]), "meta_d") == pytest.approx(
        meta_d, abs=5e-3
    )


def test_criteria_match_metadpy():
    fit = fit_metad_counts(*BIASED, criterion="relative", criteria=True)
    found = [fit[f"criterion_{side}_{k}"].value[0] for side in ("left", "right") for k in (2, 3, 4)]
    assert found == pytest.approx(
        [-1.185238, -1.569328, -2.494567, 0.193207, 0.868027, 1.647613], abs=1e-5
    )


# Maniscalco et al. 2017, subjects 4 and 28; Rouault et al. 2018, subjects 10 and 77.
@pytest.mark.parametrize(
    ("nr_s1", "nr_s2", "meta_d"),
    [
        ([24, 34, 39, 39, 27, 52, 37, 3], [2, 4, 15, 36, 34, 49, 68, 47], 1.069861),
        ([9, 60, 53, 79, 25, 11, 16, 2], [0, 31, 25, 82, 26, 32, 52, 7], 0.691171),
        (
            [1, 15, 24, 6, 4, 0, 4, 9, 11, 11, 5, 0],
            [0, 1, 7, 3, 4, 0, 2, 14, 15, 41, 28, 5],
            1.117064,
        ),
        (
            [0, 9, 34, 20, 1, 0, 0, 9, 21, 19, 2, 0],
            [0, 0, 1, 5, 4, 0, 0, 6, 12, 46, 19, 2],
            1.481003,
        ),
    ],
)
def test_counts_that_end_metadpy_in_a_division_by_zero(nr_s1, nr_s2, meta_d):
    fit = fit_metad_counts(nr_s1, nr_s2, criterion="relative")
    assert fit["meta_d"].value[0] == pytest.approx(meta_d, abs=1e-5)


def test_an_ideal_observer_gets_one_where_pooling_the_levels_inflates_m():
    trials = table(0, 60_000, k=2)
    assert value(fit_trials(trials, ["metad"]), "m_ratio") == pytest.approx(1, abs=0.05)
    pooled = fit_trials(trials, ["metad"], options={"metad": {"levels": "pooled"}})
    assert value(pooled, "m_ratio") == pytest.approx(1.2, abs=0.03)


def test_a_huge_data_set_whose_levels_all_differ():
    trials = table(0, 120_000, k=2, levels=np.linspace(1, 2, 1_000_000))
    assert value(fit_trials(trials, ["metad"]), "m_ratio") == pytest.approx(1, abs=0.02)


def test_continuous_confidence_is_cut_and_the_cuts_recorded():
    trials = table(1, 4000, levels=[0.7], resolution=1e-6)
    trials = trials.assign(confidence=trials.confidence / 25 - 3, confidence_scale="continuous")
    fits = fit_trials(trials, ["metad"])
    cuts = fits.note[0].removeprefix("confidence cut below ").split(", ")
    assert np.array(cuts, float) == pytest.approx(
        trials.confidence.quantile([0.25, 0.5, 0.75]), abs=0.01
    )
    assert value(fits, "m_ratio") == pytest.approx(1, abs=0.12)


def test_ties_stay_together_and_a_heavy_top_keeps_its_own_rating():
    values = np.array([50.0, 60, 70, 100, 80, 80])
    group, count = np.array([0, 0, 0, 0, 1, 1]), np.array([25.0, 20, 10, 45, 5, 5])
    rating, offered, remarks = cut_at_quantiles(group, values, count, 4, 2)
    assert list(rating) == [1, 2, 3, 4, 1, 1]
    assert list(offered) == [4, 4, 4, 4, 2, 2]
    assert list(remarks) == ["confidence cut below 60, 70, 100", ""]


def test_the_number_of_ratings_is_not_taken_from_the_values_seen():
    nr_s1, nr_s2 = [0, 40, 0, 30, 20, 0, 5, 0], [0, 4, 0, 25, 30, 0, 45, 0]
    expected = fit_metad_counts(nr_s1, nr_s2)["meta_d"].value[0]
    gappy = count_table(nr_s1, nr_s2).query("count > 0")
    stated = fit_trials(gappy.assign(confidence_ratings=4), ["metad"])
    asked = fit_trials(gappy, ["metad"], options={"metad": {"ratings": "4"}})
    beside_another = pd.concat([gappy.assign(subject=1), count_table(*HMETAD).assign(subject=2)])
    shared = fit_trials(beside_another, ["metad"]).query("subject == 1")
    assert [value(fits, "meta_d") for fits in (stated, asked, shared)] == pytest.approx(
        [expected] * 3
    )
    with pytest.raises(InputError, match="reach 3"):
        fit_trials(gappy, ["metad"], options={"metad": {"ratings": 2}})


def test_unpadded_empty_ratings_give_the_limit_of_small_padding():
    found = [fit_metad_counts(*SPARSE, padding=padding)["meta_d"].value[0] for padding in (0, 1e-4)]
    assert found[0] == pytest.approx(found[1], abs=2e-3)


def test_meta_d_may_be_negative():
    fit = fit_metad_counts([20, 60, 10, 25], [25, 10, 60, 20])
    assert fit["meta_d"].upper[0] < 0


def test_no_m_ratio_where_d_prime_may_be_zero():
    fit = fit_metad_counts([30, 22, 28, 20], [20, 29, 21, 30])
    assert np.isfinite(fit["meta_d"].value[0])
    assert np.isnan(fit["m_ratio"].value[0])
    assert fit.notes_on("m_ratio")[0] == "d′ cannot be told from zero"


def test_padding_alone_gives_no_meta_d():
    fit = fit_metad_counts([[30, 20, 0, 0], [0, 40, 10, 0]], [[0, 0, 20, 30], [0, 10, 40, 0]])
    assert np.isfinite(fit["d_prime"].value).all()
    assert np.isnan(fit["meta_d"].value).all()


@pytest.mark.parametrize("counts", [([1, 2, 3], [1, 2, 3]), ([1, 2, 3, -4], [1, 2, 3, 4])])
def test_impossible_counts_are_refused(counts):
    with pytest.raises(InputError, match="nR_S1"):
        fit_metad_counts(*counts)


def test_a_rating_beyond_the_scale_is_refused():
    with pytest.raises(InputError, match="whole numbers"):
        fit_metad([1, -1], [1, -1], [1, 5], 4)
