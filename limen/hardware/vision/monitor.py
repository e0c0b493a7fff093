"""A screen as the rig file describes it: from degrees to pixels, and from luminance to grey."""

from math import radians
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from limen.core.settings import Settings

Pixels = Annotated[int, Field(ge=64, le=16_384)]
Singles = NDArray[np.floating[Any]]  # float32, which is ample for 256 greys
Greys = NDArray[np.uint8]  # an image, with row 0 on top


class Photodiode(Settings):
    """A corner that is white while a test stimulus is up, and otherwise black."""

    corner: Literal["top-left", "top-right", "bottom-left", "bottom-right"] = "bottom-right"
    size_px: Annotated[int, Field(ge=2, le=500)] = 40


class Monitor(Settings):
    size_px: tuple[Pixels, Pixels]
    width_cm: Annotated[float, Field(ge=2, le=2000)]  # of the lit area; pixels are square
    distance_cm: Annotated[float, Field(ge=5, le=2000)]
    refresh_hz: Annotated[float, Field(ge=20, le=1000)]
    gamma: Annotated[float, Field(ge=0.5, le=4)]  # as measured; 1 if already linearised
    photodiode: Photodiode | None = None

    @property
    def px_per_deg(self) -> float:
        """At the centre of the screen."""
        return radians(1) * self.distance_cm * self.size_px[0] / self.width_cm

    def frames(self, duration_s: float) -> int:
        return round(duration_s * self.refresh_hz)

    @property
    def background(self) -> int:
        """The grey just under half the greatest luminance, so that a contrast of 1 fits."""
        return int(255 * 0.5 ** (1 / self.gamma))

    @property
    def least_contrast(self) -> float:
        """One step of grey from the background."""
        return float((1 + 1 / self.background) ** self.gamma - 1)

    def greys(self, contrast: Singles) -> Greys:
        """The image whose luminance is the background's × (1 + contrast).

        It is dithered, so that faint patterns keep their contrast despite the 256 steps.
        """
        exact = self.background * np.maximum(1 + contrast, 0) ** np.float32(1 / self.gamma)
        dither = np.random.default_rng(0).random(contrast.shape, np.float32) * np.float32(0.999)
        return np.minimum(exact + dither, 255).astype(np.uint8)
