"""Class probabilities: a softmax of how far each class lies behind the predicted one.

Each class has its own slope, since a rare class that lies as far behind as a common one is less
likely. The predicted class lies behind none, so it stays the likeliest.
"""

import numpy as np
import scipy

from jaxwolf.uncertainty.held_out import HeldOut

LOG_SLOPES = (-4, 12)
PULL = 1.0  # of the log slopes towards their common value, for classes with few rows


def class_logits(F: np.ndarray) -> np.ndarray:
    return np.c_[-F, F] if F.shape[1] == 1 else F


def log_probabilities(F: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    return scipy.special.log_softmax(slopes * _lags(F), axis=1)


def fit_slopes(held_out: HeldOut, by_class: bool) -> np.ndarray:
    """The slopes with the least log loss on the held-out rows."""
    lags = _lags(held_out.predicted)
    true = class_logits(held_out.truth) > 0
    w = held_out.w
    # Platt's smoothing: held-out rows that are all right do not prove certainty.
    doubt = 1 / (held_out.count + 2)
    targets = (1 - doubt) * true + doubt / true.shape[1]

    def loss(log_slopes: np.ndarray) -> tuple[float, np.ndarray]:
        logits = np.exp(log_slopes) * lags
        log_p = scipy.special.log_softmax(logits, axis=1)
        return -w @ (targets * log_p).sum(axis=1), w @ ((np.exp(log_p) - targets) * logits)

    options = {"xatol": 1e-9}
    common = scipy.optimize.minimize_scalar(
        lambda x: loss(x)[0], bounds=LOG_SLOPES, options=options
    ).x
    start = np.full(true.shape[1], common)
    if not by_class:
        return np.exp(start)

    def penalised(log_slopes: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = loss(log_slopes)
        apart = log_slopes - common
        return value + PULL * apart @ apart, gradient + 2 * PULL * apart

    return np.exp(
        scipy.optimize.minimize(penalised, start, jac=True, bounds=[LOG_SLOPES], tol=1e-13).x
    )


def _lags(F: np.ndarray) -> np.ndarray:
    logits = class_logits(F)
    return logits - logits.max(axis=1, keepdims=True)
