"""The cells of a study: each optimiser or model on each problem, with its settings checked."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from sklearn.base import BaseEstimator, is_classifier

from jaxwolf import __version__
from jaxwolf.estimators.base import LSSVM
from jaxwolf.estimators.tables import needs_encoding
from jaxwolf.optimize.catalogue import find_optimizer
from jaxwolf.optimize.engine.driver import USUAL_PACK, plan_hunt
from jaxwolf.options import check_count
from jaxwolf.studies.function import Function
from jaxwolf.studies.journal import fingerprint
from jaxwolf.studies.problems import Contender, Problem
from jaxwolf.studies.run import Resources, Run, Settings
from jaxwolf.studies.tuning import Tuning

USUAL_GENERATIONS = 500


class Rules(NamedTuple):
    """The options of `study` that decide its results."""

    n_wolves: int | Mapping[str, int] | None
    n_iter: int | None
    max_evals: int | None
    equal: str
    polish: bool | str
    patience: int | None
    widen: bool


@dataclass(frozen=True, eq=False)
class Cell:
    problem_name: str
    label: str
    problem: Problem
    contender: Contender
    settings: Settings | None  # a model has none, and runs as it was given

    @cached_property
    def code(self) -> str:
        """What its runs are filed under."""
        settings = self.settings and self.settings._replace(optimizer="")
        return fingerprint(__version__, self.problem_name, self.label, settings)

    @property
    def may_share_cores(self) -> bool:
        """One compiled hunt leaves cores idle. A fit or a simulator has its own way to use them."""
        return isinstance(self.problem, Function) and self.problem.is_compiled

    def identity(self) -> object:
        if isinstance(self.problem, Function):
            return self.contender
        model = self._model(self.problem)
        return type(model).__name__, model.get_params() | {"verbose": None}

    def run(self, seeds: Sequence[int], resources: Resources) -> list[Run]:
        if isinstance(self.problem, Tuning):
            return self._fit(self.problem, seeds, resources)
        assert self.settings
        return self.problem.run(seeds, self.settings, resources)

    def _fit(self, problem: Tuning, seeds: Sequence[int], resources: Resources) -> list[Run]:
        model = self._model(problem)
        try:
            return problem.run(seeds, model, resources)
        except ValueError as error:
            error.add_note(f"The study was fitting {self.label!r} on {self.problem_name!r}.")
            if needs_encoding(problem.X) and not isinstance(model, LSSVM):
                error.add_note(
                    "X has text or gaps, so this model needs a pipeline that encodes it."
                )
            raise

    def _model(self, problem: Tuning) -> BaseEstimator:
        return problem.configured(self.settings) if self.settings else self.contender


def check_rules_apply(rules: Rules, contenders: Iterable[Contender]) -> None:
    given = [name for name, value in rules._asdict().items() if value and name != "equal"]
    if given and all(isinstance(each, BaseEstimator) for each in contenders):
        raise ValueError(
            f"{given[0]} is for optimisers, and this study has only models. A model runs as it is "
            "given, so set its own option."
        )


def plan_cell(name: str, problem: Problem, label: str, contender: Contender, rules: Rules) -> Cell:
    """Every mistake is named here, so that none waits behind hours of runs."""
    if not isinstance(contender, BaseEstimator):
        return Cell(name, label, problem, contender, _settings(problem, label, contender, rules))
    if not isinstance(problem, Tuning):
        raise ValueError(f"{label!r} is a model, so it needs a table, and {name!r} is a function.")
    if is_classifier(contender) != is_classifier(problem.estimator):
        raise ValueError(f"Classifiers and regressors cannot be compared: see {label!r}.")
    return Cell(name, label, problem, contender, None)


def _settings(problem: Problem, label: str, contender: Contender, rules: Rules) -> Settings:
    own = {"n_wolves": USUAL_PACK, "n_iter": USUAL_GENERATIONS, "max_evals": None}
    if isinstance(problem, Tuning):
        own = problem.estimator.get_params()
        if "optimizer" not in own:
            raise ValueError(
                f"{label!r} needs an estimator with an optimizer, such as WolfRegressor; got "
                f"{problem.estimator!r}."
            )
    elif rules.polish and not problem.is_compiled:
        raise ValueError("The polish needs a JAX function, and this one is plain Python.")

    given = rules.n_wolves.get(label) if isinstance(rules.n_wolves, Mapping) else rules.n_wolves
    common_pack = own["n_wolves"] if isinstance(rules.n_wolves, Mapping | None) else given
    n_iter = own["n_iter"] if rules.n_iter is None else rules.n_iter
    check_count("n_wolves", common_pack)
    check_count("n_iter", n_iter)
    assert common_pack and n_iter
    max_evals = rules.max_evals
    if max_evals is None and rules.equal == "evaluations":
        max_evals = (own["max_evals"] if rules.n_iter is None else None) or common_pack * n_iter
    if given is None and isinstance(problem, Tuning):
        given = common_pack

    low, high = np.zeros((2, problem.n_dims), np.float32)
    budget = {"n_iter": n_iter, "max_evals": max_evals, "patience": rules.patience}
    hunt = plan_hunt(find_optimizer(contender), low, high, n_wolves=given, **budget)  # type: ignore[arg-type]
    n_wolves = hunt.arena.n_wolves
    return Settings(
        contender, n_wolves, n_iter, max_evals, rules.polish, rules.patience, rules.widen
    )
