"""What `study` does: build the problems and the contenders, run them, and print the tables."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import cast

import click
import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.pipeline import make_pipeline

from jaxwolf.cli import options
from jaxwolf.cli.console import print_json, say, say_all
from jaxwolf.cli.dataset import Roles, prepare
from jaxwolf.cli.rivals import RIVALS, Encode, rival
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
BUDGET = ("n_wolves", "n_iter", "max_evals", "patience", "polish", "widen")
TITLES = {"markdown": "## {}\n\n", "latex": "% {}\n", "csv": ""}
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
    optimizers: Sequence[str],
    models: Sequence[str],
    problems: Mapping[str, OneProblem],
    settings: Options,
) -> dict[str, Contender]:
    names = _split(optimizers) or ([] if models else USUAL_OPTIMIZERS)
    contenders: dict[str, Contender] = {name: name for name in names}
    tables = [each for each in problems.values() if isinstance(each, Tuning)]
    if models and not tables:
        raise ValueError("--models needs a table to fit them on.")
    for name in _split(models):
        check_choice("--models", name, ["tuned", *RIVALS])
        contenders[name] = _model(name, min(tables, key=lambda each: np.size(each.y)), settings)
    return contenders


def _model(name: str, table: Tuning, settings: Options) -> BaseEstimator:
    if name == "tuned":
        budget = options.given({option: settings[option] for option in BUDGET})
        return clone(table.estimator).set_params(**budget)
    model = rival(name, np.asarray(table.y), is_classifier(table.estimator))
    return model if name == "untuned" else make_pipeline(Encode(), model)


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
    if baseline is not None:
        check_choice("--baseline", baseline, contenders)
    has_only_models = not any(isinstance(each, str) for each in contenders.values())
    if has_only_models and "tuned" in contenders:  # which has taken them
        settings = {name: value for name, value in settings.items() if name not in BUDGET}
    if out:
        out.mkdir(parents=True, exist_ok=True)
        inputs = [Path(given) for given in arguments if not is_problem_name(given)]
        check_outputs([out / f"{name}.csv" for name in TABLES], inputs)
    checkpoint = out and out / "checkpoint.jsonl"
    found = study(problems, contenders, checkpoint=checkpoint, **settings)  # type: ignore[arg-type]

    tables = found.tables(baseline, as_text=style not in (None, "csv"))
    if out:
        found.write(out, baseline)
        say(f"Wrote the runs, tables and plots to {out}.")
    if style is None:
        print_json({name: table.to_dict("records") for name, table in tables.items()})
        return
    names = ["metrics", "compare", "ranks"] if has_only_models else [*tables]
    shown = names[:1] if style == "csv" else [name for name in names if len(tables[name])]
    texts = (TITLES[style].format(name) + found.table(tables[name], style) for name in shown)
    click.echo("\n\n".join(texts).rstrip())


def _split(listed: Sequence[str]) -> list[str]:
    return [name.strip() for names in listed for name in names.split(",")]


def _tuning(path: Path, reading: ReadOptions, given: Options, model: Options) -> Tuning:
    roles = Roles(**given, shuffle=True)  # type: ignore[arg-type]
    if not roles.target:
        raise ValueError(f"{path} is a table, so give the column to predict with --target.")
    dataset = prepare(read_table(path, reading), roles)
    say_all(dataset.notes)
    estimator = WolfRegressor() if dataset.task == "regression" else WolfClassifier()
    _, y, groups = dataset.whole
    # Each split learns its own encoding. Labels that look like numbers must stay labels there.
    labels = [name for name, column in dataset.features.items() if column.dtype.kind not in "fM"]
    X = dataset.features.astype(dict.fromkeys(labels, "category"))
    own = dict(model)
    metric = cast(str | None, own.pop("metric", None))
    estimator.set_params(**own)
    return Tuning(estimator, X, y, groups=groups, test_size=roles.test_size, metric=metric)
