"""The self-tuning estimators' shared face: checks the hunt's settings and keeps its results."""

import warnings
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from jaxwolf import devices
from jaxwolf.estimators import planning, validation
from jaxwolf.estimators.base import LSSVM, Choice, FixedLSSVM, Job, estimator
from jaxwolf.estimators.fitness import pack_points
from jaxwolf.lssvm.kernels import ANY_RADIAL, KERNELS, Kernel, find_kernel
from jaxwolf.lssvm.objective import CV
from jaxwolf.lssvm.pack import score_pack
from jaxwolf.lssvm.scores import Score
from jaxwolf.optimize.catalogue import find_optimizer
from jaxwolf.optimize.polish import polish_method
from jaxwolf.optimize.schedule import Procedure, run_alone
from jaxwolf.options import check_choice, check_count
from jaxwolf.tuning.box import LOGARITHMIC, check_bounds
from jaxwolf.tuning.problem import Problem
from jaxwolf.tuning.tuner import Plan, Tuner


@estimator
class WolfLSSVM(LSSVM):
    kernel: Any = "auto"
    bandwidth: str = "auto"
    scoring: Any = None
    optimizer: Any = "igwo"
    n_wolves: int = 8
    n_iter: int = 6
    max_evals: int | None = None
    patience: int | None = 3
    tol: float = 1e-3
    time_limit: float | None = None
    bounds: dict[str, tuple[float, float]] | None = None
    widen: bool = True
    polish: bool | str = True
    tune_size: int | float | str | None = "auto"

    _scores: ClassVar[dict[str, Score]]
    _fixed: ClassVar[type[FixedLSSVM]]

    def freeze(self) -> FixedLSSVM:
        """An unfitted `LSSVR` or `LSSVC` with the tuned hyper-parameters."""
        check_is_fitted(self)
        own = self._fixed().get_params()
        shared = {name: value for name, value in self.get_params(deep=False).items() if name in own}
        tuned = {"kernel": self.kernel_, "kernel_params": self.kernel_params_ or None}
        return self._fixed(
            **shared | tuned | {"scale": self.scale_, "C": self.C_, "sigma": self.sigma_}
        )

    def cv_error_at(
        self, X: Any, y: Any, *, C: Any, sigma: Any, sample_weight: Any = None, groups: Any = None
    ) -> np.ndarray:
        """The errors of other hyper-parameters, to set beside `cv_error_`.

        Given what `fit` was given, it uses the same rows, folds, scaling, kernel and score.
        """
        check_is_fitted(self)
        return self._errors(self.kernel_, self.scale_, C, sigma, X, y, sample_weight, groups)

    def landscape(
        self, X: Any, y: Any, n: int = 20, *, sample_weight: Any = None, groups: Any = None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """log10 C (n,), log10 sigma (n,) and the errors (C, sigma) that the hunt moved over."""
        check_is_fitted(self)
        low, high = np.log10([self.bounds_[name] for name in LOGARITHMIC]).T
        log_C, log_sigma = np.linspace(low, high, n).T
        C, sigma = np.repeat(10**log_C, n), np.tile(10**log_sigma, n)
        errors = self._errors(
            self.hunted_kernel_, self.scale, C, sigma, X, y, sample_weight, groups
        )
        return log_C, log_sigma, errors.reshape(n, n)

    def _errors(self, kernel: Any, scale: Any, C: Any, sigma: Any, *given: Any) -> np.ndarray:
        with devices.computing(self.device):
            job = self._prepare(*given, reset=False)  # type: ignore[misc]
            found = find_kernel(kernel, self.kernel_params_, self.n_features_in_)
            rows = self._tuning_rows(job)
            problem = self._problem(job, rows, job.splits_of(rows, self.cv), found, [scale])
            objective = replace(problem, pad_columns=False).objective(kernel, scale)
            points = pack_points(objective, C, sigma)
            return score_pack(objective, points, job.budget, devices.find_devices(self.device))

    @property
    def _races(self) -> bool:
        return isinstance(self.kernel, str) and self.kernel == "auto"

    def _find_kernel(self) -> Kernel:
        if self._races:
            if self.kernel_params:
                raise ValueError("kernel_params needs a named kernel, and kernel is 'auto'.")
            return ANY_RADIAL if polish_method(self.polish) else KERNELS["rbf"]
        if not callable(self.kernel):
            check_choice("kernel", self.kernel, ["auto", *KERNELS])
        given, bounds = self.kernel_params or {}, check_bounds(self.bounds)
        own = {name: side[0] for name, side in bounds.items() if name not in LOGARITHMIC}
        kernel = find_kernel(self.kernel, {**own, **given}, self.n_features_in_)
        tuned = dict.fromkeys([*(name for name in kernel.tuned if name not in given), *own])
        return replace(kernel, tuned=tuple(tuned))

    def _tuning_rows(self, job: Job) -> np.ndarray:
        return job.sample(planning.tuning_rows(self.tune_size, len(job.w), job.budget))

    def _problem(
        self, job: Job, rows: np.ndarray, cv: CV, kernel: Kernel, scales: list[Any]
    ) -> Problem:
        views = {scale: job.data(scale).X[rows] for scale in scales}
        score = validation.find_score(self.scoring, self._scores, job.Y)
        # With nearly as many centres as rows, the exact objective is much the same, and faster.
        low_rank = job.n_centres and 2 * job.n_centres < len(rows) and not isinstance(cv, str)
        n_centres, dtype = job.n_centres if low_rank else None, devices.float_type(self.dtype)
        dtype = np.dtype(np.float64) if low_rank else dtype
        return Problem(
            views, job.Y[rows], job.w[rows], cv, score, kernel, dtype, n_centres, job.seed
        )

    def _tuner(self, job: Job, share_pack: bool = True) -> Tuner:
        check_choice("bandwidth", self.bandwidth, ("auto", "shared", "per_feature"))
        if self.max_evals is not None:
            check_count("max_evals", self.max_evals)
        polish, kernel = polish_method(self.polish), self._find_kernel()
        hunt = {name: getattr(self, name) for name in ("n_wolves", "n_iter", "patience", "tol")}
        plan = Plan(
            hunt={"optimizer": find_optimizer(self.optimizer), **hunt},
            max_evals=self.max_evals,
            bounds=check_bounds(self.bounds),
            widen=self.widen,
            polish=polish,
            bandwidth="shared" if self.bandwidth == "auto" and not polish else self.bandwidth,
            robust=getattr(self, "robust", False),
            budget=job.budget,
            devices=tuple(devices.find_devices(self.device)) if share_pack else (),
        )
        races = kernel is ANY_RADIAL and self.scale == "standard"
        scales = ["bounded", "log"] if races else [self.scale]
        rows = self._tuning_rows(job)
        problem = self._problem(job, rows, job.splits_of(rows, self.cv), kernel, scales)
        return Tuner(problem, plan, job.monitor)

    def _choose(self, job: Job) -> Choice:
        tuner = self._tuner(job)
        return run_alone(self._tune(job, tuner), job.monitor, tuner.lanes)

    def _tune(self, job: Job, tuner: Tuner) -> Procedure[Choice]:
        yield from tuner.tune()
        size = planning.correction_rows(len(job.w), job.n_centres, job.budget)
        if self.tune_size == "auto" and tuner.plan.polish and size > 1.5 * len(tuner.problem.w):
            rows = job.sample(size)
            cv, scales = [job.hold_out(rows)], [tuner.best.view]
            yield from tuner.correct(self._problem(job, rows, cv, tuner.problem.kernel, scales))
        self._keep_record(tuner)
        params, n_features = tuner.params(), self.n_features_in_
        sigma = np.resize(params.sigma, n_features) if tuner.per_feature else float(params.sigma)
        if tuner.problem.kernel is ANY_RADIAL:
            kernel, settings = tuner.best.kernel, {}
        else:
            kernel = self.hunted_kernel_
            settings = {name: float(value) for name, value in params.kernel.settings.items()}
            if kernel == "poly":
                settings["degree"] = float(round(settings["degree"]))
        return Choice(kernel, settings, tuner.best.view, float(params.C), sigma, tuner.optimism())

    def _keep_record(self, tuner: Tuner) -> None:
        raced = tuner.first.kernel if tuner.problem.kernel is ANY_RADIAL else "rbf"
        self.hunted_kernel_ = raced if self._races else self.kernel
        self.cv_error_, self.hunt_ = tuner.best.error, tuner.whole_hunt()
        self.history_ = self.hunt_.history
        self.n_evals_, self.n_failed_ = tuner.n_evals, tuner.n_failed
        self.bounds_ = tuner.box.in_natural_units()
        edges = tuner.box.edges(tuner.best.z[: len(tuner.box.names)])
        self.on_edge_ = {
            name: "low" if low else "high"
            for name, (low, high) in zip(tuner.box.names, edges, strict=True)
            if low or high
        }
        for name in self.on_edge_.keys() & tuner.plan.bounds.keys():
            warnings.warn(
                f"The best {name} lies on the {self.on_edge_[name]} edge of its bounds, "
                f"{self.bounds_[name]}. Wider bounds may give a better model.",
                ConvergenceWarning,
                stacklevel=7,
            )
