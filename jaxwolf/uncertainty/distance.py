"""How far a row is from the data: the predictive deviation of the LS-SVM's Gaussian process.

It is measured against a bounded number of reference rows, so it serves every solver and its cost
does not grow with the table. With the system's s and A, and k = s k(reference, x),

    deviation² = 1/C + k(x, x) - kᵀ A⁻¹ k + (1 - sᵀ A⁻¹ k)² / sᵀ A⁻¹ s.
"""

from dataclasses import dataclass

import jax
import numpy as np
from jax import Array
from jaxtyping import Float
from scipy.linalg import cho_factor, cho_solve, solve_triangular

from jaxwolf.arrays import Features, Indices, bucket
from jaxwolf.lssvm.kernels import KERNELS, Params
from jaxwolf.runtime.programs import program

BLOCK_ROWS = 256
STRIP_ROWS = 256
LEAST_RIDGE = 1e-11  # of the trace, so that rounding stays far below the noise


@dataclass(eq=False)
class Reference:
    rows: Float[np.ndarray, "rows features"]
    weights: Float[np.ndarray, " rows"]


class Distance:
    """The reference's system, factored."""

    def __init__(self, reference: Reference, params: Params) -> None:
        self._reference = reference
        self._s = np.sqrt(reference.weights)
        try:
            self._factor(params)
        except np.linalg.LinAlgError:  # an indefinite kernel has no Gaussian process
            self._factor(params._replace(kernel=KERNELS["matern32"]))

    def _factor(self, params: Params) -> None:
        self._params = params
        columns, _ = self._columns(self._reference.rows)
        A = columns * self._s
        self._ridge = max(1 / float(params.C), LEAST_RIDGE * np.abs(A.diagonal()).sum())
        identity = np.eye(len(A))
        L = np.linalg.cholesky(A + self._ridge * identity)
        self._whitener = solve_triangular(L, identity, lower=True)
        self._ones = self._whitener @ self._s

    def deviation(self, X: np.ndarray) -> np.ndarray:
        return np.sqrt(self._variance(X)[0])

    def held_out_deviation(self, X: np.ndarray, left_out: Indices) -> np.ndarray:
        """The same if some reference rows were not there. Each adds what it had explained."""
        variance, z, of_bias = self._variance(X)
        if not 0 < len(left_out) < len(self._s):
            return np.sqrt(variance)
        columns = self._whitener[:, left_out]
        gains = z + np.outer(self._ones, of_bias)  # the whitened weights of each prediction
        influence = columns.T @ gains
        columns = columns - np.outer(self._ones, self._ones @ columns) / (self._ones @ self._ones)
        precision = columns.T @ columns
        precision.flat[:: len(left_out) + 1] *= 1 + LEAST_RIDGE
        explained = (influence * cho_solve(cho_factor(precision), influence)).sum(axis=0)
        return np.sqrt(variance + explained)

    def _variance(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each row's variance, its whitened column, and the bias's share in its prediction."""
        columns, own = self._columns(X)
        z = _lower_product(self._whitener, columns)
        of_bias = (1 - self._ones @ z) / (self._ones @ self._ones)
        unexplained = (own - np.einsum("ij,ij->j", z, z)).clip(0)
        variance = self._ridge + unexplained + of_bias**2 * (self._ones @ self._ones)
        return variance, z, of_bias

    def _columns(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """s k(reference, x) and k(x, x), in blocks of one shape."""
        rows = self._reference.rows
        padded = np.resize(rows, (bucket(len(rows)), rows.shape[1]))
        columns = np.empty((len(X), len(rows)))
        own = np.empty(len(X))
        for start in range(0, len(X), BLOCK_ROWS):
            block = X[start : start + BLOCK_ROWS]
            full = np.resize(block, (BLOCK_ROWS, X.shape[1]))
            matrix, diagonal = jax.device_get(_kernel(self._params, padded, full))
            columns[start : start + len(block)] = matrix[: len(block), : len(rows)] * self._s
            own[start : start + len(block)] = diagonal[: len(block)]
        return columns.T, own


def _lower_product(lower: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """lower @ columns, in strips that skip most of the zeros above the diagonal."""
    product = np.empty(columns.shape)
    for top in range(0, len(lower), STRIP_ROWS):
        end = top + STRIP_ROWS
        np.matmul(lower[top:end, :end], columns[:end], out=product[top:end])
    return product


@program
def _kernel(params: Params, reference: Features, X: Features) -> tuple[Array, Array]:
    diagonal = jax.vmap(lambda x: params.matrix(x, x)[0, 0])(X[:, None])
    return params.matrix(X, reference), diagonal
