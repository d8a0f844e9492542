"""Gross values, such as a 9999 among numbers near 10.

A heavy tail thins out gradually. A gross value lies beyond a gap: many times as far from the
median as any of the rest.
"""

import numpy as np

FEWEST_VALUES = 15
MOST_GROSS = 0.05  # of the values
GAP = 5


def are_gross(values: np.ndarray) -> np.ndarray:
    """For each of one column's values, whether it is gross."""
    sizes = np.abs(values - np.median(values))
    # Where most values are equal, as rainfall is 0, the others are rare events and not errors.
    if len(values) < FEWEST_VALUES or not np.median(sizes):
        return np.zeros(len(values), bool)
    n_suspects = max(1, int(MOST_GROSS * len(values)))
    largest = np.sort(np.partition(sizes, -n_suspects - 1)[-n_suspects - 1 :])
    (gaps,) = np.nonzero(largest[1:] / GAP > largest[:-1])
    return sizes > (largest[gaps[0]] if len(gaps) else np.inf)


def gross_targets(X: np.ndarray, Y: np.ndarray, w: np.ndarray) -> np.ndarray:
    """The rows whose target is gross, though nothing in their features sets them apart."""
    present = np.flatnonzero(w)
    is_suspect = np.any([are_gross(column) for column in Y[present].T], axis=0)
    if not is_suspect.any():
        return present[:0]
    suspects, others = present[is_suspect], present[~is_suspect]
    for column in X.T:
        low, high = float(column[others].min()), float(column[others].max())
        beyond = np.maximum(column[suspects] - high, low - column[suspects])
        # A cause may be one far-out value, or a range of values that only such rows have.
        if len(suspects) > 2 and (beyond > 0).all():
            return present[:0]
        suspects = suspects[beyond <= high - low]
    return suspects


def describe_gross(targets: np.ndarray) -> str:
    example = targets.flat[np.abs(targets).argmax()]
    rows = "1 row was" if len(targets) == 1 else f"{len(targets)} rows were"
    return f"{rows} left out, with a target far beyond all the others, such as {example:g}"
