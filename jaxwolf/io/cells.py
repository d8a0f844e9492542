"""A column's cells. They are text, unless the file itself says that they are numbers."""

import re
from dataclasses import dataclass
from datetime import timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

type Cells = pa.Array | pa.ChunkedArray
# A typed 1.234 gets a fourth decimal, so that its point is never taken for a thousands mark.
THREE_DECIMALS = re.compile(r"-?\d{1,3}\.\d{3}")


@dataclass(frozen=True)
class ReadOptions:
    """What settles a file that can be read in more than one way. See docs/files.md."""

    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    variable: tuple[str, ...] = ()
    header_row: int | None = None
    decimal: str | None = None
    date_order: str | None = None
    time_format: str | None = None
    missing: tuple[str, ...] = ()
    real: tuple[float, ...] = ()
    labels: frozenset[str] = frozenset()  # a model's, in lower case: they open rows of data


def cells_of(column: pd.Series) -> Cells:
    """A column of a DataFrame."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object).infer_objects()
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    kind = pd.api.types.infer_dtype(column)
    if kind in ("decimal", "mixed-integer-float"):
        column = column.astype("Float64")
    if column.dtype.kind in "iuf":
        if isinstance(column.dtype, np.dtype):  # a file may have the other byte order
            column = column.astype(column.dtype.newbyteorder("="))
        numbers = pa.array(column, from_pandas=True)
        # By way of text, a float32 0.1 stays 0.1.
        is_short = column.dtype.kind == "f" and column.dtype.itemsize < 8
        return numbers.cast(pa.string()).cast(pa.float64()) if is_short else numbers
    if isinstance(column.dtype, np.dtype) and column.dtype.kind == "M":
        return pa.array(column).cast(pa.string()).fill_null("")
    if kind == "string":
        return tidy(pa.array(column, pa.string(), from_pandas=True))
    codes, values = pd.factorize(column)
    return tidy(pa.array([*map(cell_as_text, values), ""], pa.string())).take(
        codes % (len(values) + 1)
    )


def is_typed(cells: Cells) -> bool:
    return not pa.types.is_string(cells.type)


def as_text(cells: Cells) -> Cells:
    return cells.cast(pa.string()).fill_null("") if is_typed(cells) else cells


def bytes_of(cells: Cells) -> np.ndarray:
    """All the cells' bytes, and perhaps a few more. They show quickly what no cell holds."""
    buffers = [chunk.buffers()[2] or b"" for chunk in pa.chunked_array(cells).chunks]
    return np.frombuffer(buffers[0] if len(buffers) == 1 else b"".join(buffers), np.uint8)


def tidy(cells: Cells) -> Cells:
    """Without the differences that nobody can see: outer spaces, and how accents are stored."""
    cells = cells.fill_null("")
    codes = bytes_of(cells)
    if codes.max(initial=0) < 128:
        return pc.ascii_trim_whitespace(cells) if codes.min(initial=255) <= ord(" ") else cells
    cells = pc.utf8_trim_whitespace(cells)
    distinct = pc.unique(cells)
    composed = distinct.to_pandas().str.normalize("NFC").tolist()
    return pa.array(composed, pa.string()).take(pc.index_in(cells, distinct))


def cell_as_text(cell: object) -> str:
    """As a clean text file would have it."""
    if isinstance(cell, timedelta):
        cell = cell / timedelta(hours=1)
    if isinstance(cell, float):
        text = str(cell).removesuffix(".0")
        return text + "0" if THREE_DECIMALS.fullmatch(text) else text
    return cell.decode(errors="backslashreplace") if isinstance(cell, bytes) else str(cell)
