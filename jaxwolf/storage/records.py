"""From estimators to the records of the schema, and back."""

import numpy as np
from msgspec.structs import astuple
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from jaxwolf.estimators.base import LSSVM
from jaxwolf.estimators.classifiers import LSSVC, WolfClassifier
from jaxwolf.estimators.regressors import LSSVR, WolfRegressor
from jaxwolf.estimators.wolf import WolfLSSVM
from jaxwolf.fitting.choose import TuningRecord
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

ESTIMATORS = {kind.__name__: kind for kind in (LSSVR, LSSVC, WolfRegressor, WolfClassifier)}


def options_record(model: BaseEstimator) -> dict[str, Value]:
    check_is_fitted(model)
    options = model.get_params(deep=False) | {"device": device_names(model.device)}
    return {name: to_value(value, name) for name, value in options.items()}


def estimator_record(estimator: LSSVM) -> schema.Estimator:
    if type(estimator) not in ESTIMATORS.values():
        raise ValueError(
            f"save takes a jaxwolf LS-SVM or forecaster; got {type(estimator).__name__}."
        )
    options = options_record(estimator)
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
        hunt=schema.Hunt(*estimator.hunt_[: len(schema.Hunt.__struct_fields__)]),
        n_evals=estimator.n_evals_,
        n_failed=estimator.n_failed_,
        bounds=estimator.bounds_,
        on_edge=estimator.on_edge_,  # type: ignore[arg-type]
    )


def estimator_of(record: schema.Estimator, kernel: UserKernel) -> LSSVM:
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
