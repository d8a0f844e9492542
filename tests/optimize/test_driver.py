"""Budgets, failures, stopping, repeatability and compilation, through `minimize`."""

import os
import subprocess
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxwolf import gwo, minimize
from jaxwolf.optimize import wolf_parts
from jaxwolf.optimize.catalogue import OPTIMIZERS
from jaxwolf.optimize.engine import loop
from jaxwolf.optimize.functions import rastrigin, sphere
from jaxwolf.optimize.packs import Scored

BOX = [(-5, 5)] * 2
SMALL = {"key": 0, "optimizer": "gwo", "n_wolves": 10, "n_iter": 20}


class Counted:
    """The sphere, computed on the host, where each call is seen."""

    def __init__(self, on_call=lambda count: None):
        self.count, self.batches, self.on_call = 0, [], on_call

    def on_host(self, x):
        self.batches.append(x[..., 0].size)
        self.count += x[..., 0].size
        self.on_call(self.count)
        return (np.asarray(x) ** 2).sum(axis=-1).astype(np.float32)

    def __call__(self, x):
        shape = jax.ShapeDtypeStruct((), np.float32)
        return jax.pure_callback(self.on_host, shape, x.astype("f4"), vmap_method="expand_dims")


def nan_on_the_left(x, edge):
    return jnp.where(x[0] < edge, jnp.nan, sphere(x - 1))


@pytest.mark.parametrize("name", [name for name in OPTIMIZERS if name != "binary-gwo"])
def test_every_optimizer_keeps_the_box_and_the_budget_and_survives_nan(name):
    box = [(-5, 5), (0.25, 4), (1, 1)]
    options = {"key": 1, "optimizer": name, "max_evals": 1000, "keep_positions": True}
    found = jax.device_get(minimize(nan_on_the_left, box, args=(0.0,), **options))
    low, high = np.transpose(box)
    evaluated = found.positions[~np.isnan(found.positions[..., 0])]
    assert ((low <= evaluated) & (evaluated <= high)).all()
    assert 940 < found.n_evals == found.spent[-1] == len(evaluated) <= 1000
    assert found.n_failed == (found.positions[..., 0] < 0).sum() > 0
    assert found.fun == found.scores.min() == pytest.approx(((found.x - 1) ** 2).sum(), abs=1e-15)
    assert found.fun < 0.1
    np.testing.assert_array_equal(found.history, np.minimum.accumulate(found.scores.min(axis=1)))

    with pytest.warns(RuntimeWarning, match="every point"):
        found = minimize(nan_on_the_left, box, args=(9.0,), **options)
    assert found.n_failed == found.n_evals and found.fun == np.inf
    assert np.isfinite(found.positions).all(axis=-1).sum() == found.n_evals


def test_a_displaced_alpha_becomes_beta():
    old, new = np.array([1, 1.9, 2.3]), np.array([0.9, 1.1, 2.5])
    leaders = Scored(old[:, None], old).leaders_among(new[:, None], new)
    assert leaders.scores.tolist() == leaders.points[:, 0].tolist() == [0.9, 1, 1.1]


def test_the_best_point_of_the_first_generation_is_the_result():
    found = minimize(lambda x: -1.0 * (x == 1.25).all(), BOX, x0=[1.25, 1.25], **SMALL)
    assert found.x.tolist() == [1.25, 1.25] and found.fun == -1


@pytest.mark.parametrize(("polish", "least"), [(False, 90), ("nelder-mead", 61)])
def test_calls_counted_equal_calls_reported(polish, least):
    fun = Counted()
    found = minimize(fun, BOX, key=0, optimizer="gwo", max_evals=100, polish=polish)
    assert least <= fun.count == found.n_evals <= 100


def test_early_stopping_saves_the_work():
    fun = Counted()
    found = minimize(fun, BOX, **SMALL | {"n_iter": 400}, patience=5, tol=100.0)
    assert fun.count == found.n_evals == 60 and len(found.history) == 6


def test_a_time_limit_returns_the_best_so_far():
    found = minimize(sphere, BOX, **SMALL, time_limit=1e-9, polish=True)
    assert found.n_evals == 10 and found.fun == minimize(sphere, BOX, **SMALL).history[0]


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="the signal would end the process")
@pytest.mark.parametrize(
    "job",
    [
        "minimize(lambda x: (x**2).sum(), [(-1, 1)] * 99, key=0, optimizer='gwo', n_iter=n)",
        "WolfRegressor(kernel='rbf', n_iter=n, patience=None).fit(*oracle.wave())",
    ],
)
def test_ctrl_c_ends_a_hunt_that_would_take_days(job, start_python):
    code = f"""
import os, signal, threading, oracle
from jaxwolf import WolfRegressor, minimize
signal.signal(signal.SIGINT, signal.default_int_handler)
n = 2
{job}
n = 10**9
threading.Timer(3, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    {job}
except KeyboardInterrupt:
    print("stopped")
"""
    assert start_python(code).communicate(timeout=300)[0] == "stopped\n"


def test_the_chunk_size_changes_no_result(monkeypatch):
    options = SMALL | {"n_iter": 300}
    usual = minimize(rastrigin, BOX, **options)
    monkeypatch.setattr(loop, "CHUNK_SECONDS", 0)
    np.testing.assert_array_equal(minimize(rastrigin, BOX, **options).history, usual.history)


def test_progress_goes_to_standard_error(capsys):
    minimize(sphere, BOX, **SMALL, verbose=True)
    printed = capsys.readouterr()
    assert "hunt" in printed.err and not printed.out


@pytest.mark.parametrize("options", [{}, {"patience": 3}, {"patience": 3, "batch_size": 5}])
def test_seeds_are_repeatable_distinct_and_the_same_together_as_singly(options):
    keys, options = jax.random.split(jax.random.key(7), 5), SMALL | options
    together = minimize(rastrigin, BOX, **options | {"key": keys})
    assert len(set(together.history[:, 0].tolist())) == 5
    for index, key in enumerate(keys):
        single, again = (minimize(rastrigin, BOX, **options | {"key": key}) for _ in range(2))
        np.testing.assert_array_equal(single.x, again.x)
        np.testing.assert_allclose(together.x[index], single.x, atol=1e-9)
        assert together.n_evals[index] == single.n_evals


def test_keys_of_every_kind_and_shape():
    expected = minimize(sphere, BOX, **SMALL | {"key": 3}).fun
    for key in jax.random.key(3), jax.random.PRNGKey(3):
        assert minimize(sphere, BOX, **SMALL | {"key": key}).fun == expected
    found = minimize(sphere, BOX, **SMALL | {"key": jax.random.split(jax.random.key(0), (2, 3))})
    assert (found.x.shape, found.history.shape) == ((2, 3, 2), (2, 3, 20))


def test_new_data_bounds_lengths_and_settings_compile_nothing(compilations):
    def fun(x, centre):
        return sphere(x - centre)

    for step in 1, 2, 3:
        options = {"optimizer": gwo(schedule=wolf_parts.power(0.3 * step)), "n_iter": 60 * step}
        options |= {"args": (np.full(2, 1.0 * step),), "key": step}
        with compilations() as compiled:
            found = minimize(fun, [(-step, 5)] * 2, **options)
        np.testing.assert_allclose(found.x, step, atol=0.05)
        assert bool(compiled) == (step == 1)


def test_under_jit_and_vmap_with_traced_settings_bounds_and_data():
    def solve(key, p, high, centre):
        options = SMALL | {"key": key, "optimizer": gwo(schedule=wolf_parts.power(p))}
        return minimize(lambda x: sphere(x - centre), [(-5, high)] * 2, **options).x

    keys, p, high = jax.random.split(jax.random.key(0), 2), np.array([0.5, 2]), np.array([4.0, 1])
    found = jax.jit(jax.vmap(solve))(keys, p, high, 3 * p)
    np.testing.assert_allclose(found[0], solve(keys[0], 0.5, 4.0, 1.5), atol=1e-9)
    np.testing.assert_allclose(found[1], [1, 1], atol=0.01)


@pytest.mark.parametrize("n_keys", [(), (4,)])
def test_a_heavy_objective_is_evaluated_in_batches_that_fit(n_keys):
    options = SMALL | {"key": jax.random.split(jax.random.key(0), n_keys), "n_iter": 3}
    whole, heavy = Counted(), Counted()
    heavy.footprint = 1000
    expected, found = (minimize(f, BOX, memory="5kB", **options) for f in (whole, heavy))
    assert max(heavy.batches) == 5 < max(whole.batches)
    np.testing.assert_allclose(found.x, expected.x)


@pytest.mark.slow
def test_keys_sharded_over_devices_give_the_same_runs():
    script = """
import jax, numpy as np
from jaxwolf import minimize
jax.config.update("jax_num_cpu_devices", 2)
options = dict(key=jax.random.split(jax.random.key(0), 5), optimizer="gwo", n_iter=9)
one, two = (minimize(lambda x: x @ x, [(-1, 2)] * 2, device=d, **options) for d in (None, "all"))
assert len(jax.devices()) == 2
np.testing.assert_allclose(one.history, two.history, rtol=1e-3)
"""
    on_cpu = os.environ | {"JAX_PLATFORMS": "cpu"}
    subprocess.run([sys.executable, "-c", script], check=True, env=on_cpu)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"ask": lambda key, state, arena, generation: jnp.zeros(arena.shape)}, "points, state"),
        ({"tell": lambda state, points, scores: points}, "tell must return a state like"),
    ],
)
def test_mistakes_in_an_optimiser_are_named(changes, message):
    with pytest.raises(ValueError, match=message):
        minimize(lambda x: x @ x, [(-1, 1)] * 2, key=0, optimizer=gwo()._replace(**changes))
    with pytest.raises(ValueError, match="call it"):
        minimize(lambda x: x @ x, [(-1, 1)] * 2, key=0, optimizer=gwo)
