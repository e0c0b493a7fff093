"""How reports show BayesSDT: the posteriors of several data sets overlaid (Lee 2008, figure 4)."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes

from limen.analysis.models.sdt import SdtPosterior, outcome_counts
from limen.analysis.plots import SERIES, Parameter, Plot, Runs
from limen.analysis.plots.drawing import legend_above, shortened
from limen.analysis.run import Run

_MOST_RUNS = 100

PARAMETERS = {
    "d_prime": Parameter("d′", "Discriminability", headline=True),
    "hit_rate": Parameter("hit rate", "Of positive stimuli, the share answered so"),
    "false_alarm_rate": Parameter(
        "false alarm rate", "Of negative ones, the share answered wrongly"
    ),
    "criterion": Parameter("criterion", "Measured from the mean of the noise"),
    "c": Parameter("c", "Bias, measured from midway between noise and signal"),
    "log_beta": Parameter("log β", "Bias as a log likelihood ratio"),
}


def posterior_densities(axes: Axes, runs: Runs, name: str = "d_prime") -> None:
    """One parameter's posterior for each run."""
    counts = np.hstack([outcome_counts(run.groups) for run in runs])
    is_crowd = len(runs) > len(SERIES)
    posterior = SdtPosterior(*counts)
    for i, (x, density) in enumerate(zip(*posterior.density(name, 200), strict=True)):
        if is_crowd:
            axes.plot(x, density, color=SERIES[0], linewidth=0.8, alpha=0.4)
        else:
            label = shortened(runs[i].label) if len(runs) > 1 else None
            axes.plot(x, density, color=SERIES[i], label=label)
    ends = posterior.quantiles(name, np.array([0.002, 0.998]))
    axes.set_xlim((0, 1) if name.endswith("rate") else (ends.min(), ends.max()))
    axes.set(xlabel=PARAMETERS[name].symbol, ylabel="Posterior density", ylim=(0, None))
    legend_above(axes)


def _applies(runs: Runs) -> bool:
    """Beside other models, only for a few runs to compare, each of one magnitude."""
    if len(runs) > _MOST_RUNS or not all(run.has("sdt", "d_prime") for run in runs):
        return False
    is_few = 1 < len(runs) <= len(SERIES)
    return runs[0].models == ["sdt"] or (
        is_few and not any(run.fits["note"].str.contains("pooled over").any() for run in runs)
    )


GROUP_PLOTS = [
    Plot(
        partial(posterior_densities, name=name),
        f"Posterior of {written.symbol}",
        f"{written.meaning}.",
        _applies,
    )
    for name, written in PARAMETERS.items()
]


def methods(run: Run) -> str:
    return (
        "Equal-variance signal detection parameters are posterior means under uniform priors on "
        "the hit and false alarm rates (Lee, 2008)."
    )
