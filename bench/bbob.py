"""The 24 BBOB functions: the share of 51 targets, 1e2 to 1e-8, reached in 2,000 x D evaluations."""

from collections.abc import Callable
from typing import Any

import cma
import ioh
import jax
import numpy as np
from scipy.optimize import differential_evolution
from threadpoolctl import threadpool_limits

from bench.common import show
from jaxwolf.optimize.catalogue import DEFAULT_OPTIMIZER, find_optimizer
from jaxwolf.optimize.engine.driver import plan_hunt

TARGETS = np.logspace(2, -8, 51)
INSTANCES, N_WOLVES, EVALS_PER_DIMENSION = (1, 2, 3), 30, 2000
OURS = DEFAULT_OPTIMIZER, "leader-de", "gwo", "pso"
GROUPS = {"separable": (1, 5), "mild": (6, 9), "ill-conditioned": (10, 14)}
GROUPS |= {"multimodal": (15, 19), "weak structure": (20, 24)}
# At D = 2 the goal is the first prototype's share, since a half would be no test there.
DIMENSIONS = (2, 10, 20)


class Problem:
    """Keeps the least error among the evaluations that the budget paid for."""

    def __init__(self, function: int, instance: int, n_dims: int) -> None:
        self.f = ioh.get_problem(function, instance, n_dims)
        self.n_dims, self.left, self.error = n_dims, EVALS_PER_DIMENSION * n_dims, np.inf

    def __call__(self, points: Any) -> np.ndarray:
        values = np.array(self.f(np.asarray(points).tolist()))
        paid = values[: max(self.left, 0)].min(initial=np.inf)
        self.error, self.left = min(self.error, paid - self.f.optimum.y), self.left - len(values)
        return values

    @property
    def finished(self) -> bool:
        return self.left <= 0 or self.error <= TARGETS[-1]


def hunt_all(name: str, problems: list[Problem]) -> None:
    """Ask and tell for all problems at once."""
    low, budget = np.full(problems[0].n_dims, -5.0), problems[0].left
    hunt = plan_hunt(find_optimizer(name), low, -low, n_wolves=N_WOLVES, n_iter=1, max_evals=budget)
    ask, tell = jax.jit(jax.vmap(hunt.ask)), jax.jit(jax.vmap(hunt.tell))
    states = jax.jit(jax.vmap(hunt.init))(jax.random.split(jax.random.key(0), len(problems)))
    for _ in range(hunt.arena.n_iter):
        points, states = ask(states)
        pairs = zip(problems, np.asarray(points), strict=True)
        values = [np.zeros(len(x)) if problem.finished else problem(x) for problem, x in pairs]
        states = tell(states, points, np.array(values))


def ipop_cma(problem: Problem, random: np.random.Generator) -> None:
    size = 4 + int(3 * np.log(problem.n_dims))
    while not problem.finished:
        options = {"bounds": [-5, 5], "popsize": size, "verbose": -9}
        options["seed"] = int(random.integers(1, 2**31))
        search = cma.CMAEvolutionStrategy(random.uniform(-4, 4, problem.n_dims), 2, options)
        while not (problem.finished or search.stop()):
            points = search.ask()
            search.tell(points, problem(points).tolist())
        size *= 2


def scipy_de(popsize: Callable[[int], int]) -> Callable[[Problem, Any], None]:
    def solve(problem: Problem, random: np.random.Generator) -> None:
        while not problem.finished:
            differential_evolution(
                lambda columns: problem(columns.T),
                [(-5, 5)] * problem.n_dims,
                popsize=popsize(problem.n_dims),
                maxiter=problem.left,
                tol=0,
                atol=1e-10,
                polish=False,
                vectorized=True,
                updating="deferred",
                callback=lambda intermediate_result: problem.finished,
                rng=random,
            )

    return solve


PEERS = {
    "CMA-ES (pycma, IPOP)": ipop_cma,
    "SciPy DE, 15 D points": scipy_de(lambda n_dims: 15),
    "SciPy DE, 30 to 40 points": scipy_de(lambda n_dims: -(-N_WOLVES // n_dims)),
}


def shares(name: str, n_dims: int) -> np.ndarray:
    """By function."""
    problems = [Problem(f, instance, n_dims) for f in range(1, 25) for instance in INSTANCES]
    if name in PEERS:
        for seed, problem in enumerate(problems):
            PEERS[name](problem, np.random.default_rng(seed))
    else:
        hunt_all(name, problems)
    reached = np.array([problem.error for problem in problems])[:, None] <= TARGETS
    return reached.reshape(24, -1).mean(axis=1)


def run() -> None:
    names = [*OURS, *PEERS]
    with jax.enable_x64(True), threadpool_limits(1):
        found = {(name, n_dims): shares(name, n_dims) for n_dims in DIMENSIONS for name in names}
    show(
        "Share of targets reached",
        [
            {"optimiser": name} | {f"D = {d}": round(found[name, d].mean(), 3) for d in DIMENSIONS}
            for name in names
        ],
        "The 24 BBOB functions from `ioh`, instances 1 to 3, one run each of 2,000 x D "
        "evaluations, and 51 targets from 1e2 to 1e-8. jaxwolf has 30 wolves. The peers restart "
        "until the budget is spent, CMA-ES with a doubled population. SciPy's DE is best1bin, "
        "vectorised and without its polish, at its default population and at about 30.",
    )
    show(
        "By group, at D = 10",
        [
            {"optimiser": name}
            | {
                group: round(found[name, 10][a - 1 : b].mean(), 2)
                for group, (a, b) in GROUPS.items()
            }
            for name in names
        ],
    )
