"""The test rows: at random, by class, by whole groups, or the last in time."""

import math

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.model_selection import GroupShuffleSplit, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

CHECKED_ROWS = 5000
RUNNING = 0.5  # the correlation of neighbouring errors, from which they run in time


def errors_run_in_time(X: np.ndarray, Y: np.ndarray) -> bool:
    """Whether what a linear model misses in one row, it misses in the next too. Rows are in order.

    A random split would then test each row beside its neighbours, which give its answer away.
    """
    X, Y = X[-CHECKED_ROWS:], Y[-CHECKED_ROWS:]
    errors = Y - make_pipeline(StandardScaler(), Ridge()).fit(X, Y).predict(X).reshape(Y.shape)
    least = max(RUNNING, 3 / len(Y) ** 0.5)
    return bool(((errors[1:] * errors[:-1]).sum(axis=0) > least * (errors**2).sum(axis=0)).any())


def hold_out(
    order: np.ndarray,
    share: float,
    seed: int,
    classes: np.ndarray | None,
    groups: np.ndarray | None,
    times: np.ndarray | None,
    originals: np.ndarray | None,
) -> tuple[np.ndarray, np.ndarray]:
    """Training rows and test rows, each in the sequence of `order`.

    Where the split is random, a row goes to the same side as its entry in `originals`.
    """
    if times is not None:
        # Rows that share the first test row's time are all tested: none is the other's past.
        test = order[times[order] >= times[order[-math.ceil(share * len(order))]]]
    elif groups is not None:
        if len(set(groups)) < 3:
            raise ValueError(f"--group needs at least 3 groups; the column has {len(set(groups))}.")
        splitter = GroupShuffleSplit(1, test_size=share, random_state=seed)
        test = next(splitter.split(order, groups=groups))[1]
    elif classes is not None:
        # Unlike scikit-learn's stratified split, this takes a class of one row: it trains.
        shuffled = np.random.default_rng(seed).permutation(order)
        members = [shuffled[classes[shuffled] == label] for label in np.unique(classes)]
        test = np.hstack([rows[: min(round(share * len(rows)), len(rows) - 1)] for rows in members])
    else:
        test = train_test_split(order, test_size=share, random_state=seed)[1]
    is_test = np.isin(order if originals is None else originals[order], test)
    if is_test.all() or not is_test.any():
        side = "train" if is_test.all() else "test"
        raise ValueError(
            f"Holding out {share:.0%} leaves no rows to {side} on. Change --test-size."
        )
    return order[~is_test], order[is_test]
