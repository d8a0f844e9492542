"""The cross-validation pass beside a careful SciPy loop, for the same candidates and folds."""

import os

import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import gmean
from sklearn.datasets import make_friedman1
from sklearn.model_selection import KFold
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from bench import peers
from bench.common import show, timed
from jaxwolf import cv_error

PACKS = {300: 48, 517: 24, 1000: 16, 2003: 8, 4000: 8}  # rows: candidates


def measure(n_rows: int, n_folds: int) -> dict[str, float]:
    X, y = map(scale, make_friedman1(n_rows, 8, noise=1, random_state=0))
    folds = list(KFold(n_folds, shuffle=True, random_state=0).split(X))
    pack, repeats = peers.pack(PACKS[n_rows]), 5 if n_rows < 2000 else 2 if n_rows < 4000 else 1

    def ours():
        return cv_error(X, y, C=pack[:, 0], sigma=pack[:, 1], cv=folds)

    cold, _ = timed(ours)
    warm, errors = timed(ours, repeats)
    careful, distances = np.inf, cdist(X, X, "sqeuclidean")
    some = pack[: len(pack) // 4]  # its time does not depend on the candidate
    for threads in {1, os.cpu_count()}:
        with threadpool_limits(threads):
            seconds, expected = timed(
                lambda: peers.careful_scipy(distances, y, folds, some), repeats
            )
        careful = min(careful, seconds * len(pack) / len(some))
    np.testing.assert_allclose(errors[: len(some)], expected, rtol=1e-8)
    row = {"rows": n_rows, "folds": n_folds, "candidates": len(pack), "compile s": cold - warm}
    row |= {"jaxwolf ms": 1e3 * warm / len(pack), "SciPy ms": 1e3 * careful / len(pack)}
    row["x SciPy"] = careful / warm
    few = pack[: len(pack) // 8]
    textbook = timed(lambda: peers.textbook(X, y, folds, few))[0] / len(few)
    row["x textbook"] = textbook * len(pack) / warm
    operations = tree_operations(n_folds, n_rows / n_folds)
    return row | {"% of product rate": 100 * operations * len(pack) / warm / peers.product_rate()}


def tree_operations(n_folds: int, size: float) -> float:
    """The least that a fold tree needs: each half is eliminated from the other, and so on."""

    def branch(kept: int) -> float:
        halves = (kept // 2, kept - kept // 2) if kept > 1 else ()
        return sum(
            kept**3 - half**3 + branch(half) if half > 1 else (kept - 1) ** 3 for half in halves
        )

    return branch(n_folds) * size**3 / 3


def run() -> None:
    rows = [measure(n_rows, n_folds) for n_rows in PACKS for n_folds in (5, 10)]
    ratios = [row["x SciPy"] for row in rows]
    note = f"The least ratio is {min(ratios):.2f}, and the geometric mean {gmean(ratios):.2f}."
    show("One candidate, warm", rows, note)
    print(
        f"SciPy has its best thread setting, and its distances for free. "
        "The machine's float64 matrix product ran at "
        f"{peers.product_rate() / 1e9:.0f} GFLOP/s; the share counts only the operations that the "
        "tree needs, without padding or kernels."
    )
