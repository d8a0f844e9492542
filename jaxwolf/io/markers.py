"""Numbers that stand for a missing value, such as -999. They lie far outside their column."""

import re
from typing import NamedTuple

import numpy as np

CLASSIC = re.compile(
    r"-?(9{3,}(\.9+|\.25)?|99\.9+|8{4,}|3276[78]|65535|214748364[78]|[\d.]+e\+[23]\d)"
)
LIKELY = re.compile(r"-?99|9998|6999|-200|-9\.9+")  # only if they repeat
FAR = 5  # ranges of the other values
TAILS = 2  # a smaller gap still sets a value apart: this many lengths of the column's tail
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
            outside = values[(values < self.low) | (values > self.high)]
            marked += np.unique(outside[are_classic(outside)]).tolist()
        return np.isin(values, marked)


def spell(value: float) -> str:
    return f"{value:.10g}"


def are_classic(values: np.ndarray) -> np.ndarray:
    """Whether each is a number such as 9999 that often stands for a missing value."""
    return np.isin(values, [each for each in np.unique(values) if CLASSIC.fullmatch(spell(each))])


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
    if not len(rest):
        return Markers()
    found = tuple(each for each in suspects if _is_marker(each, np.sum(known == each), rest))
    data = known[~np.isin(known, found)] if found else known
    if not (reach := FAR * float(np.ptp(data))):
        return Markers(found)
    return Markers(found, float(data.min()) - reach, float(data.max()) + reach)


def doubtful_value(values: np.ndarray, real: tuple[float, ...]) -> float | None:
    """One that repeats far out, but could be real. A frequent 0 is data."""
    known = _known(values)
    for value in (float(known.min()), float(known.max())) if len(known) else ():
        is_it = known == value
        if not value or value in real or is_it.sum() < SUSPECT_COUNT or is_it.all():
            continue
        rest = known[~is_it]
        is_lone_negative = value < 0 <= rest.min() and value.is_integer() and -value != rest.max()
        if (_looks_marked(value) or is_lone_negative) and _stands_apart(value, rest):
            return value
        if _gap(value, rest) > SUSPECT_GAP * np.ptp(rest) and _has_many_levels(rest):
            return value
    return None


def _known(values: np.ndarray) -> np.ndarray:
    is_missing = np.isnan(values)
    return values[~is_missing] if is_missing.any() else values


def _looks_marked(value: float) -> bool:
    return bool(CLASSIC.fullmatch(spell(value)) or LIKELY.fullmatch(spell(value)))


def _is_marker(value: float, count: int, rest: np.ndarray) -> bool:
    is_classic = bool(CLASSIC.fullmatch(spell(value)))
    span = np.ptp(rest)
    if not span:  # two values are two levels, unless one can hardly be real
        return is_classic and value < 0
    is_far = _gap(value, rest) > FAR * span
    is_lone_negative = value < 0 <= rest.min()
    if count == 1:
        return is_classic and bool(is_far or (is_lone_negative and _stands_apart(value, rest)))
    # A price of 999 is more likely than a reading of -999.
    could_be_real = _gap(value, rest) < span and not is_lone_negative
    return bool(is_far or (_stands_apart(value, rest) and not could_be_real))


def _stands_apart(value: float, rest: np.ndarray) -> bool:
    low, high = np.quantile(rest, [0.1, 0.9])
    tail = low - rest.min() if value < low else rest.max() - high
    least = max(TAILS * tail, LEAST_GAP * np.ptp(rest))
    return bool(_gap(value, rest) > least) and _has_many_levels(rest)


def _gap(value: float, rest: np.ndarray) -> float:
    return max(value - rest.max(), rest.min() - value)


def _has_many_levels(values: np.ndarray) -> bool:
    return len(np.unique(values)) > FEW_LEVELS
