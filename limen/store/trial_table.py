"""The trial table, derived from a journal's events."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from limen.core.columns import COLUMNS
from limen.core.events import Event, Finished, Started
from limen.core.trial import Trial

_NULLABLE_INTEGERS = ("response", "correct", "confidence_ratings")
_FLOATS = ("stimulus", "commanded", "confidence", "confidence_resolution")


def trial_table(events: Sequence[Event]) -> pd.DataFrame:
    """One row for every presentation: `COLUMNS`, then any that the stimulus or device adds."""
    started = events[0]
    assert isinstance(started, Started)
    trials: dict[int, Trial] = {}
    rows: dict[int, dict[str, object]] = {}
    for event in events:
        if event.kind == "presented":
            trials[event.trial.attempt] = event.trial
            rows[event.trial.attempt] = _request_columns(started, event.trial)
        elif event.kind == "finished":
            rows[event.attempt].update(_outcome_columns(trials[event.attempt], event))
        elif event.kind == "voided":
            rows[event.attempt]["status"] = "voided"
    names = dict.fromkeys(chain(COLUMNS, *rows.values()))
    return pd.DataFrame({n: _typed(n, [row.get(n) for row in rows.values()]) for n in names})


def _typed(name: str, values: list[Any]) -> Any:
    """Typed as it is built: converting a finished table takes several times as long."""
    if name in _NULLABLE_INTEGERS:
        return pd.array(values, "Int64")
    if name in _FLOATS or (name.endswith("_s") and name in COLUMNS):
        return np.array(values, float)
    return values


def _request_columns(started: Started, trial: Trial) -> dict[str, object]:
    return {
        "subject": started.subject,
        "session": started.session,
        "simulated": started.simulated,
        "condition": trial.condition,
        "block": trial.block,
        "trial": trial.number,
        "attempt": trial.attempt,
        "phase": trial.phase,
        "status": "interrupted",
        "stimulus": trial.stimulus,
        "commanded": trial.stimulus,
        "stimulus_source": "commanded",
        "unit": trial.unit,
        "at_limit": trial.at_limit,
        "confidence_scale": trial.scale.kind,
        "confidence_resolution": trial.scale.resolution,
        "confidence_ratings": trial.scale.ratings,
        "priors": trial.priors,
        "planned_time_s": trial.planned_time_s,
        **trial.details,
    }


def _outcome_columns(trial: Trial, finished: Finished) -> dict[str, object]:
    columns: dict[str, object] = {"status": finished.status, "time_s": finished.time_s}
    if delivery := finished.delivery:
        columns |= {
            "stimulus": delivery.stimulus,
            "stimulus_source": delivery.source,
            "onset_s": delivery.onset_s,
            "duration_s": delivery.duration_s,
            **delivery.details,
        }
    if response := finished.response:
        columns |= {
            "response": response.choice,
            "correct": int(response.choice == trial.side) if trial.side else None,
            "confidence": response.confidence,
            "response_time_s": response.response_time_s,
            "confidence_time_s": response.confidence_time_s,
            "responder": response.responder,
        }
    return columns
