"""A table of cells, and each column read as numbers, dates or labels."""

import difflib
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from jaxwolf.io.cells import Cells, ReadOptions, as_text, cells_of, is_typed
from jaxwolf.io.clock import CLOCK, read_clock
from jaxwolf.io.dates import DATE, Stamps, read_formatted, read_stamps, without_jitter
from jaxwolf.io.labels import read_labels
from jaxwolf.io.markers import Markers, doubtful_value, find_markers, spell
from jaxwolf.io.names import list_names, list_rows, match_name, name_columns
from jaxwolf.io.numbers import (
    MISSING,
    WITH_UNIT,
    holds,
    is_blank,
    matches,
    mixes_thousands,
    read_numbers,
    read_plain,
)

SAMPLE_CELLS = 500
FEW_VALUES = 10
FEW_UNITS = 3
DATED_INDEXES = ("date", "datetime", "datetime64", "period")
MAY_GROUP = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"  # 1.250 and 1,250


@dataclass
class Table:
    """Cells stay text until a column's kind is known, so that the label 007 never becomes 7."""

    cells: dict[str, Cells]
    row_numbers: np.ndarray
    options: ReadOptions = field(default_factory=ReadOptions)
    notes: list[str] = field(default_factory=list)
    has_header: bool = True
    source: str = "the table"
    nominal: frozenset[str] = frozenset()  # columns that the file declares to be labels
    is_sparse: bool = False  # whether a column of zeros may be absent
    doubts_points: bool = False  # a related table had decimal commas
    markers: dict[str, Markers] = field(default_factory=dict)  # found so far, or a related table's

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, options: ReadOptions | None = None) -> "Table":
        if any(frame.index.names) or frame.index.inferred_type in DATED_INDEXES:
            levels = [name for name in frame.index.names if name in frame.columns]
            frame = frame.reset_index(drop=bool(levels))
        has_header = not isinstance(frame.columns, pd.RangeIndex)
        names = name_columns([str(name) * has_header for name in frame.columns], has_header)
        cells = dict(zip(names, (cells_of(each) for _, each in frame.items()), strict=True))
        return cls(cells, np.arange(len(frame)) + 1, options or ReadOptions(), [], has_header)

    def __len__(self) -> int:
        return len(self.row_numbers)

    def take(self, rows: np.ndarray) -> "Table":
        """`rows` are in order."""
        if len(rows) == len(self):
            return self
        cells = {name: column.take(rows) for name, column in self.cells.items()}
        return replace(self, cells=cells, row_numbers=self.row_numbers[rows])

    def find(self, wanted: str) -> str:
        """The column that a user means by a name, or by a place counted from 1 or from -1."""
        names = list(self.cells)
        if found := match_name(wanted, self.cells):
            return found
        if re.fullmatch(r"-?[1-9]\d*", wanted) and abs(place := int(wanted)) <= len(names):
            return names[place - (place > 0)]
        close = difflib.get_close_matches(wanted, names, 1)
        hint = f"Did you mean {close[0]!r}?" if close else f"It has {list_names(names, 20)}."
        if not self.has_header:
            hint += " No header was found; --header-row names one."
        raise ValueError(f"{self.source} has no column {wanted!r}. {hint}")

    def kind(self, name: str) -> str:
        """What most cells are: "number", "date" or "text". A stray word changes nothing."""
        if name in self.nominal or not len(cells := self.sample(name)):
            return "text"
        if self._has_time_format(name):
            return "date"
        if read_plain(cells) is not None or read_numbers(cells).is_number.mean() >= 0.5:
            return "number"
        if matches(cells, DATE).mean() >= 0.5:
            return "date"
        return (
            "number" if matches(cells, CLOCK).mean() >= 0.5 or _are_measurements(cells) else "text"
        )

    def sample(self, name: str) -> Cells:
        """Some cells from all over a column, none of them blank."""
        if name not in self._samples:
            cells = as_text(_spread(self.cells[name]))
            if (blank := is_blank(cells, self.options.missing)).mean() > 0.5:
                cells = self.text_cells(name)
                blank = is_blank(cells, self.options.missing)
            self._samples[name] = _spread(cells.filter(~blank))
        return self._samples[name]

    def column(self, name: str, kind: str) -> pd.Series:
        readers: dict[str, Callable[[str], np.ndarray | pd.Series]] = {
            "number": self.numbers,
            "date": self.dates,
            "text": self.labels,
            "code": self.codes,
        }
        return pd.Series(readers[kind](name), name=name, copy=False)

    def require(self, name: str, column: pd.Series, reason: str) -> pd.Series:
        """The column, if none of its cells is missing."""
        if column.isna().any():
            row = self.row_numbers[column.isna().argmax()]
            raise ValueError(f"{self.source}, row {row}: {name!r} is missing, and {reason}.")
        return column

    def text_cells(self, name: str) -> Cells:
        return as_text(self.cells[name])

    def text(self, name: str) -> pd.Series:
        return self.text_cells(name).to_pandas()

    def labels(self, name: str) -> pd.Series:
        return read_labels(self.text_cells(name), MISSING + self.options.missing)

    def codes(self, name: str) -> pd.Series:
        """Labels among which NA is one, and no marker of a missing cell."""
        markers = tuple(marker for marker in MISSING if marker != "NA")
        return read_labels(self.text_cells(name), markers + self.options.missing)

    def dates(self, name: str) -> pd.Series:
        """Times with an offset become UTC."""
        return without_jitter(self.stamps(name).utc)

    def stamps(self, name: str) -> Stamps:
        cells = self._without_blanks(name)
        try:
            if self._has_time_format(name):
                stamps = read_formatted(cells, str(self.options.time_format))
            else:
                stamps = read_stamps(cells, self.options.date_order)
        except ValueError as error:
            raise ValueError(f"{self.source}, column {name!r}: {error}") from error
        self._refuse_strays(name, cells, stamps.local.isna().to_numpy(), "date")
        return stamps

    def numbers(self, name: str) -> np.ndarray:
        """NaN where a cell is blank, or holds a marker such as -999."""
        values = self.written_numbers(name)
        is_new = name not in self.markers
        if is_new:
            self.markers[name] = find_markers(values, self.options.real)
        is_marked = self.markers[name].mask(values) & ~np.isin(values, self.options.real)
        if is_marked.any():
            marks = [spell(value) for value in np.unique(values[is_marked])]
            self.notes.append(
                f"Took {' and '.join(marks)} in {name!r} as missing, far outside its other values "
                f"({list_rows(self.row_numbers[is_marked], 3)}); --real {marks[0]} keeps it."
            )
            values = np.where(is_marked, np.nan, values)
        if is_new and (value := doubtful_value(values, self.options.real)):
            self._refuse(
                name,
                values == value,
                "repeats far outside the other values, so it may mark a missing one. Give "
                f"--missing {spell(value)} if it does, or --real {spell(value)} if it is data.",
            )
        return values

    def written_numbers(self, name: str) -> np.ndarray:
        cells = self.cells[name]
        decimal = "." if is_typed(cells) else self._plain_mark(name)
        values = read_plain(cells, decimal) if decimal else None
        if values is None:
            cells = self._without_blanks(name)
            values = read_plain(cells, decimal) if decimal else None
        if values is None:
            values = self._spelled_numbers(name, cells)
        if self.options.missing:  # -999 may be spelled -999.0 in the file
            markers = read_numbers(pa.array(self.options.missing, pa.string())).point
            values = np.where(np.isin(values, markers), np.nan, values)
        return values

    @property
    def has_decimal_commas(self) -> bool:
        if self.options.decimal:
            return self.options.decimal == ","
        return self._has_commas and "," in self._file_marks

    @cached_property
    def _samples(self) -> dict[str, Cells]:
        return {}

    @cached_property
    def _has_commas(self) -> bool:
        return any(holds(self.sample(name), ",") for name in self.cells)

    @cached_property
    def _file_marks(self) -> set[str]:
        written = (name for name, cells in self.cells.items() if not is_typed(cells))
        numeric = (name for name in written if self.kind(name) == "number")
        return set().union(*(read_numbers(self.sample(name)).marks for name in numeric))

    def _has_time_format(self, name: str) -> bool:
        if not (time_format := self.options.time_format):
            return False
        return read_formatted(self.sample(name), time_format).local.notna().mean() >= 0.9

    def _without_blanks(self, name: str) -> Cells:
        cells = self.text_cells(name)
        blank = is_blank(cells, self.options.missing)
        return pc.if_else(blank, None, cells) if blank.any() else cells

    def _plain_mark(self, name: str) -> str | None:
        """The decimal mark, if a sample of the column leaves no doubt about it."""
        if self.options.decimal:
            return self.options.decimal
        cells = self.sample(name)
        clear = cells.filter(~matches(cells, MAY_GROUP))
        if found := next((mark for mark in ",." if holds(clear, mark)), None):
            return found
        if holds(cells, ",") or self.doubts_points or mixes_thousands(cells):
            return None
        return None if self._has_commas and "," in self._file_marks else "."

    def _spelled_numbers(self, name: str, cells: Cells) -> np.ndarray:
        if matches(self.sample(name), CLOCK).sum() > len(self.sample(name)) / 2:
            values, _ = read_clock(pc.if_else(matches(cells, CLOCK), cells, None))
        else:
            readings = read_numbers(cells)
            is_ambiguous = readings.is_ambiguous
            is_clear = not is_ambiguous.any()
            values = readings.settle(
                "." if is_clear else self._decimal_mark(name, readings.marks, is_ambiguous)
            )
        self._refuse_strays(name, cells, np.isnan(values), "number")
        return values

    def _decimal_mark(self, name: str, marks: set[str], is_ambiguous: np.ndarray) -> str:
        """Whether 1,234 is about one or about a thousand: by the column, else by the file."""
        if self.options.decimal:
            return self.options.decimal
        marks = marks or self._file_marks
        cells = self.text_cells(name)
        if not (marks or self.doubts_points or holds(cells, ",") or mixes_thousands(cells)):
            return "."
        if len(marks) != 1:
            problem = "may have a decimal or a thousands mark"
            self._refuse(name, is_ambiguous, f"{problem}. Say which is decimal: --decimal . or ,")
        return next(iter(marks))

    def _refuse_strays(self, name: str, cells: Cells, is_unread: np.ndarray, kind: str) -> None:
        strays = is_unread & cells.is_valid().to_numpy(zero_copy_only=False)
        if not strays.any():
            return
        first = cells.filter(strays)[:1]
        way_out = f"Mend it, or if it means no value give --missing {first[0].as_py()!r}"
        if strays.mean() > 0.5 and kind == "date":
            way_out = "Describe the spelling with --time-format"
        elif strays.mean() > 0.5 and matches(first, WITH_UNIT)[0]:
            way_out = "Write bare numbers, all in one unit, and name that unit in the header"
        more = f" (nor are {strays.sum() - 1} more cells)" if strays.sum() > 1 else ""
        self._refuse(
            name,
            strays,
            f"is not a {kind}{more}, in a column of {kind}s. {way_out}; "
            "fit also takes --categorical or --drop for the column.",
        )

    def _refuse(self, name: str, where: np.ndarray, problem: str) -> NoReturn:
        row = int(np.argmax(where))
        cell = self.text_cells(name)[row].as_py()[:60]
        place = f"{self.source}, row {self.row_numbers[row]}, column {name!r}"
        raise ValueError(f"{place}: {cell!r} {problem}")


def _spread(cells: Cells) -> Cells:
    """At random, since even steps could fall in with a cycle of the rows."""
    if len(cells) <= SAMPLE_CELLS:
        return cells
    rows = np.sort(np.random.default_rng(0).choice(len(cells), SAMPLE_CELLS, replace=False))
    if isinstance(cells, pa.Array):
        return cells.take(rows)
    # Taking from all the chunks at once would join them first.
    starts = np.cumsum([0, *map(len, cells.chunks)])
    parts = np.split(rows, np.searchsorted(rows, starts[1:-1]))
    taken = (
        chunk.take(own - start)
        for chunk, own, start in zip(cells.chunks, parts, starts, strict=False)
    )
    return pa.concat_arrays(list(taken))


def _are_measurements(cells: Cells) -> bool:
    """Many values such as "12.5 kg", which would make useless categories."""
    units = pc.struct_field(pc.extract_regex(cells, WITH_UNIT), "unit").drop_null()
    is_common = len(units) * 2 > len(cells) and len(units.unique()) <= FEW_UNITS
    return is_common and len(cells.unique()) > FEW_VALUES
