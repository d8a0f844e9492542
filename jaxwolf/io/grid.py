"""The rows of a text file or a sheet that are not empty. They may differ in length."""

from collections.abc import Iterable
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from jaxwolf.io.cells import Cells, tidy
from jaxwolf.io.formats.limits import check_cells


class Block(NamedTuple):
    """Consecutive rows, the empty ones included."""

    columns: list[pa.Array]
    lengths: np.ndarray

    @classmethod
    def of_rows(cls, rows: list[list[str]]) -> "Block":
        lengths = np.fromiter(map(len, rows), np.int32)
        check_cells(len(rows) * int(lengths.max()))
        columns = zip_longest(*rows, fillvalue="")
        return cls([pa.array(column, pa.string()) for column in columns], lengths)


class Grid:
    numbers: np.ndarray  # of the rows, as a spreadsheet shows them
    lengths: np.ndarray
    reach: np.ndarray  # each row's length without its empty end

    def __init__(self, blocks: Iterable[Block]) -> None:
        kept = []
        measures = []
        n_rows = 0
        self.width = 0
        for block in blocks:
            columns = [tidy(column) for column in block.columns]
            reach = _reach(columns, len(block.lengths))
            used = np.flatnonzero(reach)
            if len(used) < len(reach):
                columns = [column.take(used) for column in columns]
            kept.append(Block(columns, block.lengths[used]))
            measures.append(
                np.array([n_rows + used + 1, block.lengths[used], reach[used]], np.int32)
            )
            n_rows += len(reach)
            self.width = max(self.width, int(reach.max()))
            check_cells(n_rows * self.width)
        if not self.width:
            raise ValueError("the file is empty.")
        self.numbers, self.lengths, self.reach = np.hstack(measures)
        self._columns = [_joined(kept, place) for place in range(self.width)]

    def __len__(self) -> int:
        return len(self.numbers)

    def column(self, place: int) -> Cells:
        return self._columns[place] if place < self.width else pa.repeat("", len(self))

    def rows(self, start: int, stop: int) -> np.ndarray:
        """A few rows, padded to one width."""
        columns = self._columns[: self.reach[start:stop].max()]
        return np.array([column[start:stop].to_pylist() for column in columns], object).T


def _reach(columns: list[pa.Array], n_rows: int) -> np.ndarray:
    reach = np.zeros(n_rows, np.int32)
    for place in reversed(range(len(columns))):
        reach[(reach == 0) & (pc.binary_length(columns[place]).to_numpy() > 0)] = place + 1
        if reach.all():
            break
    return reach


def _joined(blocks: list[Block], place: int) -> pa.ChunkedArray:
    return pa.chunked_array(
        [
            columns[place] if place < len(columns) else pa.repeat("", len(lengths))
            for columns, lengths in blocks
        ]
    )
