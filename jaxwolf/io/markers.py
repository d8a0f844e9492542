"""Numbers that stand for a missing value, such as -999. They lie far outside their column."""

import re
from typing import NamedTuple

import numpy as np

CLASSIC = re.compile(r"-?(9{3,}(\.9+)?|99\.9+|8{4,}|3276[78]|65535|214748364[78]|[\d.]+e\+[23]\d)")
LIKELY = re.compile(r"99|9998|6999|-\d+|-9\.9+")
FAR = 5  # ranges of the other values
TAILS = 2  # a smaller gap will do for a value that repeats: this many lengths of the column's tail
LEAST_GAP = 0.1  # of the range
FEW_LEVELS = 10  # up to here, gaps are ordinary
MOST_PER_END = 3
SUSPECT_GAP = 10  # ranges, for a value that does not look like a marker
SUSPECT_COUNT = 3


class Markers(NamedTuple):
    """Of one column. New rows may bring classic ones, which count outside `low` and `high`."""

    found: tuple[float, ...] = ()
    low: float | None = None
    high: float | None = None

    def mask(self, values: np.ndarray) -> np.ndarray:
        marked = [*self.found]
        if self.low is not None and self.high is not None:
            outside = np.unique(values[(values < self.low) | (values > self.high)])
            marked += [value for value in outside if CLASSIC.fullmatch(spell(value))]
        return np.isin(values, marked)


def spell(value: float) -> str:
    return f"{value:.10g}"


def find_markers(values: np.ndarray, real: tuple[float, ...]) -> Markers:
    """`real` are the values that the user vouches for."""
    known = _known(values)
    rest = known
    suspects = []
    for extreme in np.min, np.max:
        for _ in range(MOST_PER_END):
            if not len(rest) or (value := float(extreme(rest))) in real or not _looks_marked(value):
                break
            suspects.append(value)
            rest = rest[rest != value]
    if not len(rest) or not (span := float(np.ptp(rest))):
        return Markers()
    found = tuple(value for value in suspects if _is_marker(value, known, rest))
    data = known[~np.isin(known, found)] if found else known
    return Markers(found, float(data.min()) - FAR * span, float(data.max()) + FAR * span)


def doubtful_value(values: np.ndarray, real: tuple[float, ...]) -> float | None:
    """One that repeats very far out, but could be real. A frequent 0 is data."""
    known = _known(values)
    for value in (known.min(), known.max()) if len(known) else ():
        is_it = known == value
        if value and value not in real and SUSPECT_COUNT <= is_it.sum() < len(known) / 2:
            rest = known[~is_it]
            if _gap(value, rest) > SUSPECT_GAP * np.ptp(rest) and _has_many_levels(rest):
                return float(value)
    return None


def _known(values: np.ndarray) -> np.ndarray:
    is_missing = np.isnan(values)
    return values[~is_missing] if is_missing.any() else values


def _looks_marked(value: float) -> bool:
    return bool(CLASSIC.fullmatch(spell(value)) or LIKELY.fullmatch(spell(value)))


def _is_marker(value: float, known: np.ndarray, rest: np.ndarray) -> bool:
    gap = _gap(value, rest)
    span = np.ptp(rest)
    is_classic = bool(CLASSIC.fullmatch(spell(value)))
    is_only_negative = value < 0 <= rest.min()
    if np.count_nonzero(known == value) < 2 and not (
        is_classic and (is_only_negative or gap > FAR * span)
    ):
        return False
    if gap > FAR * span:
        return True
    if not _has_many_levels(rest) or not (is_classic or is_only_negative or value > 0):
        return False
    low, high = np.quantile(rest, [0.1, 0.9])
    tail = low - rest.min() if value < low else rest.max() - high
    return bool(gap > max(TAILS * tail, LEAST_GAP * span))


def _gap(value: float, rest: np.ndarray) -> float:
    return max(value - rest.max(), rest.min() - value)


def _has_many_levels(values: np.ndarray) -> bool:
    return len(np.unique(values)) > FEW_LEVELS
