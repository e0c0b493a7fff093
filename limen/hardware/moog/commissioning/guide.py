"""Asks the operator and moves the platform, keeping the stream's heartbeat up all the while."""

import math
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from io import FileIO
from queue import SimpleQueue
from typing import Literal

from limen.core.clock import POLL_INTERVAL_S
from limen.core.errors import DeviceFault
from limen.hardware.moog.drive import MoogDrive
from limen.hardware.motion import NEUTRAL, Floats, trajectories
from limen.hardware.motion.drive import Playback
from limen.hardware.motion.mechanism import Refused, Trajectory
from limen.hardware.platforms.moog import MoogPlatform
from limen.hardware.terminal import say

Verdict = Literal["ok", "change", "open"]
_MOST_REPLIES_KEPT = 500


class Abandoned(Exception):
    """The routine cannot go on."""


@dataclass(frozen=True)
class Entry:
    verdict: Verdict  # `change` asks for an edit of the rig file; `open` is not yet settled
    topic: str
    text: str


class Guide:
    def __init__(self, settings: MoogPlatform, drive: MoogDrive) -> None:
        self.settings, self.drive = settings, drive
        self.mechanism = settings.mechanism()
        self.entries: list[Entry] = []
        self.replies: set[bytes] = set()
        self.expects_fault = False
        self._lines: SimpleQueue[str | None] = SimpleQueue()
        threading.Thread(target=self._read_lines, daemon=True).start()

    def _read_lines(self) -> None:
        with suppress(OSError):
            for line in FileIO(sys.stdin.fileno(), closefd=False):
                self._lines.put(line.decode(errors="replace").strip())
        self._lines.put(None)

    def until(self, deadline_s: float) -> None:
        while True:
            try:
                self.drive.tick()
            except DeviceFault:
                if not self.expects_fault:
                    raise
            if len(self.replies) < _MOST_REPLIES_KEPT:
                self.replies.add(self.drive.snapshot.raw_reply)
            if time.perf_counter() >= deadline_s:
                return
            time.sleep(POLL_INTERVAL_S)

    def mark_onset(self) -> None:
        """There are no markers here."""

    def record(self, verdict: Verdict, topic: str, text: str) -> None:
        self.entries.append(Entry(verdict, topic, text))
        say(f"  {verdict}: {text}")

    def ask(self, question: str, is_valid: Callable[[str], bool] = lambda answer: True) -> str:
        """An empty answer skips a question. What was typed ahead at a terminal does not count."""
        while sys.stdin.isatty() and not self._lines.empty():
            self._take_line()
        while True:
            say(f"{question}:")
            while self._lines.empty():
                self.until(time.perf_counter() + 0.02)
            answer = self._take_line()
            if not answer or is_valid(answer):
                return answer
            say(f"Not understood: {answer!r}.")

    def _take_line(self) -> str:
        line = self._lines.get()
        if line is None:
            raise Abandoned("The input ended.")
        return line

    def choose(self, question: str, *options: str) -> str:
        asked = f"{question} ({', '.join(options)})"
        return self.ask(asked, lambda answer: answer.casefold() in options).casefold()

    def number(self, question: str) -> float | None:
        answer = self.ask(question, _is_number)
        return float(answer.replace(",", ".")) if answer else None

    def play(self, trajectory: Trajectory) -> Playback:
        return self.drive.play(trajectory, time.perf_counter() + 0.1, self, mark=False)

    def go(self, pose: Floats) -> Playback:
        try:
            return self.play(trajectories.glide(self.mechanism, self.drive.held_pose(), pose))
        except Refused as refusal:
            raise Abandoned(f"A test movement does not fit the rig's limits: {refusal}.") from None

    def measure_at(self, pose: Floats, set_up: str, *questions: str) -> list[float] | None:
        """The operator goes near the platform here, so it moves only on their word."""
        if self.choose(f"{set_up} Then stand clear. Make the movement?", "yes", "no") != "yes":
            return None
        self.go(pose)
        answers = [self.number(question) for question in questions]
        self.ask("Stand clear, and press Enter to return")
        self.go(NEUTRAL)
        return None if None in answers else [answer or 0.0 for answer in answers]


def _is_number(text: str) -> bool:
    try:
        return math.isfinite(float(text.replace(",", ".")))
    except ValueError:
        return False
