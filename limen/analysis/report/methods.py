"""A methods paragraph, from the protocols that were run and the trials that were recorded."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from limen.analysis import plots
from limen.analysis.report.protocol_words import selector_words, stimulus_words
from limen.analysis.report.sessions import Session
from limen.analysis.run import Run

_RESPONDERS = {
    "tablet": "given on a tablet",
    "keyboard": "spoken, and typed by the operator",
    "window": "given at the display",
    "simulated": "made by a simulated observer",
}
_STOPS = {
    "reversals": "after {:g} reversals",
    "interval_ratio": "when σ's 95% interval spanned a factor of {:g}",
    "band_width": "when the 95% band for α(t) was {:g} wide",
}
_STATUSES = ("missed", "voided", "interrupted", "excluded")


def methods(sessions: Sequence[Session], runs: Sequence[Run], version: str) -> list[str]:
    """One paragraph for each protocol, and one for the analysis."""
    alike: dict[str, list[Session]] = {}
    for session in sessions:
        alike.setdefault(_design(session.started.protocol), []).append(session)
    paragraphs = [" ".join(_procedure(members)) for members in alike.values()]
    return [*paragraphs, " ".join(_analysis(runs, version))] if runs else paragraphs


def _design(protocol: Mapping[str, Any]) -> str:
    """Sessions share a paragraph when all that it would say of their protocols is the same."""
    conditions = [
        (
            name,
            stimulus_words(c["stimulus"]),
            selector_words(c["selector"], c["stimulus"]),
            c["stop"],
        )
        for name, c in protocol["conditions"].items()
    ]
    return repr((protocol["name"], protocol["timing"], conditions))


def _procedure(sessions: Sequence[Session]) -> Iterator[str]:
    starts = [session.started for session in sessions]
    protocol, trials = starts[0].protocol, pd.concat(session.trials for session in sessions)
    versions = _listed(start.software.get("limen", "") for start in starts)
    yield (
        f"{_count(len({start.subject for start in starts}), 'subject')} took part in "
        f"{_count(len(sessions), 'session').lower()} of the protocol {protocol['name']}, run with "
        f"limen {versions}."
    )
    if any(start.simulated for start in starts):
        yield "The subject or some of the apparatus was simulated."
    if unfinished := sum(session.state != "complete" for session in sessions):
        yield f"{_count(unfinished, 'session')} did not run to the end."
    for name, condition in protocol["conditions"].items():
        if (trials["condition"] == name).any():
            yield from _condition(name, condition, sessions)
    if trials.groupby(["subject", "session", "block"])["condition"].nunique().max() > 1:
        yield "Conditions were interleaved at random."
    if all(start.protocol.get("counterbalance") for start in starts):
        yield "Conditions ran in blocks, ordered by rows of a balanced Latin square."
    yield from _timing(sessions)
    yield from _answers(trials)
    practice = [int((session.answered["phase"] == "practice").sum()) for session in sessions]
    if max(practice):
        yield f"Practice trials ({_span(practice)} a session) were not analysed."
    lost = trials.loc[trials["phase"] == "test", "status"].value_counts()
    if counts := [f"{lost[status]} {status}" for status in _STATUSES if status in lost]:
        yield f"Test trials left out of the fits: {_listed(counts)}."


def _condition(
    name: str, condition: Mapping[str, Any], sessions: Sequence[Session]
) -> Iterator[str]:
    stimulus, is_only = condition["stimulus"], len(sessions[0].started.protocol["conditions"]) == 1
    tables = (session.answered for session in sessions)
    counts = [int(((t["condition"] == name) & (t["phase"] == "test")).sum()) for t in tables]
    yield f"{'Each' if is_only else f'In {name}, each'} stimulus was {stimulus_words(stimulus)}."
    yield (
        f"Levels were {selector_words(condition['selector'], stimulus)}, for "
        f"{_span(counts)} answered test trials{' a session' if len(sessions) > 1 else ''}."
    )

    stop = condition["stop"]
    if rules := [text.format(stop[key]) for key, text in _STOPS.items() if stop.get(key)]:
        yield f"A run ended {' or '.join(rules)}, or after {condition['trials']} trials."


def _timing(sessions: Sequence[Session]) -> Iterator[str]:
    timing = sessions[0].started.protocol["timing"]
    heard = (
        s.has_motion and s.started.rig.get("sound") and not s.started.dry_run for s in sessions
    )
    if timing["cue_s"] and all(heard):
        yield f"Masking noise began {1e3 * timing['cue_s']:g} ms before each motion."
    gap_s = pd.Series([session.shortest_gap_s for session in sessions]).min()
    if timing["period_s"]:
        yield f"Stimuli were scheduled every {timing['period_s']:g} s."
    elif pd.notna(gap_s):
        yield f"At least {gap_s:.1f} s separated the stimuli."


def _answers(trials: pd.DataFrame) -> Iterator[str]:
    answered = trials[(trials["phase"] == "test") & trials["response"].notna()]
    if answered.empty:
        return
    steps, ratings = (
        answered[f"confidence_{n}"].dropna().unique() for n in ("resolution", "ratings")
    )
    scales = [
        *(f"from 50 to 100% in steps of {step:g}" for step in steps),
        *(f"as one of {number} ratings" for number in ratings),
    ]
    confidence = f", with confidence {' or '.join(scales)}" if scales else ""
    how = " or ".join(_RESPONDERS.get(name, name) for name in answered["responder"].unique())
    yield f"Each answer was a choice between two{confidence}; answers were {how}."
    if measured := int((answered["stimulus_source"] == "measured").sum()):
        yield (
            f"The fits used the measured level in {measured:,} of {len(answered):,} trials"
            f"{'' if measured == len(answered) else ', and the commanded level in the rest'}."
        )


def _analysis(runs: Sequence[Run], version: str) -> Iterator[str]:
    trials = sum(run.count.sum() for run in runs)
    apart = f", in {len(runs):,} separate runs" if len(runs) > 1 else ""
    yield f"In all, {trials:,.0f} trials were fitted with limen {version}{apart}."
    # One run stands for all that share its model and options.
    examples = {
        (model, repr(run.options.get(model))): run for run in runs for model in run.estimated_models
    }
    sentences = (
        plots.offered(model, "methods", lambda _, m=model: f"The {m} model was fitted.")(run)
        for (model, _), run in examples.items()
    )
    yield from dict.fromkeys(sentences)
    yield "Intervals are 95%."


def _count(number: int, noun: str) -> str:
    return f"One {noun}" if number == 1 else f"{number:,} {noun}s"


def _span(counts: Sequence[int]) -> str:
    return f"{min(counts)}" if min(counts) == max(counts) else f"{min(counts)} to {max(counts)}"


def _listed(items: Iterable[str]) -> str:
    *first, last = dict.fromkeys(items)
    return f"{', '.join(first)} and {last}" if first else last
