"""White noise through PortAudio, from one stream that stays open for the whole session."""

import json
import subprocess
import sys
import threading
from contextlib import closing, suppress
from importlib.util import find_spec
from queue import Empty, SimpleQueue
from typing import Any

from pydantic import Field

from limen.core.devices import Cue, CueSettings, Finding, Setup
from limen.core.errors import DeviceFault, LimenError

MAX_LEVEL_DBFS = -12
MAX_LOST_S = 0.05  # a longer silence within the noise spoils the trial
_OPENING_S = 30.0
_REPLY_S = 2.0


class SoundDeviceSettings(CueSettings):
    device: str | None = None  # part of its name; by default, the system's output
    level_dbfs: float = Field(-30, ge=-80, le=MAX_LEVEL_DBFS)  # RMS
    ramp_s: float = Field(0.01, ge=0.002, le=0.05)
    latency_s: float = Field(0.04, ge=0.003, le=0.08)  # within the notice that the loop gives

    def open(self, setup: Setup) -> Cue:
        return NoiseCue(self)

    def check_link(self) -> list[Finding]:
        with closing(NoiseCue(self)) as cue:
            latency = f"{1000 * cue.latency_s:.0f} ms"
            return [Finding("ok", f"'{cue.device_name}' is running, with {latency} of latency.")]


class NoiseCue(Cue):
    def __init__(self, settings: SoundDeviceSettings) -> None:
        if not find_spec("sounddevice"):
            raise LimenError("The rig's sound needs an extra: pip install 'limen[sound]'.")
        options = settings.model_dump_json(exclude={"driver"})
        self._player = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}._player", options],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # ALSA's chatter
            start_new_session=True,  # out of reach of Ctrl-C; it exits when its input closes
        )
        self._replies: SimpleQueue[dict[str, Any]] = SimpleQueue()
        self._failure: str | None = None
        threading.Thread(target=self._read_replies, name="sound", daemon=True).start()
        opened = self._reply(_OPENING_S)
        if not opened:
            self.close()
            raise LimenError(
                f"The sound device cannot be opened: {self._failure}. Plug it in, or name another "
                "as sound.device in the rig file; 'python -m sounddevice' lists them."
            )
        self.device_name: str = opened["opened"]
        self.latency_s: float = opened["latency_s"]

    def _read_replies(self) -> None:
        assert self._player.stdout
        with self._player.stdout as lines:
            for reply in map(json.loads, lines):
                if "failed" in reply:
                    self._failure = reply["failed"]
                    break
                self._replies.put(reply)
        self._failure = self._failure or "its process has died"
        self._replies.put({})

    def _reply(self, timeout_s: float) -> dict[str, Any]:
        """Empty after a failure."""
        with suppress(Empty):
            return self._replies.get(timeout=timeout_s)
        self._failure = self._failure or "it does not answer"
        return {}

    def _send(self, line: str) -> None:
        self.tick()
        assert self._player.stdin
        with suppress(OSError):  # the reader reports it
            self._player.stdin.write(f"{line}\n".encode())

    def tick(self) -> None:
        if self._failure:
            message = f"The sound device failed ({self._failure}), so trials would be unmasked."
            raise DeviceFault(message, fatal=True)

    def start_at(self, start_s: float) -> None:
        self._send(f"start {start_s:.7f}")

    def silence(self) -> None:
        self._send("stop")
        lost_s = self._reply(_REPLY_S).get("lost_s", 0)
        self.tick()
        if lost_s > MAX_LOST_S:
            raise DeviceFault(
                f"The noise was silent for {1000 * lost_s:.0f} ms of that trial, which will be "
                "repeated. If this recurs, close other programs or raise sound.latency_s."
            )

    def close(self) -> None:
        assert self._player.stdin
        self._player.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            self._player.wait(_REPLY_S)
        self._player.kill()
        self._player.wait()


SETTINGS = SoundDeviceSettings
