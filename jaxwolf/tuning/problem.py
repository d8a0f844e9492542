"""The rows that a model is tuned on, and the objectives made from them."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import jax
import numpy as np

from jaxwolf.lssvm.kernels import ANY_RADIAL, FEATURE_STEP, RADIAL, Kernel, Params, unpack
from jaxwolf.lssvm.layout import PAD, Data, bucket
from jaxwolf.lssvm.low_rank import choose_centres
from jaxwolf.lssvm.objective import CV, CVObjective, build_objective, tested_rows
from jaxwolf.lssvm.scores import squared_hinge
from jaxwolf.tuning.box import Box
from jaxwolf.tuning.fitness import (
    SQUARED,
    PackFitness,
    Posterior,
    error_unit,
    is_stepped,
    width_spread,
)


@dataclass
class Problem:
    views: dict[Any, np.ndarray]  # the features under each scaling that may be chosen
    Y: np.ndarray
    w: np.ndarray
    cv: CV
    score: Any
    kernel: Kernel
    dtype: Any
    n_centres: int | None
    seed: int
    pad_columns: bool = True
    trust: Any = None  # factors on the weights, which discount outliers
    _objectives: dict[Any, CVObjective] = field(default_factory=dict, init=False)
    _units: dict[Any, np.ndarray] = field(default_factory=dict, init=False)

    @property
    def n_features(self) -> int:
        return next(iter(self.views.values())).shape[1]

    @property
    def n_columns(self) -> int:
        """Columns of zeros round the features up, so that similar tables share a program."""
        pads = self.pad_columns and self.kernel.geometry
        return self.n_features + (-self.n_features % FEATURE_STEP if pads else 0)

    def data(self, view: Any) -> Data:
        X = np.pad(self.views[view], ((0, 0), (0, self.n_columns - self.n_features)))
        return Data(X, self.Y, self.w)

    def kernel_named(self, name: Any) -> Kernel:
        if self.kernel is not ANY_RADIAL:
            return self.kernel
        return ANY_RADIAL.with_settings({"choice": np.array(list(RADIAL).index(name), self.dtype)})

    def params(self, name: Any, point: np.ndarray) -> Params:
        return unpack(point, self.kernel_named(name))

    def objective(self, name: Any, view: Any, one_width: bool = False) -> CVObjective:
        """With `one_width` it keeps the distances, which all such candidates share."""
        key = view, one_width and (RADIAL[name][1] if self.kernel is ANY_RADIAL else True)
        if key not in self._objectives:
            built = self.objective(name, view).with_geometry() if one_width else self._build(view)
            self._objectives[key] = built
        objective = self._objectives[key]
        if self.kernel is ANY_RADIAL:
            return replace(objective, kernel=self.kernel_named(name))
        return objective

    def pack_fitness(self, name: Any, view: Any, one_width: bool) -> PackFitness:
        objective = self.objective(name, view, one_width)
        return PackFitness(objective, self._unit(objective))

    def posterior(self, name: Any, view: Any, box: Box, one_width: bool) -> Posterior:
        objective = self.objective(name, view, one_width)
        if is_stepped(self.score):
            objective = replace(objective, score=squared_hinge)
        rows = self.n_tested / (2 if objective.score in SQUARED else 1)
        return Posterior(
            objective,
            self._unit(objective),
            np.array(rows),
            box.limits[1],
            width_spread(self.n_tested),
        )

    def _build(self, view: Any) -> CVObjective:
        data = self.data(view)
        if self.trust is not None:
            data = data._replace(w=data.w * self.trust)
        centres = choose_centres(data, self.n_centres, 1.0, self.seed) if self.n_centres else None
        options = {"dtype": self.dtype, "centres": centres, "rounding": bucket}
        return build_objective(data, self.cv, self.kernel, self.score, **options)

    def _unit(self, objective: CVObjective) -> np.ndarray:
        if objective.score not in self._units:
            self._units[objective.score] = np.asarray(_error_unit(replace(objective, design=None)))  # type: ignore[arg-type]
        return self._units[objective.score]

    @cached_property
    def n_tested(self) -> int:
        """Distinct test rows: the evidence that there is, however the rows are weighted."""
        rows = np.setdiff1d(tested_rows(self.cv, len(self.w), int), [PAD])
        table = np.c_[next(iter(self.views.values())), self.Y][rows[self.w[rows] > 0]]
        return max(1, len({row.tobytes() for row in table}))


_error_unit = jax.jit(error_unit)
