"""The public fitness inside a researcher's own transformations."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from oracle import refitted_error, wave
from sklearn.model_selection import KFold, RepeatedKFold, TimeSeriesSplit

from jaxwolf import cv_objective

X, y = wave(45)
FOLDS = list(KFold(3, shuffle=True, random_state=0).split(X))


def cauchy(u, v):
    return 1 / (1 + ((u - v) ** 2).sum())


def test_refuses_without_64_bits_unless_asked():
    with pytest.raises(ValueError, match="jax_enable_x64"):
        cv_objective(X, y)
    error = jax.jit(cv_objective(X, y, cv=3, dtype="float32"))(jnp.array([1.0, 0.0]))
    assert error == pytest.approx(refitted_error(X, y, FOLDS, 10, 1), rel=1e-4)


def test_jit_and_vmap_and_new_data_compile_once(x64, compilations):
    points = np.array([[1.0, 0.0], [2.0, 0.5]])
    score = jax.jit(lambda objective, points: jax.vmap(objective)(points))
    score(cv_objective(X, -(y**2), cv=3), points)
    with compilations() as compiled:
        errors = score(cv_objective(X, y, cv=3), points)
    assert not compiled
    np.testing.assert_allclose(errors, [refitted_error(X, y, FOLDS, *10**p) for p in points], 1e-8)


@pytest.mark.parametrize(
    "options",
    [
        *(
            {"kernel": name}
            for name in ("rbf", "laplace", "manhattan", "matern32", "matern52", "linear")
        ),
        *({"kernel": kernel} for kernel in ("poly", "sigmoid", cauchy)),
        {"kernel": "laplace", "cv": "loo"},
        {"cv": RepeatedKFold(n_splits=3, n_repeats=2, random_state=0)},
        {"cv": TimeSeriesSplit(2, gap=2), "sample_weight": np.arange(45) % 3},
        {"kernel": "matern32", "n_centers": 12},
    ],
    ids=lambda options: "-".join(str(value)[:10] for value in options.values()),
)
def test_gradients_equal_finite_differences_with_duplicate_rows(options, x64):
    objective = cv_objective(np.r_[X[:35], X[:10]], y, **{"cv": 2} | options)
    own = {"poly": [3.0], "sigmoid": [0.3]}.get(options.get("kernel"), [])
    point = np.array([0.8, 0.3, 0.5, 0.7, *own])
    both = jax.jit(jax.value_and_grad(objective))
    steps = 1e-5 * np.eye(len(point))
    differences = [(both(point + step)[0] - both(point - step)[0]) / 2e-5 for step in steps]
    assert np.abs(differences[:4]).min() > 1e-6
    np.testing.assert_allclose(both(point)[1], differences, rtol=1e-5, atol=1e-8)


@pytest.mark.parametrize(
    ("cv", "n_trees"),
    [(10, 1), (TimeSeriesSplit(3, gap=23), 1), (RepeatedKFold(n_splits=5, n_repeats=3), 3)],
)
def test_splits_share_as_few_trees_as_they_can(cv, n_trees, x64):
    assert len(cv_objective(*wave(1800), cv=cv).design.places) == n_trees


def test_a_point_of_the_wrong_length_is_named(x64):
    with pytest.raises(ValueError, match="1 or 3 widths"):
        cv_objective(X, y)(np.zeros(3))
