"""What `fit` and `demo` do with a dataset: tune, test, show, refit, save."""

from collections.abc import Iterator
from pathlib import Path
from time import perf_counter
from typing import Any

import click
import numpy as np
import pandas as pd
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.model_selection import TimeSeriesSplit

import jaxwolf
from jaxwolf.cli.console import command_line, print_json, say, say_all
from jaxwolf.cli.dataset import Dataset
from jaxwolf.io.encoder import TableEncoder
from jaxwolf.io.output import claimed
from jaxwolf.io.table_model import Conventions, TableModel
from jaxwolf.report.findings import Findings, as_text

MACHINE = ("solver", "device", "memory")


def run(
    dataset: Dataset,
    settings: dict[str, Any],
    out: Path | Iterator[Path] | None,
    report: Path | None,
    as_json: bool,
) -> None:
    """`out` is the model's name, or names of which it takes the first that is still free."""
    say_all(dataset.notes)
    findings = _tune_and_test(dataset, settings)
    if not as_json:
        _print_findings(findings)
    saved = _save(dataset, findings.model, out) if out else None
    if report:
        from jaxwolf.report.page import write_report

        write_report(findings, report, command_line(), dataset.roles.seed)
        say(f"Wrote the report to {report}.")
    if as_json:
        print_json(_summary(dataset, findings) | {"model": str(saved) if saved else None})


def _models(dataset: Dataset, settings: dict[str, Any]) -> dict[str, Any]:
    if dataset.task == "regression":
        tuned, untuned, trivial = jaxwolf.WolfRegressor, jaxwolf.LSSVR, DummyRegressor
    elif "robust" in settings:
        raise ValueError("--robust is for regression, and the target holds classes.")
    else:
        tuned, untuned, trivial = jaxwolf.WolfClassifier, jaxwolf.LSSVC, DummyClassifier
    model = tuned(**settings, random_state=dataset.roles.seed, verbose=None)
    if dataset.roles.is_ordered:
        model.set_params(cv=TimeSeriesSplit(model.cv))
    machine = {name: settings[name] for name in MACHINE if name in settings}
    return {"tuned": model, "untuned": untuned(**machine), "trivial": trivial()}


def _tune_and_test(dataset: Dataset, settings: dict[str, Any]) -> Findings:
    train, test, models = dataset.train, dataset.test, _models(dataset, settings)
    say(f"Tuning on {len(train.y):,} rows and {train.X.shape[1]:,} features ...")
    started = perf_counter()
    model = models["tuned"].fit(train.X, train.y, groups=train.groups)
    say(f"Tuned in {perf_counter() - started:.1f} s, with {model.n_evals_} evaluations.")
    for baseline in ("untuned", "trivial"):
        models[baseline].fit(train.X, train.y)
    return Findings(
        source=dataset.table.source,
        task=dataset.task,
        targets=dataset.targets,
        feature_names=dataset.encoder.feature_names,
        feature_sources=dataset.encoder.sources,
        model=model,
        X_train=train.X,
        y_train=train.y,
        groups=train.groups,
        X_test=test.X,
        y_test=test.y,
        predictions={name: each.predict(test.X) for name, each in models.items()},
        notes=dataset.notes,
    )


def _print_findings(findings: Findings) -> None:
    chosen = ", ".join(f"{name} {value}" for name, value in findings.describe_model().items())
    click.echo(f"Model: {chosen}")
    for target in findings.targets:
        click.echo(f"\n{target!r} on {len(findings.y_test):,} held-out rows:")
        click.echo(as_text(findings.score_table(target)))
    click.echo()


def _save(dataset: Dataset, tuned: Any, out: Path | Iterator[Path]) -> Path:
    whole = dataset.whole
    estimator = tuned
    if whole is not dataset.train:
        places = {name: place for place, name in enumerate(dataset.encoder.feature_names)}
        known = np.array([places.get(name, -1) for name in dataset.whole_encoder.feature_names])
        sigma = _carried_widths(tuned.sigma_, dataset.encoder, dataset.whole_encoder)
        estimator = tuned._refit(whole.X, whole.y, whole.groups, sigma, known)
    table = dataset.table
    conventions = Conventions.of(table)
    model = TableModel(
        dataset.whole_encoder, estimator, dataset.targets, [*table.cells], conventions
    )
    with claimed(out) as path:
        jaxwolf.save(model, path)
    say(f"Saved the model, fitted on all {len(whole.y):,} rows ({estimator.solver_}), to {path}.")
    return path


def _carried_widths(sigma: Any, tuned: TableEncoder, whole: TableEncoder) -> Any:
    """A feature that only the test rows bring takes its column's median width, or that of all."""
    if not np.ndim(sigma):
        return sigma
    by_column = pd.Series(sigma).groupby(np.array(tuned.sources)).median()
    known = dict(zip(tuned.feature_names, sigma, strict=True))
    features = zip(whole.feature_names, whole.sources, strict=True)
    return np.array([known.get(name, by_column.get(of, np.median(sigma))) for name, of in features])


def _summary(dataset: Dataset, findings: Findings) -> dict[str, Any]:
    model = findings.model
    return {
        "n_rows": len(dataset.whole.y),
        "n_train": len(dataset.train.y),
        "n_test": len(dataset.test.y),
        "task": dataset.task,
        "targets": dataset.targets,
        "features": findings.feature_names,
        "params": {"kernel": findings.kernel, "scale": model.scale_, **model.params_},
        "solver": model.solver_,
        "cv_error": model.cv_error_,
        "test": findings.scores["tuned"],
        "test_per_target": {t: findings.target_scores(t)["tuned"] for t in dataset.targets},
        "baselines": {name: findings.scores[name] for name in ("untuned", "trivial")},
        "seed": dataset.roles.seed,
        "notes": dataset.notes,
    }
