"""What must not change a default fit, on seeded random tables."""

import numpy as np
import pytest
from oracle import wave
from sklearn.model_selection import KFold

from jaxwolf import LSSVR, WolfClassifier, WolfRegressor

NEW = wave(200, seed=99)[0]
FOLDS = list(KFold(5).split(np.arange(150)))
pytestmark = pytest.mark.parametrize("seed", [0, 2, 5])


@pytest.fixture(params=[WolfRegressor, WolfClassifier])
def values(request, seed):
    """The fitted function at NEW, after moving the columns and reordering the rows."""
    X, y = wave(150, seed=seed)

    def values(moved=np.asarray, order=None):
        order = np.arange(150) if order is None else order
        model = request.param(cv=[[np.argsort(order)[side] for side in pair] for pair in FOLDS])
        if request.param is WolfRegressor:
            return model.fit(moved(X)[order], y[order]).predict(moved(NEW))
        return model.fit(moved(X)[order], y[order] > 0).decision_function(moved(NEW))

    return values


def test_the_units_and_order_of_columns(values, seed):
    random = np.random.default_rng(seed)
    scales, order = (
        random.choice([-1, 1], 3) * 10 ** random.uniform(-8, 8, 3),
        random.permutation(3),
    )
    shifts = random.uniform(-1e5, 1e5, 3)
    moved = values(lambda X: ((X + shifts) * scales)[:, order])
    np.testing.assert_allclose(moved, values(), atol=1e-4)


def test_the_order_of_rows(values, seed):
    order = np.random.default_rng(seed).permutation(150)
    np.testing.assert_allclose(values(order=order), values(), atol=1e-4)


def test_the_units_of_the_target(seed):
    (X, y), scale = wave(150, seed=seed), 10 ** np.random.default_rng(seed).uniform(-8, 8)
    plain, moved = (WolfRegressor().fit(X, each) for each in (y, scale * (y + 1e4)))
    assert pytest.approx(plain.C_, rel=1e-3) == moved.C_
    np.testing.assert_allclose(moved.sigma_, plain.sigma_, rtol=1e-3)
    bounds = moved.predict_interval(NEW) / scale - 1e4
    np.testing.assert_allclose(bounds, plain.predict_interval(NEW), atol=1e-4)


@pytest.mark.parametrize("scale", ["standard", "minmax", "log"])
def test_weights_in_place_of_repeated_rows(seed, scale):
    (X, y), counts = wave(60, seed=seed), np.random.default_rng(seed).integers(4, size=60)

    def bounds(rows, weights=None):
        cv = [(rows % 3 != fold, rows % 3 == fold) for fold in range(3)]
        return LSSVR(scale=scale, cv=cv).fit(X[rows], y[rows], weights).predict_interval(NEW)

    repeated = bounds(np.repeat(np.arange(60), counts))
    np.testing.assert_allclose(bounds(np.arange(60), counts), repeated, atol=1e-8)
