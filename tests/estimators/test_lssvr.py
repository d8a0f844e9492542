"""Given hyper-parameters: both solvers against independent algebra."""

import jax.numpy as jnp
import numpy as np
import pytest
from oracle import fit_predict, kernel_matrix, nystrom_predict, rmse, wave
from sklearn.model_selection import LeaveOneGroupOut
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from jaxwolf import LSSVR
from jaxwolf.runtime.programs import forget_programs

X, y = wave(90)
NEW, NEW_Y = wave(100, seed=1)
W = np.arange(90) % 4 * 0.5


@pytest.mark.parametrize(
    "kernel", ["rbf", "laplace", "manhattan", "matern52", "linear", "poly", "sigmoid"]
)
def test_equals_the_bordered_system(kernel):
    Y, sigma = np.c_[y, 50 + X[:, 2]], np.array([1.5, 2, 3])
    model = LSSVR(C=20, sigma=sigma, kernel=kernel, scale=None).fit(X, Y, sample_weight=W)
    wanted = fit_predict(X, Y, NEW, 20, sigma, W, kernel=kernel)
    np.testing.assert_allclose(model.predict(NEW), wanted, atol=1e-8)
    by_hand = kernel_matrix(NEW, X[W > 0], sigma, kernel) @ model.dual_coef_ + model.intercept_
    np.testing.assert_allclose(by_hand, wanted, atol=1e-8)
    np.testing.assert_allclose(model.dual_coef_.sum(axis=0), 0, atol=1e-8)


def test_a_users_kernel_with_its_own_parameter():
    def kernel(u, v, rate):
        return jnp.exp(-rate * ((u - v) ** 2).sum())

    model = LSSVR(sigma=2, kernel=kernel, kernel_params={"rate": 2}, scale=None).fit(X, y)
    np.testing.assert_allclose(model.predict(NEW), fit_predict(X, y, NEW, 10, 1), atol=1e-8)


@pytest.mark.parametrize(
    ("scale", "scaler"), [("standard", StandardScaler), ("minmax", MinMaxScaler)]
)
def test_scaling_equals_scikit_learns(scale, scaler):
    scaled = scaler().fit(X).transform
    predicted = LSSVR(sigma=1, scale=scale).fit(X, y).predict(NEW)
    np.testing.assert_allclose(predicted, fit_predict(scaled(X), y, scaled(NEW), 10, 1), atol=1e-8)


@pytest.mark.parametrize("scale", ["standard", "minmax", "log"])
def test_units_and_origins_do_not_matter(scale):
    def moved(X):
        return X * [1e-180, 3600, -1e170] + [0, 1.7e9, 0]

    plain = LSSVR(scale=scale).fit(X, y).predict(NEW)
    odd = LSSVR(scale=scale).fit(moved(X), 1e-9 * (y + 1e4)).predict(moved(NEW))
    np.testing.assert_allclose(odd * 1e9 - 1e4, plain, atol=1e-6)


def test_a_constant_column_is_ignored_even_if_it_changes_later():
    model = LSSVR().fit(np.c_[X[:, :2], np.full(90, 0.1)], y)
    np.testing.assert_allclose(model.predict(NEW), LSSVR().fit(X[:, :2], y).predict(NEW[:, :2]))


def test_a_hopeless_system_is_an_error_that_keeps_the_earlier_fit():
    model = LSSVR().fit(X, y)
    before = model.predict(NEW)
    with pytest.raises(np.linalg.LinAlgError, match="Lower C"):
        model.set_params(C=1e17, sigma=30).fit(np.r_[X[:45], X[:45]], y)
    np.testing.assert_array_equal(model.predict(NEW), before)


@pytest.mark.parametrize(("C", "dtype"), [(50, "float64"), (50, "float32"), (1e7, "float32")])
def test_many_tiles_in_either_precision(C, dtype):
    X, y = wave(2100)
    model = LSSVR(C=C, sigma=2, scale=None, dtype=dtype).fit(X, y)
    np.testing.assert_allclose(model.predict(NEW), fit_predict(X, y, NEW, C, 2), atol=2e-5)
    low, high = model.predict_interval(wave(2000, seed=2)[0], 0.8).T
    assert np.mean((low < (new := wave(2000, seed=2)[1])) & (new < high)) == pytest.approx(
        0.8, abs=0.06
    )


@pytest.mark.slow
def test_exact_past_16384_rows():
    """Repeating each row equals weighting it, which NumPy can solve."""
    X, y = wave(275)
    model = LSSVR(C=0.5, sigma=1, scale=None, solver="exact").fit(
        np.tile(X, (60, 1)), np.tile(y, 60)
    )
    assert len(model.dual_coef_) > 16384
    many = wave(16500, seed=3)[0]
    np.testing.assert_allclose(model.predict(many), fit_predict(X, y, many, 30, 1), atol=1e-8)


@pytest.mark.parametrize(
    ("n_rows", "n_centers", "C", "sigma", "kernel"),
    [(400, 40, 1e6, 3, "rbf"), (17000, 200, 10, 1, "laplace")],
)
def test_nystrom_equals_least_squares(n_rows, n_centers, C, sigma, kernel, tmp_path):
    X, y = wave(n_rows)
    w = np.arange(n_rows) % 3 * 1.0
    np.save(tmp_path / "X.npy", X)
    model = LSSVR(C=C, sigma=sigma, kernel=kernel, scale=None, n_centers=n_centers)
    model.fit(np.load(tmp_path / "X.npy", mmap_mode="r"), y, sample_weight=w)
    assert (model.solver_, len(model.support_vectors_)) == ("nystrom", n_centers)
    wanted = nystrom_predict(X, y, NEW, model.support_vectors_, C, sigma, w, kernel=kernel)
    np.testing.assert_allclose(model.predict(NEW), wanted, atol=1e-3 if C > 100 else 1e-7)
    low, high = model.predict_interval(NEW).T
    assert 0.75 < np.mean((low < NEW_Y) & (high > NEW_Y)) < 0.99


@pytest.mark.parametrize(("C", "whitens"), [(1, False), (1e7, True)])
def test_nystrom_skips_whitening_only_where_that_is_accurate(C, whitens, monkeypatch, compilations):
    X, y = wave(3000, noise=0.001)
    model = LSSVR(C=C, sigma=2, n_centers=150)
    forget_programs()
    with monkeypatch.context() as patch, compilations() as names:
        patch.setattr("jaxwolf.lssvm.solvers.nystrom.CHEAP_OPERATIONS", 0)
        quick = model.fit(X, y).predict(NEW)
    assert any("whitened" in name for name in names) == whitens
    np.testing.assert_allclose(quick, model.fit(X, y).predict(NEW), atol=1e-4)


def test_nystrom_on_duplicate_rows_is_exact_with_enough_centres():
    rows = np.tile(X[:30], (3, 1))
    low_rank = LSSVR(solver="nystrom").fit(rows, y)
    assert len(low_rank.support_vectors_) == 30
    np.testing.assert_allclose(low_rank.predict(NEW), LSSVR().fit(rows, y).predict(NEW), atol=1e-7)


def test_the_memory_plan_switches_or_refuses(compilations):
    X, y = wave(9000)
    with compilations() as compiled, pytest.raises(MemoryError, match=r"bytes.*nystrom"):
        LSSVR(solver="exact", memory="60MB").fit(X, y)
    assert not compiled
    model = LSSVR(memory="60MB").fit(X, y)
    assert model.solver_ != "exact" and rmse(NEW_Y, model.predict(NEW)) < 0.15


def test_too_few_rows_for_intervals_is_said_only_when_they_are_wanted():
    model = LSSVR().fit(X[:3], y[:3])
    with pytest.raises(ValueError, match="5 rows"):
        model.predict_interval(NEW)
    with pytest.raises(ValueError, match="999 held-out rows"):
        LSSVR().fit(X, y).predict_interval(NEW, 0.999)


@pytest.mark.slow
def test_robust_ignores_outliers_beyond_its_sample_too():
    X, y = wave(2100)
    y[::20] += 200
    assert rmse(NEW_Y, LSSVR(sigma=1, robust=True).fit(X, y).predict(NEW)) < 0.15


def test_a_large_fit_calibrates_on_enough_rows_however_small_the_folds():
    (X, y), (new, truth) = wave(2100), wave(2000, seed=1)
    model = LSSVR(cv=LeaveOneGroupOut()).fit(X, y, groups=np.arange(2100) // 5)
    low, high = model.predict_interval(new).T
    assert np.mean((low <= truth) & (truth <= high)) == pytest.approx(0.9, abs=0.05)
