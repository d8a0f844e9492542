import warnings
from collections import Counter

import numpy as np
import pytest
from scipy import stats
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.datasets import load_iris, make_classification
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GroupKFold, KFold, cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from jaxwolf import WolfSearchCV
from jaxwolf.search import LassoSelector

X, y = load_iris(return_X_y=True)
SPACE = {"C": stats.loguniform(0.01, 1000), "gamma": stats.loguniform(1e-4, 10)}
SMALL = {"n_wolves": 4, "n_iter": 3, "cv": 3}
calls = []


class Probe(RegressorMixin, BaseEstimator):
    """Scores best at a = 3, and cannot be fitted above `limit`."""

    def __init__(self, a=0.0, b=None, limit=np.inf):
        self.a, self.b, self.limit = a, b, limit

    def fit(self, X, y):
        calls.append((self.a, X[:, 0].tobytes()))
        if self.a > self.limit:
            raise ArithmeticError("too large")
        return self

    def score(self, X, y):
        return -abs(self.a - 3)


@parametrize_with_checks(
    [
        WolfSearchCV(
            Ridge(), {"alpha": [0.1, 1.0]}, n_wolves=4, n_iter=1, cv=2, error_score="raise"
        ),
        WolfSearchCV(
            LogisticRegression(),
            {"tol": [0.1, 0.01]},
            n_wolves=4,
            n_iter=1,
            cv=2,
            error_score="raise",
        ),
        LassoSelector(),
    ]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("n_jobs", [None, 2])
def test_every_row_of_the_results_equals_cross_val_score(n_jobs):
    search = WolfSearchCV(SVC(), SPACE, n_jobs=n_jobs, **SMALL).fit(X, y)
    results = search.cv_results_
    expected = [cross_val_score(SVC(**each), X, y, cv=3).mean() for each in results["params"]]
    np.testing.assert_allclose(results["mean_test_score"], expected)
    assert search.best_score_ == search.history_[-1] == pytest.approx(max(expected))
    assert search.best_estimator_.get_params() == SVC(**search.best_params_).get_params()
    assert {*search.best_params_} == {"C", "gamma"}


def test_no_candidate_is_scored_twice_and_all_see_the_same_folds():
    calls.clear()
    search = WolfSearchCV(
        Probe(), {"a": stats.randint(0, 8)}, cv=KFold(3, shuffle=True), refit=False
    )
    search.fit(X, y)
    assert max(Counter(calls).values()) == 1
    assert len({fold for _, fold in calls}) == 3
    assert len(calls) == 3 * search.n_evals_ == 3 * len(search.cv_results_["params"])
    assert search.best_params_ == {"a": 3}


def test_the_budget_counts_candidates():
    search = WolfSearchCV(Probe(), {"a": stats.uniform(0, 9)}, n_wolves=30, max_evals=100, cv=2)
    assert 60 < search.fit(X, y).n_evals_ <= 100


def test_failures_rank_last_and_are_counted_even_when_a_whole_generation_fails():
    search = WolfSearchCV(Probe(limit=2), {"a": stats.uniform(0, 10)}, optimizer="random", cv=2)
    with pytest.warns(FitFailedWarning, match=r"(?s)candidates failed.*too large"):
        results = search.set_params(n_wolves=1, n_iter=20).fit(X, y).cv_results_
    failed = results["param_a"].astype(float) > 2
    assert len(failed) == 20
    assert search.n_failed_ == failed.sum() > 0
    assert results["rank_test_score"][failed].min() > results["rank_test_score"][~failed].max()


def test_a_failed_candidate_never_wins_whatever_its_error_score():
    search = WolfSearchCV(Probe(limit=2), {"a": [0, 1, 5]}, error_score=0, **SMALL)
    with pytest.warns(FitFailedWarning):
        search.fit(X, y)
    assert search.best_params_ == {"a": 1}
    assert search.best_score_ == -2


def test_total_failure_names_the_cause():
    with pytest.raises(ValueError, match=r"(?s)candidates failed.*too large"):
        WolfSearchCV(Probe(limit=-1), {"a": [1, 2]}, **SMALL).fit(X, y)
    with pytest.raises(ArithmeticError):
        WolfSearchCV(Probe(limit=-1), {"a": [1, 2]}, error_score="raise", **SMALL).fit(X, y)


def test_a_polynomial_that_never_converges_cannot_stall_the_search():
    X, y = make_classification(60, 2, n_redundant=0, flip_y=0.4, random_state=0)
    space = [{"kernel": ["poly"], "degree": [7], "gamma": [4000.0]}, {"kernel": ["rbf"]}]
    with pytest.warns(FitFailedWarning):
        search = WolfSearchCV(SVC(), space, cv=2).fit(X, y)
    assert search.best_params_ == {"kernel": "rbf"}
    assert search.n_failed_ == 1


def test_any_distribution_or_list_of_objects_is_searched():
    space = {"a": stats.expon(scale=2), "b": [{"unhashable": 1}, None]}
    assert WolfSearchCV(Probe(), space, cv=2).fit(X, y).best_params_["a"] == pytest.approx(3, 0.05)
    assert WolfSearchCV(Probe(), {"a": stats.poisson(5)}, cv=2).fit(X, y).best_params_ == {"a": 3}


def test_groups_several_scores_and_swapped_steps():
    model = Pipeline([("scale", StandardScaler()), ("last", SVC())])
    space = [{"last": [SVC()], "last__C": SPACE["C"]}, {"last": [LogisticRegression()]}]
    options = {"cv": GroupKFold(3), "scoring": ["accuracy", "f1_macro"], "refit": "f1_macro"}
    search = WolfSearchCV(model, space, **SMALL | options).fit(X, y, groups=np.arange(150) % 7)
    assert search.history_[-1] == search.cv_results_["mean_test_f1_macro"].max()
    assert search.score(X, y) > 0.9


@pytest.mark.parametrize("space", [{}, {"C": 1.0}, {"C": []}, "C", {"nothing": [1]}])
def test_a_bad_space_is_named(space):
    with pytest.raises(ValueError, match=r"space|Invalid parameter"):
        WolfSearchCV(SVC(), space, **SMALL).fit(X, y)


def test_a_lasso_that_selects_nothing_keeps_the_strongest_feature():
    with warnings.catch_warnings(action="error"):
        selector = LassoSelector(1e6).fit(StandardScaler().fit_transform(X), y.astype(str))
    assert selector.get_support(indices=True).tolist() == [2]


def test_gsl_is_at_chance_on_shuffled_labels():
    """Selecting before the split would lift `best_score_` far above chance."""
    random = np.random.default_rng(0)
    X, y = random.normal(size=(2100, 300)), random.permutation(2100) % 2
    gsl = make_pipeline(StandardScaler(), LassoSelector(), SVC())
    space = {"lassoselector__alpha": stats.loguniform(0.05, 0.5), "svc__C": SPACE["C"]}
    search = WolfSearchCV(gsl, space, scoring="roc_auc", **SMALL)
    assert search.fit(X[:100], y[:100]).best_score_ < 0.75
    assert search.score(X[100:], y[100:]) == pytest.approx(0.5, abs=0.04)
