"""Whoever is at the terminal."""

import sys
from contextlib import suppress

from limen.core.errors import InputError


def require_person() -> None:
    if not sys.stdin.isatty():
        raise InputError(
            "A real platform takes its commands from a person, not from piped input. "
            "Run limen at a terminal."
        )


def say(text: str) -> None:
    """Print to standard error. A closed terminal must not keep a session from ending in order."""
    with suppress(OSError):
        print("\n".join(map(printable, text.split("\n"))), file=sys.stderr, flush=True)


def printable(text: str) -> str:
    """Control characters in a user's text must not drive the terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)
