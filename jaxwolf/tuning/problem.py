"""The rows that a model is tuned on, and the fitness functions that are made from them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import jax
import numpy as np
from jax import Array

from jaxwolf.lssvm.centres import choose_centres
from jaxwolf.lssvm.data import CV, PAD, Data
from jaxwolf.lssvm.design import Method, tested_rows
from jaxwolf.lssvm.kernels import KERNELS, Kernel, Params
from jaxwolf.lssvm.objective import CVObjective, build_objective
from jaxwolf.lssvm.race import ANY_RADIAL, MEMBERS
from jaxwolf.runtime.machine import Machine
from jaxwolf.tuning.box import Box
from jaxwolf.tuning.fitness import Fitness
from jaxwolf.tuning.point import Point, WidthPrior, Widths, feature_prior

type ScalingName = str | None
GRADIENT_FOOTPRINT = 2.5  # times that of the error alone
WHOLE_FOLD_BYTES = 300  # for each pair of rows, with the gradient and the padding
FEW_FEATURES = 16  # their distances cost less to compute again than to compile apart


def tuning_method(machine: Machine) -> Method:
    in_memory = int((machine.budget / WHOLE_FOLD_BYTES) ** 0.5)
    whole_fold_rows = min(machine.profile.whole_fold_rows, in_memory)
    return Method(
        machine.profile, machine.dtype, shares_programs=True, whole_fold_rows=whole_fold_rows
    )


@dataclass(frozen=True)
class Problem:
    tables: Mapping[ScalingName, Data]  # the same rows, under each scaling that may be chosen
    cv: CV
    score: Callable[..., Array]
    kernel: Kernel  # ANY_RADIAL if the kernels race
    box: Box
    widths: Widths
    n_offsets: int  # of a point, with those of padding columns; 0 if there is one width
    n_features: int  # or groups of them, that may have widths of their own
    method: Method
    seed: int
    n_centres: int | None = None
    prior_for: Callable[[int], WidthPrior] = feature_prior  # from the number of rows
    units: Mapping[ScalingName, np.ndarray | None] = field(
        default_factory=dict
    )  # see `build_objective`
    robust_weights: np.ndarray | None = None  # factors that discount outliers
    metric: np.ndarray | None = None  # the linear map that the tables have been through
    _fitnesses: dict[tuple[ScalingName, bool], Fitness] = field(default_factory=dict, init=False)

    @property
    def races_kernels(self) -> bool:
        return self.kernel is ANY_RADIAL

    @cached_property
    def n_tested(self) -> int:
        """Distinct test rows: the evidence that there is, however the rows are weighted."""
        X, Y, w = next(iter(self.tables.values()))
        rows = np.setdiff1d(tested_rows(self.cv, len(w), int), [PAD])
        table = np.c_[X, Y][rows[w[rows] > 0]]
        return max(1, len({row.tobytes() for row in table}))

    @property
    def footprint(self) -> int:
        """Bytes of working memory for the error of one candidate."""
        return self._fitness(next(iter(self.tables)), keeps_distances=False).objective.footprint

    @property
    def gradient_bytes(self) -> float:
        return GRADIENT_FOOTPRINT * self.footprint

    @property
    def prior(self) -> WidthPrior:
        return self.prior_for(self.n_tested)

    def params(self, kernel_name: str, point: Point) -> Params:
        return point.params(self._kernel(kernel_name), self.widths)

    def fitness(self, kernel_name: str, scaling: ScalingName) -> Fitness:
        """For the polish. All the kernels of a race share one compiled program."""
        if not self.races_kernels:
            return self._fitness(scaling, keeps_distances=not self.n_offsets)
        member = np.array(MEMBERS[kernel_name], self.method.dtype)
        kernel = jax.device_put(ANY_RADIAL.with_settings({"member": member}))
        return _with_kernel(self._fitness(scaling, keeps_distances=False), kernel)

    def pack_fitness(self, kernel_name: str, scaling: ScalingName, has_one_width: bool) -> Fitness:
        """For the hunt, which has one kernel."""
        if not self.races_kernels:
            return self._fitness(scaling, keeps_distances=has_one_width)
        fitness = _with_kernel(self._fitness(scaling, False), KERNELS[kernel_name])
        has_costly_distances = fitness.objective.n_features > FEW_FEATURES
        return _with_distances(fitness) if has_costly_distances else fitness

    def weighted(self, scaling: ScalingName) -> Data:
        data = self.tables[scaling]
        return (
            data if self.robust_weights is None else data._replace(w=data.w * self.robust_weights)
        )

    def with_map(self, scaling: ScalingName, matrix: np.ndarray) -> "Problem":
        """Under one scaling alone, followed by a linear map."""
        data = self.tables[scaling]
        mapped = data._replace(X=data.X @ np.pad(matrix, (0, data.X.shape[1] - len(matrix))))
        return replace(self, tables={scaling: mapped}, metric=matrix)

    def objective(self, scaling: ScalingName) -> CVObjective:
        data = self.weighted(scaling)
        method = self.method
        if self.n_centres:
            method = method._replace(centres=choose_centres(data, self.n_centres, 1.0, self.seed))
        units = self.units.get(scaling)
        return build_objective(data, self.cv, self.kernel, self.score, method, units)

    def _kernel(self, name: str) -> Kernel:
        return KERNELS[name] if self.races_kernels else self.kernel

    def _fitness(self, scaling: ScalingName, keeps_distances: bool) -> Fitness:
        key = scaling, keeps_distances
        if key in self._fitnesses:
            return self._fitnesses[key]
        if keeps_distances:
            fitness = _with_distances(self._fitness(scaling, False))
        else:
            objective = self.objective(scaling)
            names = self.box.setting_names
            fitness = Fitness(objective, self.widths, self.prior, float(self.n_tested), names)
        return self._fitnesses.setdefault(key, jax.device_put(fitness))


class Patched(NamedTuple):
    """A problem on the patches of a large table."""

    problem: Problem
    predict_by_trend: Callable[[], np.ndarray]  # its test rows, by a low-rank model of the table


def _with_kernel(fitness: Fitness, kernel: Kernel) -> Fitness:
    return replace(fitness, objective=replace(fitness.objective, kernel=kernel))


def _with_distances(fitness: Fitness) -> Fitness:
    """Candidates that have one width all reuse them."""
    return replace(fitness, objective=fitness.objective.with_geometry())
