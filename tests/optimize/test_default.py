"""What the default optimiser promises."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.stats import ortho_group

from jaxwolf import minimize
from jaxwolf.optimize.functions import landscape, rastrigin, sphere

N_DIMS = 6
TURN = ortho_group.rvs(N_DIMS, random_state=0)


def blend(x, centre, unit, ripples):
    """Rastrigin, or with no ripples a tilted valley whose condition number is a million."""
    z = (x - centre) / unit
    valley = jnp.sum((np.logspace(0, 3, N_DIMS).astype(x.dtype) * (TURN.astype(x.dtype) @ z)) ** 2)
    return jnp.where(ripples, rastrigin(z), valley)


def hunt(centre=0.0, unit=1.0, ripples=False, **options):
    centre, unit = np.ones(N_DIMS) * centre, np.ones(N_DIMS) * unit
    box = np.c_[centre - 3 * unit, centre + 7 * unit]
    args = centre, unit, ripples
    return jax.device_get(minimize(blend, box, key=0, args=args, keep_positions=True, **options))


@pytest.mark.parametrize(("optimizer", "moves"), [("leader-de-cma", True), ("gwo", False)])
def test_the_path_moves_with_the_box_and_the_optimum(optimizer, moves):
    centre, unit = np.arange(N_DIMS) * 7.0 - 20, np.logspace(-1, 2, N_DIMS)
    options = {"ripples": True, "optimizer": optimizer, "n_iter": 300}
    home, away = hunt(**options), hunt(centre, unit, **options)
    assert np.allclose((away.positions - centre) / unit, home.positions, atol=1e-5) == moves


def test_it_follows_a_narrow_tilted_valley():
    assert hunt(centre=2.0).fun < 1e-20
    with jax.enable_x64(False):
        assert hunt(centre=2.0).fun < 1e-6


def test_it_leaves_local_minima():
    assert hunt(centre=2.0, ripples=True, n_iter=800).fun < 1e-9


def test_an_optimum_on_the_walls_is_reached():
    box = np.array([(1.0, 2.0)] * 3 + [(-1.0, 2.0)] * 3)
    args = np.zeros(N_DIMS), np.ones(N_DIMS), True
    found = minimize(blend, box, key=0, args=args, keep_positions=True)
    np.testing.assert_allclose(found.x, [1, 1, 1, 0, 0, 0], atol=1e-5)


def test_hundreds_of_dimensions():
    f = landscape("sphere", 200, shift=0.2)
    found = minimize(f, f.bounds, key=0, n_iter=1000)
    assert found.fun < 1e-8 * found.history[0]


def test_the_smallest_pack_on_a_line():
    assert minimize(sphere, [(-1, 3)], key=0, n_wolves=2, n_iter=200).fun < 1e-6
