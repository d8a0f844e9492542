"""From a table and the roles of its columns to a task, with training rows and test rows."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from jaxwolf.cli.splits import errors_run_in_time, hold_out
from jaxwolf.cli.targets import as_array, choose_task, has_targets, target_kind
from jaxwolf.fitting.copies import find_copies
from jaxwolf.fitting.gross import are_gross, describe_gross, gross_targets
from jaxwolf.io.encoder import TableEncoder
from jaxwolf.io.encoding import Conventions, Encoding, read_columns
from jaxwolf.io.features import FEWEST_ROWS, choose_features, repeating_id
from jaxwolf.io.names import list_names, list_rows, match_name
from jaxwolf.io.table import Table
from jaxwolf.io.times import read_times

NOTABLE_REPEATS = 0.05
MOST_UNDATED = 0.2  # of the rows, for a column to give their order


class Roles(NamedTuple):
    target: tuple[str, ...]
    task: str | None = None
    drop: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    group: str | None = None
    time: tuple[str, ...] = ()
    in_order: bool = False
    shuffle: bool = False
    test_size: float = 0.2
    seed: int = 0

    @property
    def is_ordered(self) -> bool:
        return self.in_order or bool(self.time)


class Rows(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    groups: np.ndarray | None = None

    def take(self, rows: np.ndarray) -> "Rows":
        if np.array_equal(rows, np.arange(len(self.y))):
            return self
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
    features: pd.DataFrame  # the rows of `whole`, before they are encoded
    notes: list[str]

    def encoding(self, encoder: TableEncoder) -> Encoding:
        return Encoding(encoder, [*self.table.cells], self.targets, Conventions.of(self.table))


class _Examples(NamedTuple):
    """The rows that have a target, with each column read as its kind."""

    table: Table
    features: pd.DataFrame
    y: np.ndarray
    task: str
    target_kinds: dict[str, str]
    unused: list[str]  # the columns that have another role

    @property
    def Y(self) -> np.ndarray:
        if self.task == "regression":
            return self.y.reshape(len(self.y), -1)
        return pd.get_dummies(self.y).to_numpy(float)

    def take(self, rows: np.ndarray) -> "_Examples":
        features = self.features.iloc[rows].reset_index(drop=True)
        return self._replace(table=self.table.take(rows), features=features, y=self.y[rows])


def prepare(table: Table, roles: Roles, test_table: Table | None = None) -> Dataset:
    if roles.group and roles.is_ordered:
        raise ValueError("Give --group or a time order, not both: each decides the splits.")
    if roles.shuffle and roles.is_ordered:
        raise ValueError("Give --shuffle or a time order, not both.")
    notes = list(table.notes)
    table = replace(table, notes=notes, markers={})
    examples = _without_gross_targets(_read_examples(table, roles, notes), notes)
    table, features, y, task, target_kinds, _ = examples
    groups = _find_groups(examples, roles, notes)
    times = _given_times(table, roles)
    may_shuffle = groups is None and times is None
    if may_shuffle and not roles.shuffle and (name := _running_date(features, examples.Y)):
        roles = roles._replace(time=(name,))
        times = features[name].to_numpy()
        notes.append(
            f"The errors run in time, so the rows are tuned and tested in the order of {name!r}; "
            "--shuffle splits them at random."
        )

    def encoded_by(rows: np.ndarray) -> tuple[TableEncoder, Rows]:
        encoder = TableEncoder().fit(features.iloc[rows], date_trends=times is None)
        return encoder, Rows(encoder.transform(features), y, groups)

    order = np.arange(len(y)) if times is None else _in_time_order(times)
    whole_encoder, everything = encoded_by(order)
    whole = everything.take(order)
    notes += whole_encoder.describe(features)
    if test_table is None:
        is_random = groups is None and times is None
        originals = _find_originals(everything.X, examples.Y, notes) if is_random else None
        classes = y if task == "classification" else None
        sides = hold_out(order, roles.test_size, roles.seed, classes, groups, times, originals)
        encoder, everything = encoded_by(sides[0])
        train, test = map(everything.take, sides)
    else:
        encoder, train = whole_encoder, whole
        test_table = Conventions.of(table).apply(test_table)
        test = _read_test(test_table, [*table.cells], target_kinds, encoder, train, notes)
    notes += encoder.describe_gaps(features) + _describe_repeats(train, test)
    targets = [*target_kinds]
    raw = features if times is None else features.iloc[order]
    return Dataset(
        table, roles, task, targets, encoder, train, test, whole_encoder, whole, raw, notes
    )


def _read_examples(table: Table, roles: Roles, notes: list[str]) -> _Examples:
    targets = find_columns(table, roles.target)
    group = roles.group and table.find(roles.group)
    time = find_columns(table, roles.time)
    if clash := {group, *time} & {*targets}:
        raise ValueError(f"{list_names(clash)} cannot be the target and also split the rows.")
    keep = find_columns(table, roles.keep)
    categorical = find_columns(table, roles.categorical)
    kinds = {name: target_kind(table, name, roles.task, categorical) for name in targets}
    answers = pd.DataFrame({name: table.column(name, kinds[name]) for name in targets})
    usable = np.flatnonzero(has_targets(table, answers, notes))
    table = table.take(usable)
    answers = answers.iloc[usable]
    if len(table) < FEWEST_ROWS:
        raise ValueError(f"{table.source} has {len(table)} usable rows; fit needs {FEWEST_ROWS}.")

    unused = [*targets, *find_columns(table, roles.drop), *filter(None, [group])]
    # A time that is a plain number holds only a trend, which a kernel cannot continue.
    unused += [name for name in time[:1] if table.kind(name) != "date"]
    features, left_out = choose_features(table, unused, keep, categorical)
    task = choose_task(answers, roles.task, notes)
    notes += left_out
    return _Examples(table, features, as_array(answers, task), task, kinds, unused)


def _without_gross_targets(examples: _Examples, notes: list[str]) -> _Examples:
    """The estimator would leave them out too, but among the test rows they would ruin a metric."""
    Y = examples.Y
    if examples.task != "regression" or not any(are_gross(column).any() for column in Y.T):
        return examples
    X = TableEncoder().fit(examples.features).transform(examples.features)
    if not len(gross := gross_targets(X, Y, np.ones(len(Y)))):
        return examples
    notes.append(f"{describe_gross(Y[gross])}: {list_rows(examples.table.row_numbers[gross])}.")
    return examples.take(np.delete(np.arange(len(Y)), gross))


def _find_groups(examples: _Examples, roles: Roles, notes: list[str]) -> np.ndarray | None:
    table = examples.table
    if roles.group:
        column = table.find(roles.group)
        return pd.factorize(table.require(column, table.labels(column), "every row needs it"))[0]
    name = repeating_id(table, [*examples.unused, *examples.features])
    if roles.is_ordered or not name:
        return None
    notes.append(f"Rows with one {name!r} stay together in every split; --drop ignores it.")
    codes = pd.factorize(table.labels(name))[0]
    return np.where(codes < 0, -1 - np.arange(len(table)), codes)  # a row without one is alone


def _given_times(table: Table, roles: Roles) -> np.ndarray | None:
    if roles.time:
        return np.asarray(read_times(table, find_columns(table, roles.time)).values)
    return np.arange(len(table)) if roles.in_order else None


def _find_originals(X: np.ndarray, Y: np.ndarray, notes: list[str]) -> np.ndarray | None:
    originals = find_copies(X, Y)
    if originals is not None:
        n_copies = np.count_nonzero(originals != np.arange(len(X)))
        notes.append(f"{n_copies:,} rows repeat others, and stay with them in every split.")
    return originals


def find_columns(table: Table, wanted: Iterable[str]) -> list[str]:
    """Each entry is one column, or several with commas between them."""
    lists = ([text] if match_name(text, table.cells) else text.split(",") for text in wanted)
    return list(dict.fromkeys(table.find(name.strip()) for names in lists for name in names))


def _running_date(features: pd.DataFrame, Y: np.ndarray) -> str | None:
    """A column of dates along which the errors run, if there is one."""
    for name in features.select_dtypes("datetime"):
        dates = features[name]
        if dates.nunique() < FEWEST_ROWS or dates.isna().mean() > MOST_UNDATED:
            continue
        others = features.select_dtypes(exclude="datetime")
        X = np.ones((len(Y), 1))
        with suppress(ValueError):  # there may be no other feature
            X = TableEncoder().fit(others).transform(others)
        # Rows of one date are not each other's past, so their order in the file must not count.
        shuffled = np.random.default_rng(0).permutation(len(Y))
        order = shuffled[_in_time_order(dates.to_numpy()[shuffled])]
        if errors_run_in_time(X[order], Y[order]):
            return str(name)
    return None


def _in_time_order(times: np.ndarray) -> np.ndarray:
    """Rows without a date go first, so that they are never tested."""
    return np.lexsort((times, ~pd.isna(times)))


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
