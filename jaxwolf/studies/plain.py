"""Runs on a plain Python objective, whose points joblib may evaluate in parallel."""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING

import jax
import numpy as np
from joblib import Parallel, delayed, effective_n_jobs

from jaxwolf.optimize.api import warn_of_infeasible
from jaxwolf.optimize.ask_tell import AskTell
from jaxwolf.optimize.base import Result, Values
from jaxwolf.optimize.constraints import feasibility_first, feasible_only, total_violation
from jaxwolf.studies.run import Settings

if TYPE_CHECKING:
    from jaxwolf.studies.function import Function

_rank = jax.jit(feasibility_first)


class _Runner:
    """One seed's hunt, and the true value and violation of its best point."""

    def __init__(self, problem: "Function", seed: int, settings: Settings) -> None:
        self.problem = problem
        self.sign = -1 if problem.maximize else 1
        self.best = np.inf, self.sign * np.inf, np.inf  # its rank, value and violation
        self.hunt = AskTell(
            problem.bounds,
            key=seed,
            optimizer=settings.optimizer,
            n_wolves=settings.n_wolves,
            n_iter=settings.n_iter,
            max_evals=settings.max_evals,
            patience=settings.patience,
            keep_diversity=True,
        )

    def tell(self, outcomes: list[tuple[float, float]]) -> None:
        values, violations = np.transpose(outcomes)
        ranks = self.sign * values
        if self.problem.constraints:
            with jax.enable_x64(True):
                ranks = np.asarray(_rank(ranks, violations))
        self.hunt.tell(ranks)
        place = np.where(np.isfinite(ranks), ranks, np.inf).argmin()
        if -np.inf < ranks[place] < self.best[0]:
            self.best = ranks[place], values[place], violations[place]

    def result(self) -> Result:
        found = self.hunt.result
        _, value, violation = self.best
        if not self.problem.constraints:
            return found._replace(fun=value, history=self.sign * found.history)
        if violation > 0:
            warn_of_infeasible()
        with jax.enable_x64(True):
            history = self.sign * np.asarray(feasible_only(found.history))
        return found._replace(fun=value, history=history, violation=violation)


def run_in_python(
    problem: "Function", seeds: Sequence[int], settings: Settings, n_jobs: int | None
) -> list[Result]:
    runners = [_Runner(problem, seed, settings) for seed in seeds]
    calls = problem.fun, problem.constraints, problem.args
    if effective_n_jobs(n_jobs) == 1:
        # One run after another, as an objective that keeps a log expects.
        for runner in runners:
            _advance([runner], lambda points: [_evaluate(*calls, point) for point in points])
    else:
        with Parallel(n_jobs) as parallel:
            task = delayed(_evaluate)
            _advance(runners, lambda points: parallel(task(*calls, point) for point in points))
    return [runner.result() for runner in runners]


def _advance(
    runners: list[_Runner], evaluate: Callable[[list[Values]], list[tuple[float, float]]]
) -> None:
    """To the end, with a generation of all the runs evaluated together."""
    while active := [runner for runner in runners if not runner.hunt.done]:
        packs = [runner.hunt.ask() for runner in active]
        outcomes = evaluate([point for pack in packs for point in pack])
        edges = accumulate(map(len, packs), initial=0)
        for runner, (start, end) in zip(active, pairwise(edges), strict=True):
            runner.tell(outcomes[start:end])


def _evaluate(
    fun: Callable[..., object],
    constraints: Callable[..., object] | None,
    args: tuple[object, ...],
    point: Values,
) -> tuple[float, float]:
    with jax.enable_x64(True):
        value = np.asarray(fun(point.copy(), *args), float)
        violation = total_violation(constraints(point, *args), np) if constraints else 0.0
    if value.size != 1:
        raise ValueError(f"fun must return one number for one point; got shape {value.shape}.")
    return value.item(), float(violation)
