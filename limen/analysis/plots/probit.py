"""How reports show the conventional fit."""

from limen.analysis.plots import Check, choices
from limen.analysis.run import Run

PARAMETERS = {"mu": choices.MU, "sigma": choices.SIGMA, "deviance": choices.DEVIANCE}
PLOTS = [choices.PSYCHOMETRIC, choices.SIGMA_HISTORY, choices.MU_HISTORY]


def checks(run: Run) -> list[Check]:
    return choices.choice_check(run, "probit")


def methods(run: Run) -> str:
    is_plain = run.settings("probit").method == "ml"
    how = "maximum likelihood" if is_plain else "mean-bias-reduced maximum likelihood (Firth, 1993)"
    return f"Choices were fitted with a cumulative Gaussian of mean μ and SD σ by {how}."
