"""What all four LS-SVM estimators share: checking the input, the final solve, and predicting."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from jaxwolf import devices
from jaxwolf.estimators import planning, validation
from jaxwolf.estimators.calibration import Calibration, HeldOut
from jaxwolf.estimators.scaling import ScaledRows, Scaling, fit_scaling, with_bounds
from jaxwolf.estimators.splitting import last_splits, make_splits, restrict, subsample
from jaxwolf.lssvm import robust
from jaxwolf.lssvm.exact import solve_exact
from jaxwolf.lssvm.kernels import Kernel, Params, find_kernel
from jaxwolf.lssvm.layout import Data
from jaxwolf.lssvm.low_rank import choose_centres, solve_low_rank
from jaxwolf.lssvm.objective import CV, mean_target
from jaxwolf.lssvm.solution import Solution
from jaxwolf.options import check_between
from jaxwolf.progress import Monitor
from jaxwolf.sharding import shared_budget

CALIBRATION_ROWS = 4000
estimator = dataclass(kw_only=True, repr=False, eq=False)  # writes scikit-learn's `__init__`


@dataclass
class Job:
    """The checked input of one fit."""

    X: np.ndarray
    y: np.ndarray
    Y: np.ndarray  # numeric targets, as columns
    w: np.ndarray
    labels: np.ndarray | None
    groups: np.ndarray | None
    cv: Any
    seed: int
    budget: int
    monitor: Monitor
    n_centres: int | None = None

    def __post_init__(self) -> None:
        self._scalings: dict[str | None, Scaling] = {}

    def scaling(self, scale: str | None) -> Scaling:
        if scale not in self._scalings:
            self._scalings[scale] = fit_scaling(scale, self.X, self.w)
        return self._scalings[scale]

    def data(self, scale: str | None) -> Data:
        return Data(ScaledRows(self.X, self.scaling(scale)), self.Y, self.w)

    def sample(self, size: int) -> np.ndarray:
        return subsample(size, self.w, self.labels, self.groups, self.seed)

    @cached_property
    def splits(self) -> CV:
        return make_splits(self.cv, self.X, self.labels, self.groups, self.seed, self.y)

    def splits_of(self, rows: np.ndarray, cv: Any) -> CV:
        """Folds are drawn anew on a subsample, to be even. Given splits are cut to it."""
        if cv is self.cv and len(rows) == len(self.w):
            return self.splits
        if not np.isscalar(cv):
            return restrict(self.splits, rows)
        labels, groups = (None if of is None else of[rows] for of in (self.labels, self.groups))
        return make_splits(cv, rows, labels, groups, self.seed)

    def hold_out(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """One split of these rows, which is the last of `cv` if that tests enough of them."""
        leaves_one = isinstance(self.cv, str) and self.cv == "loo"
        n_folds = min(5, len(rows) if self.groups is None else len(np.unique(self.groups[rows])))
        return last_splits(self.splits_of(rows, n_folds if leaves_one else self.cv), len(rows))


class Choice(NamedTuple):
    """Hyper-parameters, given or tuned."""

    kernel: Any
    kernel_params: dict[str, float]
    scale: str | None
    C: float
    sigma: Any
    optimism: float = 1.0


@estimator
class LSSVM(BaseEstimator):
    kernel: Any = "rbf"
    kernel_params: dict[str, float] | None = None
    scale: str | None = "standard"
    cv: Any = 5
    random_state: Any = 0
    solver: str = "auto"
    n_centers: int | None = None
    device: Any = None
    dtype: Any = "float64"
    memory: float | str | None = None
    verbose: bool | None = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit to X (rows, features). Weights are frequencies; folds keep groups whole."""
        before = dict(vars(self))
        try:
            with devices.computing(self.device):
                job = self._prepare(X, y, sample_weight, groups)
                return self._solve(job, self._choose(job))
        except BaseException:  # an error or Ctrl-C leaves the earlier fit whole
            self.__dict__ = before
            raise

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each feature's share of the variation in the fitted function. They sum to 1."""
        with devices.computing(self._usable_device()):
            return self._solution().importances()

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "dual_coef_")

    def _choose(self, job: Job) -> Choice:
        raise NotImplementedError

    def _encode(
        self, X: Any, y: Any, reset: bool
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, Any]:
        """Checked X and y, the targets as columns, and class numbers if there are any."""
        raise NotImplementedError

    def _weigh(self, w: np.ndarray, labels: Any) -> np.ndarray:
        return w

    def _find_kernel(self) -> Kernel:
        return find_kernel(self.kernel, self.kernel_params, self.n_features_in_)

    def _prepare(self, X: Any, y: Any, sample_weight: Any, groups: Any, reset: bool = True) -> Job:
        monitor = Monitor(getattr(self, "time_limit", None), self.verbose)
        devices.float_type(self.dtype)
        X, y, Y, labels = self._encode(X, y, reset)
        w = self._weigh(validation.check_weights(sample_weight, len(X)), labels)
        groups, seed = (
            validation.check_groups(groups, len(X)),
            validation.draw_seed(self.random_state),
        )
        budget, definite = shared_budget(self.memory, self.device), self._find_kernel().definite
        n_centres = planning.plan_centres(self.solver, self.n_centers, X.shape, definite, budget)
        return Job(X, y, Y, w, labels, groups, self.cv, seed, budget, monitor, n_centres)

    def _solve(self, job: Job, choice: Choice) -> Self:
        kernel = find_kernel(choice.kernel, choice.kernel_params, self.n_features_in_)
        params, data = Params(choice.C, choice.sigma, kernel), job.data(choice.scale)
        trust = (
            self._trust(job, data, params)
            if getattr(self, "robust", False)
            else np.ones(len(job.w))
        )
        data = data._replace(w=data.w * trust)
        solution, calibration = self._solve_and_calibrate(job, data, params, trust)
        if not np.isfinite(solution.coef).all():
            raise np.linalg.LinAlgError(
                f"With C={choice.C:.3g} the system is too close to singular to solve accurately, "
                "or the kernel is not positive definite. Lower C, or scale the features."
            )
        calibration.optimism = choice.optimism
        self.kernel_, self.kernel_params_, self.scale_, self.C_, self.sigma_, _ = choice
        self.params_ = {"C": self.C_, "sigma": self.sigma_, **self.kernel_params_}
        self.solver_ = "exact" if job.n_centres is None else "nystrom"
        self.scaling_, self.calibration_ = job.scaling(choice.scale), calibration
        if choice.scale == "bounded":
            sample = data.take(job.sample(CALIBRATION_ROWS))
            self.scaling_ = with_bounds(self.scaling_, job.X, job.w, sample)
        flat = job.y.ndim == 1 and job.Y.shape[1] == 1
        self.support_vectors_ = solution.support
        self.intercept_ = solution.bias[0].item() if flat else solution.bias
        self.dual_coef_ = solution.coef[:, 0] if flat else solution.coef
        return self

    def _solve_and_calibrate(
        self, job: Job, data: Data, params: Params, trust: np.ndarray
    ) -> tuple[Solution, Calibration]:
        rows = np.arange(len(job.w))
        small = job.n_centres is None and len(rows) <= planning.sizes().tune_all
        try:
            splits = job.splits if small else job.hold_out(rows)
        except ValueError as error:
            if not np.isscalar(job.cv) or len(rows) >= 100:
                raise
            # Too few rows for the folds need not stop a model that may never be calibrated.
            return self._solutions(job, data, params, [rows])[0], Calibration(obstacle=str(error))
        if small:
            calibration = Calibration(Y=job.Y.copy(), w=job.w.copy(), trust=trust, splits=splits)
            return self._solutions(job, data, params, [rows])[0], calibration
        train = np.isin(rows, splits[0])
        parts = [part for part in (rows[train], rows[~train]) if len(part)]
        solutions = self._solutions(job, data, params, parts)
        test = np.sort(np.random.default_rng(job.seed).permutation(splits[1])[:CALIBRATION_ROWS])
        held_out = HeldOut(job.Y[test], solutions[0].predict(data.X[test]), job.w[test])
        return solutions[-1], Calibration(held_out)

    def _solutions(
        self, job: Job, data: Data, params: Params, parts: list[np.ndarray], exact: bool = False
    ) -> list[Solution]:
        offset = mean_target(data)
        data = data._replace(Y=data.Y - offset)
        if job.n_centres is None or exact:
            solutions = solve_exact(
                data, params, parts, devices.float_type(self.dtype), job.monitor
            )
        else:
            centres = choose_centres(data, job.n_centres, params.sigma, job.seed)
            chosen = devices.find_devices(self.device)
            solutions = solve_low_rank(data, params, parts, centres, chosen, job.monitor)
        return [solution._replace(bias=solution.bias + offset) for solution in solutions]

    def _trust(self, job: Job, data: Data, params: Params) -> np.ndarray:
        """Outliers' discounts: by leave-one-out in a sample, and by its model for the rest."""
        rows = job.sample(planning.tuning_rows("auto", len(job.w), job.budget))
        sample, trust = data.take(rows), np.ones(len(job.w))
        inside = robust.reweigh(sample, params, robust.first_trust(sample))
        if len(rows) < len(trust):
            sample = sample._replace(w=sample.w * inside)
            model = self._solutions(job, sample, params, [np.arange(len(rows))], exact=True)[0]
            others = data.w * ~np.isin(np.arange(len(trust)), rows)
            trust = robust.trust(data.Y - model.predict(data.X), others if others.any() else data.w)
        trust[rows] = inside
        return trust

    def _solution(self) -> Solution:
        check_is_fitted(self)
        kernel = find_kernel(self.kernel_, self.kernel_params_, self.n_features_in_)
        coef = self.dual_coef_.reshape(len(self.support_vectors_), -1)
        params = Params(self.C_, self.sigma_, kernel)
        return Solution(params, self.support_vectors_, coef, np.atleast_1d(self.intercept_))

    def _usable_device(self) -> Any:
        """A model that was fitted on a GPU still predicts where there is none."""
        try:
            return devices.find_devices(self.device)
        except ValueError:
            return None

    def _values(self, X: Any) -> np.ndarray:
        """The fitted function: (rows, columns)."""
        solution = self._solution()
        X = validate_data(self, X, reset=False, dtype="numeric")
        with devices.computing(self._usable_device()):
            return solution.predict(ScaledRows(X, self.scaling_))

    def _held_out(self) -> HeldOut:
        solution = self._solution()
        with devices.computing(self._usable_device()):
            return self.calibration_.resolve(solution.support, solution.params)


@estimator
class FixedLSSVM(LSSVM):
    C: float = 10.0
    sigma: Any = None

    def _choose(self, job: Job) -> Choice:
        check_between("C", self.C)
        if self.sigma is None:
            sample = job.data(self.scale).take(job.sample(CALIBRATION_ROWS))
            sigma: Any = 1.0 if self.kernel in ("linear", "poly") else sample.spread()
        else:
            sigma = np.array(self.sigma, dtype=float)
            if sigma.shape not in ((), (self.n_features_in_,)):
                raise ValueError(
                    f"sigma must be one number, or one for each of {self.n_features_in_} features; "
                    f"got shape {sigma.shape}."
                )
            for width in (sigma.min(), sigma.max()):
                check_between("sigma", float(width))
            sigma = sigma if sigma.ndim else float(sigma)
        settings = self._find_kernel().settings
        return Choice(self.kernel, settings, self.scale, float(self.C), sigma)
