"""The bundled vision protocols, through the real command, where PsychoPy cannot be imported."""

import os

import pandas as pd
import pytest


@pytest.mark.parametrize(
    ("protocol", "trials", "model", "parameter", "truth", "figure"),
    [
        ("tilt-aftereffect", 200, "adaptation", "a", 48, "Time course of adaptation"),
        ("grating-metad", 210, "metad", "d_prime", 2 / 1.3, "meta-d′"),
        ("dots-weber", 54, "weber", "w", 0.2, "Accuracy against ratio"),
    ],
)
def test_a_dry_run_recovers_its_observer(
    limen_cli, tmp_path, protocol, trials, model, parameter, truth, figure
):
    (tmp_path / "psychopy.py").write_text("raise SystemExit('PsychoPy was imported')")
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    limen_cli("run", protocol, "--dry-run", "--seed", 1, env=environment)
    folder = next(tmp_path.glob("data/*/*"))
    assert len(pd.read_csv(folder / "trials.csv")) == trials
    fits = pd.read_csv(folder / "fits.csv").set_index(["model", "parameter"]).sort_index()
    assert fits.lower[model, parameter] < truth < fits.upper[model, parameter]
    assert (set(fits.index.get_level_values(0)) == {"adaptation"}) == (model == "adaptation")
    assert figure in (folder / "report.html").read_text(encoding="utf-8")
