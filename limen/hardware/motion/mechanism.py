"""One installed platform: where the subject sits on it, and which movements it may make."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from limen.hardware.motion import (
    ANGULAR,
    AXES,
    HEAVE,
    LINEAR,
    TILT,
    YAW,
    Floats,
    lengths,
    rotations,
)
from limen.hardware.motion.geometry import Geometry
from limen.hardware.motion.limits import RATED_ACCELERATION, RATED_TRAVEL, RATED_VELOCITY, Limits

_DEG = 180 / math.pi
_ROUNDING_ERROR = 1e-9  # of our own arithmetic, so that a tilt of 0 is within a limit of 0


class Refused(Exception):
    """A movement breaks a limit. The message says which, and by how much."""


@dataclass(frozen=True)
class Reserve:
    """Room to leave, in translation, for what is not in the poses being checked."""

    position_m: float = 0
    velocity_m_s: float = 0
    acceleration_m_s2: float = 0


NO_RESERVE = Reserve()


@dataclass(frozen=True)
class Channel:
    """What a link can carry, for each axis of a base pose."""

    rate_hz: float
    resolution: Floats
    lowest: Floats
    highest: Floats

    @classmethod
    def ideal(cls, rate_hz: float) -> Self:
        return cls(rate_hz, np.zeros(6), np.full(6, -np.inf), np.full(6, np.inf))


@dataclass(frozen=True)
class Trajectory:
    """One pose a frame, from the pose held before it. Only `Mechanism.checked` makes one."""

    head: Floats
    base: Floats


# What is limited, the value reached, the limit, and their unit.
_Bound = tuple[str, float, float, str]


@dataclass(frozen=True)
class Mechanism:
    geometry: Geometry
    limits: Limits
    neutral_height_m: float
    head_offset_m: Floats  # from the centre of rotation, along the platform's axes
    seat: Floats  # turns the subject's axes into the platform's
    stated_rotation_order: str | None
    signs: Floats  # −1 for each axis that the machine counts the other way
    channel: Channel

    @property
    def rate_hz(self) -> float:
        return self.channel.rate_hz

    @property
    def rotation_order(self) -> str:
        return self.stated_rotation_order or "zyx"

    def base_poses(self, head: Floats) -> Floats:
        turn = self.seat @ rotations.from_tilt_and_yaw(head[..., ANGULAR]) @ self.seat.T
        base = np.empty_like(head)
        base[..., LINEAR] = head[..., LINEAR] @ self.seat.T + self._pivot_m(turn)
        base[..., ANGULAR] = rotations.to_angles(turn, self.rotation_order)
        return base

    def head_poses(self, base: Floats) -> Floats:
        turn = rotations.from_angles(base[..., ANGULAR], self.rotation_order)
        head = np.empty_like(base)
        head[..., LINEAR] = (base[..., LINEAR] - self._pivot_m(turn)) @ self.seat
        head[..., ANGULAR] = rotations.to_tilt_and_yaw(self.seat.T @ turn @ self.seat)
        return head

    def _pivot_m(self, turn: Floats) -> Floats:
        """Where the platform must be for the head to stay at neutral while it turns."""
        pivot = self.head_offset_m - turn @ self.head_offset_m
        pivot[..., HEAVE] -= self.neutral_height_m
        return pivot

    def legs_m(self, base: Floats) -> Floats:
        return self.geometry.legs_m(base, self.rotation_order)

    def beyond_legs_m(self, base: Floats) -> float:
        """How far the worst leg is past its limit; negative where all are inside."""
        legs_m, geometry = self.legs_m(base), self.geometry
        return float(
            max(geometry.shortest_leg_m - legs_m.min(), legs_m.max() - geometry.longest_leg_m)
        )

    def share_of_velocity_limit(self, before: Sequence[float], after: Sequence[float]) -> float:
        """Of the step between the poses of two successive frames."""
        turn_deg = _DEG * math.dist(before[ANGULAR], after[ANGULAR])
        travel_m = math.dist(before[LINEAR], after[LINEAR])
        limits = self.limits
        return self.rate_hz * max(turn_deg / limits.velocity_deg_s, travel_m / limits.velocity_m_s)

    def checked(
        self, head: Floats, reserve: Reserve = NO_RESERVE, previous: Floats | None = None
    ) -> Trajectory:
        """The movement, whole, or `Refused`. It must end at rest.

        It starts from rest too, unless `previous` gives the pose a frame before its first.
        """
        padded = np.vstack([head[0] if previous is None else previous, head, head[-1]])
        if not np.abs(padded).max() < math.pi / 2:  # also catches a NaN
            raise Refused("it goes far beyond the platform's reach")
        base = self.base_poses(padded)
        for name, reached, limit, unit in (
            *self._rate_bounds(padded, base, reserve),
            *self._position_bounds(padded, base, reserve.position_m),
        ):
            if reached > limit + _ROUNDING_ERROR:
                raise Refused(f"it needs {reached:.4g} {unit}, and {name} is {limit:.4g}")
        self._check_legs(base, reserve.position_m)
        self._check_range(base, reserve.position_m)
        return Trajectory(padded[1:-1], base[1:-1])

    def _rate_bounds(self, head: Floats, base: Floats, reserve: Reserve) -> Iterator[_Bound]:
        """On differences between frames, so the velocity limit is also the largest step."""
        poses = np.stack([head, base])
        for order, angular_key, linear_key, reserved, ratings, per_time in (
            (1, "velocity_deg_s", "velocity_m_s", reserve.velocity_m_s, RATED_VELOCITY, "/s"),
            (2, "acceleration_deg_s2", "acceleration_m_s2", reserve.acceleration_m_s2,
             RATED_ACCELERATION, "/s²"),
        ):  # fmt: skip
            rates = np.abs(np.diff(poses, order, axis=1)) * self.rate_hz**order
            # Rounding to the link's resolution can add this much to a difference.
            rates += order * self.channel.resolution * self.rate_hz**order
            angular = _DEG * lengths(rates[..., ANGULAR]).max()
            linear = lengths(rates[..., LINEAR]).max() + reserved
            for key, reached, unit in ((angular_key, angular, "deg"), (linear_key, linear, "m")):
                yield f"the rig's limits.{key}", reached, getattr(self.limits, key), unit + per_time
            yield from _rated_bounds(rates[1].max(axis=0), reserved, ratings, per_time)

    def _position_bounds(self, head: Floats, base: Floats, reserved_m: float) -> Iterator[_Bound]:
        limits = self.limits
        yield (
            "the rig's limits.tilt_deg",
            _DEG * lengths(head[:, TILT]).max(),
            limits.tilt_deg,
            "deg",
        )
        if limits.yaw_deg is not None:
            yield "the rig's limits.yaw_deg", _DEG * abs(head[:, YAW]).max(), limits.yaw_deg, "deg"
        if limits.travel_m is not None:
            travel_m = lengths(head[:, LINEAR]).max() + reserved_m
            yield "the rig's limits.travel_m", travel_m, limits.travel_m, "m"
        neutral = np.array([0, 0, -self.neutral_height_m, 0, 0, 0])
        travel = np.abs(base - neutral).max(axis=0) + self.channel.resolution
        yield from _rated_bounds(travel, reserved_m, RATED_TRAVEL, "")

    def _check_range(self, base: Floats, reserved_m: float) -> None:
        room = np.minimum(base - self.channel.lowest, self.channel.highest - base).min(axis=0)
        room[LINEAR] -= reserved_m
        if room.min() < -_ROUNDING_ERROR:
            raise Refused(f"its {AXES[room.argmin()]} is beyond what the interface can command")

    def _check_legs(self, base: Floats, reserved_m: float) -> None:
        if (self.signs < 0).any():
            # The controller works out its legs from the numbers that it is sent.
            base = np.vstack([base, base * self.signs])
        legs_m = self.legs_m(base)
        reserved_m += self.channel.resolution.sum()  # joints are under a metre from the centre
        shortest_m, longest_m = self.geometry.shortest_leg_m, self.geometry.longest_leg_m
        for reached_m in (legs_m.min() - reserved_m, legs_m.max() + reserved_m):
            if not shortest_m <= reached_m <= longest_m:
                raise Refused(
                    f"it needs a leg {reached_m:.4f} m long, "
                    f"and the legs run from {shortest_m:.4f} to {longest_m:.4f} m"
                )


def _rated_bounds(
    reached: Floats, reserved: float, ratings: Floats, per_time: str
) -> Iterator[_Bound]:
    for index, (axis, value, rating) in enumerate(zip(AXES, reached, ratings, strict=True)):
        name = f"the machine's {axis} rating"
        if index < ANGULAR.start:
            yield name, value + reserved, rating, f"m{per_time}"
        else:
            yield name, value * _DEG, rating * _DEG, f"deg{per_time}"
