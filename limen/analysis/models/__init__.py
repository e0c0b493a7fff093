"""One module for each model, found by its name.

A module here whose name has no leading underscore is a model, and defines what `Model` lists.
"""

import pkgutil
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any, Protocol, cast

from limen.core.errors import InputError, suggest
from limen.core.settings import Settings

if TYPE_CHECKING:
    from limen.analysis.estimates import Fit, Texts
    from limen.analysis.groups import Groups


class Model(Protocol):
    SETTINGS: type[Settings]  # its options
    ORDER: int  # lower comes first in the table of fits

    def unsupported(self, groups: "Groups") -> "Texts":
        """For each group, why its kind of data cannot take this model, or ""."""

    def fit(self, groups: "Groups", options: Any) -> "Fit":
        """Estimates for every group. Those of unsupported groups are discarded."""


def names() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(__path__) if module.name[0] != "_"]


def require(name: str) -> None:
    if name not in names():
        raise InputError(f"model '{name}' is not known; {suggest(name, names())}")


@cache
def load(name: str) -> Model:
    require(name)
    return cast(Model, import_module(f"{__name__}.{name}"))
