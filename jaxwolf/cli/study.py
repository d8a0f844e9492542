"""`jaxwolf study`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from jaxwolf.cli import options
from jaxwolf.cli.options import COUNT, columns_option

if TYPE_CHECKING:
    from jaxwolf.io.cells import ReadOptions

FOR_FUNCTIONS = ("dims", "shift", "rotate")
FOR_TABLES = ("target", "task", "drop", "keep", "categorical", "group", "test_size")
FOR_ESTIMATORS = ("cv", "scoring", "kernel", "metric")


@click.command("study")
@click.argument("problems", nargs=-1, required=True)
@click.option(
    "--optimizers",
    "--optimizer",
    "-o",
    multiple=True,
    metavar="NAMES",
    help="Separated by commas (gwo,igwo,pso,random).",
)
@click.option(
    "--models",
    multiple=True,
    metavar="NAMES",
    help="Compare models on a table: tuned, untuned, boosting, forest, svm, linear.",
)
@click.option("--seeds", "n_seeds", type=COUNT, default=30, metavar="N", help="Runs of each (30).")
@options.seed_option
@click.option("--wolves", "n_wolves", type=COUNT, metavar="N", help="The size of the pack.")
@click.option("--generations", "n_iter", type=COUNT, metavar="N", help="The hunt's length.")
@click.option("--max-evals", type=COUNT, metavar="N", help="The budget (wolves x generations).")
@click.option(
    "--equal",
    type=click.Choice(["evaluations", "iterations"]),
    default="evaluations",
    help="What every optimiser gets the same number of (evaluations).",
)
@click.option("--polish", is_flag=True, help="Finish each run with L-BFGS.")
@click.option("--patience", type=COUNT, metavar="N", help="Stop after N generations of no gain.")
@click.option("--widen", is_flag=True, help="Let an estimator's box grow.")
@click.option("--baseline", metavar="NAME", help="Test against this optimiser, not every pair.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="Write the runs, tables and plots here. The same command resumes from it.",
)
@click.option(
    "--format",
    "style",
    type=click.Choice(["markdown", "latex", "csv"]),
    default="markdown",
    help="Of the tables printed; csv prints the first alone (markdown).",
)
@options.json_option
@click.option("--jobs", "n_jobs", type=int, metavar="N", help="Processes for other models (1).")
@click.option("--device", metavar="NAME", help="cpu, gpu, gpu:1 or all.")
@click.option("--dims", type=COUNT, metavar="N", help="Of a test function (30; CEC 2022: 10).")
@click.option("--shift", type=float, default=0, metavar="SHARE", help="Move its optimum, 0 to 0.5.")
@click.option("--rotate", is_flag=True, help="Turn it about its optimum.")
@columns_option("--target", "What to predict in a table.")
@click.option("--task", type=click.Choice(["regression", "classification"]), help="As in fit.")
@columns_option("--drop", "A column not to use. May repeat.")
@columns_option("--keep", "Use this column, though it looks like an id.")
@columns_option("--categorical", "Read this column as labels, not as numbers.")
@click.option("--group", metavar="COL", help="Keep each of its values on one side of every split.")
@click.option("--test-size", type=options.SHARE, default=0.2, metavar="SHARE", help="Held out.")
@click.option("--folds", "cv", type=click.IntRange(2), metavar="N", help="For tuning (5).")
@click.option("--scoring", metavar="NAME", help="The score to tune.")
@click.option("--kernel", metavar="NAME", help="Such as laplace (rbf; auto for --models tuned).")
@click.option("--metric", metavar="NAME", help="The held-out score to compare (rmse or accuracy).")
@options.reading_options
def study_command(
    problems: tuple[str, ...],
    optimizers: tuple[str, ...],
    models: tuple[str, ...],
    baseline: str | None,
    out: Path | None,
    style: str,
    as_json: bool,
    reading: "ReadOptions",
    **settings: object,
) -> None:
    """Compare optimisers or models over many seeds.

    Each of PROBLEMS is a test function (sphere, cec2017-f5), a suite (cec2022), a design
    (welded_beam), or a table on which to fit a model for --target over repeated splits.
    """
    from jaxwolf.cli import studying

    function, roles, estimator = (
        options.taken(settings, group) for group in (FOR_FUNCTIONS, FOR_TABLES, FOR_ESTIMATORS)
    )
    built = studying.build_problems(problems, function, roles, options.given(estimator), reading)
    contenders = studying.build_contenders(optimizers, models, built, settings)
    studying.run(built, contenders, settings, baseline, out, problems, None if as_json else style)
