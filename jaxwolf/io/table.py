"""A table of text cells, and each column read as numbers, dates or labels."""

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from jaxwolf.io.cells import ReadOptions, column_as_text
from jaxwolf.io.dates import CLOCK, DATE, read_clock_hours, read_dates
from jaxwolf.io.numbers import (
    MISSING,
    WITH_UNIT,
    is_among,
    is_blank,
    matches,
    mixes_thousands,
    read_numbers,
    read_plain,
)

ROW_INDEX = "(row index)"
SWITCHES = ("true", "false", "yes", "no")
SAMPLE_CELLS = 2000
FEW_VALUES = 10


def loosely(name: str) -> str:
    """A name without what people vary: letter case, spaces, underscores, full-width forms."""
    return re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", name).casefold())


def match_name(wanted: str, names: Collection[str]) -> str | None:
    """The name itself, or the only one that loosely equals it."""
    if wanted in names:
        return wanted
    alike = [name for name in names if loosely(name) == loosely(wanted)]
    return alike[0] if len(alike) == 1 else None


def list_names(names: Iterable[object], most: int = 8) -> str:
    quoted = [repr(str(name)) for name in names]
    return ", ".join(quoted[:most]) + (f" and {len(quoted) - most} more" if quoted[most:] else "")


def list_rows(numbers: np.ndarray, most: int = 10) -> str:
    listed = ", ".join(map(str, numbers[:most])) + " and others" * (len(numbers) > most)
    return f"row{'s' * (len(numbers) > 1)} {listed}"


def name_columns(heading: list[str], has_header: bool) -> list[str]:
    names = [" ".join(name.split()) or f"c{place}" for place, name in enumerate(heading, 1)]
    if has_header and heading and not heading[0]:
        names[0] = ROW_INDEX
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(
            f"more than one column is called {list_names(repeated)}. Rename them, or give "
            "--header-row if the names are in another row."
        )
    return names


@dataclass
class Table:
    """Cells stay text until a column's kind is known, so that the label 007 never becomes 7."""

    cells: dict[str, pa.Array]
    row_numbers: np.ndarray
    options: ReadOptions = field(default_factory=ReadOptions)
    notes: list[str] = field(default_factory=list)
    has_header: bool = True
    source: str = "the table"
    doubts_points: bool = False  # a related table had decimal commas

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, options: ReadOptions | None = None) -> "Table":
        if any(frame.index.names) or isinstance(frame.index, pd.DatetimeIndex):
            levels = [name for name in frame.index.names if name in frame.columns]
            frame = frame.reset_index(drop=bool(levels))
        has_header = not isinstance(frame.columns, pd.RangeIndex)
        names = name_columns([str(name) * has_header for name in frame.columns], has_header)
        cells = dict(zip(names, (column_as_text(each) for _, each in frame.items()), strict=True))
        return cls(cells, np.arange(len(frame)) + 1, options or ReadOptions(), [], has_header)

    def __len__(self) -> int:
        return len(self.row_numbers)

    def take(self, rows: np.ndarray) -> "Table":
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
        if read_plain(self.cells[name]) is not None:
            return "number"
        cells = self.cells[name].filter(~is_blank(self.cells[name], self.options.missing))
        cells = cells[:: len(cells) // SAMPLE_CELLS + 1]
        if not len(cells):
            return "text"
        if read_numbers(cells).is_number.mean() >= 0.5 or matches(cells, CLOCK).mean() >= 0.5:
            return "number"
        if matches(cells, DATE).mean() >= 0.5:
            return "date"
        return "number" if _are_measurements(cells) else "text"

    def column(self, name: str, kind: str) -> pd.Series:
        readers: dict[str, Callable[[str], Any]] = {
            "number": self.numbers,
            "date": self.dates,
            "text": self.labels,
            "code": self.codes,
        }
        return pd.Series(readers[kind](name), name=name)

    def require(self, name: str, column: pd.Series, reason: str) -> pd.Series:
        """The column, if none of its cells is missing."""
        if column.isna().any():
            row = self.row_numbers[column.isna().argmax()]
            raise ValueError(f"{self.source}, row {row}: {name!r} is missing, and {reason}.")
        return column

    def text(self, name: str) -> pd.Series:
        return self.cells[name].to_pandas()

    def numbers(self, name: str) -> np.ndarray:
        may_group = self._may_group_by_points or mixes_thousands(self.cells[name][:SAMPLE_CELLS])
        values = None if may_group else read_plain(self.cells[name])
        if values is None:
            values = self._written_numbers(name)
        return np.where(np.isin(values, self._missing_numbers), np.nan, values)

    def _written_numbers(self, name: str) -> np.ndarray:
        cells = self.cells[name]
        blank = is_blank(cells, self.options.missing)
        readings = read_numbers(cells)
        if (ambiguous := readings.is_ambiguous & ~blank).any():
            values = readings.settle(self._decimal_mark(name, readings.marks, ambiguous))
        elif readings.is_number.any() or blank.all():
            values = readings.settle(".")
        else:
            values = read_clock_hours(self.text(name)).to_numpy()
        values = np.where(blank, np.nan, values)
        self._refuse_strays(name, np.isnan(values) & ~blank, "numbers")
        return values

    def dates(self, name: str) -> pd.Series:
        blank = is_blank(self.cells[name], self.options.missing)
        try:
            dates = read_dates(self.text(name).mask(blank, ""), self.options.date_order)
        except ValueError as error:
            raise ValueError(f"{self.source}, column {name!r}: {error}") from error
        self._refuse_strays(name, dates.isna().to_numpy() & ~blank, "dates")
        return dates

    def labels(self, name: str, markers: tuple[str, ...] = MISSING) -> pd.Series:
        """Text, with one spelling for 2 and 2.0, and for yes, Yes and YES."""
        cells = pc.replace_substring_regex(self.cells[name], r"^(-?\d+)\.0*$", r"\1")
        cells = pc.replace_substring_regex(cells, r"^(-?\d+\.\d*[1-9])0+$", r"\1")
        labels = cells.to_pandas().mask(is_among(cells, markers + self.options.missing))
        switches = labels[labels.str.lower().isin(SWITCHES)]
        return labels.mask(
            labels.index.isin(switches.index),
            switches.groupby(switches.str.lower()).transform(lambda same: same.mode().iloc[0]),
        )

    def codes(self, name: str) -> pd.Series:
        """Labels among which NA is one, and no marker of a missing cell."""
        return self.labels(name, tuple(marker for marker in MISSING if marker != "NA"))

    @property
    def has_decimal_commas(self) -> bool:
        if self.options.decimal:
            return self.options.decimal == ","
        return self._may_group_by_points and "," in self._file_marks

    @cached_property
    def _missing_numbers(self) -> np.ndarray:
        """The user's markers as numbers, since -999 may be spelled -999.0 in the file."""
        return read_numbers(pa.array(self.options.missing, pa.large_string())).point

    @cached_property
    def _may_group_by_points(self) -> bool:
        has_commas = any(pc.any(pc.match_substring(c, ",")).as_py() for c in self.cells.values())
        return has_commas or self.options.decimal == "," or self.doubts_points

    @cached_property
    def _file_marks(self) -> set[str]:
        numeric = (cells for name, cells in self.cells.items() if self.kind(name) == "number")
        return set().union(*(read_numbers(cells[:SAMPLE_CELLS]).marks for cells in numeric))

    def _decimal_mark(self, name: str, marks: set[str], ambiguous: np.ndarray) -> str:
        """Whether 1,234 is about one or about a thousand: by the column, else by the file."""
        if self.options.decimal:
            return self.options.decimal
        marks = marks or self._file_marks
        cells = self.cells[name]
        if not (marks or self.doubts_points or matches(cells, ",").any() or mixes_thousands(cells)):
            return "."
        if len(marks) != 1:
            problem = "may have a decimal or a thousands mark"
            self._refuse(name, ambiguous, f"{problem}. Say which is decimal: --decimal . or ,")
        return next(iter(marks))

    def _refuse_strays(self, name: str, strays: np.ndarray, others: str) -> None:
        if not strays.any():
            return
        first = self.cells[name].filter(strays)[:1]
        if others == "numbers" and matches(first, WITH_UNIT)[0] and strays.mean() > 0.5:
            way_out = "Move the unit into the column's name"
        else:
            way_out = f"Mend it, or if it means no value give --missing {first[0].as_py()!r}"
        more = f" (nor are {strays.sum() - 1} more cells)" if strays.sum() > 1 else ""
        self._refuse(
            name,
            strays,
            f"is not a {others[:-1]}{more}, in a column of {others}. {way_out}; "
            "fit also takes --categorical or --drop for the column.",
        )

    def _refuse(self, name: str, where: np.ndarray, problem: str) -> NoReturn:
        row = int(np.argmax(where))
        cell = self.cells[name][row].as_py()[:60]
        place = f"{self.source}, row {self.row_numbers[row]}, column {name!r}"
        raise ValueError(f"{place}: {cell!r} {problem}")


def _are_measurements(cells: pa.Array) -> bool:
    """Many values such as "12.5 kg", which would make useless categories."""
    units = pc.extract_regex(cells, WITH_UNIT).drop_null()
    is_common = len(units) * 2 > len(cells) and len(units.field("unit").unique()) <= 2
    return is_common and len(cells.unique()) > FEW_VALUES
