"""The plots of a study."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from jaxwolf.drawing import axes_or_new, label_axes, literal_text, shorten
from jaxwolf.studies.statistics import critical_difference

LINE_STYLES = ("-", "--", ":")
N_COLOURS = 10
MOST_POINTS = 400
TARGETS = np.logspace(2, -8, 51)  # errors, as in the BBOB benchmarks


def bands(curves: pd.DataFrame, column: str, title: str, label: str, ax: Axes | None) -> Axes:
    """Each optimiser's median and quartiles."""
    ax = axes_or_new(ax)
    groups = curves.dropna(subset=column).groupby("optimizer", sort=False)
    for number, (_, own) in enumerate(groups):
        values = own.pivot(index="n_evals", columns="seed", values=column).ffill()
        values = values.iloc[np.unique(np.linspace(0, len(values) - 1, MOST_POINTS, dtype=int))]
        with np.errstate(invalid="ignore"):  # a run is infinite until something succeeds
            low, middle, high = np.quantile(values, [0.25, 0.5, 0.75], axis=1)
        _line(ax, values.index, middle, number)
        ax.fill_between(values.index, low, high, color=f"C{number}", alpha=0.2, linewidth=0)
    _legend(ax, [name for name, _ in groups])
    _choose_scale(ax, curves[column])
    return _label(ax, title, "evaluations", label)


def boxes(runs: pd.DataFrame, column: str, title: str, label: str, ax: Axes | None) -> Axes:
    ax = axes_or_new(ax)
    scores = runs.groupby("optimizer", sort=False)[column]
    ax.boxplot([own[np.isfinite(own)].to_numpy() for _, own in scores])
    names = [shorten(name) for name, _ in scores]
    ax.set_xticks(range(1, len(names) + 1), names, rotation=30, ha="right", **literal_text())
    _choose_scale(ax, runs[column])
    return _label(ax, title, "", label)


def targets_reached(curves: pd.DataFrame, title: str, ax: Axes | None) -> Axes:
    """The share of all pairs of a run and a target that each budget reaches."""
    ax = axes_or_new(ax)
    budgets = np.geomspace(curves["n_evals"].min(), curves["n_evals"].max(), MOST_POINTS)
    groups = curves.groupby("optimizer", sort=False)
    for number, (_, own) in enumerate(groups):
        shares = []
        for _, run in own.groupby(["problem", "seed"]):
            latest = np.searchsorted(run["n_evals"], budgets, "right")
            errors = np.r_[np.inf, run["error"]][latest]
            shares.append((errors[:, None] <= TARGETS).mean(axis=1))
        _line(ax, budgets, np.mean(shares, axis=0), number)
    _legend(ax, [name for name, _ in groups])
    ax.set(xscale="log", ylim=(0, 1.02))
    return _label(ax, title, "evaluations", "share of targets reached")


def rank_diagram(ranks: pd.DataFrame, alpha: float, ax: Axes | None) -> Axes:
    """From the ranks of each block. A bar joins those that Nemenyi's test cannot tell apart."""
    from scikit_posthocs import critical_difference_diagram, posthoc_nemenyi_friedman

    ax = axes_or_new(ax)
    p_values = posthoc_nemenyi_friedman(ranks.reset_index(drop=True))
    critical_difference_diagram(
        ranks.mean(),
        p_values,
        ax=ax,
        alpha=alpha,
        label_fmt_left="{label} ({rank:.2f}) ",
        label_fmt_right=" ({rank:.2f}) {label}",
        label_props=literal_text(),
        color_palette={name: f"C{number}" for number, name in enumerate(ranks)},
    )
    gap = critical_difference(len(ranks), len(ranks.columns), alpha)
    ax.set_title(f"Mean rank. The critical difference is {gap:.2f} at α = {alpha:g}", pad=12)
    return ax


def _line(ax: Axes, x: np.ndarray, y: np.ndarray, number: int) -> None:
    style = LINE_STYLES[number // N_COLOURS % len(LINE_STYLES)]
    ax.plot(x, y, color=f"C{number}", linestyle=style)


def _legend(ax: Axes, names: list[str]) -> None:
    """Matplotlib would skip a name that begins with an underscore."""
    if not names:
        return
    legend = ax.legend(ax.lines[-len(names) :], ["?"] * len(names), frameon=False)
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=shorten(name), **literal_text())


def _choose_scale(ax: Axes, values: pd.Series) -> None:
    positive = values[(values > 0) & np.isfinite(values)]
    if not (values.min() >= 0 and 100 * positive.min() < positive.max()):
        return
    if values.min() > 0:
        ax.set_yscale("log")
    else:  # exact zeros stay in view
        least = max(positive.min(), 1e-30 * positive.max())
        ax.set_yscale("symlog", linthresh=least)
        ax.set_ylim(bottom=-least / 4)


def _label(ax: Axes, title: str, x: str, y: str) -> Axes:
    ax.set_title(shorten(title), **literal_text())
    return label_axes(ax, x, y)
