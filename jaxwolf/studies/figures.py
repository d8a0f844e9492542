"""Convergence bands and box plots of one problem's runs."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from jaxwolf.drawing import axes_or_new, label_axes, literal_text, shorten

LINE_STYLES = ("-", "--", ":")
N_COLOURS = 10


def bands(curves: pd.DataFrame, problem: str, measure: str, ax: Axes | None) -> Axes:
    ax, names = axes_or_new(ax), []
    for index, (name, own) in enumerate(curves.groupby("optimizer", sort=False)):
        values = own.pivot(index="n_evals", columns="seed", values="best").ffill()
        with np.errstate(invalid="ignore"):  # a run is infinite until something succeeds
            low, middle, high = np.quantile(values, [0.25, 0.5, 0.75], axis=1)
        colour, style = f"C{index}", LINE_STYLES[index // N_COLOURS % len(LINE_STYLES)]
        ax.plot(values.index, middle, color=colour, linestyle=style)
        ax.fill_between(values.index, low, high, color=colour, alpha=0.2, linewidth=0)
        names.append(shorten(name))
    legend = ax.legend(ax.lines[-len(names) :], ["?"] * len(names), frameon=False)
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=name, **literal_text())
    return _finish(ax, curves["best"], problem, "evaluations", measure)


def boxes(runs: pd.DataFrame, problem: str, measure: str, ax: Axes | None) -> Axes:
    ax, scores = axes_or_new(ax), runs.groupby("optimizer", sort=False)["score"]
    ax.boxplot([own[np.isfinite(own)].to_numpy() for _, own in scores])
    names = [shorten(name) for name, _ in scores]
    ax.set_xticks(range(1, len(names) + 1), names, rotation=30, ha="right", **literal_text())
    return _finish(ax, runs["score"], problem, "", measure)


def _finish(ax: Axes, values: pd.Series, problem: str, x: str, y: str) -> Axes:
    positive = values[(values > 0) & np.isfinite(values)]
    if values.min() >= 0 and 100 * positive.min() < positive.max():
        if values.min() > 0:
            ax.set_yscale("log")
        else:  # exact zeros stay in view
            ax.set_yscale("symlog", linthresh=max(positive.min(), 1e-30 * positive.max()))
            ax.set_ylim(bottom=0)
    ax.set_title(shorten(problem), **literal_text())
    return label_axes(ax, x, y)
