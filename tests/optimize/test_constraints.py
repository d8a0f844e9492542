"""Feasibility comes first, for every optimiser and in the polish."""

import math

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxwolf import minimize
from jaxwolf.optimize.catalogue import OPTIMIZERS

BOX = [(-2, 2)] * 2


def plane(x):
    return x.sum()


def disc(x):
    return (x**2).sum() - 1


@pytest.mark.slow
@pytest.mark.parametrize("optimizer", [name for name in OPTIMIZERS if name != "binary-gwo"])
def test_every_optimiser_ends_feasible_and_near_the_edge(optimizer):
    result = minimize(plane, BOX, key=0, constraints=disc, optimizer=optimizer, n_iter=60)
    assert result.violation == 0 >= disc(result.x)
    assert -(2**0.5) - 1e-6 <= result.fun == plane(result.x) < -1.1


@pytest.mark.parametrize("polish", ["lbfgs", "nelder-mead"])
def test_the_polish_gains_and_stays_feasible(polish):
    options = {"key": jax.random.split(jax.random.key(0), 3), "constraints": disc, "n_iter": 2}
    rough, fine = (minimize(plane, BOX, polish=each, **options) for each in (False, polish))
    assert (fine.fun < rough.fun).all()
    assert (jax.vmap(disc)(fine.x) <= 1e-7).all()
    assert not fine.violation.any()


def test_the_violation_leads_to_a_tiny_feasible_region():
    def near(x, centre):
        return [jnp.abs(x - centre) - 1e-3, x[0] - 5]

    result = minimize(
        lambda x, centre: 1e9 * x.sum(), BOX, key=0, args=(1.5,), constraints=near, maximize=True
    )
    np.testing.assert_allclose(result.x, 1.501, atol=1e-5)
    assert result.history[0] == -np.inf
    assert result.history[-1] == result.fun


def test_it_says_so_when_nothing_is_feasible():
    with pytest.warns(RuntimeWarning, match="no feasible point"):
        result = minimize(plane, BOX, key=0, constraints=lambda x: 3 - x, n_iter=80)
    assert (result.violation, result.fun) == pytest.approx((2, 4), abs=1e-3)


@pytest.mark.parametrize("plain", [lambda x: math.sin(x[0]), np.linalg.norm, lambda x: max(x)])
def test_a_plain_python_function_gets_a_pointer(plain):
    with pytest.raises(TypeError, match=r"fun must be written with jax\.numpy.*AskTell"):
        minimize(plain, BOX, key=0)
    with pytest.raises(TypeError, match="constraints must"):
        minimize(plane, BOX, key=0, constraints=plain)


def test_a_comparison_is_no_constraint():
    with pytest.raises(TypeError, match="not true or false"):
        minimize(plane, BOX, key=0, constraints=lambda x: x.sum() >= 1)
