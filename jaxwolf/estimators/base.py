"""What all four LS-SVM estimators share: their options, `fit`, and the fitted function."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from jaxwolf.fitting.calibrate import Evidence
from jaxwolf.fitting.checks import SeedOption
from jaxwolf.fitting.model import Model, solve_and_calibrate
from jaxwolf.fitting.prepare import Choice, Examples, Job, prepare
from jaxwolf.fitting.scale import ScaledRows, named_scaling
from jaxwolf.fitting.solve import SAMPLE_ROWS
from jaxwolf.fitting.split import CVOption
from jaxwolf.lssvm.kernels import Kernel, KernelOption, find_kernel
from jaxwolf.lssvm.local_solution import Cells, LocalSolution
from jaxwolf.lssvm.solution import Expansion, Solution, importances
from jaxwolf.options import check_between
from jaxwolf.runtime.devices import (
    DeviceOption,
    computing,
    current_device,
    device_names,
    find_devices,
)
from jaxwolf.runtime.machine import find_machine
from jaxwolf.runtime.profile import Profile, profile_of
from jaxwolf.runtime.progress import Monitor

estimator = dataclass(kw_only=True, repr=False, eq=False)  # writes scikit-learn's `__init__`


class OnDevice(BaseEstimator):
    """A JAX device cannot be copied. So a clone shares it, and a pickle holds its name."""

    device: DeviceOption

    def __sklearn_clone__(self) -> Self:
        twin = BaseEstimator.__sklearn_clone__(copy(self))
        twin.device = copy(self.device) if isinstance(self.device, list) else self.device
        return twin

    def __getstate__(self) -> dict[str, object]:
        return {**super().__getstate__(), "device": device_names(self.device)}


@estimator
class LSSVM(OnDevice):
    kernel: KernelOption = "rbf"
    kernel_params: dict[str, float] | None = None
    scale: str | None = "auto"
    cv: CVOption = 5
    random_state: SeedOption = 0
    solver: str = "auto"
    n_centers: int | None = None
    device: DeviceOption = None
    dtype: DTypeLike = "float64"
    memory: float | str | None = None
    verbose: bool | None = None

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Fit to X (rows, features). Weights are frequencies; folds keep groups whole."""
        with self._unchanged_on_error(), computing(self.device):
            job = self._prepare(X, y, sample_weight, groups)
            with job.machine.monitor:
                choice = self._choose(job)
                self._keep(solve_and_calibrate(job, choice, self._is_robust()))
        return self

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each feature's share of the variation in the fitted function. They sum to 1."""
        with self._fitted() as (solution, profile):
            return importances(solution, profile)

    @property
    def support_vectors_(self) -> np.ndarray:
        return self._global_solution().support

    @property
    def dual_coef_(self) -> np.ndarray:
        coef = self._global_solution().coef
        return coef[:, 0] if self._model.is_flat else coef

    @property
    def intercept_(self) -> float | np.ndarray:
        bias = self._global_solution().bias
        return bias.item() if self._model.is_flat else bias

    @property
    def trend_(self) -> Expansion:
        return self._local_solution().trend

    @property
    def cells_(self) -> Cells:
        return self._local_solution().cells

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    # A regressor or a classifier provides these two, and a fixed or a tuned model the next three.

    def _examples(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None, reset: bool
    ) -> Examples:
        raise NotImplementedError

    def _is_robust(self) -> bool:
        return False

    def _choose(self, job: Job) -> Choice:
        raise NotImplementedError

    def _find_kernel(self) -> Kernel:
        return find_kernel(self.kernel, self.kernel_params, self.n_features_in_)

    def _monitor(self) -> Monitor:
        return Monitor(verbose=self.verbose)

    def _prepare(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None,
        groups: ArrayLike | None,
        reset: bool = True,
    ) -> Job:
        machine = find_machine(self.device, self.memory, self.dtype, self._monitor())
        examples = self._examples(X, y, sample_weight, reset)
        return prepare(examples, groups, self, self._find_kernel().definite, machine)

    def _keep(self, model: Model) -> None:
        """Hold the model, and show its parts under scikit-learn's names."""
        choice = model.choice
        self._model = model
        self.kernel_ = choice.kernel
        self.kernel_params_ = dict(choice.kernel_params)
        self.scale_ = choice.scale
        self.C_ = choice.C
        self.sigma_ = choice.sigma
        self.params_ = {"C": choice.C, "sigma": choice.sigma, **choice.kernel_params}
        self.solver_ = model.solver
        self.scaling_ = model.scaling

    def _global_solution(self) -> Expansion:
        check_is_fitted(self)
        if not isinstance(self._model.solution, Expansion):
            raise AttributeError(
                "A local model has trend_ and cells_ in place of support_vectors_, dual_coef_ and "
                "intercept_. For one global solve, fit with solver='exact' or 'nystrom'."
            )
        return self._model.solution

    def _local_solution(self) -> LocalSolution:
        check_is_fitted(self)
        if not isinstance(self._model.solution, LocalSolution):
            raise AttributeError(f"Only a local model has this, and solver_ is {self.solver_!r}.")
        return self._model.solution

    @contextmanager
    def _unchanged_on_error(self) -> Iterator[None]:
        """An error or Ctrl-C leaves the earlier fit whole."""
        before = dict(vars(self))
        try:
            yield
        except BaseException:
            self.__dict__ = before
            raise

    @contextmanager
    def _fitted(self) -> Iterator[tuple[Solution, Profile]]:
        """The solution, on a device. One from a GPU still predicts where there is none."""
        check_is_fitted(self)
        try:
            devices = find_devices(self.device)
        except ValueError:
            devices = None
        # A user's kernel is taken as it is now.
        params = self._model.choice.params(self.n_features_in_)
        with computing(devices):
            profile = profile_of(current_device().platform)
            yield self._model.solution.with_params(params), profile

    def _checked(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, reset=False, dtype="numeric")

    def _values(self, rows: np.ndarray) -> np.ndarray:
        """The fitted function: (rows, columns)."""
        with self._fitted() as (solution, profile):
            return solution.predict(ScaledRows(rows, self._model.scaling), profile)

    def _evidence(self) -> Evidence:
        with self._fitted() as (solution, profile):
            return self._model.calibration.evidence(solution.params, profile)


@estimator
class FixedLSSVM(LSSVM):
    C: float = 10.0
    sigma: ArrayLike | None = None

    def _choose(self, job: Job) -> Choice:
        check_between("C", self.C)
        kernel = self._find_kernel()
        settings = {name: float(value) for name, value in kernel.settings.items()}
        scale = named_scaling(self.scale, kernel, job.X, job.w)
        return Choice(self.kernel, settings, scale, float(self.C), self._sigma(job, scale))

    def _sigma(self, job: Job, scale: str | None) -> float | np.ndarray:
        if self.sigma is None:
            sample = job.data(scale).take(job.sample(SAMPLE_ROWS))
            return 1.0 if self.kernel in ("linear", "poly") else sample.spread()
        sigma = np.array(self.sigma, dtype=float)
        if sigma.shape not in ((), (job.n_features,)):
            raise ValueError(
                f"sigma must be one number, or one for each of {job.n_features} features; "
                f"got shape {sigma.shape}."
            )
        for width in sigma.min(), sigma.max():
            check_between("sigma", float(width))
        return sigma if sigma.ndim else float(sigma)
