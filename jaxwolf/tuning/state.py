"""What the stages of tuning hand on to one another."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from jaxwolf.optimize.base import Optimizer, Result
from jaxwolf.optimize.engine.driver import Hunt, plan_hunt
from jaxwolf.runtime.machine import Machine
from jaxwolf.tuning.box import Box
from jaxwolf.tuning.point import Point
from jaxwolf.tuning.problem import Problem, ScalingName

POLISH_SHARE = 4  # one part in so many of `max_evals` is kept for the polish


class Settings(NamedTuple):
    """The user's options for the search, checked."""

    optimizer: Optimizer
    n_wolves: int
    n_iter: int
    patience: int | None
    tol: float = 1e-3
    max_evals: int | None = None
    polish: str | None = "lbfgs"
    bandwidth: str = "per_feature"
    bounded: frozenset[str] = frozenset()  # the names that the user gave bounds for
    robust: bool = False

    def plan_hunt(self, sides: np.ndarray, x0: np.ndarray | None = None) -> Hunt:
        budget = self.max_evals
        return plan_hunt(
            self.optimizer,
            *sides.T,
            n_wolves=self.n_wolves,
            n_iter=self.n_iter,
            patience=self.patience,
            tol=self.tol,
            max_evals=budget,
            reserved_evals=budget // POLISH_SHARE if budget and self.polish else 0,
            x0=x0,
            keep_positions=True,
        )


class Candidate(NamedTuple):
    kernel: str  # its name in the race, if there is one
    scaling: ScalingName
    point: Point
    error: float = np.inf  # the user's score
    merit: float = np.inf  # what candidates are compared by; lower is better
    hunts: tuple[Result, ...] = ()  # that led to it

    def unscored(self) -> "Candidate":
        return self._replace(error=np.inf, merit=np.inf)

    def at(self, point: Point) -> "Candidate":
        return self.unscored()._replace(point=point)


def best_of(candidates: Iterable[Candidate]) -> Candidate:
    return min(candidates, key=lambda candidate: candidate.merit)


class Tuning(NamedTuple):
    """A stage is a pure function from one of these to the next."""

    problem: Problem
    settings: Settings
    machine: Machine
    box: Box
    candidates: tuple[Candidate, ...]  # those that are still in the race
    larger_problem: Problem | None = None  # while `problem` holds only a part of its rows
    map_allowance: float = 0.0  # the log of the optimism that a learned map adds
    n_evals: int = 0
    n_failed: int = 0

    @property
    def best(self) -> Candidate:
        return best_of(self.candidates)

    @property
    def has_free_widths(self) -> bool:
        """Whether the best model has one width for each feature."""
        offsets = self.best.point.offsets
        return bool(offsets.any() or (len(offsets) and self.settings.bandwidth == "per_feature"))

    def optimism(self, independent_share: float) -> float:
        """How much too small tuning has made the held-out errors: a factor like Akaike's.

        The widths count as parameters as far as they differ.
        """
        problem = self.problem
        n_widths = min(2 * problem.prior.penalty(self.best.point.offsets), problem.n_features)
        n_parameters = len(self.box.names) + n_widths
        n_independent = max(problem.n_tested * independent_share, n_parameters)
        return float(np.exp(n_parameters / n_independent + self.map_allowance))

    def keep(self, *candidates: Candidate) -> "Tuning":
        return self._replace(candidates=candidates)

    def after(self, n_evals: int, n_failed: int) -> "Tuning":
        return self._replace(n_evals=self.n_evals + n_evals, n_failed=self.n_failed + n_failed)
