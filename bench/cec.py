"""CEC 2022 at D = 10: the speed of a whole study, beside C++."""

import os

import minionpy
import numpy as np
from joblib import Parallel, delayed

from bench.common import in_fresh_process, show, timed

N_DIMS, N_SEEDS, N_WOLVES, BUDGET = 10, 30, 30, 200_000
NUMBERS = range(1, 13)
BOX = [(-100, 100)] * N_DIMS
PEER_SEEDS = 6


def official(number: int):
    """The organisers' C++ function, of a list of points."""
    return minionpy.CEC2022Functions(number, N_DIMS).cpp_func


def ours() -> float:
    def job():
        from jaxwolf import study

        return study("cec2022", "gwo", n_seeds=N_SEEDS, max_evals=BUDGET)

    return timed(job)[0]


def pygmo_run(number: int, seed: int) -> float:
    import pygmo

    function = official(number)

    class Problem:
        def fitness(self, x):
            return function([x.tolist()])

        def get_bounds(self):
            return np.transpose(BOX)

    pack = pygmo.population(Problem(), N_WOLVES, seed=seed)
    return pygmo.algorithm(pygmo.gwo(BUDGET // N_WOLVES - 1, seed)).evolve(pack).champion_f[0]


def pygmo_gwo() -> float:
    runs = [delayed(pygmo_run)(number, seed) for number in NUMBERS for seed in range(PEER_SEEDS)]
    return timed(lambda: Parallel(-1)(runs))[0] * N_SEEDS / PEER_SEEDS


def minionpy_pso() -> float:
    settings = PEER_SEEDS, N_DIMS, "PSO", N_WOLVES, 2022, BUDGET, os.cpu_count()
    seconds, _ = timed(lambda: minionpy.benchmark("cec", *settings, dump_results=False))
    print()  # ends its progress bar
    return seconds * N_SEEDS / PEER_SEEDS


def run() -> None:
    seconds = {
        "jaxwolf's `study` with GWO, cold": in_fresh_process(ours),
        "pygmo's GWO on minionpy's functions": pygmo_gwo(),
        "minionpy's PSO, all in C++": in_fresh_process(minionpy_pso),
    }
    own = next(iter(seconds.values()))
    rows = [
        {"route": name, "s": each, "over jaxwolf": each / own} for name, each in seconds.items()
    ]
    note = (
        f"12 functions, {N_SEEDS} seeds and {BUDGET:,} evaluations, in float64 and on all cores. "
        "jaxwolf's time includes its imports and compilation. pygmo calls the C++ functions "
        "through Python, one point at a time. minionpy has no GWO, and its PSO draws a third as "
        f"many random numbers. The peers' times are {PEER_SEEDS} seeds, scaled to {N_SEEDS}."
    )
    show("The whole suite", rows, note)
