"""Wolves for any scikit-learn estimator, through the same ask and tell."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.stats import rankdata
from sklearn.exceptions import ConvergenceWarning, FitFailedWarning
from sklearn.model_selection._search import BaseSearchCV
from sklearn.utils import get_tags

from jaxwolf.fitting.checks import draw_seed
from jaxwolf.optimize.ask_tell import AskTell
from jaxwolf.runtime.progress import Monitor
from jaxwolf.search import libsvm
from jaxwolf.search.space import SearchSpace

Fits = list[dict[str, Any]]  # scikit-learn's record of each fold of one candidate


class WolfSearchCV(BaseSearchCV):
    """Tunes any scikit-learn estimator or pipeline with a population optimiser.

    It follows `RandomizedSearchCV`, whose other parameters and attributes it has. Each generation
    is scored in parallel through joblib, on the same folds, and no candidate is scored twice.

    Parameters
    ----------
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

    Attributes
    ----------
    history_ : array (generations,)
        The best score after each generation. `cv_results_["generation"]` dates each candidate.
    n_evals_, n_failed_ : int
        The candidates that were scored, and those that failed on a fold and so rank last.
    """

    def __init__(
        self,
        estimator: Any,
        space: Any,
        *,
        optimizer: Any = "igwo",
        n_wolves: int = 10,
        n_iter: int = 10,
        max_evals: int | None = None,
        patience: int | None = None,
        tol: float = 0.0,
        time_limit: float | None = None,
        cv: Any = 5,
        scoring: Any = None,
        n_jobs: int | None = None,
        refit: Any = True,
        random_state: Any = 0,
        verbose: int = 0,
        pre_dispatch: int | str = "2*n_jobs",
        error_score: Any = np.nan,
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
        self.space, self.optimizer, self.random_state = space, optimizer, random_state
        self.n_wolves, self.n_iter, self.max_evals = n_wolves, n_iter, max_evals
        self.patience, self.tol, self.time_limit = patience, tol, time_limit

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = get_tags(self.estimator).target_tags.multi_output
        return tags

    def _run_search(self, evaluate_candidates: Callable[..., Any]) -> None:
        seed, monitor = draw_seed(self.random_state), Monitor(self.time_limit, None)
        space = SearchSpace(self.space, seed)
        names = ("optimizer", "n_wolves", "n_iter", "max_evals", "patience", "tol")
        settings = {name: getattr(self, name) for name in names}
        hunt = AskTell(space.bounds, key=seed, maximize=True, **settings)
        scorer = _Scorer(evaluate_candidates, self.estimator, self._checked_cv_orig, self.n_splits_)
        fits: dict[Any, Fits] = {}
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
        scores = [fit["test_scores"] for fit in fits]
        if isinstance(scores[0], dict):
            name = self.refit if self.refit in [*scores[0]] else next(iter(scores[0]))
            scores = [each[name] for each in scores]
        return float(np.mean(scores))

    def _format_results(self, candidates: Any, n_splits: int, fits: Fits, *_: Any) -> Any:
        """Called after every generation. The table is made once, by `_tabulate`."""
        return {"fits": fits}

    def _tabulate(self, results: Any, params: Any, fits: dict[Any, Fits], generations: Any) -> None:
        """Fill the dict that becomes `cv_results_`, with generations that failed whole too."""
        error = self.error_score
        failed = {
            name: dict.fromkeys(value, error) if isinstance(value, dict) else error
            for name, value in results.pop("fits")[0].items()
        } | {"fit_time": 0.0, "score_time": 0.0}
        rows = [fit for each in fits.values() for fit in each or [failed] * self.n_splits_]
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

    def __init__(self, evaluate: Any, estimator: Any, cv: Any, n_splits: int) -> None:
        self.evaluate, self.estimator, self.cv, self.n_splits = evaluate, estimator, cv, n_splits
        self.splits: list[Any] = []
        self.results: dict[str, Any] = {}
        self.complaint = ""

    def split(self, *data: Any, **metadata: Any) -> list[Any]:
        self.splits = self.splits or list(self.cv.split(*data, **metadata))
        return self.splits

    def __call__(self, candidates: list[dict[str, Any]]) -> list[Fits]:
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
