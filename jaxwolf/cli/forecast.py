"""`jaxwolf forecast`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from jaxwolf.cli import options
from jaxwolf.cli.options import COUNT, columns_option

if TYPE_CHECKING:
    from jaxwolf.io.cells import ReadOptions


@click.command("forecast")
@click.argument("data", type=options.INPUT)
@click.option("--target", required=True, metavar="COL", help="The series to forecast.")
@columns_option("--time", "Dates or step numbers. May repeat, as for a date and an hour.")
@click.option("--horizon", required=True, type=COUNT, metavar="H", help="Steps to forecast.")
@columns_option("--input", "Another observed series that may help. May repeat.")
@columns_option("--known", "An input known in advance. The last rows give it without a target.")
@click.option("--group", metavar="COL", help="Names the series, if there are many.")
@options.csv_option
@click.option(
    "--interval", type=options.SHARE, default=0.9, metavar="SHARE", help="To cover (0.9)."
)
@click.option("--backtest/--no-backtest", default=True, help="First test on the last 20% (yes).")
@click.option("--plot", type=options.OUTPUT, metavar="FILE.png", help="Draw the forecast.")
@click.option(
    "--save",
    type=options.OUTPUT,
    callback=options.not_a_table,
    metavar="MODEL",
    help="Keep the model.",
)
@click.option("--window", type=COUNT, metavar="N", help="Past values to use (tuned).")
@click.option("--season", type=COUNT, metavar="N", help="Steps in a season (recognised).")
@click.option("--device", metavar="NAME", help="cpu, gpu or gpu:1.")
@click.option("--memory", metavar="SIZE", help="A budget such as 2GB.")
@options.seed_option
@options.json_option
@options.reading_options
def forecast_command(
    data: Path,
    target: str,
    time: tuple[str, ...],
    input: tuple[str, ...],
    known: tuple[str, ...],
    group: str | None,
    out: Path | None,
    interval: float,
    backtest: bool,
    plot: Path | None,
    save: Path | None,
    seed: int,
    as_json: bool,
    reading: "ReadOptions",
    **settings: object,
) -> None:
    """Forecast the next values of a series, with intervals.

    The result is CSV with the time and the columns `prediction`, `lower` and `upper`. A rolling
    back-test against the naive forecasts goes to standard error.
    """
    from jaxwolf.cli.forecasting import Outputs, run
    from jaxwolf.cli.series import find_roles, read_series
    from jaxwolf.io.output import check_outputs
    from jaxwolf.io.reader import read_table

    check_outputs([out, plot, save], [data])
    table = read_table(data, reading)
    series = read_series(table, find_roles(table, target, time, input, known, group))
    outputs = Outputs(out, plot, save, as_json)
    run(series, options.given(settings) | {"random_state": seed}, interval, backtest, outputs)
