import io
import ipaddress
import json
import re
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest

import limen
from limen.cli.commands.check import _summary
from limen.configs import bundled
from limen.core.errors import InputError
from limen.experiments.observers.csd import CsdObserver
from limen.experiments.population import Population
from limen.experiments.protocol import load_protocol
from limen.hardware.rig import load_rig
from limen.runner.results import fit_session
from limen.runner.study import workers
from limen.runner.study.rehearsal import rehearse
from limen.runner.study.runs import Design
from limen.runner.study.tally import fit_runs
from tests.runner.bench import Bench

YAW = {"protocol": "yaw-threshold", "model": "csd", "jobs": 1}


@pytest.mark.parametrize("protocol", bundled("protocol"))
def test_a_simulated_run_and_a_dry_run_give_the_same_trials(tmp_path, protocol):
    bench = Bench(tmp_path, {"trials": 14, "practice.trials": 2}, protocol, seed=11).run()
    dry = bench.table().query("phase == 'test'")
    simulated = Design(bench.spec.protocol, seed=11).trial_table([0])
    assert list(simulated.condition) == list(dry.condition)
    for column in ("block", "trial", "attempt", "stimulus", "response", "confidence", "correct"):
        np.testing.assert_array_equal(simulated[column], dry[column].astype(float), column)


def test_a_study_of_one_run_gives_the_dry_run_s_fits(tmp_path):
    fits = fit_session(Bench(tmp_path, {"trials": 100, "practice.trials": 10}, seed=5).run().events)
    study = limen.simulate("yaw-threshold", runs=1, at=100, seed=5)
    assert list(study.parameter) == list(fits.parameter)
    assert list(study["mean"]) == pytest.approx(list(fits.estimate), nan_ok=True)


def test_the_totals_equal_the_statistics_of_the_runs(tmp_path):
    design = Design(
        Bench(tmp_path, {"trials": 20, "fits.options.probit.method": "ml"}).spec.protocol
    )
    runs = fit_runs(design, design.trial_table(range(60)), [20])
    runs = runs.query("model == 'probit' and parameter == 'sigma'")
    fitted = runs.dropna(subset="estimate")
    overrides = {"practice.trials": 0, "probit.method": "ml"}
    study = limen.simulate("yaw-threshold", 60, 20, "probit", overrides=overrides, jobs=1)
    bare = {"practice.trials": 0, "method": "ml"}
    assert study.equals(limen.simulate("yaw-threshold", 60, 20, "probit", overrides=bare, jobs=1))
    row = study.query("parameter == 'sigma'").iloc[0]
    assert 0 < row.not_estimable == pytest.approx(1 - len(fitted) / 60)
    assert row["mean"] == pytest.approx(fitted.estimate.mean())
    assert row.sd == pytest.approx(fitted.estimate.std())
    assert row.bias == pytest.approx(fitted.estimate.mean() - 1)
    assert row.rmse == pytest.approx(np.sqrt(np.mean((fitted.estimate - 1) ** 2)))
    assert row.rmse_log == pytest.approx(np.sqrt(np.mean(np.log(fitted.estimate) ** 2)))
    assert row.coverage == pytest.approx(np.mean(~(fitted.lower > 1) & ~(fitted.upper < 1)))


def test_any_number_of_workers_gives_the_same_table():
    alone = limen.simulate(**YAW, runs=35, at=[20])
    pd.testing.assert_frame_equal(
        limen.simulate(**YAW | {"jobs": 2}, runs=35, at=[20]), alone, check_exact=True
    )


def test_a_dask_cluster_gives_the_same_table():
    from distributed import LocalCluster

    is_watching = True

    def keep_to_loopback(event, arguments):
        if is_watching and event == "socket.connect" and isinstance(arguments[1], tuple):
            assert ipaddress.ip_address(arguments[1][0]).is_loopback, arguments[1]

    sys.addaudithook(keep_to_loopback)
    local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    try:
        with LocalCluster(n_workers=2, threads_per_worker=1, processes=False, **local) as cluster:
            options = YAW | {"jobs": None, "scheduler": cluster.scheduler_address}
            remote = limen.simulate(**options, runs=35, at=[20])
            assert sum(w.state.executed_count for w in cluster.workers.values()) >= 4
    finally:
        is_watching = False
    pd.testing.assert_frame_equal(remote, limen.simulate(**YAW, runs=35, at=[20]), check_exact=True)


def test_memory_does_not_grow_with_the_number_of_runs(monkeypatch):
    monkeypatch.setattr(workers, "_TRIALS_IN_A_BATCH", 1000)
    monkeypatch.setattr(workers, "_BATCHES_WANTED", 1)
    peaks = []
    for runs in (50, 50, 500):  # the first pays for the imports
        tracemalloc.start()
        limen.simulate(**YAW, runs=runs, at=20, overrides={"trials": 20, "practice.trials": 0})
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.5 * peaks[1]


def test_designs_side_by_side_share_their_random_streams():
    both = limen.simulate(
        **YAW | {"model": "probit"},
        runs=20,
        at=40,
        vary={"observer.k": [1, 2], "selector.down": [2, 3]},
    )
    sigma = both.query("parameter == 'sigma'").set_index(["selector.down", "observer.k"])["mean"]
    assert sigma[3, 1] == sigma[3, 2]  # k never touches the choices
    assert sigma[3, 1] != sigma[2, 1]


def test_a_population_is_judged_against_each_member_s_truth():
    population = {"sigma": "loguniform:0.3:3", "observer.mu": "0.3*sigma"}
    study = limen.simulate(**YAW, runs=100, at=100, population=population)
    row = study.query("parameter == 'sigma'").iloc[0]
    assert row.sd > 0.6
    assert row.rmse_log == pytest.approx(0.115, abs=0.03)


def test_grids_are_crossed():
    population = Population({"sigma": "grid:1:3:3", "k": "grid:1:2:2", "mu": "-0.5*sigma"})
    members = [population.member(CsdObserver(), run, 0) for run in range(6)]
    assert {(m.sigma, m.k, m.mu) for m in members} == {
        (sigma, k, -sigma / 2) for sigma in (1, 2, 3) for k in (1, 2)
    }


@pytest.mark.parametrize(
    "name", ["yaw-threshold", "vestibular-battery", "heading", "tilt-aftereffect", "dots-weber"]
)
def test_check_states_the_duration_that_the_real_loop_takes(name):
    protocol = load_protocol(name)
    rehearsed_s = rehearse(Design(protocol), 0, load_rig(f"simulated-{protocol.device}")).duration_s
    stated_min = int(re.search(r"about (\d+) min", _summary(protocol))[1])
    assert stated_min == pytest.approx(rehearsed_s / 60, rel=0.05, abs=0.6)


def test_duration_and_excursion_follow_from_the_protocol():
    overrides = {"selector.kind": "constant", "selector.levels": [4], "stimulus.slow_return_s": 2}
    overrides |= {"trials": 30, "practice.trials": 0}
    (session,) = limen.simulate(**YAW, runs=2, overrides=overrides).attrs["sessions"]
    # 3 s gap, 1 s motion, 2 s to answer, 2 s return; 4 deg/s for 1 s travels 2 degrees.
    assert session["session_min"] == pytest.approx(30 * 8 / 60, rel=0.01)
    assert session["excursion_deg"] == pytest.approx(2, rel=0.001)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"at": 200}, "--set trials"),
        ({"runs": 0}, "--runs"),
        ({"model": "cds"}, "'csd'"),
        ({"population": {"sigam": "uniform:1:2"}}, "did you mean 'sigma'"),
        ({"population": {"sigma": "uniform:1"}}, "uniform:LOW:HIGH"),
        ({"population": {"sigma": "normal:0:5"}}, "stays in range"),
        ({"precision": {"sigma": "tight"}}, "give an RMSE"),
        ({"precision": {"sigam": 1}}, "did you mean 'sigma'"),
    ],
)
def test_bad_input_names_the_remedy(options, expected):
    with pytest.raises(InputError, match=expected):
        limen.simulate(**YAW | {"runs": 10, "at": 20} | options)


def test_the_command_prints_tables_and_saves_the_figure(limen_cli, tmp_path):
    study = ["simulate", "yaw-threshold", "--runs", 150, "--model", "csd,probit", "--jobs", 1]
    done = limen_cli(*study, "--at", "20,100", "--precision", "sigma=15%", "--out", "study.svg")
    needed = [line.split() for line in done.stdout.splitlines()[-2:]]
    assert needed[0][0] == "probit" and "not" in needed[0]
    assert (needed[1][0], needed[1][-1]) == ("csd", "100")
    assert "<svg" in (tmp_path / "study.svg").read_text()
    rows = json.load(io.StringIO(limen_cli(*study, "--at", 20, "--format", "json").stdout))
    assert list(rows[0])[:8] == [
        *("model", "n_trials", "parameter", "mean", "sd", "bias", "rmse", "coverage")
    ]
