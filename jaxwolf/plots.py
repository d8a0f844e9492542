"""Pictures of a hunt and of predictions. Each draws on `ax`, or a new one, and returns it.

Names of columns and classes are shown literally, in an installed Chinese font where one is needed.
"""

from collections.abc import Sequence

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.metrics import ConfusionMatrixDisplay, RocCurveDisplay
from sklearn.utils import check_consistent_length
from sklearn.utils.multiclass import unique_labels
from sklearn.utils.validation import check_is_fitted

from jaxwolf.drawing import axes_or_new, label_axes, literal_text, shorten
from jaxwolf.optimize.base import Result

TRUE, PREDICTED, ACCENT = "#333333", "#1f6fb2", "#d9480f"


def convergence(model: BaseEstimator | Result, ax: Axes | None = None) -> Axes:
    """The best score after each generation.

    Parameters
    ----------
    model : tuned estimator, or Result
        A result of `minimize` with many keys gives one line for each run.
    ax : matplotlib Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> from jaxwolf import minimize
    >>> ax = convergence(minimize(lambda x: x @ x, [(-5, 5)] * 2, key=0, optimizer="gwo"))
    """
    ax = axes_or_new(ax)
    if is_estimator := not isinstance(model, Result):
        check_is_fitted(model, "history_")
    histories = np.asarray(model.history if isinstance(model, Result) else model.history_)
    histories = histories.reshape(-1, histories.shape[-1])
    generations = np.arange(1, histories.shape[1] + 1)
    style = {"marker": "."} if histories.size < 50 else {"alpha": max(0.2, 1 / len(histories))}
    ax.plot(generations, histories.T, color=PREDICTED, **style)
    if is_estimator and hasattr(model, "cv_error_"):
        ax.lines[-1].set_label("best wolf")
        ax.axhline(model.cv_error_, color=ACCENT, linestyle="--", label="final model")
        ax.legend()
    if 0 < 100 * histories.min() < histories.max():
        ax.set_yscale("log")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    return label_axes(ax, "generation", "cross-validated error" if is_estimator else "best value")


def pack_path(
    model: BaseEstimator,
    X: ArrayLike,
    y: ArrayLike,
    ax: Axes | None = None,
    n: int = 20,
    **fit_params: ArrayLike | None,
) -> Axes:
    """The wolves, the leader's path and the final model, over the cross-validated error.

    Parameters
    ----------
    model : WolfRegressor or WolfClassifier
    X, y : arrays of shapes (rows, features) and (rows,)
        The rows that it was fitted on.
    ax : matplotlib Axes, optional
    n : int, default=20
        The landscape has `n` values of C and `n` shared widths, and costs `n` x `n` evaluations.
    **fit_params
        `groups` or `sample_weight`, if the fit had them.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from jaxwolf import WolfRegressor
    >>> X = np.linspace(0, 6, 40)[:, None]
    >>> y = np.sin(X[:, 0])
    >>> ax = pack_path(WolfRegressor().fit(X, y), X, y, n=8)
    """
    log_c, log_sigma, errors = model.landscape(X, y, n=n, **fit_params)
    ax = axes_or_new(ax)
    # Levels at quantiles resolve the valley, which even steps would flatten into one colour.
    levels = np.unique(np.quantile(errors[np.isfinite(errors)], np.linspace(0, 1, 13) ** 2))
    if len(levels) > 1:
        surface = np.ma.masked_invalid(errors.T)
        colours = mpl.colormaps["Blues_r"](np.linspace(0.25, 0.97, len(levels) - 1))
        filled = ax.contourf(log_c, log_sigma, surface, levels, colors=colours)
        ax.figure.colorbar(filled, ax=ax, label="cross-validated error", format="%.4g")
    positions, scores = model.hunt_.positions[..., :2], model.hunt_.scores
    wolves = positions.reshape(-1, 2)
    age = np.repeat(np.linspace(0.25, 0.9, len(positions)), positions.shape[1])
    shades = [(0.2, 0.2, 0.2, opacity) for opacity in age]
    ax.scatter(wolves[:, 0], wolves[:, 1], s=9, c=shades, linewidths=0, label="wolves")
    ranked = np.nan_to_num(scores, nan=np.inf)
    leaders = wolves[[ranked[: end + 1].argmin() for end in range(len(ranked))]]
    ax.plot(*leaders.T, color=ACCENT, marker=".", label="the leader's path")
    final = np.log10(model.C_), np.median(np.log10(model.sigma_))
    ax.plot(*final, "*", color=TRUE, markersize=15, markeredgecolor="white", label="final model")
    ax.legend(fontsize="small")
    return label_axes(ax, "log10 C", "log10 sigma")


def predicted_vs_true(
    y_true: ArrayLike, y_pred: ArrayLike, ax: Axes | None = None, name: str = ""
) -> Axes:
    """One dot for each row, and the diagonal.

    Parameters
    ----------
    y_true, y_pred : array of shape (rows,)
    ax : matplotlib Axes, optional
    name : str, optional
        The target, for the labels.

    Returns
    -------
    Axes

    Examples
    --------
    >>> predicted_vs_true([1, 2, 3], [1.1, 1.9, 3.2], name="load").get_xlabel()
    'true load'
    """
    true, predicted = _one_target(y_true, y_pred)
    ax = axes_or_new(ax)
    _dots(ax, true, predicted)
    ax.axline((true.mean(), true.mean()), slope=1, color=TRUE, linewidth=1)
    return label_axes(ax, f"true {shorten(name)}", f"predicted {shorten(name)}")


def row_order(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    interval: ArrayLike | None = None,
    ax: Axes | None = None,
    name: str = "",
) -> Axes:
    """True and predicted values, row by row.

    Parameters
    ----------
    y_true, y_pred : array of shape (rows,)
    interval : array of shape (rows, 2), optional
        What `predict_interval` returns. It is drawn as a band.
    ax : matplotlib Axes, optional
    name : str, optional
        The target, for the labels.

    Returns
    -------
    Axes

    Examples
    --------
    >>> ax = row_order([1, 2], [1.1, 1.9], interval=[[0.9, 1.3], [1.7, 2.1]])
    """
    true, predicted = _one_target(y_true, y_pred)
    ax, rows = axes_or_new(ax), np.arange(1, len(true) + 1)
    if interval is not None:
        _band(ax, rows, interval)
    ax.plot(rows, predicted, color=PREDICTED, linewidth=1, label="predicted")
    ax.plot(rows, true, ".", color=TRUE, markersize=4, label="true")
    _legend_above(ax)
    return label_axes(ax, "row", shorten(name))


def residuals(y_true: ArrayLike, y_pred: ArrayLike, ax: Axes | None = None, name: str = "") -> Axes:
    """True minus predicted, against predicted.

    Parameters
    ----------
    y_true, y_pred : array of shape (rows,)
    ax : matplotlib Axes, optional
    name : str, optional
        The target, for the labels.

    Returns
    -------
    Axes

    Examples
    --------
    >>> residuals([1, 2, 3], [1.1, 1.9, 3.2]).get_ylabel()
    'true − predicted'
    """
    true, predicted = _one_target(y_true, y_pred)
    ax = axes_or_new(ax)
    _dots(ax, predicted, true - predicted)
    ax.axhline(0, color=TRUE, linewidth=1)
    return label_axes(ax, f"predicted {shorten(name)}", "true − predicted")


def importance(
    model: BaseEstimator, names: Sequence[str] | None = None, ax: Axes | None = None, most: int = 15
) -> Axes:
    """A bar for each of a model's most important features.

    Parameters
    ----------
    model : fitted estimator with `feature_importances_`
    names : sequence of str, one for each feature, optional
        Features that share a name add up.
    ax : matplotlib Axes, optional
    most : int, default=15
        The most bars.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from jaxwolf import LSSVR
    >>> X = np.random.default_rng(0).normal(size=(40, 2))
    >>> ax = importance(LSSVR().fit(X, X[:, 1]), names=["sand", "water"])
    >>> ax.get_yticklabels()[-1].get_text()  # the top bar
    'water'
    """
    shares = model.feature_importances_
    numbered = [f"x{j}" for j in range(len(shares))]
    labels = getattr(model, "feature_names_in_", numbered) if names is None else names
    check_consistent_length(shares, labels)
    largest = pd.Series(shares).groupby(np.asarray(labels), sort=False).sum().nlargest(most)[::-1]
    ax = axes_or_new(ax)
    ax.barh(range(len(largest)), largest, color=PREDICTED)
    ax.set_yticks(range(len(largest)), list(map(shorten, largest.index)), **literal_text())
    return label_axes(ax, "importance", "")


def confusion(y_true: ArrayLike, y_pred: ArrayLike, ax: Axes | None = None) -> Axes:
    """The confusion matrix.

    Parameters
    ----------
    y_true, y_pred : array of shape (rows,)
        Labels.
    ax : matplotlib Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> ax = confusion(["ok", "ok", "fault"], ["ok", "fault", "fault"])
    """
    ax = axes_or_new(ax)
    labels = list(map(shorten, unique_labels(y_true, y_pred)))
    ConfusionMatrixDisplay.from_predictions(
        y_true, y_pred, ax=ax, cmap="Blues", colorbar=False, include_values=len(labels) <= 15
    )
    angle, side = (40, "right") if len("".join(labels)) > 24 else (0, "center")
    ax.set_xticks(range(len(labels)), labels, rotation=angle, ha=side, **literal_text())
    ax.set_yticks(range(len(labels)), labels, **literal_text())
    return label_axes(ax, "predicted", "true")


def roc(
    y_true: ArrayLike, probabilities: ArrayLike, classes: ArrayLike, ax: Axes | None = None
) -> Axes:
    """One ROC curve for two classes, or else one for each class against the rest.

    Parameters
    ----------
    y_true : array of shape (rows,)
    probabilities : array of shape (rows, classes)
        A classifier's `predict_proba(X)`.
    classes : array of shape (classes,)
        Its `classes_`.
    ax : matplotlib Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> ax = roc(["ok", "fault"], [[0.2, 0.8], [0.7, 0.3]], classes=["fault", "ok"])
    >>> ax.get_legend().texts[0].get_text()
    'ok (AUC 1.000)'
    """
    ax = axes_or_new(ax)
    curves = list(zip(np.asarray(classes), np.asarray(probabilities).T, strict=True))
    handles, labels = [], []
    for label, chances in curves[-1:] if len(curves) == 2 else curves:
        is_member = np.asarray(y_true) == label
        if is_member.any() and not is_member.all():
            display = RocCurveDisplay.from_predictions(is_member, chances, ax=ax)
            handles.append(display.line_)
            labels.append(f"{shorten(label)} (AUC {display.roc_auc:.3f})")
    ax.plot([0, 1], [0, 1], ":", color=TRUE, linewidth=1)
    for text in ax.legend(handles[:12], labels[:12], loc="lower right", fontsize="small").texts:
        text.set(**literal_text())
    return label_axes(ax, "false positive rate", "true positive rate")


def forecast(
    history: ArrayLike,
    predicted: ArrayLike,
    interval: ArrayLike | None = None,
    ax: Axes | None = None,
    n_past: int | None = None,
) -> Axes:
    """The end of a series, and its forecast.

    Parameters
    ----------
    history : Series, or array of shape (steps,)
    predicted : Series, or array of shape (horizon,)
    interval : array of shape (horizon, 2), optional
    ax : matplotlib Axes, optional
    n_past : int, optional
        The steps of the history to show. The default is five horizons, and at least 30.

    Returns
    -------
    Axes

    Examples
    --------
    >>> ax = forecast([3, 5, 4, 6], [5, 7], interval=[[4, 6], [5, 9]])
    """
    ax = axes_or_new(ax)
    past = pd.Series(history).sort_index()
    future = pd.Series(predicted)
    if isinstance(past.index, pd.PeriodIndex):
        past = past.to_timestamp()
    if not isinstance(predicted, pd.Series):
        past = past.reset_index(drop=True)
        future.index += len(past)
    past = past.tail(n_past or max(5 * len(future), 30))
    with mpl.rc_context({"date.converter": "concise"}):
        ax.plot(past.index, past, color=TRUE, linewidth=1, label="observed")
    if interval is not None:
        _band(ax, future.index, interval)
    ax.plot(future.index, future, color=PREDICTED, marker=".", markersize=4, label="forecast")
    _legend_above(ax)
    return label_axes(ax, shorten(past.index.name or ""), shorten(past.name or ""))


def _one_target(y_true: ArrayLike, y_pred: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    true, predicted = (np.atleast_1d(np.asarray(y, float).squeeze()) for y in (y_true, y_pred))
    if true.ndim > 1 or true.shape != predicted.shape:
        raise ValueError(
            "y_true and y_pred must be one target each, of equal length; "
            f"got the shapes {true.shape} and {predicted.shape}."
        )
    return true, predicted


def _dots(ax: Axes, x: np.ndarray, y: np.ndarray) -> None:
    ax.plot(x, y, ".", color=PREDICTED, alpha=0.7 if len(x) < 500 else 0.3, markeredgewidth=0, ms=8)


def _band(ax: Axes, x: ArrayLike, interval: ArrayLike) -> None:
    lower, upper = np.asarray(interval, float).T
    ax.fill_between(x, lower, upper, color=PREDICTED, alpha=0.2, linewidth=0, label="interval")


def _legend_above(ax: Axes) -> None:
    ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, frameon=False, borderaxespad=0)
