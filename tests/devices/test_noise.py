"""The noise, sample by sample, on a made-up clock."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from limen.hardware.sounds._noise import Noise

RATE_HZ = 8000


class Speaker:
    def __init__(self, level_dbfs=-20):
        self.noise, self.played = Noise(RATE_HZ, level_dbfs, ramp_s=0.01), np.empty(0)

    @property
    def now_s(self):
        return len(self.played) / RATE_HZ

    def play(self, *sizes, error_s=0):
        for size in sizes:
            out = np.full((size, 2), np.nan, np.float32)
            self.noise.fill(out, self.now_s + error_s)
            assert (out[:, 0] == out[:, 1]).all()  # or the noise would seem to come from one side
            self.played = np.append(self.played, out[:, 0])
        return self


@hypothesis_settings(max_examples=30)
@given(st.lists(st.integers(1, 300), min_size=1, max_size=8), st.integers(0, 900))
def test_a_burst_starts_on_its_sample_whatever_the_buffers(sizes, first):
    speaker = Speaker()
    speaker.noise.start_at(first / RATE_HZ)
    speaker.play(*sizes, 1000)
    last = len(speaker.played)
    assert speaker.noise.stop(speaker.now_s) == pytest.approx(0, abs=1e-9)
    sounding = np.flatnonzero(speaker.play(*sizes, 200).played)
    assert sounding[0] == first
    assert sounding[-1] == pytest.approx(last + 79, abs=1)
    assert len(sounding) == sounding[-1] - first + 1


def test_it_is_white_at_its_level_ramped_and_bounded():
    speaker = Speaker(level_dbfs=-12)
    speaker.noise.start_at(0)
    samples = speaker.play(8 * RATE_HZ).played
    assert 20 * np.log10(samples.std()) == pytest.approx(-12, abs=0.1)
    assert np.abs(samples).max() < 0.44
    assert np.abs(samples[:8]).max() < 0.011
    bands = (np.abs(np.fft.rfft(samples)[1:]) ** 2).reshape(8, -1).mean(axis=1)
    assert bands.max() / bands.min() < 1.2


def test_one_late_callback_does_not_move_the_onset():
    speaker = Speaker().play(*[80] * 10)
    speaker.noise.start_at(0.105)
    assert np.flatnonzero(speaker.play(80, error_s=0.004).played)[0] == 840


def test_a_gap_a_stall_and_a_late_start_are_each_measured():
    gap, stall, late = Speaker(), Speaker(), Speaker().play(1600)
    for speaker in (gap, stall, late):
        speaker.noise.start_at(0)
        speaker.play(800)
    assert gap.play(800, error_s=0.2).noise.stop(0.4) == pytest.approx(0.2)
    assert stall.noise.stop(0.3) == pytest.approx(0.2)
    assert late.noise.stop(0.3) == pytest.approx(0.2)


def test_a_cancelled_burst_never_sounds():
    speaker = Speaker()
    speaker.noise.start_at(0.1)
    assert speaker.play(400).noise.stop(0.05) == 0
    assert not speaker.play(1600).played.any()
