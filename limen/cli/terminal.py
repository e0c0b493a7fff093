"""What the operator sees at the terminal while a session runs."""

from io import StringIO
from itertools import groupby

from limen.core.events import Event, Finished, Presented
from limen.core.trial import Trial
from limen.hardware.keyboard import COMMANDS
from limen.hardware.terminal import say
from limen.runner.listeners import FitRows, Listener, Status

# The one number from each model that is worth a glance mid-session.
_LIVE_PARAMETERS = {"sigma": "σ", "m_ratio": "M", "w": "W", "a": "a", "b": "b"}
_HINTS = {
    "disengaged": "Then type 'engage'.",
    "fault": "Once it is safe, type 'engage'.",
    "paused": "Type 'resume' to carry on.",
    "break": "Type 'resume' to end it sooner.",
}


def greet_operator(urls: dict[str, str]) -> None:
    import segno

    if "tablet" in urls:
        code = StringIO()
        segno.make(urls["tablet"]).terminal(code, border=2, compact=True)
        say(code.getvalue().rstrip("\n"))
    for name, url in urls.items():
        say(f"{name.capitalize()}: {url}")
    say(f"Commands: {', '.join(COMMANDS)}. Ctrl-C ends the session and keeps its trials.")


class TerminalView(Listener):
    """Plain lines, so that nothing redraws over what the operator is typing."""

    def __init__(self, *, blind: bool) -> None:
        self._blind = blind
        self._status: Status | None = None
        self._trial: Trial | None = None
        self._summary = ""

    def on_status(self, status: Status) -> None:
        before, self._status = self._status, status
        is_news = not before or (before.state, before.message) != (status.state, status.message)
        if is_news and status.state not in ("running", "ended"):
            parts = f"[{status.state}]", status.message, _HINTS.get(status.state)
            say(" ".join(filter(None, parts)))

    def on_event(self, event: Event) -> None:
        if self._status is None:  # the replay of an earlier run
            return
        if isinstance(event, Presented):
            trial = self._trial = event.trial
            # Never the level or the side: the operator talks to the subject.
            say(
                f"[{self._status.trials_done + 1}/{self._status.trials_at_most}] "
                f"{trial.condition}, {trial.phase} trial {trial.number}"
            )
        elif isinstance(event, Finished) and event.status != "answered":
            say(f"Trial {event.status}{': ' if event.reason else '.'}{event.reason}")
        elif (
            isinstance(event, Finished) and self._trial and self._trial.at_limit and not self._blind
        ):
            say(f"That level was the selector's {self._trial.at_limit}.")

    def on_fits(self, fits: FitRows) -> None:
        if self._blind or not self._trial or self._trial.phase != "test":
            return
        summary = headline(fits, self._trial.condition)
        if summary and summary != self._summary:  # "too few trials" is said once
            self._summary = summary
            say(f"    {summary}")

    def on_message(self, text: str) -> None:
        say(text)


def headline(fits: FitRows, condition: str) -> str:
    """Each model's main estimate, on one line."""
    rows = (r for r in fits if r["parameter"] in _LIVE_PARAMETERS and r["condition"] == condition)
    return " | ".join(
        f"{model} {', '.join(dict.fromkeys(map(_describe, own)))}"
        for model, own in groupby(rows, lambda row: row["model"])
    )


def _describe(row: dict[str, object]) -> str:
    if row["estimate"] is None:
        return str(row["note"]).split(":")[0].split(";")[0]
    lower, upper = ("…" if row[end] is None else f"{row[end]:.3g}" for end in ("lower", "upper"))
    return f"{_LIVE_PARAMETERS[str(row['parameter'])]} {row['estimate']:.3g} [{lower}, {upper}]"
