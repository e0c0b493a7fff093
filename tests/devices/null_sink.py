"""A private PulseAudio server with a sink that goes nowhere, and a recording of what reached it."""

import os
import signal
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from tests.web.sessions import eventually

RATE_HZ = 48_000


class NullSink(ExitStack):
    def __init__(self):
        super().__init__()
        folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self._heard = folder / "heard.raw"
        # ALSA is given this sink alone, so that no real speaker can sound.
        (folder / "alsa.conf").write_text("pcm.default { type pulse }\nctl.default { type pulse }")
        self.environment = {
            "PULSE_SERVER": f"unix:{folder}/socket",
            "ALSA_CONFIG_PATH": str(folder / "alsa.conf"),
        }
        self._own = {
            "HOME": str(folder),
            "XDG_RUNTIME_DIR": str(folder),
            "DBUS_SESSION_BUS_ADDRESS": "disabled:",
        }
        self.server = self._start(
            *("pulseaudio", "-n", "--daemonize=no", "--exit-idle-time=-1", "--use-pid-file=no"),
            *("--realtime=no", "--high-priority=no", "--disable-shm=yes"),
            f"--load=module-null-sink sink_name=cue rate={RATE_HZ} format=float32le norewinds=1",
            f"--load=module-native-protocol-unix socket={folder}/socket auth-anonymous=1",
        )
        eventually((folder / "socket").exists)
        self._start(
            *("parec", "-d", "cue.monitor", "--format=float32le", f"--rate={RATE_HZ}", "--raw"),
            *("--channels=2", "--latency-msec=5", self._heard),
        )
        eventually(lambda: self._heard.exists() and self.frames_heard())

    def _start(self, *command):
        environment = os.environ | self.environment | self._own
        process = self.enter_context(
            subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL)
        )
        self.callback(process.kill)
        return process

    def freeze(self):
        self.server.send_signal(signal.SIGSTOP)

    def heard(self):
        """The left channel so far."""
        return np.fromfile(self._heard, np.float32)[::2]

    def frames_heard(self):
        return self._heard.stat().st_size // 8

    def bursts(self):
        """The first frame of each stretch of sound, and the one after its last."""
        sounding = np.flatnonzero(self.heard())
        runs = np.split(sounding, np.flatnonzero(np.diff(sounding) > 0.05 * RATE_HZ) + 1)
        return [(run[0], run[-1] + 1) for run in runs if len(run)]
