"""Numbers as people write them: decimal commas, thousands marks, percentages and brackets."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from jaxwolf.io.cells import Cells, bytes_of

_MARKERS = ("", "?", "NA", "N/A", "n/a", "NaN", "nan", "NaT", "NULL", "null", "<NA>")
_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!", "#SPILL!", "#CALC!")
MISSING = (*_MARKERS, *_ERRORS)
# These can be true labels, so they mean "missing" only among numbers or dates.
BLANKS = ("-", "--", "—", "–", ".", "/", "na", "n.a.", "none", "缺失", *map(str.lower, MISSING))
WITH_UNIT = r"^[-+]?[\d.,]*\d ?(?P<unit>[^\d\s]{1,8})$"
POWERS = {"%": "e-2", "K": "e3", "k": "e3", "M": "e6", "B": "e9"}
CURRENCIES = "$€£¥"
# The signs without which a respelling is not tried, its pattern, and its replacement.
_RESPELLINGS = (
    ("−", "−", "-"),
    (CURRENCIES, f"^(-?\\(?)[{CURRENCIES}] ?", r"\1"),
    ("(", r"^\((.+)\)$", r"-\1"),
    ("-−", r"^([\d., ]+)-$", r"-\1"),
    ("D", r"(\d)D([-+]\d)", r"\1e\2"),  # Fortran
)
_SPACES = " '’"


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


def read_plain(cells: Cells, decimal: str = ".") -> np.ndarray | None:
    """The quick way, for a column whose every cell is null or a number without other marks."""
    try:
        if decimal == ",":
            if holds(cells, "."):
                return None
            cells = pc.replace_substring(cells, ",", ".")
        cells[:100].cast(pa.float64())  # fails at once, where the whole column would fail slowly
        values = cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    return values if np.isfinite(values).sum() == len(cells) - cells.null_count else None


def read_numbers(cells: Cells) -> Readings:
    cells = _respelled(cells)
    return Readings(_read_with(cells, ".", ","), _read_with(cells, ",", "."))


def _respelled(cells: Cells) -> Cells:
    content = bytes_of(cells).tobytes()
    if not content.isascii() and matches(cells, f"[^[:ascii:]{CURRENCIES}]").any():
        cells = pc.utf8_normalize(cells, "NFKC")  # full-width digits, no-break spaces
        content = bytes_of(cells).tobytes()
    if any(sign.encode() in content for sign in CURRENCIES):
        cells = pc.utf8_trim(cells, CURRENCIES + " ")
    for signs, pattern, replacement in _RESPELLINGS:
        if any(sign.encode() in content for sign in signs) and matches(cells, pattern).any():
            cells = pc.replace_substring_regex(cells, pattern, replacement)

    ends = (end for end in POWERS if end.encode() in content)
    ending = {end: rows for end in ends if (rows := matches(cells, rf"^[-+]?[\d., ]+{end}$")).any()}
    # Alone, K may as well be kelvins.
    are_multipliers = len({POWERS[end] for end in ending.keys() - {"%"}}) > 1
    for end, has_end in ending.items():
        if end == "%" or are_multipliers:
            scaled = pc.binary_join_element_wise(pc.ascii_rtrim(cells, end + " "), POWERS[end], "")
            cells = pc.if_else(has_end, scaled, cells)
    return cells


def _read_with(cells: Cells, decimal: str, thousands: str) -> np.ndarray:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{thousands}{_SPACES}]\d{{3}})+)"
    is_number = matches(cells, rf"^[-+]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][-+]?\d+)?$")
    cells = cells.filter(is_number)
    for mark in thousands + _SPACES:
        if holds(cells, mark):
            cells = pc.replace_substring(cells, mark, "")
    if decimal != ".":
        cells = pc.replace_substring(cells, decimal, ".")
    values = np.full(len(is_number), np.nan)
    values[is_number] = pc.ascii_ltrim(cells, "+").cast(pa.float64()).to_numpy(zero_copy_only=False)
    return np.where(np.isfinite(values), values, np.nan)


def mixes_thousands(cells: Cells) -> bool:
    """980 beside 1.250, which neither fixed decimals nor the shortest spelling would write."""
    patterns = r"^-?\d{3}$", r"^-?[1-9]\d{0,2}\.\d\d0$"
    return all(matches(cells, pattern).any() for pattern in patterns)


def holds(cells: Cells, text: str) -> bool:
    return text.encode() in bytes_of(cells).tobytes() and bool(
        pc.any(pc.match_substring(cells, text)).as_py()
    )


def matches(cells: Cells, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(cells, pattern).fill_null(False).to_numpy(zero_copy_only=False)


def is_among(cells: Cells, words: tuple[str, ...]) -> np.ndarray:
    return pc.is_in(cells, pa.array(words, cells.type)).to_numpy(zero_copy_only=False)


def is_blank(cells: Cells, missing: tuple[str, ...]) -> np.ndarray:
    """Where a column of numbers or dates has no value. `missing` adds the user's markers."""
    words = pa.array([*BLANKS, *missing], pa.string())
    return is_among(pc.ascii_lower(cells), tuple(pc.ascii_lower(words).to_pylist()))
