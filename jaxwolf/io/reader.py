"""The one reader of tables, for every format."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from jaxwolf.io.cells import ReadOptions
from jaxwolf.io.footer import find_end
from jaxwolf.io.formats import ARRAYS, LIBSVM, PARQUET, WORKBOOKS, frames
from jaxwolf.io.formats.text import open_text, read_bytes, text_blocks
from jaxwolf.io.formats.workbook import sheet_blocks
from jaxwolf.io.grid import Grid
from jaxwolf.io.layout import find_layout
from jaxwolf.io.names import list_rows, name_columns
from jaxwolf.io.table import Table

# Such files often have no extension. A line that could be a number and times is no proof.
LIBSVM_LINE = re.compile(
    rb"(?m)^(?!\S+( +\d\d?:[0-5]\d)+\s*$)"
    rb"[-+.\deE]+([ \t]+(qid|[1-9]\d*|0):[-+.\deE]+){2,}[ \t\r]*(#.*)?$"
)


def read_table(path: str | os.PathLike[str], options: ReadOptions | None = None) -> Table:
    """Read a table. A ValueError names the file, the cause and the option that settles it."""
    path = Path(path)
    notes: list[str] = []
    try:
        if path.is_file() and not path.stat().st_size:
            raise ValueError("the file is empty.")
        table = _read(path, options or ReadOptions(), notes)
        if not len(table):
            raise ValueError("there are no rows of data.")
    except UnicodeError as error:
        raise ValueError(f"{path}: {error}. Name its encoding with --encoding.") from error
    except (ValueError, pa.ArrowException) as error:
        raise ValueError(f"{path}: {error}") from error
    return replace(table, source=str(path), notes=notes)


def _read(path: Path, options: ReadOptions, notes: list[str]) -> Table:
    suffix = path.suffix.lower()
    if suffix in WORKBOOKS:
        with _parsing("Excel"):
            grid = Grid(sheet_blocks(path, options.sheet, notes))
        return _cut_out_table(grid, options, notes)
    if suffix in PARQUET:
        with _parsing("Parquet"):
            return Table.from_frame(frames.read_parquet(path), options)
    if suffix in ARRAYS:
        from jaxwolf.io.formats import arrays

        with _parsing("MATLAB" if suffix == ".mat" else "NumPy"):
            variables = arrays.read_matlab(path) if suffix == ".mat" else arrays.read_numpy(path)
        frame, has_names = arrays.as_frame(variables, options.variable, notes)
        return replace(Table.from_frame(frame, options), has_header=has_names)

    data = read_bytes(path)
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in LIBSVM or LIBSVM_LINE.match(data):
        with _parsing("LIBSVM"):
            return replace(Table.from_frame(frames.read_libsvm(data), options), is_sparse=True)
    text = open_text(data, options.encoding, notes)
    if suffix == ".arff":
        with _parsing("ARFF"):
            frame, nominal = frames.read_arff(text)
        return replace(Table.from_frame(frame, options), nominal=frozenset(nominal))
    return _cut_out_table(Grid(text_blocks(data, text, options.separator)), options, notes)


@contextmanager
def _parsing(kind: str) -> Iterator[None]:
    """Each library fails on a damaged file in many ways of its own."""
    try:
        yield
    except (FileNotFoundError, PermissionError):
        raise
    except Exception as error:
        if type(error) is ValueError and "pickle" not in str(error):
            raise
        cause = "it needs pickle, which can run code" if "pickle" in str(error) else error
        raise ValueError(f"it cannot be read as {kind}: {str(cause).rstrip('.')}.") from error


def _cut_out_table(grid: Grid, options: ReadOptions, notes: list[str]) -> Table:
    header, first = find_layout(grid, options.header_row, options.missing)
    if first >= len(grid):
        raise ValueError("there are no rows of data.")
    heading = _heading(grid, header, first)
    end = find_end(grid, first, len(heading), options)
    rows = slice(first, end)
    _check_lengths(grid, rows, heading)
    if skipped := [row for row in (*range(first), *range(end, len(grid))) if row != header]:
        notes.append(
            f"Skipped {list_rows(grid.numbers[skipped])}: titles, units, totals or remarks."
        )
    columns = [grid.column(place)[rows] for place in range(len(heading))]
    kept = [place for place, name in enumerate(heading) if name or pc.max(columns[place]).as_py()]
    names = name_columns([heading[place] for place in kept], has_header=header is not None)
    if header is None:
        notes.append(f"Found no header, so the columns are called {names[0]} to {names[-1]}.")
    cells = {name: columns[place] for name, place in zip(names, kept, strict=True)}
    return Table(cells, grid.numbers[rows], options, has_header=header is not None)


def _heading(grid: Grid, header: int | None, first: int) -> list[str]:
    """One name for each column, empty where it has none."""
    if header is None:
        return [""] * int(np.median(grid.lengths[first:]) + 0.5)
    names = [*grid.rows(header, header + 1)[0]]
    names += [""] * int(grid.lengths[header] - len(names))
    if (grid.reach[first:] == len(names) + 1).all():  # R writes no name above its row names
        opening = grid.column(0)[first:]
        if opening[0].as_py() == "1" and len(opening.unique()) == len(opening):
            return ["", *names]
    return names


def _check_lengths(grid: Grid, rows: slice, heading: list[str]) -> None:
    """In a row with a cell too many or too few, values would slide into other columns."""
    needed = max((place + 1 for place, name in enumerate(heading) if name), default=len(heading))
    is_wrong = (grid.reach[rows] > len(heading)) | (grid.lengths[rows] < needed)
    if is_wrong.any():
        row = rows.start + int(np.argmax(is_wrong))
        raise ValueError(
            f"row {grid.numbers[row]} has {grid.lengths[row]} cells, and the table has {needed} "
            "columns. Mend that row (a cell with a separator in it needs quotes), or give "
            "--separator or --header-row."
        )
