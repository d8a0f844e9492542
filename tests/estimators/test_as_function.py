"""A fitted model as a JAX function, in the caller's precision."""

import jax
import numpy as np
import pandas as pd
import pytest
from oracle import wave

from jaxwolf import LSSVC, LSSVR, minimize

X, y = wave(1500, noise=0.01)
X = X * [1, 100, 0.01] + [0, 500, 0]


@pytest.mark.slow
@pytest.mark.parametrize("has_x64", [False, True])
@pytest.mark.parametrize(
    "model",
    [
        LSSVR(C=1e9, sigma=3),
        LSSVR(kernel="manhattan", scale="log", n_centers=50),
        LSSVR(kernel="matern32", solver="local", metric=np.tri(3)),
    ],
    ids=["close", "nystrom", "local"],
)
def test_values_and_slopes_are_those_of_predict(model, has_x64):
    model.fit(X, y)
    rows = (X[:5] * 1.01).astype(np.float32).astype(float)
    with jax.enable_x64(has_x64):
        both = jax.jit(lambda function, rows: jax.vmap(jax.value_and_grad(function))(rows))
        values, slopes = both(model.as_function(), rows)
    np.testing.assert_allclose(values, model.predict(rows), atol=1e-4)
    step = np.array([1e-3, 0, 0])
    numeric = (model.predict(rows + step) - model.predict(rows - step)) / 2e-3
    np.testing.assert_allclose(slopes[:, 0], numeric, atol=0.02)


@pytest.mark.slow
@pytest.mark.parametrize("options", [{}, {"solver": "local"}])
def test_minimize_finds_the_best_setting_under_a_constraint(options):
    function = LSSVR(C=1e4, sigma=2, **options).fit(X, y).as_function(hold={"c3": 0.0})
    best = minimize(
        function,
        [(-2, 2), (400, 650)],
        key=0,
        maximize=True,
        n_iter=40,
        polish=True,
        constraints=lambda x: x[1] - 600,
    )
    np.testing.assert_allclose(best.x, [np.pi / 3, 600], rtol=0.03)
    assert best.fun == pytest.approx(1.5, abs=0.02)


def test_a_tables_text_is_held():
    frame = pd.DataFrame({"kind": np.where(y > 0, "a", "b"), "x": X[:, 0], "same": 1.0})[:200]
    model = LSSVC().fit(frame, (2 * y[:200]).round().clip(-1, 1))
    with pytest.raises(ValueError, match=r"hold=.'kind'"):
        model.as_function()
    wanted = model.decision_function(frame[:1].assign(kind="b", x=0.5))[0]
    np.testing.assert_allclose(model.as_function({"kind": "b"})([0.5, 1]), wanted, atol=1e-6)
    with pytest.raises(ValueError, match="one row of 2 numbers"):
        model.as_function({"kind": "b"})([0.5])
