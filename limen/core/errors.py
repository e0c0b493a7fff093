"""The failures that limen reports in one message, without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class LimenError(Exception):
    """A failure whose message names the cause and the remedy. Exit status 1."""


class InputError(LimenError, ValueError):
    """Bad input: a file, column, option or value that the user can correct. Exit status 2."""


class DeviceFault(LimenError):
    """A device failed. The session holds until the operator re-engages, or ends if `fatal`."""

    def __init__(self, message: str, *, fatal: bool = False) -> None:
        super().__init__(message)
        self.fatal = fatal


class Interrupted(Exception):
    """Raised out of a wait when someone has asked to stop or to end."""


def suggest(given: str, valid: Iterable[str]) -> str:
    """A remedy for a misspelt name: the nearest valid one, or else all of them."""
    by_folded = {name.casefold(): name for name in valid}
    nearest = get_close_matches(given.casefold(), by_folded, n=1, cutoff=0.55)
    if nearest:
        return f"did you mean '{by_folded[nearest[0]]}'?"
    return f"use one of: {', '.join(by_folded.values())}"
