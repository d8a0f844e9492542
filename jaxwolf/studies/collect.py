"""From finished runs to the DataFrames of a `Study`."""

import warnings
from collections import defaultdict

import numpy as np
import pandas as pd

from jaxwolf.studies.cells import Cell
from jaxwolf.studies.journal import Entry
from jaxwolf.studies.problems import Problem
from jaxwolf.studies.results import Study
from jaxwolf.studies.run import Run

NEAR_BEST = 0.01
MOST_FAILED = 0.5  # of the evaluations
FACTS = ("measure", "maximize", "paired", "floor", "optimum")
NAMES = ["problem", "optimizer", "seed"]


def collect(cells: list[tuple[Cell, list[Entry]]]) -> Study:
    """Where a problem has no target, it is to come within 1% of the best run on that seed."""
    pairs = [(cell, entry) for cell, entries in cells for entry in entries]
    curves = [_curve(entry.run) for _, entry in pairs]
    least: dict[tuple[str, int], float] = defaultdict(lambda: np.inf)
    for (cell, entry), curve in zip(pairs, curves, strict=True):
        place = cell.problem_name, entry.seed
        least[place] = (_sign(cell.problem) * curve[1]).min(initial=least[place])

    rows = []
    for (cell, entry), (spent, history, _) in zip(pairs, curves, strict=True):
        problem = cell.problem
        sign = _sign(problem)
        best = least[cell.problem_name, entry.seed]
        target = best + NEAR_BEST * abs(best) if problem.target is None else sign * problem.target
        reached = spent[(sign * history <= target) & np.isfinite(history)]
        rows.append(_row(cell, entry, reached[0] if len(reached) else np.nan))
    runs = pd.DataFrame(rows)
    runs["x"] = runs.pop("x")  # the widest column comes last
    _warn_of_failures(runs)

    spent, history, diversity = np.concatenate(curves, axis=1)
    owners = np.repeat(np.arange(len(runs)), [curve.shape[1] for curve in curves])
    generations = runs[NAMES].take(owners).reset_index(drop=True)
    generations = generations.assign(n_evals=spent.astype(int), best=history, diversity=diversity)
    facts = {
        cell.problem_name: {name: getattr(cell.problem, name) for name in FACTS}
        for cell, _ in cells
    }
    return Study(runs, generations, pd.DataFrame.from_dict(facts, orient="index"))


def _warn_of_failures(runs: pd.DataFrame) -> None:
    """A run keeps its best finite point, so a broken optimiser would pass for a weak one."""
    if "n_failed" not in runs:
        return
    counts = runs.groupby(NAMES[:2], sort=False)[["n_failed", "n_evals"]].sum()
    shares = counts["n_failed"] / counts["n_evals"]
    for (problem, optimizer), share in shares[shares > MOST_FAILED].items():
        warnings.warn(
            f"{share:.0%} of the evaluations of {optimizer!r} on {problem!r} were NaN or infinite. "
            "Either the objective fails there, or the optimiser proposes NaN.",
            RuntimeWarning,
            stacklevel=4,
        )


def _sign(problem: Problem) -> int:
    return -1 if problem.history_rises else 1


def _curve(run: Run) -> np.ndarray:
    """Rows of evaluations, the best value so far and diversity. A polish adds one last column."""
    curve = np.array([run.spent, run.history, run.diversity], float)
    final = run.details.get("cv_error", run.score)
    if len(run.spent) and run.n_evals > run.spent[-1] and not np.isnan(final):
        return np.c_[curve, [run.n_evals, final, np.nan]]
    return curve


def _row(cell: Cell, entry: Entry, evals_to_target: float) -> dict[str, object]:
    run = entry.run
    problem = cell.problem
    row = dict(zip(NAMES, (cell.problem_name, cell.label, entry.seed), strict=True))
    row["score"] = run.score
    if problem.optimum is not None:
        sign = _sign(problem)
        is_solved = problem.floor is not None and sign * run.score <= sign * problem.floor
        row["error"] = 0.0 if is_solved else sign * (run.score - problem.optimum)
    return row | {
        "n_evals": run.n_evals,
        "seconds": entry.seconds,
        "evals_to_target": evals_to_target,
        "seconds_to_target": entry.seconds * evals_to_target / max(1, run.n_evals),
        **run.details,
        "x": run.x,
    }
