"""Whole sessions through the real command."""

import io
import os
import resource
import signal
import subprocess
from contextlib import suppress

import pandas as pd
import psutil
import pytest

import limen
from limen.core import events
from limen.runner.listeners import Listener
from limen.runner.online_fits import OnlineFits
from limen.store.journal import read_journal
from tests.conftest import LIMEN
from tests.runner.bench import Bench
from tests.web.sessions import eventually

DRY_RUN = ["run", "yaw-threshold", "--dry-run"]
QUICK = ["practice.trials=0", "timing.gap_s=0", "timing.cue_s=0", "stimulus.frequency_hz=4"]
QUICK += ["selector.start=1", "selector.max=2"]
TYPED = [*DRY_RUN, "--responder", "keyboard", *(f"--set={each}" for each in QUICK)]
FOLDER = "data/sub-dryrun/ses-01_yaw-threshold"


def trials(tmp_path, folder=FOLDER):
    return pd.read_csv(tmp_path / folder / "trials.csv")


def test_a_dry_run_is_complete_repeatable_and_never_overwrites(limen_cli, tmp_path):
    first = limen_cli(*DRY_RUN, "--seed", 3)
    assert all(word in first.stdout for word in ("probit", "csd", "metad", "sigma"))
    folder = tmp_path / FOLDER
    sigma = pd.read_csv(folder / "fits.csv").query("parameter == 'sigma'").estimate.iloc[0]
    assert first.stderr.splitlines()[-2].startswith(f"yaw: threshold σ {sigma:.3g} [")
    contents = {path.name: path.read_bytes() for path in folder.glob("[!.]*")}
    assert set(contents) == {
        *("journal.jsonl", "protocol.yaml", "rig.yaml", "trials.csv", "fits.csv", "report.html")
    }
    table = trials(tmp_path)
    assert table.phase.value_counts().to_dict() == {"test": 100, "practice": 10}
    assert table.simulated.all()
    started = read_journal(folder / "journal.jsonl")[0]
    assert (started.seed, started.software["limen"]) == (3, limen.__version__)

    # A locale with decimal commas must not change how numbers are written.
    limen_cli(*DRY_RUN, "--seed", 3, env=os.environ | {"LC_ALL": "de_DE.UTF-8"})
    second = trials(tmp_path, FOLDER.replace("01", "02"))
    pd.testing.assert_frame_equal(second.drop(columns="session"), table.drop(columns="session"))
    assert contents == {path.name: path.read_bytes() for path in folder.glob("[!.]*")}

    refit = pd.read_csv(io.StringIO(limen_cli("fit", FOLDER, "--format", "csv").stdout))
    pd.testing.assert_frame_equal(refit, pd.read_csv(folder / "fits.csv"))

    for name in set(contents) - {"journal.jsonl"}:
        (folder / name).unlink()
    limen_cli("resume", FOLDER)
    for name in set(contents) - {"report.html"}:
        assert (folder / name).read_bytes() == contents[name]


def test_a_refit_equals_the_last_online_fit(tmp_path):
    from queue import Queue

    bench = Bench(tmp_path, {"trials": 60, "fits.options.csd.confidence_function": "linear"}).run()
    results = Queue()

    class Audience(Listener):
        on_fits = on_message = staticmethod(results.put)

    online = OnlineFits(tmp_path / "journal.jsonl", Audience())
    online.on_event(bench.of(events.Finished)[-1])
    first = results.get(timeout=120)
    online._worker.kill()  # its replacement fits again
    online.on_event(bench.of(events.Finished)[-1])
    assert results.get(timeout=120) == first
    last = pd.DataFrame(first)
    online.close()
    refit = limen.fit(tmp_path)
    assert "slope" in set(refit.parameter)
    assert list(last.parameter) == list(refit.parameter)
    for column in ("estimate", "lower", "upper"):
        assert list(last[column].astype(float)) == pytest.approx(list(refit[column]), nan_ok=True)


def test_piped_answers_and_commands(limen_cli, tmp_path):
    script = "l 75\nnonsense\nr 100\nvoid slip\nnote =1+1\npause\nl 51\nresume\nmiss\n\nR 50\n"
    done = limen_cli(*TYPED, "--set", "trials=3", stdin=script)
    table = trials(tmp_path)
    assert list(table.status) == ["answered", "voided", "missed", "answered"]
    assert list(table.response.dropna()) == [-1, 1, 1]
    assert list(table.confidence.dropna()) == [75, 100, 50]
    assert "Not an answer: 'nonsense'" in done.stderr
    assert "limen resume" in done.stderr
    assert "too few trials" in done.stdout.lower()

    (copy := tmp_path / FOLDER / "protocol.yaml").write_text("trials: 5\n")
    assert "has changed" in limen_cli("resume", FOLDER, status=2).stderr
    copy.unlink()
    assert "Complete: 3 trials" in limen_cli("resume", FOLDER, stdin="l 60\n").stderr


def at_third_prompt(tmp_path):
    process = subprocess.Popen(
        [*LIMEN, *TYPED, "--set", "trials=4"],
        cwd=tmp_path,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
    )
    process.stdin.write("l 75\nr 80\n")
    process.stdin.flush()
    prompts = (line for line in process.stderr if line.startswith("Which way"))
    for _ in range(3):
        next(prompts)
    return process


def test_a_kill_loses_only_the_trial_in_flight(limen_cli, tmp_path):
    with at_third_prompt(tmp_path) as process:
        assert "another limen process" in limen_cli("resume", FOLDER, status=2).stderr
        (fit_worker,) = psutil.Process(process.pid).children()
        process.kill()
    limen_cli("resume", FOLDER, stdin="l 55\nl 60\n")
    table = trials(tmp_path)
    assert list(table.status) == ["answered"] * 2 + ["interrupted"] + ["answered"] * 2
    assert list(table.confidence.dropna()) == [75, 80, 55, 60]
    with suppress(psutil.NoSuchProcess):  # it exits once the fit in hand is done
        eventually(lambda: fit_worker.status() == psutil.STATUS_ZOMBIE)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP])
def test_a_signal_ends_cleanly_with_usable_data(tmp_path, number):
    with at_third_prompt(tmp_path) as process:
        process.send_signal(number)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 0
    assert list(trials(tmp_path).status) == ["answered", "answered", "interrupted"]


def test_a_full_disk_halts_the_session_and_it_resumes(limen_cli, tmp_path):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))

    done = limen_cli(*DRY_RUN, status=1, preexec_fn=limit_file_size)
    assert "limen resume" in done.stderr
    before = read_journal(tmp_path / FOLDER / "journal.jsonl")
    assert sum(isinstance(event, events.Finished) for event in before) > 3
    limen_cli("resume", FOLDER)
    assert read_journal(tmp_path / FOLDER / "journal.jsonl")[: len(before)] == before
    assert (trials(tmp_path).status == "answered").sum() == 110


def test_an_unforeseen_error_leaves_a_trace(tmp_path, monkeypatch):
    from limen.cli.sessions import start_session
    from limen.runner.simulated_responder import SimulatedResponder

    monkeypatch.setattr(SimulatedResponder, "ask", lambda self, prompt: 1 / (3 - prompt.attempt))
    with pytest.raises(ZeroDivisionError):
        start_session(Bench(tmp_path).spec, tmp_path / "data")
    journal = read_journal(tmp_path / FOLDER / "journal.jsonl")
    assert "ZeroDivisionError" in journal[-1].message
    assert sum(isinstance(event, events.Finished) for event in journal) == 2


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ([*DRY_RUN, "--subject", "P_01"], "letters and digits"),
        ([*DRY_RUN, "--responder", "keybord"], "did you mean 'keyboard'"),
        ([*DRY_RUN, "--set", "trials"], "KEY=VALUE"),
        ([*DRY_RUN, "--set", "selector.max=500"], "500"),
        (["run", "yaw-threshold"], "--rig and --subject"),
        (["run", "yaw-treshold", "--dry-run"], "did you mean 'yaw-threshold'"),
        (["resume", "nowhere"], "no journal.jsonl"),
    ],
)
def test_bad_input_gets_a_remedy_and_leaves_no_folder(limen_cli, tmp_path, arguments, expected):
    assert expected in limen_cli(*arguments, status=2).stderr
    assert not list(tmp_path.iterdir())


def test_init_lists_copies_and_never_overwrites(limen_cli, tmp_path):
    assert "yaw-threshold" in limen_cli("init").stdout
    limen_cli("init", "yaw-threshold")
    (copy := tmp_path / "yaw-threshold.yaml").write_text(copy.read_text() + "# mine\n")
    limen_cli("init", "yaw-threshold", status=2)
    assert copy.read_text().endswith("# mine\n")
