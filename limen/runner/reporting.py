"""From fitted data to runs, to their summary, and to their report."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

from limen.analysis.run import Run, label_of, positions_by_key
from limen.analysis.summary import summarise
from limen.analysis.tidy import EVERYONE
from limen.core.columns import IDENTITY
from limen.core.errors import InputError
from limen.runner.refit import Refit
from limen.store.names import fold, names_subject
from limen.store.sources import Source

if TYPE_CHECKING:
    from limen.analysis.report.gallery import Gallery


class Design(NamedTuple):
    """What each grouping column tells apart."""

    fits: pd.DataFrame  # with a protocol column, where one condition's name is in several
    subject: str | None
    sessions: list[str]
    conditions: list[str]


def design_of(result: Refit) -> Design:
    by, fits = result.dataset.by, result.fits
    subject = next(filter(names_subject, by), "file" if "file" in by else None)
    sessions = [name for name in by if fold(name) in ("session", "file") and name != subject]
    conditions = [name for name in by if name != subject and name not in sessions]
    starts = [start for source in result.dataset.sources if (start := source.started)]
    tasks = {(name, s.protocol["name"]) for s in starts for name in s.protocol["conditions"]}
    if len(tasks) > len(dict(tasks)) and set(IDENTITY) <= set(by):
        names = {(start.subject, start.session): start.protocol["name"] for start in starts}
        keys = zip(fits["subject"], fits["session"], strict=True)
        fits = fits.assign(protocol=[names.get(key, "") for key in keys])
        conditions.append("protocol")
    return Design(fits, subject, sessions, conditions)


def summary_of(result: Refit) -> pd.DataFrame:
    design = design_of(result)
    if design.subject is None:
        raise InputError(
            "A summary needs each subject's own fits. Add subject to --by, or name its column "
            "with --column subject=THEIRS"
        )
    # A group model draws its subjects together, so their spread would give too narrow an interval.
    options = result.batches[0].options
    grouped = design.fits["model"].isin([m for m in options if options[m].get("method") == "group"])
    summary = summarise(design.fits[~grouped], design.subject, design.conditions)
    own = design.fits[grouped & (design.fits[design.subject] == EVERYONE)]
    if own.empty:
        return summary
    subjects = design.fits.loc[grouped, design.subject].nunique() - 1
    own = own.assign(statistic="group_model", n_subjects=subjects)[summary.columns]
    return pd.concat([summary, own] if len(summary) else [own], ignore_index=True)


def runs_of(result: Refit) -> list[Run]:
    """One for each group of trials, in the order of the fits."""
    by, design = result.dataset.by, design_of(result)
    homes = {
        key: (batch, rows)
        for batch in result.batches
        for key, rows in positions_by_key(batch.trials, by).items()
    }
    fitted = {key: rows for key, rows in positions_by_key(design.fits, by).items() if key in homes}
    varying = [name for i, name in enumerate(by) if len({key[i] for key in fitted}) > 1]
    answers = _answers(result.dataset.sources)
    is_split = "protocol" in design.conditions and "protocol" not in by
    protocols = design.fits.groupby("condition")["protocol"].nunique().to_dict() if is_split else {}
    runs = []
    for values, fit_rows in fitted.items():
        batch, rows = homes[values]
        fits, key = design.fits.iloc[fit_rows], dict(zip(by, values, strict=True))
        if is_split:
            key["protocol"] = fits["protocol"].iloc[0] if protocols[key["condition"]] > 1 else None
        run = Run(
            batch.trials.iloc[rows],
            fits,
            batch.options,
            answers.get(key.get("condition"), Run.answers),
            label=label_of(key, varying or by[-1:]) or "All trials",
            subject=str(key[design.subject]) if design.subject else "",
            session=", ".join(str(key[name]) for name in design.sessions),
            condition=label_of(key, design.conditions),
        )
        runs.append(run)
    return runs


def report_html(result: Refit, gallery: "Gallery", runs_drawn: int | None = None) -> str:
    from limen.analysis.report.page import Contents, render_report
    from limen.analysis.report.sessions import Session

    sources, runs = result.dataset.sources, runs_of(result)
    in_runs = {label for run in runs for label in run.fits.index}
    contents = Contents(
        runs,
        sessions=[Session(source.events, source.recorded) for source in sources if source.events],
        sources=[source.name for source in sources],
        notes=result.dataset.notes,
        summary=summary_of(result) if len({run.subject for run in runs}) > 1 else None,
        group_fits=result.fits[~result.fits.index.isin(in_runs)],
    )
    return render_report(contents, gallery, runs_drawn)


def _answers(sources: Sequence[Source]) -> dict[object, tuple[str, str]]:
    """The words for −1 and +1 in each condition of the sessions' protocols."""
    return {
        name: tuple(condition["answers"] or start.protocol["wording"]["answers"])
        for source in sources
        if (start := source.started)
        for name, condition in start.protocol["conditions"].items()
    }
