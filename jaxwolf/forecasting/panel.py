"""Reads one series, or many that share an index of two levels."""

from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from jaxwolf.forecasting.history import Panel
from jaxwolf.forecasting.series import read_history, time_index

type Parts = dict[Hashable, ArrayLike | None]
TIME_TYPES = ("datetime64", "datetime", "date", "period")


def read_panel(
    y: ArrayLike,
    X: ArrayLike | None,
    known: ArrayLike | None,
    until: pd.Timestamp | None = None,
) -> Panel:
    """All series take the step of the longest, and its closures before `until`."""
    parts = by_series(y, "y")
    own_X = by_series(X, "X")
    own_known = by_series(known, "known")
    panel: Panel = {}
    for label in sorted(parts, key=lambda label: -np.size(parts[label])):  # type: ignore[arg-type]
        with naming(label):
            inputs = of_series(own_X, label, "X"), of_series(own_known, label, "known")
            like = next(iter(panel.values()), None)
            panel[label] = read_history(parts[label], *inputs, like, until)  # type: ignore[arg-type]
    return {label: panel[label] for label in parts}


def row_times(y: ArrayLike) -> pd.Index:
    """The timestamp or step number of every row of y."""
    first, *others = (time_index(part) for part in by_series(y, "y").values() if part is not None)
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


def by_series(given: ArrayLike | None, role: str) -> Parts:
    if isinstance(given, Mapping) and role != "y":
        given = pd.DataFrame(given)
    if not (isinstance(given, pd.Series | pd.DataFrame) and given.index.nlevels > 1):
        return {None: given}
    if given.index.nlevels > 2:
        raise ValueError(f"The index of {role} may have two levels: the series, and the time.")
    table = given.swaplevel() if _series_level(given.index) else given
    if n_unnamed := table.index.get_level_values(0).isna().sum():
        raise ValueError(f"{n_unnamed} rows of {role} belong to no series.")
    return {label: rows.droplevel(0) for label, rows in table.groupby(level=0, sort=False)}


def of_series(parts: Parts, label: Hashable, role: str) -> ArrayLike | None:
    """An input with one level, such as the weather, serves every series."""
    if None in parts:
        return parts[None]
    if label not in parts:
        raise ValueError(f"{role} has no rows for this series, or y's index has no level for it.")
    return parts[label]


def _series_level(index: pd.MultiIndex) -> int:
    """The first, unless it is more like a time than the second is."""
    first, second = (
        2 * (level.inferred_type in TIME_TYPES) + (level.inferred_type == "integer")
        for level in index.levels
    )
    return int(first > second)
