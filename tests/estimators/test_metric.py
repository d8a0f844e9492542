"""A learned linear map finds structure that lies across the axes."""

import numpy as np
import pytest
from oracle import fit_predict, kernel_matrix, refitted_error, wave
from scipy.optimize import approx_fprime
from sklearn.model_selection import KFold

import jaxwolf
from jaxwolf import LSSVR, WolfClassifier, WolfRegressor
from jaxwolf.lssvm.race import MEMBERS
from jaxwolf.tuning.metric import _surprise


def ridge(n_rows, n_features=12, n_used=10):
    """sin(w·x), of the first features."""
    random = np.random.default_rng(n_features)
    w = np.r_[random.choice([-2, 2], n_used) / n_used**0.5, np.zeros(n_features - n_used)]
    X = random.normal(size=(n_rows, n_features))
    return X, np.sin(X @ w) + 0.1 * random.normal(size=n_rows)


X, y = ridge(1400)
FOLDS = list(KFold(5).split(X[:400]))


@pytest.fixture(scope="module")
def model():
    return WolfRegressor(cv=FOLDS).fit(X[:400], y[:400])


def test_the_default_finds_it_and_its_intervals_cover(model):
    assert model.metric_.shape == (12, 12)
    assert model.score(X[400:], y[400:]) > 0.9
    low, high = model.predict_interval(X[400:]).T
    assert 0.85 < np.mean((low <= y[400:]) & (y[400:] <= high)) < 0.97


def test_the_reported_error_and_the_formula_hold(model):
    Z = model.scaling_(X)
    wanted = refitted_error(Z[:400], y[:400], FOLDS, model.C_, model.sigma_, kernel=model.kernel_)
    assert model.cv_error_ == pytest.approx(wanted, rel=1e-6)
    at_best = model.cv_error_at(X[:400], y[:400], C=model.C_, sigma=model.sigma_)
    assert at_best == pytest.approx(wanted, rel=1e-6)
    K = kernel_matrix(Z, model.support_vectors_, model.sigma_, model.kernel_)
    np.testing.assert_allclose(K @ model.dual_coef_ + model.intercept_, model.predict(X), atol=1e-6)


def test_importances_refer_to_the_users_columns(model):
    assert model.feature_importances_[:10].min() > 0.05
    assert model.feature_importances_[10:].max() < 0.01


@pytest.mark.slow
@pytest.mark.parametrize("solver", ["exact", "nystrom", "local"])
def test_it_serves_every_solver_and_the_file(model, solver, tmp_path):
    frozen = model.freeze().set_params(solver=solver, cv=5).fit(X[:1000], y[:1000])
    jaxwolf.save(frozen, tmp_path / "model.wolf")
    loaded = jaxwolf.load(tmp_path / "model.wolf")
    assert loaded.score(X[1000:], y[1000:]) > 0.92
    np.testing.assert_array_equal(loaded.feature_importances_, frozen.feature_importances_)


def test_classes():
    model = WolfClassifier().fit(X[:400], y[:400] > 0)
    assert model.metric_ is not None
    assert model.score(X[400:], y[400:] > 0) > 0.87


@pytest.mark.slow
def test_many_features_get_a_map_of_low_rank():
    X, y = ridge(1000, 30, 30)
    assert WolfRegressor(bandwidth="full").fit(X[:700], y[:700]).score(X[700:], y[700:]) > 0.8


@pytest.mark.parametrize("seed", range(3))
def test_auto_keeps_no_map_for_noise_or_for_effects_along_the_axes(seed):
    X, y = wave(150, 6, noise=0.3, seed=seed)
    assert WolfRegressor().fit(X, y).metric_ is None
    assert WolfRegressor().fit(X, np.roll(y, 1)).metric_ is None


def test_a_given_map_is_applied_before_the_kernel():
    X, y = wave(60)
    metric = np.random.default_rng(0).normal(size=(3, 3))
    predicted = LSSVR(sigma=2, metric=metric, scale=None).fit(X, y).predict(X + 0.1)
    np.testing.assert_allclose(predicted, fit_predict(X @ metric, y, (X + 0.1) @ metric, 10, 2))


def test_the_evidences_gradient():
    Z, y = wave(15)
    rest = np.c_[y, y**2], np.linspace(0.5, 2, 15), MEMBERS["matern52"][:4]
    _, by_Z, by_log_ridge = _surprise(Z, *rest, 0.1)
    numeric = approx_fprime(
        np.r_[Z.ravel(), np.log(0.1)],
        lambda x: _surprise(x[:-1].reshape(Z.shape), *rest, np.exp(x[-1]))[0],
    )
    np.testing.assert_allclose(np.r_[by_Z.ravel(), by_log_ridge], numeric, atol=1e-4)
