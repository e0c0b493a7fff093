"""Rotation matrices, in batches. An order such as `zyx` means R = Rz · Ry · Rx."""

import numpy as np

from limen.hardware.motion import Floats, lengths


def about(axis: str, angles: Floats) -> Floats:
    first = "xyz".index(axis)
    second, third = (first + 1) % 3, (first + 2) % 3
    matrices = np.zeros((*np.shape(angles), 3, 3))
    matrices[..., first, first] = 1
    matrices[..., second, second] = matrices[..., third, third] = np.cos(angles)
    matrices[..., third, second] = np.sin(angles)
    matrices[..., second, third] = -matrices[..., third, second]
    return matrices


def from_angles(angles: Floats, order: str) -> Floats:
    """`angles` are always roll, pitch, yaw, whatever order they are composed in."""
    outer, middle, inner = (about(axis, angles[..., "xyz".index(axis)]) for axis in order)
    return outer @ middle @ inner


def to_angles(matrices: Floats, order: str) -> Floats:
    i, j, k = ("xyz".index(axis) for axis in order)
    sign = 1 if order in "xyzxy" else -1
    angles = np.empty(matrices.shape[:-1])
    angles[..., i] = np.arctan2(-sign * matrices[..., j, k], matrices[..., k, k])
    angles[..., j] = np.arcsin(np.clip(sign * matrices[..., i, k], -1, 1))
    angles[..., k] = np.arctan2(-sign * matrices[..., i, j], matrices[..., i, i])
    return angles


def from_tilt_and_yaw(angles: Floats) -> Floats:
    """A yaw, then a tilt about a level axis of the yawed frame."""
    tilt = lengths(angles[..., :2])
    axis_azimuth = np.arctan2(angles[..., 1], angles[..., 0])
    to_axis = about("z", angles[..., 2] + axis_azimuth)
    return to_axis @ about("x", tilt) @ about("z", -axis_azimuth)


def to_tilt_and_yaw(matrices: Floats) -> Floats:
    down = matrices[..., 2, :]
    tilt_over_sine = 1 / np.sinc(np.arctan2(lengths(down[..., :2]), down[..., 2]) / np.pi)
    yaw = np.arctan2(
        matrices[..., 1, 0] - matrices[..., 0, 1], matrices[..., 0, 0] + matrices[..., 1, 1]
    )
    return np.stack([down[..., 1] * tilt_over_sine, -down[..., 0] * tilt_over_sine, yaw], axis=-1)
