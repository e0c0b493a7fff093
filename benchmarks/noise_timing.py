"""Jitter of the noise's onset on a PulseAudio null sink, with the online fits running flat out.

python -m benchmarks.noise_timing [--bursts 40]      (needs the `sound` and `display` extras)

Each method is asked for 100 ms of noise at the same irregular times. The sink is recorded, and an
onset's error is the time of its first sample there less the time asked for. A sink's clock drifts
from the computer's, so the recording is timed as it grows; "SD by frames" leaves that drift in.
"""

import argparse
import os
import tempfile
import threading
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np

from limen.core.devices import CUE_NOTICE_S
from limen.core.errors import DeviceFault
from limen.core.events import Finished
from limen.hardware.sounds.sounddevice import NoiseCue, SoundDeviceSettings
from limen.runner.listeners import Listener
from limen.runner.online_fits import OnlineFits
from tests.devices.null_sink import RATE_HZ, NullSink
from tests.runner.bench import Bench

BURST_S = 0.1
SAMPLES = np.random.default_rng(0).uniform(0.01, 0.05, (round(BURST_S * RATE_HZ), 2))


def sleep_until(time_s):
    time.sleep(max(0, time_s - time.perf_counter()))


@contextmanager
def limen_cue():
    with closing(NoiseCue(SoundDeviceSettings(driver="sounddevice"))) as cue:

        def play(onset_s):
            cue.start_at(onset_s)
            sleep_until(onset_s + BURST_S)
            with suppress(DeviceFault):  # a late burst counts in the figures
                cue.silence()

        yield play


@contextmanager
def sounddevice_play():
    import sounddevice

    def play(onset_s):
        sleep_until(onset_s)
        sounddevice.play(SAMPLES, RATE_HZ, latency=0.04, blocking=True)

    yield play


@contextmanager
def psychopy_sound():
    """Started on time, with the one backend that sees a null sink."""
    from psychopy import prefs

    prefs.hardware["audioLib"] = "sounddevice"
    from psychopy.sound.backend_sounddevice import SoundDeviceSound

    sound = SoundDeviceSound(SAMPLES, sampleRate=RATE_HZ, hamming=False)

    def play(onset_s):
        sleep_until(onset_s)
        sound.play()
        sleep_until(onset_s + 2 * BURST_S)
        sound.stop()

    yield play


class EndlessFits(Listener):
    def __init__(self, folder):
        self.count = 0
        self._trial = Bench(folder, {"trials": 100}).run().of(Finished)[-1]
        self._fits = OnlineFits(folder / "journal.jsonl", self)
        self._fits.on_event(self._trial)
        self.close = self._fits.close

    def on_fits(self, fits):
        self.count += 1
        self._fits.on_event(self._trial)


class SinkClock(threading.Thread):
    """When each frame reached the recording. It knows nothing of the bursts."""

    def __init__(self, sink):
        super().__init__(daemon=True)
        self._sink, self._readings, self.is_wanted = sink, [], True
        self.start()

    def run(self):
        while self.is_wanted:
            self._readings.append((self._sink.frames_heard() / RATE_HZ, time.perf_counter()))
            time.sleep(0.0013)

    def time_of(self, recorded_s):
        """A reading can only be late, so the earliest of those nearby is the truest."""
        lengths_s, read_s = np.array(self._readings).T
        return recorded_s + (read_s - lengths_s)[np.abs(lengths_s - recorded_s) < 0.4].min()


def onset_errors_ms(method, sink, bursts):
    """By this computer's clock, and by the sink's count of frames."""
    with method() as play:
        clock = SinkClock(sink)
        time.sleep(1)
        earlier = len(sink.bursts())
        asked_s = time.perf_counter() + np.random.default_rng(1).uniform(0.5, 0.6, bursts).cumsum()
        for onset_s in asked_s:
            sleep_until(onset_s - CUE_NOTICE_S)
            play(onset_s)
        time.sleep(0.5)
        clock.is_wanted = False
        clock.join()
    recorded_s = np.array([first for first, _ in sink.bursts()[earlier:]]) / RATE_HZ
    if len(recorded_s) != bursts:
        return None
    heard_s = np.array([clock.time_of(each) for each in recorded_s])
    return 1000 * (heard_s - asked_s), 1000 * (recorded_s - asked_s)


def main(bursts):
    methods = {
        "limen": limen_cue,
        "sounddevice.play": sounddevice_play,
        "PsychoPy (sounddevice)": psychopy_sound,
    }
    with (
        tempfile.TemporaryDirectory() as folder,
        NullSink() as sink,
        closing(EndlessFits(Path(folder))) as fits,
    ):
        os.environ.update(sink.environment, HOME=folder)
        while not fits.count:
            time.sleep(0.1)
        rows = [("ms", "SD", "range", "median error", "SD by frames", "fits made")]
        for name, method in methods.items():
            before = fits.count
            if errors := onset_errors_ms(method, sink, bursts):
                timed, counted = errors
                figures = timed.std(ddof=1), np.ptp(timed), np.median(timed), counted.std(ddof=1)
                rows.append((name, *(f"{each:.2f}" for each in figures), fits.count - before))
            else:
                rows.append((name, "lost a burst"))
    for name, *cells in rows:
        print(f"{name:24}" + "".join(f"{cell:>14}" for cell in cells))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bursts", type=int, default=40)
    main(parser.parse_args().bursts)
