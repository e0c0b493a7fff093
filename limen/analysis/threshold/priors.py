"""What is believed about a subject before the first trial, and the file that states it."""

from functools import lru_cache
from math import log, sqrt
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field

from limen.core.document import Section, parse_document, validate
from limen.core.errors import InputError
from limen.core.settings import BadValue, Settings

MOST_FILE_BYTES = 200_000
LEAST_SPREAD = 0.05  # a narrower prior would fall between the points that it is summed on


class Belief(Settings):
    """A normal distribution, to which the model adds heavy tails."""

    median: Annotated[float, Field(ge=-5, le=5)]
    spread: Annotated[float, Field(ge=LEAST_SPREAD, le=5)]


class LogBelief(Belief):
    """`spread` is the SD of the natural logarithm."""

    median: Annotated[float, Field(gt=0)]


class RatioBelief(Belief):
    median: Annotated[float, Field(ge=0.001, le=100)]


class Priors(Settings):
    """Any of the `threshold` model's priors. Those left out take their defaults."""

    unit: str | None = None  # of σ's median
    sigma: LogBelief | None = None
    bias: Belief | None = None  # μ/σ
    m_ratio: RatioBelief | None = None
    k: RatioBelief | None = None
    dead_zone: RatioBelief | None = None

    def over(self, other: "Priors") -> "Priors":
        """These priors, with `other`'s for any that they leave out."""
        stated = {name: getattr(self, name) or getattr(other, name) for name in Priors.model_fields}
        return Priors(**stated | {"unit": self.unit if self.sigma else other.unit})

    def unit_problem(self, unit: str | None) -> str | None:
        if self.sigma and self.unit and unit and unit != self.unit:
            return (
                f"the prior for σ is in {self.unit} and the stimulus in {unit}; "
                "use priors from the same task"
            )
        return None

    def as_cell(self) -> str | None:
        """The text of a trial table's `priors` column; None if nothing is stated."""
        text = self.model_dump_json(exclude_none=True)
        return None if text == "{}" else text

    @classmethod
    def from_cell(cls, text: str) -> Self:
        source = "the priors column (to ignore it, add --column priors=)"
        return validate(cls, parse_document(text, source), source)


class PriorSet(Priors):
    """Priors for any condition, and for some by name."""

    conditions: dict[str, Priors] = Field(default_factory=dict)

    def of(self, condition: str | None) -> Priors:
        return self.conditions.get(condition or "", self).over(self)


DEFAULTS = Priors(
    bias=Belief(median=0, spread=0.25),
    m_ratio=RatioBelief(median=1, spread=0.2),
    k=RatioBelief(median=1.4, spread=0.8),
    dead_zone=RatioBelief(median=0.05, spread=1.6),
)
SPREAD_ABOUT_STIMULI = 0.6  # of log σ, about the typical stimulus of a table with no stated prior


@lru_cache
def spanning(smallest: float, largest: float) -> Priors:
    """σ's prior for a selector that ranges between these levels: wide, to suit patients."""
    smallest = max(smallest, largest / 256)  # a floor is set far lower than any σ is expected
    spread = max(log(largest / smallest) / 2.5, SPREAD_ABOUT_STIMULI)
    median = float(f"{sqrt(smallest) * sqrt(largest):.3g}")
    return Priors(sigma=LogBelief(median=median, spread=round(spread, 2)))


def read_priors(path: Path) -> Section:
    """A file of priors, each of whose keys knows its line."""
    remedy = "Name a file that 'limen priors' wrote."
    try:
        if not path.is_file() or path.stat().st_size > MOST_FILE_BYTES:
            problem = "too large for a file of priors" if path.is_file() else "no such file"
            raise InputError(f"{path}: {problem}. {remedy}")
        return parse_document(path.read_text(encoding="utf-8-sig"), str(path))
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: cannot be read as text ({error}). {remedy}") from None


def _from_file(given: Any) -> Any:
    if not isinstance(given, str | Path):
        return dict(given) if type(given) is Priors else given
    try:
        return validate(PriorSet, read_priors(Path(given).expanduser()), str(given))
    except InputError as error:
        raise BadValue("priors", str(error)) from None


PriorsOrFile = Annotated[PriorSet, BeforeValidator(_from_file)]
