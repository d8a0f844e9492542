"""The design problems against published optima."""

import jax
import numpy as np
import pytest

from jaxwolf import minimize
from jaxwolf.optimize.suites import design


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "x"),
    [
        ("pressure_vessel", [13, 7, 42.0984456, 176.6365958]),
        ("welded_beam", [0.20572964, 3.47048867, 9.03662391, 0.20572964]),
        ("spring", [0.051689061, 0.356717736, 11.288966]),
        ("speed_reducer", [3.5, 0.7, 17, 7.3, 7.7153199, 3.3502147, 5.2866545]),
    ],
)
def test_the_published_design_has_the_best_cost_and_the_default_finds_it(name, x):
    problem = design(name)
    assert problem(np.array(x)) == pytest.approx(problem.f_best, rel=1e-7)
    assert abs(problem.constraints(np.array(x)).max()) < 1e-6
    keys = jax.random.split(jax.random.key(0), 9)
    found = minimize(problem, problem.bounds, constraints=problem.constraints, key=keys)
    assert not found.violation.any()
    assert found.fun.min() > problem.f_best * (1 - 1e-8)
    assert np.median(found.fun) < problem.f_best * 1.0001
