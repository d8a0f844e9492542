"""The batched pass against refitting every fold in NumPy."""

import numpy as np
import pytest
from oracle import fit_predict, nystrom_predict, refitted_error, rmse, wave
from sklearn import metrics
from sklearn import model_selection as ms

from jaxwolf import cv_error

X, y = wave(83)
WEIGHTS = np.random.default_rng(1).integers(0, 4, 83) * 0.7
GROUPS = np.r_[np.zeros(45, int), np.arange(38) % 9 + 1]
C, SIGMA = np.array([0.1, 30, 1e4, 5]), np.array([1, 0.7, 3, 0.05])
FOLDS = list(ms.KFold(3, shuffle=True, random_state=0).split(X))
ROWS = np.arange(83)


def expected(splits, y=y, **options):
    return [refitted_error(X, y, splits, *pair, **options) for pair in zip(C, SIGMA, strict=True)]


@pytest.mark.parametrize(
    "cv",
    [
        ms.KFold(2),
        ms.KFold(7, shuffle=True, random_state=1),
        ms.KFold(30),
        ms.LeaveOneOut(),
        ms.RepeatedKFold(n_splits=3, n_repeats=2, random_state=0),
        ms.GroupKFold(4),
        ms.TimeSeriesSplit(4, gap=3),
        ms.TimeSeriesSplit(3, max_train_size=25),
        ms.ShuffleSplit(5, train_size=0.5, test_size=0.2, random_state=0),
        [(ROWS[:60], ROWS[60:])],
        [(np.r_[ROWS[:50], ROWS[:20]], ROWS[40:]), (ROWS[10:], ROWS[:10])],
    ],
    ids=lambda cv: f"{len(cv)} given" if isinstance(cv, list) else repr(cv)[:28],
)
def test_equals_refitting_each_fold(cv):
    groups = GROUPS if isinstance(cv, ms.GroupKFold) else None
    splits = cv if isinstance(cv, list) else list(cv.split(X, y, groups))
    errors = cv_error(X, y, C=C, sigma=SIGMA, cv=cv, groups=groups)
    np.testing.assert_allclose(errors, expected(splits), rtol=1e-8)
    weighted = cv_error(X, y, C=C, sigma=SIGMA, cv=cv, groups=groups, sample_weight=WEIGHTS)
    tested = [(train, test) for train, test in splits if WEIGHTS[test].any()]
    np.testing.assert_allclose(weighted, expected(tested, w=WEIGHTS), rtol=1e-8)


def test_a_number_of_folds_is_scikit_learns_shuffled_k_fold():
    np.testing.assert_allclose(cv_error(X, y, C=C, sigma=SIGMA, cv=3), expected(FOLDS), rtol=1e-8)


@pytest.mark.parametrize("w", [np.ones(83), WEIGHTS], ids=["plain", "weighted"])
def test_leave_one_out_is_the_rmse_over_all_rows(w):
    left_out = [fit_predict(X, y, X[[i]], 30, 0.7, w * (i != ROWS))[0] for i in ROWS]
    error = cv_error(X, y, C=30, sigma=0.7, cv="loo", sample_weight=w)
    np.testing.assert_allclose(error, [rmse(y, np.array(left_out), w)], rtol=1e-8)


def test_folds_of_several_tiles():
    X, y = wave(1301)
    splits = list(ms.KFold(2).split(X))
    errors = cv_error(X, y, C=100, sigma=1, cv=splits)
    np.testing.assert_allclose(errors, [refitted_error(X, y, splits, 100, 1)], rtol=1e-8)


@pytest.mark.parametrize(
    "kernel", ["laplace", "manhattan", "matern32", "matern52", "linear", "poly", "sigmoid"]
)
def test_kernels_with_a_width_per_feature_and_duplicate_rows(kernel):
    twice, sigma = np.r_[X[:60], X[:23]], np.array([[1.5, 2, 4], [3, 1, 2]])
    wanted = [refitted_error(twice, y, FOLDS, 20, each, kernel=kernel) for each in sigma]
    np.testing.assert_allclose(
        cv_error(twice, y, C=20, sigma=sigma, cv=3, kernel=kernel), wanted, 1e-8
    )


@pytest.mark.parametrize(
    ("scoring", "metric"),
    [
        ("rmse", metrics.root_mean_squared_error),
        ("mse", metrics.mean_squared_error),
        ("mae", metrics.mean_absolute_error),
        ("mape", metrics.mean_absolute_percentage_error),
        ("r2", lambda *pair, **weights: 1 - metrics.r2_score(*pair, **weights)),
    ],
)
def test_scores_of_several_targets_equal_scikit_learns(scoring, metric):
    Y = np.c_[y, 100 + X[:, 2] ** 2]
    errors = cv_error(X, Y, C=C, sigma=SIGMA, cv=3, scoring=scoring, sample_weight=WEIGHTS)
    np.testing.assert_allclose(errors, expected(FOLDS, Y, w=WEIGHTS, metric=metric), rtol=1e-8)


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("scoring", ["accuracy", "balanced_accuracy", "f1_macro", "roc_auc"])
def test_class_scores_equal_scikit_learns(scoring, n_classes):
    labels = np.digitize(y, np.quantile(y, [0.4, 0.6, 0.8][: n_classes - 1]))
    signs, w = np.where(labels[:, None] == np.arange(n_classes), 1.0, -1), WEIGHTS + 0.5

    def metric(true, values, sample_weight):
        if scoring == "roc_auc":
            return 1 - metrics.roc_auc_score(true > 0, values, sample_weight=sample_weight)
        scorer = {"f1_macro": lambda *a, **k: metrics.f1_score(*a, average="macro", **k)}.get(
            scoring
        )
        scorer = scorer or getattr(metrics, f"{scoring}_score")
        return 1 - scorer(true.argmax(1), values.argmax(1), sample_weight=sample_weight)

    splits = list(ms.StratifiedKFold(3, shuffle=True, random_state=0).split(X, labels))
    names = np.array(list("abcd"))[labels]
    errors = cv_error(X, names, C=C[:3], sigma=SIGMA[:3], cv=3, scoring=scoring, sample_weight=w)
    np.testing.assert_allclose(errors, expected(splits, signs, w=w, metric=metric)[:3], atol=1e-10)


def test_a_users_score_sees_no_padding_and_may_penalise():
    def worst(y_true, y_pred, C):
        return abs(y_true - y_pred).max() + 1e-5 * C

    wanted = expected(FOLDS, metric=lambda a, b, sample_weight: abs(a - b).max()) + 1e-5 * C
    np.testing.assert_allclose(cv_error(X, y, C=C, sigma=SIGMA, cv=3, scoring=worst), wanted, 1e-8)
    with pytest.raises(ValueError, match="sample_weight"):
        cv_error(X, y, C=C, sigma=SIGMA, cv=3, scoring=worst, sample_weight=WEIGHTS)


def test_weights_equal_repeated_rows():
    counts = np.arange(83) % 3
    rows = np.repeat(ROWS, counts)
    splits = [tuple(np.flatnonzero(np.isin(rows, side)) for side in pair) for pair in FOLDS]
    np.testing.assert_allclose(
        cv_error(X, y, C=C, sigma=SIGMA, cv=FOLDS, sample_weight=counts),
        cv_error(X[rows], y[rows], C=C, sigma=SIGMA, cv=splits),
        rtol=1e-8,
    )


def test_the_origin_does_not_matter():
    moved = cv_error(X + np.array([500, 1.7e9, 0]), y + 1e4, C=C, sigma=SIGMA, cv=3)
    np.testing.assert_allclose(moved, expected(FOLDS), rtol=1e-5)


def test_candidates_too_close_to_singular_rank_last():
    twice, targets = np.r_[X[:60], X[:23]], np.r_[y[:60], y[:23]]
    errors = cv_error(twice, targets, C=[1e2, 1e8, 1e15, 1e18], sigma=50, cv=3)
    assert np.isfinite(errors[:2]).all() and (errors[2:] == np.inf).all()


def test_float32_is_close_or_fails():
    Cs = np.logspace(-1, 8, 10)
    double, single = (
        cv_error(X, y + 1e4, C=Cs, sigma=3, cv=3, dtype=t) for t in ("float64", "float32")
    )
    solved = np.isfinite(single)
    assert solved[:5].all() and not solved[-1]
    np.testing.assert_allclose(single[solved], double[solved], rtol=5e-3)


def test_the_memory_budget_changes_no_result_and_refuses_too_little():
    many = {"C": np.logspace(-1, 4, 23), "sigma": 1.0, "cv": 3}
    np.testing.assert_allclose(
        cv_error(X, y, **many, memory="600kB"), cv_error(X, y, **many), 1e-10
    )
    with pytest.raises(MemoryError, match=r"bytes.*memory"):
        cv_error(X, y, **many, memory=1000)


def test_the_nystrom_form():
    distinct = X[:20]
    rows, targets = distinct[ROWS % 20], y  # so that the centres are known
    wanted = np.mean(
        [rmse(y[b], nystrom_predict(rows[a], y[a], rows[b], distinct, 30, 0.7)) for a, b in FOLDS]
    )
    errors = cv_error(rows, targets, C=30, sigma=0.7, cv=FOLDS, n_centers=20)
    np.testing.assert_allclose(errors, [wanted], rtol=1e-7)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": np.where(X > 2, np.nan, X)}, "NaN"),
        ({"y": np.r_[np.inf, y[1:]]}, "infinity"),
        ({"y": y[1:]}, "inconsistent"),
        ({"C": [1, -1]}, "C must"),
        ({"sigma": 0}, "sigma must"),
        ({"C": [1, 2], "sigma": [1, 2, 3]}, "shape"),
        ({"sigma": np.ones((2, 2))}, "shape"),
        ({"cv": 1}, "cv must"),
        ({"cv": 100}, "100 rows"),
        ({"cv": [(ROWS, ROWS + 1)]}, "83 rows"),
        ({"cv": [(ROWS, [])]}, "indices"),
        ({"groups": ROWS % 3}, "5 groups"),
        ({"kernel": "gauss"}, "'rbf'.*'gauss'"),
        ({"scoring": "rms"}, "'rmse'.*'rms'"),
        ({"sample_weight": -WEIGHTS}, "negative"),
        ({"memory": "lots"}, "memory must"),
        ({"device": "abacus"}, "device must"),
    ],
)
def test_bad_input_is_named_before_compiling(change, message, compilations):
    with compilations() as compiled, pytest.raises(ValueError, match=message):
        cv_error(**{"X": X, "y": y, "C": 1, "sigma": 1} | change)
    assert not compiled


def test_a_score_and_a_kernel_are_taken_as_they_are_now():
    (X, y), state = wave(40), {"penalty": 0.0, "width": 1.0}

    def score(y_true, y_pred):
        return ((y_true - y_pred) ** 2).mean() + state["penalty"]

    def kernel(u, v):
        return np.e ** (-((u - v) ** 2).sum() / (2 * state["width"] ** 2))

    for change in {}, {"penalty": 3.0}, {"width": 2.0}:
        state.update(change)
        found = cv_error(X, y, C=10, sigma=1, kernel=kernel, scoring=score, cv=2)
        plain = cv_error(X, y, C=10, sigma=state["width"], scoring="mse", cv=2)
        assert found == pytest.approx(plain + state["penalty"])
