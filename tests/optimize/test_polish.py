import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import optimize

from jaxwolf import minimize
from jaxwolf.optimize.engine import nelder_mead
from jaxwolf.optimize.engine.polish import METHODS, polish_task
from jaxwolf.optimize.functions import rosenbrock
from jaxwolf.runtime.progress import Monitor

START = np.array([-1.2, 1.0, 0.3])


def walled(wall, x):
    return jnp.where(x[0] > wall, jnp.nan, rosenbrock(x))


def polish(method, x, low, high, wall=np.inf, max_evals=3000):
    objective = jax.tree_util.Partial(walled, np.float64(wall))
    box = np.array([low, high], float)
    options = {"max_evals": max_evals, "tol": 1e-14}
    return polish_task(method, objective, np.array(x, float), *box, **options).run(Monitor())


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("x", "low", "high"),
    [
        (START, [-2, -2, -2], [2, 2, 2]),
        ([0, 0, 0], [-2, -2, -2], [0.5, 2, 2]),  # the optimum is on a wall
        ([1.05, 1.05, 1.05], [-2, -2, -2], [1.05] * 3),  # the start is in a corner beside it
        ([0.1, 0.7, 0.1], [0, 0.7, -2], [2, 0.7, 2]),  # a dimension of no width
    ],
)
def test_it_ends_where_scipy_does(method, x, low, high):
    bounds = optimize.Bounds(low, high)
    expected = optimize.minimize(optimize.rosen, x, jac=optimize.rosen_der, bounds=bounds, tol=0)
    found = polish(method, x, low, high)
    np.testing.assert_allclose(found.x, expected.x, atol=1e-5)
    assert (low <= np.asarray(found.x)).all() and (np.asarray(found.x) <= high).all()
    assert len(found.history) == found.n_evals < 1000


@pytest.mark.parametrize("method", METHODS)
def test_failures_are_counted_and_never_lead(method):
    found = polish(method, [0, 0, 0], [-2] * 3, [2] * 3, wall=0.5)
    assert found.n_failed > 0 and found.x[0] <= 0.5 and found.fun < optimize.rosen(np.zeros(3))


def test_nelder_mead_takes_scipys_steps():
    values, angles = [], np.arcsin(np.sqrt((START + 2) / 4))

    def in_angles(point):
        values.append(optimize.rosen(4 * np.sin(point) ** 2 - 2))
        return values[-1]

    simplex = np.r_[[angles], angles + nelder_mead.FIRST_STEP * np.eye(3)]
    options = {"initial_simplex": simplex, "adaptive": True, "maxfev": 150}
    optimize.minimize(in_angles, angles, method="Nelder-Mead", options=options)
    found = polish("nelder-mead", START, [-2] * 3, [2] * 3, max_evals=150)
    np.testing.assert_allclose(found.history, np.minimum.accumulate(values), rtol=1e-7)


@pytest.mark.parametrize("method", METHODS)
def test_every_key_is_polished_and_stops_at_float32s_limit(method):
    with jax.enable_x64(False):
        options = {"key": jax.random.split(jax.random.key(0), 3), "optimizer": "random"}
        found = minimize(
            lambda x: 2 + ((x - 0.3) ** 2).sum(), [(-5, 5)] * 2, n_iter=1, polish=method, **options
        )
    np.testing.assert_allclose(found.x, 0.3, atol=0.01)
    assert (found.n_evals < 200).all()
