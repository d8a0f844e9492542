"""The branches that a card takes, at sizes that a test can afford, against the CPU's."""

from functools import partial

import jax
import numpy as np
import pytest
from oracle import fit_predict, nystrom_predict, refitted_error, rmse, wave
from sklearn.model_selection import KFold

from jaxwolf import LSSVR, WolfClassifier, WolfForecaster, WolfRegressor, cv_error, study
from jaxwolf.runtime import profile
from jaxwolf.runtime.threads import Batch

X, y = wave(150)
NEW, NEW_Y = wave(500, seed=1)
FOLDS = list(KFold(3, shuffle=True, random_state=0).split(X))
SMALL_CARD = profile.GPU._replace(
    whole_fold_rows=100,
    race_rows=140,
    inverse_tile=64,
    solve_tile=32,
    centre_tile=16,
    block_rows=64,
    batch_bytes=1e8,
)


@pytest.fixture
def on_card(monkeypatch):
    def run(job):
        with monkeypatch.context() as patch:
            patch.setitem(profile.PROFILES, jax.default_backend(), SMALL_CARD)
            return job()

    return run


@pytest.mark.parametrize(
    "splits", [FOLDS, [(np.delete(np.arange(150), i), [i]) for i in range(150)]]
)
def test_the_pass(on_card, splits):
    C = [1, 100, 1e6]
    errors = on_card(lambda: cv_error(X, y, C=C, sigma=2, cv=splits))
    expected = [refitted_error(X, y, splits, each, 2) for each in C]
    np.testing.assert_allclose(errors, expected, rtol=1e-7)


def test_the_solvers(on_card):
    exact = on_card(lambda: LSSVR(sigma=1, scale=None).fit(X, y).predict(NEW))
    np.testing.assert_allclose(exact, fit_predict(X, y, NEW, 10, 1), atol=1e-8)
    model = on_card(lambda: LSSVR(sigma=1, scale=None, n_centers=40).fit(X, y))
    expected = nystrom_predict(X, y, NEW, model.support_vectors_, 10, 1)
    np.testing.assert_allclose(on_card(lambda: model.predict(NEW)), expected, atol=1e-6)


@pytest.mark.slow
def test_neighbourhoods_in_one_batch(on_card):
    def predictions():
        return LSSVR(solver="local", n_centers=16).fit(*wave(900)).predict(NEW)

    np.testing.assert_allclose(on_card(predictions), predictions(), atol=1e-7)


@pytest.mark.slow
def test_a_default_fit_runs_its_races_as_one_batch(on_card, monkeypatch):
    heights = []
    request = Batch.request

    def count(serve, items):
        heights.append(len(items))
        return serve(items)

    monkeypatch.setattr(
        Batch, "request", lambda batch, serve, item: request(batch, partial(count, serve), item)
    )
    model = on_card(lambda: WolfRegressor(cv=3).fit(X, y))
    assert max(heights) == 4
    choice = model.C_, model.sigma_
    assert model.cv_error_ == pytest.approx(
        refitted_error(model.scaling_(X), y, FOLDS, *choice, kernel=model.kernel_)
    )
    assert rmse(NEW_Y, model.predict(NEW)) < 0.16


@pytest.mark.slow
def test_restarts_in_a_batch_find_what_they_find_singly(on_card):
    def fit():
        return WolfRegressor(kernel="rbf", bandwidth="shared", cv=3).fit(X, y).cv_error_

    assert on_card(fit) == pytest.approx(fit(), rel=1e-5)


@pytest.mark.slow
def test_classes_and_forecasts(on_card):
    classifier = WolfClassifier(kernel="matern32", scoring="accuracy")
    assert on_card(lambda: classifier.fit(X[:90], y[:90] > 0).score(NEW, NEW_Y > 0)) > 0.85
    series = np.sin(np.arange(104) / 2)
    forecast = on_card(lambda: WolfForecaster(horizon=4).fit(series[:100]).predict())
    np.testing.assert_allclose(forecast, series[100:], atol=0.02)


@pytest.mark.slow
def test_a_study(on_card):
    def scores():
        problem = WolfRegressor(kernel="laplace", bandwidth="shared"), X[:80], y[:80]
        return study(problem, "gwo", n_seeds=3, polish=True).runs["score"]

    np.testing.assert_allclose(on_card(scores), scores(), rtol=1e-3)
