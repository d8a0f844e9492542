"""What `study` does: build the problems and the contenders, run them, and print the tables."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import click
import numpy as np
from sklearn.base import is_classifier

from jaxwolf.cli.console import print_json, say, say_all
from jaxwolf.cli.dataset import Roles, prepare
from jaxwolf.cli.rivals import RIVALS, rival
from jaxwolf.estimators.classifiers import WolfClassifier
from jaxwolf.estimators.regressors import WolfRegressor
from jaxwolf.io.cells import ReadOptions
from jaxwolf.io.output import check_outputs
from jaxwolf.io.reader import read_table
from jaxwolf.optimize.suites.names import NAMES, by_problem_name, is_problem_name
from jaxwolf.options import check_choice
from jaxwolf.studies.problems import Contender, OneProblem
from jaxwolf.studies.results import TABLES
from jaxwolf.studies.runner import study
from jaxwolf.studies.tuning import Tuning

USUAL_OPTIMIZERS = ["gwo", "igwo", "pso", "random"]
Options = Mapping[str, object]


def build_problems(
    arguments: Sequence[str],
    function: Options,
    roles: Options,
    model: Options,
    reading: ReadOptions,
) -> dict[str, OneProblem]:
    built: dict[str, OneProblem] = {}
    for given in arguments:
        path = Path(given)
        if is_problem_name(given):
            found = by_problem_name(given, *function.values())  # type: ignore[arg-type]
            built |= {each.name: each for each in found}
        elif path.is_file():
            built[given if path.name in built else path.name] = _tuning(path, reading, roles, model)
        else:
            raise ValueError(f"{given!r} is neither a file nor one of {', '.join(NAMES)}.")
    return built


def build_contenders(
    optimizers: Sequence[str], models: Sequence[str], problems: Mapping[str, OneProblem]
) -> dict[str, Contender]:
    names = _split(optimizers) or ([] if models else USUAL_OPTIMIZERS)
    contenders: dict[str, Contender] = {name: name for name in names}
    tables = [each for each in problems.values() if isinstance(each, Tuning)]
    if models and not tables:
        raise ValueError("--models needs a table to fit them on.")
    for name in _split(models):
        check_choice("--models", name, ["tuned", *RIVALS])
        table = min(tables, key=lambda each: np.size(each.y))
        tuned = table.estimator
        y = np.asarray(table.y)
        contenders[name] = tuned if name == "tuned" else rival(name, y, is_classifier(tuned))
    return contenders


def run(
    problems: Mapping[str, OneProblem],
    contenders: Mapping[str, Contender],
    settings: Options,
    baseline: str | None,
    out: Path | None,
    arguments: Sequence[str],
    style: str | None,
) -> None:
    """Without a `style`, the tables are printed as JSON."""
    check_choice("--baseline", baseline, [None, *contenders])
    if out:
        out.mkdir(parents=True, exist_ok=True)
        inputs = [Path(given) for given in arguments if not is_problem_name(given)]
        check_outputs([out / f"{name}.csv" for name in TABLES], inputs)
    checkpoint = out and out / "checkpoint.jsonl"
    found = study(problems, contenders, checkpoint=checkpoint, **settings)  # type: ignore[arg-type]

    tables = found.tables(baseline)
    if out:
        found.write(out, baseline)
        say(f"Wrote the runs, tables and plots to {out}.")
    if style is None:
        print_json({name: table.to_dict("records") for name, table in tables.items()})
        return
    shown = [tables["summary"]] if style == "csv" else [t for t in tables.values() if len(t)]
    click.echo("\n\n".join(found.table(table, style) for table in shown).rstrip())


def _split(listed: Sequence[str]) -> list[str]:
    return [name.strip() for names in listed for name in names.split(",")]


def _tuning(path: Path, reading: ReadOptions, given: Options, model: Options) -> Tuning:
    roles = Roles(**given, shuffle=True)  # type: ignore[arg-type]
    if not roles.target:
        raise ValueError(f"{path} is a table, so give the column to predict with --target.")
    dataset = prepare(read_table(path, reading), roles)
    say_all(dataset.notes)
    estimator = WolfRegressor() if dataset.task == "regression" else WolfClassifier()
    X, y, groups = dataset.whole
    return Tuning(estimator.set_params(**model), X, y, groups=groups, test_size=roles.test_size)
