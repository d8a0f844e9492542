"""Reads one series or many, and joins new rows to the history that a forecaster has stored."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from jaxwolf.forecasting.history import History, Panel, longest
from jaxwolf.forecasting.series import read_history, time_index, with_known


def read_panel(
    y: ArrayLike, X: ArrayLike | None, known: ArrayLike | None, fitted: Panel | None = None
) -> Panel:
    """All series take the step and the closures of the longest, or those of the fit."""
    like = longest(fitted) if fitted else None
    parts = _by_series(y, "y")
    if fitted and (None in fitted) != (None in parts):
        levels = "one level" if None in fitted else "two levels: the series, and the time"
        raise ValueError(f"As in fit, the index of y must have {levels}.")
    own_X = _by_series(X, "X")
    own_known = _by_series(known, "known")
    panel: Panel = {}
    for label in sorted(parts, key=lambda label: -np.size(parts[label])):
        with naming(label):
            inputs = _of_series(own_X, label, "X"), _of_series(own_known, label, "known")
            panel[label] = read_history(parts[label], *inputs, like)
        like = like or panel[label]
    return {label: panel[label] for label in parts}


def with_future(stored: Panel, known: ArrayLike) -> Panel:
    """The stored series, with new known inputs in place of those that they had."""
    parts = _by_series(known, "known")
    panel = {}
    for label, history in stored.items():
        with naming(label):
            given = _of_series(parts, label, "known")
            assert given is not None and history.known is not None
            index = time_index(given, "known")
            if index.equals(pd.RangeIndex(len(index))) and len(index) < len(history):
                future = history.index_with(len(index))[len(history) :]  # bare rows, after y
                given = pd.DataFrame(given).set_axis(future)
            new = with_known(history, given, history.index, history).known
            assert new is not None
            panel[label] = replace(history, known=new.combine_first(history.known)[[*new]])
    return panel


def continued(stored: History, new: History, window: int, longest_gap: int) -> History:
    """`new`, after the stored steps before it if it continues them."""
    place = _place_after(stored, new, window, longest_gap)
    if place is None:
        return new
    values = np.full((place + len(new), stored.values.shape[1]), np.nan)
    values[: min(place, len(stored))] = stored.values[:place]
    values[place:] = new.values
    known = stored.known
    if known is not None:
        if new.known is not None:
            known = new.known.set_axis(new.known.index + place).combine_first(known)[[*known]]
        known = known.reindex(range(max(known.index[-1] + 1, len(values))))
    timeline = stored.timeline
    if timeline:
        timeline = timeline.ending_at(stored.index_with(len(values))[len(values) - 1])
    return replace(stored, values=values, timeline=timeline, known=known)


def row_times(y: ArrayLike) -> pd.Index:
    """The timestamp or step number of every row of y."""
    first, *others = (time_index(part) for part in _by_series(y, "y").values() if part is not None)
    return first.append(others) if others else first


def series_name(y: ArrayLike) -> Hashable:
    """The name of the index's level that holds the labels of the series."""
    if isinstance(y, pd.Series | pd.DataFrame) and y.index.nlevels == 2:
        return y.index.names[_series_level(y.index)]
    return None


@contextmanager
def naming(label: Hashable) -> Iterator[None]:
    """Says which series an error is about."""
    try:
        yield
    except ValueError as error:
        if label is None:
            raise
        raise ValueError(f"In the series {label!r}: {error}") from error


def _place_after(stored: History, new: History, window: int, longest_gap: int) -> int | None:
    """The stored series' step at which `new` begins, or None if it stands alone."""
    if not new.timeline and new.first_number == 0:  # bare values, which say nothing of their time
        return len(stored) if len(new) < window else None
    if bool(stored.timeline) != bool(new.timeline) or stored.stride != new.stride:
        return None
    place = int(stored.index_with(longest_gap + 1).get_indexer(new.index[:1])[0])
    if place < 0:
        return None
    old = stored.y[place : place + len(new)]
    pairs = np.c_[old, new.y[: len(old)]]
    pairs = pairs[~np.isnan(pairs).any(axis=1)]
    # A few values may have been revised. If most differ, this is another series.
    is_revision = len(new) < window or 2 * np.isclose(*pairs.T).sum() >= len(pairs)
    return place if is_revision else None


def _by_series(given: ArrayLike | None, role: str) -> dict[Hashable, ArrayLike | None]:
    if not (isinstance(given, pd.Series | pd.DataFrame) and given.index.nlevels > 1):
        return {None: given}
    if given.index.nlevels > 2:
        raise ValueError(f"The index of {role} may have two levels: the series, and the time.")
    if _series_level(given.index):
        given = given.swaplevel()
    if n_unnamed := given.index.get_level_values(0).isna().sum():
        raise ValueError(f"{n_unnamed} rows of {role} belong to no series.")
    return {label: rows.droplevel(0) for label, rows in given.groupby(level=0, sort=False)}


def _series_level(index: pd.MultiIndex) -> int:
    """The first, unless only that one can be a time."""
    first, second = (level.dtype.kind for level in index.levels)
    return int((first == "M" and second != "M") or (first in "iu" and second not in "Miu"))


def _of_series(
    parts: dict[Hashable, ArrayLike | None], label: Hashable, role: str
) -> ArrayLike | None:
    """An input with one level, such as the weather, serves every series."""
    if None in parts:
        return parts[None]
    if label not in parts:
        raise ValueError(f"{role} has no rows for this series, or y's index has no level for it.")
    return parts[label]
