"""The steps of a forecaster's fit: scale, known inputs, linear part, kernel part, intervals."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sklearn.base import clone

from jaxwolf.estimators.regressors import WolfRegressor
from jaxwolf.forecasting.bands import Conditions, conditions, fit_bands
from jaxwolf.forecasting.cycles import Seasons
from jaxwolf.forecasting.effects import fit_effects
from jaxwolf.forecasting.history import History, Panel, filled, following, longest
from jaxwolf.forecasting.kernel_fit import Validation, solve_kernel, tune_kernel
from jaxwolf.forecasting.linear import LinearPart
from jaxwolf.forecasting.linear_fit import fit_linear, plan_memory
from jaxwolf.forecasting.model import Model, View
from jaxwolf.forecasting.scales import Scale
from jaxwolf.forecasting.steady import steady_periods, steady_values
from jaxwolf.forecasting.task import plan_task
from jaxwolf.runtime.blas import one_blas_thread

LOG_MARGIN = 0.005  # of the error, by which a logarithmic scale must win
LEVEL_SEASONS, LEVEL_HORIZONS, LEVEL_STEPS = 4, 4, 28  # the slow drift is a mean over the longest
MOST_CALIBRATED = 5000  # origins of one series


class Plan(NamedTuple):
    """A user's options, checked."""

    horizon: int
    seasons: Seasons
    lengths: tuple[int, int] | None  # of the window, if the user limits it
    n_splits: int
    seed: int
    regressor: WolfRegressor  # holds the options of the search and of the machine


class Record(NamedTuple):
    """How the fit went."""

    cv_error: float
    history: np.ndarray
    n_evals: int
    n_missing: int


def fit_model(panel: Panel, plan: Plan, tuned: Model | None = None) -> tuple[Model, Record]:
    """With `tuned`, its settings are kept, and only the solves and the intervals are made again."""
    model = _with_new_scales(tuned, panel) if tuned else _choose_scale(panel, plan)
    views = _remove_effects(model, panel, plan)
    rests = [view.rest for view in views]
    if model.effects and not tuned:
        model.linear, _ = _fit_linear([rest.y for rest in rests], plan)

    validation = None
    history, n_evals = np.empty(0), 0
    kernel = model.kernel
    lengths = (kernel.windows.length,) * 2 if kernel else plan.lengths
    task = plan_task(rests, model.linear, model.season, lengths, plan.seasons.cycles, plan.n_splits)
    if task and kernel:
        model.kernel, validation = solve_kernel(task, kernel.regressor, kernel.windows)
    elif task and not tuned:
        regressor, windows, history, n_evals = tune_kernel(task, plan.regressor, plan.seed)
        model.kernel, validation = solve_kernel(task, regressor, windows)

    observed = [view.observed.y for view in views]
    model.steady_periods = steady_periods(observed, plan.seasons.periods)
    model.stops_at_zero = min(map(np.nanmin, observed)) == 0
    cv_error = _calibrate(model, views, validation if model.kernel and model.kernel.share else None)
    n_missing = sum(int(np.isnan(y).sum()) for y in observed)
    return model, Record(cv_error, cv_error * history, n_evals, n_missing)


def _choose_scale(panel: Panel, plan: Plan) -> Model:
    """A positive series may be easier in logarithms, as when its seasons grow with its level."""
    if longest(panel).known is not None:
        # Known inputs may explain most of the series, so the linear part waits for them.
        scales = {label: Scale.learn(each.y, False) for label, each in panel.items()}
        return Model(plan.seasons.season, scales, LinearPart.random_walk(plan.horizon))
    is_positive = all(np.nanmin(history.y) > 0 for history in panel.values())
    models, errors = [], []
    for is_logarithmic in (False, True) if is_positive else (False,):
        scales = {label: Scale.learn(each.y, is_logarithmic) for label, each in panel.items()}
        pairs = [(scales[label], each.y) for label, each in panel.items()]
        scaled = [_scaled(each, scales[label]).y for label, each in panel.items()]
        linear, log_error = _fit_linear(scaled, plan)
        stretches = [scale.log_stretch(y) for scale, y in pairs]
        log_error += np.average(stretches, weights=[len(y) for _, y in pairs])
        models.append(Model(plan.seasons.season, scales, linear))
        errors.append(log_error + LOG_MARGIN * is_logarithmic)
    return models[int(np.argmin(errors))]


def _scaled(history: History, scale: Scale) -> History:
    return View.of(history, scale, np.zeros(len(history))).rest


def _with_new_scales(tuned: Model, panel: Panel) -> Model:
    scales = {label: tuned.scale_of(label, history.y) for label, history in panel.items()}
    return replace(tuned, scales=scales)


def _fit_linear(series: Sequence[np.ndarray], plan: Plan) -> tuple[LinearPart, float]:
    season, periods, _ = plan.seasons
    memory = plan_memory(periods, plan.horizon, max(map(len, series)))
    if plan.lengths:
        memory = min(memory, plan.lengths[1] - 1)
    with one_blas_thread:  # threads cost more than they gain on these small matrices
        return fit_linear([filled(y, season) for y in series], periods, plan.horizon, memory)


def _remove_effects(model: Model, panel: Panel, plan: Plan) -> list[View]:
    """Learn the model's effects. The rest is left by models that had not seen it, as it will be
    in use."""
    held_out = [np.zeros(len(history)) for history in panel.values()]
    if longest(panel).known is not None:
        steps = max(LEVEL_SEASONS * model.season, LEVEL_HORIZONS * plan.horizon, LEVEL_STEPS)
        regressor = clone(plan.regressor).set_params(kernel="auto")
        cycles = plan.seasons.cycles
        if model.effects:
            regressor, cycles = model.effects.regressor, model.effects.cycles
        scaled = [_scaled(history, model.scales[label]) for label, history in panel.items()]
        model.effects, held_out = fit_effects(scaled, cycles, steps, regressor)
    return [
        View.of(history, model.scales[label], effects)
        for (label, history), effects in zip(panel.items(), held_out, strict=True)
    ]


def _calibrate(model: Model, views: list[View], validation: Validation | None) -> float:
    """Learn the model's intervals from its forecasts of the past, and return their RMSE."""
    errors, given, misses = [], [], []
    for number, view in enumerate(views):
        y = filled(view.rest.y, model.season)
        if validation:
            origins = validation.steps[validation.series == number]
            forecasts = validation.forecasts[validation.series == number]
        else:
            origins = np.arange(min(model.season + 1, len(y) // 3), len(y) - 1)[-MOST_CALIBRATED:]
            origins = origins[~np.isnan(view.rest.y[origins])]
            forecasts = model.linear.forecasts(y, origins)
        if not len(origins):
            continue
        steady = steady_values(view.observed.y, origins, model.horizon, model.steady_periods)
        truth = following(view.rest.y, origins, model.horizon)
        errors.append(np.where(np.isnan(steady), truth - forecasts, np.nan))
        given.append(conditions(model.linear, y, origins, model.season))
        observed = following(view.observed.y, origins, model.horizon)
        misses.append(observed - model.in_users_units(view, origins, forecasts))
    joined = Conditions.joined(given)
    model.bands = fit_bands(np.concatenate(errors), joined, sum(len(view.rest) for view in views))
    return float(np.sqrt(np.nanmean(np.concatenate(misses) ** 2)))
