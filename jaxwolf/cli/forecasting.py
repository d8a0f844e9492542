"""What `forecast` does with a table: read the series, back-test, fit, and deliver."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import jaxwolf
from jaxwolf.cli.console import print_json, say, say_all
from jaxwolf.cli.dataset import find_columns
from jaxwolf.cli.options import given
from jaxwolf.cli.predictions import deliver
from jaxwolf.io.table import Table
from jaxwolf.io.times import read_times

PICTURES = ("png", "svg", "pdf")


def read_series(
    table: Table, target: str, time: tuple[str, ...], inputs: tuple[str, ...]
) -> tuple[pd.Series, pd.DataFrame | None]:
    target = table.find(target)
    times = find_columns(table, time)
    others = find_columns(table, inputs)
    if len({target, *times, *others}) < 1 + len(times) + len(others):
        raise ValueError("--target, --time and each --input must be different columns.")
    series = pd.DataFrame({name: table.numbers(name) for name in [target, *others]})
    series.index = _read_index(table, times)
    say_all(table.notes)
    return series[target], series[others] if others else None


def _read_index(table: Table, names: list[str]) -> pd.Index:
    if not names:
        if dated := [name for name in table.cells if table.kind(name) == "date"]:
            raise ValueError(
                f"{table.source} has dates in {dated[0]!r}. Name their column with --time."
            )
        # An empty row is a missing step, so rows count by their place in the file.
        return pd.Index(table.row_numbers - table.row_numbers[0] + 1, np.int64, name="step")
    times = read_times(table, names)
    if times.dtype.kind == "f":
        if (times % 1).any():
            raise ValueError(
                f"--time needs dates or whole numbers, and {names[0]!r} holds fractions."
            )
        times = times.astype(np.int64)
    return pd.Index(times, name=names[0] if len(names) == 1 else "time")


def run(
    y: pd.Series,
    X: pd.DataFrame | None,
    *,
    out: Path | None,
    plot: Path | None,
    save: Path | None,
    interval: float,
    backtest: bool,
    seed: int,
    as_json: bool,
    **settings: Any,
) -> None:
    if plot and plot.suffix[1:].lower() not in PICTURES:
        raise ValueError(f"--plot must end in one of {', '.join(PICTURES)}; got {plot.name}.")
    model = jaxwolf.WolfForecaster(**given(settings), random_state=seed).fit(y, X)
    say(
        f"Fitted to {len(model.series_):,} steps, {model.n_missing_:,} of them missing: window "
        f"{model.window_}, season {model.season_}, {model.model_.solver_} solver."
    )
    bounds = pd.DataFrame(model.predict_interval(coverage=interval))
    result = pd.DataFrame(model.predict()).set_axis(["prediction"], axis=1)
    result[["lower", "upper"]] = bounds.to_numpy()
    if not isinstance(result.index, pd.DatetimeIndex):
        step = (y.index.max() - y.index.min()) // (len(model.series_) - 1)
        result.index = y.index.max() + step * (1 + result.index)
    name = str(y.index.name)
    result.index.name = name + " (input)" * (name in result.columns)
    scores = _backtest(model, y, X, interval) if backtest else {}
    if save:
        jaxwolf.save(model, save)
        say(f"Saved the model to {save}.")
    if plot:
        _draw(y, result, plot)
    if out or not as_json:
        deliver(result.reset_index(), out)
    if as_json:
        params = {"window": model.window_, "season": model.season_, "C": model.C_}
        steps = {"time": result.index.astype(str).tolist(), **result.to_dict("list")}
        summary = {"n_rows": len(y), "task": "forecast", "params": params, "forecast": steps}
        print_json(summary | {"test": scores.pop("jaxwolf", None), "baselines": scores})


def _backtest(model: Any, y: pd.Series, X: Any, coverage: float) -> dict[str, Any]:
    try:
        found = model.backtest(y, X, coverage=coverage)
    except ValueError as error:  # the whole series was long enough, and four fifths are not
        say(f"No back-test, which fits on the first 80% of the rows. {error}")
        return {}
    say(f"Back-test of {len(found.truth):,} forecasts on the last 20%:")
    say(found.scores.to_string(float_format="{:.4g}".format, na_rep=""))
    return {name: row.dropna().to_dict() for name, row in found.scores.iterrows()}


def _draw(y: pd.Series, result: pd.DataFrame, path: Path) -> None:
    from matplotlib.figure import Figure

    from jaxwolf import plots
    from jaxwolf.drawing import save_figure

    figure = Figure(figsize=(9, 4), layout="constrained")
    plots.forecast(y, result["prediction"], result[["lower", "upper"]], ax=figure.subplots())
    save_figure(figure, path)
    say(f"Drew the forecast in {path}.")
