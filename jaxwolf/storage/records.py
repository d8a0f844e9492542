"""From estimators and forecasters to the records of the schema, and back."""

from typing import TypeAlias

import numpy as np
from msgspec.structs import asdict, astuple
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from jaxwolf.estimators.base import LSSVM
from jaxwolf.estimators.classifiers import LSSVC, WolfClassifier
from jaxwolf.estimators.regressors import LSSVR, WolfRegressor
from jaxwolf.estimators.wolf import WolfLSSVM
from jaxwolf.fitting.choose import TuningRecord
from jaxwolf.forecasting.forecaster import WolfForecaster
from jaxwolf.forecasting.series import History, Timeline
from jaxwolf.forecasting.windows import Windows
from jaxwolf.optimize.base import Result
from jaxwolf.runtime.devices import device_names
from jaxwolf.storage import schema
from jaxwolf.storage.fitted import (
    encoding_of,
    evidence_record,
    function_record,
    model_of,
    table_record,
)
from jaxwolf.storage.values import UserKernel, Value, from_value, to_value

Savable: TypeAlias = LSSVM | WolfForecaster
ESTIMATORS = {kind.__name__: kind for kind in (LSSVR, LSSVC, WolfRegressor, WolfClassifier)}


def to_record(model: Savable) -> schema.Estimator | schema.Forecaster:
    if type(model) is WolfForecaster:
        return _forecaster_record(model)
    if type(model) not in ESTIMATORS.values():
        raise ValueError(f"save takes a jaxwolf LS-SVM or forecaster; got {type(model).__name__}.")
    return _estimator_record(model)


def from_record(record: schema.Estimator | schema.Forecaster, kernel: UserKernel) -> Savable:
    return (
        _forecaster(record) if isinstance(record, schema.Forecaster) else _estimator(record, kernel)
    )


def _options(model: BaseEstimator) -> dict[str, Value]:
    check_is_fitted(model)
    options = model.get_params(deep=False) | {"device": device_names(model.device)}
    return {name: to_value(value, name) for name, value in options.items()}


def _estimator_record(estimator: LSSVM) -> schema.Estimator:
    options = _options(estimator)
    model = estimator._model
    with estimator._predictor.on_device() as (solution, profile):
        evidence = model.calibration.settle(solution.params, profile)
    names = getattr(estimator, "feature_names_in_", None)
    return schema.Estimator(
        kind=type(estimator).__name__,  # type: ignore[arg-type]
        options=options,
        function=function_record(model),
        is_flat=model.is_flat,
        calibration=evidence_record(evidence),
        optimism=model.calibration.optimism,
        feature_names=None if names is None else names.tolist(),
        classes=to_value(getattr(estimator, "classes_", None), "classes_"),
        outliers=model.outliers,
        tuning=_tuning_record(estimator) if isinstance(estimator, WolfLSSVM) else None,
        table=table_record(estimator._encoding) if estimator._encoding else None,
    )


def _tuning_record(estimator: WolfLSSVM) -> schema.Tuning:
    return schema.Tuning(
        cv_error=estimator.cv_error_,
        hunt=schema.Hunt(*estimator.hunt_[:-1]),
        n_evals=estimator.n_evals_,
        n_failed=estimator.n_failed_,
        bounds=estimator.bounds_,
        on_edge=estimator.on_edge_,  # type: ignore[arg-type]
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
    estimator._encoding = None
    if record.table:
        estimator._use_encoding(encoding_of(record.table))
    estimator._keep(model_of(record, kernel))
    return estimator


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
