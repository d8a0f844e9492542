"""`study`: every optimiser or model on every problem, over the same seeds."""

import os
import threading
import time
from collections.abc import Callable, Mapping, Sequence

import jax

from jaxwolf.options import check_choice, check_count, polish_method
from jaxwolf.runtime.devices import DeviceOption
from jaxwolf.runtime.machine import find_machine
from jaxwolf.runtime.progress import Monitor
from jaxwolf.studies.cells import Cell, Rules, check_rules_apply, plan_cell
from jaxwolf.studies.collect import collect
from jaxwolf.studies.journal import Entry, Journal, fingerprint
from jaxwolf.studies.problems import Contender, OneProblem, named_contenders, named_problems
from jaxwolf.studies.results import Study
from jaxwolf.studies.run import Resources, Run


def study(
    problems: OneProblem | Sequence[OneProblem] | Mapping[str, OneProblem],
    optimizers: Contender | Sequence[Contender] | Mapping[str, Contender],
    *,
    n_seeds: int = 30,
    seed: int = 0,
    n_wolves: int | Mapping[str, int] | None = None,
    n_iter: int | None = None,
    max_evals: int | None = None,
    equal: str = "evaluations",
    polish: bool | str = False,
    patience: int | None = None,
    widen: bool = False,
    checkpoint: str | os.PathLike[str] | None = None,
    seeds_per_batch: int = 30,
    n_jobs: int | None = None,
    device: DeviceOption = None,
    verbose: bool | None = None,
) -> Study:
    """Run each optimiser or model on each problem once per seed, with the seeds batched.

    Parameters
    ----------
    problems : a problem, a list of them, or a dict that names them
        A problem is a test function, its name or a suite's, `(fun, bounds)`, `(estimator, X, y)`
        or `(X, y)`. `jaxwolf.studies.Function` and `Tuning` have more options.
    optimizers : a name, `Optimizer` or estimator, a list of them, or a dict that names them
        An estimator is fitted as it is given, on the same splits as the others.
    n_seeds, seed : int
        The seeds are `seed`, `seed + 1` and so on. Each fixes a run's key, split and folds.
    n_wolves : int, or dict by optimiser's name, optional
        By default the estimator's own. For a function it is the optimiser's own, or else 30.
    n_iter : int, optional
        By default 500 for a function, and an estimator's own.
    max_evals : int, optional
        Every run's budget. By default `n_iter` generations of one common pack size.
    equal : {"evaluations", "iterations"}
        With "iterations" every run has `n_iter` generations, whatever they cost.
    polish, patience, widen
        For the optimisers. They are off unless given here, since they hide the optimisers'
        differences. Without `polish`, an estimator's "auto" kernel is RBF with a shared width.
    checkpoint : path, optional
        Finished runs are added to this file, and those found there are not run again.
    seeds_per_batch : int
        The runs made at once. An interruption loses only the batches that are under way.
    n_jobs : int, optional
        joblib's workers, for plain Python objectives and other libraries' models.
    device, verbose
        As in `minimize`.

    Returns
    -------
    Study

    Examples
    --------
    >>> found = study("spring", ["gwo", "random"], n_seeds=8, n_iter=100)
    >>> found.compare()["outcome"].tolist()
    ['worse']
    """
    check_count("n_seeds", n_seeds)
    check_count("seed", seed, least=0)
    check_count("seeds_per_batch", seeds_per_batch)
    check_choice("equal", equal, ["evaluations", "iterations"])
    polish_method(polish)
    if equal == "iterations" and max_evals is not None:
        raise ValueError('equal="iterations" needs n_iter as its budget, not max_evals.')
    contenders = named_contenders(optimizers)
    for label in n_wolves if isinstance(n_wolves, Mapping) else ():
        check_choice("A name in n_wolves", label, contenders)
    named = named_problems(problems, contenders)
    rules = Rules(n_wolves, n_iter, max_evals, equal, polish, patience, widen)
    check_rules_apply(rules, contenders.values())
    cells = [
        plan_cell(name, problem, label, contender, rules)
        for name, problem in named.items()
        for label, contender in contenders.items()
    ]
    journal = Journal(checkpoint)
    signatures = _signatures(cells, journal) if checkpoint else {}
    seeds = range(seed, seed + n_seeds)
    batches = []
    for cell in cells:
        missing = [each for each in seeds if (cell.code, each) not in journal.entries]
        starts = range(0, len(missing), seeds_per_batch)
        batches += [(cell, missing[start : start + seeds_per_batch]) for start in starts]

    def run_batch(batch: tuple[Cell, list[int]]) -> None:
        cell, own_seeds = batch
        runs, seconds = _timed(lambda: cell.run(own_seeds, Resources(device, n_jobs)))
        filed = cell.code, signatures.get(cell.code)
        pairs = zip(own_seeds, runs, strict=True)
        journal.add([Entry(*filed, each, seconds / len(runs), run) for each, run in pairs])
        bar.update(len(runs))

    with Monitor(verbose=verbose).bar("study", len(cells) * n_seeds) as bar:
        bar.update(len(cells) * n_seeds - sum(len(own) for _, own in batches))
        find_machine(device).map(run_batch, [each for each in batches if each[0].may_share_cores])
        for batch in batches:
            if not batch[0].may_share_cores:
                run_batch(batch)
    return collect([(cell, journal.of(cell.code, seeds)) for cell in cells])


def _signatures(cells: list[Cell], journal: Journal) -> dict[str, str]:
    """For each cell, a digest of its code and data. The checkpoint must agree with it."""
    problems = {cell.problem_name: cell.problem for cell in cells}
    identities = {name: problem.identity() for name, problem in problems.items()}
    signatures = {}
    for cell in cells:
        signature = fingerprint(identities[cell.problem_name], cell.identity())
        if journal.signatures(cell.code) - {signature}:
            raise ValueError(
                f"{journal.path} has runs of {cell.label!r} on {cell.problem_name!r}, and one of "
                "the two has changed since. Give it a new name, or use another checkpoint (on "
                "the command line, another --out)."
            )
        signatures[cell.code] = signature
    return signatures


def _timed(job: Callable[[], list[Run]]) -> tuple[list[Run], float]:
    """The seconds leave out tracing and compiling, which only the first to run would pay."""
    spans = []
    own_thread = threading.current_thread()

    def listen(event: str, start_time: float, end_time: float, **_: object) -> None:
        # A fit compiles on threads of its own. Beside a batch on a thread, they are other batches.
        is_own = own_thread in (threading.current_thread(), threading.main_thread())
        if is_own and event.startswith("/jax/core/compile/"):
            spans.append((start_time, end_time))

    jax.monitoring.register_event_time_span_listener(listen)
    try:
        started = time.perf_counter()
        runs = job()
        seconds = time.perf_counter() - started
    finally:
        jax.monitoring.unregister_event_time_span_listener(listen)
    reached = 0.0
    for start, end in sorted(spans):  # they nest
        seconds -= max(0.0, end - max(start, reached))
        reached = max(reached, end)
    return runs, max(seconds, 0.0)
