import jax
import numpy as np
import pytest

from jaxwolf import minimize
from jaxwolf.optimize.functions import FUNCTIONS, landscape

# Worked out from the definitions at x = (1, -2, 12).
BY_HAND = {
    "sphere": 149,
    "schwefel_2_22": 15 + 24,
    "schwefel_1_2": 1 + 1 + 121,
    "schwefel_2_21": 12,
    "rosenbrock": 900 + 6400 + 9,
    "offset_sphere": 2.25 + 2.25 + 156.25,
    "step": 149,
    "schwefel_2_26": -np.sin(1) + 2 * np.sin(2**0.5) - 12 * np.sin(12**0.5),
    "rastrigin": 149,
    "ackley": 20 - 20 * np.exp(-0.2 * (149 / 3) ** 0.5),
    "griewank": 149 / 4000 - np.cos(1) * np.cos(2**0.5) * np.cos(12 / 3**0.5) + 1,
    "penalized_1": np.pi / 3 * (10 + 0.25 * 6 + 0.0625 * 6 + 3.25**2) + 100 * 2**4,
    "penalized_2": 0.1 * (9 + 121) + 100 * 7**4,
    "different_powers": 1 + 8 + 12**4,
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_values_and_the_moved_optimum(name):
    plain, moved = landscape(name, 3), landscape(name, 3, shift=0.2, rotate=True)
    low, high = moved.bounds[0]
    others = np.random.default_rng(0).uniform(low, high, (2000, 3))
    value, values = jax.jit(lambda x, xs: (plain(x), jax.vmap(moved)(xs)))(
        np.array([1.0, -2, 12]), np.r_[[moved.x_best], others]
    )
    noise = 1 if name == "noisy_quartic" else 0
    assert -1e-9 <= value - BY_HAND.get(name, 1 + 32 + 3 * 12**4) <= noise + 1e-9
    assert -1e-9 <= values[0] - moved.f_best <= noise + 1e-9
    assert values.min() >= moved.f_best - 1e-9
    np.testing.assert_allclose(abs(moved.x_best - plain.x_best), 0.2 * (high - low))
    assert (abs(moved.x_best) <= high).all()


def test_the_quartics_noise_is_uniform():
    points = np.random.default_rng(0).normal(0, 1e-6, (4000, 3))
    noise = jax.vmap(landscape("noisy_quartic", 3))(points)
    np.testing.assert_allclose(np.quantile(noise, [0, 0.3, 1]), [0, 0.3, 1], atol=0.03)


def test_gwo_reproduces_the_papers_sphere_only_at_the_origin():
    keys = jax.random.split(jax.random.key(0), 5)
    centred, shifted = (
        minimize(f, f.bounds, key=keys, optimizer="gwo").fun.mean()
        for f in (landscape("sphere"), landscape("sphere", shift=0.1))
    )
    assert 1e-35 < centred < 1e-26 and shifted > 10
