"""Learns the variances with which the linear part mixes its kernels of time.

A long series is fitted to its own forecast errors, at all steps ahead. A short one has too few of
those, and is fitted by its likelihood. Both losses are in units of log likelihood, so one prior
serves. Their gradients are written out, so that nothing is compiled.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize

from jaxwolf.forecasting.covariances import time_kernels
from jaxwolf.forecasting.history import following
from jaxwolf.forecasting.linear import LinearPart, covariance_matrix

# From an autocovariance to the loss of one value, and its slope in each lag.
type Loss = Callable[[np.ndarray], tuple[float, np.ndarray]]

MEMORY = (128, 700)  # the least and the most changes that a forecast reads
SEASONS_REMEMBERED = 14
PRIOR_DEVIATION = 2.5  # of each log variance
MOST_EVALS = 50
MOST_ORIGINS, MOST_SERIES = 8000, 60
INDEPENDENT_ORIGINS = 40  # horizons, from which on the forecast errors are fitted
TINY = 1e-30


def plan_memory(periods: Sequence[int], horizon: int, n_values: int) -> int:
    usable = [period for period in periods if period < MEMORY[1]] or [1]
    wanted = max(SEASONS_REMEMBERED * min(usable), 2 * max(usable), 2 * horizon)
    # A series may grow, so a short one keeps room for that.
    return int(min(np.clip(wanted, *MEMORY), 2 * n_values))


def fit_linear(
    series: Sequence[np.ndarray], periods: Sequence[int], horizon: int, memory: int
) -> tuple[LinearPart, float]:
    """From series without gaps. Also the logarithm of the typical error that is left."""
    if not memory or not any(np.ptp(y) for y in series):
        return LinearPart.random_walk(horizon), 0.0
    n_origins = sum(max(0, len(y) - memory - horizon) for y in series)
    if n_origins >= max(INDEPENDENT_ORIGINS * horizon, memory):
        loss, n_counted = _forecast_loss(series, horizon, memory)
    else:
        pieces = _pieces(series, memory + horizon)
        loss, n_counted = partial(_likelihood, pieces), float(sum(map(len, pieces)))
    parts = time_kernels(memory + horizon, [period for period in periods if 1 < period <= memory])

    def variances(unit: np.ndarray) -> np.ndarray:
        return np.exp(parts.log_variances + PRIOR_DEVIATION * unit)

    def objective(unit: np.ndarray) -> tuple[float, np.ndarray]:
        try:
            value, by_lag = loss(variances(unit) @ parts.covariances)
        except np.linalg.LinAlgError:
            return 1e30, unit
        by_unit = parts.covariances @ by_lag * variances(unit) * PRIOR_DEVIATION
        return n_counted * value + unit @ unit / 2, n_counted * by_unit + unit

    start = np.zeros(len(parts.log_variances))
    options = {"maxfun": MOST_EVALS, "ftol": 1e-7}
    found = minimize(objective, start, jac=True, bounds=[(-5, 5)] * len(start), options=options)
    autocovariance = variances(found.x) @ parts.covariances
    return LinearPart(autocovariance / autocovariance[0], horizon), found.fun / n_counted


def _pieces(series: Sequence[np.ndarray], size: int) -> list[np.ndarray]:
    """Runs of changes, the latest first."""
    pieces = [
        (number, np.diff(y[max(0, end - size - 1) : end]))
        for y in series
        for number, end in enumerate(range(len(y), 2, -size))
    ]
    latest = sorted((pair for pair in pieces if pair[1].any()), key=lambda pair: pair[0])
    return [piece for _, piece in latest[:MOST_SERIES]]


def _likelihood(pieces: list[np.ndarray], autocovariance: np.ndarray) -> tuple[float, np.ndarray]:
    """Minus the log likelihood of a change. Each piece has the variance that suits it best."""
    matrix = covariance_matrix(autocovariance[: max(map(len, pieces))])
    value = 0.0
    by_matrix = np.zeros_like(matrix)
    for changes in pieces:
        n = len(changes)
        factor = cho_factor(matrix[:n, :n], lower=True, check_finite=False)
        inverse = cho_solve(factor, np.eye(n), check_finite=False)
        alpha = inverse @ changes
        misfit = alpha @ changes + TINY
        value += n / 2 * np.log(misfit / n) + np.log(factor[0].diagonal()).sum()
        by_matrix[:n, :n] += (inverse - n / misfit * np.outer(alpha, alpha)) / 2
    n_changes = sum(map(len, pieces))
    return value / n_changes, _by_lag(by_matrix, len(autocovariance)) / n_changes


def _forecast_loss(series: Sequence[np.ndarray], horizon: int, memory: int) -> tuple[Loss, float]:
    """The mean over the steps ahead of the log RMSE, and how many independent errors it has."""
    long = [y for y in series if len(y) > memory + horizon]
    share = min(1, MOST_ORIGINS / sum(len(y) - memory - horizon for y in long))
    random = np.random.default_rng(0)
    pasts, futures = [], []
    for y in long:
        origins = np.arange(memory, len(y) - horizon)
        origins = origins[random.random(len(origins)) < share]
        pasts.append(sliding_window_view(np.diff(y), memory)[origins - memory])
        futures.append(following(y, origins, horizon) - y[origins, None])
    X, Y = np.concatenate(pasts), np.concatenate(futures)
    gram, cross = X.T @ X / len(X), X.T @ Y / len(X)
    squares = (Y**2).mean(axis=0)

    def loss(autocovariance: np.ndarray) -> tuple[float, np.ndarray]:
        matrix = covariance_matrix(autocovariance)[:memory]
        factor = cho_factor(matrix[:, :memory], check_finite=False)
        filters = cho_solve(factor, matrix[:, memory:], check_finite=False)
        weights = filters.cumsum(axis=1)
        excess = gram @ weights - cross
        errors = squares + (weights * (excess - cross)).sum(axis=0)
        errors = errors.clip(0) + 1e-12 * squares + TINY
        by_weights = excess / errors / horizon
        by_filters = by_weights[:, ::-1].cumsum(axis=1)[:, ::-1]
        pull = cho_solve(factor, by_filters, check_finite=False)
        by_matrix = np.c_[-pull @ filters.T, pull]
        return float(np.log(errors).mean() / 2), _by_lag(by_matrix, len(autocovariance))

    return loss, len(X) / horizon**0.5


def _by_lag(by_matrix: np.ndarray, n_lags: int) -> np.ndarray:
    """The slopes in a Toeplitz matrix's entries, summed along its diagonals."""
    rows, columns = by_matrix.shape
    lags = np.abs(np.subtract.outer(np.arange(rows), np.arange(columns)))
    return np.bincount(lags.ravel(), by_matrix.ravel(), n_lags)
