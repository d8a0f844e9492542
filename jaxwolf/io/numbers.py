"""Numbers as people write them: decimal commas, thousands marks, percentages and brackets."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_MARKERS = ("", "?", "NA", "N/A", "n/a", "NaN", "nan", "NaT", "NULL", "null", "<NA>", "#N/A")
MISSING = (*_MARKERS, "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!")
# These can be true labels, so they mean "missing" only among numbers or dates.
BLANKS = ("-", "--", "—", "–", ".", "/", "na", "n.a.", "none", "缺失", *map(str.lower, MISSING))
WITH_UNIT = r"^[-+]?[\d.,]*\d ?(?P<unit>[^\d\s]{1,8})$"
_RESPELLINGS = (
    ("−", "-"),
    (r"^(-?\(?)[$€£¥] ?| ?[$€£¥]$", r"\1"),
    (r"^\((.+)\)$", r"-\1"),
    (r"^([\d., ]+)-$", r"-\1"),
)


class Readings(NamedTuple):
    """Each cell's value if the decimal mark is a point, and if it is a comma. NaN: no number."""

    point: np.ndarray
    comma: np.ndarray

    @property
    def is_number(self) -> np.ndarray:
        return np.isfinite(self.point) | np.isfinite(self.comma)

    @property
    def is_ambiguous(self) -> np.ndarray:
        return np.abs(self.point - self.comma) > 0

    @property
    def marks(self) -> set[str]:
        """The decimal marks that some cell leaves no doubt about."""
        point, comma = np.isfinite(self.point), np.isfinite(self.comma)
        return {mark for mark, only in ((".", point > comma), (",", comma > point)) if only.any()}

    def settle(self, decimal: str) -> np.ndarray:
        first, second = (self.point, self.comma) if decimal == "." else (self.comma, self.point)
        return np.where(np.isnan(first), second, first)


def read_plain(cells: pa.Array) -> np.ndarray | None:
    """The quick way, for a column whose every cell is a number as a program writes it."""
    try:
        cells[:1].cast(pa.float64())  # fails at once, where the whole column would fail slowly
        values = cells.cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return None
    return values if len(values) and np.isfinite(values).all() else None


def read_numbers(cells: pa.Array) -> Readings:
    if matches(cells, r"[^-\d.,]|.-").any():
        cells = pc.utf8_normalize(cells, "NFKC")  # full-width digits, no-break spaces
        for pattern, replacement in _RESPELLINGS:
            cells = pc.replace_substring_regex(cells, pattern, replacement)
        is_percentage = matches(cells, r"^[-+]?[\d.,]+ ?%$")
        cells = pc.if_else(is_percentage, pc.replace_substring_regex(cells, " ?%", "e-2"), cells)
    return Readings(_read_with(cells, ".", ","), _read_with(cells, ",", "."))


def _read_with(cells: pa.Array, decimal: str, thousands: str) -> np.ndarray:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{thousands} '’]\d{{3}})+)"
    number = rf"^[-+]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][-+]?\d+)?$"
    cells = pc.if_else(matches(cells, number), cells, None)
    cells = pc.replace_substring_regex(cells, rf"[{thousands} '’]|^\+", "")
    values = pc.replace_substring(cells, decimal, ".").cast(pa.float64())
    values = values.to_numpy(zero_copy_only=False)
    return np.where(np.isfinite(values), values, np.nan)


def mixes_thousands(cells: pa.Array) -> bool:
    """980 beside 1.250, which neither fixed decimals nor the shortest spelling would write."""
    patterns = r"^-?\d{3}$", r"^-?[1-9]\d{0,2}\.\d\d0$"
    return all(matches(cells, pattern).any() for pattern in patterns)


def matches(cells: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(cells, pattern).to_numpy(zero_copy_only=False)


def is_among(cells: pa.Array, words: tuple[str, ...]) -> np.ndarray:
    return pc.is_in(cells, pa.array(words, cells.type)).to_numpy(zero_copy_only=False)


def is_blank(cells: pa.Array, missing: tuple[str, ...]) -> np.ndarray:
    """Where a column of numbers or dates has no value. `missing` adds the user's markers."""
    return is_among(pc.utf8_lower(cells), (*BLANKS, *map(str.lower, missing)))
