"""Whether a screen can show all that a protocol may ask for."""

from collections.abc import Iterator

from limen.core.devices import Demand, Finding
from limen.core.stimuli._visual import Visual
from limen.core.stimuli.dots import Dots
from limen.core.stimuli.grating import Grating
from limen.hardware.vision import dot_arrays
from limen.hardware.vision.monitor import Monitor

_LEAST_PX_PER_CYCLE = 4
_LEAST_DOT_PX = 4


def findings(monitor: Monitor, name: str, demand: Demand) -> list[Finding]:
    stimulus = demand.stimulus
    assert isinstance(stimulus, Visual)
    found = [
        Finding("failure", f"{name}: {message}", remedy)
        for message, remedy in _failures(monitor, demand)
    ]
    frames = monitor.frames(stimulus.duration_s)
    shown_s = frames / monitor.refresh_hz
    timing = f"{name}: each stimulus lasts {frames} frames, which is {1000 * shown_s:.1f} ms"
    if not frames:
        message = f"{name}: {stimulus.duration_s:g} s is less than a frame of this screen."
        found.append(Finding("failure", message, "Lengthen stimulus.duration_s."))
    elif abs(shown_s / stimulus.duration_s - 1) > 0.02:
        message = f"{timing}, not the {1000 * stimulus.duration_s:g} ms asked for."
        found.append(Finding("warning", message, "Make stimulus.duration_s whole frames."))
    return found or [Finding("ok", f"{timing}, at {monitor.px_per_deg:.1f} pixels a degree.")]


def _failures(monitor: Monitor, demand: Demand) -> Iterator[tuple[str, str]]:
    stimulus = demand.stimulus
    if isinstance(stimulus, Grating):
        yield from _grating(monitor, stimulus, stimulus.look(demand.smallest)[1], "the grating")
        if adapter := stimulus.between_trials:
            yield from _grating(monitor, adapter, adapter.contrast, "the adapter")
    elif isinstance(stimulus, Dots):
        yield from _dots(monitor, stimulus, round(demand.largest))


def _grating(
    monitor: Monitor, grating: Grating, faintest: float, what: str
) -> Iterator[tuple[str, str]]:
    yield from _fit(monitor, grating, (grating.size_deg, grating.size_deg), what)
    yield from _contrast(monitor, faintest, what)
    finest_cpd = monitor.px_per_deg / _LEAST_PX_PER_CYCLE
    if grating.spatial_frequency_cpd > finest_cpd:
        yield (
            f"{what} has {grating.spatial_frequency_cpd:g} cycles a degree, and this screen "
            f"shows at most {finest_cpd:.3g}.",
            "Lower spatial_frequency_cpd, or seat the subject further away.",
        )


def _dots(monitor: Monitor, dots: Dots, most: int) -> Iterator[tuple[str, str]]:
    yield from _fit(monitor, dots, dot_arrays.extent_deg(dots), "the field of dots")
    yield from _contrast(monitor, dots.contrast, "a dot")
    if dots.dot_size_deg * dot_arrays.SMALLEST_AREA**0.5 * monitor.px_per_deg < _LEAST_DOT_PX:
        yield f"the smallest dot is under {_LEAST_DOT_PX} pixels across.", "Raise dot_size_deg."
    if dot_arrays.crowding(dots, most) > dot_arrays.MOST_CROWDING:
        yield (
            f"{most} against {most + 1} dots do not fit their field without touching.",
            "Lower selector.max or dot_size_deg, or raise size_deg.",
        )


def _contrast(monitor: Monitor, contrast: float, what: str) -> Iterator[tuple[str, str]]:
    if contrast < monitor.least_contrast:
        yield (
            f"{what} can have a contrast of {contrast:g}, and the least that this screen shows "
            f"is {monitor.least_contrast:.3g}, one step of grey.",
            "Raise the contrast, or selector.min where contrast varies.",
        )


def _fit(
    monitor: Monitor, stimulus: Visual, extent_deg: tuple[float, float], what: str
) -> Iterator[tuple[str, str]]:
    screen_deg = [pixels / monitor.px_per_deg for pixels in monitor.size_px]
    needed = [e + 2 * abs(p) for e, p in zip(extent_deg, stimulus.position_deg, strict=True)]
    if needed[0] > screen_deg[0] or needed[1] > screen_deg[1]:
        yield (
            f"{what} needs {needed[0]:.1f}° × {needed[1]:.1f}°, and the screen spans "
            f"{screen_deg[0]:.1f}° × {screen_deg[1]:.1f}°.",
            "Lower size_deg, or seat the subject nearer.",
        )
