"""The CEC functions against the organisers' code."""

import json
import subprocess
import sys
from importlib.util import find_spec

import jax
import numpy as np
import pytest

from jaxwolf.optimize.suites import cec2017, cec2022
from jaxwolf.optimize.suites.waves import cos

pytestmark = pytest.mark.skipif(not find_spec("minionpy"), reason="needs the extra `cec`")
SUITES = {2017: (cec2017, 30, (10, 30, 50, 100)), 2022: (cec2022, 12, (10, 20))}
# In a process of its own, because importing minionpy breaks a later import of matplotlib.
OFFICIAL = """
import json, sys, minionpy
year, dims, packs = json.load(sys.stdin)
suite = getattr(minionpy, f"CEC{year}Functions")
json.dump([list(suite(n, dims)(pack)) for n, pack in enumerate(packs, 1)], sys.stdout)
"""
# Each program runs once, so optimising it would only cost time.
evaluate = jax.jit(lambda f, x: f(x), compiler_options={"xla_backend_optimization_level": 0})


@pytest.mark.slow
@pytest.mark.parametrize(
    ("year", "dims"), [(year, dims) for year, suite in SUITES.items() for dims in suite[2]]
)
def test_every_function_equals_the_official_code(year, dims):
    build, n_functions, _ = SUITES[year]
    functions = [build(number, dims) for number in range(1, n_functions + 1)]
    random = np.random.default_rng(dims)
    packs = []
    for f in functions:
        optimum = f.placement.shift.ravel()[:dims]
        near = optimum + np.c_[[0, 1e-6, 0.1, 10]] * random.normal(size=(4, dims))
        packs.append(np.r_[near, random.uniform(-100, 100, (8, dims))])
    question = json.dumps([year, dims, np.array(packs).tolist()])
    answer = subprocess.check_output([sys.executable, "-c", OFFICIAL], input=question, text=True)
    for f, points, expected in zip(functions, packs, json.loads(answer), strict=True):
        np.testing.assert_allclose(evaluate(f, points), expected, 1e-8, err_msg=f.name)


def test_nested_vmaps_and_gradients():
    f = cec2022(10, 10)
    points = np.random.default_rng(0).uniform(-80, 80, (2, 3, 10))
    np.testing.assert_allclose(jax.jit(jax.vmap(jax.vmap(f)))(points), evaluate(f, points), 1e-12)
    x, steps = points[0, 0], 1e-5 * np.eye(10)
    differences = (evaluate(f, x + steps) - evaluate(f, x - steps)) / 2e-5
    np.testing.assert_allclose(jax.jit(jax.grad(f))(x), differences, 1e-5)


def test_the_cosine_is_exact_to_rounding():
    angles = np.random.default_rng(0).uniform(-10, 10, 1000)
    np.testing.assert_allclose(cos(angles), np.cos(angles), atol=5e-15, rtol=0)


@pytest.mark.parametrize(("number", "dims", "cause"), [(13, 10, "1 to 12"), (1, 30, "10, 20")])
def test_an_unofficial_function_is_refused(number, dims, cause):
    with pytest.raises(ValueError, match=cause):
        cec2022(number, dims)
