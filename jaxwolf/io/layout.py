"""Where a table starts in a grid of cells: below titles, a header and units."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from jaxwolf.io.clock import CLOCK
from jaxwolf.io.dates import DATE
from jaxwolf.io.grid import Grid
from jaxwolf.io.numbers import is_blank, matches, read_numbers

TOP_ROWS = 100
TOP_CELLS = 50_000
FEWEST_TOP_ROWS = 20
TITLE_ROWS = 5
BOUND = re.compile(r"[<>≤≥~] ?\d")
UNIT = re.compile(r"[(\[].*[)\]]|")


class Layout(NamedTuple):
    """Positions among the rows that are not empty."""

    header: int | None
    first_data: int


class Excerpt:
    """Some rows of a grid. A cell is a value (a number, a date or a time), a word, or blank."""

    def __init__(self, grid: Grid, start: int, stop: int, missing: tuple[str, ...]) -> None:
        self.cells = grid.rows(start, stop)
        self.row_numbers = grid.numbers[start:stop]
        self.lengths = grid.lengths[start:stop]
        self.reach = grid.reach[start:stop]
        shape = self.cells.shape
        cells = pa.array(self.cells.ravel(), pa.string())
        self.numbers = read_numbers(cells).settle(".").reshape(shape)
        self.is_value = np.isfinite(self.numbers) | matches(cells, f"{DATE}|{CLOCK}").reshape(shape)
        self.is_word = ~self.is_value & ~is_blank(cells, missing).reshape(shape)

    def value_columns(self, rows: slice) -> np.ndarray:
        n_values = self.is_value[rows].sum(axis=0)
        return n_values >= np.maximum(self.is_word[rows].sum(axis=0), 1)


class Top(Excerpt):
    """The first rows. Their later half shows what a row of data is like."""

    def __init__(self, grid: Grid, missing: tuple[str, ...]) -> None:
        n_rows = np.clip(TOP_CELLS // grid.width, FEWEST_TOP_ROWS, TOP_ROWS)
        super().__init__(grid, 0, n_rows, missing)
        body = slice(len(self.cells) // 2, None)
        self.holds_values = self.value_columns(body)
        # For each row, counted in the columns that hold values.
        self.values = self.is_value[:, self.holds_values].sum(axis=1)
        self.words = self.is_word[:, self.holds_values].sum(axis=1)
        filled = (self.cells != "").sum(axis=1)
        self.is_full = filled >= np.median(filled[body])
        self.is_wide = (2 * filled > np.median(filled[body])) & (
            self.reach <= np.median(self.lengths[body])
        )
        self.paragraph = self.row_numbers - np.arange(len(self.cells))  # grows at each empty row


def find_layout(grid: Grid, header_row: int | None, missing: tuple[str, ...]) -> Layout:
    if header_row == 0:
        return Layout(None, 0)
    if header_row is not None:
        if header_row not in grid.numbers:
            raise ValueError(f"--header-row {header_row} names a row that is empty.")
        header = int(np.searchsorted(grid.numbers, header_row))
        return Layout(header, header + 1)
    top = Top(grid, missing)
    return _all_words(top) or _words_above_values(top) or _numbered_header(top) or _no_header(top)


def _all_words(top: Top) -> Layout | None:
    """In a table of labels, the first full row is a header unless its cells come again."""
    if top.holds_values.any():
        return None
    first = int(np.argmax(top.is_full))
    recurs = (top.cells[first + 1 :] == top.cells[first]).any(axis=0)[top.cells[first] != ""]
    return Layout(None, first) if recurs.mean() > 0.5 else Layout(first, first + 1)


def _words_above_values(top: Top) -> Layout | None:
    """The header is the fullest row above the data that has words where the data have values."""
    headings = [
        row
        for row in range(_first_full_row(top))
        if top.is_wide[row]
        and top.is_word[row].any()
        and (top.words[row] >= max(top.values[row], 1) or _is_heading(top, row))
    ]
    if not headings:
        return None
    header = max(
        headings, key=lambda row: (len({*top.cells[row]} - {""}), top.paragraph[row], -row)
    )
    first = header + 1
    while first < len(top.cells) - 1 and _is_second_header(top, first):
        first += 1
    return Layout(header, first)


def _numbered_header(top: Top) -> Layout | None:
    """Names such as 0, 1, 2, or wavelengths or years beside a named target."""
    first = _first_row_with_values(top)
    steps = [np.diff(row[np.isfinite(row)]) for row in top.numbers[first : first + 10]]
    if top.words[first]:
        is_header = (steps[0] > 0).all() or (steps[0] < 0).all()
    else:
        is_even = [len(step) > 1 and step[0] > 0 and (step == step[0]).all() for step in steps]
        counts_up = is_even[0] and steps[0][0] == 1
        has_usual_start = counts_up and np.nanmin(top.numbers[first]) in (0, *range(1900, 2100))
        is_long = is_even[0] and len(steps[0]) > 4
        is_header = (has_usual_start or is_long) and len(steps) > 1 and not any(is_even[1:])
    return Layout(first, first + 1) if is_header else None


def _no_header(top: Top) -> Layout:
    first = _first_row_with_values(top)
    if top.words[first]:
        number = top.row_numbers[first]
        raise ValueError(
            f"row {number} mixes numbers with {str(top.cells[first][top.is_word[first]][0])!r}, so "
            f"it may be the header or data. Say which with --header-row {number} or --header-row 0."
        )
    while first and top.is_wide[first - 1]:  # rows of data whose numbers are all missing
        first -= 1
    return Layout(None, first)


def _first_full_row(top: Top) -> int:
    is_data = top.is_full & (top.values > top.words)
    second = int(np.argmax(top.paragraph > top.paragraph[0]))
    if 0 < second <= TITLE_ROWS and top.words[second] and not top.values[second]:
        is_data[:second] = False  # "Exported, 2024" above a header is not data
    return int(np.argmax(is_data))


def _first_row_with_values(top: Top) -> int:
    return int(np.argmax((top.values > 0) & (top.is_wide | (top.words == 0))))


def _is_heading(top: Top, row: int) -> bool:
    """Whether a row has no values, and none of its cells comes again below."""
    recurs = (top.cells[row + 1 :] == top.cells[row]) & (top.cells[row] != "")
    return not top.values[row] and not recurs.any()


def _is_second_header(top: Top, row: int) -> bool:
    """Units, or more names. A label beside one word is more likely data with a stray word."""
    if top.values[row] or not top.words[row] or any(map(BOUND.match, top.cells[row])):
        return False
    labels = top.cells[row, ~top.holds_values]
    recurs = (top.cells[row + 1 :, ~top.holds_values] == labels) & (labels != "")
    is_bracketed = all(map(UNIT.fullmatch, top.cells[row, top.holds_values]))
    return not recurs.any() and (top.holds_values.sum() > 1 or is_bracketed or not any(labels))
