"""`Study`: the runs of a study, and their statistics, tables and plots."""

import json
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from jaxwolf.io.output import write_csv
from jaxwolf.options import check_between, check_choice, lookup
from jaxwolf.runtime.atomic import atomic_write
from jaxwolf.studies import overview, statistics
from jaxwolf.studies.tables import FORMATS, SUFFIXES

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TABLES = ("runs", "summary", "compare", "ranks", "overview", "metrics")


@dataclass(frozen=True, repr=False, eq=False)
class Study:
    """The outcome of `study`.

    Attributes
    ----------
    runs : DataFrame
        A row for each problem, optimizer and seed. It has the `score` (the best value, or the
        held-out metric), `n_evals`, `seconds`, `evals_to_target`, `seconds_to_target` and the best
        point `x`. Where they apply, it also has the `error` above the optimum, `n_failed`,
        `violation` and `feasible`, and `cv_error` and every `test_` metric.
    curves : DataFrame
        A row for each generation and polish of each run: `n_evals`, the `best` value so far, and
        the pack's `diversity`.
    problems : DataFrame
        By name: what the score measures, whether to maximize it, whether runs are paired, the
        optimum, and the floor beyond which scores are equal.

    Examples
    --------
    >>> from jaxwolf import study
    >>> found = study("spring", ["gwo", "random"], n_seeds=8, n_iter=100)
    >>> found.ranks()["optimizer"].tolist()
    ['gwo', 'random']
    """

    runs: pd.DataFrame
    curves: pd.DataFrame
    problems: pd.DataFrame

    def summary(self, of: str = "score") -> pd.DataFrame:
        """The best, worst, mean, deviation and median of the "score", the "error", or a held-out
        metric such as "test_mae".

        It also has the mean cost, the share of runs that reached the target and their median cost,
        and with constraints the share of feasible runs. Only those count in the statistics.
        """
        check_choice("of", of, [*self.runs.filter(regex="^(score$|error$|test_)")])
        return statistics.summarise(self.runs, self.problems, of)

    def compare(self, baseline: str | None = None, alpha: float = 0.05) -> pd.DataFrame:
        """Wilcoxon tests of every pair, or of each against `baseline`.

        They are rank-sum tests for functions, and signed-rank tests on shared splits. Holm's
        correction is within each problem. The outcome is "better", "worse" or "no difference". It
        is "too few runs" if even winning every time would not be significant.
        """
        check_choice("baseline", baseline, [None, *self.runs["optimizer"].unique()])
        check_between("alpha", alpha, 0, 1)
        return statistics.compare(self.runs, self.problems, baseline, alpha)

    def ranks(self) -> pd.DataFrame:
        """Friedman's mean ranks, best first.

        They are over the problems' mean scores, or over the seeds of a single problem. Every row
        repeats the p-value of the one test that all are equal, which needs three optimisers.
        """
        return statistics.friedman(self.runs, self.problems)

    def overview(
        self, baseline: str | None = None, alpha: float = 0.05, of: str = "error"
    ) -> pd.DataFrame:
        """One wide table of mean ± deviation, with a row a problem and a column an optimiser.

        A cell ends in +, = or - if that optimiser is better than `baseline` (by default the first),
        not different, or worse. The last row counts those wins, ties and losses. A ? means too
        few runs to tell. Cells hold the error where the optimum is known, unless `of` is "score".
        """
        check_choice("of", of, ["error", "score"])
        baseline = self._or_first(baseline)
        tests = self.compare(baseline, alpha)
        return overview.overview(self.runs, self.problems, tests, baseline, of)

    def metrics(self, baseline: str | None = None, as_text: bool = True) -> pd.DataFrame:
        """Every held-out metric as mean ± deviation, with a row for each table and model.

        The metric that the study compares has the marks of `overview`. Without `as_text`, each
        metric is two columns of numbers, such as "rmse" and "rmse_std".
        """
        if not as_text:
            return overview.metric_values(self.runs)
        return overview.metrics(self.runs, self.problems, self.compare(self._or_first(baseline)))

    def tables(self, baseline: str | None = None, as_text: bool = True) -> dict[str, pd.DataFrame]:
        """The "summary", "compare", "ranks" and "overview", and for models the "metrics"."""
        makers = self._makers(baseline, as_text)
        has_models = self.problems["paired"].any()
        return {name: makers[name]() for name in TABLES[1:] if name != "metrics" or has_models}

    def table(self, which: str | pd.DataFrame = "summary", style: str = "markdown") -> str:
        """One of `tables` by name, the "runs" or any DataFrame, as "markdown", "latex" or "csv"."""
        render = lookup("style", style, FORMATS)
        if isinstance(which, pd.DataFrame):
            return render(which)
        return render(lookup("which", which, self._makers(None))())

    def plot_convergence(self, problem: str | None = None, ax: "Axes | None" = None) -> "Axes":
        """The median and quartiles of the best value so far, or of its error if that is known."""
        from jaxwolf.studies.figures import bands

        problem = self._which(problem)
        if self._has_optimum(problem):
            return bands(self._errors([problem]), "error", problem, "error", ax)
        label = "cross-validated error" if self.problems.at[problem, "paired"] else "best value"
        return bands(self.curves[self.curves["problem"] == problem], "best", problem, label, ax)

    def plot_boxes(self, problem: str | None = None, ax: "Axes | None" = None) -> "Axes":
        """The final scores, or their errors if those are known."""
        from jaxwolf.studies.figures import boxes

        problem = self._which(problem)
        own = self.runs[self.runs["problem"] == problem]
        if self._has_optimum(problem):
            return boxes(own, "error", problem, "error", ax)
        return boxes(own, "score", problem, self.problems.at[problem, "measure"], ax)

    def plot_diversity(self, problem: str | None = None, ax: "Axes | None" = None) -> "Axes":
        """The pack's spread about its centre, as a share of the box, against evaluations."""
        from jaxwolf.studies.figures import bands

        problem = self._which(problem)
        own = self.curves[self.curves["problem"] == problem]
        return bands(own, "diversity", problem, "diversity", ax)

    def plot_targets(self, problem: str | None = None, ax: "Axes | None" = None) -> "Axes":
        """The share of 51 errors from 100 to 1e-8 that the runs have reached, against evaluations.

        Without a `problem` it is over all of them. Where the optimum is not known, the best value
        of any run stands in for it.
        """
        from jaxwolf.studies.figures import targets_reached

        names = list(self.problems.index) if problem is None else [self._which(problem)]
        return targets_reached(self._errors(names), problem or "", ax)

    def plot_ranks(self, alpha: float = 0.05, ax: "Axes | None" = None) -> "Axes":
        """The critical-difference diagram of `ranks`, by Nemenyi's test."""
        from jaxwolf.studies.figures import rank_diagram

        check_between("alpha", alpha, 0, 1)
        ranks = statistics.block_ranks(self.runs, self.problems)
        if min(ranks.shape) < 2:
            raise ValueError("Ranks need two optimisers, and two problems or two seeds.")
        return rank_diagram(ranks, alpha, ax)

    def write(self, folder: str | os.PathLike[str], baseline: str | None = None) -> None:
        """runs.csv, the `tables` in each format, and pictures of each problem and of the whole."""
        tables = self.tables(baseline)
        folder = Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        write_csv(self._printable_runs(), folder / "runs.csv")
        for name, frame in self.tables(baseline, as_text=False).items():
            write_csv(frame, folder / f"{name}.csv")
        for name, frame in tables.items():
            for style, suffix in SUFFIXES.items():
                with atomic_write(folder / f"{name}.{suffix}") as file:
                    file.write(f"{self.table(frame, style)}\n".encode())
        hunted = set(self.curves["problem"].unique())
        for number, problem in enumerate(self.problems.index, 1):
            plots = [self.plot_convergence, self.plot_diversity] * (problem in hunted)
            stem = re.sub(r"[^\w-]+", "_", problem)[:40]
            panels = [partial(plot, problem) for plot in [*plots, self.plot_boxes]]
            _save(folder / f"{number}-{stem}.png", *panels)
        if min(statistics.block_ranks(self.runs, self.problems).shape) >= 2:
            _save(folder / "ranks.png", self.plot_ranks)
        if all(map(self._has_optimum, self.problems.index)):
            _save(folder / "targets.png", self.plot_targets)

    def __repr__(self) -> str:
        return self.summary().to_string(index=False)

    def _makers(
        self, baseline: str | None, as_text: bool = True
    ) -> dict[str, Callable[[], pd.DataFrame]]:
        makers = [self._printable_runs, self.summary, partial(self.compare, baseline), self.ranks]
        makers += [partial(self.overview, baseline), partial(self.metrics, baseline, as_text)]
        return dict(zip(TABLES, makers, strict=True))  # type: ignore[arg-type]

    def _or_first(self, baseline: str | None) -> str:
        return self.runs["optimizer"].iloc[0] if baseline is None else baseline

    def _printable_runs(self) -> pd.DataFrame:
        runs = self.runs.copy()
        if "x" in runs:
            runs["x"] = runs["x"].map(partial(json.dumps, ensure_ascii=False), na_action="ignore")
        for name in {"x", "feasible"}.intersection(runs):  # only some problems have them
            runs[name] = runs[name].map(str, na_action="ignore").astype(object).fillna("")
        return runs

    def _has_optimum(self, problem: str) -> bool:
        return overview.has_optimum(self.problems, problem)

    def _errors(self, problems: list[str]) -> pd.DataFrame:
        """The curves of these problems, with the error of their best value."""
        parts = []
        for problem in problems:
            facts = self.problems.loc[problem]
            own = self.curves[self.curves["problem"] == problem]
            sign = -1 if facts["maximize"] and not facts["paired"] else 1
            losses = sign * own["best"]
            least = sign * facts["optimum"] if self._has_optimum(problem) else losses.min()
            floor = -np.inf if pd.isna(facts["floor"]) else sign * facts["floor"]
            parts.append(own.assign(error=(losses - least).mask(losses <= floor, 0)))
        return pd.concat(parts)

    def _which(self, problem: str | None) -> str:
        if problem is None and len(self.problems) == 1:
            return self.problems.index[0]
        check_choice("problem", problem, list(self.problems.index))
        return str(problem)


def _save(path: Path, *plots: Callable[..., "Axes"]) -> None:
    from matplotlib.figure import Figure

    from jaxwolf.drawing import save_figure

    figure = Figure(figsize=(2 + 4.5 * len(plots), 4.2), layout="constrained")
    for place, plot in enumerate(plots, 1):
        plot(ax=figure.add_subplot(1, len(plots), place))
    save_figure(figure, path)
