"""How reports show the conventional fit."""

from limen.analysis.plots import Check, Parameter, choices
from limen.analysis.run import Run

PARAMETERS = {
    "mu": choices.MU,
    "sigma": choices.SIGMA,
    "lapse": Parameter("lapse", "The share of trials answered at random"),
    "deviance": choices.DEVIANCE,
}
PLOTS = [choices.PSYCHOMETRIC, choices.SIGMA_HISTORY, choices.MU_HISTORY]


def checks(run: Run) -> list[Check]:
    return choices.choice_check(run, "probit")


def methods(run: Run) -> str:
    options = run.settings("probit")
    how = "by mean-bias-reduced maximum likelihood (Firth, 1993)"
    if options.method == "ml":
        how = "by maximum likelihood"
    if options.lapse != 0:
        rate = (
            "a free lapse rate" if options.lapse is None else f"a lapse rate of {options.lapse:g}"
        )
        how = f"and {rate}, as posterior medians"
    sentence = f"Choices were fitted with a cumulative Gaussian of mean μ and SD σ {how}."
    return sentence + choices.group_sentence(run, "probit")
