"""The LS-SVM's cross-validation as users write it today, and the machine's own limit."""

from functools import cache

import numpy as np
from scipy import linalg

from bench.common import rmse, timed


@cache
def product_rate() -> float:
    """Operations per second of a large float64 matrix product, on all cores."""
    A = np.random.default_rng(0).random((2500, 2500))
    B = A.T.copy()
    return 2 * len(A) ** 3 / timed(lambda: A @ B, 4)[0]


def careful_scipy(distances, y, folds, candidates):
    """From squared distances: the kernel once a candidate, and one Cholesky a fold, in place."""
    errors = []
    for C, sigma in candidates:
        K, by_fold = np.exp(distances * (-0.5 / sigma**2)), []
        for train, test in folds:
            A = K.take(train, axis=0).take(train, axis=1)
            A.flat[:: len(A) + 1] += 1 / C
            factor = linalg.cho_factor(A.T, lower=True, overwrite_a=True, check_finite=False)
            R = np.c_[y[train], np.ones(len(train))]
            u, v = linalg.cho_solve(factor, R, check_finite=False).T
            bias, alpha = u.sum() / v.sum(), np.zeros(len(y))
            alpha[train] = u - bias * v
            by_fold.append(rmse(y[test], K[test] @ alpha + bias))
        errors.append(np.mean(by_fold))
    return np.array(errors)


def textbook(X, y, folds, candidates):
    """For each candidate and fold, a new kernel and a general solve of the bordered system."""

    def kernel(U, V, sigma):
        squares = (U**2).sum(axis=1)[:, None] + (V**2).sum(axis=1) - 2 * U @ V.T
        return np.exp(-squares / (2 * sigma**2))

    def error(C, sigma, train, test):
        system = np.ones((len(train) + 1, len(train) + 1))
        system[0, 0], system[1:, 1:] = 0, kernel(X[train], X[train], sigma) + np.eye(len(train)) / C
        solution = linalg.solve(system, np.r_[0, y[train]])
        return rmse(y[test], kernel(X[test], X[train], sigma) @ solution[1:] + solution[0])

    return np.array([np.mean([error(*each, *fold) for fold in folds]) for each in candidates])


def pack(size: int) -> np.ndarray:
    """Rows of (C, sigma)."""
    return 10 ** np.random.default_rng(0).uniform([-1, 0], [4, 1], (size, 2))
