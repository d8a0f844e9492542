"""`jaxwolf forecast`."""

from pathlib import Path
from typing import Any

import click

from jaxwolf.cli import options
from jaxwolf.cli.options import COUNT, columns_option


@click.command("forecast")
@click.argument("data", type=options.INPUT)
@click.option("--target", required=True, metavar="COL", help="The series to forecast.")
@columns_option("--time", "Dates or step numbers. May repeat, as for a date and an hour.")
@click.option("--horizon", required=True, type=COUNT, metavar="H", help="Steps to forecast.")
@columns_option("--input", "Another observed series that may help. May repeat.")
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
    reading: Any,
    **rest: Any,
) -> None:
    """Forecast the next values of a series, with intervals.

    The result is CSV with the time and the columns `prediction`, `lower` and `upper`. A rolling
    back-test against the naive forecasts goes to standard error.
    """
    from jaxwolf.cli.forecasting import read_series, run
    from jaxwolf.io.output import check_outputs
    from jaxwolf.io.reader import read_table

    check_outputs([rest["out"], rest["plot"], rest["save"]], [data])
    run(*read_series(read_table(data, reading), target, time, input), **rest)
