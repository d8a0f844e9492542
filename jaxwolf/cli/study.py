"""`jaxwolf study`."""

from pathlib import Path
from typing import Any

import click

from jaxwolf.cli import options
from jaxwolf.cli.console import print_json, say, say_all
from jaxwolf.cli.options import COUNT, columns_option

FOR_TABLES = ("target", "task", "drop", "keep", "categorical", "group", "test_size")
FOR_ESTIMATORS = ("cv", "scoring", "kernel")


@click.command("study")
@click.argument("problems", nargs=-1, required=True)
@click.option(
    "--optimizers",
    "--optimizer",
    "-o",
    multiple=True,
    default=["gwo,igwo,pso,random"],
    metavar="NAMES",
    help="Separated by commas (gwo,igwo,pso,random).",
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
    help="Of the tables printed; csv prints the summary alone (markdown).",
)
@options.json_option
@click.option("--device", metavar="NAME", help="cpu, gpu, gpu:1 or all.")
@click.option("--dims", type=COUNT, default=30, metavar="N", help="Of a test function (30).")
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
@click.option("--kernel", metavar="NAME", help="Such as laplace (rbf).")
@options.reading_options
def study_command(
    problems: tuple[str, ...],
    optimizers: tuple[str, ...],
    baseline: str | None,
    out: Path | None,
    style: str,
    as_json: bool,
    reading: Any,
    **settings: Any,
) -> None:
    """Compare optimisers over many seeds.

    Each of PROBLEMS is a test function, such as sphere or rastrigin, or a table on which to tune
    a model for --target over repeated splits.
    """
    from jaxwolf.optimize.functions import FUNCTIONS, landscape
    from jaxwolf.options import check_choice
    from jaxwolf.studies.runner import study

    names = [name.strip() for listed in optimizers for name in listed.split(",")]
    check_choice("--baseline", baseline, [None, *names])
    n_dims, shift, rotate = (settings.pop(name) for name in ("dims", "shift", "rotate"))
    roles, model = ({name: settings.pop(name) for name in g} for g in (FOR_TABLES, FOR_ESTIMATORS))
    built = {}
    for given in problems:
        if given in FUNCTIONS:
            built[given] = landscape(given, n_dims, shift=shift, rotate=rotate)
        elif Path(given).is_file():
            name = given if Path(given).name in built else Path(given).name
            built[name] = _tuning(Path(given), reading, roles, model)
        else:
            raise ValueError(f"{given!r} is neither a file nor one of {', '.join(FUNCTIONS)}.")
    if out:
        out.mkdir(parents=True, exist_ok=True)
        inputs = [Path(given) for given in problems if given not in FUNCTIONS]
        _check_folder(out, inputs)
    found = study(built, names, checkpoint=out and out / "checkpoint.jsonl", **settings)

    tables = found.tables(baseline)
    if out:
        found.write(out, baseline)
        say(f"Wrote the runs, tables and plots to {out}.")
    if as_json:
        print_json({name: table.to_dict("records") for name, table in tables.items()})
        return
    shown = [tables["summary"]] if style == "csv" else [t for t in tables.values() if len(t)]
    click.echo("\n\n".join(found.table(table, style) for table in shown).rstrip())


def _check_folder(out: Path, inputs: list[Path]) -> None:
    from jaxwolf.io.output import check_outputs

    check_outputs([out / f"{name}.csv" for name in ("runs", "summary", "compare", "ranks")], inputs)


def _tuning(path: Path, reading: Any, roles: dict[str, Any], model: dict[str, Any]) -> Any:
    import jaxwolf
    from jaxwolf.cli.dataset import Roles, prepare
    from jaxwolf.io.reader import read_table
    from jaxwolf.studies.problems import Tuning

    if not roles["target"]:
        raise ValueError(f"{path} is a table, so give the column to predict with --target.")
    dataset = prepare(read_table(path, reading), Roles(**roles, shuffle=True))
    say_all(dataset.notes)
    kind = jaxwolf.WolfRegressor if dataset.task == "regression" else jaxwolf.WolfClassifier
    X, y, groups = dataset.whole
    return Tuning(kind(**options.given(model)), X, y, groups=groups, test_size=roles["test_size"])
