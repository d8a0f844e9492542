"""Learns a linear map of the features, for structure that lies across their axes.

The rows U, in units of their widths, become Z = U diag(e^g) (I + P Qᵀ). P starts at 0 under a
Gaussian prior. The map maximises the evidence of the LS-SVM's Gaussian process, which overfits far
less than a cross-validated error with as many free numbers. Its gradient is written out, so that a
fit that ends without a map compiles nothing for it.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky, lapack
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from jaxwolf.lssvm.data import Data
from jaxwolf.lssvm.race import radial_slope, radial_value

RANK = 16  # of P Qᵀ. With more features, Q holds the directions that promise most
WIDTH_PRIOR = 0.3  # the deviation of each g
COMMON_PRIOR = 3.0  # of the natural logarithms of the ridge and of the common width
LEAST_RIDGE = 1e-10


class Metric(NamedTuple):
    matrix: np.ndarray  # (features, features)
    ridge: float  # 1/C
    penalty: float = 0.0  # the prior's, for P. It measures how much has been fitted
    gain: float = 0.0  # in log evidence, over the same widths without P


def learn_metric(data: Data, member: tuple[float, ...], start: Metric, max_evals: int) -> Metric:
    """`member` is a radial kernel's coefficients. Every row has some weight."""
    X, Y, w = map(np.asarray, data)
    U = (X - X.mean(axis=0)) @ start.matrix
    Y = _standardised(Y)
    n_features = U.shape[1]
    Q = np.eye(n_features)
    if n_features > RANK:
        slopes = U.T @ _surprise(U, Y, w, member, start.ridge)[1]
        Q = np.linalg.eigh(slopes + slopes.T).eigenvectors[:, :RANK]
    deviations = np.r_[
        [COMMON_PRIOR] * 2, [WIDTH_PRIOR] * n_features, [(2 * n_features) ** -0.5] * Q.size
    ]

    def unpack(unit: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """From coordinates in which the prior is standard."""
        log_ridge, log_common, g, P = np.split(unit * deviations, [1, 2, 2 + n_features])
        ridge = max(start.ridge * np.exp(log_ridge.item()), LEAST_RIDGE)
        return ridge, np.exp(log_common + g), np.eye(n_features) + P.reshape(Q.shape) @ Q.T

    values: list[float] = []

    def objective(unit: np.ndarray) -> tuple[float, np.ndarray]:
        ridge, stretch, mix = unpack(unit)
        V = U * stretch
        value, by_Z, by_log_ridge = _surprise(V @ mix, Y, w, member, ridge)
        by_g = (by_Z @ mix.T * V).sum(axis=0)
        gradient = np.r_[by_log_ridge, by_g.sum(), by_g, (V.T @ by_Z @ Q).ravel()]
        values.append(value + unit @ unit / 2)
        return values[-1], gradient * deviations + unit

    options = {"maxfun": max_evals, "maxls": 5}
    limits = [(-6, 6)] * len(deviations)
    found = minimize(objective, 0 * deviations, jac=True, bounds=limits, options=options)
    unit = found.x
    ridge, stretch, mix = unpack(unit)
    penalty = (unit[2 + n_features :] ** 2).sum() / 2
    plain = np.r_[unit[: 2 + n_features], np.zeros(Q.size)]
    gain = min(values[0], objective(plain)[0]) - found.fun
    return Metric(start.matrix * stretch @ mix, ridge, float(penalty), float(gain))


def _standardised(Y: np.ndarray) -> np.ndarray:
    """Without constant targets, which are evidence of nothing."""
    Y = Y[:, np.ptp(Y, axis=0) > 0]
    return (Y - Y.mean(axis=0)) / np.ptp(Y, axis=0)


def kurtosis(data: Data, member: tuple[float, ...], metric: Metric) -> float:
    """Of the leave-one-out errors. It is 3 if they are normal, and large if a few rows dominate."""
    X, Y, w = map(np.asarray, data)
    Z = X @ metric.matrix
    H, _ = _precision(radial_value(cdist(Z, Z), member, np), metric.ridge / w)
    squares = (H @ _standardised(Y) / H.diagonal()[:, None]) ** 2
    return float(np.mean((squares**2).mean(axis=0) / squares.mean(axis=0) ** 2))


def _precision(K: np.ndarray, noise: np.ndarray) -> tuple[np.ndarray, float]:
    """The matrix that takes targets to alpha, bias included, and its system's log determinant."""
    K.flat[:: len(K) + 1] += noise
    L = cholesky(K.T, lower=True, overwrite_a=True, check_finite=False)
    log_determinant = 2 * np.log(L.diagonal()).sum()
    H = lapack.dpotri(L, lower=True, overwrite_c=True)[0]
    H = H + np.tril(H, -1).T
    ones = H.sum(axis=1)
    return H - np.outer(ones, ones / ones.sum()), log_determinant + np.log(ones.sum())


def _surprise(
    Z: np.ndarray, Y: np.ndarray, w: np.ndarray, member: tuple[float, ...], ridge: float
) -> tuple[float, np.ndarray, float]:
    """Minus the log evidence of the mean target, and its slopes in Z and in log ridge.

    The bias and each target's variance take their best values.
    """
    n_rows, n_targets = Y.shape
    r = cdist(Z, Z)
    try:
        H, log_determinant = _precision(radial_value(r, member, np), ridge / w)
    except np.linalg.LinAlgError:
        return 1e30, np.zeros_like(Z), 0.0
    alpha = H @ Y
    misfits = (Y * alpha).sum(axis=0)
    value = (n_rows - 1) * np.log(misfits).mean() + log_determinant

    by_K = H - (n_rows - 1) / n_targets * (alpha / misfits) @ alpha.T
    pull = by_K * radial_slope(r, member, np) / np.where(r > 0, r, np.inf)
    by_Z = pull.sum(axis=1)[:, None] * Z - pull @ Z
    return value / 2, by_Z, (by_K.diagonal() * ridge / w).sum() / 2
