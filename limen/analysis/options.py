"""Kinds of option that several models share."""

from collections.abc import Iterable
from typing import Annotated, Self, TypeVar, get_args

from pydantic import BeforeValidator, Field, model_validator

from limen.core.errors import InputError, suggest
from limen.core.settings import BadValue, Settings

_Item = TypeVar("_Item")


def _listed(given: object) -> object:
    if isinstance(given, str):
        return [part.strip() for part in given.split(",") if part.strip()]
    return [given] if isinstance(given, int | float) else given


Several = Annotated[tuple[_Item, ...], BeforeValidator(_listed)]  # a list, or "a,b"
ColumnNames = Several[str]
Spread = Annotated[float, Field(ge=0.01, le=100)]  # a prior's standard deviation


def require_one_of(option: str, given: str, literal: object) -> None:
    """For the functions on arrays, which no settings class stands before."""
    if given not in (valid := get_args(literal)):
        raise InputError(f"{option} '{given}' is not known; {suggest(given, valid)}")


class GroupOptions(Settings):
    """The options of a model that offers `method=group`. The priors are on the log scale."""

    contrasts: ColumnNames | None = None
    covariates: ColumnNames = ()
    interactions: bool = False
    prior_mean: float | None = Field(None, ge=-50, le=50)  # by default, the median subject's
    prior_mean_sd: Spread = 3.0
    prior_effect_sd: Spread = 3.0
    prior_sd_scale: Spread = 2.0

    @model_validator(mode="after")
    def _need_the_group_method(self) -> Self:
        if getattr(self, "method", "group") != "group":
            self.refuse_changed(GroupOptions.model_fields, "needs method=group")
        return self

    def refuse_changed(self, keys: Iterable[str], why: str) -> None:
        """Refuse an option that would have no effect, rather than ignore it."""
        for key in keys:
            if getattr(self, key) != type(self).model_fields[key].default:
                raise BadValue(key, why)


class ThresholdOptions(GroupOptions):
    """The options of a model that gives σ."""

    percent_correct: Several[Annotated[float, Field(gt=50, lt=100)]] = ()
