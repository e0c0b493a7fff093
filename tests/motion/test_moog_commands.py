import pandas as pd
import pytest

from limen.configs import bundled
from limen.core.errors import DeviceFault, InputError
from limen.experiments.protocol import load_protocol
from limen.hardware.moog.emulator.base import Behaviour
from limen.hardware.moog.emulator.server import Emulator
from limen.hardware.rig import load_rig
from tests.motion.bench import INTERFACES, moog
from tests.motion.conftest import wait_for

LEGACY = bundled("rig")["moog-legacy"].read_text()
SERIAL = bundled("rig")["moog-serial"].read_text()


def load(tmp_path, text):
    (tmp_path / "rig.yaml").write_text(text)
    return load_rig(tmp_path / "rig.yaml")


@pytest.mark.parametrize("text", [LEGACY, SERIAL], ids=["udp", "serial"])
def test_no_key_of_a_moog_has_a_default(tmp_path, text):
    lines = text.splitlines()
    section = range(lines.index("platform:") + 1, lines.index("responder:"))
    for number in section:
        key = lines[number].partition(":")[0].strip()
        if key != "limits" and not key.startswith("#"):
            with pytest.raises(InputError, match=key):
                load(tmp_path, "\n".join(lines[:number] + lines[number + 1 :]))


@pytest.mark.parametrize(
    ("text", "old", "new", "message"),
    [
        (LEGACY, "velocity_m_s: 0.3", "velocity_m_s: 3", "velocity_m_s"),
        (LEGACY, "-0.9]", "-90]", "in metres"),
        (LEGACY, "-0.9]", "0.9]", "z points down"),
        (LEGACY, "height_m: 0.22", "height_m: 0.01", "out of reach"),
        (LEGACY, "axes: []", "axes: [heave]", "reversed_axes"),
        (LEGACY, "mb-e-6dof-12 ", "mb-e-6dof12 ", "did you mean"),
        (LEGACY, "127.0.0.1", "127.0.1", "host"),
        (LEGACY, "local_port: 0", "local_port: 0\n  base_id: 1", "does not apply"),
        (SERIAL, "feedback: lengths", "feedback: pose", "counts or lengths"),
        (SERIAL, "height_m: 0.22", "height_m: 0.38", "cannot be reached"),
    ],
    ids=lambda value: value[:16].strip("# "),
)
def test_a_rig_that_could_be_unsafe_is_refused(tmp_path, text, old, new, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, text.replace(old, new))


def test_changing_the_driver_alone_gives_a_simulated_platform_with_the_same_limits(tmp_path):
    text = SERIAL.replace("driver: moog", "driver: simulated").replace("deg: 11", "deg: 4")
    assert load(tmp_path, text).platform.limits.tilt_deg == 4


@pytest.mark.parametrize("interface", INTERFACES)
@pytest.mark.parametrize("protocol", ["yaw-threshold", "vestibular-battery", "heading"])
def test_the_bundled_protocols_fit_the_bundled_rigs(interface, protocol):
    verdicts = {f.verdict for f in moog(interface).check_demands(load_protocol(protocol).demands())}
    assert verdicts == ({"ok", "warning"} if interface == "serial" else {"ok"})


def test_no_bundled_rig_names_a_real_base():
    for name in bundled("rig"):
        platform = load_rig(name).platform
        if platform and platform.driver == "moog":
            assert platform.device == "moog.pty" or (platform.is_simulated and platform.port > 1023)


def test_only_loopback_and_pseudo_terminals_count_as_emulated(tmp_path):
    assert moog(host="localhost").is_simulated
    assert not moog(host="192.0.2.1").is_simulated  # only judged; nothing is opened
    (tmp_path / "port").write_text("kept")
    settings = moog("serial", device=str(tmp_path / "port"))
    assert not settings.is_simulated
    with pytest.raises(InputError, match="pseudo-terminal only"), Emulator(settings, Behaviour()):
        pass
    assert (tmp_path / "port").read_text() == "kept"


def test_the_emulator_refuses_an_address_off_loopback(monkeypatch):
    monkeypatch.setattr("socket.socket", lambda *_: pytest.fail("it made a socket"))
    with (
        pytest.raises(InputError, match="loopback only"),
        Emulator(moog(host="192.0.2.1"), Behaviour()),
    ):
        pass


def test_check_reaches_the_emulate_command_and_moves_nothing(lab, limen_cli):
    lab.write_rig("serial")
    emulator = lab.start("emulate", "rig.yaml", "--log", "frames.csv")
    wait_for(lambda: "Emulating" in lab.stderr)
    out = limen_cli("check", "yaw-threshold", "--rig", "rig.yaml").stdout
    assert "idle, with no faults" in out and "frames were sent" in out
    assert "too small for the link's resolution" in out
    emulator.stdin.write("fault\n")
    wait_for(lambda: "amplifier" in lab.stderr)
    assert "amplifier" in limen_cli("check", "yaw-threshold", "--rig", "rig.yaml", status=1).stderr
    emulator.terminate()
    assert emulator.wait(30) == 0
    assert set(pd.read_csv(lab.folder / "frames.csv")["command"]) == {"position"}
    assert not (lab.folder / "moog.pty").is_symlink()


@pytest.mark.parametrize("interface", ["legacy", "serial"])
def test_with_no_base_connecting_fails_and_frees_the_lock(lab, monkeypatch, interface):
    monkeypatch.setattr("limen.hardware.moog.drive.FIRST_REPLY_S", 0.2)
    lab.write_rig(interface)
    for _ in range(2):
        with pytest.raises(DeviceFault, match="limen emulate"):
            lab.settings.connect()


def test_commissioning_moves_nothing_until_the_chair_is_confirmed_empty(lab, limen_cli):
    lab.emulate()
    assert "Nothing moved" in limen_cli("commission", "rig.yaml", stdin="yes\n", status=2).stderr
    assert "start" not in lab.commands()
    out = limen_cli("commission", "rig.yaml", stdin="empty\n", status=1).stdout
    assert "feedback: pose" in out
    assert "start" in lab.commands() and lab.emulator.base.phase == "idle"


def test_the_emulators_log_replaces_no_file(limen_cli, tmp_path):
    (tmp_path / "frames.csv").write_text("kept")
    done = limen_cli("emulate", "moog-legacy", "--log", "frames.csv", status=2)
    assert "name a new file" in done.stderr
    assert (tmp_path / "frames.csv").read_text() == "kept"


def test_preview_draws_a_motion_and_refuses_one_that_cannot_be_played(limen_cli, tmp_path):
    limen_cli("preview", "heading", "--stimulus", "-8", "--out", "a.png")
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    done = limen_cli("preview", "yaw-threshold", "--stimulus", "80", "--out", "b.png", status=2)
    assert "velocity_deg_s" in done.stderr
