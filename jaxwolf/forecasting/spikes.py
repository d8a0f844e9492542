"""Gross values in a series, such as one 9999, and jumps to a far-off new level."""

import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from jaxwolf.fitting.gross import FEWEST_VALUES, GAP, are_gross
from jaxwolf.forecasting.history import History
from jaxwolf.io.markers import are_classic, find_markers

LONGEST_SPIKE = 2  # steps. What lasts longer is a new level, unless it is a number such as 9999


def screened(
    history: History, periods: Sequence[int], n_past: int | None = None, n_reported: int = 0
) -> History:
    """With its gross values missing, and its jumps marked.

    What is usual is learned from the first `n_past` steps, so the verdict on a later step depends
    on nothing after it. The first `n_reported` steps give no warning.
    """
    n_past = n_past or len(history)
    spikes, jumps = _find_spikes(history, periods, n_past)
    if len(new := spikes[spikes >= n_reported]):
        counted = "1 value" if len(new) == 1 else f"{len(new)} values"
        warnings.warn(
            f"Took {counted} of y as missing, far from the values before: the first is "
            f"{history.y[new[0]]:g} at {history.index[new[0]]}.",
            stacklevel=2,
        )
    if len(new := jumps[jumps >= n_reported]):
        warnings.warn(
            f"y has jumped to a far-off level, {history.y[new[0]]:g} at {history.index[new[0]]}, "
            "and the forecast follows it. Check that the unit of y has not changed.",
            stacklevel=2,
        )
    y = history.y.copy()
    y[spikes] = np.nan
    known = None if history.known is None else _without_markers(history.known, n_past)
    pairs = tuple((int(step), _comparable_step(y, step, min(periods))) for step in jumps)
    return replace(history.with_y(y), known=known, jumps=pairs)


def _comparable_step(y: np.ndarray, step: int, season: int) -> int:
    """The latest with a value: at the same place in the season, if there is one."""
    (seen,) = np.nonzero(~np.isnan(y[:step]))
    alike = seen[(step - seen) % season == 0]
    return int(alike[-1] if len(alike) else seen[-1])


def _without_markers(known: pd.DataFrame, n_past: int) -> pd.DataFrame:
    known = known.copy()
    for name, column in known.select_dtypes(float).items():
        values = column.to_numpy()
        known[name] = column.mask(find_markers(values[:n_past], ()).mask(values))
    return known


def _find_spikes(
    history: History, periods: Sequence[int], n_past: int
) -> tuple[np.ndarray, np.ndarray]:
    """The steps that lie far from the values before, and those at which such a level has lasted."""
    steps = np.flatnonzero(~np.isnan(history.y))
    values = history.y[steps]
    moves = np.abs(np.diff(values))
    is_past = (steps[1:] < n_past) & (moves > 0)
    if is_past.sum() < FEWEST_VALUES:
        return steps[:0], steps[:0]
    is_suspect = np.zeros(len(moves), bool)
    is_suspect[is_past] = are_gross(moves[is_past])
    is_suspect &= ~_have_a_cause(history, steps, is_suspect, periods, n_past)
    recent = pd.Series(moves).rolling(FEWEST_VALUES).median().shift().fillna(0).to_numpy()
    # A gross move is at least GAP times the others, less the median that it is measured from.
    limits = (GAP - 1) * np.maximum(moves[is_past & ~is_suspect].max(), GAP * recent)

    spikes: list[int] = []
    jumps = []
    for start in np.flatnonzero(moves > limits) + 1:
        if spikes and start <= spikes[-1] + 1:  # the way back
            continue
        usual = np.median(values[:FEWEST_VALUES])
        if start == 1 and abs(values[0] - usual) > limits[0]:
            spikes.append(0)
            continue
        for place in range(start, len(values)):
            if abs(values[place] - values[start - 1]) <= limits[start - 1]:
                break
            if place - start >= LONGEST_SPIKE and not are_classic(values[[place]]).any():
                jumps.append(place)
                break
            spikes.append(place)
    return steps[spikes], steps[jumps]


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
