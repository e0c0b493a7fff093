"""Random numbers keyed by seed, purpose and attempt, so that there is no state to save."""

import struct
from collections.abc import Sequence
from hashlib import blake2b
from statistics import NormalDist
from typing import TypeVar

T = TypeVar("T")

_unpack_word = struct.Struct("<Q").unpack_from
_normal_quantile = NormalDist().inv_cdf


class Draws:
    """A short stream of draws.

    It hashes its key rather than seed a NumPy generator: that is ten times quicker to set up,
    and gives the same trials under every NumPy version.
    """

    __slots__ = ("_digest", "_key", "_used")

    def __init__(self, seed: int, purpose: str, attempt: int) -> None:
        self._key = seed, purpose, attempt  # hashed at the first draw, which may never come
        self._digest, self._used = b"", 0

    def bits(self) -> int:
        """64 random bits; seed `numpy.random.default_rng` with them for draws in bulk."""
        if not self._used:
            seed, purpose, attempt = self._key
            self._digest = blake2b(self._digest or f"{seed}/{purpose}/{attempt}".encode()).digest()
        self._used = (self._used + 8) % 64
        word: int = _unpack_word(self._digest, -self._used % 64)[0]  # from the last to the first
        return word

    def uniform(self) -> float:
        """Strictly between 0 and 1."""
        return ((self.bits() >> 12) + 0.5) / 2**52

    def normal(self) -> float:
        return _normal_quantile(self.uniform())

    def sign(self) -> int:
        return 1 if self.bits() & 1 else -1

    def choice(self, options: Sequence[T]) -> T:
        return options[self.bits() % len(options)]
