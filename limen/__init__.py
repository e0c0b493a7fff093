"""limen: run psychophysics experiments, and fit what they record."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import os

    import pandas as pd

    from limen.analysis.run import Run
    from limen.runner.priors import Learnt
    from limen.store.sources import Data

__version__ = "0.1.0"
__all__ = ["fit", "learn_priors", "runs", "simulate"]


def fit(
    data: Data,
    model: str | Sequence[str] | None = None,
    by: str | Sequence[str] | None = None,
    columns: Mapping[str, str] | None = None,
    **options: object,
) -> pd.DataFrame:
    """Fit a DataFrame, or sessions, tables and folders by path, as `limen fit` does.

    `model` defaults to all that the data support, and `by` to those of subject, session and
    condition that are present. `columns` maps limen's names to the table's, as in
    `{"magnitude": "Peak_Velocity"}`. Other keywords are options: of the reading
    (`confidence_scale="0-100"`), of the one model (`resolution=5`), or of any model
    (`metad={"method": "bayes"}`).

    Returns the grouping columns, then model, parameter, estimate, lower, upper, n_trials and
    note. What was assumed or left out is logged, and kept in the result's `attrs["notes"]`.
    Bad input raises `InputError`, a `ValueError`.
    """
    from limen.runner.refit import refit_logging

    return refit_logging(data, model, by, columns, options).fits


def runs(
    data: Data,
    model: str | Sequence[str] | None = None,
    by: str | Sequence[str] | None = None,
    columns: Mapping[str, str] | None = None,
    **options: object,
) -> list[Run]:
    """Fit as `fit` does, and return each group's trials with its fits.

    The figures in `limen.analysis.plots` take these.
    """
    from limen.runner.refit import refit_logging
    from limen.runner.reporting import runs_of

    return runs_of(refit_logging(data, model, by, columns, options))


def simulate(
    protocol: str | os.PathLike[str] | Sequence[str | os.PathLike[str]],
    runs: int = 1000,
    at: int | Sequence[int] = (),
    model: str | Sequence[str] | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Run a protocol, or several side by side, against simulated observers.

    Each run is fitted after the first `at` test trials. The keywords are those of the command:
    `seed`, `overrides` (`{"observer.sigma": 2}`), `vary` (`{"selector.kind": ["psi", "random"]}`),
    `population` (`{"sigma": "loguniform:0.3:3"}`), `precision` (`{"sigma": "15%"}`), `rig`, `jobs`
    and `scheduler`.

    Returns model, n_trials, parameter, mean, sd, bias, rmse and coverage, then rmse_log,
    not_estimable and trials_run. `attrs["sessions"]` has the duration and the largest excursion,
    and `attrs["trials_needed"]` the answer to `precision`, each as a list of rows.
    """
    from limen.runner.refit import names_in
    from limen.runner.study import run_study

    counts = [at] if isinstance(at, int) else list(at)
    study = run_study(protocol, runs, counts, names_in(model), **options)
    for name in ("sessions", "trials_needed"):
        if (table := getattr(study, name)) is not None:
            study.recovery.attrs[name] = table.to_dict("records")
    return study.recovery


def learn_priors(
    data: Data,
    by: str | Sequence[str] | None = None,
    columns: Mapping[str, str] | None = None,
    subject: str | None = None,
    **options: object,
) -> Learnt:
    """Learn the `threshold` model's priors from earlier runs, as `limen priors` does.

    The result has `priors`, and `save(path)`. The arguments are those of `fit`.
    """
    from limen.runner.priors import learn

    return learn(data, by, columns, subject, **options)
