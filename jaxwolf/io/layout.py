"""Where the table lies in a grid of cells: below titles, between a header and a total."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from jaxwolf.io.dates import CLOCK, DATE
from jaxwolf.io.numbers import is_blank, matches, read_numbers

TOP_ROWS = 100
TITLE_ROWS = 5
SUMMARY = re.compile(
    r"(?i)((grand )?totals?|sum|average|avg|mean|median|count|(min|max)(imum)?|sd|variance"
    r"|st(andar)?d\.?( ?d?ev(iation)?)?"
    r"|合计|总计|总和|合計|總計|平均值?|均值|标准差|最[大小]值)\.? ?[:：]?"
)
MAY_BE_NAME = re.compile("(?i)min|max|sd")


class Layout(NamedTuple):
    """Positions among the rows that are not empty."""

    header: int | None
    first_data: int


def find_layout(
    top: np.ndarray, row_numbers: np.ndarray, lengths: np.ndarray, missing: tuple[str, ...]
) -> Layout:
    """The header is the fullest row above the data that has words where the data has values.

    `top` holds the first rows that are not empty, padded from their `lengths` to one width.
    """
    cells = pa.array(top.ravel(), pa.large_string())
    numbers = read_numbers(cells).settle(".").reshape(top.shape)
    is_value = np.isfinite(numbers) | matches(cells, f"{DATE}|{CLOCK}").reshape(top.shape)
    is_word = ~is_value & ~is_blank(cells, missing).reshape(top.shape)
    body = slice(len(top) // 2, None)
    holds_values = is_value[body].sum(0) >= np.maximum(is_word[body].sum(0), 1)
    values, words = is_value[:, holds_values].sum(1), is_word[:, holds_values].sum(1)
    filled = (top != "").sum(1)
    reach = top.shape[1] - np.argmax(top[:, ::-1] != "", axis=1)
    usual = np.median(filled[body])
    if not holds_values.any():
        first = int(np.argmax(filled >= usual))
        recurs = (top[first + 1 :] == top[first]).any(0)[top[first] != ""]
        return Layout(None, first) if recurs.mean() > 0.5 else Layout(first, first + 1)

    blocks = row_numbers - np.arange(len(top))  # grows at each empty row
    is_data = (filled >= usual) & (values > words)
    second_block = int(np.argmax(blocks > blocks[0]))
    if 0 < second_block <= TITLE_ROWS and words[second_block] and not values[second_block]:
        is_data[:second_block] = False  # "Exported, 2024" above a header is not data
    first_full = int(np.argmax(is_data))
    is_wide = (filled * 2 > usual) & (reach <= np.median(lengths[body]))
    headings = [
        row
        for row in range(first_full)
        if is_wide[row]
        and is_word[row].any()
        and (words[row] >= max(values[row], 1) or _is_heading(top, row, values))
    ]
    if headings:
        header = max(headings, key=lambda row: (len(set(top[row]) - {""}), blocks[row], -row))
        below = header + 1
        has_units = words[below] and holds_values.sum() > 1 and _is_heading(top, below, values)
        return Layout(header, below + bool(has_units))

    first = int(np.argmax((values > 0) & (is_wide | (words == 0))))
    if _is_numbered_header(numbers[first:], bool(words[first])):
        return Layout(first, first + 1)
    if words[first]:
        raise ValueError(
            f"row {row_numbers[first]} mixes numbers with {str(top[first][is_word[first]][0])!r}, "
            f"so it may be the header or data. Say which with --header-row {row_numbers[first]} "
            "or --header-row 0."
        )
    while first and is_wide[first - 1]:  # rows of data whose numbers are all missing
        first -= 1
    return Layout(None, first)


def _is_heading(top: np.ndarray, row: int, values: np.ndarray) -> bool:
    """Whether a row has no values, and none of its cells comes again below."""
    return not values[row] and not ((top[row + 1 :] == top[row]) & (top[row] != "")).any()


def _is_numbered_header(numbers: np.ndarray, has_word: bool) -> bool:
    """Names such as 0, 1, 2, or wavelengths or years beside a named target."""
    steps = [np.diff(row[np.isfinite(row)]) for row in numbers[:10]]
    if has_word:
        return bool((steps[0] > 0).all() or (steps[0] < 0).all())
    is_even = [len(step) > 1 and step[0] > 0 and (step == step[0]).all() for step in steps]
    counts_up = is_even[0] and steps[0][0] == 1 and np.nanmin(numbers[0]) in (0, *range(1900, 2100))
    is_long = len(steps[0]) > 4 and is_even[0]
    return bool(counts_up or is_long) and len(steps) > 1 and not any(is_even[1:])


def count_summary_rows(columns: list[pa.Array]) -> int:
    """The last rows that open with a word such as "total", which their column has nowhere else."""
    words = []
    for row in range(len(columns[0]) - 1, 1, -1):
        opening = next((column for column in columns if column[row].as_py()), columns[0])
        word = opening[row].as_py()
        if not SUMMARY.fullmatch(word) or opening.index(word).as_py() < row:
            break
        words.append(word)
    return 0 if all(MAY_BE_NAME.fullmatch(word) for word in words) else len(words)
