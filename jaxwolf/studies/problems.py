"""What a study runs its optimisers on: a function, or the tuning of an estimator."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any, NamedTuple

import jax
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.model_selection import GroupShuffleSplit, ShuffleSplit, StratifiedShuffleSplit
from sklearn.utils import check_array, check_consistent_length

from jaxwolf.estimators.repeated import fit_splits, take_rows
from jaxwolf.estimators.tables import needs_encoding
from jaxwolf.fitting.checks import check_targets, encode_classes
from jaxwolf.fitting.copies import find_copies, with_copies_together
from jaxwolf.io.encoding import Encoding
from jaxwolf.optimize.api import minimize
from jaxwolf.optimize.functions import Landscape, landscape
from jaxwolf.optimize.space import parse_space
from jaxwolf.options import check_between, check_choice
from jaxwolf.report.metrics import ERRORS, METRICS, measure

PRECISION = 1e-8  # how near a known optimum counts as reaching it


class Run(NamedTuple):
    """One optimiser on one problem with one seed."""

    score: float  # what the study compares
    history: list[float]  # the best value of the tuned objective after each generation
    n_evals: int
    width: int  # evaluations per generation
    details: dict[str, float]


@dataclass(frozen=True)
class Function:
    """A JAX function in a box, as `minimize` takes it. Reaching `target` counts as solving it.

    It runs in float64. Scores at or beyond `floor` count as equal in the tests and the ranks.
    """

    fun: Callable[..., Any]
    bounds: Any
    _: KW_ONLY
    args: tuple[Any, ...] = ()
    maximize: bool = False
    target: float | None = None
    floor: float | None = None

    paired = False
    measure = "best value"

    @property
    def history_rises(self) -> bool:
        return self.maximize

    @property
    def defaults(self) -> dict[str, int]:
        return {"n_wolves": 30, "n_iter": 500}

    @property
    def n_dims(self) -> int:
        return len(parse_space(self.bounds).low)

    def identity(self) -> Any:
        """Its values show changes that its code does not, unless they are noisy."""
        probe = {"key": 0, "optimizer": "random", "n_iter": 1, "keep_positions": True}
        first, second = (self._minimize(**probe).scores for _ in range(2))
        values = first.astype(np.float32) if np.array_equal(first, second) else None
        return self.fun, self.bounds, self.args, self.maximize, values

    def run(self, seeds: list[int], width: int, settings: dict[str, Any]) -> list[Run]:
        options = {name: value for name, value in settings.items() if name != "widen"}
        keys = jax.vmap(jax.random.key)(np.array(seeds, np.uint32))
        found = self._minimize(key=keys, **options)
        return [
            Run(float(fun), history[: n_evals // width].tolist(), int(n_evals), width, {})
            for fun, history, n_evals in zip(found.fun, found.history, found.n_evals, strict=True)
        ]

    def _minimize(self, **options: Any) -> Any:
        options |= {"args": self.args, "maximize": self.maximize, "verbose": False}
        with jax.enable_x64(True):
            return jax.device_get(minimize(self.fun, self.bounds, **options))


@dataclass(frozen=True)
class Tuning:
    """Tuning a jaxwolf estimator on repeated random splits, scored on the held-out rows.

    Each seed fixes a split (by whole `groups`, or stratified for classes) and the folds within it.
    `metric` is the held-out score that the study compares: by default RMSE, or accuracy. `target`
    is a cross-validated error.
    """

    estimator: Any
    X: Any
    y: Any
    _: KW_ONLY
    groups: Any = None
    test_size: float = 0.2
    metric: str | None = None
    target: float | None = None

    paired = True
    floor = None
    history_rises = False
    n_dims = 2

    def __post_init__(self) -> None:
        if (
            not isinstance(self.estimator, BaseEstimator)
            or "optimizer" not in self.estimator.get_params()
        ):
            raise ValueError(
                "A tuning problem needs an estimator with an optimizer, such as WolfRegressor; "
                f"got {self.estimator!r}."
            )
        check_consistent_length(self.X, self.y, self.groups)
        check_between("test_size", self.test_size, 0, 1)
        check_choice("metric", self.metric, [None, *METRICS[self._task]])

    @property
    def _task(self) -> str:
        return "classification" if is_classifier(self.estimator) else "regression"

    @property
    def measure(self) -> str:
        return f"test_{self.metric or next(iter(METRICS[self._task]))}"

    @property
    def maximize(self) -> bool:
        return self.measure.removeprefix("test_") not in ERRORS

    @property
    def defaults(self) -> dict[str, Any]:
        own = self.estimator.get_params()
        return {name: own.get(name) for name in ("n_wolves", "n_iter", "max_evals")}

    def identity(self) -> Any:
        tables = [pd.DataFrame(each) for each in (self.X, self.y, self.groups)]
        data = [pd.util.hash_pandas_object(t, index=False).to_numpy() for t in tables if t.size]
        own = self.estimator.get_params() | {"optimizer": None, "verbose": None}
        return type(self.estimator).__name__, own, data, self.test_size, self.measure

    def split(self, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """This seed's training rows and test rows."""
        kind = StratifiedShuffleSplit if is_classifier(self.estimator) else ShuffleSplit
        kind = kind if self.groups is None else GroupShuffleSplit
        splitter = kind(1, test_size=self.test_size, random_state=seed)
        split = next(splitter.split(self.X, self.y, self.groups))
        return split if self._originals is None else with_copies_together(split, self._originals)

    @cached_property
    def _originals(self) -> np.ndarray | None:
        """A search's pipeline may take tables that are not all numbers."""
        if self.groups is None:
            with suppress(TypeError, ValueError):
                Y = (
                    encode_classes(self.y)[2]
                    if self._task != "regression"
                    else check_targets(self.y)
                )
                X = self.X
                if needs_encoding(X):  # only to compare rows: each fit learns its own
                    X = Encoding.learn(pd.DataFrame(X), date_trends=True).encode(pd.DataFrame(X))
                return find_copies(check_array(X), Y)
        return None

    def run(self, seeds: list[int], width: int, settings: dict[str, Any]) -> list[Run]:
        trains, tests = zip(*map(self.split, seeds), strict=True)
        fitted = fit_splits(self._configured(settings), self.X, self.y, trains, seeds, self.groups)
        return [self._tested(model, rows, width) for model, rows in zip(fitted, tests, strict=True)]

    def _configured(self, settings: dict[str, Any]) -> Any:
        own = self.estimator.get_params()
        given = {name: value for name, value in settings.items() if name in own}
        return clone(self.estimator).set_params(**given)

    def _tested(self, model: Any, rows: np.ndarray, width: int) -> Run:
        scores = measure(
            self._task, take_rows(self.y, rows), model.predict(take_rows(self.X, rows))
        )
        details = {f"test_{name}": score for name, score in scores.items()}
        # A search over another library's estimator has scores, which rise, and no errors.
        sign = 1 if hasattr(model, "cv_error_") else -1
        details["cv_error"] = float(model.cv_error_ if sign > 0 else -model.best_score_)
        history = (sign * np.asarray(model.history_, float)).tolist()
        return Run(details[self.measure], history, int(model.n_evals_), width, details)


Problem = Function | Tuning


def named_problems(problems: Any) -> dict[str, Problem]:
    """A user's `problems`: one, a list, or a dict that names them."""
    return {
        name: _as_problem(problem)
        for name, problem in by_name("problems", problems, _is_one_problem, _problem_name).items()
    }


def by_name(
    option: str, given: Any, is_one: Callable[[Any], bool], name_of: Callable[[Any], str]
) -> dict[str, Any]:
    if isinstance(given, Mapping):
        pairs = [(str(name), each) for name, each in given.items()]
    else:
        pairs = [(name_of(each), each) for each in ([given] if is_one(given) else given)]
    if not pairs:
        raise ValueError(f"{option} is empty.")
    if len(dict(pairs)) < len(pairs):
        names = [name for name, _ in pairs]
        raise ValueError(f"{option} must have different names; got {names}. Name them in a dict.")
    return dict(pairs)


def _is_one_problem(given: Any) -> bool:
    return not isinstance(given, Sequence) or isinstance(given, str) or _is_shorthand(given)


def _is_shorthand(given: Any) -> bool:
    if not isinstance(given, tuple) or len(given) not in (2, 3):
        return False
    if len(given) == 3:
        return isinstance(given[0], BaseEstimator)
    return callable(given[0]) and not isinstance(given[1], str | Landscape | Problem)


def _as_problem(given: Any) -> Problem:
    if isinstance(given, str):
        given = landscape(given)
    if isinstance(given, Landscape):
        solved = given.f_best + PRECISION
        return Function(given, given.bounds, target=solved, floor=solved)
    if _is_shorthand(given):
        return Function(*given) if len(given) == 2 else Tuning(*given)
    if isinstance(given, Problem):
        return given
    raise ValueError(
        "A problem must be a test function or its name, (fun, bounds), (estimator, X, y), a "
        f"Function or a Tuning; got {given!r}."
    )


def _problem_name(given: Any) -> str:
    problem = _as_problem(given)
    subject = problem.fun if isinstance(problem, Function) else problem.estimator
    return getattr(subject, "name", None) or getattr(subject, "__name__", type(subject).__name__)
