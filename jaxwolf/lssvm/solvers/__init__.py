"""The final fit for given hyper-parameters. Every solver has this one interface."""

from collections.abc import Sequence
from typing import Protocol

from jaxwolf.arrays import Indices
from jaxwolf.lssvm.data import TrainingSet
from jaxwolf.lssvm.kernels import Params
from jaxwolf.lssvm.solution import Solution
from jaxwolf.runtime.machine import Machine


class Solver(Protocol):
    @property
    def name(self) -> str:
        """As in the `solver` option."""

    def bytes_needed(self, n_rows: int, n_features: int, machine: Machine) -> float:
        """The most memory that `solve` holds at once."""

    def solve(
        self, data: TrainingSet, params: Params, parts: Sequence[Indices], machine: Machine
    ) -> list[Solution]:
        """One solution on the rows of the first part, one on the first two, and so on, for about
        the work of the last alone. A solution that rounding would spoil is NaN."""
