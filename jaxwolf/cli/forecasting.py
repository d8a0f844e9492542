"""What `forecast` does with a series, and `predict` with a saved forecaster."""

import warnings
from collections.abc import Hashable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np
import pandas as pd

from jaxwolf.cli.console import print_json, say
from jaxwolf.cli.predictions import deliver
from jaxwolf.cli.series import Roles, Series, find_roles, read_series
from jaxwolf.forecasting.checks import forecastable
from jaxwolf.forecasting.forecaster import WolfForecaster
from jaxwolf.forecasting.history import History, longest
from jaxwolf.forecasting.panel import read_panel
from jaxwolf.io.cells import ReadOptions
from jaxwolf.io.reader import read_table
from jaxwolf.io.table import Table
from jaxwolf.storage.model_file import load, save

PICTURES = ("png", "svg", "pdf")
MOST_DRAWN = 6  # series
MOST_LISTED = 20


class Outputs(NamedTuple):
    csv: Path | None
    plot: Path | None
    model: Path | None
    as_json: bool


def run(
    series: Series, settings: Mapping[str, object], coverage: float, tests: bool, outputs: Outputs
) -> None:
    if outputs.plot and outputs.plot.suffix[1:].lower() not in PICTURES:
        endings = ", ".join(PICTURES)
        raise ValueError(f"--plot must end in one of {endings}; got {outputs.plot.name}.")
    model = WolfForecaster(horizon=1).set_params(**settings)
    if series.known is not None:  # before the wait for a fit
        with warnings.catch_warnings(action="ignore"):
            forecastable(read_panel(*series[:3]), model.horizon, 1, needs_known=True)
    model.fit(*series[:3])._source = series.source
    _describe(model)
    forecast = model._ahead(model._panel, coverage)
    scores = _backtest(model, series, coverage) if tests else {}
    if outputs.model:
        _save(model, outputs.model)
    if outputs.plot:
        _draw(model, forecast, outputs.plot)
    if outputs.csv or not outputs.as_json:
        deliver(_with_labels(forecast), outputs.csv)
    if outputs.as_json:
        steps = {"time": forecast.index.get_level_values(-1).astype(str).tolist()}
        if forecast.index.nlevels > 1:
            steps["series"] = forecast.index.get_level_values(0).tolist()
        summary = {
            "n_rows": len(series.y),
            "task": "forecast",
            "params": {"window": model.window_, "season": model.season_, "C": model.C_},
            "forecast": steps | forecast.to_dict("list"),
        }
        print_json(summary | {"test": None, "baselines": {}} | scores)


def continue_forecast(
    path: Path, data: Path, reading: ReadOptions, coverage: float | None, refit: Path | None
) -> pd.DataFrame:
    model = cast(WolfForecaster, load(path))
    if source := model._source:
        missing = (*reading.missing, *source.conventions.missing)
        table = source.conventions.apply(read_table(data, replace(reading, missing=missing)))
    else:
        table = read_table(data, reading)
    roles = _saved_roles(model, table)
    y, X, known = _as_in_fit(model, read_series(table, roles), bool(roles.time))
    if refit:
        _describe(model.refit(y, X, known))
        _save(model, refit)
        return _with_labels(model._ahead(model._panel, coverage))
    return _with_labels(model._ahead(model._recent(y, X, known), coverage))


def _saved_roles(model: WolfForecaster, table: Table) -> Roles:
    """The columns that the model had. One from Python may not know all their names."""
    stored = longest(model._panel)
    dated = [name for name in table.cells if table.kind(name) == "date"]
    time = [name for name in table.cells if name == stored.time_name] or dated[:1]
    if model._source:
        time = model._source.time
    group = None if None in model._panel else model._series_name
    known = [] if stored.known is None else [*stored.known]
    names = [*stored.inputs, *known, *([] if None in model._panel else [group])]
    others = [name for name in table.cells if name not in [*time, *names]]
    target = stored.name if stored.name is not None or len(others) > 1 else others[0]
    if not all(isinstance(name, str) for name in [target, *names]):
        raise ValueError(
            "This forecaster was fitted on columns without names, so they cannot be found in "
            f"{table.source}. Fit it on named columns, or use it from Python."
        )
    inputs = [str(name) for name in stored.inputs]
    return find_roles(table, str(target), time, inputs, known, cast(str | None, group))


def _as_in_fit(
    model: WolfForecaster, series: Series, has_times: bool
) -> tuple[pd.Series, pd.DataFrame | None, pd.DataFrame | None]:
    """With the stored series' labels and column names, and their step numbers if the file has no
    times. The file may spell a column's name in another case."""
    y, X, known, _ = series
    fitted = longest(model._panel)
    if X is not None:
        X = X.set_axis([*fitted.inputs], axis="columns")
    if known is not None and fitted.known is not None:
        known = known.set_axis([*fitted.known], axis="columns")
    index = y.index
    labels: list[Hashable] = [None] * len(y)
    if index.nlevels > 1:
        by_text = {str(label): label for label in model._panel}
        labels = [by_text.get(text, text) for text in index.get_level_values(0)]
    times = index.get_level_values(-1)
    if not has_times:
        numbers = times.to_numpy().copy()
        for rows in y.groupby(pd.factorize(pd.Series(labels))[0]).indices.values():
            if stored := model._panel.get(labels[rows[0]]):
                numbers[rows] = _step_numbers(stored, numbers[rows], y.to_numpy()[rows])
        times = pd.Index(numbers, name=times.name)
    if index.nlevels > 1:
        times = pd.MultiIndex.from_arrays([labels, times], names=index.names)
    y, X, known = (None if each is None else each.set_axis(times) for each in (y, X, known))
    return y, X, known


def _step_numbers(stored: History, places: np.ndarray, values: np.ndarray) -> np.ndarray:
    """A file holds the new rows, unless it begins as the stored series does."""
    pairs = np.c_[stored.y[: len(values)], values[: len(stored)]]
    is_whole = len(values) >= len(stored) and np.isclose(*pairs.T).mean() > 0.5
    return stored.first_number + stored.stride * (places - 1 + (0 if is_whole else len(stored)))


def _describe(model: WolfForecaster) -> None:
    panel = model._panel
    n_steps = sum(map(len, panel.values()))
    of_many = f" of {len(panel):,} series" * (None not in panel)
    solver = f", {model.model_.solver_} solver" if model.model_ else ""
    say(
        f"Fitted to {n_steps:,} steps{of_many}, {model.n_missing_:,} of them missing: window "
        f"{model.window_}, season {model.season_}{solver}."
    )
    if (timeline := longest(panel).timeline) and timeline.open_times:
        say(f"Times of the {timeline.open_times.cycle} that never have a value count as closed.")


def _with_labels(forecast: pd.DataFrame) -> pd.DataFrame:
    defaults = ["series", "time"][-forecast.index.nlevels :]
    names = [
        str(own or default) for own, default in zip(forecast.index.names, defaults, strict=True)
    ]
    return forecast.rename_axis(
        [name + " (input)" * (name in forecast) for name in names]
    ).reset_index()


def _save(model: WolfForecaster, path: Path) -> None:
    save(model, path)
    say(f"Saved the model to {path}.")


def _backtest(model: WolfForecaster, series: Series, coverage: float) -> dict[str, object]:
    """The scores, as the keys of the JSON object."""
    try:
        found = model.backtest(*series[:3], coverage=coverage)
    except ValueError as error:  # the whole series was long enough, and four fifths are not
        say(f"No back-test, which fits on the first 80% of the rows. {error}")
        return {}
    counted = f"{len(found.truth):,} forecasts"
    say(f"Back-test of {counted} on the last 20%, with {coverage:.0%} intervals:")
    say(_as_text(found.scores))
    if found.truth.index.nlevels == 1:
        return _as_json(found.scores)
    each = found.scores_by_series
    ours = each.xs("jaxwolf", level=1)
    ours["seasonal naive rmse"] = each.xs("seasonal naive", level=1)["rmse"]
    say(_as_text(ours.head(MOST_LISTED)))
    if len(ours) > MOST_LISTED:
        say(f"--json has all {len(ours):,} series.")
    return _as_json(found.scores) | {
        "series": {name: _as_json(each.loc[name]) for name in ours.index}
    }


def _as_text(scores: pd.DataFrame) -> str:
    return scores.to_string(float_format="{:.4g}".format, na_rep="")


def _as_json(scores: pd.DataFrame) -> dict[str, object]:
    rows = {name: row.dropna().to_dict() for name, row in scores.iterrows()}
    return {"test": rows.pop("jaxwolf"), "baselines": rows}


def _draw(model: WolfForecaster, forecast: pd.DataFrame, path: Path) -> None:
    from matplotlib.figure import Figure

    from jaxwolf import plots
    from jaxwolf.drawing import save_figure

    labels = [None] if None in model._panel else forecast.index.unique(0)[:MOST_DRAWN]
    drawn = [*model._screened({label: model._panel[label] for label in labels}).items()]
    figure = Figure(figsize=(9, 1.5 + 2.5 * len(drawn)), layout="constrained")
    for place, (label, history) in enumerate(drawn, 1):
        own = forecast if label is None else forecast.loc[label]
        past = pd.Series(history.y, history.index, name=history.name if label is None else label)
        ax = figure.add_subplot(len(drawn), 1, place)
        plots.forecast(past, own["prediction"], own[["lower", "upper"]], ax=ax)
    save_figure(figure, path)
    which = f" of the first {MOST_DRAWN} series" * (len(model._panel) > MOST_DRAWN)
    say(f"Drew the forecast{which} in {path}.")
