"""How large the errors are near a row: a smooth function of its prediction and its features.

It is a gamma regression with a log link, on polynomials of ranks. Ranks are bounded, so a far-out
row gets the noise of the edge of the data.
"""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float
from numpy.polynomial.legendre import legvander

from jaxwolf.arrays import Indices
from jaxwolf.uncertainty.held_out import quantile

N_KNOTS = 21
DEGREE = 3
MOST_FEATURES = 12
RIDGE = 100
PREDICTION_FREEDOM = 6  # the noise follows the prediction more often than any one feature
CLEAR_EFFECT = 0.25  # a coefficient, beyond which the ridge lets go of it
SIZE_LIMITS = (1e-9, 30)  # in mean sizes
NEWTON_STEPS = 8


@dataclass(eq=False)
class Noise:
    features: Indices
    knots: Float[np.ndarray, "inputs knots"]  # quantiles of the prediction, then of the features
    coef: Float[np.ndarray, " terms"]

    def __call__(self, X: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        inputs = np.c_[predicted, X[:, self.features]]
        return np.exp(_basis(inputs, self.knots) @ self.coef)


def fit_noise(
    X: np.ndarray, predicted: np.ndarray, sizes: np.ndarray, w: np.ndarray, with_copies: np.ndarray
) -> tuple[Noise, np.ndarray]:
    """The noise, and its value at each of these rows if that row had been left out.

    `with_copies` is the weight that would go with it.
    """
    unit = np.average(sizes, weights=w) or 1.0
    sizes = np.clip(sizes / unit, *SIZE_LIMITS)
    features = _telling_features(X, sizes, w)
    inputs = np.c_[predicted, X[:, features]]
    knots = quantile(inputs, np.linspace(0, 1, N_KNOTS), w).T
    coef, left_out = _gamma_regression(_basis(inputs, knots), sizes, w, with_copies)
    coef[0] += np.log(unit)
    return Noise(features, knots, coef), unit * np.exp(left_out.clip(max=np.log(SIZE_LIMITS[1])))


def _telling_features(X: np.ndarray, sizes: np.ndarray, w: np.ndarray) -> Indices:
    """Those whose upper and lower halves differ most in the size of their errors."""
    centred = w * (sizes - np.average(sizes, weights=w))
    medians = quantile(X, 0.5, w)
    differences = np.abs(centred @ np.sign(X - medians))
    return np.sort(np.argsort(-differences, kind="stable")[:MOST_FEATURES])


def _basis(inputs: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """A constant, and Legendre's polynomials of each input's rank. Higher orders count less."""
    damping = np.sqrt(np.arange(1, DEGREE + 1))
    pairs = zip(inputs.T, knots, strict=True)
    terms = [legvander(_ranks(values, own), DEGREE)[:, 1:] / damping for values, own in pairs]
    terms[0] *= PREDICTION_FREEDOM
    return np.column_stack([np.ones(len(inputs)), *terms])


def _ranks(values: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """From -1 to 1. Equal knots share their mean rank."""
    levels, level_of = np.unique(knots, return_inverse=True)
    ranks = np.bincount(level_of, np.linspace(-1, 1, len(knots))) / np.bincount(level_of)
    return np.interp(values, levels, ranks)


def _gamma_regression(
    basis: np.ndarray, sizes: np.ndarray, w: np.ndarray, with_copies: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The coefficients of the log size, and each row's log size one Newton step without it."""
    coef = np.zeros(basis.shape[1])
    for _ in range(NEWTON_STEPS):
        ridge = np.diag(np.r_[0, RIDGE / (1 + (coef[1:] / CLEAR_EFFECT) ** 2)])
        ratios = sizes / np.exp(basis @ coef)
        # The true curvature is w times the ratio. Raising small ones keeps the steps safe.
        curvature = basis.T * (w * np.maximum(ratios, 1)) @ basis + ridge
        coef += np.linalg.solve(curvature, basis.T @ (w * (ratios - 1)) - ridge @ coef)

    fitted = basis @ coef
    ratios = sizes / np.exp(fitted)
    curvature = basis.T * (w * ratios) @ basis + ridge
    leverage = (basis * np.linalg.solve(curvature, basis.T).T).sum(axis=1) * with_copies
    return coef, fitted - leverage * (ratios - 1) / (1 - leverage * ratios).clip(0.2)
