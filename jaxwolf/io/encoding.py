"""What a model remembers of its training table, to read new rows in the same way."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from jaxwolf.io.cells import ReadOptions
from jaxwolf.io.encoder import TableEncoder
from jaxwolf.io.features import refuse_figures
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
class Encoding:
    """From a table with the columns of the training table, in any order, to features."""

    encoder: TableEncoder
    columns: list[str]  # of the training table
    targets: list[str] = field(default_factory=list)  # among them
    conventions: Conventions = field(default_factory=Conventions)

    @classmethod
    def learn(cls, frame: pd.DataFrame, date_trends: bool) -> "Encoding":
        table = Table.from_frame(frame.reset_index(drop=True))
        dtypes = zip(table.cells, frame.dtypes, strict=True)
        table.nominal = frozenset(name for name, dtype in dtypes if dtype == "category")
        kinds = {name: table.kind(name) for name in table.cells}
        encoder = TableEncoder().fit(read_columns(table, kinds, []), date_trends)
        for name in kinds.keys() - encoder.kinds.keys():
            if kinds[name] == "text" and len(table.sample(name).unique()) > 1:
                refuse_figures(table, name)
        return cls(encoder, [*table.cells])

    @property
    def inputs(self) -> list[str]:
        return [name for name in self.columns if name not in self.targets]

    def reading(self, options: ReadOptions) -> ReadOptions:
        """For a file of new rows."""
        labels = (label for plan in self.encoder.plans.values() for label in plan.get("labels", ()))
        missing = (*options.missing, *self.conventions.missing)
        return replace(options, labels=frozenset(map(str.lower, labels)), missing=missing)

    def read_features(self, data: pd.DataFrame | Table) -> pd.DataFrame:
        if isinstance(data, pd.DataFrame) and not self.targets:  # only a file's index is a column
            data = data.reset_index(drop=True)
        table = data if isinstance(data, Table) else Table.from_frame(pd.DataFrame(data))
        table = self.conventions.apply(table)
        return read_columns(table, self.encoder.kinds, [self.columns, self.inputs])

    def encode(self, data: pd.DataFrame | Table) -> np.ndarray:
        return self.encoder.transform(self.read_features(data))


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
