"""Reads a user's series and its inputs: checks them, sorts them, and spreads them over steps."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from jaxwolf.forecasting.history import History
from jaxwolf.forecasting.timeline import SPARSEST_GRID, Timeline, find_timeline

RARE_REPEATS = 0.01  # of the rows; a change of clocks repeats an hour a year
RARELY_CLOSED = 0.1  # of the rows
MOST_KNOWN_STEPS = 100_000  # past the end of y


def read_history(
    y: ArrayLike,
    X: ArrayLike | None,
    known: ArrayLike | None,
    like: History | None = None,
    until: pd.Timestamp | None = None,
) -> History:
    """The step and the closures are inferred, or taken from `like`, as is the inputs' order.

    Closures are learned from the rows before `until`.
    """
    target = _numbers(y, "y")
    if target.shape[1] != 1:
        raise ValueError(
            f"y must be one series; got {target.shape[1]} columns. Pass other inputs as X. For "
            "many series, give y an index of two levels: the series, and the time."
        )
    index = target.index
    if index.dtype.kind in "iu" and index.name is None and not index.is_monotonic_increasing:
        raise ValueError(
            "y's index has numbers out of order, which may be steps or the row labels that a sort "
            "left behind. If they are steps, call sort_index(); if not, reset_index(drop=True)."
        )
    table = _in_order(target, "y")
    if known is not None and (last := table.last_valid_index()) is not None:
        table = table.loc[:last]  # the rows after it are the steps to forecast
    inputs = []
    if X is not None:
        others = _observed_inputs(X, target, table.index)
        others = same_columns("X", others, like.inputs) if like else others
        table, inputs = pd.concat([table, others], axis=1), [*others]
    elif like and like.inputs:
        raise ValueError(f"X must have the columns that it had in fit, {like.inputs}; got none.")

    if isinstance(index, pd.DatetimeIndex):
        table, timeline = _on_timeline(table, like.timeline if like else None, until)
        first, stride = 0, 1
    else:
        grid = _even_numbers(table.index, like.stride if like else 0)
        table, timeline = table.reindex(grid), None
        first, stride = grid.start, grid.step
    name = y.name if isinstance(y, pd.Series) else None
    history = History(table.to_numpy(), timeline, first, stride, name, index.name, inputs)
    return history if known is None else with_known(history, known, target.index, like)


def with_known(
    history: History, known: ArrayLike, y_index: pd.Index, like: History | None
) -> History:
    """`known` is matched by its index if that is of y's kind, and otherwise row by row."""
    table = _table(known, "known")
    fitted = like.known if like else None
    if fitted is not None:
        table = same_columns("known", table, [*fitted])
    for name, column in table.items():
        kind = (column.infer_objects() if fitted is None else fitted[name]).dtype.kind
        if kind in "iufb":
            table[name] = _numbers(column, f"The known input {name!r}").to_numpy()[:, 0]
        else:
            table[name] = _labels(column)
    if _has_own_index(known, y_index):
        table = _in_order(table, "known")
        _check_zone("known", table.index, history.timeline)
        n_future = int((table.index > history.index[-1]).sum())
    elif (n_extra := len(table) - len(y_index)) < 0:
        raise ValueError(f"known has {len(table)} rows, and y has {len(y_index)}.")
    else:
        n_future = n_extra + int((y_index > history.index[-1]).sum())
        further = history.index_with(n_future)[len(history) + n_future - n_extra :]
        table = _in_order(table.set_axis(y_index.append(further)), "known")
    # Gaps among the future rows take steps too.
    steps = history.index_with(min(2 * n_future, MOST_KNOWN_STEPS))
    is_future = np.arange(len(steps)) >= len(history)
    is_there = steps.isin(table.index)
    n_steps = len(history) + int(np.argmin(np.r_[is_there[is_future], False]))
    return replace(history, known=table.reindex(steps[:n_steps]).reset_index(drop=True))


def same_columns(role: str, table: pd.DataFrame, fitted: list[object]) -> pd.DataFrame:
    """In the order of the fit, by name if all have names."""
    given = [*table]
    named = all(isinstance(name, str) for name in given + fitted)
    if len(given) != len(fitted) or (named and {*given} != {*fitted}):
        raise ValueError(f"{role} must have the columns that it had in fit, {fitted}; got {given}.")
    return table[fitted] if named else table.set_axis(fitted, axis=1)


def time_index(given: ArrayLike, role: str = "y") -> pd.Index:
    """Each row's timestamp or step number."""
    if not isinstance(given, pd.Series | pd.DataFrame):
        return pd.RangeIndex(np.shape(given)[0])
    index = given.index
    if isinstance(index, pd.PeriodIndex):
        index = index.to_timestamp()
    elif index.inferred_type in ("date", "datetime"):
        index = pd.DatetimeIndex(index)
    if not (isinstance(index, pd.DatetimeIndex) or index.dtype.kind in "iu"):
        raise ValueError(
            f"The index of {role} must hold timestamps or step numbers; got {index.inferred_type} "
            "values. Convert it with pandas.to_datetime, or pass the bare values."
        )
    if index.hasnans:
        raise ValueError(f"{index.isna().sum()} rows of {role} have no timestamp.")
    return index


def _table(given: ArrayLike, role: str) -> pd.DataFrame:
    if np.ndim(given) not in (1, 2) or not np.size(given):
        raise ValueError(f"{role} must have one row for each step; got shape {np.shape(given)}.")
    labelled = isinstance(given, pd.Series | pd.DataFrame)
    table = pd.DataFrame(given if labelled else np.asarray(given))
    if times := [name for name, dtype in table.dtypes.items() if dtype.kind in "Mm"]:
        raise ValueError(f"{role} holds times in column {times[0]!r}. They belong in the index.")
    if table.isin([np.inf, -np.inf]).any(axis=None):
        raise ValueError(f"{role} holds infinite values. Mark a missing value with NaN.")
    return table.set_axis(time_index(given, role))


def _numbers(given: ArrayLike, role: str) -> pd.DataFrame:
    table = _table(given, role)
    try:
        values = table.to_numpy(np.float64, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{role} must hold only numbers: {error}.") from error
    return pd.DataFrame(values, table.index, table.columns)


def _labels(column: pd.Series) -> pd.Series:
    return column.astype(object).map(str, na_action="ignore").astype(object)


def _in_order(table: pd.DataFrame, role: str) -> pd.DataFrame:
    if table.index.is_unique:
        return table.sort_index()
    stamps = table.groupby(level=0)
    clashes = (stamps.nunique() > 1).any(axis=1)
    if clashes.any():
        found = f"{role} has different values at {clashes.sum()} repeated timestamps"
        found += f", first at {clashes.idxmax()}."
        if clashes.sum() > max(1, RARE_REPEATS * len(table)):
            raise ValueError(
                f"{found} If these are several series, name them in a first level of the index, "
                "or with --group."
            )
        warnings.warn(f"{found} They were averaged.", stacklevel=2)
    means = stamps.mean(numeric_only=True)
    if means.shape[1] == table.shape[1]:
        return means
    return means.join(stamps.first().drop(columns=[*means]))[[*table]]


def _has_own_index(given: ArrayLike, y_index: pd.Index) -> bool:
    if not isinstance(given, pd.Series | pd.DataFrame):
        return False
    is_dated = isinstance(time_index(given, "an input"), pd.DatetimeIndex)
    return is_dated == isinstance(y_index, pd.DatetimeIndex)


def _observed_inputs(X: ArrayLike, target: pd.DataFrame, steps: pd.Index) -> pd.DataFrame:
    """X by its own index where that is of the same kind as y's, and otherwise row by row."""
    others = _numbers(X, "X")
    if not _has_own_index(X, target.index):
        if len(others) != len(target):
            raise ValueError(
                f"X has {len(others)} rows, and y has {len(target)}. Pass inputs that are known "
                "in advance as `known`."
            )
        others = others.set_axis(target.index)
    if not (covered := steps.isin(others.index)).all():
        raise ValueError(
            f"X has no row for {(~covered).sum()} of y's steps, first {steps[~covered][0]}. "
            "Give them the same index, with NaN for a missing value."
        )
    last_seen = target.dropna().index.max() if target.notna().any(axis=None) else steps[-1]
    if (n_later := len(others[others.index > last_seen].dropna(how="all"))) > 1:
        warnings.warn(
            f"X has {n_later} rows after the last value of y, and only its past is used. Pass "
            "inputs that are known in advance as `known`, or with --known.",
            stacklevel=2,
        )
    return _in_order(others, "X").reindex(steps)


def _on_timeline(
    table: pd.DataFrame, fitted: Timeline | None, until: pd.Timestamp | None
) -> tuple[pd.DataFrame, Timeline]:
    _check_zone("y", table.index, fitted)
    if fitted and fitted.zone:
        table = table.tz_convert(fitted.zone)
    has_value = table.iloc[:, 0].notna().to_numpy()
    timeline, grid = find_timeline(table.index, has_value, fitted, until)
    if len(closed := table.index[has_value].difference(grid)):
        found = f"{len(closed)} of y's rows lie at times that are usually closed, first {closed[0]}"
        if len(closed) > RARELY_CLOSED * len(table) and fitted:
            raise ValueError(f"{found}. Other opening times need a model of their own.")
        warnings.warn(f"{found}. They were left out.", stacklevel=2)
    return table.reindex(grid), timeline


def _check_zone(role: str, index: pd.Index, timeline: Timeline | None) -> None:
    if timeline and bool(timeline.zone) != (index.tz is not None):
        raise ValueError(f"{role} must have a time zone if, and only if, y had one in fit.")


def _even_numbers(index: pd.Index, fitted_stride: int) -> pd.RangeIndex:
    stride = int(np.gcd.reduce(np.diff(index), initial=fitted_stride)) or 1
    grid = pd.RangeIndex(index[0], index[-1] + 1, stride)
    if len(grid) > SPARSEST_GRID * len(index):
        raise ValueError(
            f"y's index counts {len(grid):,} steps, and only {len(index):,} have a row. If its "
            "rows are consecutive steps, pass the bare values."
        )
    return grid
