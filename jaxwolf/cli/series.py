"""From a table's columns to the series that a forecaster takes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from jaxwolf.cli.console import say_all
from jaxwolf.cli.dataset import find_columns
from jaxwolf.forecasting.forecaster import Source
from jaxwolf.io.encoding import Conventions
from jaxwolf.io.table import Table
from jaxwolf.io.times import read_times


class Roles(NamedTuple):
    """Names of a table's columns."""

    target: str
    time: list[str]
    inputs: list[str]
    known: list[str]
    group: str | None


class Series(NamedTuple):
    y: pd.Series
    X: pd.DataFrame | None
    known: pd.DataFrame | None
    source: Source


def find_roles(
    table: Table,
    target: str,
    time: Sequence[str],
    inputs: Sequence[str],
    known: Sequence[str],
    group: str | None,
) -> Roles:
    lists = [find_columns(table, tuple(names)) for names in (time, inputs, known)]
    roles = Roles(table.find(target), lists[0], lists[1], lists[2], group and table.find(group))
    names = [roles.target, *roles.time, *roles.inputs, *roles.known, *filter(None, [roles.group])]
    if len(set(names)) < len(names):
        raise ValueError("--target, --time, --input, --known and --group need different columns.")
    return roles


def read_series(table: Table, roles: Roles) -> Series:
    numbers = pd.DataFrame({name: table.numbers(name) for name in [roles.target, *roles.inputs]})
    known = pd.DataFrame({name: _numbers_or_labels(table, name) for name in roles.known})
    index = _read_index(table, roles)
    say_all(table.notes)
    return Series(
        y=numbers[roles.target].set_axis(index),
        X=numbers[roles.inputs].set_axis(index) if roles.inputs else None,
        known=known.set_axis(index) if roles.known else None,
        source=Source(roles.time, Conventions.of(table)),
    )


def _numbers_or_labels(table: Table, name: str) -> np.ndarray:
    return np.asarray(table.column(name, "text" if table.kind(name) == "text" else "number"))


def _read_index(table: Table, roles: Roles) -> pd.Index:
    if not roles.time and (dated := [name for name in table.cells if table.kind(name) == "date"]):
        raise ValueError(
            f"{table.source} has dates in {dated[0]!r}. Name their column with --time."
        )
    if not roles.group:
        # An empty row is a missing step, so rows count by their place in the file.
        places = table.row_numbers - table.row_numbers[0] + 1
        return _read_times(table, roles.time) if roles.time else pd.Index(places, int, name="step")
    labels = table.text(roles.group).replace("", np.nan)
    table.require(roles.group, labels, "every row must belong to a series")
    steps = (labels.groupby(labels).cumcount() + 1).rename("step")
    times = _read_times(table, roles.time) if roles.time else steps
    return pd.MultiIndex.from_arrays([labels.rename(roles.group), times])


def _read_times(table: Table, names: list[str]) -> pd.Index:
    times = read_times(table, names)
    if times.dtype.kind == "f":
        if (times % 1).any():
            raise ValueError(
                f"--time needs dates or whole numbers, and {names[0]!r} holds fractions."
            )
        times = times.astype(np.int64)
    return pd.Index(times, name=names[0] if len(names) == 1 else "time")
