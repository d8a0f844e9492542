"""Tuning, as a user meets it."""

import pickle
import warnings
from concurrent.futures import ThreadPoolExecutor

import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from oracle import refitted_error, rmse, wave
from scipy.optimize import minimize
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import KFold, TimeSeriesSplit
from sklearn.preprocessing import scale

from jaxwolf import WolfRegressor
from jaxwolf.optimize.catalogue import OPTIMIZERS

X, y = wave(150)
NEW, NEW_Y = wave(1000, seed=1)
FOLDS = list(KFold(5, shuffle=True, random_state=0).split(X))


def shared_rbf(**options):
    return WolfRegressor(**{"kernel": "rbf", "bandwidth": "shared"} | options)


@pytest.fixture(scope="module")
def default():
    return WolfRegressor().fit(X, y)


@pytest.mark.parametrize("options", [{}, {"optimizer": "gwo", "polish": "nelder-mead"}])
def test_finds_the_optimum_and_reports_its_true_error(options):
    def error(point):
        return refitted_error(scale(X), y, FOLDS, *10**point)

    model = shared_rbf(**options).fit(X, y)
    assert model.cv_error_ == pytest.approx(error(np.log10([model.C_, model.sigma_])), rel=1e-8)
    assert model.cv_error_ < 1.001 * minimize(error, [2, 0.3], method="Nelder-Mead").fun
    assert (np.diff(model.history_) <= 0).all() and model.cv_error_ <= model.history_[-1]


def test_the_default_drops_a_useless_feature_and_beats_one_width(default):
    assert default.sigma_[2] > 3 * default.sigma_[0]
    assert rmse(NEW_Y, default.predict(NEW)) < 0.9 * rmse(
        NEW_Y, shared_rbf().fit(X, y).predict(NEW)
    )
    importances = default.feature_importances_
    assert (
        importances.sum() == pytest.approx(1)
        and importances[0] > importances[1] > 20 * importances[2]
    )
    assert default.cv_error_ == pytest.approx(
        refitted_error(
            default.scaling_(X), y, FOLDS, default.C_, default.sigma_, kernel=default.kernel_
        )
    )


def test_freezing_and_rescoring_agree_with_the_fit(default):
    np.testing.assert_allclose(default.freeze().fit(X, y).predict(NEW), default.predict(NEW))
    tuned, untuned = default.cv_error_at(
        X, y, C=[default.C_, 1], sigma=[default.sigma_, np.ones(3)]
    )
    assert tuned == pytest.approx(default.cv_error_) and untuned > tuned
    log_C, log_sigma, errors = default.landscape(X, y, n=3)
    point = 10 ** log_C[0], 10 ** log_sigma[1]
    assert errors[0, 1] == pytest.approx(
        refitted_error(scale(X), y, FOLDS, *point, kernel="matern32")
    )


def test_auto_takes_the_kernel_that_suits_the_target_and_a_log_for_a_skewed_column():
    assert WolfRegressor().fit(X, np.sign(X[:, 0]) + np.sign(X[:, 1])).kernel_ == "manhattan"
    assert WolfRegressor().fit(X, np.sin(X[:, 0]) * X[:, 1]).kernel_ in ("rbf", "matern52")
    assert WolfRegressor().fit(np.exp(2 * X), y).scale_ == "log"


def test_auto_keeps_one_width_on_noise():
    noise = np.random.default_rng(0).normal(size=(5, 150))
    assert sum(np.ndim(WolfRegressor().fit(X, each).sigma_) for each in noise) <= 1


def test_hundreds_of_features():
    X, y = wave(150, 200)
    NEW, NEW_Y = wave(500, 200, seed=1)
    y, NEW_Y = y + 2 * X[:, 1], NEW_Y + 2 * NEW[:, 1]
    model = WolfRegressor().fit(X, y)
    assert model.feature_importances_.argmax() == 1 and rmse(NEW_Y, model.predict(NEW)) < 0.9


def test_a_curved_signal_among_hundreds_of_features():
    (X, y), (new, new_y) = (wave(150, 200, seed=seed) for seed in range(2))
    model = WolfRegressor().fit(X, y / 9 + np.abs(X[:, 5]))
    assert model.score(new, new_y / 9 + np.abs(new[:, 5])) > 0.8


def test_intervals_cover():
    covered = []
    for seed in range(8):
        low, high = (
            WolfRegressor().fit(*wave(150, noise=0.5, seed=seed + 2)).predict_interval(NEW).T
        )
        new_y = wave(1000, noise=0.5, seed=1)[1]
        covered.append(np.mean((low < new_y) & (new_y < high)))
    assert 0.87 < np.mean(covered) < 0.94


def test_robust_tuning_survives_outliers(default):
    spoiled = y + 30 * (np.arange(150) % 20 == 0)
    error = rmse(NEW_Y, WolfRegressor(robust=True).fit(X, spoiled).predict(NEW))
    assert error < 1.25 * rmse(NEW_Y, default.predict(NEW))


@pytest.mark.parametrize("polish", [True, False])
def test_the_default_box_widens(polish):
    smooth = X[:, 0] ** 2 + X[:, 1]
    narrow = shared_rbf(polish=polish, widen=False).fit(X, smooth)
    wide = shared_rbf(polish=polish).fit(X, smooth)
    assert narrow.on_edge_["C"] == "high" and wide.C_ > 10 * narrow.C_
    assert wide.cv_error_ < narrow.cv_error_ / 2
    assert wide.bounds_["C"][1] >= wide.C_ * (1 - 1e-9)


def test_a_users_box_holds_every_width_and_its_edge_is_reported():
    with pytest.warns(ConvergenceWarning, match=r"best (C|sigma) lies on the"):
        model = WolfRegressor(bounds={"C": (0.01, 0.1), "sigma": (1, 2)}).fit(X, y)
    assert pytest.approx(0.1) == model.C_ and model.on_edge_["C"] == "high"
    assert np.min(model.sigma_) >= 1 - 1e-9 and np.max(model.sigma_) <= 2 + 1e-9


def test_the_textbook_recipe_does_exactly_its_evaluations():
    model = shared_rbf(optimizer="gwo", n_iter=12, patience=None, polish=False, widen=False)
    assert model.fit(X, y).n_evals_ == 12 * 8 == model.hunt_.scores.size


@pytest.mark.parametrize("max_evals", [12, 45, 100])
def test_max_evals_bounds_all_stages(max_evals):
    assert (
        max_evals / 2
        < WolfRegressor(max_evals=max_evals, patience=None).fit(X, y).n_evals_
        <= max_evals
    )


@pytest.mark.slow
@pytest.mark.parametrize("optimizer", [name for name in OPTIMIZERS if name != "binary-gwo"])
def test_every_optimiser_tunes(optimizer):
    model = shared_rbf(optimizer=optimizer, polish=False, widen=False, cv=2, max_evals=160)
    assert model.fit(X, y).score(NEW, NEW_Y) > 0.8
    assert model.n_evals_ <= 160


@pytest.mark.slow
@pytest.mark.parametrize(
    "options", [{"cv": "loo"}, {"n_centers": 50}, {"dtype": "float32"}], ids=str
)
def test_the_whole_race_runs_on_every_engine(options):
    model = WolfRegressor(**{"cv": 2} | options).fit(X, y)
    assert model.score(NEW, NEW_Y) > 0.9
    assert model.sigma_[2] > model.sigma_[0]


def test_auto_takes_manhattan_for_steps_that_add_up():
    assert WolfRegressor().fit(X, np.sign(X).sum(axis=1)).kernel_ == "manhattan"


def test_a_time_limit_still_gives_a_model():
    model = WolfRegressor(time_limit=1e-9).fit(X, y)
    assert model.n_evals_ == 8 and model.score(NEW, NEW_Y) > 0.5


def test_without_a_polish_the_pack_hunts_every_width():
    model = WolfRegressor(bandwidth="per_feature", polish=False, widen=False).fit(X, y)
    assert model.cv_error_ == pytest.approx(
        refitted_error(scale(X), y, FOLDS, model.C_, model.sigma_)
    )
    assert len(set(model.sigma_)) == 3


@pytest.mark.slow
def test_a_kernels_own_parameters_are_tuned():
    def quadratic_mix(u, v, alpha):
        return (1 + ((u - v) ** 2).sum() / (2 * alpha)) ** -alpha

    cubic = WolfRegressor(kernel="poly", bandwidth="shared", cv=2).fit(X, X[:, 0] ** 3 + y / 10)
    assert cubic.params_["degree"] >= 3 and cubic.score(NEW, NEW[:, 0] ** 3 + NEW_Y / 10) > 0.99
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        own = shared_rbf(kernel=quadratic_mix, bounds={"alpha": (0.01, 5)}, cv=2).fit(X, y)
    assert 0.01 < own.params_["alpha"] <= 5 and own.score(NEW, NEW_Y) > 0.9


def test_a_penalty_in_the_score_steers_the_hunt():
    def frugal(y_true, y_pred, C):
        return jnp.mean((y_true - y_pred) ** 2) + C - 10

    assert shared_rbf(scoring=frugal, cv=2).fit(X, y).C_ < 1 < shared_rbf().fit(X, y).C_


@pytest.mark.slow
def test_constant_targets_constant_columns_and_duplicates():
    assert (WolfRegressor().fit(X, np.full(150, 0.1)).predict(NEW) == 0.1).all()
    np.testing.assert_allclose(WolfRegressor().fit(0 * X, y).predict(NEW), y.mean())
    twice = shared_rbf(bounds={"C": (1, 1e16), "sigma": (20, 100)}, n_iter=3)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        twice.fit(np.r_[X[:75], X[:75]], np.r_[y[:75], y[:75]])
    assert twice.n_failed_ > 0 and np.isfinite(twice.predict(NEW)).all()
    with pytest.raises(ValueError, match="candidates failed"):
        shared_rbf(bounds={"C": (1e16, 1e18)}).fit(X, y)


def test_groups_stop_near_copies_from_leaking():
    random, groups = np.random.default_rng(0), np.repeat(np.arange(30), 5)
    X, y = random.normal(size=(30, 3))[groups], random.normal(size=30)[groups]
    X += 1e-3 * random.normal(size=X.shape)
    leaking = KFold(5, shuffle=True, random_state=0)
    assert shared_rbf(cv=leaking).fit(X, y).cv_error_ < 0.1 * y.std()
    assert WolfRegressor(scoring="r2").fit(X, y, groups=groups).cv_error_ > 0.85


def test_a_subsample_keeps_time_order_and_small_groups():
    from jaxwolf.fitting.split import restrict, subsample

    groups = np.arange(5000) // 5
    rows = subsample(500, np.ones(5000), None, groups, seed=0)
    assert len(rows) == 500 and set(np.unique(groups[rows], return_counts=True)[1]) == {5}
    for train, test in restrict(list(TimeSeriesSplit(3, gap=50).split(groups)), rows):
        assert rows[train].max() + 50 < rows[test].min()


@pytest.mark.slow
@pytest.mark.parametrize("options", [{"tune_size": 150}, {"tune_size": None, "n_centers": 60}])
def test_larger_tables_by_subsample_or_by_nystrom(options):
    model = shared_rbf(**options).fit(*wave(1200))
    assert rmse(NEW_Y, model.predict(NEW)) < 0.17


@pytest.mark.slow
def test_races_on_a_third_of_the_rows_end_on_all_of_them():
    X, y = wave(640)
    model = WolfRegressor().fit(X, y)
    folds = list(KFold(5, shuffle=True, random_state=0).split(X))
    choice = model.C_, model.sigma_
    assert model.cv_error_ == pytest.approx(
        refitted_error(model.scaling_(X), y, folds, *choice, kernel=model.kernel_)
    )
    assert model.cv_error_ < 1.02 * WolfRegressor(tune_size=None).fit(X, y).cv_error_
    # The landscape is that of the rows that the pack saw.
    leader = 10**model.hunt_.x
    model.bounds_ = {"C": (leader[0],) * 2, "sigma": (leader[1],) * 2}
    assert model.landscape(X, y, n=1)[2].item() == pytest.approx(model.hunt_.fun)


def test_a_time_limit_during_the_races_still_reports_the_error_on_all_rows():
    X, y = wave(640)
    model = WolfRegressor(time_limit=1e-9).fit(X, y)
    assert model.cv_error_at(X, y, C=model.C_, sigma=model.sigma_) == pytest.approx(model.cv_error_)


def test_data_frames_and_several_targets():
    frame = pd.DataFrame(X, columns=["a", "b", "c"])
    model = shared_rbf(cv=2).fit(frame, pd.DataFrame({"y": y, "z": -y}))
    predicted = model.predict(frame)
    np.testing.assert_allclose(predicted[:, 0], -predicted[:, 1], atol=1e-9)
    assert model.predict_interval(frame).shape == (150, 2, 2)
    with pytest.raises(ValueError, match="feature names"):
        model.predict(frame[["b", "a", "c"]])


def test_a_similar_size_compiles_nothing(compilations):
    shared_rbf().fit(X, y).predict(NEW)
    with compilations() as compiled:
        shared_rbf(random_state=3).fit(*wave(147, seed=5)).predict(NEW[:900])
    assert not compiled


@pytest.mark.slow
def test_seeds_threads_and_memory(default):
    def predict(options):
        return WolfRegressor(**options).fit(X, y).predict(NEW)

    with ThreadPoolExecutor(4) as pool:
        *same, other, tight = pool.map(predict, [{}, {}, {"random_state": 1}, {"memory": "3MB"}])
    for predicted in same:
        np.testing.assert_allclose(predicted, default.predict(NEW), atol=1e-9)
    np.testing.assert_allclose(tight, default.predict(NEW), atol=1e-6)
    assert np.abs(other - same[0]).max() > 1e-6


def test_float32_gives_much_the_same_model():
    single, double = (shared_rbf(dtype=dtype).fit(X, y) for dtype in ("float32", "float64"))
    assert single.cv_error_ == pytest.approx(double.cv_error_, rel=2e-3)


@pytest.mark.slow
def test_pickles_to_a_new_process_and_changes_no_global(default, tmp_path, start_python):
    (tmp_path / "model").write_bytes(pickle.dumps(default))
    code = """
import pickle, sys, jax.numpy as jnp, oracle
before = jnp.ones(1).dtype
model = pickle.load(open(sys.argv[1], "rb"))
model.freeze().fit(*oracle.wave(50))
print(model.predict(oracle.wave(1000, seed=1)[0]).sum(), before, jnp.ones(1).dtype)
"""
    total, *dtypes = start_python(code, tmp_path / "model").communicate()[0].split()
    assert float(total) == pytest.approx(default.predict(NEW).sum(), rel=1e-8)
    assert dtypes == ["float32", "float32"] and jnp.ones(1).dtype == np.float32


@pytest.mark.parametrize(
    "option",
    [
        *(
            {name: "x"}
            for name in ("kernel", "bandwidth", "scale", "optimizer", "scoring", "solver")
        ),
        *({name: "x"} for name in ("polish", "cv", "tune_size", "dtype", "memory", "max_evals")),
        *({name: 0} for name in ("n_wolves", "n_iter", "patience", "n_centers", "time_limit")),
        *(
            {"bounds": bounds}
            for bounds in ({"C": (9, 1)}, {"C": (-2, 4)}, {"gamma": (1, 2)}, [1, 2])
        ),
        {"max_evals": 3},
        {"max_evals": 0},
        {"cv": 151},
    ],
    ids=str,
)
def test_a_bad_option_is_named_before_compiling(option, compilations):
    with compilations() as compiled, pytest.raises(ValueError, match=next(iter(option))):
        WolfRegressor(**option).fit(np.tile(X, 9), y)
    assert not compiled


def test_a_far_out_cell_is_followed_only_where_there_is_a_trend():
    random = np.random.default_rng(0)
    X = random.normal(size=(150, 3))
    y = 3 * X[:, 0] + 0.2 * X[:, 1] ** 2 + random.normal(0, 0.1, 150)
    model, far = WolfRegressor().fit(X, y), [[8, 0, 0], [0, 40, 0]]
    assert model.scale_ == "bounded"
    trend, wild = model.predict(far)
    assert trend == pytest.approx(24, rel=0.1)
    assert (
        y.min()
        < wild
        < y.max()
        < model.freeze().set_params(scale="standard").fit(X, y).predict(far)[1]
    )
    np.testing.assert_allclose(model.freeze().fit(X, y).predict(far), [trend, wild], rtol=1e-5)


def test_a_pair_that_matters_only_together_is_found_among_many():
    X = np.random.default_rng(0).normal(size=(650, 100))
    y = np.tanh(X[:, 7] * X[:, 60])
    model = WolfRegressor().fit(X[:150], y[:150])
    assert model.score(X[150:], y[150:]) > 0.9
    assert set(np.argsort(model.feature_importances_)[-2:]) == {7, 60}
