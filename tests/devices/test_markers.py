"""Markers, read back from a pseudo-terminal and by a real LSL inlet on loopback."""

import os
import pty
import select
import subprocess
import tty
from contextlib import closing
from pathlib import Path

import pytest

from limen.core import events
from limen.core.errors import DeviceFault
from limen.hardware.markers.serial import SerialMarkers, SerialMarkerSettings
from limen.store.journal import read_journal
from tests.web.sessions import QUICK, RunningCommand, eventually

RUN = ["run", "yaw-threshold", "--rig=rig.yaml", "--subject=P01", "--responder=keyboard"]
RUN += [f"--set={key}={value}" for key, value in (QUICK | {"trials": 2}).items()]


@pytest.fixture
def box():
    far, near = pty.openpty()
    tty.setraw(near)
    with os.fdopen(far, "rb", buffering=0) as far_end, os.fdopen(near, "rb"):
        yield far_end, os.ttyname(near)


@pytest.fixture
def pylsl(monkeypatch):
    """liblsl reads its settings once, at first use, here and in the session alike."""
    monkeypatch.setenv("LSLAPICFG", str(Path(__file__).with_name("lsl_api.cfg")))
    import pylsl

    # Only the session id shows which settings it took, and an outlet announces nothing.
    outlet = pylsl.StreamOutlet(pylsl.StreamInfo("settings", source_id="settings"))
    assert outlet.get_info().session_id() == "limen-tests"
    del outlet
    return pylsl


def write_rig(folder, *markers):
    text = f"name: r\nplatform: {{driver: simulated}}\nmarkers: [{', '.join(markers)}]\n"
    (folder / "rig.yaml").write_text(text)


def test_both_outputs_and_the_journal_get_each_onset_and_response(tmp_path, box, pylsl):
    far_end, port = box
    name = f"limen-{os.getpid()}"
    write_rig(
        tmp_path,
        f"{{driver: serial, port: {port}, onset_code: 10, response_code: 255}}",
        f"{{driver: lsl, name: {name}, wait_for_recorder: true}}",
    )
    with RunningCommand(*RUN, cwd=tmp_path, stdin=subprocess.PIPE) as run:
        eventually(lambda: any("No recorder" in line for line in run.lines))
        (stream,) = pylsl.resolve_byprop("name", name, timeout=30)
        inlet = pylsl.StreamInlet(stream, recover=False)
        inlet.open_stream(timeout=30)
        run.stdin.write("l 60\nmiss\nr 70\n")
        run.stdin.flush()
        samples = [inlet.pull_sample(timeout=30)[0][0] for _ in range(5)]
        assert run.finish() == 0
    assert samples == ["onset 1", "response 1", "onset 2", "onset 3", "response 3"]
    journal = read_journal(next(tmp_path.rglob("journal.jsonl")))
    assert [f"{e.name} {e.attempt}" for e in journal if isinstance(e, events.Marked)] == samples
    sent = far_end.read(100)
    assert list(sent.replace(b"\0", b"")) == [10, 255, 10, 10, 255]
    assert sent[0] == sent[2] == sent[-1] == 0


def test_a_simulated_subject_keeps_real_time_for_a_real_box(tmp_path, box):
    write_rig(tmp_path, f"{{driver: serial, port: {box[1]}}}")
    with RunningCommand(*RUN, "--responder=simulated", cwd=tmp_path, stdin=subprocess.PIPE) as run:
        assert run.finish() == 0
    # On a virtual clock no pulse would have had the time to fall.
    assert list(box[0].read(100))[:4] == [0, 1, 0, 2]


def test_a_pulse_ends_by_itself_and_an_unplugged_box_ends_the_session(box):
    far_end, port = box
    with closing(SerialMarkers(SerialMarkerSettings(driver="serial", port=port))) as markers:
        markers.send("onset", 1)
        received = bytearray()

        def has_fallen():
            markers.tick()
            if select.select([far_end], [], [], 0)[0]:
                received.extend(far_end.read(10))
            return len(received) == 3

        eventually(has_fallen)
        assert list(received) == [0, 1, 0]
        far_end.close()
        with pytest.raises(DeviceFault, match=port) as raised:
            markers.tick()
    assert raised.value.fatal


def test_check_reaches_each_output(limen_cli, tmp_path, box, pylsl):
    ports = box[1], tmp_path / "absent"
    write_rig(tmp_path, "{driver: lsl}", *(f"{{driver: serial, port: {each}}}" for each in ports))
    done = limen_cli("check", *RUN[1:3], status=1)
    verdicts = [line.split()[0] for line in done.stdout.splitlines() if "markers:" in line]
    assert verdicts == ["ok", "ok", "failure"]
    assert "list_ports" in done.stderr
