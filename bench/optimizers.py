"""Thirty runs of 30 wolves x 500 generations on the 30-D Rastrigin function, against the peers."""

import json
import os
import subprocess
from functools import partial
from typing import Any

import jax
import numpy as np
from joblib import Parallel, delayed

from bench.common import in_fresh_process, show, timed
from jaxwolf import minimize
from jaxwolf.optimize.functions import landscape

N_RUNS, N_WOLVES, N_ITER, N_DIMS = 30, 30, 500, 30
MEALPY_RUNS = 3
RASTRIGIN = landscape("rastrigin", N_DIMS)
MEALPY = f"""
import json, time, numpy as np
from mealpy import GWO, FloatVar
problem = dict(
    obj_func=lambda x: np.sum(x**2 - 10 * np.cos(2 * np.pi * x) + 10), minmax="min", log_to=None,
    bounds=FloatVar(lb=[-5.12] * {N_DIMS}, ub=[5.12] * {N_DIMS}),
)
started = time.perf_counter()
best = [
    GWO.OriginalGWO(epoch={N_ITER - 1}, pop_size={N_WOLVES}).solve(problem, seed=s).target.fitness
    for s in range({MEALPY_RUNS})
]
print(json.dumps([time.perf_counter() - started, np.mean(best)]))
"""


def cold_and_warm(solve: Any) -> dict[str, Any]:
    with jax.enable_x64(True):
        keys = jax.random.split(jax.random.key(0), N_RUNS)
        cold, _ = timed(lambda: np.asarray(solve(keys)))
        warm, best = timed(lambda: np.asarray(solve(keys)), repeats=3)
    return {"warm s": warm, "cold s": cold, "mean result": float(best.mean())}


def ours(optimizer: str) -> dict[str, Any]:
    options = {"optimizer": optimizer, "n_wolves": N_WOLVES, "n_iter": N_ITER}
    return cold_and_warm(lambda k: minimize(RASTRIGIN, RASTRIGIN.bounds, key=k, **options).fun)


def evosax_pso() -> dict[str, Any]:
    from evosax.algorithms import PSO

    def one_run(key: jax.Array) -> jax.Array:
        start_key, init_key, key = jax.random.split(key, 3)
        points = jax.random.uniform(start_key, (N_WOLVES, N_DIMS), minval=-5.12, maxval=5.12)
        swarm = PSO(population_size=N_WOLVES, solution=np.zeros(N_DIMS))
        params, evaluate = swarm.default_params, jax.vmap(RASTRIGIN)

        def step(state: Any, key: jax.Array) -> tuple[Any, None]:
            points, state = swarm.ask(key, state, params)
            points = points.clip(-5.12, 5.12)
            return swarm.tell(key, points, evaluate(points), state, params)[0], None

        state = swarm.init(init_key, points, evaluate(points), params)
        return jax.lax.scan(step, state, jax.random.split(key, N_ITER - 1))[0].best_fitness

    return cold_and_warm(jax.jit(jax.vmap(one_run)))


def pygmo_run(seed: int) -> float:
    import pygmo

    pack = pygmo.population(pygmo.rastrigin(N_DIMS), N_WOLVES, seed=seed)
    return pygmo.algorithm(pygmo.gwo(N_ITER - 1, seed)).evolve(pack).champion_f[0]


def pygmo_gwo(n_jobs: int) -> dict[str, Any]:
    runs = [delayed(pygmo_run)(seed) for seed in range(N_RUNS)]
    seconds, best = timed(lambda: Parallel(n_jobs)(runs), repeats=3)
    return {"warm s": seconds, "cold s": None, "mean result": float(np.mean(best))}


def mealpy_gwo(python: str) -> dict[str, Any]:
    seconds, best = json.loads(subprocess.check_output([python, "-c", MEALPY], text=True))
    return {"warm s": seconds * N_RUNS / MEALPY_RUNS, "cold s": None, "mean result": best}


def run() -> None:
    fresh = partial(in_fresh_process, ours)
    found = {"jaxwolf gwo": fresh("gwo")}
    found |= {"pygmo GWO, one core": pygmo_gwo(1), "pygmo GWO, all cores": pygmo_gwo(-1)}
    if python := os.environ.get("MEALPY_PYTHON"):
        found["mealpy GWO"] = mealpy_gwo(python)
    found |= {"jaxwolf pso": fresh("pso"), "evosax PSO": in_fresh_process(evosax_pso)}
    found["jaxwolf leader-de-cma"] = fresh("leader-de-cma")
    show(
        "30 runs of 30 x 500 on 30-D Rastrigin, float64",
        [{"optimiser": name, **row} for name, row in found.items()],
        "Warm is the best of three. Cold is the first call in a new process, after the imports. "
        "pygmo is C++, with its own C++ Rastrigin, and compiles nothing. mealpy runs on one core. "
        f"JAX may use every core. mealpy's time is {MEALPY_RUNS} runs scaled to {N_RUNS}, in the "
        "interpreter that MEALPY_PYTHON names. The libraries follow different rules, so their "
        "results differ: evosax's PSO draws two numbers a particle, and ours two a coordinate.",
    )
