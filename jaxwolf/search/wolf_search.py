"""Wolves for any scikit-learn estimator, through the same ask and tell."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import TypedDict, cast

import numpy as np
from scipy.stats import rankdata
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning, FitFailedWarning
from sklearn.model_selection import BaseCrossValidator
from sklearn.model_selection._search import BaseSearchCV
from sklearn.utils import Tags, get_tags

from jaxwolf.fitting.checks import SeedOption, draw_seed
from jaxwolf.fitting.split import CVOption
from jaxwolf.lssvm.data import Split
from jaxwolf.optimize.ask_tell import AskTell
from jaxwolf.optimize.base import Optimizer
from jaxwolf.runtime.progress import Monitor
from jaxwolf.search import libsvm
from jaxwolf.search.space import Candidate, Key, SearchSpace, SpaceOption


class Fit(TypedDict):
    """The part of scikit-learn's record of one fold that is read here."""

    fit_error: str | None
    test_scores: float | dict[str, float]


type Fits = list[Fit]  # of one candidate
type Results = dict[str, list]  # the columns of `cv_results_`
type Scorer = str | Callable[..., object]


class WolfSearchCV(BaseSearchCV):
    """Tunes any scikit-learn estimator or pipeline with a population optimiser.

    It follows `RandomizedSearchCV`, whose other parameters and attributes it has. Each generation
    is scored in parallel through joblib, on the same folds, and no candidate is scored twice.

    Parameters
    ----------
    estimator : estimator
        Any scikit-learn estimator or pipeline.
    space : dict, or list of dicts
        For each parameter a SciPy distribution or a list of values.
    optimizer : name or `Optimizer`
    n_wolves, n_iter : int
        The size of the pack, and the number of generations.
    max_evals : int
        The most candidates, in place of `n_iter`.
    patience, tol
        Stop after `patience` generations that together gain no more than `tol`.
    time_limit : float
        Seconds after which no new generation starts.
    scoring, refit
        With several scores the pack follows the one that `refit` names, or else the first.
    cv, n_jobs, random_state, verbose, pre_dispatch, error_score, return_train_score
        As for `RandomizedSearchCV`.

    Attributes
    ----------
    history_ : array (generations,)
        The best score after each generation. `cv_results_["generation"]` dates each candidate.
    n_evals_, n_failed_ : int
        The candidates that were scored, and those that failed on a fold and so rank last.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.svm import SVC
    >>> search = WolfSearchCV(SVC(), {"C": [0.001, 10]}, n_iter=2).fit(*load_iris(return_X_y=True))
    >>> search.best_params_
    {'C': 10}
    """

    def __init__(
        self,
        estimator: BaseEstimator,
        space: SpaceOption,
        *,
        optimizer: str | Optimizer = "igwo",
        n_wolves: int = 10,
        n_iter: int = 10,
        max_evals: int | None = None,
        patience: int | None = None,
        tol: float = 0.0,
        time_limit: float | None = None,
        cv: CVOption = 5,
        scoring: Scorer | Sequence[str] | Mapping[str, Scorer] | None = None,
        n_jobs: int | None = None,
        refit: bool | str | Callable[[Results], int] = True,
        random_state: SeedOption = 0,
        verbose: int = 0,
        pre_dispatch: int | str = "2*n_jobs",
        error_score: float | str = np.nan,
        return_train_score: bool = False,
    ) -> None:
        super().__init__(
            estimator,
            cv=cv,
            scoring=scoring,
            n_jobs=n_jobs,
            refit=refit,
            verbose=verbose,
            pre_dispatch=pre_dispatch,
            error_score=error_score,
            return_train_score=return_train_score,
        )
        self.space = space
        self.optimizer = optimizer
        self.n_wolves = n_wolves
        self.n_iter = n_iter
        self.max_evals = max_evals
        self.patience = patience
        self.tol = tol
        self.time_limit = time_limit
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = get_tags(self.estimator).target_tags.multi_output
        return tags

    def _run_search(self, evaluate_candidates: Callable[..., Results]) -> None:
        seed, monitor = draw_seed(self.random_state), Monitor(self.time_limit, None)
        space = SearchSpace(self.space, seed)
        names = ("optimizer", "n_wolves", "n_iter", "max_evals", "patience", "tol")
        settings = {name: getattr(self, name) for name in names}
        hunt = AskTell(space.bounds, key=seed, maximize=True, **settings)
        scorer = _Scorer(evaluate_candidates, self.estimator, self._checked_cv_orig, self.n_splits_)
        fits: dict[Key, Fits] = {}
        generations: list[int] = []
        with monitor.bar("search", hunt.n_iter) as bar:
            for generation in range(hunt.n_iter):
                keys = [space.key(point) for point in hunt.ask()]
                new = [key for key in dict.fromkeys(keys) if key not in fits]
                fits |= zip(new, scorer([space.params(key) for key in new]), strict=True)
                generations += [generation] * len(new)
                hunt.tell([self._merit(fits[key]) for key in keys])
                bar.update()
                if hunt.done or monitor.seconds_left <= 0:
                    break
        if not scorer.results:
            raise ValueError(f"All {len(fits)} candidates failed. {scorer.complaint}")
        self.history_, self.n_evals_ = hunt.result.history, len(fits)
        self.n_failed_ = sum(not np.isfinite(self._merit(each)) for each in fits.values())
        if scorer.complaint:
            summary = f"{self.n_failed_} of {len(fits)} candidates failed, and rank last."
            warnings.warn(f"{summary} In one generation:{scorer.complaint}", FitFailedWarning, 4)
        self._tabulate(scorer.results, [space.params(key) for key in fits], fits, generations)

    def _merit(self, fits: Fits) -> float:
        if not fits or any(fit["fit_error"] for fit in fits):
            return np.nan
        return float(np.mean([self._followed(fit["test_scores"]) for fit in fits]))

    def _followed(self, scores: float | dict[str, float]) -> float:
        if not isinstance(scores, dict):
            return scores
        return scores[self.refit if self.refit in [*scores] else next(iter(scores))]

    def _format_results(self, candidates: object, n_splits: int, fits: Fits, *_: object) -> Results:
        """Called after every generation. The table is made once, by `_tabulate`."""
        return {"fits": fits}

    def _tabulate(
        self,
        results: Results,
        params: list[Candidate],
        fits: dict[Key, Fits],
        generations: list[int],
    ) -> None:
        """Fill the dict that becomes `cv_results_`, with generations that failed whole too."""
        error = self.error_score
        failed = {
            name: dict.fromkeys(value, error) if isinstance(value, dict) else error
            for name, value in results.pop("fits")[0].items()
        } | {"fit_time": 0.0, "score_time": 0.0}
        rows = [
            fit for each in fits.values() for fit in each or [cast(Fit, failed)] * self.n_splits_
        ]
        with warnings.catch_warnings():
            if self.n_failed_:  # already said
                warnings.filterwarnings("ignore", "One or more of the .* scores are non-finite")
            more = {"generation": generations}
            results |= super()._format_results(params, self.n_splits_, rows, more)
        # Whatever `error_score` gave it, a candidate that failed ranks last.
        has_failed = np.isnan([self._merit(each) for each in fits.values()])
        for name in [name for name in results if name.startswith("rank_test_")]:
            ranks = np.where(has_failed, np.inf, results[name])
            results[name] = rankdata(ranks, method="min").astype(np.int32)


class _Scorer:
    """Scores one generation after another on the same folds, even if `cv` shuffles at random."""

    def __init__(
        self,
        evaluate: Callable[..., Results],
        estimator: BaseEstimator,
        cv: BaseCrossValidator,
        n_splits: int,
    ) -> None:
        self.evaluate = evaluate
        self.estimator = estimator
        self.cv = cv
        self.n_splits = n_splits
        self.splits: list[Split] = []
        self.results: Results = {}
        self.complaint = ""

    def split(self, *data: object, **metadata: object) -> list[Split]:
        self.splits = self.splits or list(self.cv.split(*data, **metadata))
        return self.splits

    def __call__(self, candidates: list[Candidate]) -> list[Fits]:
        """Each candidate's fits. scikit-learn keeps none if all of them fail."""
        if not candidates:
            return []
        extras = [libsvm.search_settings(self.estimator, each) for each in candidates]
        try:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always", FitFailedWarning)
                warnings.filterwarnings("error", libsvm.STALLED, ConvergenceWarning)
                settings = [own | extra for own, extra in zip(candidates, extras, strict=True)]
                self.results = self.evaluate(settings, cv=self)
        except ValueError as error:
            if "fits failed" not in str(error):
                raise
            self.complaint = str(error)
            return [[] for _ in candidates]
        for each in caught:
            if issubclass(each.category, FitFailedWarning):
                self.complaint = str(each.message)
            else:
                warnings.warn_explicit(each.message, each.category, each.filename, each.lineno)
        fits = self.results["fits"][-len(candidates) * self.n_splits :]
        return [fits[first : first + self.n_splits] for first in range(0, len(fits), self.n_splits)]
