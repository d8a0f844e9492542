"""Where a table ends in a grid of cells: above its totals, remarks and legend."""

import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa

from jaxwolf.io.cells import ReadOptions
from jaxwolf.io.grid import Grid
from jaxwolf.io.layout import TOP_CELLS, Excerpt
from jaxwolf.io.numbers import read_numbers

LAST_ROWS = 100
REMARK = re.compile(r"#(?![A-Z/0]+[!?]?$)|```|\*\D|©|\(c\)|.*[:：] ?\D")  # but not #DIV/0!
STATISTICS: dict[str, Callable[[np.ndarray], float]] = {
    r"(grand |sub)?totals?|sum|合计|总计|总和|合計|總計": np.sum,
    r"average|avg|mean|平均值?|均值": np.mean,
    r"median|中位数": np.median,
    r"count": len,
    r"min(imum)?|最小值": np.min,
    r"max(imum)?|最大值": np.max,
    r"sd|st(andar)?d\.?( ?d?ev(iation)?)?|标准差": lambda values: np.std(values, ddof=1),
    r"variance": lambda values: np.var(values, ddof=1),
}
MAY_BE_NAME = re.compile("(?i)min|max|sd")
ROUNDING = 0.005  # of a statistic, or half a unit if it is whole


def find_end(grid: Grid, first: int, width: int, options: ReadOptions) -> int:
    """The position after the last row of data."""
    start = max(first, len(grid) - int(np.clip(TOP_CELLS // grid.width, 10, LAST_ROWS)))
    last = Excerpt(grid, start, len(grid), options.missing)
    holds_values = last.value_columns(slice(None))
    end = _start_of_remarks(last, holds_values, width, options.labels)
    summaries = _start_of_summary_words(last, end, options.labels)
    while summaries < end:
        data = slice(first, start + summaries)
        if _is_summary(last, summaries, holds_values, grid, data):
            return start + summaries
        summaries += 1
    return start + end


def _start_of_remarks(
    last: Excerpt, holds_values: np.ndarray, width: int, labels: frozenset[str]
) -> int:
    """Closing rows that cannot be data. After one remark, short rows such as "1, male" join it."""
    n_rows = len(last.cells)
    has_values = last.is_value[:, holds_values].any(axis=1)
    has_strays = last.is_word[:, holds_values].any(axis=1)
    is_apart = np.r_[False, np.diff(last.row_numbers) > 1]
    is_short = last.lengths < width
    opens_remark = np.array([bool(REMARK.match(cell)) for cell in last.cells[:, 0]])
    is_known = np.array([cell.lower() in labels for cell in last.cells[:, 0]])
    is_alone = (last.reach == 1) & (width > 1) & last.is_word[:, 0] & ~is_known
    is_remark = is_alone & (opens_remark | has_strays | (is_short & is_apart))
    is_remark |= ~has_values & has_strays & (is_apart | opens_remark)
    is_remark |= opens_remark & last.is_word[:, 0] & holds_values[0]
    is_no_data = is_remark | has_strays | (last.lengths != width) | is_alone
    starts = (row for row in range(1, n_rows) if is_remark[row] and is_no_data[row:].all())
    return next(starts, n_rows)


def _start_of_summary_words(last: Excerpt, end: int, labels: frozenset[str]) -> int:
    """Of the last rows that open with a word such as "total"."""
    while end > 2:
        word = last.cells[end - 1, _opening(last, end - 1)]
        if word.lower() in labels or not _statistic(word):
            break
        end -= 1
    return end


def _is_summary(last: Excerpt, row: int, holds_values: np.ndarray, grid: Grid, data: slice) -> bool:
    """ "Average" may be a grade, and Max a name. So the word alone does not decide."""
    place = _opening(last, row)
    word = last.cells[row, place]
    if holds_values[place]:
        return True
    is_lone_name = MAY_BE_NAME.fullmatch(word) and data.stop == len(grid) - 1
    if is_lone_name or grid.column(place)[data].index(word).as_py() >= 0:
        return False
    statistic = _statistic(word)
    assert statistic
    agrees = [
        _agrees(statistic, grid.column(other)[data], last.cells[row, other])
        for other in np.flatnonzero(np.isfinite(last.numbers[row])).tolist()
    ]
    always_filled = (last.cells[:row] != "").all(axis=0)
    has_gaps = (always_filled & (last.cells[row] == "")).any()
    return 2 * sum(agrees) > len(agrees) or (any(agrees) and has_gaps)


def _agrees(statistic: Callable[[np.ndarray], float], column: pa.ChunkedArray, cell: str) -> bool:
    readings = read_numbers(pa.chunked_array([[cell], *column.chunks], pa.string()))
    for decimal in ".,":
        values = readings.settle(decimal)
        stated, others = values[0], values[1:][np.isfinite(values[1:])]
        decimals = len(re.sub(r"\D", "", cell.partition(decimal)[2]))
        slack = max(ROUNDING * abs(stated), 0.5 * 10.0**-decimals)
        if len(others) > 1 and abs(statistic(others) - stated) <= slack:
            return True
    return False


def _opening(last: Excerpt, row: int) -> int:
    return int(np.argmax(last.cells[row] != ""))


def _statistic(word: str) -> Callable[[np.ndarray], float] | None:
    spelled = (
        each for name, each in STATISTICS.items() if re.fullmatch(rf"(?i)({name})\.? ?[:：]?", word)
    )
    return next(spelled, None)
