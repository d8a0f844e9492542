"""Spaces, users' optimisers, ask/tell, and bad input."""

import gc
import itertools
import pickle

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.optimize import Bounds

from jaxwolf import Optimizer, gwo, minimize
from jaxwolf.optimize import AskTell, Choice, Integer, Log, wolf_parts
from jaxwolf.optimize.functions import sphere
from jaxwolf.optimize.wolf_parts import fitness_weights
from jaxwolf.runtime import programs

BOX = [(-5, 5)] * 2


def test_dimensions_are_sampled_evenly_on_their_own_scales():
    bounds = [Log(1e-3, 1e3), Integer(2, 4), Choice([10, 0.5]), Integer(1, 1000, log=True)]
    found = minimize(jnp.sum, bounds, key=0, optimizer="random", n_iter=200, keep_positions=True)
    log, whole, choice, log_whole = np.reshape(found.positions, (-1, 4)).T
    np.testing.assert_allclose(np.quantile(np.log10(log), [0, 1 / 6, 1]), [-3, -2, 3], atol=0.1)
    for column, values in (whole, [2, 3, 4]), (choice, [0.5, 10]):
        seen, counts = np.unique(column, return_counts=True)
        assert seen.tolist() == values
        np.testing.assert_allclose(counts / 6000, 1 / len(values), atol=0.03)
    assert (log_whole % 1 == 0).all() and 15 < np.median(log_whole) < 30


def test_named_mixed_space_maximised_from_a_start_and_polished():
    def gain(point, peak):
        table = jnp.array([0.0, 1, 5, 2])
        return table[point["row"]] + point["bonus"] - (jnp.log10(point["rate"]) - peak) ** 2

    bounds = {"rate": Log(1e-6, 1), "row": Integer(0, 3), "bonus": Choice([1, 7, 3])}
    start = {"rate": 1e-5, "row": 1, "bonus": 3}
    options = {"optimizer": "random", "n_iter": 8, "keep_positions": True, "polish": True}
    found = minimize(gain, bounds, key=0, args=(-2.5,), maximize=True, x0=start, **options)
    assert {name: each[0, 0] for name, each in found.positions.items()} == pytest.approx(start)
    assert found.x == pytest.approx({"rate": 10**-2.5, "row": 2, "bonus": 7})
    assert found.history[-1] == found.scores.max() < found.fun == pytest.approx(12)


@pytest.mark.parametrize("bounds", [np.array(BOX), Bounds([-5, -5], [5, 5]), [[-5, 5], [-5, 5]]])
def test_bounds_in_scipys_forms(bounds):
    options = {"key": 0, "optimizer": "random", "n_iter": 2}
    assert minimize(sphere, bounds, **options).fun == minimize(sphere, BOX, **options).fun


def test_the_callers_precision_is_followed():
    options = {"key": 0, "optimizer": "random", "n_iter": 2}
    assert minimize(sphere, BOX, **options).x.dtype == np.float64
    with jax.enable_x64(False):
        assert minimize(sphere, BOX, **options).x.dtype == np.float32


def test_the_grid_is_every_cell_once_and_each_generation_spans_the_box():
    options = {"optimizer": "grid", "n_wolves": 6, "max_evals": 36, "keep_positions": True}
    points = minimize(sphere, [(0, 3), (7, 7), (0, 3), (0, 4)], key=0, **options).positions
    centres = itertools.product(np.arange(3) + 0.5, [7], np.arange(3) + 0.5, np.arange(4) + 0.5)
    np.testing.assert_allclose(sorted(np.reshape(points, (36, 4)).round(9).tolist()), [*centres])
    assert [len(set(column.tolist())) for column in points[0].T] == [3, 1, 3, 4]


def test_a_users_optimizer_and_parts():
    def ask(key, best, arena, generation):
        steps = jax.random.normal(key, arena.shape, best.dtype)
        return best + steps * 0.8 ** generation.astype(best.dtype), best

    own = Optimizer(lambda key, arena: arena.high, ask, lambda _, x, scores: x[scores.argmin()])
    assert minimize(sphere, BOX, key=0, optimizer=own, n_iter=60).fun < 1e-8

    still = gwo(start=[[1, 2], [3, 4]], schedule=lambda tau, z: 0 * tau)
    found = minimize(sphere, BOX, key=0, optimizer=still, n_iter=2, keep_positions=True)
    first = np.asarray(found.positions[0])
    assert first[:2].tolist() == [[1, 2], [3, 4]]
    leaders = first[np.argsort(found.scores[0])[:3]]
    np.testing.assert_allclose(found.positions[1], np.tile(leaders.mean(axis=0), (30, 1)))


@pytest.mark.parametrize("scores", [[0, 0, 1], [0, 1, 2], [-3, -1, 2], [1, np.inf, np.inf]])
def test_fitness_weights_favour_the_better_for_any_sign(scores):
    weights = np.asarray(fitness_weights(None, jnp.array(scores, float)))
    assert weights.sum() == pytest.approx(1) and (np.diff([*weights, 0]) <= 0).all()


def test_ask_tell_follows_minimize_and_survives_pickling():
    options = {"key": 4, "optimizer": "igwo", "n_wolves": 8, "max_evals": 100}
    hunt = AskTell(BOX, **options)
    while not hunt.done:
        points = hunt.ask()
        hunt = pickle.loads(pickle.dumps(hunt))
        hunt.tell([x @ x for x in points])
    expected = minimize(sphere, BOX, **options)
    np.testing.assert_allclose(hunt.result.history, expected.history, rtol=1e-9)
    np.testing.assert_allclose(hunt.result.x, expected.x, rtol=1e-9)
    assert hunt.result.n_evals == 96
    with pytest.raises(RuntimeError, match="over"):
        hunt.ask()


def test_ask_tell_with_objects_failures_and_mistakes():
    bounds = {"word": Choice(["ox", None, "wolves", ["a"]]), "times": Integer(1, 3)}
    start = {"word": "ox", "times": 2}
    with jax.enable_x64(False):
        hunt = AskTell(bounds, key=0, optimizer="random", n_iter=3, maximize=True, x0=start)
        with pytest.raises(RuntimeError, match="call ask"):
            hunt.tell([0] * 30)
        assert hunt.ask() == hunt.ask() and hunt.ask()[0] == start
        with pytest.raises(ValueError, match="30 values"):
            hunt.tell([0])
        while not hunt.done:
            hunt.tell([p["word"] and len(p["word"] * p["times"]) + 1e-12 for p in hunt.ask()])
    assert hunt.result.x == {"word": "wolves", "times": 3}
    assert hunt.result.fun == 18 + 1e-12 and hunt.result.n_failed > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bounds": []}, "pair for each dimension"),
        ({"bounds": (0, 1)}, r"bounds\[0\] must be a \(low, high\) pair"),
        ({"bounds": [(0, 1), (2, 1)]}, r"bounds\[1\].*low <= high"),
        ({"bounds": [(0, np.inf)]}, "finite"),
        ({"bounds": [(0, None)]}, "pair of numbers"),
        ({"bounds": {"c": Log(0, 1)}}, r"bounds\['c'\] must be positive"),
        ({"bounds": [Integer(0, 2.5)]}, "whole"),
        ({"bounds": [Choice([])]}, "list of values"),
        ({"bounds": [Choice(["a", "b"])]}, "AskTell"),
        ({"optimizer": "wolf"}, "'gwo'.*got 'wolf'"),
        ({"key": 0.5}, "key must be"),
        ({"n_wolves": 0}, "n_wolves"),
        ({"max_evals": 29}, "one generation of 30"),
        ({"max_evals": 35, "polish": True}, "7 for the polish"),
        ({"tol": -1}, "tol"),
        ({"x0": [0, 9]}, "within the bounds"),
        ({"x0": [0, 0, 0]}, "2 coordinates"),
        ({"x0": np.zeros((31, 2))}, "31 points"),
        ({"polish": "newton"}, "nelder-mead"),
        ({"optimizer": gwo(start=[[1, 2, 3]])}, "start must fit"),
        ({"fun": lambda x: x}, "one real number"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        minimize(**{"fun": sphere, "bounds": BOX, "key": 0, "optimizer": "random"} | options)


def test_a_numpy_objective_is_pointed_to_ask_tell():
    with pytest.raises(TypeError, match="AskTell"):
        minimize(lambda x: np.linalg.norm(x), BOX, key=0, optimizer="random")


def test_a_function_is_taken_as_it_is_now(compilations):
    state = {}

    def distance(x):
        return jnp.sum((x - state["number"] - state["array"]) ** 2)

    def optimum(number, array):
        state.update(number=number, array=np.array([array]))
        return minimize(distance, [(-9, 9)], key=0, optimizer="pso", n_iter=60).x[0]

    found = [optimum(*pair) for pair in [(1.0, 0.0), (2.0, 0.0), (2.0, 3.0)]]
    assert found == pytest.approx([1, 2, 5], abs=0.01)
    with compilations() as compiled:
        optimum(2.0, 3.0)
    assert not compiled


def test_old_programs_are_let_go():
    for _ in range(programs.KEPT_PROGRAMS):
        programs.program(lambda x: x)(0.0)

    def programs_after(count):
        for _ in range(count):
            minimize(lambda x: jnp.sum(x), [(0, 1)], key=0, optimizer="random", n_iter=2)
        gc.collect()
        return len(jax.devices()[0].client.live_executables())

    assert programs_after(1) >= programs_after(3)


def test_an_optimisers_own_part_is_taken_as_it_is_now():
    state = {}
    optimizer = gwo(schedule=lambda *given: state["a"] + 0 * wolf_parts.linear(*given))

    def history(a):
        state["a"] = a
        return minimize(sphere, BOX, key=0, optimizer=optimizer, n_iter=9).history.tolist()

    assert history(0.5) != history(2.0)
