"""What `jaxwolf fit` saves: an estimator with the encoding of its table."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from jaxwolf.io.cells import ReadOptions
from jaxwolf.io.encoder import TableEncoder
from jaxwolf.io.markers import Markers
from jaxwolf.io.names import list_names, match_name
from jaxwolf.io.table import Table


@dataclass(frozen=True)
class Conventions:
    """How a training table was written, which holds for its later rows too."""

    missing: tuple[str, ...] = ()
    decimal_commas: bool = False
    real: tuple[float, ...] = ()
    time_format: str | None = None
    markers: dict[str, Markers] = field(default_factory=dict)

    @classmethod
    def of(cls, table: Table) -> "Conventions":
        options = table.options
        return cls(
            options.missing,
            table.has_decimal_commas,
            options.real,
            options.time_format,
            table.markers,
        )

    def apply(self, table: Table) -> Table:
        options = replace(
            table.options,
            missing=(*table.options.missing, *self.missing),
            real=(*table.options.real, *self.real),
            time_format=table.options.time_format or self.time_format,
        )
        return replace(
            table, options=options, doubts_points=self.decimal_commas, markers=dict(self.markers)
        )


@dataclass(eq=False, repr=False)
class TableModel:
    """Predicts from a DataFrame with the columns of the training table, in any order.

    Attributes
    ----------
    encoder : turns the columns into the estimator's features
    estimator : the fitted LSSVR or LSSVC
    targets, columns : the names of the targets, and of all columns of the training table
    conventions : how that table wrote numbers, times and missing cells
    """

    encoder: TableEncoder
    estimator: Any
    targets: list[str]
    columns: list[str]
    conventions: Conventions

    @property
    def classes_(self) -> np.ndarray:
        return self.estimator.classes_

    def reading(self, options: ReadOptions) -> ReadOptions:
        """For a file of new rows."""
        labels = (label for plan in self.encoder.plans.values() for label in plan.get("labels", ()))
        missing = (*options.missing, *self.conventions.missing)
        return replace(options, labels=frozenset(labels), missing=missing)

    def read_features(self, data: pd.DataFrame | Table) -> pd.DataFrame:
        table = data if isinstance(data, Table) else Table.from_frame(pd.DataFrame(data))
        table = self.conventions.apply(table)
        without_targets = [name for name in self.columns if name not in self.targets]
        return read_columns(table, self.encoder.kinds, [self.columns, without_targets])

    def encode(self, data: pd.DataFrame | Table) -> np.ndarray:
        return self.encoder.transform(self.read_features(data))

    def predict(self, data: pd.DataFrame | Table) -> np.ndarray:
        return self.estimator.predict(self.encode(data))

    def predict_interval(self, data: pd.DataFrame | Table, coverage: float = 0.9) -> np.ndarray:
        return self.estimator.predict_interval(self.encode(data), coverage)

    def predict_proba(self, data: pd.DataFrame | Table) -> np.ndarray:
        return self.estimator.predict_proba(self.encode(data))


def read_columns(table: Table, kinds: dict[str, str], layouts: list[list[str]]) -> pd.DataFrame:
    """The wanted columns, by name. A table without a header must be as wide as a known layout."""
    if table.is_sparse:
        table = replace(
            table, cells=dict.fromkeys(kinds, pa.array(np.zeros(len(table)))) | table.cells
        )
    if table.has_header:
        # A column that exactly names one wanted column never stands in for another, as t for T.
        spare = [name for name in table.cells if name not in kinds]
        found = {name: name if name in table.cells else match_name(name, spare) for name in kinds}
    else:
        layouts = [*layouts, list(kinds)]
        layout = next((each for each in layouts if len(each) == len(table.cells)), None)
        if layout is None:
            widths = " or ".join(map(str, sorted({len(each) for each in layouts})))
            raise ValueError(
                f"{table.source} has no header and {len(table.cells)} columns; to be matched by "
                f"position it needs {widths}. Or add a header with {list_names(kinds)}."
            )
        table.notes.append("Matched the columns by position, in the order of the training table.")
        found = dict(zip(layout, table.cells, strict=True))
    if lacking := [name for name in kinds if found[name] is None]:
        raise ValueError(
            f"{table.source} lacks the column{'s' * (len(lacking) > 1)} {list_names(lacking)}, "
            f"which the model needs. It has {list_names(table.cells)}."
        )
    # What is a marker was settled in training, so that no row depends on the rows beside it.
    markers = {str(found[name]): table.markers.get(name, Markers()) for name in kinds}
    table = replace(table, markers=markers)
    columns = {name: table.column(str(found[name]), kinds[name]) for name in kinds}
    return pd.DataFrame(columns, copy=False)
