"""Kinds of option that several models share."""

from typing import Annotated, TypeVar

from pydantic import BeforeValidator

_Item = TypeVar("_Item")


def _listed(given: object) -> object:
    if isinstance(given, str):
        return [part.strip() for part in given.split(",") if part.strip()]
    return [given] if isinstance(given, int | float) else given


Several = Annotated[tuple[_Item, ...], BeforeValidator(_listed)]  # a list, or "a,b"
ColumnNames = Several[str]
