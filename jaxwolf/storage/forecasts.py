"""From forecasters to the records of the schema, and back."""

from collections.abc import Hashable
from typing import cast

import numpy as np
import pandas as pd
from msgspec.structs import asdict, astuple

from jaxwolf.estimators.regressors import LSSVR
from jaxwolf.forecasting.bands import Bands
from jaxwolf.forecasting.closures import OpenTimes
from jaxwolf.forecasting.effects import Effects
from jaxwolf.forecasting.fit import Record
from jaxwolf.forecasting.forecaster import Source, WolfForecaster
from jaxwolf.forecasting.history import History
from jaxwolf.forecasting.linear import LinearPart
from jaxwolf.forecasting.model import KernelPart, Model
from jaxwolf.forecasting.scales import Scale
from jaxwolf.forecasting.timeline import Timeline
from jaxwolf.forecasting.windows import Windows
from jaxwolf.storage import schema
from jaxwolf.storage.fitted import conventions_of, conventions_record, noise_of, noise_record
from jaxwolf.storage.records import estimator_of, estimator_record, options_record
from jaxwolf.storage.values import Value, from_value, to_value


def forecaster_record(forecaster: WolfForecaster) -> schema.Forecaster:
    options = options_record(forecaster)
    model = forecaster._model
    panel = forecaster._panel
    record = schema.Forecaster(
        options=options,
        series=[_series_record(label, panel[label], model.scales[label]) for label in panel],
        horizon=model.horizon,
        season=model.season,
        autocovariance=model.linear.autocovariance,
        kernel=_kernel_record(model.kernel) if model.kernel else None,
        cv_error=forecaster.cv_error_,
        history=forecaster.history_,
        n_evals=forecaster.n_evals_,
        n_missing=forecaster.n_missing_,
        bands=_bands_record(model.bands) if model.bands else None,
        steady_periods=model.steady_periods,
        stops_at_zero=model.stops_at_zero,
        series_name=to_value(forecaster._series_name, "name"),
    )
    if effects := model.effects:
        regressor = estimator_record(effects.regressor)
        record.effects = schema.Effects(regressor, effects.cycles)  # type: ignore[arg-type]
    if source := forecaster._source:
        record.source = schema.Source(source.time, conventions_record(source.conventions))
    return record


def forecaster_of(record: schema.Forecaster) -> WolfForecaster:
    options = {name: from_value(value) for name, value in record.options.items()}
    forecaster = WolfForecaster(**options)  # type: ignore[arg-type]
    series = {_name(each.label): each for each in record.series}
    model = Model(
        season=record.season,
        scales={label: Scale(own.centre, own.unit, own.log_floor) for label, own in series.items()},
        linear=LinearPart(record.autocovariance, record.horizon),
        steady_periods=record.steady_periods,
        stops_at_zero=record.stops_at_zero,
    )
    if kernel := record.kernel:
        windows = Windows(**asdict(kernel.windows))
        model.kernel = KernelPart(_regressor(kernel.regressor), windows, kernel.share)
    if effects := record.effects:
        model.effects = Effects(_regressor(effects.regressor), [*effects.cycles])
    if bands := record.bands:
        model.bands = Bands(noise_of(bands.noise) if bands.noise else None, *astuple(bands)[1:])
    if source := record.source:
        forecaster._source = Source(source.time, conventions_of(source.conventions))
    panel = {label: _history(each) for label, each in series.items()}
    outcome = Record(record.cv_error, record.history, record.n_evals, record.n_missing)
    forecaster._keep(model, outcome, panel, _name(record.series_name))
    return forecaster


def _regressor(record: schema.Estimator) -> LSSVR:
    return cast(LSSVR, estimator_of(record, None))


def _name(value: Value) -> Hashable:
    return cast(Hashable, from_value(value))


def _kernel_record(kernel: KernelPart) -> schema.KernelPart:
    windows = schema.Windows(**vars(kernel.windows))
    return schema.KernelPart(estimator_record(kernel.regressor), windows, kernel.share)


def _bands_record(bands: Bands) -> schema.Bands:
    noise = noise_record(bands.noise) if bands.noise else None
    return schema.Bands(noise, bands.errors, bands.weight)


def _series_record(label: Hashable, history: History, scale: Scale) -> schema.Series:
    record = schema.Series(
        values=history.values,
        timeline=None,
        name=to_value(history.name, "name"),
        time_name=to_value(history.time_name, "name"),
        inputs=[to_value(name, "inputs") for name in history.inputs],
        first_number=history.first_number,
        stride=history.stride,
        label=to_value(label, "the labels of the series"),
        centre=scale.centre,
        unit=scale.unit,
        log_floor=scale.floor,
    )
    if own := history.timeline:
        open_times = schema.OpenTimes(*own.open_times) if own.open_times else None
        record.timeline = schema.Timeline(
            np.asarray(own.last), own.step, own.zone, own.day, open_times
        )
    if history.known is not None:
        record.known = [_known_record(name, column) for name, column in history.known.items()]
    return record


def _history(record: schema.Series) -> History:
    history = History(
        values=record.values,
        timeline=None,
        first_number=record.first_number,
        stride=record.stride,
        name=_name(record.name),
        time_name=_name(record.time_name),
        inputs=[_name(name) for name in record.inputs],
    )
    if own := record.timeline:
        open_times = OpenTimes(*astuple(own.open_times)) if own.open_times else None
        last = cast(np.datetime64, own.last[()])
        history.timeline = Timeline(last, own.step, own.zone, own.day, open_times)
    if record.known:
        history.known = pd.DataFrame({_name(each.name): _known(each) for each in record.known})
    return history


def _known_record(name: Hashable, column: pd.Series) -> schema.Known:
    if column.dtype.kind == "f":
        return schema.Known(to_value(name, "known"), column.to_numpy())
    places, labels = column.factorize()
    return schema.Known(to_value(name, "known"), np.where(places < 0, np.nan, places), [*labels])


def _known(record: schema.Known) -> pd.Series:
    values = pd.Series(record.values)
    if record.labels is None:
        return values
    return values.map(dict(enumerate(record.labels))).astype(object)
