"""The manual's pages, taken apart into examples, commands, links and headings."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
_FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Page:
    path: Path

    def __str__(self):
        return self.path.relative_to(ROOT).as_posix()

    @property
    def text(self):
        return self.path.read_text("utf-8")

    @property
    def prose(self):
        return _FENCE.sub("", self.text)

    @property
    def fences(self):
        """(language, text) for each, in the page's order."""
        return _FENCE.findall(self.text)

    @property
    def commands(self):
        """The words of each command that the page shows, in a fence or in a sentence."""
        shown = [words for fence in self.fences for words in commands_in(*fence)]
        spans = re.findall(r"`((?:limen|python3?|uv) [^`]+)`", self.prose)
        return shown + [shlex.split(span) for span in spans]

    @property
    def links(self):
        found = re.findall(r'\]\(([^)\s]+)\)|src="([^"]+)"', re.sub("`[^`]*`", "", self.prose))
        return [link for link in map("".join, found) if "://" not in link]

    @property
    def anchors(self):
        """As GitHub makes them from the headings."""
        headings = re.findall(r"^#+ (.*)", self.prose, re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def commands_in(language, text):
    lines = text.replace("\\\n", "").splitlines()
    if language == "console":
        lines = [line[2:] for line in lines if line.startswith("$ ")]
    elif language != "sh":
        return []
    return [words for line in lines if (words := shlex.split(line, comments=True))]


def limen_arguments(words):
    """What follows `limen`, or None for another program."""
    if words[1:2] == ["bootstrap.py"]:
        words = words[2:]
    return words[1:] if words[:1] == ["limen"] else None


PAGES = [Page(path) for path in (ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md")))]
