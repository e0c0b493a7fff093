"""Which of a table's columns is which."""

import re
from collections.abc import Callable, Mapping, Sequence

from limen.core.columns import COLUMNS, FOREIGN_COLUMNS
from limen.core.errors import InputError, suggest

Found = dict[str, str]  # our name: their header

NAMES = (*COLUMNS, *FOREIGN_COLUMNS)
VECTORS = ("nr_s1", "nr_s2")
OUTCOMES = ("hits", "misses", "false_alarms", "correct_rejections")

# What the Confidence Database, metadpy, PsychoPy and BIDS call them, as matched after `fold`.
# Confidence precedes response, so that conf_resp.keys is taken as the former.
_ALIASES = {
    name: re.compile(pattern)
    for name, pattern in {
        "subject": r"subj_?idx|(sub|subj|subject|participant)(_?(id|nr|no|num|number))?",
        "stimulus": r"stim|stimuli|stim_?id|corr(ect)?_?ans(wer)?",
        "confidence": r"conf|(confidence_?)?rating|\w*conf\w*\.(response|keys|rating)"
        r"|(slider|rating)\w*\.response",
        "response": r"resp|responses|decision|choice|\w+\.keys",
        "correct": r"acc|accuracy|response_?correct|\w+\.corr",
        "hits": r"h|(n_?)?hits?",
        "misses": r"m|(n_?)?miss(es)?",
        "false_alarms": r"f|(n_?)?(fas?|false_?alarms?)",
        "correct_rejections": r"(n_?)?(crs?|correct_?rejections?)",
    }.items()
}
# A column called "ratio" may hold the ratio or its logarithm, so only the user can say.
_ONLY_WHEN_MAPPED = ("ratio", "log_ratio")


def fold(name: object) -> str:
    """A name without its letter case, and with one underscore for any spaces or hyphens."""
    return re.sub(r"[\s_-]+", "_", str(name).strip().casefold())


def is_recognised(name: str) -> bool:
    folded = fold(name)
    is_alias = any(alias.fullmatch(folded) for alias in _ALIASES.values())
    return is_alias or folded in NAMES or folded.startswith(VECTORS)


def names_subject(name: str) -> bool:
    return bool(_ALIASES["subject"].fullmatch(fold(name)))


def find_column(where: str, name: str, headers: Sequence[str]) -> str | None:
    """The header that is `name`, in any letter case."""
    matches = [header for header in headers if fold(header) == fold(name)]
    if len(matches) > 1 and matches.count(name) != 1:
        raise InputError(
            f"{where}: {len(matches)} columns are called '{name}'. Rename all but one."
        )
    return name if name in matches else next(iter(matches), None)


def match_columns(
    where: str,
    headers: Sequence[str],
    mapped: Mapping[str, str],
    varies: Callable[[str], bool] | None,
) -> dict[str, str]:
    """Their header for each of our names: as mapped, else the same name, else a known alias.

    `varies` tells whether a column holds several values. Without it, unclear names stay unmatched.
    """
    found: dict[str, str] = {}
    for name, theirs in mapped.items():
        if fold(name) not in NAMES:
            raise InputError(
                f"--column {name}={theirs}: '{name}' is not known; {suggest(name, NAMES)}"
            )
        if theirs:
            header = find_column(where, theirs, headers)
            if header is None:
                raise InputError(f"{where}: no column '{theirs}'; {suggest(theirs, headers)}")
            found[fold(name)] = header
    settled = {*map(fold, mapped), *_ONLY_WHEN_MAPPED}
    free = [header for header in headers if header not in found.values()]
    present = set(map(fold, free))
    for name in NAMES:
        if name in present and name not in settled:
            found[name] = find_column(where, name, free) or name
    for name, alias in _ALIASES.items():
        if name in found or name in settled:
            continue
        candidates = [h for h in free if alias.fullmatch(fold(h)) and h not in found.values()]
        if len(candidates) > 1 and (name in OUTCOMES or not varies):
            continue
        if len(candidates) > len(set(candidates)):
            find_column(where, max(candidates, key=candidates.count), candidates)  # refuses
        if (
            len(candidates) > 1 and varies
        ):  # PsychoPy also saves the key that dismissed the instructions
            candidates = [header for header in candidates if varies(header)] or candidates
        if len(candidates) > 1:
            raise InputError(
                f"{where}: the {name} could be in {' or '.join(map(repr, candidates))}. "
                f"Say which, as in --column {name}={candidates[0]}"
            )
        if candidates:
            found[name] = candidates[0]
    if not all(name in found for name in OUTCOMES):
        found = {name: header for name, header in found.items() if name not in OUTCOMES}
    return found
