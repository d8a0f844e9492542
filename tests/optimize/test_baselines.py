"""`l-shade` and `cma-es`, packs that shrink, and every optimiser at the walls."""

import jax
import numpy as np
import pytest

from jaxwolf import minimize
from jaxwolf.optimize import AskTell
from jaxwolf.optimize.functions import landscape

KEYS = np.arange(10, dtype=np.uint32).reshape(5, 2)


def test_a_shrinking_pack_is_linear_in_the_evaluations_and_charged_for_live_wolves():
    hunt = AskTell([(-5, 5)] * 2, key=0, optimizer="l-shade", max_evals=2000)
    sizes = []
    while not hunt.done:
        points = hunt.ask()
        sizes.append(len(points))
        hunt.tell((points**2).sum(axis=1))
    spent = np.cumsum(sizes)
    assert 1990 <= spent[-1] == hunt.result.n_evals <= 2000
    np.testing.assert_allclose(sizes, 36 - 32 * (spent - sizes) / 2000, atol=1)
    np.testing.assert_array_equal(hunt.result.spent, spent)


@pytest.mark.parametrize(
    ("optimizer", "name", "rotate"),
    [("l-shade", "rastrigin", False), ("cma-es", "rosenbrock", True)],
)
def test_each_solves_what_it_is_known_for(optimizer, name, rotate):
    f = landscape(name, 6, shift=0.2, rotate=rotate)
    found = minimize(f, f.bounds, key=KEYS, optimizer=optimizer, max_evals=30_000)
    assert (found.fun < 1e-8).all()


@pytest.mark.parametrize(
    "optimizer", ["gwo", "igwo-dlh", "leader-de-cma", "cma-es", "l-shade", "pso", "woa", "ssa"]
)
def test_no_pack_sticks_to_a_wall_beside_the_optimum(optimizer):
    centre = np.array([90.0, -90, 85, -85])
    options = {"key": KEYS, "optimizer": optimizer, "max_evals": 9000}
    found = minimize(lambda x: ((x - centre) ** 2).sum(), [(-100, 100)] * 4, **options)
    assert np.mean(np.abs(found.x) == 100) <= 0.1


def test_diversity_is_the_spread_of_the_live_wolves_that_are_kept():
    options = {"keep_positions": True, "keep_diversity": True, "optimizer": "l-shade", "n_iter": 9}
    found = jax.device_get(minimize(lambda x: x @ x, [(-1, 1), (0, 10)], key=0, **options))
    kept, scores = found.positions[0], found.scores[0]
    for tried, new, diversity in zip(found.positions, found.scores, found.diversity, strict=True):
        if not np.array_equal(tried, kept):  # it sorts its pack before each move
            kept, scores = kept[scores.argsort(stable=True)], np.sort(scores)
        kept = np.where((new <= scores)[:, None], tried, kept)
        scores = np.where(np.isnan(tried[:, 0]), np.inf, np.minimum(new, scores))
        live = kept[~np.isnan(tried[:, 0])]
        np.testing.assert_allclose(diversity, np.var(live / [2, 10], axis=0).mean() ** 0.5, 1e-5)
