"""From a table and the roles of its columns to a task, with training rows and test rows."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from jaxwolf.cli.splits import hold_out
from jaxwolf.io.encoder import TableEncoder
from jaxwolf.io.features import choose_features
from jaxwolf.io.table import Table, list_names, match_name
from jaxwolf.io.table_model import read_columns

FEWEST_ROWS = 10
MOST_CODES = 10
NOTABLE_REPEATS = 0.05
CLASS_NAME = re.compile(r"(?i)(^|[ _])(class|label|category|type)(e?s)?$|类别|類別|类型|标签")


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
    """`whole` is every usable row of the table. With a test file it is `train` itself."""

    table: Table
    roles: Roles
    task: str
    targets: list[str]
    encoder: TableEncoder
    whole: Rows
    train: Rows
    test: Rows
    notes: list[str]


def prepare(table: Table, roles: Roles, test_table: Table | None = None) -> Dataset:
    if roles.group and roles.is_ordered:
        raise ValueError("Give --group or a time order, not both: each decides the splits.")
    targets = find_columns(table, roles.target)
    group, time = (name and table.find(name) for name in (roles.group, roles.time))
    if clash := {group, time} & {*targets}:
        raise ValueError(f"{list_names(clash)} cannot be the target and also split the rows.")
    notes = list(table.notes)
    kinds = {name: _target_kind(table, name, roles) for name in targets}
    answers = pd.DataFrame({name: table.column(name, kinds[name]) for name in targets})
    usable = np.flatnonzero(_has_targets(table, answers, notes))
    table, answers = table.take(usable), answers.iloc[usable]
    if len(table) < FEWEST_ROWS:
        raise ValueError(f"{table.source} has {len(table)} usable rows; fit needs {FEWEST_ROWS}.")

    # A time that is a plain number holds only a trend, which a kernel cannot continue.
    unused = [*targets, *find_columns(table, roles.drop), *filter(None, [group])]
    unused += [time] if time and table.kind(time) != "date" else []
    forced = (find_columns(table, names) for names in (roles.keep, roles.categorical))
    features, left_out = choose_features(table, unused, *forced)
    task = _choose_task(answers, roles.task, notes)
    y = _as_array(answers, task)
    groups = pd.factorize(_complete(table, group, "text"))[0] if group else None
    places = np.arange(len(y))
    times = read_times(table, time).to_numpy() if time else places if roles.in_order else None

    order = places if times is None else np.argsort(times, kind="stable")
    train, test = order, order[:0]
    if test_table is None:
        classes = y if task == "classification" else None
        train, test = hold_out(order, roles.test_size, roles.seed, classes, groups, times)
    encoder = TableEncoder().fit(features.iloc[train], date_trends=not roles.is_ordered)
    notes += left_out + encoder.describe(features) + encoder.describe_gaps(features)
    rows = Rows(encoder.transform(features), y, groups)
    if test_table is None:
        whole, training, testing = rows.take(order), rows.take(train), rows.take(test)
    else:
        whole = training = rows.take(order)
        testing = _read_test(test_table, [*table.cells], kinds, encoder, training, notes)
    notes += _describe_repeats(training, testing)
    return Dataset(table, roles, task, targets, encoder, whole, training, testing, notes)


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


def _target_kind(table: Table, name: str, roles: Roles) -> str:
    if name in find_columns(table, roles.categorical):
        return "text"
    if (kind := table.kind(name)) == "date":
        raise ValueError(f"The target {name!r} holds dates; it must hold numbers or class labels.")
    return "number" if roles.task == "regression" else kind


def _has_targets(table: Table, answers: pd.DataFrame, notes: list[str]) -> np.ndarray:
    lacking = answers.isna().any(axis=1).to_numpy()
    if lacking.all():
        raise ValueError(f"{table.source} has no row with a value for {list_names(answers)}.")
    if count := int(lacking.sum()):
        notes.append(f"Left out {count} row{'s' * (count > 1)} of {table.source} without a target.")
    return ~lacking


def _choose_task(answers: pd.DataFrame, asked: str | None, notes: list[str]) -> str:
    is_text = any(column.dtype.kind != "f" for _, column in answers.items())
    if answers.shape[1] > 1:
        if is_text or asked == "classification":
            raise ValueError("Several targets must all be numbers. Fit classes one at a time.")
        notes.append(f"Task: regression of {list_names(answers)}.")
        return "regression"
    name, column = next(answers.items())
    values = np.sort(column.unique().tolist())
    is_whole = not is_text and not (values % 1).any()
    if asked or is_text:
        task = asked or "classification"
    else:
        are_codes = len(values) == 2 or (values[0] in (-1, 0, 1) and values[-1] <= MOST_CODES)
        is_named = CLASS_NAME.search(name) and len(values) * 5 <= len(column)
        are_classes = is_whole and len(values) > 1 and (are_codes or is_named)
        task = "classification" if are_classes else "regression"
    if task == "regression":
        has_doubt = is_whole and len(values) <= 2 * MOST_CODES and not asked
        hint = f"; --task classification takes its {len(values)} values as classes" * has_doubt
        notes.append(f"Task: regression of {name!r}{hint}.")
        return task
    if len(values) < 2 or len(values) > len(column) / 2:
        raise ValueError(
            f"The target {name!r} has {len(values)} different values in {len(column)} rows "
            f"({list_names(values, 3)}). Classes must be at least two, and must repeat."
        )
    hint = "; --task regression takes them as quantities" * (not asked and not is_text)
    labels = list_names(values.astype(int) if is_whole else values)
    notes.append(f"Task: classification of {name!r} into {len(values)} classes ({labels}){hint}.")
    return task


def _as_array(answers: pd.DataFrame, task: str) -> np.ndarray:
    if answers.shape[1] > 1:
        return answers.to_numpy()
    y = np.array(answers.iloc[:, 0].tolist())
    if task == "classification" and y.dtype.kind == "f":
        return y.astype(str) if (y % 1).any() else y.astype(int)
    return y


def _read_test(
    table: Table,
    layout: list[str],
    kinds: dict[str, str],
    encoder: TableEncoder,
    train: Rows,
    notes: list[str],
) -> Rows:
    frame = read_columns(table, encoder.kinds | kinds, [layout])
    frame = frame[_has_targets(table, frame[[*kinds]], notes)]
    notes += [f"{table.source}: {note}" for note in table.notes + encoder.describe_gaps(frame)]
    y = _as_array(frame[[*kinds]], "regression" if train.y.dtype.kind == "f" else "classification")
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
