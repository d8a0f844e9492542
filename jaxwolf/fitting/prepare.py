"""The checked input of one fit: its rows, their splits, and the plan for solving."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from jaxwolf.arrays import Indices
from jaxwolf.fitting.copies import find_copies
from jaxwolf.fitting.plan import Shape, plan_solver
from jaxwolf.fitting.scale import ScaledRows, Scaling, fit_scaling, with_switches
from jaxwolf.fitting.split import Codes, CVOption, last_splits, make_splits, restrict, subsample
from jaxwolf.lssvm.data import CV, Split, TrainingSet
from jaxwolf.lssvm.kernels import KernelOption, Params, find_kernel
from jaxwolf.lssvm.solvers import Solver
from jaxwolf.runtime.machine import Machine

HOLD_OUT_FOLDS = 5  # where `cv` is "loo", whose one row would be too few


class Examples(NamedTuple):
    """A user's rows, checked."""

    X: np.ndarray
    y: np.ndarray  # as given
    Y: np.ndarray  # as columns of numbers
    w: np.ndarray
    labels: Codes = None
    outliers: Indices | None = None  # rows whose weight was set to 0
    leaders: Indices | None = None  # of each feature: itself, or the first one-hot of its category


class FitOptions(Protocol):
    cv: CVOption
    solver: str
    n_centers: int | None


class Choice(NamedTuple):
    """Hyper-parameters, given or tuned, as a user names them."""

    kernel: KernelOption
    kernel_params: Mapping[str, float]
    scale: str | None
    C: float
    sigma: float | np.ndarray
    optimism: float = 1.0  # how much too small tuning has made the held-out errors
    metric: np.ndarray | None = None  # a linear map of the scaled features

    def params(self, n_features: int) -> Params:
        return Params(self.C, self.sigma, find_kernel(self.kernel, self.kernel_params, n_features))


@dataclass(frozen=True)
class Job:
    X: np.ndarray
    y: np.ndarray
    Y: np.ndarray
    w: np.ndarray
    labels: Codes
    outliers: Indices | None
    leaders: Indices | None
    groups: Codes
    cv: CVOption
    seed: int
    solver: Solver
    machine: Machine
    _scalings: dict[str | None, Scaling] = field(default_factory=dict)

    @property
    def n_rows(self) -> int:
        return len(self.w)

    @property
    def n_features(self) -> int:
        return self.X.shape[1]

    def scaling(self, scale: str | None) -> Scaling:
        if scale not in self._scalings:
            scaling = fit_scaling(scale, self.X, self.w)
            if self.leaders is not None:
                scaling = with_switches(scaling, np.bincount(self.leaders)[self.leaders] > 1)
            self._scalings[scale] = scaling
        return self._scalings[scale]

    def use_scaling(self, scale: str | None, scaling: Scaling) -> None:
        self._scalings[scale] = scaling

    def data(self, scale: str | None, metric: np.ndarray | None = None) -> TrainingSet:
        return TrainingSet(ScaledRows(self.X, self.scaling(scale).mixed(metric)), self.Y, self.w)

    def sample(self, size: int) -> Indices:
        return subsample(size, self.w, self.labels, self.groups, self.seed)

    @cached_property
    def splits(self) -> CV:
        if not np.isscalar(self.cv):
            return make_splits(self.cv, self.X, self.labels, self.groups, self.seed, self.y)
        return self._folds(self.cv, np.arange(self.n_rows))

    @cached_property
    def _originals(self) -> Indices | None:
        return None if self.groups is not None else find_copies(self.X, self.Y)

    @property
    def independent_share(self) -> float:
        """Of the rows. Copies and uneven weights leave fewer that tell something new."""
        are_folds = np.isscalar(self.cv)
        originals = self._originals if are_folds else None
        sums = self.w if originals is None else np.bincount(originals, self.w)
        shares = sums[sums > 0] / sums.sum()
        return float(np.exp(-shares @ np.log(shares)) / np.count_nonzero(self.w))

    def _folds(self, cv: CVOption, rows: Indices) -> CV:
        labels, groups, originals = (
            None if codes is None else codes[rows]
            for codes in (self.labels, self.groups, self._originals)
        )
        return make_splits(cv, rows, labels, groups, self.seed, copies=originals)

    def splits_of(self, rows: Indices) -> CV:
        """Folds are drawn anew on a subsample, to be even. Given splits are cut to it."""
        if len(rows) == self.n_rows:
            return self.splits
        if not np.isscalar(self.cv):
            return restrict(self.splits, rows)
        return self._folds(self.cv, rows)

    @cached_property
    def hold_out(self) -> Split:
        """One split, which is the last of `cv` if that tests enough rows."""
        if isinstance(self.cv, str) and self.cv == "loo":
            n_units = self.n_rows if self.groups is None else len(np.unique(self.groups))
            n_folds = min(HOLD_OUT_FOLDS, n_units)
            splits = self._folds(n_folds, np.arange(self.n_rows))
        else:
            splits = self.splits
        assert not isinstance(splits, str)
        return last_splits(splits, self.n_rows)


def prepare(
    examples: Examples,
    groups: Codes,
    seed: int,
    options: FitOptions,
    is_definite: bool,
    machine: Machine,
) -> Job:
    """Plan the solve, and refuse a fit that memory cannot hold."""
    n_rows, n_features = examples.X.shape
    shape = Shape(n_rows, n_features, examples.Y.shape[1])
    solver = plan_solver(options.solver, options.n_centers, shape, is_definite, seed, machine)
    return Job(*examples, groups, options.cv, seed, solver, machine)
