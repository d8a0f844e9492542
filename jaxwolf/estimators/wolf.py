"""The self-tuning estimators' shared face: checks the search's options and keeps its record."""

from collections.abc import Mapping
from dataclasses import replace
from typing import ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from jaxwolf.arrays import Indices
from jaxwolf.estimators.base import LSSVM, FixedLSSVM, estimator
from jaxwolf.estimators.fitness import pack_points
from jaxwolf.estimators.tables import Encoded
from jaxwolf.fitting.checks import ScoringOption, find_score
from jaxwolf.fitting.choose import (
    Search,
    TuningRecord,
    hunted_rows,
    pose_problem,
    tune_table,
    tuning_rows,
    warn_of_edges,
)
from jaxwolf.fitting.model import solve_and_calibrate
from jaxwolf.fitting.plan import TuneSize
from jaxwolf.fitting.prepare import Choice, Job
from jaxwolf.fitting.scale import carried, named_scaling
from jaxwolf.fitting.split import Codes
from jaxwolf.lssvm.kernels import KERNELS, Kernel, KernelOption, find_kernel
from jaxwolf.lssvm.pack import score_pack
from jaxwolf.lssvm.race import ANY_RADIAL
from jaxwolf.lssvm.scores import Score
from jaxwolf.optimize.base import Optimizer
from jaxwolf.optimize.catalogue import find_optimizer
from jaxwolf.options import check_choice, check_count, polish_method
from jaxwolf.runtime.devices import computing
from jaxwolf.runtime.progress import Monitor
from jaxwolf.tuning.box import LOGARITHMIC, Bounds, check_bounds
from jaxwolf.tuning.polish import HUNTED_KERNEL
from jaxwolf.tuning.state import Settings


@estimator
class WolfLSSVM(LSSVM):
    kernel: KernelOption = "auto"
    bandwidth: str = "auto"
    scoring: ScoringOption = "rmse"
    optimizer: str | Optimizer = "igwo"
    n_wolves: int = 8
    n_iter: int = 6
    max_evals: int | None = None
    patience: int | None = 3
    tol: float = 1e-3
    time_limit: float | None = None
    bounds: Bounds | None = None
    widen: bool = True
    polish: bool | str = True
    tune_size: TuneSize = "auto"

    _scores: ClassVar[Mapping[str, Score]]
    _fixed: ClassVar[type[FixedLSSVM]]

    def freeze(self) -> FixedLSSVM:
        """An unfitted `LSSVR` or `LSSVC` with the tuned hyper-parameters."""
        check_is_fitted(self)
        own = self._fixed().get_params()
        shared = {name: value for name, value in self.get_params(deep=False).items() if name in own}
        tuned = {
            "kernel": self.kernel_,
            "kernel_params": self.kernel_params_ or None,
            "scale": self.scale_,
            "C": self.C_,
            "sigma": self.sigma_,
            "metric": self.metric_,
        }
        if self._encoding:
            names = self._feature_names
            if np.ndim(self.sigma_):
                tuned["sigma"] = pd.Series(self.sigma_, names).to_dict()
            if self.metric_ is not None:
                tuned["metric"] = pd.DataFrame(self.metric_, names, names).to_dict()
        return self._fixed(**shared | tuned)

    def cv_error_at(
        self,
        X: ArrayLike,
        y: ArrayLike,
        *,
        C: ArrayLike,
        sigma: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> np.ndarray:
        """The errors of other hyper-parameters, to set beside `cv_error_`.

        Given what `fit` was given, it uses the same rows, folds, scaling, kernel and score.

        Parameters
        ----------
        X, y, sample_weight, groups
            As for `fit`.
        C : float or array of shape (candidates,)
        sigma : float, or array of shape (candidates,) or (candidates, features)

        Returns
        -------
        ndarray of shape (candidates,)
        """
        check_is_fitted(self)
        with computing(self.device):
            job = self._prepare(X, y, sample_weight, groups, reset=False)
            search = self._search(job)._replace(named_kernel=self.kernel_, scalings=(self.scale_,))
            return self._errors(job, search, tuning_rows(job, search), C, sigma, self.metric_)

    def landscape(
        self,
        X: ArrayLike,
        y: ArrayLike,
        n: int = 20,
        *,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The errors that the pack moved over, on a grid of n x n. Give what `fit` was given.

        Returns
        -------
        log_C, log_sigma : ndarray of shape (n,)
            In log10.
        errors : ndarray of shape (n, n)
            With a row for each C.
        """
        check_is_fitted(self)
        low, high = np.log10([self.bounds_[name] for name in LOGARITHMIC]).T
        log_C, log_sigma = np.linspace(low, high, n).T
        C, sigma = np.repeat(10**log_C, n), np.tile(10**log_sigma, n)
        with computing(self.device):
            job = self._prepare(X, y, sample_weight, groups, reset=False)
            search = self._search(job)
            errors = self._errors(job, search, hunted_rows(job, search), C, sigma)
        return log_C, log_sigma, errors.reshape(n, n)

    def _refit(self, X: Encoded, y: np.ndarray, groups: Codes) -> FixedLSSVM:
        """The frozen model, fitted on more rows.

        The widths were tuned under this model's scaling, so the features that it knows keep that.
        """
        frozen = self.freeze()
        known = pd.Index(self._feature_names).get_indexer(X.encoding.encoder.feature_names)
        with computing(self.device):
            job = frozen._prepare(X, y, None, groups)
            job.use_scaling(self.scale_, carried(self.scaling_, job.scaling(self.scale_), known))
            # Most of these rows chose the hyper-parameters, so intervals need the same allowance.
            choice = frozen._choose(job)._replace(optimism=self._model.choice.optimism)
            frozen._keep(solve_and_calibrate(job, choice, self._is_robust()))
        return frozen

    def _errors(
        self,
        job: Job,
        search: Search,
        rows: Indices,
        C: ArrayLike,
        sigma: ArrayLike,
        metric: np.ndarray | None = None,
    ) -> np.ndarray:
        kernel = find_kernel(search.named_kernel, self.kernel_params_, job.n_features)
        search = search._replace(kernel=kernel, bounds={})
        problem = pose_problem(job, search, rows, pads_columns=False)
        scaling = search.scalings[0]
        if metric is not None:
            problem = problem.with_map(scaling, metric)
        objective = problem.objective(scaling)
        return score_pack(objective, pack_points(objective, C, sigma), job.machine)

    def _choose(self, job: Job) -> Choice:
        search = self._search(job)
        choice, record = tune_table(job, search)
        self._keep_record(record)
        warn_of_edges(record, search)
        return choice

    def _search(self, job: Job) -> Search:
        check_choice("bandwidth", self.bandwidth, ("auto", "shared", "per_feature", "full"))
        if self.max_evals is not None:
            check_count("max_evals", self.max_evals)
        polish = polish_method(self.polish)
        if self.bandwidth == "full" and not polish:
            raise ValueError("bandwidth='full' needs the polish, and polish is False.")
        bounds = check_bounds(self.bounds)
        kernel = self._find_kernel()
        races = kernel is ANY_RADIAL
        scale = named_scaling(self.scale, kernel, job.X, job.w)
        settings = Settings(
            optimizer=find_optimizer(self.optimizer),
            n_wolves=self.n_wolves,
            n_iter=self.n_iter,
            patience=self.patience,
            tol=self.tol,
            max_evals=self.max_evals,
            polish=polish,
            bandwidth="shared" if self.bandwidth == "auto" and not polish else self.bandwidth,
            bounded=frozenset(bounds),
            robust=self._is_robust(),
        )
        return Search(
            named_kernel=HUNTED_KERNEL if races else "rbf" if self._is_auto else self.kernel,
            kernel=kernel,
            scalings=("bounded", "log") if races and self.scale == "auto" else (scale,),
            score=find_score(self.scoring, self._scores, job.Y),
            bounds=bounds,
            widen=self.widen,
            tune_size=self.tune_size,
            settings=settings,
        )

    @property
    def _is_auto(self) -> bool:
        return isinstance(self.kernel, str) and self.kernel == "auto"

    def _find_kernel(self) -> Kernel:
        if self._is_auto:
            if self.kernel_params:
                raise ValueError("kernel_params needs a named kernel, and kernel is 'auto'.")
            return ANY_RADIAL if polish_method(self.polish) else KERNELS["rbf"]
        if not callable(self.kernel):
            check_choice("kernel", self.kernel, ["auto", *KERNELS])
        given = self.kernel_params or {}
        bounds = check_bounds(self.bounds)
        own = {name: side[0] for name, side in bounds.items() if name not in LOGARITHMIC}
        kernel = find_kernel(self.kernel, {**own, **given}, len(self._feature_names))
        tuned = dict.fromkeys([*(name for name in kernel.tuned if name not in given), *own])
        return replace(kernel, tuned=tuple(tuned))

    def _monitor(self) -> Monitor:
        return Monitor(self.time_limit, self.verbose)

    def _keep_record(self, record: TuningRecord) -> None:
        self.cv_error_ = record.cv_error
        self.hunt_ = record.hunt
        self.history_ = record.hunt.history
        self.n_evals_ = record.n_evals
        self.n_failed_ = record.n_failed
        self.bounds_ = dict(record.bounds)
        self.on_edge_ = dict(record.on_edge)
