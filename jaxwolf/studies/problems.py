"""From what a user gives `study` to named problems, and to named optimisers or models."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from jaxwolf.optimize.base import Optimizer
from jaxwolf.optimize.functions import Landscape
from jaxwolf.optimize.suites.cec import CECFunction
from jaxwolf.optimize.suites.designs import Design
from jaxwolf.optimize.suites.names import by_problem_name
from jaxwolf.studies.function import Function
from jaxwolf.studies.tuning import Tuning

PRECISION = 1e-8  # how near a known optimum counts as reaching it
DESIGN_PRECISION = 1e-4  # of the best known cost

# Plain unions, because `isinstance` does not take a `type` alias.
Problem = Function | Tuning
TestFunction = Landscape | CECFunction | Design
type OneProblem = str | TestFunction | Problem | tuple[object, ...]
type Contender = str | Optimizer | BaseEstimator


def named_contenders(given: object) -> dict[str, Contender]:
    def name_of(each: object) -> str:
        if isinstance(each, BaseEstimator):
            return type(each[-1] if hasattr(each, "steps") else each).__name__
        return each if isinstance(each, str) else "custom"

    is_one = isinstance(given, Optimizer) or not isinstance(given, list | tuple | Mapping)
    return _by_name("optimizers", [given] if is_one else given, name_of)


def named_problems(given: object, contenders: Mapping[str, Contender]) -> dict[str, Problem]:
    """`given` is one problem, a list, or a dict that names them."""
    if isinstance(given, Mapping):
        problems = {name: _as_problem(each, contenders) for name, each in given.items()}
        return _by_name("problems", problems, str)
    is_one = not isinstance(given, Sequence) or isinstance(given, str) or _is_shorthand(given)
    listed: list[object] = []
    for each in [given] if is_one else given:  # type: ignore[attr-defined]
        listed += by_problem_name(each) if isinstance(each, str) else [each]
    built = [_as_problem(each, contenders) for each in listed]
    has_only_models = all(isinstance(each, BaseEstimator) for each in contenders.values())
    return _by_name("problems", built, (lambda _: "table") if has_only_models else _problem_name)


def _by_name(option: str, given: object, name_of: Callable[..., str]) -> dict:
    if isinstance(given, Mapping):
        pairs = [(str(name), each) for name, each in given.items()]
    else:
        pairs = [(name_of(each), each) for each in given]  # type: ignore[attr-defined]
    if not pairs:
        raise ValueError(f"{option} is empty.")
    if len(dict(pairs)) < len(pairs):
        names = [name for name, _ in pairs]
        raise ValueError(f"{option} must have different names; got {names}. Name them in a dict.")
    return dict(pairs)


def _is_shorthand(given: object) -> bool:
    if not isinstance(given, tuple) or len(given) not in (2, 3):
        return False
    if len(given) == 3:
        return isinstance(given[0], BaseEstimator)
    if isinstance(given[0], np.ndarray | pd.DataFrame):
        return True
    return callable(given[0]) and not isinstance(given[1], str | TestFunction | Problem)


def _as_problem(given: object, contenders: Mapping[str, Contender]) -> Problem:
    if isinstance(given, str):
        given, *others = by_problem_name(given)
        if others:
            raise ValueError("A whole suite cannot have one name. Give it in a list, not a dict.")
    if isinstance(given, Design):
        best = given.f_best
        return Function(
            given,
            given.bounds,
            constraints=given.constraints,
            optimum=best,
            target=best * (1 + DESIGN_PRECISION),
            floor=best * (1 + PRECISION),
            jit=True,
        )
    if isinstance(given, Landscape | CECFunction):
        best = given.f_best
        solved = best + PRECISION
        return Function(given, given.bounds, optimum=best, target=solved, floor=solved, jit=True)
    if isinstance(given, Problem):
        return given
    if not (isinstance(given, tuple) and _is_shorthand(given)):
        raise ValueError(
            "A problem must be a test function or its name, (fun, bounds), (estimator, X, y), "
            f"(X, y), a Function or a Tuning; got {given!r}."
        )
    if len(given) == 3:
        return Tuning(*given)
    if callable(given[0]):
        return Function(*given)
    models = list(contenders.values())
    if not all(isinstance(each, BaseEstimator) for each in models):
        raise ValueError("Optimisers need a model to tune: give the problem as (estimator, X, y).")
    return Tuning(models[0], *given)


def _problem_name(problem: Problem) -> str:
    if isinstance(problem, Tuning):
        return type(problem.estimator).__name__
    fun = problem.fun
    return getattr(fun, "name", None) or getattr(fun, "__name__", type(fun).__name__)
