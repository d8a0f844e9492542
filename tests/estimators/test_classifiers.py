import numpy as np
import pytest
from oracle import fit_predict, wave
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.metrics import recall_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from jaxwolf import LSSVC, WolfClassifier

IRIS, SPECIES = load_iris().data, load_iris().target_names[load_iris().target]
X, SIGNAL = wave(150, noise=0.4)
NEW, NEW_SIGNAL = wave(4000, noise=0.4, seed=1)


@pytest.mark.parametrize("kernel", ["rbf", "sigmoid"])
def test_decision_values_are_regressions_on_signs(kernel):
    model = LSSVC(sigma=9, kernel=kernel, scale=None).fit(IRIS, SPECIES)
    signs = np.where(SPECIES[:, None] == model.classes_, 1.0, -1)
    wanted = fit_predict(IRIS, signs, IRIS, 10, 9, kernel=kernel)
    np.testing.assert_allclose(model.decision_function(IRIS), wanted, atol=1e-7)


def test_string_labels_through_pipeline_clone_and_grid_search():
    pipeline = clone(make_pipeline(StandardScaler(), LSSVC()))
    search = GridSearchCV(pipeline, {"lssvc__C": [1e-3, 10]}, cv=3).fit(IRIS, SPECIES)
    assert search.best_params_ == {"lssvc__C": 10} and search.best_score_ > 0.94
    assert search.predict(IRIS[:1]) == ["setosa"]


def test_probabilities_are_calibrated_and_agree_with_predict():
    model = WolfClassifier().fit(X, SIGNAL > 0)
    p = model.predict_proba(NEW)[:, 1]
    np.testing.assert_array_equal(p > 0.5, model.predict(NEW))
    np.testing.assert_array_equal(p > 0.5, model.decision_function(NEW) > 0)
    for low, high in [(0, 0.2), (0.2, 0.5), (0.5, 0.8), (0.8, 1)]:
        chosen = (low <= p) & (p <= high)
        assert (NEW_SIGNAL[chosen] > 0).mean() == pytest.approx(p[chosen].mean(), abs=0.12)


def test_a_class_score_is_reported_as_scikit_learn_computes_it():
    from sklearn.model_selection import StratifiedKFold

    labels, folds = SIGNAL > 0, StratifiedKFold(5, shuffle=True, random_state=0)
    model = WolfClassifier(scoring="f1_macro", scale=None).fit(X, labels)
    scores = cross_val_score(model.freeze(), X, labels, cv=folds, scoring="f1_macro")
    assert model.cv_error_ == pytest.approx(1 - scores.mean(), abs=1e-9)
    assert model.cv_error_ <= model.history_[-1]


def test_a_rare_class_is_found_and_class_weight_finds_more():
    X, NEW = wave(150)[0], wave(4000, seed=1)[0]
    rare, new_rare = X[:, 0] > 1.4, NEW[:, 0] > 1.4
    assert recall_score(new_rare, WolfClassifier().fit(X, rare).predict(NEW)) > 0.6
    plain, balanced = (LSSVC(C=0.3, class_weight=w).fit(X, rare) for w in (None, "balanced"))
    assert (
        recall_score(new_rare, balanced.predict(NEW))
        > recall_score(new_rare, plain.predict(NEW)) + 0.2
    )


def test_a_subsample_keeps_a_rare_class():
    from jaxwolf.fitting.split import subsample

    labels = (np.arange(100_000) % 5000 == 0).astype(int)
    assert labels[subsample(1500, np.ones(len(labels)), labels, None, seed=0)].sum() >= 15


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
def test_classes_of_one_and_two_rows():
    labels = np.where(SIGNAL > 0, 0, 1)
    labels[:3] = 2, 2, 3
    model = WolfClassifier(kernel="rbf", bandwidth="shared").fit(X, labels)
    assert model.predict_proba(NEW).shape == (4000, 4) and model.score(NEW, NEW_SIGNAL <= 0) > 0.8


def test_far_more_features_than_rows():
    random, labels = np.random.default_rng(0), np.arange(260) % 2
    X = random.normal(size=(260, 2000)) + 0.3 * labels[:, None] * (np.arange(2000) < 600)
    assert WolfClassifier().fit(X[:60], labels[:60]).score(X[60:], labels[60:]) > 0.9


def test_nystrom_classes():
    model = LSSVC(n_centers=40).fit(NEW, np.digitize(NEW_SIGNAL, [-0.6, 0.6]))
    assert model.score(X, np.digitize(SIGNAL, [-0.6, 0.6])) > 0.7
    np.testing.assert_array_equal(model.predict_proba(X).argmax(axis=1), model.predict(X))
