"""Intervals follow the distance from the data and the local noise, and keep their coverage."""

import numpy as np
import pytest
from oracle import fit_predict, kernel_matrix, wave
from sklearn.datasets import make_friedman1

from jaxwolf import LSSVR, WolfRegressor
from jaxwolf.lssvm.kernels import KERNELS, Params
from jaxwolf.uncertainty.distance import Distance, Reference
from jaxwolf.uncertainty.noise import fit_noise

SOLVERS = [
    (400, {}),
    (3000, {"solver": "exact"}),
    (3000, {"solver": "nystrom", "n_centers": 100}),
    (3000, {"solver": "local"}),
]


def covered(model, X, y, coverage=0.9):
    low, high = model.predict_interval(X, coverage).T
    return (low <= y) & (y <= high)


def widths(model, X):
    return np.diff(model.predict_interval(X))[:, 0]


def fanning(n_rows, seed):
    """The noise grows tenfold along the second feature, which has no part in the mean."""
    random = np.random.default_rng(seed)
    X = random.uniform(-1, 1, (n_rows, 2))
    noise = 0.1 * 10 ** (X[:, 1] / 2)
    return X, np.sin(2 * X[:, 0]) + noise * random.normal(size=n_rows), noise


def process_deviation(X, w, new, C, sigma):
    """A Gaussian process whose constant mean has a very wide prior."""
    K = kernel_matrix(X, X, sigma) + 1e6 + np.diag(1 / (C * w))
    k = kernel_matrix(X, new, sigma) + 1e6
    return np.sqrt(1 / C + 1 + 1e6 - (k * np.linalg.solve(K, k)).sum(axis=0))


def test_the_distance_is_a_gaussian_processs_deviation(x64):
    X, _ = wave(60)
    new = 2 * wave(20, seed=1)[0]
    w = np.linspace(0.5, 2, 60)
    distance = Distance(Reference(X, w), Params(20.0, 1.5, KERNELS["rbf"]))
    wanted = process_deviation(X, w, new, 20, 1.5)
    np.testing.assert_allclose(distance.deviation(new), wanted, rtol=1e-5)
    wanted = process_deviation(X[12:], w[12:], X[:12], 20, 1.5)
    np.testing.assert_allclose(distance.held_out_deviation(X[:12], np.arange(12)), wanted, 1e-5)


def test_a_rows_own_noise_is_nearly_that_of_a_fit_without_it():
    X, y, noise = fanning(200, 0)
    sizes = noise * np.abs(np.random.default_rng(1).normal(size=200))
    ones = np.ones(200)
    fitted, left_out = fit_noise(X, y, sizes, ones, ones)
    rows = np.argsort(sizes / fitted(X, y))[-5:]  # those that pull the fit most
    refitted = [
        fit_noise(X, y, sizes, 1.0 * (np.arange(200) != row), ones)[0](X, y)[row] for row in rows
    ]
    assert (np.abs(left_out[rows] - refitted) < np.abs(fitted(X, y)[rows] - refitted)).all()
    np.testing.assert_allclose(left_out[rows], refitted, rtol=0.03)


def test_bounds_hold_the_conformal_share_of_the_leave_one_out_errors():
    X, y = wave(90)
    model = LSSVR(C=20, sigma=1.5, scale=None, cv="loo").fit(X, y)
    held_out = [
        fit_predict(np.delete(X, row, 0), np.delete(y, row), X[[row]], 20, 1.5)[0]
        for row in range(90)
    ]
    errors = model._predictor.errors()
    np.testing.assert_allclose(errors.held_out.predicted[:, 0], held_out, atol=1e-8)
    low, high = errors.margins(0.8)[0] * (1 + 1e-12)
    assert np.count_nonzero((low <= errors.ratios) & (errors.ratios <= high)) == np.ceil(0.8 * 91)


@pytest.mark.slow
@pytest.mark.parametrize(("n_rows", "options"), SOLVERS)
def test_the_width_follows_the_noise_and_the_distance(n_rows, options):
    model = LSSVR(C=30, sigma=1.5, **options).fit(*fanning(n_rows, 0)[:2])
    X, y, noise = fanning(4000, 1)
    is_covered = covered(model, X, y)
    assert 0.86 < is_covered.mean() < 0.94
    assert all(part.mean() > 0.8 for part in np.array_split(is_covered[np.argsort(noise)], 4))
    quiet, loud, far = widths(model, [[0, -0.8], [0, 0.8], [1000, -0.8]])
    assert loud > 2.5 * quiet
    assert far > 3 * quiet

    predicted, deviation = model.predict(X, return_std=True)
    np.testing.assert_array_equal(predicted, model.predict(X))
    assert np.std((y - predicted) / deviation) == pytest.approx(1, abs=0.15)


def test_a_row_in_the_wrong_unit_is_not_taken_for_one_at_the_edge():
    X, y = make_friedman1(200, n_features=6, noise=0.3, random_state=0)
    model = WolfRegressor().fit(X, y)
    assert (widths(model, 1000 * X[:5]) > 5 * np.median(widths(model, X))).all()


def test_rows_beyond_the_training_range_are_still_covered():
    X, y = wave(500)
    is_low = X[:, 0] < 0.5
    model = WolfRegressor().fit(X[is_low], y[is_low])
    assert covered(model, X[~is_low], y[~is_low]).mean() > 0.75


@pytest.mark.slow
@pytest.mark.parametrize("sign", [1, -1])
def test_a_skewed_quantity_keeps_its_sign_and_has_one_longer_side(sign):
    random = np.random.default_rng(0)
    X = random.uniform(-2, 2, (2600, 2))
    y = sign * np.exp(2 * X[:, 0] + 0.6 * random.normal(size=2600))
    model = WolfRegressor().fit(X[:600], y[:600])
    near, far = np.sort(sign * model.predict_interval(X[600:]), axis=1).T
    predicted = sign * model.predict(X[600:])
    assert near.min() >= 0
    assert predicted.min() >= 0
    assert np.median((far - predicted)[near > 0] / (predicted - near)[near > 0]) > 1.1
    assert covered(model, X[600:], y[600:])[predicted > np.quantile(predicted, 0.8)].mean() > 0.8


def test_a_few_positive_targets_set_no_limit():
    X = np.arange(10.0)[:, None]
    assert LSSVR(kernel="linear", C=1e6).fit(X, 1 + X[:, 0]).predict([[-5]]) == pytest.approx(-4)


def test_uneven_weights_keep_the_coverage():
    shares = []
    for seed in range(6):
        X, y = make_friedman1(1200, n_features=6, noise=1, random_state=seed)
        w = np.random.default_rng(seed).lognormal(0, 2, 200)
        model = WolfRegressor().fit(X[:200], y[:200], sample_weight=w)
        shares.append(covered(model, X[200:], y[200:]).mean())
    assert 0.86 < np.mean(shares) < 0.95


def test_several_targets_each_have_their_own_bounds_and_deviations():
    X, y, _ = fanning(200, 0)
    model = LSSVR().fit(X, np.c_[y, 1000 * y])
    bounds = model.predict_interval(X[:7])
    _, deviations = model.predict(X[:7], return_std=True)
    np.testing.assert_allclose(bounds[:, 1], 1000 * bounds[:, 0], rtol=1e-6)
    np.testing.assert_allclose(deviations[:, 1], 1000 * deviations[:, 0], rtol=1e-6)
    np.testing.assert_allclose(model.predict_interval(X[3:4]), bounds[3:4], rtol=1e-9)
