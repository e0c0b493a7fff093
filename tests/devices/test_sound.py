"""The real PortAudio, playing to a PulseAudio null sink."""

import os
import subprocess
import time
from contextlib import closing, suppress

import numpy as np
import psutil
import pytest

from limen.core import events
from limen.core.errors import DeviceFault
from limen.hardware.sounds.sounddevice import NoiseCue, SoundDeviceSettings
from limen.store.journal import read_journal
from tests.devices.null_sink import RATE_HZ, NullSink
from tests.web.sessions import RunningCommand, eventually

RIG = "name: r\nplatform: {driver: simulated}\nsound: {driver: sounddevice, latency_s: 0.08%s}\n"
RUN = ["run", "yaw-threshold", "--rig=rig.yaml", "--subject=P01", "--responder=keyboard"]
RUN += ["--set=timing.gap_s=0", "--set=practice.trials=0"]


@pytest.fixture
def sink(monkeypatch):
    with NullSink() as running:
        for name, value in running.environment.items():
            monkeypatch.setenv(name, value)
        yield running


def test_the_noise_reaches_the_sink_at_its_level_and_ends(sink):
    settings = SoundDeviceSettings(driver="sounddevice", level_dbfs=-24, latency_s=0.08)
    assert settings.check_link()[0].verdict == "ok"
    with closing(NoiseCue(settings)) as cue:
        assert not sink.heard().any()
        cue.start_at(np.float64(time.perf_counter() + 0.1))
        eventually(lambda: np.count_nonzero(sink.heard()) > 0.4 * RATE_HZ)
        with suppress(DeviceFault):  # a busy machine may leave a gap
            cue.silence()
        eventually(lambda: not sink.heard()[-RATE_HZ // 4 :].any())
    heard = sink.heard()
    assert 20 * np.log10(heard[heard != 0].std()) == pytest.approx(-24, abs=1.5)


def test_a_simulated_subject_hears_real_noise_in_real_time(sink, tmp_path):
    (tmp_path / "rig.yaml").write_text(RIG % "")
    options = "--responder=simulated", "--set=trials=1"
    with RunningCommand(*RUN, *options, cwd=tmp_path, stdin=subprocess.DEVNULL) as run:
        run.finish()
    # Whether or not a busy machine then spoils the trial, its noise has sounded.
    assert sum(end - first for first, end in sink.bursts()) > 0.5 * RATE_HZ


def test_noise_that_came_late_spoils_the_trial(sink):
    with closing(NoiseCue(SoundDeviceSettings(driver="sounddevice"))) as cue:
        cue.start_at(time.perf_counter() - 0.3)
        with pytest.raises(DeviceFault, match="was silent for") as raised:
            cue.silence()
    assert not raised.value.fatal


@pytest.mark.parametrize("failure", ["stalls", "vanishes"])
def test_a_device_that_fails_in_mid_trial_ends_the_session(sink, tmp_path, failure):
    (tmp_path / "rig.yaml").write_text(RIG % "")
    slow = ["--set=stimulus.frequency_hz=0.05", "--set=selector.start=1", "--set=selector.max=1"]
    with RunningCommand(*RUN, *slow, cwd=tmp_path, stdin=subprocess.PIPE) as run:
        eventually(lambda: run.poll() is not None or sink.heard().any())
        children = psutil.Process(run.pid).children()
        sink.freeze() if failure == "stalls" else sink.server.kill()
        assert run.finish() == 1
    assert "sound device failed" in run.lines[-1] and "limen resume" in run.lines[-1]
    journal = read_journal(next(tmp_path.rglob("journal.jsonl")))
    assert [each.status for each in journal if isinstance(each, events.Finished)] == ["interrupted"]
    assert not any(child.is_running() for child in children)


@pytest.mark.parametrize(
    ("setting", "status", "expected"),
    [(", device: absent", 1, "sound.device"), (", level_dbfs: -3", 2, "-12")],
)
def test_a_missing_device_or_a_level_over_the_cap_is_refused(
    limen_cli, tmp_path, setting, status, expected
):
    (tmp_path / "rig.yaml").write_text(RIG % setting)
    (tmp_path / "alsa.conf").write_text("")
    silent = os.environ | {"ALSA_CONFIG_PATH": str(tmp_path / "alsa.conf")}
    for command in (RUN, ["check", *RUN[1:3]]):
        assert expected in limen_cli(*command, status=status, env=silent).stderr
    assert not (tmp_path / "data").exists()
