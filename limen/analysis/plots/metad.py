"""How reports show meta-d′: the ROC curves and the ratings, observed and fitted."""

from functools import lru_cache

import numpy as np
from matplotlib.axes import Axes
from scipy.special import chdtrc, xlogy

from limen.analysis.estimates import Floats
from limen.analysis.metacognition.roc import Roc, type1_roc, type2_roc
from limen.analysis.models.metad import rating_counts
from limen.analysis.plots import BLUE, GREEN, INK, PALE, RED, Check, Parameter, Plot, choices
from limen.analysis.plots.drawing import legend_above
from limen.analysis.run import Run

_METHODS = {
    "ml": "by maximum likelihood (Maniscalco & Lau, 2012)",
    "bayes": "for each run by a Bayesian fit",
    "group": "with a hierarchical model of log M-ratio (Fleming, 2017)",
}


def type2_rocs(axes: Axes, run: Run) -> None:
    """For each answer, how well the ratings tell right from wrong."""
    observed, fitted = _counts(run)
    for response, colour, word in zip((-1, 1), (RED, BLUE), run.answers, strict=True):
        rocs = type2_roc(observed, response), type2_roc(fitted, response)
        _roc(axes, *rocs, colour, f"Answered {word}")
    axes.set(xlabel="Share of errors at or above a rating", ylabel="Share of right answers")
    legend_above(axes)


def type1_rocs(axes: Axes, run: Run) -> None:
    """How well answers and ratings together tell the stimuli apart."""
    observed, fitted = map(type1_roc, _counts(run))
    _roc(axes, observed, fitted, INK, "")
    axes.set(xlabel="False alarm rate", ylabel="Hit rate")


def ratings_by_outcome(axes: Axes, run: Run) -> None:
    """The ratings of right and of wrong answers."""
    observed, fitted = map(type2_roc, _counts(run))
    rating = np.arange(observed.signal.shape[1], 0, -1)
    for seen, expected, shift, colour, label in (
        (observed.hit_rate, fitted.hit_rate, -0.19, GREEN, "Correct"),
        (observed.false_alarm_rate, fitted.false_alarm_rate, 0.19, RED, "Wrong"),
    ):
        axes.bar(rating + shift, np.diff(seen[0]), 0.36, color=colour, alpha=0.55, label=label)
        axes.plot(rating + shift, np.diff(expected[0]), "o", color=INK, markersize=4)
    axes.set_xticks(rating)
    axes.set(xlabel="Rating", ylabel="Share of trials")
    legend_above(axes)


def _roc(axes: Axes, observed: Roc, fitted: Roc, colour: str, label: str) -> None:
    axes.plot([0, 1], [0, 1], color=PALE, linewidth=1, zorder=0)
    axes.plot(fitted.false_alarm_rate[0], fitted.hit_rate[0], color=colour, linewidth=1.2)
    points = observed.false_alarm_rate[0, 1:-1], observed.hit_rate[0, 1:-1]
    axes.plot(*points, "o", color=colour, markersize=5, label=label)
    axes.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))


@lru_cache(maxsize=8)
def _counts(run: Run) -> tuple[Floats, Floats]:
    return rating_counts(run.answered, **run.options.get("metad", {}))


def _is_fitted(run: Run) -> bool:
    return run.has("metad", "d_prime")


def checks(run: Run) -> list[Check]:
    """The likelihood-ratio test of the ratings, given each stimulus and answer."""
    if not _is_fitted(run):
        return []
    observed, fitted = (counts.reshape(2, 2, -1) for counts in _counts(run))
    has_both_stimuli = (observed.sum(axis=2) > 0).all(axis=0)
    spare = ((observed.sum(axis=0) > 0).sum(axis=1) - 1)[has_both_stimuli].sum()
    freedom = spare - 1 - run.settings("metad").response_specific
    if freedom < 1 or np.isnan(fitted).any():
        return []
    scale = observed.sum(axis=2, keepdims=True) / fitted.sum(axis=2, keepdims=True).clip(1e-300)
    misfit = 2 * xlogy(observed, observed / (fitted * scale).clip(1e-300)).sum()
    p = float(chdtrc(freedom, max(misfit, 0)))
    verdict = "agree with" if p >= choices.POOR_FIT_P else "depart from"
    finding = f"The ratings {verdict} it (G² = {misfit:.1f} on {freedom} df, {choices.p_text(p)})."
    return [Check("Fit of metad", finding, p >= choices.POOR_FIT_P)]


def methods(run: Run) -> str:
    options = run.settings("metad")
    details = [f"the {options.criterion} criterion"]
    if options.distribution != "normal":
        details.append(f"{options.distribution} evidence")
    if options.s != 1:
        details.append(f"a ratio of spreads of {options.s:g}")
    if options.response_specific:
        details.append("a value for each answer")
    if run.fits["note"].str.contains("follows the magnitude").any():
        details.append("d′ proportional to the stimulus's magnitude")
    elif options.padding is None and options.method == "ml" and not options.trial_covariates:
        details.append("1/2K added to each count, for K ratings")
    if options.padding:
        details.append(f"{options.padding:g} added to each count")
    if not run.groups.states("confidence_scale", "ratings")[0]:
        details.append(f"confidence cut at its quantiles into up to {options.ratings or 4} ratings")
    return f"Meta-d′ was estimated {_METHODS[options.method]}, with {'; '.join(details)}."


PARAMETERS = {
    "d_prime": Parameter("d′", "Sensitivity of the choices", headline=True),
    "c": Parameter("c", "The criterion: above 0 favours the negative answer"),
    "meta_d": Parameter("meta-d′", "The sensitivity that the ratings imply"),
    "m_ratio": Parameter("M-ratio", "meta-d′ / d′: 1 is ideal use of the evidence", headline=True),
    "m_diff": Parameter("M-difference", "meta-d′ − d′"),
    "auroc1": Parameter("type 1 area", "Under the ROC of the stimuli; 0.5 is chance"),
    "auroc2": Parameter("type 2 area", "Under the ROC of right and wrong answers; 0.5 is chance"),
    "deviance": choices.DEVIANCE,
    "group_m_ratio": Parameter("group M-ratio", "The exponential of the mean log M-ratio"),
    "log_m_ratio": Parameter("log M-ratio", ""),
    "within_sd_log_m_ratio": Parameter("SD of log M-ratio", "Within a subject"),
    "mean_log_m_ratio": Parameter("mean log M-ratio", "Across subjects"),
    "sd_log_m_ratio": Parameter("SD of log M-ratio", "Between subjects"),
    **{
        f"m_ratio_{side}": Parameter(f"M-ratio, {side}", f"For the answer {sign}", headline=True)
        for side, sign in (("left", "−1"), ("right", "+1"))
    },
}
_FITTED = "the run's maximum-likelihood meta-d′ fit"
PLOTS = [
    Plot(type2_rocs, "Type 2 ROC", f"Dots are observed; lines are {_FITTED}.", _is_fitted),
    Plot(type1_rocs, "Type 1 ROC", f"Dots are observed; the line is {_FITTED}.", _is_fitted),
    Plot(ratings_by_outcome, "Ratings", f"Bars are observed; dots are {_FITTED}.", _is_fitted),
]
