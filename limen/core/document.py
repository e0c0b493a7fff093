"""YAML that remembers where each key came from, so that every error can name its line."""

from collections.abc import Mapping
from typing import Any, TypeVar

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from limen.core.errors import InputError
from limen.core.settings import BadValue, Settings

S = TypeVar("S", bound=Settings)

MAX_VALUES = 20_000  # with aliases expanded
MAX_DEPTH = 20


class Section(dict[str, Any]):
    """A YAML mapping. Its scalars stay text until the schema gives them a type.

    YAML's own guesses would read the answer `No` as false, `1e-3` as text and `010` as 8.
    """

    def __init__(self) -> None:
        super().__init__()
        self.origins: dict[str, str] = {}

    def put(self, key: str, value: object, origin: str) -> None:
        self[key] = value
        self.origins[key] = origin

    def under(self, other: "Section") -> "Section":
        """A copy with `other` laid over it. A section of another `kind` replaces ours whole."""
        merged = Section()
        for source in (self, other):
            for key, value in source.items():
                below = merged.get(key)
                if isinstance(below, Section) and isinstance(value, Section):
                    differs = "kind" in below and value.get("kind", below["kind"]) != below["kind"]
                    value = value if differs else below.under(value)
                merged.put(key, value, source.origins[key])
        return merged


class _Reader:
    def __init__(self, source: str, *, has_lines: bool) -> None:
        self._source = source
        self._has_lines = has_lines
        self._values = 0

    def read(self, text: str) -> object:
        try:
            node = yaml.compose(text, yaml.SafeLoader)
        except yaml.MarkedYAMLError as error:
            line = (error.problem_mark or error.context_mark).line  # type: ignore[union-attr]
            raise InputError(
                f"{self._place(line)}: not valid YAML ({error.problem}). Indent with spaces, "
                "put a space after each colon, and put quotes around text that holds a colon."
            ) from None
        except yaml.YAMLError:
            raise InputError(f"{self._source}: not YAML text. Save it as UTF-8.") from None
        except RecursionError:
            raise self._too_big() from None
        return None if node is None else self._value(node, ())

    def _place(self, line_index: int) -> str:
        return f"{self._source}, line {line_index + 1}" if self._has_lines else self._source

    def _too_big(self) -> InputError:
        return InputError(
            f"{self._source}: over {MAX_VALUES:,} values or {MAX_DEPTH} levels once aliases are "
            "expanded. Remove the aliases or the nesting."
        )

    def _value(self, node: yaml.Node, path: tuple[str, ...]) -> object:
        self._values += 1
        if self._values > MAX_VALUES or len(path) > MAX_DEPTH:
            raise self._too_big()
        if isinstance(node, yaml.MappingNode):
            return self._section(node, path)
        if isinstance(node, yaml.SequenceNode):
            return [self._value(item, (*path, str(i))) for i, item in enumerate(node.value)]
        return None if node.tag.endswith(":null") else node.value

    def _section(self, node: yaml.MappingNode, path: tuple[str, ...]) -> Section:
        section = Section()
        first_lines: dict[str, int] = {}
        for key_node, value_node in node.value:
            line = key_node.start_mark.line
            if not isinstance(key_node, yaml.ScalarNode):
                raise InputError(f"{self._place(line)}: a key must be a plain word.")
            key = key_node.value
            origin = f"{self._place(line)}: {'.'.join((*path, key))}"
            if key in first_lines:
                raise InputError(
                    f"{origin}: duplicate key, first given on line {first_lines[key]}. Remove one."
                )
            first_lines[key] = line + 1
            section.put(key, self._value(value_node, (*path, key)), origin)
        return section


def parse_document(text: str, source: str) -> Section:
    document = _Reader(source, has_lines=True).read(text)
    if not isinstance(document, Section):
        raise InputError(f"{source}: expected lines of 'key: value'. 'limen init' has examples.")
    return document


def assign(document: Section, dotted_key: str, value: object) -> None:
    """Carry out one `--set`. Text is read as YAML; a number in the path picks a list's item."""
    origin = f"--set {dotted_key}"
    *parents, last = dotted_key.split(".")
    holder: Any = document
    for key in parents:
        if isinstance(holder, list) and key.isdecimal() and int(key) < len(holder):
            holder = holder[int(key)]
        elif isinstance(holder, Section):
            if holder.get(key) is None:
                holder.put(key, Section(), origin)
            holder = holder[key]
        else:
            holder = None
    if not isinstance(holder, Section):
        raise InputError(f"{origin}: '{'.'.join(parents)}' is not a section. Set it whole.")
    text = value if isinstance(value, str) else yaml.safe_dump(_plain(value))
    holder.put(last, _Reader(origin, has_lines=False).read(text), origin)


def dump_document(document: Section) -> str:
    return yaml.dump(_plain(document), Dumper=_TextDumper, sort_keys=False, allow_unicode=True)


class _TextDumper(yaml.SafeDumper):
    """Writes the text `16` without quotes, as its author did."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [pair for pair in pairs if pair[0].endswith(":null")]
        for first, pairs in yaml.SafeDumper.yaml_implicit_resolvers.items()
    }


def _plain(value: object) -> object:
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if value is None else str(value)


def validate(schema: type[S], document: Mapping[str, object], source: str) -> S:
    try:
        return schema.model_validate(document)
    except ValidationError as failure:
        messages = dict.fromkeys(_describe(error, document, source) for error in failure.errors())
        raise InputError("\n".join(list(messages)[:5])) from None


def _describe(error: ErrorDetails, document: object, source: str) -> str:
    cause = error.get("ctx", {}).get("error")
    path = (*error["loc"], *(cause.path if isinstance(cause, BadValue) else ()))
    if cause is not None:
        problem = str(cause)
    elif error["type"] == "missing":
        problem = "is missing; add it"
    elif error["type"] in ("model_type", "dict_type"):
        problem = "should be a section of 'key: value' lines"
    else:
        given = "empty" if error["input"] is None else repr(error["input"])[:60]
        problem = f"{error['msg'].removeprefix('Input ')}; it is {given}"
    return f"{_origin(document, path, source)}: {problem}".rstrip(".") + (
        "" if problem[-1] == "?" else "."
    )


def _origin(holder: object, path: tuple[int | str, ...], source: str) -> str:
    """Where the deepest key on the path was written, followed by the keys that were not."""
    origin, beyond = f"{source}:", []
    for key in map(str, path):
        if isinstance(holder, list) and key.isdecimal() and int(key) < len(holder):
            holder = holder[int(key)]
        elif isinstance(holder, Section) and key in holder:
            origin, holder = holder.origins[key] or origin, holder[key]
        else:
            holder = None
            beyond.append(key)
    return origin + "".join(
        ("." if i or origin[-1] != ":" else " ") + k for i, k in enumerate(beyond)
    )
