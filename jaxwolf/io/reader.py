"""The one reader: CSV, TSV, space-separated text, their gzipped forms, Excel and Parquet."""

import os
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from jaxwolf.io.cells import PARQUET, ReadOptions, read_rows, tidy
from jaxwolf.io.layout import TOP_ROWS, Layout, count_summary_rows, find_layout
from jaxwolf.io.table import Table, name_columns

REMARK = r"#|```|.*[:：] ?\D"  # a comment, or a line such as "Source: ..."


def read_table(path: str | os.PathLike[str], options: ReadOptions | None = None) -> Table:
    """Read a table. A ValueError names the file, the cause and the option that settles it."""
    path, options = Path(path), options or ReadOptions()
    try:
        if path.suffix.lower() in PARQUET:
            with path.open("rb") as file:
                table = Table.from_frame(pd.read_parquet(file), options)
        else:
            notes: list[str] = []
            table = _cut_out_table(_Grid(read_rows(path, options, notes)), options, notes)
        if not len(table):
            raise ValueError("there are no rows of data.")
    except (ValueError, pa.ArrowException) as error:
        raise ValueError(f"{path}: {error}") from error
    table.source = str(path)
    return table


class _Grid:
    """The rows that are not empty. They may differ in length."""

    def __init__(self, rows: pa.Array) -> None:
        self.cells = tidy(rows.flatten())
        lengths = pc.list_value_length(rows).to_numpy()
        starts = np.cumsum(lengths) - lengths
        filled = np.flatnonzero(pc.binary_length(self.cells).to_numpy())
        owners = np.searchsorted(starts, filled, side="right") - 1
        reach = np.zeros(len(rows), int)  # each row's length without its empty end
        np.maximum.at(reach, owners, filled - starts[owners] + 1)
        if not len(used := np.flatnonzero(reach)):
            raise ValueError("the file is empty.")
        self.numbers, self.starts = used + 1, starts[used]
        self.lengths, self.reach = lengths[used], reach[used]

    def row(self, row: int) -> list[str]:
        return self.cells.slice(self.starts[row], self.lengths[row]).to_pylist()

    def columns(self, rows: slice, width: int) -> list[pa.Array]:
        starts, lengths = self.starts[rows], self.lengths[rows]
        places = (pa.array(starts + j, mask=lengths <= j) for j in range(width))
        return [self.cells.take(place).fill_null("") for place in places]


def _cut_out_table(grid: _Grid, options: ReadOptions, notes: list[str]) -> Table:
    header, first = _choose_layout(grid, options)
    end = len(grid.numbers)
    if first >= end:
        raise ValueError("there are no rows of data.")
    heading = _heading(grid, header, first)
    while end - first > 1 and grid.reach[end - 1] == 1 < len(heading):
        if not re.match(REMARK, grid.row(end - 1)[0]):
            break
        end -= 1
    _check_lengths(grid, slice(first, end), heading)
    columns = grid.columns(slice(first, end), len(heading))
    if count := count_summary_rows(columns):
        columns, end = [column[:-count] for column in columns], end - count
    skipped = [row for row in (*range(first), *range(end, len(grid.numbers))) if row != header]
    if skipped:
        listed = ", ".join(map(str, grid.numbers[skipped]))
        notes.append(f"Skipped row{'s' * (len(skipped) > 1)} {listed}: titles, units or totals.")
    kept = [j for j, name in enumerate(heading) if name or pc.max(columns[j]).as_py()]
    names = name_columns([heading[j] for j in kept], has_header=header is not None)
    if header is None:
        notes.append(f"Found no header, so the columns are called {names[0]} to {names[-1]}.")
    cells = {name: columns[j] for name, j in zip(names, kept, strict=True)}
    return Table(cells, grid.numbers[first:end], options, notes, has_header=header is not None)


def _choose_layout(grid: _Grid, options: ReadOptions) -> Layout:
    if options.header_row == 0:
        return Layout(None, 0)
    if options.header_row is not None:
        if options.header_row not in grid.numbers:
            raise ValueError(f"--header-row {options.header_row} names a row that is empty.")
        header = int(np.searchsorted(grid.numbers, options.header_row))
        return Layout(header, header + 1)
    rows = slice(TOP_ROWS)
    top = [column.to_pylist() for column in grid.columns(rows, grid.reach[rows].max())]
    return find_layout(
        np.array(top, object).T, grid.numbers[rows], grid.lengths[rows], options.missing
    )


def _heading(grid: _Grid, header: int | None, first: int) -> list[str]:
    """One name for each column, empty where it has none."""
    if header is None:
        return [""] * int(np.median(grid.lengths[first:]) + 0.5)
    names = grid.row(header)
    if (grid.reach[first:] == len(names) + 1).all():  # R writes no name above its row names
        (opening,) = grid.columns(slice(first, None), 1)
        if len(opening.unique()) == len(opening) and opening[0].as_py() == "1":
            return ["", *names]
    return names


def _check_lengths(grid: _Grid, rows: slice, heading: list[str]) -> None:
    """In a row with a cell too many or too few, values would slide into other columns."""
    needed = max((j + 1 for j, name in enumerate(heading) if name), default=len(heading))
    is_wrong = (grid.reach[rows] > len(heading)) | (grid.lengths[rows] < needed)
    if is_wrong.any():
        row = rows.start + int(np.argmax(is_wrong))
        raise ValueError(
            f"row {grid.numbers[row]} has {grid.lengths[row]} cells, and the table has {needed} "
            "columns. Mend that row (a cell with a separator in it needs quotes), or give "
            "--separator or --header-row."
        )
