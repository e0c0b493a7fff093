"""Measurements of an image that know nothing of how it was drawn."""

import numpy as np
from scipy import ndimage, optimize


def luminance(greys, gamma=1):
    return (np.asarray(greys, float) / 255) ** gamma


def measure_grating(image, half_px=80):
    """Orientation (clockwise from vertical), cycles per pixel and contrast, at the centre.

    A least-squares plane wave, started from the peak of the spectrum.
    """
    row, column = np.array(image.shape) // 2
    crop = image[row - half_px : row + half_px, column - half_px : column + half_px]
    down, right = np.indices(crop.shape).reshape(2, -1) - half_px
    spectrum = np.abs(np.fft.fft2(crop - crop.mean()))
    start = np.fft.fftfreq(len(crop))[list(np.unravel_index(spectrum.argmax(), crop.shape))]

    def fitted(frequency):
        phase = 2 * np.pi * (frequency[0] * down + frequency[1] * right)
        design = np.column_stack([np.ones(crop.size), np.sin(phase), np.cos(phase)])
        weights = np.linalg.lstsq(design, crop.ravel())[0]
        return weights, design @ weights - crop.ravel()

    frequency = optimize.least_squares(lambda f: fitted(f)[1], start, x_scale=1e-3).x
    mean, sine, cosine = fitted(frequency)[0]
    orientation = (np.degrees(np.arctan2(*frequency)) + 90) % 180 - 90
    return orientation, np.hypot(*frequency), np.hypot(sine, cosine) / mean


def dot_areas(greys):
    """The area in pixels of each dark dot, and of each light one."""
    contrast = np.asarray(greys, float) / np.median(greys) - 1
    found = []
    for shade in (-contrast, contrast):
        labels, count = ndimage.label(shade > 0.02, np.ones((3, 3)))
        found.append(ndimage.sum_labels(shade, labels, np.arange(1, count + 1)))
    return found
