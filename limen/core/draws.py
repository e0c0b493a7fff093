"""Random numbers keyed by seed, purpose and attempt, so that there is no state to save."""

import struct
from collections.abc import Sequence
from hashlib import blake2b
from statistics import NormalDist
from typing import TypeVar

T = TypeVar("T")

_unpack_words = struct.Struct("<8Q").unpack
_normal_quantile = NormalDist().inv_cdf


class Draws:
    """A short stream of draws.

    It hashes its key rather than seed a NumPy generator: that is ten times quicker to set up,
    and gives the same trials under every NumPy version.
    """

    __slots__ = ("_key", "_words")

    def __init__(self, seed: int, purpose: str, attempt: int) -> None:
        self._key = f"{seed}/{purpose}/{attempt}".encode()
        self._words: list[int] = []

    def bits(self) -> int:
        """64 random bits; seed `numpy.random.default_rng` with them for draws in bulk."""
        if not self._words:
            self._key = blake2b(self._key).digest()
            self._words = list(_unpack_words(self._key))
        return self._words.pop()

    def uniform(self) -> float:
        """Strictly between 0 and 1."""
        return ((self.bits() >> 12) + 0.5) / 2**52

    def normal(self) -> float:
        return _normal_quantile(self.uniform())

    def sign(self) -> int:
        return 1 if self.bits() & 1 else -1

    def choice(self, options: Sequence[T]) -> T:
        return options[self.bits() % len(options)]
