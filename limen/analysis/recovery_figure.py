"""A simulated study's figure: bias, SD, RMSE and coverage against trial count."""

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

_MEASURES = {"bias": "Bias", "sd": "SD", "rmse": "RMSE", "coverage": "Coverage of 95% interval"}
_MARKERS = "os^Dv"


def plot_recovery(ax: Axes, table: pd.DataFrame, parameter: str, measure: str = "rmse") -> None:
    """One line for each design and model in a table from `limen.simulate`."""
    keys = list(table.columns[: list(table.columns).index("n_trials")])
    for index, (key, rows) in enumerate(table.groupby(keys, sort=False)):
        own = rows[rows["parameter"] == parameter]
        if len(own):
            parts = zip(keys, key, strict=True)
            label = ", ".join(f"{k}={v}" if "." in k or k == "trials" else str(v) for k, v in parts)
            style = f"{_MARKERS[index // 10 % 5]}-C{index % 10}"
            ax.plot(own["n_trials"], own[measure], style, ms=4, label=label.replace("$", r"\$"))
    if measure in ("bias", "coverage"):
        ax.axhline(0 if measure == "bias" else 0.95, color="0.6", linewidth=0.8, zorder=0)
    else:
        ax.set_ylim(bottom=0)
    ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    ax.spines[["top", "right"]].set_visible(False)
    ax.set(xlabel="Trials", ylabel=parameter)


def recovery_figure(table: pd.DataFrame) -> Figure:
    """A row for each parameter whose true value is known."""
    known = table["parameter"][table["rmse"].notna()]
    parameters = list(known.unique() if len(known) else table["parameter"].unique())
    figure = Figure((12, 0.8 + 2.3 * len(parameters)), layout="constrained")
    grid = figure.subplots(len(parameters), len(_MEASURES), squeeze=False, sharex=True)
    legend: dict[str, Artist] = {}
    for row, parameter in zip(grid, parameters, strict=True):
        for ax, (measure, title) in zip(row, _MEASURES.items(), strict=True):
            plot_recovery(ax, table, parameter, measure)
            ax.set_title(title if parameter == parameters[0] else "")
            ax.set_xlabel("Trials" if parameter == parameters[-1] else "")
            ax.set_ylabel(parameter if measure == "bias" else "")
            handles, labels = ax.get_legend_handles_labels()
            legend |= dict(zip(labels, handles, strict=True))
    figure.legend(legend.values(), legend, loc="outside lower center", ncols=3, frameon=False)
    return figure
