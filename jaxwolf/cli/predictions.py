"""A saved model's answers for a table, as the columns of a CSV file."""

from pathlib import Path
from typing import NamedTuple, cast

import click
import numpy as np
import pandas as pd

from jaxwolf.cli.console import say, say_all
from jaxwolf.fitting.predict import Predictor
from jaxwolf.io.encoding import Encoding, read_columns
from jaxwolf.io.names import list_names, list_rows
from jaxwolf.io.output import as_csv, write_csv
from jaxwolf.io.table import Table
from jaxwolf.runtime.devices import DeviceOption
from jaxwolf.storage import schema
from jaxwolf.storage.fitted import encoding_of, model_of
from jaxwolf.storage.values import from_value


class Saved(NamedTuple):
    """What prediction needs of a model file. An estimator would wait for scikit-learn."""

    predictor: Predictor
    encoding: Encoding | None
    feature_names: list[str] | None
    classes: np.ndarray | None


def open_saved(record: schema.Estimator | schema.Forecaster) -> Saved | None:
    """None for a forecaster."""
    if isinstance(record, schema.Forecaster):
        return None
    device = cast(DeviceOption, from_value(record.options["device"]))
    return Saved(
        predictor=Predictor(model_of(record, None), device),
        encoding=encoding_of(record.table) if record.table else None,
        feature_names=record.feature_names,
        classes=cast(np.ndarray | None, from_value(record.classes)),
    )


def predict_table(
    saved: Saved, table: Table, interval: float | None, probabilities: bool, with_input: bool
) -> pd.DataFrame:
    predictor, encoding, _, classes = saved
    if interval and classes is not None:
        raise ValueError("--interval is for regression. For classes, use --probabilities.")
    if probabilities and classes is None:
        raise ValueError("--probabilities is for classes. For a regression, use --interval 0.9.")
    X, sources = _encoded(encoding, table) if encoding else _bare_features(saved, table)
    say_all(table.notes)
    if gaps := int((np.diff(table.row_numbers) - 1).sum()):
        say(f"Passed over {gaps} empty row{'s' * (gaps > 1)} inside the table.")
    say_all(_describe_far_rows(predictor.model.are_far_out(X), sources, table))

    if classes is None:
        columns = _regression_columns(predictor, X, encoding.targets if encoding else [], interval)
    else:
        columns = {"prediction": classes[predictor.class_numbers(X)]}
        if probabilities:
            headings = (f"probability_{label}" for label in classes)
            columns |= zip(headings, np.exp(predictor.log_probabilities(X)).T, strict=True)
    copied = table.cells if with_input else ()
    inputs = {name + " (input)" * (name in columns): table.text(name) for name in copied}
    return pd.DataFrame(inputs | columns)


def deliver(result: pd.DataFrame, out: Path | None) -> None:
    if out:
        write_csv(result, out)
        say(f"Wrote {len(result):,} row{'s' * (len(result) > 1)} to {out}.")
    else:
        click.echo(as_csv(result).encode(), nl=False)


def _regression_columns(
    predictor: Predictor, X: np.ndarray, targets: list[str], coverage: float | None
) -> dict[str, np.ndarray]:
    means = predictor.means(X).T
    names = targets or range(1, len(means) + 1)
    endings = [f"_{name}" for name in names] if len(means) > 1 else [""]
    columns = {f"prediction{end}": own for end, own in zip(endings, means, strict=True)}
    if coverage:
        for end, bounds in zip(endings, predictor.bounds(X, coverage).swapaxes(0, 1), strict=True):
            columns[f"lower{end}"], columns[f"upper{end}"] = bounds.T
    return columns


def _describe_far_rows(are_far: np.ndarray, names: list[str], table: Table) -> list[str]:
    rows = table.row_numbers[are_far.any(axis=1)]
    if not len(rows):
        return []
    columns = dict.fromkeys(np.array(names)[are_far.any(axis=0)].tolist())
    counted = "1 row lies" if len(rows) == 1 else f"{len(rows):,} rows lie"
    return [
        f"{counted} far outside the training range of {list_names(columns)}, where predictions "
        f"are unreliable: {list_rows(rows)}."
    ]


def _encoded(encoding: Encoding, table: Table) -> tuple[np.ndarray, list[str]]:
    """The features, and the column that each comes from."""
    features = encoding.read_features(table)
    table.notes += encoding.encoder.describe_gaps(features)
    return encoding.encoder.transform(features), encoding.encoder.sources


def _bare_features(saved: Saved, table: Table) -> tuple[np.ndarray, list[str]]:
    """For a model that was fitted in Python on numbers alone."""
    model = saved.predictor.model
    if not saved.feature_names and len(table.cells) != model.n_features:
        raise ValueError(
            f"The model was fitted on {model.n_features} columns without names, so "
            f"{table.source} needs just those, in the same order; it has {len(table.cells)}."
        )
    names = saved.feature_names or [*table.cells]
    frame = read_columns(table, dict.fromkeys(names, "number"), [])
    if model.medians is None:
        for name, column in frame.items():
            table.require(name, column, "this model is too old to fill it")
    elif n_missing := int(frame.isna().sum().sum()):
        table.notes.append(
            f"Filled {n_missing:,} missing cell{'s' * (n_missing > 1)} from the training rows."
        )
        frame = frame.fillna(dict(zip(names, model.medians, strict=True)))
    return frame.to_numpy(), names
