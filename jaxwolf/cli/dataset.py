"""From a table and the roles of its columns to a task, with training rows and test rows."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from jaxwolf.cli.splits import hold_out
from jaxwolf.cli.targets import as_array, choose_task, has_targets, target_kind
from jaxwolf.io.encoder import TableEncoder
from jaxwolf.io.features import FEWEST_ROWS, choose_features, repeating_id
from jaxwolf.io.table import Table, list_names, match_name
from jaxwolf.io.table_model import read_columns

NOTABLE_REPEATS = 0.05


class Roles(NamedTuple):
    target: tuple[str, ...]
    task: str | None = None
    drop: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    group: str | None = None
    time: str | None = None
    in_order: bool = False
    test_size: float = 0.2
    seed: int = 0

    @property
    def is_ordered(self) -> bool:
        return self.in_order or self.time is not None


class Rows(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    groups: np.ndarray | None = None

    def take(self, rows: np.ndarray) -> "Rows":
        return Rows(self.X[rows], self.y[rows], None if self.groups is None else self.groups[rows])


@dataclass
class Dataset:
    """`whole` is every usable row, encoded by all of them. With a test file it is `train`."""

    table: Table
    roles: Roles
    task: str
    targets: list[str]
    encoder: TableEncoder
    train: Rows
    test: Rows
    whole_encoder: TableEncoder
    whole: Rows
    notes: list[str]


def prepare(table: Table, roles: Roles, test_table: Table | None = None) -> Dataset:
    if roles.group and roles.is_ordered:
        raise ValueError("Give --group or a time order, not both: each decides the splits.")
    targets = find_columns(table, roles.target)
    group, time = (name and table.find(name) for name in (roles.group, roles.time))
    if clash := {group, time} & {*targets}:
        raise ValueError(f"{list_names(clash)} cannot be the target and also split the rows.")
    notes = list(table.notes)
    keep, categorical = (find_columns(table, names) for names in (roles.keep, roles.categorical))
    kinds = {name: target_kind(table, name, roles.task, categorical) for name in targets}
    answers = pd.DataFrame({name: table.column(name, kinds[name]) for name in targets})
    usable = np.flatnonzero(has_targets(table, answers, notes))
    table, answers = table.take(usable), answers.iloc[usable]
    if len(table) < FEWEST_ROWS:
        raise ValueError(f"{table.source} has {len(table)} usable rows; fit needs {FEWEST_ROWS}.")

    # A time that is a plain number holds only a trend, which a kernel cannot continue.
    unused = [*targets, *find_columns(table, roles.drop), *filter(None, [group])]
    unused += [time] if time and table.kind(time) != "date" else []
    features, left_out = choose_features(table, unused, keep, categorical)
    task = choose_task(answers, roles.task, notes)
    y = as_array(answers, task)
    groups = pd.factorize(_complete(table, group, "text"))[0] if group else None
    if not (group or roles.is_ordered) and (name := repeating_id(table, [*unused, *features])):
        codes = pd.factorize(table.labels(name))[0]
        groups = np.where(codes < 0, -1 - np.arange(len(y)), codes)  # a row without one is alone
        left_out.append(f"Rows with one {name!r} stay together in every split; --drop ignores it.")
    places = np.arange(len(y))
    times = read_times(table, time).to_numpy() if time else places if roles.in_order else None

    order = places if times is None else np.argsort(times, kind="stable")
    train, test = order, order[:0]
    if test_table is None:
        classes = y if task == "classification" else None
        train, test = hold_out(order, roles.test_size, roles.seed, classes, groups, times)
    encoder = TableEncoder().fit(features.iloc[train], date_trends=not roles.is_ordered)
    rows = Rows(encoder.transform(features), y, groups)
    whole = training = rows.take(train)
    whole_encoder = encoder
    if test_table is None:
        whole_encoder = TableEncoder().fit(features, date_trends=not roles.is_ordered)
        whole = rows._replace(X=whole_encoder.transform(features)).take(order)
    notes += left_out + whole_encoder.describe(features) + encoder.describe_gaps(features)
    if test_table is None:
        testing = rows.take(test)
    else:
        testing = _read_test(test_table, [*table.cells], kinds, encoder, training, notes)
    notes += _describe_repeats(training, testing)
    return Dataset(
        table, roles, task, targets, encoder, training, testing, whole_encoder, whole, notes
    )


def find_columns(table: Table, wanted: Iterable[str]) -> list[str]:
    """Each entry is one column, or several with commas between them."""
    lists = ([text] if match_name(text, table.cells) else text.split(",") for text in wanted)
    return list(dict.fromkeys(table.find(name.strip()) for names in lists for name in names))


def read_times(table: Table, name: str) -> pd.Series:
    """A time column: dates, or numbers such as years or steps."""
    if (kind := table.kind(name)) == "text":
        raise ValueError(
            f"--time needs dates or numbers, and {name!r} holds text such as "
            f"{table.cells[name][0].as_py()!r}. Write dates as 2024-01-31 or 2024-01-31 13:00."
        )
    return _complete(table, name, kind)


def _complete(table: Table, name: str, kind: str) -> pd.Series:
    return table.require(name, table.column(name, kind), "every row needs it")


def _read_test(
    table: Table,
    layout: list[str],
    kinds: dict[str, str],
    encoder: TableEncoder,
    train: Rows,
    notes: list[str],
) -> Rows:
    frame = read_columns(table, encoder.kinds | kinds, [layout])
    frame = frame[has_targets(table, frame[[*kinds]], notes)]
    notes += [f"{table.source}: {note}" for note in table.notes + encoder.describe_gaps(frame)]
    y = as_array(frame[[*kinds]], "regression" if train.y.dtype.kind == "f" else "classification")
    if train.y.dtype.kind == "U":
        classes = set(train.y)
        y = np.array([match_name(label, classes) or label for label in y.astype(str)])
    return Rows(encoder.transform(frame), y)


def _describe_repeats(train: Rows, test: Rows) -> list[str]:
    seen, tested = (
        pd.util.hash_pandas_object(pd.concat(map(pd.DataFrame, rows[:2]), axis=1), index=False)
        for rows in (train, test)
    )
    if (share := tested.isin(seen).mean()) < NOTABLE_REPEATS:
        return []
    return [f"{share:.0%} of the test rows repeat a training row; copies flatter the metrics."]
