"""Turns a user's `cv` into indices, and draws the subsample that large tables are tuned on."""

from collections.abc import Iterable
from numbers import Integral
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from jaxwolf.fitting.copies import with_copies_together
from jaxwolf.lssvm.data import CV, Split, Splits

MAX_INDICES = 1e9
ENOUGH_TESTED = 1000
RAREST_SHARE = 0.02  # of a subsample, for a class that has that many rows


class Splitter(Protocol):
    def split(
        self, X: ArrayLike, y: ArrayLike | None, groups: ArrayLike | None
    ) -> Iterable[Split]: ...


type CVOption = int | str | Splitter | Iterable[Split]
type Codes = np.ndarray | None  # a class's or a group's number for each row, if there is one


def make_splits(
    cv: CVOption,
    X: np.ndarray,
    labels: Codes,
    groups: Codes,
    seed: int,
    y: ArrayLike | None = None,
    copies: Codes = None,
) -> CV:
    """Checked (train, test) indices, or "loo". `labels` are class numbers, to stratify by.

    With a number of folds or "loo", rows that have one code in `copies` share a fold.
    """
    from sklearn import model_selection  # slow to import, and prediction does without it

    n_rows = len(X)
    if copies is not None and isinstance(cv, Integral):
        _, firsts, cluster = np.unique(copies, return_index=True, return_inverse=True)
        folds = make_splits(cv, X, labels, groups, seed)
        moved = (with_copies_together(fold, firsts[cluster]) for fold in folds)  # type: ignore[arg-type]
        return [(train, test) for train, test in moved if len(train) and len(test)]
    if copies is not None:
        groups = copies
    if isinstance(cv, str) and cv == "loo":
        if groups is None:
            _require_rows(n_rows, 2, cv)
            return "loo"
        cv = model_selection.LeaveOneGroupOut()
    elif isinstance(cv, Integral) and int(cv) >= 2:
        _require_rows(n_rows, int(cv), cv)
        cv = _folds(int(cv), labels, groups, seed)
        X = np.empty((n_rows, 0))
    if hasattr(cv, "split") and not isinstance(cv, str):
        given = X, y if labels is None else labels, groups
        if hasattr(cv, "get_n_splits"):
            _require_few(cv.get_n_splits(*given), n_rows)
        cv = cv.split(*given)
    if isinstance(cv, str) or not isinstance(cv, Iterable):
        raise ValueError(
            "cv must be a number of folds (2 or more), 'loo', a scikit-learn splitter, or a list "
            f"of (train, test) indices; got {cv!r}."
        )
    splits = []
    for pair in cv:
        if not hasattr(pair, "__len__") or len(pair) != 2:
            raise ValueError("Each split in cv must be a pair (train indices, test indices).")
        splits.append((_indices(pair[0], n_rows), _indices(pair[1], n_rows)))
        _require_few(len(splits), n_rows)
    if not splits:
        raise ValueError("cv gave no splits. A generator can be used only once: pass a list.")
    return splits


def last_splits(splits: Splits, n_rows: int) -> Split:
    """The last split, joined with those before it until it tests enough rows to calibrate on."""
    train, test = splits[-1]
    least_train = len(train) / 2
    enough = min(n_rows / 10, ENOUGH_TESTED)
    for other_train, other_test in reversed(splits[:-1]):
        if len(test) >= enough or len(shared := train[np.isin(train, other_train)]) < least_train:
            break
        train, test = shared, np.union1d(test, other_test)
    return train, test


def _require_few(n_splits: int, n_rows: int) -> None:
    if n_splits * n_rows > MAX_INDICES:
        raise ValueError(f"cv has too many splits for {n_rows:,} rows. Use fewer folds, or 'loo'.")


def _require_rows(n_rows: int, needed: int, cv: CVOption) -> None:
    if n_rows < needed:
        raise ValueError(f"cv={cv!r} needs at least {needed} rows; got n_samples={n_rows}.")


def _folds(n_folds: int, labels: Codes, groups: Codes, seed: int) -> Splitter:
    from sklearn import model_selection

    options = {"n_splits": n_folds, "shuffle": True, "random_state": seed}
    counts = np.zeros(1) if labels is None else np.unique(labels, return_counts=True)[1]
    stratify = counts.min() >= n_folds
    if groups is not None:
        if (n_groups := len(np.unique(groups))) < n_folds:
            raise ValueError(f"{n_folds} folds need at least {n_folds} groups; got {n_groups}.")
        kind = model_selection.StratifiedGroupKFold if stratify else model_selection.GroupKFold
        return kind(**options)
    if labels is None:
        return model_selection.KFold(**options)
    if stratify:
        return model_selection.StratifiedKFold(**options)
    # A class with fewer rows than folds, which scikit-learn objects to: deal the rows round.
    order = np.lexsort((np.random.default_rng(seed).random(len(labels)), labels))
    return model_selection.PredefinedSplit(np.argsort(order) % n_folds)


def _indices(rows: ArrayLike, n_rows: int) -> np.ndarray:
    rows = np.asarray(rows)
    if rows.dtype == bool and rows.shape == (n_rows,):
        rows = np.flatnonzero(rows)
    if rows.ndim != 1 or not len(rows) or rows.dtype.kind not in "iu":
        raise ValueError("Every split in cv needs integer indices of training rows and test rows.")
    if rows.min() < 0 or rows.max() >= n_rows:
        raise ValueError(
            f"cv has indices from {rows.min()} to {rows.max()}, and X has {n_rows} rows."
        )
    return rows.astype(np.intp)


def subsample(size: int, w: np.ndarray, labels: Codes, groups: Codes, seed: int) -> np.ndarray:
    """At most `size` rows, in their order: small groups whole, and rare classes represented."""
    if size >= len(w):
        return np.arange(len(w))
    random = np.random.default_rng(seed)
    turn = random.random(len(w))
    if groups is not None:
        _, group, counts = np.unique(groups, return_inverse=True, return_counts=True)
        if counts.max() <= size / 20:
            turn = random.random(len(counts))[group]
    if labels is not None:
        counts = np.bincount(labels)
        turn *= (counts / np.maximum(counts, min(RAREST_SHARE, 0.5 / len(counts)) * len(w)))[labels]
    return np.sort(np.argsort(turn + (w == 0), kind="stable")[:size])


def restrict(splits: CV, rows: np.ndarray) -> CV:
    """The same splits on a subsample, which keeps their groups and their order in time."""
    if isinstance(splits, str):
        return splits
    kept = [
        tuple(np.searchsorted(rows, side[np.isin(side, rows)]) for side in pair) for pair in splits
    ]
    usable = [(train, test) for train, test in kept if len(train) and len(test)]
    if not usable:
        raise ValueError(f"A subsample of {len(rows)} rows leaves no split of cv. Raise tune_size.")
    return usable
