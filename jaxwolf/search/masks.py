"""Feature selection by a binary wolf, whose masks are scored in the batched pass."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.tree_util import register_dataclass
from numpy.typing import ArrayLike
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import validate_data

from jaxwolf.estimators.base import OnDevice, estimator
from jaxwolf.estimators.fitness import cv_objective
from jaxwolf.fitting.checks import SeedOption, check_groups, draw_seed
from jaxwolf.fitting.scale import fit_scaling
from jaxwolf.fitting.split import CVOption, make_splits, restrict, subsample
from jaxwolf.lssvm.kernels import RADIAL
from jaxwolf.lssvm.objective import CVObjective
from jaxwolf.lssvm.scores import CLASS_SCORES
from jaxwolf.optimize.api import minimize
from jaxwolf.optimize.base import Optimizer, Result
from jaxwolf.optimize.space import Integer
from jaxwolf.options import check_between, check_choice, check_count
from jaxwolf.runtime.devices import DeviceOption, computing
from jaxwolf.runtime.machine import find_machine
from jaxwolf.runtime.programs import program
from jaxwolf.runtime.sharding import map_batches
from jaxwolf.search.selection import Selector
from jaxwolf.tuning.fitness import error_unit

MOST_CLASSES = 20  # whole numbers with more values are a quantity
N_SETTING_BITS = 6
FIRST_SETTINGS = [0, 1, 1, 1, 1, 0]  # C is about 30, and the width is in the middle
N_LEVELS = 2 ** (N_SETTING_BITS // 2)
LOG_C_RANGE = (-0.5, 6.5)
POLISH_SHARE = 2  # of the hunt's evaluations
NARROWEST = 0.7
WIDEST = 4  # times the root of the number of features


@register_dataclass
@dataclass(frozen=True)
class MaskFitness:
    """A wolf has a bit for each feature, then three for C and three for the width.

    The width does not follow the mask. Otherwise a useless feature would be kept, just because it
    widens the kernel.
    """

    objective: CVObjective
    unit: float  # the error of predicting the mean
    penalty: float

    @property
    def footprint(self) -> int:
        return self.objective.footprint

    def __call__(self, bits: Array) -> Array:
        mask = bits[:-N_SETTING_BITS]
        C_level, width_level = _from_gray_code(bits[-N_SETTING_BITS:].reshape(2, -1))
        log_C = jnp.linspace(*LOG_C_RANGE, N_LEVELS)[C_level]
        widest = WIDEST * len(mask) ** 0.5
        log_sigma = jnp.linspace(np.log10(NARROWEST), np.log10(widest), N_LEVELS)[width_level]
        point = jnp.r_[log_C, jnp.where(mask > 0, log_sigma, jnp.inf)]
        score = self.objective(point) / self.unit + self.penalty * mask.mean()
        return jnp.where(mask.any(), score, jnp.inf)


def _from_gray_code(bits: Array) -> Array:
    """In this code, the next level up or down is always one flip away."""
    digits = bits.astype(int).cumsum(axis=-1) % 2
    return digits @ 2 ** np.arange(bits.shape[-1])[::-1]


@estimator
class WolfSelector(Selector, OnDevice):
    """Keeps the features on which an LS-SVM cross-validates best, for classes or for regression.

    Each wolf is a mask of the standardised features, with a rough choice of C and sigma. A local
    search then flips single features. Put it in a `Pipeline`, so that a test never sees the rows
    that chose the features.

    Parameters
    ----------
    penalty : float, default=0.05
        The cost of keeping all features. The error counts as a share of that of the mean.
    scoring : str, default="auto"
        A score of `WolfRegressor` or of `WolfClassifier`. "auto" is "squared_hinge" for text or up
        to 20 whole numbers, and otherwise "rmse".
    kernel : {"rbf", "matern52", "matern32", "laplace", "manhattan"}, default="rbf"
    optimizer : str or Optimizer, default="binary-gwo"
    n_wolves, n_iter : int, default=12, 30
    tune_size : int, default=500
        The most rows to score on.
    cv, random_state, device, memory, verbose
        As for `WolfRegressor`.

    Attributes
    ----------
    support_ : array of shape (features,)
        Whether each feature is kept.
    history_ : array of shape (generations,)
        The best penalised score after each generation.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(80, 6))
    >>> WolfSelector().fit(X, X[:, 1] * X[:, 4]).get_support(indices=True)
    array([1, 4])
    """

    penalty: float = 0.05
    scoring: str = "auto"
    kernel: str = "rbf"
    optimizer: str | Optimizer = "binary-gwo"
    n_wolves: int = 12
    n_iter: int = 30
    tune_size: int = 500
    cv: CVOption = 5
    random_state: SeedOption = 0
    device: DeviceOption = None
    memory: float | str | None = None
    verbose: bool | None = None

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Choose among the columns of X (rows, features). Folds keep `groups` whole."""
        check_choice("kernel", self.kernel, RADIAL)
        check_count("tune_size", self.tune_size)
        if self.penalty:
            check_between("penalty", self.penalty)
        features, targets = validate_data(self, X, y, dtype=np.float64)
        seed = draw_seed(self.random_state)
        with computing(self.device):
            objective = self._objective(features, targets, groups, seed)
            n_bits = features.shape[1] + N_SETTING_BITS
            fitness = MaskFitness(objective, error_unit(objective), float(self.penalty))
            found = minimize(
                fitness,
                [Integer(0, 1)] * n_bits,
                key=seed,
                optimizer=self.optimizer,
                n_wolves=self.n_wolves,
                n_iter=self.n_iter,
                x0=[1] * features.shape[1] + FIRST_SETTINGS,  # keeping all must be beaten
                memory=self.memory,
                verbose=self.verbose,
            )
            batch_size = find_machine(self.device, self.memory).batch_that_fits(fitness.footprint)
            bits = _polished(fitness, found, batch_size)
        self.support_ = bits[:-N_SETTING_BITS] > 0
        self.history_ = np.asarray(found.history)
        return self

    def _objective(
        self, X: np.ndarray, y: np.ndarray, groups: ArrayLike | None, seed: int
    ) -> CVObjective:
        scoring = _usual_score(y) if self.scoring == "auto" else self.scoring
        labels = np.unique(y, return_inverse=True)[1] if scoring in CLASS_SCORES else None
        codes = check_groups(groups, len(y))
        w = np.ones(len(y))
        rows = subsample(self.tune_size, w, labels, codes, seed)
        cv = self.cv
        if not np.isscalar(cv):
            cv = restrict(make_splits(cv, X, labels, codes, seed, y), rows)
        return cv_objective(
            fit_scaling("bounded", X, w)(X[rows]),
            y[rows],
            kernel=self.kernel,
            cv=cv,
            scoring=scoring,
            groups=None if codes is None else codes[rows],
            random_state=seed,
        )


def _polished(fitness: MaskFitness, found: Result, batch_size: int) -> np.ndarray:
    """Take the step that gains most, until none gains or the evaluations are spent."""
    bits = np.asarray(found.x)
    score = float(found.fun)
    evals_left = POLISH_SHARE * int(found.n_evals)
    while True:
        for flips in _steps_from(bits):
            evals_left -= len(flips)
            if evals_left < 0:
                return bits
            neighbours = np.abs(bits - flips)
            scores = np.asarray(_score_all(fitness, neighbours, batch_size=batch_size))
            if scores.min() < score:
                bits = neighbours[scores.argmin()]
                score = scores.min()
                break
        else:
            return bits


def _steps_from(bits: np.ndarray) -> Iterator[np.ndarray]:
    """Batches of one shape. First each single flip; then each with one setting changed too,
    because fewer features often need another C or width."""
    single = np.eye(len(bits))
    yield single
    for setting in single[-N_SETTING_BITS:]:
        yield np.maximum(single, setting)


@program
def _score_all(fitness: MaskFitness, wolves: np.ndarray, *, batch_size: int) -> Array:
    return map_batches(fitness, jnp.asarray(wolves), batch_size)


def _usual_score(y: np.ndarray) -> str:
    is_discrete = type_of_target(y, raise_unknown=True) in ("binary", "multiclass")
    has_classes = is_discrete and (y.dtype.kind in "OSU" or len(np.unique(y)) <= MOST_CLASSES)
    return "squared_hinge" if has_classes else "rmse"
