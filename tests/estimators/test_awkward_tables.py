"""Tables with copies, odd units and gross values give right answers under the defaults."""

import zipfile

import numpy as np
import pytest
from oracle import rmse
from sklearn.datasets import make_blobs, make_friedman1
from sklearn.metrics import r2_score

import jaxwolf
from jaxwolf import LSSVC, LSSVR, WolfRegressor
from jaxwolf.fitting.copies import find_copies
from jaxwolf.fitting.gross import are_gross

X, y = make_friedman1(200, n_features=6, noise=1, random_state=0)
NEW, NEW_Y = make_friedman1(2000, n_features=6, noise=1, random_state=1)


def error(model):
    return rmse(NEW_Y, model.predict(NEW[:, : model.n_features_in_]))


@pytest.fixture(scope="module")
def clean_error():
    return error(WolfRegressor().fit(X, y))


@pytest.mark.parametrize("jitter", [0, 1e-3, 1e-2])
def test_rows_that_come_twice_do_not_leak(jitter, clean_error):
    random = np.random.default_rng(0)
    twice = np.r_[X, X + jitter * random.normal(size=X.shape)]
    model = WolfRegressor().fit(twice, np.r_[y, y + jitter * random.normal(size=len(y))])
    low, high = model.predict_interval(NEW).T
    assert 0.85 < np.mean((low <= NEW_Y) & (high >= NEW_Y)) < 0.96
    assert error(model) < 1.06 * clean_error


def test_a_resampled_tables_copies_are_exactly_found():
    rows = np.random.default_rng(0).integers(200, size=200)
    firsts = [rows.tolist().index(row) for row in rows]
    np.testing.assert_array_equal(find_copies(X[rows], y[rows, None]), firsts)


@pytest.mark.parametrize("n_features", [1, 2, 3, 10])
@pytest.mark.parametrize("noise", [0, 0.3])
def test_chance_neighbours_are_no_copies(n_features, noise):
    for seed in range(5):
        random = np.random.default_rng(seed)
        rows = random.normal(size=(300, n_features))
        assert find_copies(rows, np.sin(rows[:, :1]) + random.normal(0, noise, (300, 1))) is None


def test_no_targets_unit_matters():
    def second(X):
        return np.sin(6 * X[:, 5]) + X[:, 3]

    plain, odd = (WolfRegressor().fit(X, np.c_[unit * y, second(X)]) for unit in (1, 1000))
    np.testing.assert_allclose(odd.predict(NEW) / [1000, 1], plain.predict(NEW), atol=0.02)
    assert r2_score(second(NEW), odd.predict(NEW)[:, 1]) > 0.9


@pytest.mark.parametrize("gross", [[9999], [-999, -999, 1e300]])
def test_gross_targets_are_left_out_and_named(gross, clean_error):
    spoiled = y.copy()
    spoiled[5 : 5 + len(gross)] = gross
    with pytest.warns(UserWarning, match="left out"):
        model = WolfRegressor().fit(X, spoiled)
    assert model.outliers_.tolist() == [*range(5, 5 + len(gross))]
    assert error(model) < 1.06 * clean_error


def test_an_honest_heavy_tail_gets_its_mean():
    random = np.random.default_rng(0)
    heavy = np.exp(X[:, 3] + 1.2 * random.normal(size=len(X)))
    model = WolfRegressor().fit(X, heavy)
    assert not len(model.outliers_)
    assert model.predict(X).mean() == pytest.approx(heavy.mean(), rel=0.03)
    assert np.mean([are_gross(random.lognormal(0, 1, 200)).any() for _ in range(200)]) < 0.02


def test_a_large_target_that_a_feature_explains_is_kept():
    flag = np.arange(200) < 5
    model = LSSVR().fit(np.c_[X, flag], y + 9999 * flag)
    assert not len(model.outliers_)


@pytest.mark.parametrize(
    "model", [LSSVR(), LSSVR(kernel="poly"), WolfRegressor(kernel="rbf"), WolfRegressor()], ids=repr
)
def test_one_gross_cell_does_little_harm(model):
    spoiled = X.copy()
    spoiled[7, 3] = 9999
    clean = error(model.fit(X, y))
    assert error(model.fit(spoiled, y)) < 1.15 * clean


def test_a_column_that_varies_only_by_float32_rounding_is_constant():
    steps = np.random.default_rng(0).integers(-1, 2, 200)
    column = np.float32(0.3) + steps * np.spacing(np.float32(0.3))
    model = LSSVR().fit(np.c_[X, column], y)
    wanted = LSSVR().fit(X, y).predict(NEW)
    np.testing.assert_allclose(model.predict(np.c_[NEW, np.full(2000, 0.3001)]), wanted, atol=1e-8)


def test_a_named_scaling_is_used_as_named():
    model = WolfRegressor(scale="standard").fit(X, y)
    assert model.scale_ == "standard"
    np.testing.assert_allclose(model.scaling_(9 * NEW), (9 * NEW - X.mean(0)) / X.std(0))


def test_a_rare_classs_probability_is_its_share():
    def draw(scale, seed):
        sizes = [600 * scale, 390 * scale, 10 * scale]
        return make_blobs(sizes, centers=[[0, 0], [2, 0], [1, 1.5]], random_state=seed)

    rare = [LSSVC().fit(*draw(1, seed)).predict_proba(draw(5, 9)[0])[:, 2] for seed in range(3)]
    assert np.mean(rare) == pytest.approx(0.01, rel=0.3)


@pytest.mark.parametrize("options", [{}, {"n_centers": 150}, {"solver": "local"}])
def test_a_row_of_weight_0_leaves_no_trace_in_the_file(options, tmp_path):
    secret = np.r_[np.full((1, 6), 0.123456789), X]
    model = LSSVR(scale=None, **options)
    model.fit(secret, np.r_[0.123456789, y], sample_weight=np.r_[0, np.ones(200)])
    jaxwolf.save(model, tmp_path / "model.wolf")
    with zipfile.ZipFile(tmp_path / "model.wolf") as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    assert X[0, 0].tobytes() in content or "n_centers" in options
    assert np.float64(0.123456789).tobytes() not in content
