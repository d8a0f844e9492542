"""`Study`: the runs of a study, and their statistics, tables and plots."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from jaxwolf.io.output import write_csv
from jaxwolf.options import check_between, check_choice, lookup
from jaxwolf.runtime.atomic import atomic_write
from jaxwolf.studies import statistics
from jaxwolf.studies.problems import Problem
from jaxwolf.studies.tables import FORMATS, SUFFIXES

if TYPE_CHECKING:
    from matplotlib.axes import Axes

NEAR_BEST = 0.01


@dataclass(frozen=True, repr=False, eq=False)
class Study:
    """The outcome of `study`.

    Attributes
    ----------
    runs : DataFrame
        A row for each problem, optimizer and seed: `score` (the best value, or the held-out
        metric), `n_evals`, `seconds`, `evals_to_target` and `seconds_to_target` (NaN if it was
        never reached), and for tuning `cv_error` and every `test_` metric.
    curves : DataFrame
        A row for each generation and polish of each run: `n_evals` and the `best` value so far.
    problems : DataFrame
        By name: what the score measures, whether to maximize it, whether runs are paired, and the
        floor beyond which scores are equal.
    """

    runs: pd.DataFrame
    curves: pd.DataFrame
    problems: pd.DataFrame

    def summary(self) -> pd.DataFrame:
        """Best, worst, mean, deviation and median score; mean cost; the share of runs that
        reached the target, and their median cost to reach it."""
        return statistics.summarise(self.runs, self.problems)

    def compare(self, baseline: str | None = None, alpha: float = 0.05) -> pd.DataFrame:
        """Wilcoxon tests of every pair, or of each against `baseline`: rank-sum for functions,
        signed-rank for tuning on shared splits. Holm's correction is within each problem."""
        check_choice("baseline", baseline, [None, *self.runs["optimizer"].unique()])
        check_between("alpha", alpha, 0, 1)
        return statistics.compare(self.runs, self.problems, baseline, alpha)

    def ranks(self) -> pd.DataFrame:
        """Friedman's mean ranks, best first, over the problems' mean scores, or over the seeds
        of a single problem. The test's p-value needs three optimisers."""
        return statistics.friedman(self.runs, self.problems)

    def tables(self, baseline: str | None = None) -> dict[str, pd.DataFrame]:
        """The "summary", "compare" and "ranks" together."""
        return {"summary": self.summary(), "compare": self.compare(baseline), "ranks": self.ranks()}

    def table(self, which: str | pd.DataFrame = "summary", style: str = "markdown") -> str:
        """The "summary", "compare", "ranks" or "runs", or any DataFrame, as "markdown", "latex"
        or "csv"."""
        render = lookup("style", style, FORMATS)
        if isinstance(which, pd.DataFrame):
            return render(which)
        makers = {"summary": self.summary, "compare": self.compare, "ranks": self.ranks}
        return render(lookup("which", which, {**makers, "runs": self.runs.copy})())

    def plot_convergence(self, problem: str | None = None, ax: "Axes | None" = None) -> "Axes":
        """The median and quartiles of the best value so far, against evaluations."""
        from jaxwolf.studies.figures import bands

        problem = self._which(problem)
        tuned = "cross-validated error" if self.problems.at[problem, "paired"] else "best value"
        return bands(self.curves[self.curves["problem"] == problem], problem, tuned, ax)

    def plot_boxes(self, problem: str | None = None, ax: "Axes | None" = None) -> "Axes":
        """The final scores."""
        from jaxwolf.studies.figures import boxes

        problem = self._which(problem)
        own = self.runs[self.runs["problem"] == problem]
        return boxes(own, problem, self.problems.at[problem, "measure"], ax)

    def write(self, folder: str | os.PathLike[str], baseline: str | None = None) -> None:
        """runs.csv, the three tables in each format, and a picture for each problem."""
        from matplotlib.figure import Figure

        from jaxwolf.drawing import save_figure

        tables, folder = self.tables(baseline), Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        write_csv(self.runs, folder / "runs.csv")
        for name, frame in tables.items():
            write_csv(frame, folder / f"{name}.csv")
            for style, suffix in SUFFIXES.items():
                with atomic_write(folder / f"{name}.{suffix}") as file:
                    file.write(f"{self.table(frame, style)}\n".encode())
        for number, problem in enumerate(self.problems.index, 1):
            figure = Figure(figsize=(11, 4.2), layout="constrained")
            self.plot_convergence(problem, figure.add_subplot(1, 2, 1))
            self.plot_boxes(problem, figure.add_subplot(1, 2, 2))
            stem = re.sub(r"[^\w-]+", "_", problem)[:40]
            save_figure(figure, folder / f"{number}-{stem}.png")

    def __repr__(self) -> str:
        return self.summary().to_string(index=False)

    def _which(self, problem: str | None) -> str:
        if problem is None and len(self.problems) == 1:
            return self.problems.index[0]
        check_choice("problem", problem, list(self.problems.index))
        return str(problem)


def collect(entries: list[dict[str, Any]], problems: dict[str, Problem]) -> Study:
    """Where a problem has no target, it is to come within 1% of the best run on that seed."""
    least: dict[tuple[str, int], float] = {}
    signs = {name: -1 if each.history_rises else 1 for name, each in problems.items()}
    for entry in entries:
        place, final = (
            (entry["problem"], entry["seed"]),
            _curve(entry, signs[entry["problem"]])[1][-1],
        )
        least[place] = min(final, least.get(place, np.inf))

    rows, curves = [], []
    for entry in entries:
        problem, best = problems[entry["problem"]], least[entry["problem"], entry["seed"]]
        sign = signs[entry["problem"]]
        target = best + NEAR_BEST * abs(best) if problem.target is None else sign * problem.target
        n_evals, history = _curve(entry, sign)
        reached = n_evals[(history <= target) & np.isfinite(history)]
        cost = reached[0] if len(reached) else np.nan
        names = {name: entry[name] for name in ("problem", "optimizer", "seed")}
        rows.append(
            names
            | {name: entry[name] for name in ("score", "n_evals", "seconds")}
            | {"evals_to_target": cost}
            | {"seconds_to_target": entry["seconds"] * cost / entry["n_evals"]}
            | entry["details"]
        )
        curves.append(pd.DataFrame(names | {"n_evals": n_evals, "best": sign * history}))
    facts = {
        name: {
            "measure": each.measure,
            "maximize": each.maximize,
            "paired": each.paired,
            "floor": each.floor,
        }
        for name, each in problems.items()
    }
    by_problem = pd.DataFrame.from_dict(facts, orient="index")
    return Study(pd.DataFrame(rows), pd.concat(curves, ignore_index=True), by_problem)


def _curve(entry: dict[str, Any], sign: int) -> tuple[np.ndarray, np.ndarray]:
    """Evaluations, and the best value so far times `sign`. A polish adds one last point."""
    best = sign * np.array(entry["history"])
    n_evals = entry["width"] * np.arange(1, len(best) + 1)
    final = sign * entry["details"].get("cv_error", entry["score"])
    if entry["n_evals"] > n_evals[-1]:
        return np.r_[n_evals, entry["n_evals"]], np.r_[best, final]
    return n_evals, best
