"""`study`: every optimiser on every problem, over the same seeds."""

import os
import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import numpy as np

from jaxwolf import __version__
from jaxwolf.optimize.base import Optimizer
from jaxwolf.optimize.catalogue import find_optimizer
from jaxwolf.optimize.engine.driver import plan_hunt
from jaxwolf.options import check_choice, check_count, polish_method
from jaxwolf.runtime.progress import Monitor
from jaxwolf.studies.journal import Journal, fingerprint
from jaxwolf.studies.problems import Problem, Run, by_name, named_problems
from jaxwolf.studies.results import Study, collect


class Cell(NamedTuple):
    """One optimiser on one problem."""

    problem: str
    optimizer: str
    width: int
    settings: dict[str, Any]

    @property
    def code(self) -> str:
        settings = self.settings | {"optimizer": self.optimizer}
        return fingerprint(__version__, self.problem, settings)


def study(
    problems: Any,
    optimizers: Any,
    *,
    n_seeds: int = 30,
    seed: int = 0,
    n_wolves: int | None = None,
    n_iter: int | None = None,
    max_evals: int | None = None,
    equal: str = "evaluations",
    polish: bool | str = False,
    patience: int | None = None,
    widen: bool = False,
    checkpoint: str | os.PathLike[str] | None = None,
    seeds_per_batch: int = 30,
    device: Any = None,
    verbose: bool | None = None,
) -> Study:
    """Run each optimiser on each problem once per seed, with the seeds batched.

    Parameters
    ----------
    problems : a problem, a list of them, or a dict that names them
        A problem is a test function or its name, `(fun, bounds)`, `(estimator, X, y)`, or with
        more options a `jaxwolf.studies.Function` or `Tuning`.
    optimizers : a name or `Optimizer`, a list of them, or a dict that names them
    n_seeds, seed : int
        The seeds are `seed`, `seed + 1` and so on. Each fixes a run's key, split and folds.
    n_wolves, n_iter : int, optional
        By default 30 and 500 for a function, and an estimator's own.
    max_evals : int, optional
        Every run's budget. By default `n_wolves * n_iter`.
    equal : "evaluations" or "iterations"
        With "iterations" every run has `n_iter` generations, whatever they cost.
    polish, patience, widen
        Off unless given here, whatever an estimator says, since they hide the optimisers'
        differences. Without `polish`, an estimator's "auto" kernel is RBF with a shared width.
    checkpoint : path, optional
        Finished runs are added to this file, and those found there are not run again.
    seeds_per_batch : int
        The runs made at once, which is the most that an interruption can lose.
    device, verbose
        As in `minimize`.

    Returns
    -------
    Study
    """
    check_count("n_seeds", n_seeds)
    check_count("seed", seed, least=0)
    check_count("seeds_per_batch", seeds_per_batch)
    check_choice("equal", equal, ["evaluations", "iterations"])
    polish_method(polish)
    if equal == "iterations" and max_evals is not None:
        raise ValueError('equal="iterations" needs n_iter as its budget, not max_evals.')
    problems = named_problems(problems)
    optimizers = by_name("optimizers", optimizers, _is_one_optimizer, _optimizer_name)
    budget = {"n_wolves": n_wolves, "n_iter": n_iter, "max_evals": max_evals}
    extras = {"polish": polish, "patience": patience, "widen": widen}
    cells = [
        _plan(name, problem, label, optimizer, budget, extras, equal)
        for name, problem in problems.items()
        for label, optimizer in optimizers.items()
    ]
    journal, seeds = Journal(checkpoint), range(seed, seed + n_seeds)
    signatures = _signatures(cells, problems, journal) if checkpoint else {}
    machine = {} if device is None else {"device": device}

    entries = []
    with Monitor(verbose=verbose).bar("study", len(cells) * n_seeds) as bar:
        for cell in cells:
            problem = problems[cell.problem]
            code = cell.code
            missing = [each for each in seeds if (code, each) not in journal.entries]
            bar.update(n_seeds - len(missing))
            for first in range(0, len(missing), seeds_per_batch):
                batch = missing[first : first + seeds_per_batch]
                job = partial(problem.run, batch, cell.width, cell.settings | machine)
                journal.add(_entries(code, signatures.get(code), batch, *_timed(job)))
                bar.update(len(batch))
            names = {"problem": cell.problem, "optimizer": cell.optimizer}
            entries += [names | journal.entries[code, each] for each in seeds]
    return collect(entries, problems)


def _is_one_optimizer(given: Any) -> bool:
    return isinstance(given, Optimizer) or not isinstance(given, list | tuple)


def _optimizer_name(given: Any) -> str:
    return given if isinstance(given, str) else "custom"


def _plan(
    name: str,
    problem: Problem,
    label: str,
    optimizer: Any,
    budget: dict[str, Any],
    extras: dict[str, Any],
    equal: str,
) -> Cell:
    """Settles the budget and checks it, so that no mistake waits behind hours of runs."""
    asked = {option: value for option, value in budget.items() if value is not None}
    own = problem.defaults | ({"max_evals": None} if "n_iter" in asked else {})
    settings: dict[str, Any] = {"max_evals": None} | own | asked
    for option in "n_wolves", "n_iter":
        check_count(option, settings[option])
    if equal == "iterations":
        settings["max_evals"] = None
    elif settings["max_evals"] is None:
        settings["max_evals"] = settings["n_wolves"] * settings["n_iter"]
    box = np.zeros((2, problem.n_dims), np.float32)
    hunt = plan_hunt(find_optimizer(optimizer), *box, patience=extras["patience"], **settings)
    return Cell(name, label, hunt.width, settings | extras | {"optimizer": optimizer})


def _signatures(
    cells: list[Cell], problems: dict[str, Problem], journal: Journal
) -> dict[str, str]:
    """For each cell, a digest of its code and data. The checkpoint must agree with it."""
    identities = {name: problem.identity() for name, problem in problems.items()}
    signatures = {}
    for cell in cells:
        signature = fingerprint(identities[cell.problem], cell.settings["optimizer"])
        if journal.signatures(cell.code) - {signature}:
            raise ValueError(
                f"{journal.path} has runs of {cell.optimizer!r} on {cell.problem!r}, and one of "
                "the two has changed since. Give it a new name, or use another checkpoint."
            )
        signatures[cell.code] = signature
    return signatures


def _timed(job: Callable[[], list[Run]]) -> tuple[list[Run], float]:
    """The seconds leave out tracing and compiling, which only the first to run would pay."""
    spans = []

    def listen(event: str, start_time: float, end_time: float, **_: Any) -> None:
        if event.startswith("/jax/core/compile/"):
            spans.append((start_time, end_time))

    jax.monitoring.register_event_time_span_listener(listen)
    try:
        started, runs = time.perf_counter(), job()
        seconds = time.perf_counter() - started
    finally:
        jax.monitoring.unregister_event_time_span_listener(listen)
    reached = 0.0
    for start, end in sorted(spans):  # they nest
        seconds -= max(0.0, end - max(start, reached))
        reached = max(reached, end)
    return runs, max(seconds, 0.0)


def _entries(
    code: str, signature: str | None, seeds: list[int], runs: list[Run], seconds: float
) -> list[dict[str, Any]]:
    return [
        {
            "cell": code,
            "signature": signature,
            "seed": seed,
            "seconds": seconds / len(runs),
            **run._asdict(),
        }
        for seed, run in zip(seeds, runs, strict=True)
    ]
