"""From a trial table to the tidy table of fits."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, TypeVar

from pydantic import ValidationError

from limen.analysis import models as catalogue
from limen.core.columns import IDENTITY
from limen.core.errors import InputError, suggest
from limen.core.settings import BadValue, Settings

if TYPE_CHECKING:
    import pandas as pd

    from limen.analysis.estimates import Texts
    from limen.analysis.groups import Groups

Options = Mapping[str, Mapping[str, object]]
_Settings = TypeVar("_Settings", bound=Settings)

_ONE_SIDE_BY_CHANCE = 12  # coin tosses give more trials on one side only in 1 run of 4,096


def fit_trials(
    trials: pd.DataFrame,
    models: Sequence[str] | None = None,
    by: Sequence[str] | None = None,
    options: Options | None = None,
    progress: Callable[[float], None] | None = None,
) -> pd.DataFrame:
    """Fit the answered test trials of a canonical trial table.

    `models` defaults to all that the data support, and `by` to those of subject, session and
    condition that are present. `options` is {model: {option: value}}. `progress` is called with
    the fraction done. The result has the grouping columns, then model, parameter, estimate,
    lower, upper, n_trials and note.
    """
    from limen.analysis.groups import Groups
    from limen.analysis.tidy import join, tidy

    options = options or {}
    check_request(models, options)
    groups = Groups(trials, _grouping(trials, by))
    chosen = _choose_models(groups, models)
    _refuse_split_sides(groups)
    report = progress or (lambda fraction: None)
    tables = []
    for done, (name, unsupported) in enumerate(chosen.items()):
        groups.on_progress = _share_of(report, done, len(chosen))
        fit = catalogue.load(name).fit(groups, model_settings(name, options.get(name, {})))
        shown = (unsupported == "") | bool(models)
        tables.append(tidy(groups.keys, name, fit.withhold(unsupported), shown))
    report(1.0)
    return join(groups.keys, tables)


def supported_models(trials: pd.DataFrame, by: Sequence[str]) -> list[str]:
    """Those that `fit_trials` fits when none is named."""
    from limen.analysis.groups import Groups

    return list(_choose_models(Groups(trials, _grouping(trials, by)), None))


def check_request(models: Sequence[str] | None, options: Options | None) -> None:
    """Raise InputError for an unknown model, option or value."""
    for name in models or ():
        catalogue.require(name)
    for name, given in (options or {}).items():
        model_settings(name, given)


def parse_options(
    assignments: Mapping[str, object], models: Sequence[str] | None
) -> dict[str, dict[str, object]]:
    """Nest {"metad.method": "bayes"} by model. A bare key belongs to the one model fitted."""
    nested: dict[str, dict[str, object]] = {}
    for key, value in assignments.items():
        model, _, option = key.rpartition(".")
        if not model and len(set(models or ())) != 1:
            raise InputError(_unowned(option, models or catalogue.names()))
        if model and models and model not in models:
            catalogue.require(model)
            raise InputError(
                f"option '{key}' is for a model that is not fitted; add {model} to --model"
            )
        nested.setdefault(model or (models or [""])[0], {})[option] = value
    check_request(models, nested)
    return nested


def model_settings(model: str, given: Mapping[str, object]) -> Settings:
    """A model's validated options."""
    return validated(catalogue.load(model).SETTINGS, model, given)


def validated(settings: type[_Settings], model: str, given: Mapping[str, object]) -> _Settings:
    """The options as their class, or an InputError that names the one at fault."""
    try:
        return settings.model_validate(given)
    except ValidationError as error:
        problem = error.errors()[0]
    path, message = problem["loc"][:1], problem["msg"].removeprefix("Value error, ")
    context = problem.get("ctx", {})
    if isinstance(context.get("error"), BadValue):
        path = context["error"].path
    elif problem["type"] == "literal_error":
        valid = context["expected"].split("'")[1::2]
        message = f"'{problem['input']}' is not known; {suggest(str(problem['input']), valid)}"
    elif path:
        message = f"{message[0].lower()}{message[1:]}, not '{problem['input']}'"
    raise InputError(f"option {'.'.join(map(str, (model, *path)))}: {message}")


def _unowned(option: str, models: Sequence[str]) -> str:
    keys = [
        f"{name}.{key}" for name in models for key in catalogue.load(name).SETTINGS.model_fields
    ]
    exact = [key for key in keys if key.endswith(f".{option}")]
    remedy = f"write {' or '.join(exact)}" if exact else suggest(option, keys)
    return f"option '{option}' needs its model's name unless a single model is fitted; {remedy}"


def _grouping(trials: pd.DataFrame, by: Sequence[str] | None) -> list[str]:
    from limen.analysis.tidy import COLUMNS

    if by is None:
        return [name for name in IDENTITY if name in trials]
    for name in by:
        if name not in trials:
            remedy = suggest(name, map(str, trials.columns))
            raise InputError(f"there is no column '{name}' to group by; {remedy}")
        if name in COLUMNS:
            raise InputError(f"the table of fits has its own '{name}'; rename that column")
    return list(dict.fromkeys(by))


def _choose_models(groups: Groups, asked: Sequence[str] | None) -> dict[str, Texts]:
    """The models to fit, in order, each with its reasons for leaving groups out."""
    if not len(groups):
        return {}
    names = sorted(set(asked or catalogue.names()), key=lambda n: (catalogue.load(n).ORDER, n))
    reasons = {name: catalogue.load(name).unsupported(groups) for name in names}
    refused = {name: texts[0] for name, texts in reasons.items() if all(texts)}
    if not len(groups.index):  # before the first answer, the kind of data is not yet known
        return reasons if asked else {n: reasons[n] for n in names if n not in refused}
    if refused and (asked or len(refused) == len(names)):
        causes = "\n".join(f"{name} cannot be fitted: {why}" for name, why in refused.items())
        raise InputError(causes)
    return {name: reasons[name] for name in names if name not in refused}


def _refuse_split_sides(groups: Groups) -> None:
    by = list(groups.keys.columns)
    if "attempt" in groups.table and set(by) <= set(IDENTITY):
        return  # limen tosses a coin for the side, so the other one is still to come
    left, right = groups.total(groups.sides < 0), groups.total(groups.sides > 0)
    judged = (left + right > 0) & ~groups.lacks_right_answer
    one_sided = judged & (left * right == 0)
    if not (left[judged].any() and right[judged].any()):
        return
    if not one_sided[judged].all():
        one_sided &= left + right > _ONE_SIDE_BY_CHANCE
    if one_sided.any():
        key = groups.keys[one_sided].astype(str).iloc[0]
        raise InputError(
            f"grouping by {', '.join(by)} leaves the group "
            f"{', '.join(f'{name}={value}' for name, value in key.items())} with stimuli on one "
            "side only; with --by, name only columns that do not tell the side"
        )


def _share_of(report: Callable[[float], None], done: int, total: int) -> Callable[[float], None]:
    return lambda fraction: report((done + fraction) / total)
