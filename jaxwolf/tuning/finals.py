"""The last stages of a race that began on a part of the rows."""

from collections.abc import Callable, Sequence

import numpy as np

from jaxwolf.lssvm.patches import row_spacing
from jaxwolf.tuning.fitness import error_of
from jaxwolf.tuning.polish import Effort, polish, rescore
from jaxwolf.tuning.problem import Patched, Problem
from jaxwolf.tuning.stages import BRIEF, CONTENDER, free_widths, weigh_rows, with_new_weights
from jaxwolf.tuning.state import Candidate, Tuning

FINAL = Effort(max_evals=18, tol=5e-4)
N_FINALISTS = 2
OUTSIDER = 1.3  # times the best error on a part of the rows, where the order is less certain
ADDITIVE_CONTENDER = 1.2  # times the best error
NARROW = 2  # a width, in distances between neighbouring rows
CLEAR_GAIN = 0.95  # times the error before tuning in patches


def on_all_rows(tuning: Tuning) -> Tuning:
    """If the races ran on a part of the rows, score the field on all, and polish the best two."""
    if tuning.larger_problem is None:
        return tuning.keep(tuning.best)
    tuning = _on(tuning.larger_problem, tuning)
    return _final(_score_field(tuning))


def in_patches(pose: Callable[[Problem, Candidate], Patched], tuning: Tuning) -> Tuning:
    """For a large table, end in patches that are as dense as the whole of it.

    Noisy, smooth data need a global model, whose widths the patches would spoil. So if a global
    trend predicts the patches' test rows as well as they do, the scattered rows go on instead.
    The error that is reported is always the one on the scattered rows, under the user's splits.
    """
    if tuning.machine.monitor.seconds_left <= 0:
        return tuning
    scattered = tuning
    patches, predict_by_trend = pose(scattered.problem, scattered.best)
    tuning = _score_field(tuning._replace(problem=patches, larger_problem=None))
    at_start = tuning.best.error
    narrow = rescore(tuning, _narrowed(tuning))
    tuning = tuning.keep(*tuning.candidates, narrow).after(1, int(narrow.error == np.inf))
    # The widths move far here, so the order at the start says little: hold a semi-final.
    tuning = polish(tuning, _best_of_each_family(tuning.candidates), BRIEF, frees_widths=True)
    best = tuning.best
    objective = patches.fitness(best.kernel, best.scaling).objective
    is_clear = best.error < CLEAR_GAIN * at_start
    if not is_clear and not best.error < error_of(objective, predict_by_trend()):
        return scattered._replace(n_evals=tuning.n_evals, n_failed=tuning.n_failed)

    tuning = _on(scattered.larger_problem or scattered.problem, _final(tuning))
    return tuning.keep(rescore(tuning, tuning.best, will_polish=False))


def _narrowed(tuning: Tuning) -> Candidate:
    """Structure that is finer than the sample looked like noise, and no polish leads to it."""
    best = tuning.best
    relative = tuning.problem.params(best.kernel, best.point).sigma / 10**best.point.log_sigma
    spacing = row_spacing(np.asarray(tuning.problem.tables[best.scaling].X / relative))
    log_C, log_sigma = np.clip(
        [tuning.box.apex[0] + 1, np.log10(NARROW * spacing)], *tuning.box.limits[:2].T
    )
    return best.at(best.point._replace(log_C=log_C, log_sigma=log_sigma))


def _on(problem: Problem, tuning: Tuning) -> Tuning:
    tuning = tuning._replace(problem=problem, larger_problem=None)
    return with_new_weights(weigh_rows(tuning)) if tuning.settings.robust else tuning


def _score_field(tuning: Tuning) -> Tuning:
    """Score the candidates that may still win on a new problem. The kernels raced under one
    scaling, so the best of them enters under the others too."""
    best = tuning.best
    close = [each for each in tuning.candidates if each.error < OUTSIDER * best.error]
    rescaled = [best._replace(scaling=name) for name in tuning.problem.tables]
    field = list({(each.kernel, each.scaling): each for each in rescaled + close}.values())
    if tuning.machine.monitor.seconds_left <= 0:
        field = [best]
    field = tuning.machine.map(lambda each: rescore(tuning, each), field)
    return tuning.keep(*field).after(len(field), sum(each.error == np.inf for each in field))


def _final(tuning: Tuning) -> Tuning:
    finalists = _best_of_each_family(tuning.candidates)[:N_FINALISTS]
    if any(each.point.offsets.any() for each in finalists):
        tuning = polish(tuning, finalists, FINAL, frees_widths=True)
    else:
        tuning = polish(tuning, finalists, BRIEF)
        tuning = free_widths(tuning.keep(tuning.best))
    return tuning.keep(tuning.best)


def _best_of_each_family(field: Sequence[Candidate]) -> list[Candidate]:
    """Best first. Similar kernels keep their order when they are polished, and others may not."""
    ranked = sorted(field, key=lambda each: each.merit)
    families: dict[tuple[bool, str | None], Candidate] = {}
    for each in ranked:
        is_additive = each.kernel == "manhattan"
        # Its best widths change most with the number of rows, so the polish gains most there.
        limit = ADDITIVE_CONTENDER if is_additive else CONTENDER
        if each is ranked[0] or each.error < limit * ranked[0].error:
            families.setdefault((is_additive, each.scaling), each)
    return list(families.values())
