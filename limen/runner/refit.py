"""Fit sessions, folders and other tools' tables after the event."""

import json
import logging
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import pandas as pd

from limen.analysis import models as catalogue
from limen.analysis.fitting import Options, fit_trials, parse_options, supported_models
from limen.core.errors import InputError
from limen.store.reading import OPTIONS, Reading
from limen.store.sources import Data, Dataset, Progress, Source, read_data

_IGNORE_CONFIDENCE = {"probit", "sdt", "weber", "adaptation"}
_SIDE_ONLY = (
    "The stimulus is only a side, so there is no σ. "
    "If a column holds its size, name it with --column magnitude=THEIRS"
)


@dataclass(frozen=True)
class Batch:
    """Trials that are fitted with the same models and options."""

    trials: pd.DataFrame
    models: Sequence[str] | None
    options: Options


@dataclass(frozen=True)
class Refit:
    dataset: Dataset
    batches: list[Batch]
    fits: pd.DataFrame


def names_in(given: str | Iterable[str] | None) -> list[str]:
    """Names given as "a,b", as ["a", "b"] or as a mix."""
    parts = [given] if isinstance(given, str) else given or ()
    names = (name.strip() for part in parts for name in part.split(","))
    return list(dict.fromkeys(filter(None, names)))


def flatten(options: Mapping[str, object]) -> dict[str, object]:
    """{"metad": {"method": "bayes"}} as {"metad.method": "bayes"}."""
    flat: dict[str, object] = {}
    for key, value in options.items():
        if isinstance(value, Mapping) and key in catalogue.names():
            flat |= {f"{key}.{option}": setting for option, setting in value.items()}
        elif value is not None:
            flat[key] = value
    return flat


def refit(
    data: Data,
    models: Sequence[str] = (),
    by: str | Sequence[str] | None = None,
    columns: Mapping[str, str] | None = None,
    settings: Mapping[str, object] | None = None,
    progress: Progress | None = None,
) -> Refit:
    """`settings` holds the reading options, and the models' as "model.option" or bare."""
    settings = dict(settings or {})
    declared: dict[str, Any] = {n: str(settings.pop(n)) for n in OPTIONS if n in settings}
    for key in settings:
        if "." not in key and (near := get_close_matches(key, OPTIONS, 1, cutoff=0.75)):
            raise InputError(f"option '{key}' is not known; did you mean '{near[0]}'?")
    # With no model named, only the data can say whose a bare option is.
    waits_for_data = not models and any("." not in key for key in settings)
    options = {} if waits_for_data else parse_options(settings, models or None)
    reading = Reading(
        columns or {},
        tuple(names_in(by)),
        pooled=by is not None and not names_in(by),
        mentioned=tuple(_words_in(settings.values())),
        needs_confidence=not models or not _IGNORE_CONFIDENCE.issuperset(models),
        lacks_right_answer=list(models) == ["adaptation"],
        **declared,
    )
    dataset = read_data(data, reading, progress)
    if waits_for_data:
        options = parse_options(settings, _default_models(dataset))
    return fit_dataset(dataset, models, options, progress)


def refit_logging(
    data: Data,
    model: str | Sequence[str] | None,
    by: str | Sequence[str] | None,
    columns: Mapping[str, str] | None,
    options: Mapping[str, object],
) -> Refit:
    """`refit` for Python callers: the notes are logged, and kept in the fits' attrs."""
    result = refit(data, names_in(model), by, columns, flatten(options))
    for note in result.dataset.notes:
        logging.getLogger("limen").warning(note)
    result.fits.attrs["notes"] = result.dataset.notes
    return result


def fit_dataset(
    dataset: Dataset,
    models: Sequence[str] = (),
    options: Options | None = None,
    progress: Progress | None = None,
) -> Refit:
    """Each session gets its own protocol's models and options, but for those given here."""
    batches = _batches(dataset.sources, models, options or {})
    _refuse_groups_across(batches, dataset.by)
    tables = []
    for done, batch in enumerate(batches):

        def report(fraction: float, done: int = done) -> None:
            if progress:
                progress("Fitting", round(100 * (done + fraction) / len(batches)), 100)

        tables.append(fit_trials(batch.trials, batch.models, dataset.by, batch.options, report))
    fits = tables[0]
    if len(tables) > 1:
        fits = pd.concat([table for table in tables if len(table)] or tables)
        fits = fits.sort_values(dataset.by, key=_sortable, kind="stable", ignore_index=True)
    if not models and any(map(_lacks_magnitude, dataset.sources)):
        dataset.notes.append(_SIDE_ONLY)
    return Refit(dataset, batches, fits)


def _default_models(dataset: Dataset) -> list[str]:
    batches = _batches(dataset.sources, (), {})
    each = (batch.models or supported_models(batch.trials, dataset.by) for batch in batches)
    return list(dict.fromkeys(name for names in each for name in names))


def _words_in(values: Iterable[object]) -> list[str]:
    """Whatever in the options' values might name a column."""
    lists = (value if isinstance(value, list | tuple) else [value] for value in values)
    texts = [text for items in lists for text in items if isinstance(text, str)]
    return names_in([*texts, *(word for text in texts for word in re.split(r"[\[\]+]", text))])


def _batches(sources: list[Source], models: Sequence[str], options: Options) -> list[Batch]:
    requests: dict[str, list[pd.DataFrame]] = {}
    asked: dict[str, tuple[Sequence[str] | None, Options]] = {}
    for source in sources:
        own = (source.started.protocol.get("fits") if source.started else None) or {}
        chosen = models or own.get("models")
        own_options = own.get("options") or {}
        merged = {
            model: {**own_options.get(model, {}), **options.get(model, {})}
            for model in (*own_options, *options)
            if not chosen or model in chosen
        }
        key = json.dumps([chosen, merged], sort_keys=True, default=str)
        asked[key] = chosen, merged
        requests.setdefault(key, []).append(source.trials)
    return [Batch(_joined(tables), *asked[key]) for key, tables in requests.items()]


def _joined(tables: list[pd.DataFrame]) -> pd.DataFrame:
    if len(tables) == 1:
        return tables[0]
    filled = [table for table in tables if len(table)] or tables
    joined = pd.concat(filled, ignore_index=True)
    # Rows from other tools' tables are answered test trials.
    return joined.fillna({"phase": "test", "status": "answered"})


def _refuse_groups_across(batches: list[Batch], by: list[str]) -> None:
    if len(batches) == 1:
        return
    methods = {given.get("method") for batch in batches for given in batch.options.values()}
    if "group" in methods:
        raise InputError(
            "A group model needs one set of options, and these sessions' protocols differ. "
            "Choose for all of them with --model and --set."
        )
    keys = pd.concat(batch.trials.reindex(columns=by).drop_duplicates() for batch in batches)
    if not by or keys.duplicated().any():
        raise InputError(
            "This grouping pools sessions whose protocols fit different models or "
            "options. Choose for all of them with --model and --set, or group by session too."
        )


def _sortable(column: pd.Series) -> pd.Series:
    return column if column.dtype.kind in "iuf" else column.astype(str)


def _lacks_magnitude(source: Source) -> bool:
    if source.events or source.is_count_table or "n1" in source.trials:
        return False
    return "stimulus" in source.trials and bool((source.trials["stimulus_source"] == "side").any())
