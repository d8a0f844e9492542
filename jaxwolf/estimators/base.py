"""What all four LS-SVM estimators share: their options, `fit`, and the fitted function."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from typing import Self, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, DTypeLike
from sklearn.base import BaseEstimator
from sklearn.model_selection import TimeSeriesSplit
from sklearn.utils import Tags, check_array, check_X_y
from sklearn.utils.validation import check_is_fitted, validate_data

from jaxwolf.estimators import tables
from jaxwolf.fitting.checks import SeedOption, check_groups, check_weights, draw_seed
from jaxwolf.fitting.function import ModelFunction
from jaxwolf.fitting.model import Model, solve_and_calibrate
from jaxwolf.fitting.predict import Predictor
from jaxwolf.fitting.prepare import Choice, Examples, Job, prepare
from jaxwolf.fitting.scale import named_scaling
from jaxwolf.fitting.solve import SAMPLE_ROWS
from jaxwolf.fitting.split import CVOption
from jaxwolf.io.encoding import Encoding
from jaxwolf.lssvm.kernels import Kernel, KernelOption, find_kernel
from jaxwolf.lssvm.local_solution import Cells, LocalSolution
from jaxwolf.lssvm.solution import Expansion
from jaxwolf.options import check_between, check_choice
from jaxwolf.runtime.devices import (
    DeviceOption,
    computing,
    device_names,
)
from jaxwolf.runtime.machine import find_machine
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

    _encoding = cast(Encoding | None, None)  # of a table that is not all numbers

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Fit the model. If that fails or is interrupted, an earlier fit stays whole.

        Parameters
        ----------
        X : array or DataFrame of shape (rows, columns)
            A DataFrame may hold text, categories, dates and missing cells, and an array NaN.
        y : array of shape (rows,), or for a regression also (rows, targets)
        sample_weight : array of shape (rows,), optional
            Frequencies: a weight of 2 counts as two rows.
        groups : array of shape (rows,), optional
            The folds keep each group whole.

        Returns
        -------
        self
        """
        with self._unchanged_on_error(), computing(self.device):
            job = self._prepare(X, y, sample_weight, groups)
            with job.machine.monitor:
                choice = self._choose(job)
                self._keep(solve_and_calibrate(job, choice, self._is_robust()))
        return self

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each column's share of the variation in the fitted function. They sum to 1."""
        shares = self._predictor.importances()
        if not self._encoding:
            return shares
        by_column = pd.Series(shares).groupby(np.array(self._encoding.encoder.sources)).sum()
        return by_column.reindex(self._encoding.inputs, fill_value=0.0).to_numpy()

    @property
    def encoded_names_(self) -> list[str]:
        """The features that a table's columns became, to which `sigma_` and `scaling_` refer."""
        check_is_fitted(self)
        return self._feature_names

    @property
    def estimator(self) -> Self:
        """For a model of a table, the same model of the encoded features."""
        self._table()
        plain = copy(self)
        plain._encoding = None
        plain.n_features_in_ = self._model.n_features
        if hasattr(plain, "feature_names_in_"):
            del plain.feature_names_in_
        return plain

    def as_function(self, hold: Mapping[str, object] | None = None) -> ModelFunction:
        """The prediction as a JAX pytree, callable on one row of numbers in your own units.

        It works under `jit`, `grad` and `vmap`, and as an objective of `minimize`. A classifier
        gives its decision values.

        Parameters
        ----------
        hold : dict, optional
            Columns that keep one value, by name. The row then has only the other columns. Columns
            of text or dates must be held.

        Returns
        -------
        callable
            From an array (free columns,) to one number, or to an array (outputs,).
        """
        check_is_fitted(self)
        hold = hold or {}
        names = self._encoding.inputs if self._encoding else self._feature_names
        for name in hold:
            check_choice("A column to hold", name, names)
        if self._encoding:
            return ModelFunction.of(self._model, *tables.placing(self._encoding, hold))
        is_free = [name not in hold for name in names]
        held = np.array([hold.get(name, 0.0) for name in names], float)
        return ModelFunction.of(self._model, held, np.eye(len(names))[is_free])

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

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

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
        return find_kernel(self.kernel, self.kernel_params, len(self._feature_names))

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
        if reset:
            self._learn_encoding(X, sample_weight)
        examples = self._examples(X, y, sample_weight, reset)
        if self._encoding:
            examples = examples._replace(leaders=self._encoding.encoder.leaders)
        codes = check_groups(groups, len(examples.w))
        seed = draw_seed(self.random_state)
        return prepare(examples, codes, seed, self, self._find_kernel().definite, machine)

    def _learn_encoding(self, X: ArrayLike, sample_weight: ArrayLike | None) -> None:
        self._encoding = None
        if isinstance(X, tables.Encoded):
            self._use_encoding(X.encoding)
        elif tables.needs_encoding(X):
            frame = pd.DataFrame(X)
            counts = check_weights(sample_weight, len(frame)) > 0
            # In time order, new dates lie beyond the old, and a kernel cannot continue a trend.
            date_trends = not isinstance(self.cv, TimeSeriesSplit)
            self._encoding = Encoding.learn(frame[counts], date_trends)
            validate_data(self, frame, skip_check_array=True)

    def _use_encoding(self, encoding: Encoding) -> None:
        self._encoding = encoding
        self.n_features_in_ = len(encoding.inputs)
        if encoding.targets:  # otherwise scikit-learn has named the columns, if they have names
            self.feature_names_in_ = np.array(encoding.inputs, object)

    def _validated(
        self, X: ArrayLike, y: ArrayLike, reset: bool, **checks: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        if self._encoding:
            return check_X_y(self._encoded(X), y, estimator=self, **checks)
        return validate_data(self, X, y, reset=reset, dtype="numeric", **checks)

    def _encoded(self, X: ArrayLike) -> np.ndarray:
        if isinstance(X, tables.Encoded):
            return X.features
        if np.ndim(X) != 2 and not isinstance(X, dict):
            check_array(X, dtype=None, ensure_all_finite=False)  # for its advice on shapes
        return self._table().encode(pd.DataFrame(X))

    def _table(self) -> Encoding:
        if not self._encoding:
            raise AttributeError("Only a model of a table with text, dates or gaps has this.")
        return self._encoding

    @property
    def _feature_names(self) -> list[str]:
        """Of the encoded features. Columns without names are c1, c2 and so on."""
        if self._encoding:
            return self._encoding.encoder.feature_names
        numbered = (f"c{place + 1}" for place in range(self.n_features_in_))
        return [*getattr(self, "feature_names_in_", numbered)]

    def _keep(self, model: Model) -> None:
        """Hold the model, and show its parts under scikit-learn's names."""
        choice = model.choice
        self._model = model
        self.kernel_ = choice.kernel
        self.kernel_params_ = dict(choice.kernel_params)
        self.scale_ = choice.scale
        self.C_ = choice.C
        self.sigma_ = choice.sigma
        self.metric_ = choice.metric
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

    @property
    def _predictor(self) -> Predictor:
        check_is_fitted(self)
        return Predictor(self._model, self.device)

    def _checked(self, X: ArrayLike) -> np.ndarray:
        """New rows as features, without gaps."""
        check_is_fitted(self)
        if self._encoding:
            return self._encoded(X)
        medians = self._model.medians
        finite = True if medians is None else "allow-nan"
        rows = validate_data(self, X, reset=False, dtype="numeric", ensure_all_finite=finite)
        if medians is not None and tables.has_gaps(rows):
            return np.where(np.isnan(rows), medians, rows)
        return rows


@estimator
class FixedLSSVM(LSSVM):
    C: float = 10.0
    sigma: ArrayLike | tables.NamedWidths | None = None
    metric: ArrayLike | tables.NamedMetric | None = None

    def _choose(self, job: Job) -> Choice:
        check_between("C", self.C)
        kernel = self._find_kernel()
        settings = {name: float(value) for name, value in kernel.settings.items()}
        scale = named_scaling(self.scale, kernel, job.X, job.w)
        metric = self._metric(job)
        sigma = self._sigma(job, scale, metric)
        return Choice(self.kernel, settings, scale, float(self.C), sigma, metric=metric)

    def _metric(self, job: Job) -> np.ndarray | None:
        if self.metric is None:
            return None
        if isinstance(self.metric, Mapping):
            return tables.metric_of(self.metric, self._feature_names)
        metric = check_array(self.metric, dtype=np.float64, copy=True, input_name="metric")
        if metric.shape != (shape := (job.n_features, job.n_features)):
            raise ValueError(f"metric must have the shape {shape}; got {metric.shape}.")
        return metric

    def _sigma(self, job: Job, scale: str | None, metric: np.ndarray | None) -> float | np.ndarray:
        if self.sigma is None:
            sample = job.data(scale, metric).take(job.sample(SAMPLE_ROWS))
            return 1.0 if self.kernel in ("linear", "poly") else sample.spread()
        if isinstance(self.sigma, Mapping):
            sigma = tables.widths_of(self.sigma, self._feature_names)
        else:
            sigma = np.array(self.sigma, dtype=float)
        if sigma.shape not in ((), (job.n_features,)):
            raise ValueError(
                f"sigma must be one number, or one for each of {job.n_features} features; "
                f"got shape {sigma.shape}."
            )
        for width in sigma.min(), sigma.max():
            check_between("sigma", float(width))
        return sigma if sigma.ndim else float(sigma)
