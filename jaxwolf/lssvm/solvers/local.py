"""A Nyström trend, plus exact solves of neighbourhoods on what it leaves. The work is linear in
the rows.

Rough data need the local part, and noisy data only the trend. Held-out rows decide: each part
doubles for as long as that gains enough for its work.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import scipy

from jaxwolf.arrays import Indices, ceil_div
from jaxwolf.lssvm.cells import OVERLAP, Blend, Partition, fit_chart
from jaxwolf.lssvm.data import Data, TrainingSet
from jaxwolf.lssvm.kernels import Params
from jaxwolf.lssvm.local_solution import LocalSolution
from jaxwolf.lssvm.solution import Expansion
from jaxwolf.lssvm.solvers import MOST_TESTED, Answer, HoldOut, Trial
from jaxwolf.lssvm.solvers.neighbourhoods import neighbourhood_bytes, solve_cells
from jaxwolf.lssvm.solvers.nystrom import Nystrom
from jaxwolf.runtime.machine import Machine

TREND_TRIAL_ROWS = 40_000  # enough to show what more centres can express
TRIAL_CELLS = 150  # about as many as one trial of the local part solves
LARGEST_PATCH = 24
LEAST_GAIN = 0.002  # of the error
CHEAP = 0.001  # work that so small a gain would pay for
ROUGH = 0.1  # where the local part gains this much, a larger trend adds nothing to it


@dataclass(frozen=True)
class Local:
    centre_counts: tuple[int, ...]  # the trends to try, smallest first
    sizes: tuple[int, ...]  # the neighbourhoods to try
    is_required: bool  # whether the local part stays even if it does not help
    seed: int

    def bytes_needed(self, n_rows: int, n_features: int, n_targets: int, machine: Machine) -> float:
        trend = Nystrom(self.centre_counts[-1], self.seed)
        # A row, its place on the chart, the trees, and its part in each neighbourhood.
        per_row = 8 * (2 * n_features + 30 + (OVERLAP + 3) * (n_targets + 1))
        in_flight = neighbourhood_bytes(self.sizes[-1], n_features)
        local = n_rows * per_row + in_flight
        return max(trend.bytes_needed(n_rows, n_features, n_targets, machine), local)

    def solve(
        self, data: TrainingSet, params: Params, hold_out: HoldOut | None, machine: Machine
    ) -> Answer:
        if hold_out is None:
            trend = Nystrom(self.centre_counts[0], self.seed).solve_whole(data, params, machine)
            return Answer("local", self._with_cells(data, trend, self.sizes[0], machine), None)

        trials = _Trials(data, params, hold_out, self.seed, machine)
        n_centres, size = self._choose(trials)
        nystrom = Nystrom(n_centres, self.seed)
        if not size:
            return nystrom.solve(data, params, hold_out, machine)
        trial = Trial(trials.rows, trials.predictions[n_centres, size])
        del trials  # its copies of the rows
        trend = nystrom.solve_whole(data, params, machine)
        return Answer("local", self._with_cells(data, trend, size, machine), trial)

    def _choose(self, trials: "_Trials") -> tuple[int, int]:
        """The trend's centres and the neighbourhoods' size, which is 0 for no local part."""
        n_rows = len(trials.data.w)
        worth = trials.machine.profile.operations_per_gain

        def cost(n_centres: int, size: int) -> float:
            """The logarithm of the error, with a charge for the work."""
            operations = n_rows * n_centres**2 + cell_operations(n_rows, size)
            return trials.log_error(n_centres, size) + operations / worth

        def grown(options: tuple[int, ...], cost_of: Callable[[int], float]) -> int:
            chosen = options[0]
            for larger in options[1:]:
                if not cost_of(chosen) - LEAST_GAIN > cost_of(larger):
                    break
                chosen = larger
            return chosen

        size = self.sizes[0]
        n_centres = self.centre_counts[0]
        if cost(n_centres, 0) - cost(n_centres, size) < ROUGH:
            n_centres = grown(self.centre_counts, lambda n: min(cost(n, 0), cost(n, size)))
        elif len(self.sizes) > 1 and cell_operations(n_rows, self.sizes[1]) < CHEAP * worth:
            # Rough data nearly always gain from it, by less than a trial's own noise.
            return n_centres, grown(self.sizes[1:], partial(cost, n_centres))
        if self.is_required or cost(n_centres, size) < cost(n_centres, 0) - LEAST_GAIN:
            return n_centres, grown(self.sizes, partial(cost, n_centres))
        return n_centres, 0

    def _with_cells(
        self, data: TrainingSet, trend: Expansion, size: int, machine: Machine
    ) -> LocalSolution:
        rest = _remainder(data, np.flatnonzero(data.w), trend, machine)
        partition = Partition(np.asarray(rest.X), fit_chart(data, trend.params.sigma), size)
        every_cell = np.arange(len(partition.centres))
        return LocalSolution(trend, solve_cells(rest, trend.params, partition, every_cell, machine))


def cell_operations(n_rows: int, size: int) -> float:
    return OVERLAP * n_rows * size**2 / 3


def trial_trend(
    data: TrainingSet, train: Indices, params: Params, n_centres: int, seed: int, machine: Machine
) -> Expansion:
    """From a sample of the training rows. Its weights make up for the rows that are left out."""
    train = train[data.w[train] > 0]
    rows = np.sort(np.random.default_rng(seed).permutation(train)[:TREND_TRIAL_ROWS])
    sample = TrainingSet(data.X[rows], data.Y[rows], data.w[rows] * len(train) / len(rows))
    return Nystrom(n_centres, seed).solve_whole(sample, params, machine)


def _remainder(data: TrainingSet, rows: Indices, trend: Expansion, machine: Machine) -> Data:
    """These rows, with what the trend leaves of their targets."""
    X = data.X[rows]
    return Data(X, data.Y[rows] - trend.predict(X, machine.profile), data.w[rows])


class _Trials:
    """Errors on one set of held-out rows, of models of the hold-out's training rows."""

    def __init__(
        self, data: TrainingSet, params: Params, hold_out: HoldOut, seed: int, machine: Machine
    ) -> None:
        self.data = data
        self.params = params
        self.seed = seed
        self.machine = machine
        self.train = np.unique(hold_out.train[data.w[hold_out.train] > 0])
        self.chart = fit_chart(data, params.sigma)
        self.rows = self._patches(hold_out.test[data.w[hold_out.test] > 0])
        self.X = data.X[self.rows]
        self.predictions: dict[tuple[int, int], np.ndarray] = {}
        self._trends: dict[int, Expansion] = {}
        self._remainders: dict[int, Data] = {}
        self._partitions: dict[int, Partition] = {}

    def log_error(self, n_centres: int, size: int) -> float:
        """The mean of the targets' log RMSE, so that their units do not matter."""
        if (n_centres, size) not in self.predictions:
            predicted = self._trend(n_centres).predict(self.X, self.machine.profile)
            if size:
                predicted += self._local_part(n_centres, size)
            self.predictions[n_centres, size] = predicted
        squares = (self.data.Y[self.rows] - self.predictions[n_centres, size]) ** 2
        means = np.average(squares, axis=0, weights=self.data.w[self.rows])
        error = np.log(means.clip(np.finfo(float).tiny)).mean() / 2
        return float(np.fmin(error, np.inf))

    def _patches(self, test: Indices) -> Indices:
        """Test rows in small patches, so that a trial on a large table solves few of its cells."""
        patch = min(LARGEST_PATCH, ceil_div(len(self.train), 100 * TRIAL_CELLS))
        if patch <= 3 or len(test) <= MOST_TESTED:
            return np.sort(test[:MOST_TESTED])
        test = np.sort(test)
        places = self.data.X[test] @ self.chart
        seeds = np.random.default_rng(self.seed).choice(places, MOST_TESTED // patch, replace=False)
        return test[
            np.unique(scipy.spatial.KDTree(places, balanced_tree=False).query(seeds, patch)[1])
        ]

    def _trend(self, n_centres: int) -> Expansion:
        if n_centres not in self._trends:
            self._trends[n_centres] = trial_trend(
                self.data, self.train, self.params, n_centres, self.seed, self.machine
            )
        return self._trends[n_centres]

    def _local_part(self, n_centres: int, size: int) -> np.ndarray:
        """From each row's nearest cell alone, which is a little worse than the blend."""
        if n_centres not in self._remainders:
            rest = _remainder(self.data, self.train, self._trend(n_centres), self.machine)
            self._remainders = {n_centres: rest}
        rest = self._remainders[n_centres]
        if size not in self._partitions:
            self._partitions = {size: Partition(np.asarray(rest.X), self.chart, size)}
        partition = self._partitions[size]
        _, nearest = scipy.spatial.KDTree(partition.centres).query(self.X @ self.chart)
        chosen, numbers = np.unique(nearest, return_inverse=True)
        cells = solve_cells(rest, self.params, partition, chosen, self.machine)
        return cells.values(
            self.params, self.X, Blend(numbers[:, None], np.ones((len(numbers), 1)))
        )
