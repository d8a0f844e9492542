"""Gross values in a series, such as one 9999. They are taken as missing."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from jaxwolf.fitting.gross import FEWEST_VALUES, GAP, are_gross
from jaxwolf.forecasting.history import History

LONGEST_SPIKE = 2  # steps. What lasts longer is a new level, unless it repeats one number


def find_spikes(history: History, periods: Sequence[int], n_past: int) -> np.ndarray:
    """The steps that jump far more than the series ever does. What is usual is learned from the
    first `n_past` steps, so a later step's verdict depends on nothing after it."""
    steps = np.flatnonzero(~np.isnan(history.y))
    values = history.y[steps]
    moves = np.abs(np.diff(values))
    is_past = (steps[1:] < n_past) & (moves > 0)
    if is_past.sum() < FEWEST_VALUES:
        return steps[:0]
    is_suspect = np.zeros(len(moves), bool)
    is_suspect[is_past] = are_gross(moves[is_past])
    is_suspect &= ~_have_a_cause(history, steps, is_suspect, periods, n_past)
    recent = pd.Series(moves).rolling(FEWEST_VALUES).median().shift().fillna(0).to_numpy()
    # A gross move is at least GAP times the others, less the median that it is measured from.
    limits = (GAP - 1) * np.maximum(moves[is_past & ~is_suspect].max(), GAP * recent)

    spikes: list[int] = []
    for start in np.flatnonzero(moves > limits) + 1:
        if spikes and start <= spikes[-1] + 1:  # the way back
            continue
        usual = np.median(values[:FEWEST_VALUES])
        if start == 1 and abs(values[0] - usual) > limits[0]:
            spikes.append(0)
            continue
        for place in range(start, len(values)):
            is_far = abs(values[place] - values[start - 1]) > limits[start - 1]
            is_marker = values[place] == values[start] != 0
            if not (is_far and (place - start < LONGEST_SPIKE or is_marker)):
                break
            spikes.append(place)
    return steps[spikes]


def _have_a_cause(
    history: History, steps: np.ndarray, is_suspect: np.ndarray, periods: Sequence[int], n_past: int
) -> np.ndarray:
    """For each move: whether it comes back a season later, or with a rare known input."""
    ends = steps[1:]
    suspects = ends[is_suspect]
    has_cause = np.zeros(len(ends), bool)
    for period in (period for period in periods if period > LONGEST_SPIKE):
        has_cause |= np.isin(ends - period, suspects) | np.isin(ends + period, suspects)
    if history.known is not None and len(suspects):
        known = pd.get_dummies(history.known[:n_past], dtype=float)
        others = known.drop(index=np.r_[suspects, suspects - 1], errors="ignore")
        is_rare = ((known < others.min()) | (known > others.max())).any(axis=1)
        rare = np.flatnonzero(is_rare)
        has_cause |= np.isin(ends, rare) | np.isin(steps[:-1], rare)
    return has_cause
