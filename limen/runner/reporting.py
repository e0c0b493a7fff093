"""From fitted data to runs, and to their report."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from limen.analysis.run import Run, positions_by_key
from limen.runner.refit import Refit
from limen.store.sources import Source

if TYPE_CHECKING:
    from limen.analysis.report.page import Gallery


def runs_of(result: Refit) -> list[Run]:
    """One for each group in the fits, in their order."""
    by = result.dataset.by
    homes = {
        key: (batch, rows)
        for batch in result.batches
        for key, rows in positions_by_key(batch.trials, by).items()
    }
    fitted = {k: rows for k, rows in positions_by_key(result.fits, by).items() if k in homes}
    varying = [name for i, name in enumerate(by) if len({key[i] for key in fitted}) > 1]
    answers = _answers(result.dataset.sources)
    runs = []
    for values, fit_rows in fitted.items():
        batch, rows = homes[values]
        trials, key = batch.trials.iloc[rows], dict(zip(by, values, strict=True))
        condition = trials["condition"].iloc[0] if "condition" in trials else None
        label = _label(key, varying or by[-1:])
        fits = result.fits.iloc[fit_rows]
        runs.append(
            Run(key, trials, fits, batch.options, answers.get(condition, Run.answers), label)
        )
    return runs


def report_html(result: Refit, gallery: "Gallery", most_runs_drawn: int | None = None) -> str:
    from limen.analysis.report.page import MOST_RUNS_DRAWN, render_report
    from limen.analysis.report.sessions import Session

    sources = result.dataset.sources
    sessions = [Session(source.events, source.trials) for source in sources if source.events]
    names = [source.name for source in sources]
    limit = MOST_RUNS_DRAWN if most_runs_drawn is None else most_runs_drawn
    return render_report(runs_of(result), sessions, names, result.dataset.notes, gallery, limit)


def _label(key: Mapping[str, object], shown: Sequence[str]) -> str:
    parts = (
        f"{name} {value}" if str(value).replace(".", "").isdigit() else str(value)
        for name in shown
        if (value := key[name]) is not None
    )
    return ", ".join(parts) or "All trials"


def _answers(sources: Sequence[Source]) -> dict[object, tuple[str, str]]:
    """The words for −1 and +1 in each condition of the sessions' protocols."""
    return {
        name: tuple(condition["answers"] or start.protocol["wording"]["answers"])
        for source in sources
        if (start := source.started)
        for name, condition in start.protocol["conditions"].items()
    }
