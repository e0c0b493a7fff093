"""Whether the sessions ran as planned."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from limen.analysis.plots import Check
from limen.analysis.plots.delivery import onset_errors_ms
from limen.analysis.report.sessions import Session

_LATEST_ONSET_MS = 50
_LARGEST_GAIN_ERROR = 0.1
_LARGEST_SHARE = 0.1  # of trials lost, or spent at a limit


def session_checks(sessions: Sequence[Session], trials: pd.DataFrame) -> Iterator[Check]:
    """`trials` holds the rows of all the sessions."""
    test = trials[trials["phase"] == "test"]
    if len(test):
        yield _lost_trials(test)
        yield _limits(test[test["status"] == "answered"])
    if trials["time_s"].notna().any():
        yield _onsets(sessions, trials)
        yield from _gaps(sessions)
        yield from _motion(sessions, trials)
        if not all(session.started.dry_run for session in sessions):
            yield from _frames(trials)


def _lost_trials(test: pd.DataFrame) -> Check:
    lost = test["status"][test["status"] != "answered"].value_counts()
    if lost.empty:
        return Check("Trials", f"All {len(test):,} test trials were answered.", True)
    counts = ", ".join(f"{n:,} {status}" for status, n in lost.items())
    finding = f"Of {len(test):,} test trials presented: {counts}."
    return Check("Trials", finding, lost.sum() <= _LARGEST_SHARE * len(test))


def _limits(answered: pd.DataFrame) -> Check:
    counts = answered["at_limit"].value_counts()
    if counts.empty:
        return Check("Range", "No trial was held at the selector's ceiling or floor.", True)
    passed = counts.sum() <= _LARGEST_SHARE * len(answered)
    finding = " and ".join(f"{n:,} at the {limit}" for limit, n in counts.items())
    advice = "" if passed else " The threshold may lie outside the selector's range."
    return Check("Range", f"Of {len(answered):,} trials, {finding}.{advice}", passed)


def _onsets(sessions: Sequence[Session], trials: pd.DataFrame) -> Check:
    if all(session.has_virtual_clock for session in sessions):
        return Check("Onsets", "Not measured: the clock was virtual.", None)
    errors = onset_errors_ms(trials).abs()
    finding = (
        f"By the computer's clock, stimuli began a median of {errors.median():.1f} ms from their "
        f"planned times, and at worst {errors.max():.1f} ms."
    )
    return Check("Onsets", finding, errors.max() <= _LATEST_ONSET_MS)


def _gaps(sessions: Sequence[Session]) -> Iterator[Check]:
    """The gap that came nearest to its protocol's least, where there is no fixed schedule."""
    timed = [(session.shortest_gap_s, session.started.protocol["timing"]) for session in sessions]
    pairs = [(gap, t["gap_s"]) for gap, t in timed if not (t["period_s"] or np.isnan(gap))]
    if pairs:
        gap_s, least_s = min(pairs, key=lambda pair: pair[0] - pair[1])
        finding = f"At least {gap_s:.2f} s passed between stimuli; the protocol asks {least_s:g} s."
        yield Check("Gaps", finding, gap_s >= least_s - _LATEST_ONSET_MS / 1e3)


def _motion(sessions: Sequence[Session], trials: pd.DataFrame) -> Iterator[Check]:
    if not any(session.has_motion for session in sessions):
        return
    gains = trials["gain"].dropna() if "gain" in trials else pd.Series()
    if gains.empty:
        yield Check("Motion", "Not measured: the fits use the commanded levels.", None)
        return
    finding = (
        f"Feedback gave the peak in {len(gains):,} of {trials['time_s'].count():,} trials: a "
        f"median of {gains.median():.1%} of the command (range {gains.min():.1%} to "
        f"{gains.max():.1%}), {1e3 * trials['lag_s'].median():.0f} ms behind it."
    )
    yield Check("Motion", finding, (gains - 1).abs().max() <= _LARGEST_GAIN_ERROR)


def _frames(trials: pd.DataFrame) -> Iterator[Check]:
    if "dropped_frames" in trials and (shown := trials["dropped_frames"].count()):
        spoilt = int((trials["dropped_frames"] > 0).sum())
        yield Check("Frames", f"Frames were dropped in {spoilt:,} of {shown:,} trials.", not spoilt)
