"""`jaxwolf predict`."""

from pathlib import Path
from typing import Any

import click

from jaxwolf.cli import options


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
@options.reading_options
def predict_command(model: Path, data: Path, out: Path | None, reading: Any, **extras: Any) -> None:
    """Predict each row of a table with a saved model.

    Columns are matched by name. The result is CSV with a `prediction` column, one row for each
    row of DATA that is not empty, in the same order.
    """
    from jaxwolf.cli.predictions import deliver, open_saved, predict_table
    from jaxwolf.io.output import check_outputs
    from jaxwolf.io.reader import read_table
    from jaxwolf.storage.model_file import read_model

    check_outputs([out], [model, data])
    if (saved := read_model(model, open_saved)) is None:
        raise ValueError(
            "This model is a WolfForecaster, which does not predict rows of a table. Use it from "
            "Python, with jaxwolf.load."
        )
    table = read_table(data, saved.encoding.reading(reading) if saved.encoding else reading)
    deliver(predict_table(saved, table, **extras), out)
