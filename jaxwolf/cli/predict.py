"""`jaxwolf predict`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from jaxwolf.cli import options

if TYPE_CHECKING:
    from jaxwolf.io.cells import ReadOptions


@click.command("predict")
@click.argument("model", type=options.INPUT)
@click.argument("data", type=options.INPUT)
@options.csv_option
@click.option(
    "--interval",
    type=options.SHARE,
    metavar="SHARE",
    help="Add lower and upper limits that cover this share, such as 0.9.",
)
@click.option("--probabilities", is_flag=True, help="Add the probability of each class.")
@click.option("--with-input", is_flag=True, help="Copy the columns of DATA into the output.")
@click.option(
    "--refit",
    type=options.OUTPUT,
    callback=options.not_a_table,
    metavar="MODEL",
    help="Let a forecaster learn from the new rows first, and save it here.",
)
@options.reading_options
def predict_command(
    model: Path,
    data: Path,
    out: Path | None,
    interval: float | None,
    probabilities: bool,
    with_input: bool,
    refit: Path | None,
    reading: "ReadOptions",
) -> None:
    """Predict each row of a table with a saved model, or continue a saved forecast.

    Columns are matched by name. The result is CSV with a `prediction` column, one row for each
    row of DATA that is not empty, in the same order. For a forecaster, DATA holds the rows that
    have come since, and the result is the next forecast.
    """
    from jaxwolf.cli.predictions import deliver, open_saved, predict_table
    from jaxwolf.io.output import check_outputs
    from jaxwolf.io.reader import read_table
    from jaxwolf.storage.model_file import read_model

    check_outputs([out], [model, data])
    check_outputs([out, refit], [data])  # a refit keeps all that was stored, so it may replace it
    if (saved := read_model(model, open_saved)) is None:
        from jaxwolf.cli.forecasting import continue_forecast

        if probabilities or with_input:
            raise ValueError("--probabilities and --with-input are not for a forecaster.")
        deliver(continue_forecast(model, data, reading, interval, refit), out)
        return
    if refit:
        raise ValueError("--refit is for a forecaster. For this model, run `jaxwolf fit` again.")
    table = read_table(data, saved.encoding.reading(reading) if saved.encoding else reading)
    deliver(predict_table(saved, table, interval, probabilities, with_input), out)
