"""From fitted models to the records of the schema, and back."""

from typing import TypeAlias

import msgspec
import numpy as np
from msgspec.structs import asdict, astuple
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from jaxwolf.estimators.base import LSSVM
from jaxwolf.estimators.classifiers import LSSVC, WolfClassifier
from jaxwolf.estimators.regressors import LSSVR, WolfRegressor
from jaxwolf.estimators.wolf import WolfLSSVM
from jaxwolf.fitting import scale
from jaxwolf.fitting.calibrate import Calibration, Evidence, Pending, plain_evidence
from jaxwolf.fitting.choose import TuningRecord
from jaxwolf.fitting.model import Model
from jaxwolf.fitting.prepare import Choice
from jaxwolf.forecasting.forecaster import WolfForecaster
from jaxwolf.forecasting.series import History, Timeline
from jaxwolf.forecasting.windows import Windows
from jaxwolf.io.encoder import TableEncoder
from jaxwolf.io.markers import Markers
from jaxwolf.io.table_model import Conventions, TableModel
from jaxwolf.lssvm.local_solution import Cells, LocalSolution
from jaxwolf.lssvm.solution import Expansion
from jaxwolf.optimize.base import Result
from jaxwolf.runtime.devices import device_names
from jaxwolf.storage import schema
from jaxwolf.storage.values import UserKernel, Value, from_value, to_value
from jaxwolf.uncertainty.distance import Reference
from jaxwolf.uncertainty.held_out import HeldOut
from jaxwolf.uncertainty.intervals import Spread
from jaxwolf.uncertainty.noise import Noise

Savable: TypeAlias = LSSVM | WolfForecaster | TableModel
ESTIMATORS = {kind.__name__: kind for kind in (LSSVR, LSSVC, WolfRegressor, WolfClassifier)}
STEP_RECORDS: dict[type, type[schema.ScalingStep]] = {
    scale.Affine: schema.Affine,
    scale.SoftTails: schema.SoftTails,
    scale.Unskew: schema.Unskew,
    scale.Clip: schema.Clip,
}
STEPS = {record: step for step, record in STEP_RECORDS.items()}


def to_record(model: Savable) -> schema.Estimator | schema.Forecaster:
    if type(model) is WolfForecaster:
        return _forecaster_record(model)
    if isinstance(model, TableModel):
        return msgspec.structs.replace(_estimator_record(model.estimator), table=_table(model))
    if type(model) not in ESTIMATORS.values():
        raise ValueError(f"save takes a jaxwolf LS-SVM or forecaster; got {type(model).__name__}.")
    return _estimator_record(model)


def from_record(record: schema.Estimator | schema.Forecaster, kernel: UserKernel) -> Savable:
    if isinstance(record, schema.Forecaster):
        return _forecaster(record)
    estimator = _estimator(record, kernel)
    if (table := record.table) is None:
        return estimator
    encoder = TableEncoder()
    encoder.plans = {
        name: {key: value for key, value in asdict(column).items() if value is not None}
        for name, column in table.encoding.items()
    }
    markers = {name: Markers(*astuple(each)) for name, each in table.markers.items()}
    conventions = Conventions(
        table.missing, table.decimal_commas, table.real, table.time_format, markers
    )
    return TableModel(encoder, estimator, table.targets, table.columns, conventions)


def _options(model: BaseEstimator) -> dict[str, Value]:
    check_is_fitted(model)
    options = model.get_params(deep=False) | {"device": device_names(model.device)}
    return {name: to_value(value, name) for name, value in options.items()}


def _estimator_record(estimator: LSSVM) -> schema.Estimator:
    options = _options(estimator)
    model = estimator._model
    choice = model.choice
    with estimator._fitted() as (solution, profile):
        evidence = model.calibration.settle(solution.params, profile)
    function = schema.Function(
        kernel=to_value(choice.kernel, "kernel"),
        kernel_params=dict(choice.kernel_params),
        C=choice.C,
        sigma=np.asarray(choice.sigma),
        scale=choice.scale,
        scaling=[STEP_RECORDS[type(step)](*vars(step).values()) for step in model.scaling.steps],
        solver=model.solver,
        support=model.expansion.support,
        coef=model.expansion.coef,
        bias=model.expansion.bias,
        feature_range=model.feature_range,
        target_limits=model.target_limits,
        cells=schema.Cells(*solution.cells) if isinstance(solution, LocalSolution) else None,
    )
    names = getattr(estimator, "feature_names_in_", None)
    return schema.Estimator(
        kind=type(estimator).__name__,  # type: ignore[arg-type]
        options=options,
        function=function,
        is_flat=model.is_flat,
        calibration=_evidence_record(evidence),
        optimism=model.calibration.optimism,
        feature_names=None if names is None else names.tolist(),
        classes=to_value(getattr(estimator, "classes_", None), "classes_"),
        outliers=model.outliers,
        tuning=_tuning_record(estimator) if isinstance(estimator, WolfLSSVM) else None,
    )


def _tuning_record(estimator: WolfLSSVM) -> schema.Tuning:
    return schema.Tuning(
        cv_error=estimator.cv_error_,
        hunt=schema.Hunt(*estimator.hunt_),
        n_evals=estimator.n_evals_,
        n_failed=estimator.n_failed_,
        bounds=estimator.bounds_,
        on_edge=estimator.on_edge_,  # type: ignore[arg-type]
    )


def _table(model: TableModel) -> schema.Table:
    encoding = {name: schema.Column(**plan) for name, plan in model.encoder.plans.items()}
    own = model.conventions
    return schema.Table(
        encoding=encoding,
        targets=model.targets,
        columns=model.columns,
        missing=own.missing,
        decimal_commas=own.decimal_commas,
        real=own.real,
        time_format=own.time_format,
        markers={name: schema.Markers(*each) for name, each in own.markers.items()},
    )


def _estimator(record: schema.Estimator, kernel: UserKernel) -> LSSVM:
    options = {name: from_value(value, kernel) for name, value in record.options.items()}
    estimator = ESTIMATORS[record.kind](**options)
    estimator.n_features_in_ = record.function.support.shape[1]
    if record.feature_names is not None:
        estimator.feature_names_in_ = np.array(record.feature_names, object)
    if record.classes is not None:
        estimator.classes_ = from_value(record.classes)
    if tuning := record.tuning:
        hunt = Result(*astuple(tuning.hunt))
        estimator._keep_record(TuningRecord(*astuple(tuning))._replace(hunt=hunt))
    estimator._keep(_model(record, kernel))
    return estimator


def _model(record: schema.Estimator, kernel: UserKernel) -> Model:
    function = record.function
    choice = Choice(
        kernel=from_value(function.kernel, kernel),  # type: ignore[arg-type]
        kernel_params=function.kernel_params,
        scale=function.scale,
        C=function.C,
        sigma=function.sigma if function.sigma.ndim else float(function.sigma),
        optimism=record.optimism,
    )
    params = choice.params(function.support.shape[1])
    expansion = Expansion(params, function.support, function.coef, function.bias)
    cells = function.cells
    return Model(
        choice=choice,
        solver=function.solver,
        scaling=scale.Scaling([STEPS[type(step)](*astuple(step)) for step in function.scaling]),
        solution=LocalSolution(expansion, Cells(*astuple(cells))) if cells else expansion,
        calibration=Calibration(_evidence(record), record.optimism),
        is_flat=record.is_flat,
        feature_range=function.feature_range,
        target_limits=function.target_limits,
        outliers=record.outliers,
    )


def _evidence_record(evidence: Evidence | str) -> schema.HeldOut | schema.NoHeldOut:
    if isinstance(evidence, str):
        return schema.NoHeldOut(evidence)
    held_out, spread, slopes = evidence
    record = schema.HeldOut(held_out.truth, held_out.predicted, held_out.w, slopes=slopes)
    if spread:
        noises = [schema.Noise(n.features.tolist(), n.knots, n.coef) for n in spread.noises]
        reference = spread.reference
        record.spread = schema.Spread(reference.rows, reference.weights, noises, spread.scales)
    return record


def _evidence(estimator: schema.Estimator) -> Evidence | Pending | str:
    record = estimator.calibration
    has_classes = estimator.classes is not None
    if isinstance(record, schema.NoHeldOut):
        return record.reason
    if isinstance(record, schema.Unvalidated):
        Y, w, factors, splits = astuple(record)
        return Pending(estimator.function.support, Y, w, factors, splits, has_classes, True)
    held_out = HeldOut(record.truth, record.predicted, record.weights)
    if saved := record.spread:
        reference = Reference(saved.reference_rows, saved.reference_weights)
        noises = [Noise(np.array(n.features), n.knots, n.coef) for n in saved.noises]
        return Evidence(held_out, Spread(reference, noises, saved.scales))
    if record.slopes is None:
        return plain_evidence(held_out, has_classes)
    return Evidence(held_out, slopes=record.slopes)


def _forecaster_record(forecaster: WolfForecaster) -> schema.Forecaster:
    options = _options(forecaster)
    series = forecaster.series_
    timeline = None
    if given := series.timeline:
        timeline = schema.Timeline(
            np.asarray(given.last), given.step, given.zone, to_value(given.name, "name"), given.day
        )
    inputs = [to_value(name, "inputs") for name in series.inputs]
    return schema.Forecaster(
        options=options,
        regressor=_estimator_record(forecaster.model_),
        windows=schema.Windows(**vars(forecaster.windows_)),
        series=schema.Series(series.values, timeline, to_value(series.name, "name"), inputs),
        season=forecaster.season_,
        cv_error=forecaster.cv_error_,
        history=forecaster.history_,
        n_evals=forecaster.n_evals_,
    )


def _forecaster(record: schema.Forecaster) -> WolfForecaster:
    series = record.series
    timeline = None
    if saved := series.timeline:
        timeline = Timeline(
            saved.last[()], saved.step, saved.zone, from_value(saved.name), saved.day
        )
    inputs = [from_value(name) for name in series.inputs]
    history = History(series.values, timeline, from_value(series.name), inputs)
    options = {name: from_value(value) for name, value in record.options.items()}
    forecaster = WolfForecaster(**options)  # type: ignore[arg-type]
    regressor = _estimator(record.regressor, None)
    forecaster._keep(regressor, Windows(**asdict(record.windows)), history, record.season)
    forecaster.cv_error_ = record.cv_error
    forecaster.history_ = record.history
    forecaster.n_evals_ = record.n_evals
    return forecaster
