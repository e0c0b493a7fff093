"""The choices against a fitted psychometric function: the points, the curves and the check."""

import numpy as np
from matplotlib.axes import Axes
from scipy.special import ndtr

from limen.analysis.estimates import Floats
from limen.analysis.plots import BLUE, GREY, INK, PALE, RED, Check, Parameter, Plot
from limen.analysis.plots.drawing import bin_means, bins_of, dot_areas, legend_above
from limen.analysis.plots.history import history_plot
from limen.analysis.run import Run

COLOURS = {"probit": INK, "csd": RED, "threshold": BLUE}
MU = Parameter("μ", "Bias: the stimulus at which both answers are equally likely", True)
SIGMA = Parameter("σ", "Threshold: the SD of the perceptual noise", True, headline=True)
DEVIANCE = Parameter("deviance", "−2 × the log-likelihood")

POOR_FIT_P = 0.01
_SIMULATIONS = 2000


def stimulus_axis(axes: Axes, run: Run) -> Floats:
    """Label and scale the x axis, and return points along it."""
    levels = run.groups.levels
    low, high = np.nanmin(levels), np.nanmax(levels)
    margin = 0.06 * (high - low) or 1
    axes.set_xlim(low - margin, high + margin)
    axes.set_xlabel(run.with_unit("Stimulus"))
    axes.axvline(0, color=PALE, linewidth=1, zorder=0)
    return np.linspace(low - margin, high + margin, 300)


def level_bins(run: Run) -> np.ndarray:
    """Trials share a bin by the level asked for, since no two measured levels are equal."""
    levels = run.groups.commanded
    sizes = bins_of(np.abs(levels), 8 if len(np.unique(np.abs(levels))) <= 8 else 5)
    return np.unique((sizes + 1) * np.sign(levels), return_inverse=True)[1]


def chance_of_positive(run: Run, model: str, stimulus: Floats) -> Floats:
    """The model's psychometric function, with its lapses if it has any."""
    fixed = getattr(run.settings(model), "lapse", 0)
    lapse = run.estimate(model, "lapse") if run.has(model, "lapse") else fixed or 0
    z = (stimulus - run.estimate(model, "mu")) / run.estimate(model, "sigma")
    chance: Floats = lapse / 2 + (1 - lapse) * ndtr(z)
    return chance


def psychometric_function(axes: Axes, run: Run) -> None:
    """The share of positive answers at each level, under each model's curve."""
    along = stimulus_axis(axes, run)
    columns = run.column("stimulus"), run.column("response") > 0
    totals, level, share = bin_means(level_bins(run), run.count, *columns)
    axes.axhline(0.5, color=PALE, linewidth=1, zorder=0)
    axes.scatter(level, share, dot_areas(totals), GREY, linewidths=0, zorder=3, alpha=0.85)
    for model, colour in COLOURS.items():
        if run.has(model, "sigma"):
            axes.plot(along, chance_of_positive(run, model, along), color=colour, label=model)
    axes.set(ylim=(-0.04, 1.04), ylabel=f"Share answered {run.answers[1]}")
    legend_above(axes)


def choice_check(run: Run, model: str, chance: Floats | None = None) -> list[Check]:
    """Pearson's χ² of the binned choices, against choices simulated from the fit.

    `chance` is each trial's probability of +1, by default from the model's μ and σ.
    """
    if chance is None:
        chance = chance_of_positive(run, model, run.column("stimulus"))
    if not len(chance) or np.isnan(chance).any():
        return []
    totals, expected, seen = bin_means(
        bins_of(chance, 12), run.count, chance, run.column("response") > 0
    )
    if len(totals) <= 2:  # any such curve passes through two points
        return []
    expected = expected.clip(1e-9, 1 - 1e-9)
    draws = np.random.default_rng(0).binomial(
        totals.astype(int), expected, (_SIMULATIONS, len(seen))
    )
    shares = np.vstack([seen, draws / totals])
    misfit = (totals * (shares - expected) ** 2 / (expected * (1 - expected))).sum(axis=1)
    p = (misfit >= misfit[0] * (1 - 1e-9)).mean()
    verdict = "agree with" if p >= POOR_FIT_P else "depart from"
    return [
        Check(f"Fit of {model}", f"The choices {verdict} its curve ({p_text(p)}).", p >= POOR_FIT_P)
    ]


def group_sentence(run: Run, model: str) -> str:
    """What the methods add where the model was fitted to the whole group."""
    is_group = run.is_shrunk(model)
    return " A hierarchical model then related log σ across subjects." if is_group else ""


def p_text(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.{2 if p >= 0.1 else 3}f}"


PSYCHOMETRIC = Plot(
    psychometric_function,
    "Psychometric function",
    "Choices, pooled over neighbouring levels where there are many. Larger dots hold more trials.",
    applies=lambda run: bool(len(run.count)) and not np.isnan(run.groups.levels).any(),
)
SIGMA_HISTORY = history_plot("Threshold against trial number", "sigma", COLOURS, log=True)
MU_HISTORY = history_plot("Bias against trial number", "mu", COLOURS, reference=0)
