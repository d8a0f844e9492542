"""Joins new rows to the series that a forecaster has stored."""

import warnings
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from jaxwolf.forecasting.history import History, Panel, longest
from jaxwolf.forecasting.panel import by_series, naming, of_series
from jaxwolf.forecasting.series import read_history, time_index, with_known


@dataclass(frozen=True)
class Joiner:
    stored: Panel
    window: int  # the fewest values of a series that can stand alone
    memory: int  # the longest gap across which the stored values help such a series
    keeps_all: bool  # for a refit, which must lose nothing that is stored

    def read(self, y: ArrayLike | None, X: ArrayLike | None, known: ArrayLike | None) -> Panel:
        """The series of `y`, or without it all the stored ones."""
        parts = dict.fromkeys(self.stored) if y is None else by_series(y, "y")
        if (None in self.stored) != (None in parts):
            levels = "one level" if None in self.stored else "two levels: the series, and the time"
            raise ValueError(f"As in fit, the index of y must have {levels}.")
        own_X = by_series(X, "X")
        own_known = by_series(known, "known")
        like = longest(self.stored)
        panel = {}
        for label, rows in parts.items():
            stored = self.stored.get(label)
            with naming(label):
                if rows is None and label not in own_known and None not in own_known:
                    panel[label] = self.stored[label]
                    continue
                inputs = of_series(own_known, label, "known")
                has_only_future = inputs is not None and np.all(pd.isna(rows))
                if stored and (rows is None or has_only_future):
                    panel[label] = stored if inputs is None else _with_future(stored, inputs)
                    continue
                assert rows is not None
                new = read_history(rows, of_series(own_X, label, "X"), inputs, like)
                panel[label] = self._joined(stored, new) if stored else new
        return panel

    def _joined(self, stored: History, new: History) -> History:
        is_bare = not new.timeline and new.first_number == 0  # says nothing of its time
        place = self._bare_place(stored, new) if is_bare else self._place(stored, new)
        if place is not None:
            return _merged(stored, new, place, self.keeps_all)
        if self.keeps_all:
            is_alike = bool(stored.timeline) == bool(new.timeline)
            is_enough = (
                is_alike and new.times[0] <= stored.times[0] <= stored.times[-1] <= new.times[-1]
            )
        else:
            is_enough = len(new) >= self.window
        if not is_enough:
            alone = "hold all the stored steps" if self.keeps_all else f"have {self.window} values"
            raise ValueError(
                f"y must continue the stored series, which ends at {stored.index[-1]}, or at least "
                f"{alone}. It has {len(new)}, from {new.index[0]}."
            )
        return new

    def _bare_place(self, stored: History, new: History) -> int | None:
        if self.keeps_all:
            return 0 if _agree(stored.y, new.y) else len(stored)
        if len(new) >= self.window:
            return None
        warnings.warn(
            f"y has no times and fewer than {self.window} values, so it was taken to follow the "
            "stored series at once.",
            stacklevel=2,
        )
        return len(stored)

    def _place(self, stored: History, new: History) -> int | None:
        """The stored series' step at which `new` begins, or None if it stands alone."""
        if bool(stored.timeline) != bool(new.timeline) or stored.stride != new.stride:
            return None
        must_join = self.keeps_all or len(new) < self.window
        longest_gap = len(stored) if must_join else self.memory
        place = int(stored.index_with(longest_gap + 1).get_indexer(new.index[:1])[0])
        if place < 0:
            return None
        # A few values may have been revised. If many differ, this is another series.
        is_revision = len(stored) - place < self.window or _agree(stored.y[place:], new.y)
        return place if must_join or is_revision else None


def _agree(old: np.ndarray, new: np.ndarray) -> bool:
    """Whether most of their first values are equal."""
    pairs = np.c_[old[: len(new)], new[: len(old)]]
    pairs = pairs[~np.isnan(pairs).any(axis=1)]
    return bool(2 * np.isclose(*pairs.T).sum() > len(pairs))


def _merged(stored: History, new: History, place: int, keeps_later: bool) -> History:
    """New values replace old ones."""
    end = place + len(new)
    size = max(end, len(stored)) if keeps_later else end
    values = pd.DataFrame(new.values, range(place, end)).combine_first(pd.DataFrame(stored.values))
    known = stored.known
    if known is not None:
        if new.known is not None:
            known = _updated(known, new.known.set_axis(new.known.index + place))
        known = known.reindex(range(max(known.index[-1] + 1, size)))
        _warn_of_gaps(known[place:end][~np.isnan(new.y)])
    timeline = stored.timeline and stored.timeline.ending_at(stored.index_with(size)[size - 1])
    whole = values.reindex(range(size)).to_numpy()
    return replace(stored, values=whole, timeline=timeline, known=known)


def _updated(old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """An empty number in `new` keeps the old one, but an empty label cancels it."""
    whole = new.combine_first(old)[[*old]].astype(old.dtypes)
    labels = [*old.select_dtypes(exclude=float)]
    whole.loc[new.index, labels] = new[labels]
    return whole


def _warn_of_gaps(known: pd.DataFrame) -> None:
    if n_lacking := int(known.select_dtypes(float).isna().any(axis=1).sum()):
        warnings.warn(
            f"{n_lacking} of the new rows lack a known input, and took that of the row before.",
            stacklevel=2,
        )


def _with_future(stored: History, known: ArrayLike) -> History:
    assert stored.known is not None
    index = time_index(known, "known")
    has_no_times = index.equals(pd.RangeIndex(len(index))) or (
        bool(stored.timeline) and not isinstance(index, pd.DatetimeIndex)
    )
    if has_no_times and len(index) < len(stored):  # the future rows alone
        known = pd.DataFrame(known).set_axis(stored.index_with(len(index))[len(stored) :])
    new = with_known(stored, known, stored.index, stored).known
    assert new is not None
    # Steps that were not given are empty rows in `new`.
    is_given = new.notna().any(axis=1) | (new.index >= len(stored))
    return replace(stored, known=_updated(stored.known, new[is_given]))
