"""Reads formats 1 and 2, which held the attributes of objects, as records of the present schema.

A value that JSON lacks was an object with one key, which named its kind. Format 1 differs only in
having no `Clip`, and no `missing` and `decimal_commas` in a `TableModel`.
"""

from collections.abc import Callable
from types import SimpleNamespace

import numpy as np

from jaxwolf.storage import schema
from jaxwolf.storage.values import SPLITTERS, KernelFunction, Value, splitter_class, to_value

ReadArray = Callable[[int], np.ndarray]
STEPS = {
    "Affine": schema.Affine,
    "SoftTails": schema.SoftTails,
    "Unskew": schema.Unskew,
    "Clip": schema.Clip,
}


class Old(SimpleNamespace):
    """The attributes of an object, and in `class_` the name of its class."""


def migrate(model: object, read_array: ReadArray) -> schema.Estimator | schema.Forecaster:
    old = _decode(model, read_array)
    if not isinstance(old, Old):
        raise ValueError("The document holds no model.")
    if old.class_ == "WolfForecaster":
        return _forecaster(old)
    if old.class_ != "TableModel":
        return _estimator(old)
    table = schema.Table(
        encoding={name: schema.Column(**plan) for name, plan in old.encoder.plans.items()},
        targets=old.targets,
        columns=old.columns,
        missing=getattr(old, "missing", ()),
        decimal_commas=getattr(old, "decimal_commas", False),
    )
    return _estimator(old.estimator, table)


def _options(old: Old) -> dict[str, Value]:
    """As in scikit-learn, what was fitted ends in an underscore."""
    options = {name: value for name, value in vars(old).items() if not name.endswith("_")}
    if options.get("kernel") == "auto" and options["scale"] == "standard" and options["polish"]:
        options["scale"] = "auto"  # the race of scalings has a name of its own now
    return {name: to_value(value, name) for name, value in options.items()}


def _estimator(old: Old, table: schema.Table | None = None) -> schema.Estimator:
    function = schema.Function(
        kernel=to_value(old.kernel_),
        kernel_params=old.kernel_params_,
        C=old.C_,
        sigma=np.asarray(old.sigma_, float),
        scale=old.scale_,
        scaling=[STEPS[vars(step).pop("class_")](**vars(step)) for step in old.scaling_.steps],
        solver=old.solver_,
        support=old.support_vectors_,
        coef=old.dual_coef_.reshape(len(old.support_vectors_), -1),
        bias=np.atleast_1d(old.intercept_),
    )
    tuning = None
    if hasattr(old, "hunt_"):
        counts = old.n_evals_, old.n_failed_
        tuning = schema.Tuning(old.cv_error_, old.hunt_, *counts, old.bounds_, old.on_edge_)
    has_names = hasattr(old, "feature_names_in_")
    return schema.Estimator(
        kind=old.class_,
        options=_options(old),
        function=function,
        is_flat=old.dual_coef_.ndim == 1,
        calibration=_calibration(old.calibration_),
        optimism=old.calibration_.optimism,
        feature_names=old.feature_names_in_.tolist() if has_names else None,
        classes=to_value(getattr(old, "classes_", None)),
        tuning=tuning,
        table=table,
    )


def _calibration(old: Old) -> schema.HeldOut | schema.NoHeldOut | schema.Unvalidated:
    if old.held_out:
        return schema.HeldOut(old.held_out.truth, old.held_out.predicted, old.held_out.w)
    if old.obstacle:
        return schema.NoHeldOut(old.obstacle)
    return schema.Unvalidated(old.Y, old.w, old.trust, old.splits)


def _forecaster(old: Old) -> schema.Forecaster:
    """It had only a kernel part, which predicted changes from the last value."""
    series = old.series_
    timeline = time_name = None
    if given := series.timeline:
        timeline = schema.Timeline(np.asarray(given.last), given.step, given.zone)
        time_name = to_value(given.name)
    inputs = [to_value(name) for name in series.inputs]
    del old.windows_.class_
    regressor = _estimator(old.model_)
    horizon = len(regressor.function.bias)
    return schema.Forecaster(
        options=_options(old),
        series=[schema.Series(series.values, timeline, to_value(series.name), time_name, inputs)],
        horizon=horizon,
        season=old.season_,
        autocovariance=np.eye(1, horizon)[0],
        kernel=schema.KernelPart(regressor, schema.Windows(**vars(old.windows_))),
        cv_error=old.cv_error_,
        history=old.history_,
        n_evals=old.n_evals_,
        n_missing=int(np.isnan(series.values[:, 0]).sum()),
    )


def _decode(node: object, read_array: ReadArray) -> object:
    def each(items: list[object]) -> list[object]:
        return [_decode(item, read_array) for item in items]

    def fields(state: dict[str, object]) -> dict[str, object]:
        return dict(zip(state, each([*state.values()]), strict=True))

    match node:
        case list():
            return each(node)
        case {"float": str(text)}:
            return float(text)
        case {"array": int(number)}:
            return read_array(number)[()]
        case {"objects": list(items)}:
            return np.array(each(items), dtype=object)
        case {"tuple": list(items)}:
            return tuple(each(items))
        case {"dict": list(pairs)}:
            return dict(map(each, pairs))  # type: ignore[arg-type]
        case {"result": dict(state)}:
            return schema.Hunt(**fields(state))  # type: ignore[arg-type]
        case {"random": list(state)}:
            random = np.random.RandomState()
            random.set_state(tuple(each(state)))  # type: ignore[arg-type]
            return random
        case {"class": str(name)}:
            return splitter_class(name)
        case {"kernel": str(name)}:
            return KernelFunction(name)
        case {"object": [str(name), dict(state)]} if name in SPLITTERS:
            splitter: object = object.__new__(splitter_class(name))
            vars(splitter).update(fields(state))
            return splitter
        case {"object": [str(name), dict(state)]}:
            return Old(class_=name, **fields(state))
        case dict():
            raise ValueError(f"Unknown kind of value: {[*node]}.")
    return node
