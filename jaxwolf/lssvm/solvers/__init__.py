"""The final fit for given hyper-parameters. Every solver has this one interface."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from jaxwolf.arrays import Indices
from jaxwolf.lssvm.data import TrainingSet
from jaxwolf.lssvm.kernels import Params
from jaxwolf.lssvm.solution import Expansion, Solution
from jaxwolf.runtime.machine import Machine

MOST_TESTED = 4000


class HoldOut(NamedTuple):
    train: Indices
    test: Indices  # in random order

    def parts(self, rows: Indices) -> list[Indices]:
        """The training rows among these, and then the others."""
        is_trained = np.isin(rows, self.train)
        return [part for part in (rows[is_trained], rows[~is_trained]) if len(part)]


class Trial(NamedTuple):
    """Some of a hold-out's test rows, as a model of its training rows alone predicts them."""

    rows: Indices
    predicted: np.ndarray


class Answer(NamedTuple):
    solver: str  # as in the `solver` option
    solution: Solution  # on all rows; NaN if rounding would spoil it
    trial: Trial | None


class Solver(Protocol):
    def bytes_needed(self, n_rows: int, n_features: int, n_targets: int, machine: Machine) -> float:
        """The most memory that `solve` holds at once."""

    def solve(
        self, data: TrainingSet, params: Params, hold_out: HoldOut | None, machine: Machine
    ) -> Answer: ...


class NestedSolver:
    """One that passes the solution on a hold-out's training rows on its way to that on all."""

    name: str

    def solve(
        self, data: TrainingSet, params: Params, hold_out: HoldOut | None, machine: Machine
    ) -> Answer:
        if hold_out is None:
            return Answer(self.name, self.solve_whole(data, params, machine), None)
        solutions = self.solve_nested(data, params, hold_out.parts(np.flatnonzero(data.w)), machine)
        rows = np.sort(hold_out.test[:MOST_TESTED])
        trial = Trial(rows, solutions[0].predict(data.X[rows], machine.profile))
        return Answer(self.name, solutions[-1], trial)

    def solve_whole(self, data: TrainingSet, params: Params, machine: Machine) -> Expansion:
        return self.solve_nested(data, params, [np.flatnonzero(data.w)], machine)[0]

    def solve_nested(
        self, data: TrainingSet, params: Params, parts: Sequence[Indices], machine: Machine
    ) -> list[Expansion]:
        """One solution on the rows of the first part, one on the first two, and so on, for about
        the work of the last alone."""
        raise NotImplementedError
