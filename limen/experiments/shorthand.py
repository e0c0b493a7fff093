"""From a protocol as people write it to one in which every condition stands whole."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from limen.analysis.threshold.priors import read_priors
from limen.core.document import Section, assign
from limen.core.errors import InputError, suggest
from limen.core.settings import BadValue
from limen.core.stimuli import STIMULI
from limen.experiments.observers import OBSERVERS
from limen.experiments.sections import Stop
from limen.experiments.selectors import SELECTORS, SelectorSettings

# At the top level, these are defaults for every condition.
INHERITED_KEYS = ("stimulus", "selector", "trials", "observer", "stop", "priors")
_KINDS = {"stimulus": STIMULI, "selector": SELECTORS, "observer": OBSERVERS}
_TURNS = {"kind": 0, "max": 1}


def apply_overrides(document: Section, overrides: Mapping[str, Any]) -> None:
    """A new `kind` or `max` also changes what the file says against it.

    So these go first, and never change another override.
    """
    for dotted_key in sorted(overrides, key=lambda key: _TURNS.get(key.rpartition(".")[2], 2)):
        path = dotted_key.split(".")
        assign(document, dotted_key, overrides[dotted_key])
        holders = [document]
        if path[0] in INHERITED_KEYS:  # it is meant for all, even those that say otherwise
            for condition in _sections(document.get("conditions")):
                if _find(condition, path) is not None:
                    assign(condition, dotted_key, overrides[dotted_key])
                holders.append(condition)
        for block in _sections(document.get("blocks")):
            if dotted_key in ("trials", "confidence") and block.get("phase") != "practice":
                block.pop(dotted_key, None)
        if path[-1] == "kind" and len(path) > 1 and path[-2] in _KINDS:
            kind = _find(document, path)
            for holder in holders:
                _drop_foreign_keys(_find(holder, path[:-1]), path[-2], kind)
                if path[-2] == "selector":
                    _drop_foreign_rules(_find(holder, [*path[:-2], "stop"]), kind)
        if path[-2:] == ["selector", "max"]:
            for holder in holders:
                _lower_to_max(_find(holder, path[:-1]), _find(document, path), document)


def read_named_priors(document: Section, folder: Path) -> None:
    """Put each named file's priors in place of its name, so that the journal holds their values."""
    for holder in (document, *_sections(document.get("conditions"))):
        if isinstance(name := holder.get("priors"), str):
            origin = holder.origins["priors"]
            try:
                holder["priors"] = read_priors(folder / Path(name).expanduser())
            except InputError as error:
                raise InputError(f"{origin}: {error}") from None


def _sections(holder: object) -> list[Section]:
    items = list(holder.values()) if isinstance(holder, Section) else holder
    return [item for item in items if isinstance(item, Section)] if isinstance(items, list) else []


def _find(holder: object, path: list[str]) -> object:
    for key in path:
        holder = holder.get(key) if isinstance(holder, Section) else None
    return holder


def _drop_foreign_keys(section: object, family: str, kind: object) -> None:
    if isinstance(section, Section):
        with suppress(BadValue):  # validation reports an unknown kind
            for key in set(section) - set(_KINDS[family].settings_class(kind).model_fields):
                del section[key]


def _drop_foreign_rules(stop: object, kind: object) -> None:
    if isinstance(stop, Section):
        with suppress(BadValue):
            selector = cast(type[SelectorSettings], SELECTORS.settings_class(kind))
            for rule in Stop.model_fields.keys() - selector.stops_on - {"min_trials"}:
                stop.pop(rule, None)


def _lower_to_max(selector: object, largest: Any, document: Section) -> None:
    """Bring `start` down to it, and drop the `levels` above it, be they its own or inherited."""
    if not isinstance(selector, Section):
        return
    defaults = document.get("selector")
    whole = defaults.under(selector) if isinstance(defaults, Section) else selector
    with suppress(TypeError, ValueError):  # validation reports what is not a number
        if float(whole.get("start") or 0) > float(largest) > 0:
            selector.put("start", largest, whole.origins["start"])
        if isinstance(levels := whole.get("levels"), list):
            kept = [level for level in levels if float(level) <= float(largest)]
            if 0 < len(kept) < len(levels):
                selector.put("levels", kept, whole.origins["levels"])


def expand(document: Section, protocol_keys: list[str]) -> Section:
    """Fold the top level's `INHERITED_KEYS` into each condition."""
    defaults, expanded = Section(), Section()
    for key, value in document.items():
        if key not in (valid := [*protocol_keys, *INHERITED_KEYS]):
            raise InputError(f"{document.origins[key]}: unknown key; {suggest(key, valid)}")
        (defaults if key in INHERITED_KEYS else expanded).put(key, value, document.origins[key])
    written = expanded.get("conditions")
    if written is None:
        written = Section()
        written.put("main", None, "")
    if isinstance(written, Section):
        conditions = Section()
        for name, own in written.items():
            if own is None or isinstance(own, Section):
                own = _with_observer_kind(defaults.under(own or Section()))
            conditions.put(name, own, written.origins[name])
        expanded.put("conditions", conditions, expanded.origins.get("conditions", ""))
    return expanded


def _with_observer_kind(condition: Section) -> Section:
    default = Section()
    default.put("kind", "csd", "")
    observer = condition.get("observer") or Section()
    if isinstance(observer, Section):
        condition.put("observer", default.under(observer), condition.origins.get("observer", ""))
    return condition
