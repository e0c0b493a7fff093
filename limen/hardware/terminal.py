"""Messages for whoever is at the terminal."""

import sys
from contextlib import suppress


def say(text: str) -> None:
    """Print to standard error. A closed terminal must not keep a session from ending in order."""
    with suppress(OSError):
        print("\n".join(map(printable, text.split("\n"))), file=sys.stderr, flush=True)


def printable(text: str) -> str:
    """Control characters in a user's text must not drive the terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)
