import numpy as np
import pytest
from scipy.linalg import toeplitz
from scipy.optimize import approx_fprime
from scipy.signal import lfilter

from jaxwolf.forecasting import linear_fit
from jaxwolf.forecasting.covariances import time_kernels
from jaxwolf.forecasting.history import filled
from jaxwolf.forecasting.linear import LinearPart
from jaxwolf.forecasting.scales import Scale

PARTS = time_kernels(24, [4])
COVARIANCE = np.exp(PARTS.log_variances) @ PARTS.covariances
Y = np.random.default_rng(0).normal(size=200).cumsum()


@pytest.mark.parametrize("origin", [0, 1, 7, 19, 20, 21, 60])
def test_forecasts_and_deviations_are_the_gaussian_conditional(origin):
    part = LinearPart(COVARIANCE, horizon=4)
    seen = np.diff(Y[: origin + 1])[-20:]
    n = len(seen)
    K = toeplitz(COVARIANCE[: n + 4])
    gains = np.linalg.solve(K[:n, :n], K[:n, n:]).T
    sums = np.tril(np.ones((4, 4)))
    variances = np.diag(sums @ (K[n:, n:] - gains @ K[:n, n:]) @ sums.T)
    origins = np.array([origin, 3, 90])
    np.testing.assert_allclose(part.forecasts(Y, origins)[0], Y[origin] + sums @ gains @ seen, 1e-6)
    np.testing.assert_allclose(part.deviations(origins)[0], variances**0.5, 1e-6)


@pytest.mark.parametrize("is_long", [False, True])
def test_the_written_gradients_match_differences(is_long):
    def likelihood(covariance):
        return linear_fit._likelihood([np.diff(Y[:24]), np.diff(Y[50:60])], covariance)

    loss = linear_fit._forecast_loss([Y], 4, 20)[0] if is_long else likelihood
    slopes = approx_fprime(COVARIANCE, lambda covariance: loss(covariance)[0], 1e-7)
    np.testing.assert_allclose(loss(COVARIANCE)[1], slopes, atol=1e-4)


@pytest.mark.parametrize("n_values", [150, 3000])
def test_it_comes_near_the_best_forecast_of_an_autoregression(n_values):
    y = lfilter([1], [1, -0.8], np.random.default_rng(1).normal(size=n_values + 2000))
    part, _ = linear_fit.fit_linear([y[:n_values]], [1], 3, 128)
    origins = np.arange(n_values, len(y) - 3)
    errors = part.forecasts(y, origins)[:, 2] - y[origins + 3]
    assert errors.std() < 1.04 * (0.8**3 * y[origins] - y[origins + 3]).std()


def test_a_gap_takes_the_shape_of_the_season():
    y = np.tile([0.0, 5, 9, 2], 6) + np.arange(24)
    np.testing.assert_allclose(filled(np.where(abs(np.arange(24) - 14) < 2, np.nan, y), 4), y)


@pytest.mark.parametrize("seed", range(20))
def test_filling_looks_no_further_than_the_next_value(seed):
    y = np.where(np.random.default_rng(seed).random(40) < 0.4, np.nan, Y[:40])
    for origin in np.flatnonzero(~np.isnan(y)):
        np.testing.assert_allclose(filled(y[: origin + 1], 5), filled(y, 5)[: origin + 1])


def test_a_logarithmic_scale_takes_any_later_value():
    scale = Scale.learn(np.exp(Y / 5), is_logarithmic=True)
    values = np.array([-3, 0, 1e-9, 1, 1e6])
    np.testing.assert_allclose(scale.undo(scale.apply(values)), values, atol=1e-12)
