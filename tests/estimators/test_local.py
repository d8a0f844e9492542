"""The local solver, against plain algebra and against the exact solver."""

import jax
import numpy as np
import pytest
from oracle import fit_predict, kernel_matrix, rmse, wave

from jaxwolf import LSSVC, LSSVR, WolfForecaster, WolfRegressor, load, save
from jaxwolf.runtime import profile


def ripples(n_rows, seed=0, n_features=2):
    """Too rough for a few centres."""
    random = np.random.default_rng(seed)
    X = random.uniform(-1, 1, (n_rows, n_features))
    y = np.sin(14 * X[:, 0]) * np.cos(11 * X[:, 1]) + X[:, 0]
    return X, y + 0.05 * random.normal(size=n_rows)


X, y = ripples(2400)
NEW, NEW_Y = ripples(600, seed=1)
FIXED = {"C": 300, "sigma": 0.4, "kernel": "matern32", "scale": None}


def local(kind=LSSVR, **options):
    return kind(**FIXED | {"solver": "local", "n_centers": 30} | options)


@pytest.fixture(scope="module")
def model():
    return local().fit(X, y)


@pytest.fixture
def small_is_large(monkeypatch):
    """So that a few thousand rows take the path of a large table."""
    platform = jax.default_backend()
    changed = profile.profile_of(platform)._replace(exact_rows=1000, tuning_rows=400, race_rows=300)
    monkeypatch.setitem(profile.PROFILES, platform, changed)


def test_it_is_nearly_exact_where_its_trend_alone_fails(model):
    exact = fit_predict(X, y, NEW, 300, 0.4, kernel="matern32")
    assert model.solver_ == "local"
    assert rmse(exact, model.predict(NEW)) < 0.003
    assert rmse(exact, local(solver="nystrom").fit(X, y).predict(NEW)) > 0.3


@pytest.mark.slow
@pytest.mark.parametrize("kernel", ["rbf", "manhattan", "poly"])
def test_a_prediction_is_the_formula_of_the_manual(kernel):
    Y, w = np.c_[y, 50 + X[:, 1] ** 2], 1.0 + np.arange(len(y)) % 3
    model = local(kernel=kernel, C=10).fit(X, Y, sample_weight=w)
    trend, cells, new = model.trend_, model.cells_, NEW[:20]

    def trend_at(rows):
        return kernel_matrix(rows, trend.support, 0.4, kernel) @ trend.coef + trend.bias

    def cell_at(cell, row):
        own = cells.members[cell]
        rest = Y[own] - trend_at(X[own])
        return fit_predict(X[own], rest, row[None], 10, 0.4, w[own], kernel=kernel)[0]

    expected = trend_at(new)
    for row, value in zip(new, expected, strict=True):
        distances = np.linalg.norm(cells.centres - row @ cells.chart, axis=1)
        *nearest, fourth = np.argsort(distances)[:4]
        weights = distances[nearest] ** -8.0 - distances[fourth] ** -8.0
        value += weights @ [cell_at(cell, row) for cell in nearest] / weights.sum()
    np.testing.assert_allclose(model.predict(new), expected, atol=1e-7)
    with pytest.raises(AttributeError, match="trend_ and cells_"):
        _ = model.dual_coef_


def test_predictions_do_not_jump_at_borders():
    noise = np.random.default_rng(0).normal(size=len(y))
    model = local(C=1, sigma=5).fit(X, noise)  # so that neighbouring cells disagree

    def largest_step(n_points):
        line = np.linspace([-1, -0.9], [1, 0.8], n_points)
        return np.abs(np.diff(model.predict(line))).max()

    assert largest_step(40_000) < largest_step(4000) / 8


def test_a_row_is_predicted_alike_alone_and_in_company(model):
    alone = [model.predict(row[None])[0] for row in NEW[:5]]
    np.testing.assert_allclose(model.predict(NEW)[:5], alone, atol=1e-10)
    assert np.isfinite(model.predict([[1e9, -1e9]])).all()


def test_intervals_importances_and_the_model_file(model, tmp_path):
    low, high = model.predict_interval(NEW).T
    assert np.mean((low < NEW_Y) & (high > NEW_Y)) == pytest.approx(0.9, abs=0.05)
    exact = LSSVR(**FIXED).fit(X, y)
    np.testing.assert_allclose(model.feature_importances_, exact.feature_importances_, atol=0.01)
    save(model, tmp_path / "model")
    loaded = load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.predict_interval(NEW), model.predict_interval(NEW))


def test_a_memory_mapped_table_and_rows_of_weight_zero(model, tmp_path):
    np.save(tmp_path / "X.npy", np.r_[X, X[:300]])
    w = np.r_[np.ones(len(y)), np.zeros(300)]
    mapped = local().fit(np.load(tmp_path / "X.npy", mmap_mode="r"), np.r_[y, np.full(300, 99)], w)
    assert len(mapped.cells_.rows) == len(y)
    assert rmse(model.predict(NEW), mapped.predict(NEW)) < 0.005


def test_duplicates_and_one_hot_columns():
    kinds = np.random.default_rng(0).integers(3, size=2400)
    predicted = local().fit(np.eye(3)[kinds], kinds**2).predict(np.eye(3))
    np.testing.assert_allclose(predicted, [0, 1, 4], atol=1e-3)


def test_classes_where_whole_cells_have_one_class():
    def classes(X):
        return np.where(X[:, 0] < 0.3, "left", np.where(np.sin(14 * X[:, 1]) > 0, "up", "down"))

    model = local(LSSVC).fit(X, classes(X))
    assert model.score(NEW, classes(NEW)) > 0.97
    assert (model.classes_[model.predict_proba(NEW).argmax(axis=1)] == model.predict(NEW)).all()


@pytest.mark.slow
def test_three_hundred_features():
    (X, y), (new, new_y) = (ripples(2400, seed, 300) for seed in range(2))
    assert local(sigma=np.r_[0.4, 0.4, np.full(298, 1000)]).fit(X, y).score(new, new_y) > 0.98


@pytest.mark.slow
def test_robust():
    spoiled = y + 50 * (np.arange(len(y)) % 40 == 0)
    assert rmse(NEW_Y, local(robust=True).fit(X, spoiled).predict(NEW)) < 0.08


@pytest.mark.parametrize("n_rows", [3, 60])
def test_a_tiny_table_is_one_cell(n_rows):
    model = local(n_centers=None, C=1e6).fit(X[:n_rows], y[:n_rows])
    assert len(model.cells_.centres) == 1
    np.testing.assert_allclose(model.predict(X[:n_rows]), y[:n_rows], atol=1e-3)


@pytest.mark.slow
def test_the_forecaster():
    series = np.sin(np.arange(904) / 3)
    model = WolfForecaster(horizon=4, window=8, solver="local", tune_size=100).fit(series[:900])
    assert model.model_.solver_ == "local"
    np.testing.assert_allclose(model.predict(), series[900:], atol=0.01)


@pytest.mark.slow
def test_auto_keeps_the_local_part_only_where_it_helps(small_is_large):
    assert LSSVR(**FIXED | {"C": 1e4, "kernel": "laplace"}).fit(X, y).solver_ == "local"
    assert LSSVR(C=1, sigma=2).fit(*wave(2400, noise=1)).solver_ == "nystrom"


@pytest.mark.slow
def test_a_large_table_is_tuned_at_its_own_density(small_is_large):
    def faster(n_rows, seed):
        X, _ = ripples(n_rows, seed)
        noise = np.random.default_rng(seed).normal(0, 0.05, n_rows)
        return X, np.sin(45 * X[:, 0]) * np.cos(40 * X[:, 1]) + X[:, 0] + noise

    (X, y), (new, new_y) = faster(6000, 0), faster(600, 1)
    model = WolfRegressor(kernel="matern32").fit(X, y)
    scattered = WolfRegressor(kernel="matern32", tune_size=400).fit(X, y)
    assert rmse(new_y, model.predict(new)) < 0.7 * rmse(new_y, scattered.predict(new))
    assert model.cv_error_at(X, y, C=model.C_, sigma=[model.sigma_]) == pytest.approx(
        model.cv_error_
    )


def test_what_cannot_fit_is_refused_before_it_starts(compilations):
    with compilations() as compiled, pytest.raises(MemoryError, match="solver='nystrom'"):
        local(memory="10MB").fit(*ripples(100_000))
    assert not compiled
