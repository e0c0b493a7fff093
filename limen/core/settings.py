"""The strict base of every section of a protocol or rig file."""

import pkgutil
from collections.abc import Mapping
from importlib import import_module
from typing import Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator

from limen.core.errors import suggest


class BadValue(ValueError):
    """Raised by a validator to blame one key below its own section, and so one line of the file."""

    def __init__(self, dotted_key: str, message: str) -> None:
        super().__init__(message)
        self.path = tuple(dotted_key.split(".")) if dotted_key else ()


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, Mapping) else ():
            if key not in cls.model_fields:
                raise BadValue(key, f"unknown key; {suggest(key, cls.model_fields)}")
        return given


class Kinds:
    """The public modules of a package, each of which is one kind of selector, device and so on.

    The module `min_entropy` is the kind `min-entropy`, and names its settings class `SETTINGS`.
    It is imported only when a file asks for it.
    """

    def __init__(self, package: str, key: str) -> None:
        self._package = package
        self.key = key
        self.validator = BeforeValidator(self._validate)

    def names(self) -> list[str]:
        modules = pkgutil.iter_modules(import_module(self._package).__path__)
        return [module.name.replace("_", "-") for module in modules if module.name[0] != "_"]

    def settings_class(self, name: object) -> type[Settings]:
        if name not in self.names():
            problem = "is missing" if name is None else f"'{name}' is not known"
            raise BadValue(self.key, f"{problem}; {suggest(str(name or ''), self.names())}")
        module = import_module(f"{self._package}.{str(name).replace('-', '_')}")
        found: type[Settings] = module.SETTINGS
        return found

    def _validate(self, given: object) -> object:
        if not isinstance(given, Mapping):
            return given
        return self.settings_class(given.get(self.key)).model_validate(given)
