"""A saved model's answers for a table, as the columns of a CSV file."""

from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd
from sklearn.base import is_classifier

from jaxwolf.cli.console import say, say_all
from jaxwolf.io.names import list_names, list_rows
from jaxwolf.io.output import as_csv, write_csv
from jaxwolf.io.table import Table
from jaxwolf.io.table_model import TableModel, read_columns


def predict_table(
    model: Any, table: Table, interval: float | None, probabilities: bool, with_input: bool
) -> pd.DataFrame:
    estimator = model.estimator if isinstance(model, TableModel) else model
    if hasattr(estimator, "horizon") or not hasattr(estimator, "n_features_in_"):
        raise ValueError(
            f"This model is a {type(estimator).__name__}, which does not predict rows of a table. "
            "Use it from Python, with jaxwolf.load."
        )
    if interval and is_classifier(estimator):
        raise ValueError("--interval is for regression. For classes, use --probabilities.")
    if probabilities and not is_classifier(estimator):
        raise ValueError("--probabilities is for classes. For a regression, use --interval 0.9.")
    X = _encoded(model, table) if isinstance(model, TableModel) else _bare_features(model, table)
    say_all(table.notes)
    if gaps := int((np.diff(table.row_numbers) - 1).sum()):
        say(f"Passed over {gaps} empty row{'s' * (gaps > 1)} inside the table.")
    names = (
        model.encoder.sources
        if isinstance(model, TableModel)
        else [*getattr(X, "columns", table.cells)]
    )
    say_all(_describe_far_rows(estimator._model.are_far_out(np.asarray(X)), names, table))

    predicted = estimator.predict(X).reshape(len(table), -1)
    targets = getattr(model, "targets", range(1, predicted.shape[1] + 1))
    endings = [f"_{target}" for target in targets] if len(targets) > 1 else [""]
    columns = {f"prediction{end}": predicted[:, j] for j, end in enumerate(endings)}
    if interval:
        limits = estimator.predict_interval(X, interval).reshape(len(table), len(endings), 2)
        for j, end in enumerate(endings):
            columns[f"lower{end}"], columns[f"upper{end}"] = limits[:, j].T
    if probabilities:
        headings = (f"probability_{label}" for label in estimator.classes_)
        columns |= zip(headings, estimator.predict_proba(X).T, strict=True)
    copied = table.cells if with_input else ()
    inputs = {name + " (input)" * (name in columns): table.text(name) for name in copied}
    return pd.DataFrame(inputs | columns)


def deliver(result: pd.DataFrame, out: Path | None) -> None:
    if out:
        write_csv(result, out)
        say(f"Wrote {len(result):,} row{'s' * (len(result) > 1)} to {out}.")
    else:
        click.echo(as_csv(result).encode(), nl=False)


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


def _encoded(model: TableModel, table: Table) -> np.ndarray:
    features = model.read_features(table)
    table.notes += model.encoder.describe_gaps(features)
    return model.encoder.transform(features)


def _bare_features(estimator: Any, table: Table) -> pd.DataFrame | np.ndarray:
    """For an estimator saved from Python, which carries no encoding."""
    has_names = hasattr(estimator, "feature_names_in_")
    if not has_names and len(table.cells) != estimator.n_features_in_:
        raise ValueError(
            f"The model was fitted on {estimator.n_features_in_} columns without names, so "
            f"{table.source} needs just those, in the same order; it has {len(table.cells)}."
        )
    names = estimator.feature_names_in_ if has_names else table.cells
    frame = read_columns(table, dict.fromkeys(names, "number"), [])
    for name, column in frame.items():
        table.require(name, column, "a model saved from Python cannot fill it")
    return frame if has_names else frame.to_numpy()
