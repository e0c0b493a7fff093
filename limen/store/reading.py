"""What a user can declare about the files to be read."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from limen.core.errors import InputError, suggest

# Each reading option, with the values that it takes, where those are few.
OPTIONS: dict[str, tuple[str, ...]] = {
    "confidence_scale": (
        "percent",
        "0.5-1",
        "0-1",
        "0-100",
        "full-range",
        "full-range-0-1",
        "ratings",
        "continuous",
        "none",
    ),
    "positive": (),
    "missing": (),
    "decimal": ("point", "comma"),
    "encoding": (),
    "sheet": (),
    "participants": (),
    "exclusions": ("apply", "ignore"),
}


@dataclass(frozen=True)
class Reading:
    columns: Mapping[str, str] = field(default_factory=dict)  # our name: theirs, or "" for none
    by: tuple[str, ...] = ()
    pooled: bool = False  # no grouping at all, rather than the default one
    mentioned: tuple[str, ...] = ()  # words in the models' options, which may name covariates
    needs_confidence: bool = True  # if not, an unclear scale is no obstacle
    lacks_right_answer: bool = False
    confidence_scale: str | None = None
    positive: str | None = None
    missing: str | None = None
    decimal: str | None = None
    encoding: str = "utf-8-sig"
    sheet: str | None = None
    participants: str | None = None  # a table with a row for each subject
    exclusions: str = "apply"

    def __post_init__(self) -> None:
        for name, choices in OPTIONS.items():
            value = getattr(self, name)
            if choices and value is not None and value not in choices:
                raise InputError(f"{name}={value} is not known; use one of: {', '.join(choices)}.")
        try:
            "".encode(self.encoding)
        except LookupError:
            remedy = suggest(self.encoding, ["utf-8", "utf-16", "cp1252", "mac-roman"])
            raise InputError(f"encoding={self.encoding} is not known; {remedy}") from None
