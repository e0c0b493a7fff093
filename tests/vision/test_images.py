"""The frames that `limen preview` saves. test_window.py shows that a window's are the same."""

import numpy as np
import pytest
from PIL import Image

from limen.core.errors import InputError
from limen.core.stimuli.dots import Dots
from limen.core.stimuli.grating import Grating
from limen.experiments.protocol import load_protocol
from limen.hardware.displays.simulated import SimulatedDisplaySettings
from limen.hardware.previews.display import render
from limen.hardware.vision import dot_arrays
from limen.runner.spec import SessionSpec
from tests.vision.pixels import dot_areas, luminance, measure_grating

PX_PER_DEG = 1024 / 32 * 57 * np.tan(np.radians(1))


@pytest.fixture
def frame(tmp_path):
    def preview(stimulus, value, **screen):
        settings = SimulatedDisplaySettings(driver="simulated", **screen)
        render(stimulus, value, settings, tmp_path / "frame.png")
        return np.asarray(Image.open(tmp_path / "frame.png"))[..., 0]

    return preview


def grating(**keys):
    return Grating(kind="grating", size_deg=10, **keys)


@pytest.mark.parametrize("orientation_deg", [-60, -0.25, 0, 0.25, 41, 47.25, 55])
def test_orientation_is_clockwise_from_vertical(frame, orientation_deg):
    image = frame(grating(varies="orientation", spatial_frequency_cpd=3), orientation_deg)
    measured_deg, cycles_per_px, _ = measure_grating(luminance(image))
    assert measured_deg == pytest.approx(orientation_deg, abs=0.02)
    assert cycles_per_px * PX_PER_DEG == pytest.approx(3, rel=0.001)


def test_a_positive_tilt_leans_its_top_to_the_right(frame):
    image = frame(grating(varies="tilt", phase_cycles=0.25, spatial_frequency_cpd=0.2), 20)
    assert image[384 - 60].argmax() > 512 > image[384 + 60].argmax()


@pytest.mark.parametrize("gamma", [1, 2.2])
@pytest.mark.parametrize("contrast", [0.013, 0.05, 0.5, 1])
def test_contrast_is_in_luminance_however_faint(frame, gamma, contrast):
    image = frame(grating(varies="contrast"), -contrast, gamma=gamma)
    orientation_deg, _, measured = measure_grating(luminance(image, gamma))
    assert measured == pytest.approx(contrast, rel=0.02)
    assert orientation_deg == pytest.approx(-45, abs=0.02)


@pytest.mark.parametrize("mask", ["raised-cosine", "gaussian", "circle"])
def test_no_edge_gives_the_orientation_away(frame, mask):
    image = frame(grating(varies="tilt", mask=mask), 30, gamma=2.2)
    rows, columns = np.nonzero(image != image[0, 0])
    assert 4.5 < np.hypot(rows - 383.5, columns - 511.5).max() / PX_PER_DEG <= 5


@pytest.mark.parametrize("n", [1, 2, 3, 4, 9, 40, -25])
def test_dots_are_counted_exactly_and_have_equal_areas(frame, n):
    black, white = dot_areas(frame(Dots(kind="dots"), n))
    assert (len(black), len(white)) == ((n, n + 1) if n > 0 else (1 - n, -n))
    assert black.sum() == pytest.approx(white.sum(), rel=0.01)
    if abs(n) >= 4:
        assert (black.min(), black.max()) == pytest.approx((white.min(), white.max()), rel=0.02)


def test_dots_side_by_side_with_equal_sizes(frame):
    image = frame(Dots(kind="dots", layout="side-by-side", control="size"), np.log(8 / 7))
    left, right = (dot_areas(half)[0] for half in np.hsplit(image, 2))
    assert (len(left), len(right)) == (7, 8)
    assert left.mean() == pytest.approx(np.pi * (0.55 * PX_PER_DEG / 2) ** 2, rel=0.01)
    assert left.mean() == pytest.approx(right.mean(), rel=0.01)


@pytest.mark.parametrize("size_deg", [3, 4, 8])
def test_the_most_dots_allowed_always_fit(size_deg):
    dots = Dots(kind="dots", size_deg=size_deg)
    n = max(n for n in range(200) if dot_arrays.crowding(dots, n) <= dot_arrays.MOST_CROWDING)
    for seed in range(100):
        x, y, radius, *_ = dot_arrays.arrange(dots, (n, n + 1), np.random.default_rng(seed))
        gaps = np.hypot(x - x[:, None], y - y[:, None]) - radius - radius[:, None]
        assert gaps[np.triu_indices(len(x), 1)].min() > 0.1
        assert (np.hypot(x, y) + radius).max() <= size_deg / 2


@pytest.mark.parametrize(
    ("protocol", "overrides", "message"),
    [
        ("grating-metad", {"stimulus.contrast": 0.005}, "one step of grey"),
        ("grating-metad", {"stimulus.varies": "contrast", "selector.levels": [0.003]}, "step of"),
        ("grating-metad", {"stimulus.spatial_frequency_cpd": 12}, "cycles a degree"),
        ("grating-metad", {"stimulus.duration_s": 0.005}, "less than a frame"),
        ("grating-metad", {"stimulus.position_deg": [12, 0]}, "screen spans"),
        ("tilt-aftereffect", {"stimulus.adapter.size_deg": 30}, "adapter needs"),
        ("dots-weber", {"stimulus.size_deg": 5}, "do not fit"),
    ],
)
def test_what_the_screen_cannot_show_is_refused(protocol, overrides, message):
    with pytest.raises(InputError, match=message):
        SessionSpec.load(protocol, overrides=overrides, dry_run=True).check()


def test_a_frame_is_saved_only_as_png(tmp_path):
    stimulus = load_protocol("grating-metad").conditions["grating"].stimulus
    with pytest.raises(InputError, match=r"end the name in \.png"):
        render(stimulus, 1, SimulatedDisplaySettings(driver="simulated"), tmp_path / "frame")


def test_a_duration_between_frames_is_announced():
    spec = SessionSpec.load("dots-weber", overrides={"stimulus.duration_s": 0.04}, dry_run=True)
    assert "2 frames, which is 33.3 ms" in spec.check()[0].message
