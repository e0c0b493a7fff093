"""The process that keeps the sound stream open, where nothing else can hold up its callback.

It reads lines of "start TIME" and "stop", and exits when its input closes. It writes one JSON
object a line: `opened`, `lost_s` in reply to each stop, and `failed`.
"""

import gc
import json
import os
import sys
import threading
import time
from contextlib import suppress
from typing import Any, NoReturn

from limen.hardware.sounds._noise import Noise

STALL_S = 0.5
_FIRST_BUFFER_S = 5.0  # a device may take a while to wake
_WATCH_INTERVAL_S = 0.05
_SETTLING_BUFFERS = 20


def _report(**fields: object) -> None:
    with suppress(OSError):
        os.write(sys.stdout.fileno(), f"{json.dumps(fields)}\n".encode())


def _fail(reason: object) -> NoReturn:
    _report(failed=str(reason))
    os._exit(1)  # closing a dead stream can hang


class Player:
    def __init__(
        self, device: str | None, level_dbfs: float, ramp_s: float, latency_s: float
    ) -> None:
        import sounddevice

        found = sounddevice.query_devices(device, "output")
        self._buffers = 0
        self._stream = sounddevice.OutputStream(
            device=device,
            channels=min(2, found["max_output_channels"]),
            dtype="float32",
            latency=latency_s,
            callback=self._fill,
        )
        self._name = found["name"]
        self._noise = Noise(self._stream.samplerate, level_dbfs, ramp_s)

    def _fill(self, out: Any, frames: int, times: Any, status: object) -> None:
        # PortAudio's own clock may be the wall clock, so only this difference is used. Some
        # drivers give no times at all.
        ahead_s = times.outputBufferDacTime - times.currentTime
        if not (times.currentTime and 0 < ahead_s < 1):
            ahead_s = self._stream.latency
        self._noise.fill(out, time.perf_counter() + ahead_s)
        self._buffers += 1

    def _watch(self) -> None:
        """Counts its own wakings, so that a computer that froze whole is not taken for a stall."""
        seen, idle_s, is_open = 0, 0.0, False
        while idle_s < (STALL_S if is_open else _FIRST_BUFFER_S):
            time.sleep(_WATCH_INTERVAL_S)
            idle_s = 0.0 if self._buffers > seen else idle_s + _WATCH_INTERVAL_S
            seen = self._buffers
            if not is_open and seen >= _SETTLING_BUFFERS:
                is_open = True
                _report(opened=self._name, latency_s=self._stream.latency)
        _fail("it has stopped playing")

    def run(self) -> NoReturn:
        gc.freeze()
        if sys.platform == "linux":
            with suppress(OSError):  # only where the user is allowed real-time priority
                os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(5))
        self._stream.start()
        threading.Thread(target=self._watch, daemon=True).start()
        for line in sys.stdin:
            if line.startswith("start"):
                self._noise.start_at(float(line.split()[1]))
            else:
                _report(lost_s=self._noise.stop(time.perf_counter()))
        self._noise.stop(time.perf_counter())
        time.sleep(2 * self._stream.latency + 0.05)  # to fade out
        os._exit(0)


if __name__ == "__main__":
    try:
        Player(**json.loads(sys.argv[1])).run()
    except Exception as error:
        _fail(error)
