"""How reports show the `threshold` model."""

from limen.analysis.agreement import DISAGREE
from limen.analysis.models.threshold import group_priors
from limen.analysis.plots import Check, Parameter, choices, csd
from limen.analysis.run import Run
from limen.analysis.threshold.priors import DEFAULTS, SPREAD_ABOUT_STIMULI, Belief

PARAMETERS = {
    "mu": choices.MU,
    "sigma": choices.SIGMA,
    "k": csd.K,
    "m_ratio": Parameter("M", "How strongly confidence follows the stimulus, over how choices do"),
    "dead_zone": Parameter("dead zone", "The evidence, in σ, below which the report stays at 50%"),
    "lapse": Parameter("λ", "The share of trials answered at random"),
}
PLOTS = [choices.PSYCHOMETRIC, choices.SIGMA_HISTORY, choices.MU_HISTORY]


def checks(run: Run) -> list[Check]:
    return [*_agreement(run), *choices.choice_check(run, "threshold")]


def _agreement(run: Run) -> list[Check]:
    if not run.has("threshold", "m_ratio"):
        return []
    rows = run.fits[(run.fits["model"] == "threshold") & (run.fits["parameter"] == "sigma")]
    name = "Agreement of confidence and choices"
    for remark in str(rows["note"].iloc[0]).split("; "):
        if remark.startswith(DISAGREE):
            advice = "Report the threshold model's σ; the CSD model's should not be used."
            return [Check(name, f"{remark.capitalize()}. {advice}", False)]
    return [Check(name, "The choices do not contradict the σ that confidence gives.", True)]


def methods(run: Run) -> str:
    fitted = (
        "choices and confidence, in which confidence has a gain and a bias of its own"
        if run.has("threshold", "m_ratio")
        else "the choices"
    )
    stated = group_priors(run.groups, run.settings("threshold").priors)[0][0]
    priors = [
        f"{name} {belief.median:g} ({belief.spread:g})"
        for name, belief in stated.over(DEFAULTS)
        if isinstance(belief, Belief)
    ]
    if stated.sigma is None:
        priors.insert(0, f"sigma at the typical stimulus ({SPREAD_ABOUT_STIMULI:g})")
    return (
        f"σ was estimated with limen's threshold model, a Bayesian fit of {fitted}, with lapses. "
        "The estimate is the posterior median, with a central 95% credible interval. The "
        f"priors were heavy-tailed, with these medians (and spreads): {', '.join(priors)}."
    )
