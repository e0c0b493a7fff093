import shutil

import numpy as np
import pandas as pd
import pytest

import limen
from limen.analysis.models.threshold import fit_threshold
from limen.analysis.threshold.priors import DEFAULTS
from limen.configs import bundled
from limen.core.errors import InputError
from limen.experiments.protocol import load_protocol
from tests.models.observers import observe, table, value


@pytest.fixture(scope="module")
def lab():
    """Twelve subjects, whose roll thresholds are a quarter of their yaw thresholds."""
    sigmas = 2 * np.exp(0.3 * np.linspace(-1.5, 1.5, 12))
    return pd.concat(
        table(
            2 * i + j, 100, {"subject": f"P{i}", "condition": name, "unit": "deg/s"}, sigma=s, k=2
        )
        for i, sigma in enumerate(sigmas)
        for j, (name, s) in enumerate({"yaw": sigma, "roll": sigma / 4}.items())
    )


@pytest.fixture(scope="module")
def learnt(lab):
    return limen.learn_priors(lab)


def test_the_group_is_recovered_for_each_condition(learnt):
    yaw, roll, other = map(learnt.priors.of, ("yaw", "roll", "pitch"))
    assert (yaw.sigma.median, roll.sigma.median) == pytest.approx((2, 0.5), rel=0.12)
    assert 0.25 < yaw.sigma.spread < 0.45
    assert (yaw.k.median, yaw.m_ratio.median) == pytest.approx((2, 1), rel=0.08)
    assert yaw.m_ratio.spread < DEFAULTS.m_ratio.spread
    assert other.sigma is None
    assert other.k == yaw.k


def test_learnt_priors_narrow_the_interval_but_do_not_hide_a_patient(learnt):
    priors, levels = learnt.priors.of("roll"), np.array([0.5, 1, 2])
    usual = observe(1, (50, 25), sigma=0.5, k=2, levels=0.5 * levels)
    widths = [np.ptp(np.log(fit_threshold(*usual, priors=p)["sigma"]), 0) for p in (priors, None)]
    assert widths[0].mean() < 0.8 * widths[1].mean()
    patient = fit_threshold(*observe(2, (100, 50), sigma=5, levels=5 * levels), priors=priors)
    assert abs(np.log(patient["sigma"].value / 5).mean()) < 0.06


def test_a_subjects_own_runs_give_their_own_prior(lab):
    own = limen.learn_priors(lab, subject="P11")
    assert own.source == "2 runs of 1 subject"
    assert own.priors.of("yaw").sigma.median == pytest.approx(2 * np.exp(0.45), rel=0.3)
    assert 0.2 < own.priors.of("yaw").sigma.spread < 0.6
    with pytest.raises(InputError, match="no subject 'P99'"):
        limen.learn_priors(lab, subject="P99")


def test_a_frequent_visitor_counts_once(lab):
    yaw = lab[lab.condition == "yaw"].assign(session=0)
    again = [yaw[yaw.subject == "P11"].assign(session=n) for n in range(1, 20)]
    once, often = (limen.learn_priors(pd.concat(runs)).priors for runs in ([yaw], [yaw, *again]))
    assert often.of("yaw").sigma.median == pytest.approx(once.of("yaw").sigma.median, rel=0.02)


def test_a_saved_file_serves_a_fit(learnt, lab, tmp_path):
    learnt.save(tmp_path / "lab.yaml")
    run = lab[(lab.subject == "P0") & (lab.condition == "roll")][:20]
    fits = limen.fit(run, "threshold", priors=str(tmp_path / "lab.yaml"))
    direct = fit_threshold(
        run.stimulus, run.response, run.confidence, priors=learnt.priors.of("roll")
    )
    assert value(fits, "sigma") == pytest.approx(direct["sigma"].value[0])
    assert value(fits, "sigma") != pytest.approx(value(limen.fit(run, "threshold"), "sigma"))
    with pytest.raises(InputError, match="in deg/s and the stimulus in cm/s"):
        limen.fit(run.assign(unit="cm/s"), "threshold", priors=tmp_path / "lab.yaml")


def test_saving_replaces_only_earlier_priors(learnt, tmp_path):
    learnt.save(tmp_path / "lab.yaml")
    learnt.save(tmp_path / "lab.yaml")
    (tmp_path / "trials.csv").write_text("precious")
    with pytest.raises(InputError, match="holds no learnt priors"):
        learnt.save(tmp_path / "trials.csv")
    assert (tmp_path / "trials.csv").read_text() == "precious"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (None, "no such file"),
        ("sigma: {median: -1, spread: 1}", "line 1: sigma.median"),
        ("k:\n  median: 1\n  spread: 0", "line 3: k.spread"),
        ("sigmas: 3", "unknown key"),
        ("a,b\n1,2", "key: value"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(tmp_path, text, words):
    path = tmp_path / "bad.yaml"
    if text:
        path.write_text(text)
    with pytest.raises(InputError, match=words):
        limen.fit(table(0, 20), "threshold", priors=str(path))
    with pytest.raises(InputError, match=words):
        load_protocol("yaw-quick", {"priors": str(path)})


def test_a_protocol_finds_its_priors_beside_it_and_checks_their_unit(learnt, tmp_path):
    learnt.save(tmp_path / "lab.yaml")
    text = bundled("protocol")["yaw-threshold"].read_text(encoding="utf-8")
    (tmp_path / "mine.yaml").write_text(f"{text}\npriors: lab.yaml\n", encoding="utf-8")
    assert load_protocol(tmp_path / "mine.yaml").priors("yaw") == learnt.priors.of("yaw")
    with pytest.raises(InputError, match="is in cm/s"):
        load_protocol("yaw-quick", {"priors.unit": "cm/s"})


def test_a_session_keeps_its_priors_when_their_file_is_gone(limen_cli, lab, tmp_path):
    lab[lab.condition == "yaw"].to_csv(tmp_path / "earlier.csv", index=False)
    limen_cli("priors", "earlier.csv", "--out", "lab.yaml")
    limen_cli("run", "yaw-quick", "--dry-run", "--seed", 3, "--set", "priors=lab.yaml")
    (tmp_path / "lab.yaml").unlink()
    folder = next((tmp_path / "data").glob("*/*"))
    saved = pd.read_csv(folder / "fits.csv")
    assert saved.model.unique()[:3].tolist() == ["threshold", "probit", "csd"]
    assert "Agreement of confidence and choices" in (folder / "report.html").read_text("utf-8")
    loose = shutil.copy(folder / "trials.csv", tmp_path / "loose.csv")
    for source in (folder, loose):
        refitted = value(limen.fit(source, "threshold"), "sigma")
        assert refitted == pytest.approx(value(saved, "sigma", "threshold"), rel=1e-6)
    without = limen.fit(pd.read_csv(loose).drop(columns="priors"), "threshold")
    assert value(without, "sigma") != pytest.approx(refitted, rel=1e-3)
    assert load_protocol(folder / "protocol.yaml").priors("yaw").k.median > 1.8
