import numpy as np
import pytest

from limen.analysis.models.calibration import fit_calibration
from tests.models.observers import coverage, observe


def test_worked_example():
    # Forecasts of "positive": 0.8 ten times (7 are), and 0.4 ten times (2 are).
    fit = fit_calibration([1, -1, 1, -1], [1, 1, -1, -1], [80, 80, 60, 60], count=[7, 3, 2, 8])
    expected = {
        "brier": (7 * 0.04 + 3 * 0.64 + 2 * 0.36 + 8 * 0.16) / 20,
        "reliability": (0.1**2 + 0.2**2) / 2,
        "resolution": 0.25**2,
        "uncertainty": 0.45 * 0.55,
        "overconfidence": 0.7 - 0.75,
    }
    assert {name: fit[name].value[0] for name in expected} == pytest.approx(expected)


def test_the_parts_add_up_and_the_intervals_cover():
    fit = fit_calibration(*observe(0, (3000, 100), mu=0.3, levels=(0.5, 1, 1.5)))
    parts = fit["reliability"].value - fit["resolution"].value + fit["uncertainty"].value
    assert parts == pytest.approx(fit["brier"].value)
    for name in ("brier", "overconfidence"):
        assert 0.93 < coverage(fit[name], np.mean(fit[name].value)) < 0.97
