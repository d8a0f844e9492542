"""`jaxwolf fit`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from jaxwolf.cli import options
from jaxwolf.cli.options import COUNT, columns_option

if TYPE_CHECKING:
    from jaxwolf.io.cells import ReadOptions


@click.command("fit")
@click.argument("data", type=options.INPUT)
@columns_option("--target", "What to predict: a name, or a place (-1 is last). May repeat.", True)
@click.option(
    "--out",
    type=options.OUTPUT,
    callback=options.not_a_table,
    metavar="MODEL",
    help="The model file (DATA.wolf).",
)
@options.report_option
@options.seed_option
@options.json_option
@click.option(
    "--task",
    type=click.Choice(["regression", "classification"]),
    help="Recognised from the target unless given.",
)
@columns_option("--drop", "A column not to use. May repeat.")
@columns_option("--keep", "Use this column, though it looks like an id.")
@columns_option("--categorical", "Read this column as labels, not as numbers.")
@click.option("--group", metavar="COL", help="Rows with one value stay on one side of each split.")
@columns_option("--time", "Sort by it and test on the last rows. May repeat, as for date and hour.")
@click.option("--in-order", is_flag=True, help="Like --time, with the rows' order as the time.")
@click.option("--shuffle", is_flag=True, help="Split at random, even if the errors run in time.")
@click.option("--test", type=options.INPUT, help="Test on this file, and train on all of DATA.")
@click.option(
    "--test-size", type=options.SHARE, default=0.2, metavar="SHARE", help="Held out (0.2)."
)
@click.option("--folds", "cv", type=click.IntRange(2), metavar="N", help="Folds for tuning (5).")
@click.option("--scoring", metavar="NAME", help="The score to tune, such as mae or f1_macro.")
@click.option("--kernel", metavar="NAME", help="Such as rbf, laplace or matern32 (auto).")
@click.option("--bandwidth", metavar="NAME", help="shared, per_feature or full (auto).")
@click.option("--robust", is_flag=True, help="Resist outliers in a regression's target.")
@click.option(
    "--class-weight", type=click.Choice(["balanced"]), help="Give rare classes as much weight."
)
@click.option("--optimizer", metavar="NAME", help="Such as gwo or igwo.")
@click.option("--wolves", "n_wolves", type=COUNT, metavar="N", help="The size of the pack.")
@click.option("--generations", "n_iter", type=COUNT, metavar="N", help="The hunt's length.")
@click.option(
    "--time-limit",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help="Stop tuning after this long.",
)
@click.option("--solver", metavar="NAME", help="exact, local or nystrom (auto).")
@click.option("--device", metavar="NAME", help="cpu, gpu, gpu:1 or all.")
@click.option("--memory", metavar="SIZE", help="A budget such as 2GB.")
@options.reading_options
def fit_command(
    data: Path,
    out: Path | None,
    report: Path | None,
    test: Path | None,
    as_json: bool,
    reading: "ReadOptions",
    **settings: object,
) -> None:
    """Tune a model on a table, test it, and save it.

    DATA is CSV, TSV or space-separated text (gzipped or not), Excel or Parquet. A fifth of the
    rows is held out for the metrics. The saved model is then refitted on all rows.
    """
    from jaxwolf.cli.dataset import Roles, prepare
    from jaxwolf.io.output import check_outputs, model_names
    from jaxwolf.io.reader import read_table

    check_outputs([out or next(model_names(data)), report], [data, test])
    roles = Roles(**options.taken(settings, Roles._fields))
    dataset = prepare(read_table(data, reading), roles, read_table(test, reading) if test else None)

    from jaxwolf.cli.workflow import run  # after the reading, so that a mistake is named at once

    run(dataset, options.given(settings), out or model_names(data), report, as_json)
