"""What `fit` and `demo` do with a dataset: tune, test, show, refit, save."""

from collections.abc import Iterator
from pathlib import Path
from time import perf_counter

import click
import numpy as np
from sklearn.base import BaseEstimator, is_classifier
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.model_selection import TimeSeriesSplit

import jaxwolf
from jaxwolf.cli.console import command_line, print_json, say, say_all
from jaxwolf.cli.dataset import Dataset
from jaxwolf.cli.rivals import rival
from jaxwolf.estimators.base import LSSVM
from jaxwolf.estimators.tables import Encoded
from jaxwolf.io.output import claimed
from jaxwolf.report.findings import Answers, Findings, as_text

SHARED_WITH_UNTUNED = ("solver", "device", "memory", "class_weight")
Settings = dict[str, object]


def run(
    dataset: Dataset,
    settings: Settings,
    out: Path | Iterator[Path] | None,
    report: Path | None,
    as_json: bool,
) -> None:
    """`out` is the model's name, or names of which it takes the first that is still free."""
    say_all(dataset.notes)
    findings = _tune_and_test(dataset, settings, with_boosting=bool(report) or as_json)
    if not as_json:
        _print_findings(findings)
    saved = _save(dataset, findings, out) if out else None
    if report:
        from jaxwolf.report.page import write_report

        write_report(findings, report, command_line(), dataset.roles.seed)
        say(f"Wrote the report to {report}.")
    if as_json:
        print_json(_summary(dataset, findings) | {"model": str(saved) if saved else None})


def _models(dataset: Dataset, settings: Settings) -> dict[str, BaseEstimator]:
    is_regression = dataset.task == "regression"
    if not is_regression and "robust" in settings:
        raise ValueError("--robust is for regression, and the target holds classes.")
    if is_regression and "class_weight" in settings:
        raise ValueError("--class-weight is for classes, and the target holds quantities.")
    tuned = jaxwolf.WolfRegressor() if is_regression else jaxwolf.WolfClassifier()
    tuned.set_params(**settings, random_state=dataset.roles.seed)
    if dataset.roles.is_ordered:
        tuned.set_params(cv=TimeSeriesSplit(tuned.cv))
    untuned = jaxwolf.LSSVR() if is_regression else jaxwolf.LSSVC()
    untuned.set_params(**{name: settings[name] for name in SHARED_WITH_UNTUNED if name in settings})
    trivial = DummyRegressor() if is_regression else DummyClassifier()
    return {"tuned": tuned, "untuned": untuned, "trivial": trivial}


def _tune_and_test(dataset: Dataset, settings: Settings, with_boosting: bool) -> Findings:
    train = Encoded(dataset.encoding(dataset.encoder), dataset.train.X)
    test = train._replace(features=dataset.test.X)
    _, y, groups = dataset.train
    models = _models(dataset, settings)
    tuned = models.pop("tuned")
    say(f"Tuning on {len(y):,} rows and {train.features.shape[1]:,} features ...")
    started = perf_counter()
    tuned.fit(train, y, groups=groups)
    say(f"Tuned in {perf_counter() - started:.1f} s, with {tuned.n_evals_} evaluations.")
    if with_boosting:
        models = {"boosting": rival("boosting", y, dataset.task != "regression")} | models
    answers = {"tuned": _answers(tuned, test)}
    for name, model in models.items():
        seen, new = (train, test) if isinstance(model, LSSVM) else (train.features, test.features)
        answers[name] = _answers(model.fit(seen, y), new)
    return Findings(
        source=dataset.table.source,
        task=dataset.task,
        targets=dataset.targets,
        model=tuned,
        train=train,
        y_train=y,
        groups=groups,
        test=test,
        y_test=dataset.test.y,
        answers=answers,
        notes=dataset.notes,
    )


def _answers(model: BaseEstimator, X: Encoded | np.ndarray) -> Answers:
    return Answers(model.predict(X), model.predict_proba(X) if is_classifier(model) else None)


def _print_findings(findings: Findings) -> None:
    chosen = ", ".join(f"{name} {value}" for name, value in findings.describe_model().items())
    click.echo(f"Model: {chosen}")
    for target in findings.targets:
        click.echo(f"\n{target!r} on {len(findings.y_test):,} held-out rows:")
        click.echo(as_text(findings.score_table(target)))
    click.echo()


def _save(dataset: Dataset, findings: Findings, out: Path | Iterator[Path]) -> Path:
    X, y, groups = dataset.whole
    model: LSSVM = findings.model
    if dataset.whole is not dataset.train:
        model = findings.model._refit(
            Encoded(dataset.encoding(dataset.whole_encoder), X), y, groups
        )
    with claimed(out) as path:
        jaxwolf.save(model, path)
    say(f"Saved the model, fitted on all {len(y):,} rows ({model.solver_}), to {path}.")
    return path


def _summary(dataset: Dataset, findings: Findings) -> dict[str, object]:
    model = findings.model
    return {
        "n_rows": len(dataset.whole.y),
        "n_train": len(dataset.train.y),
        "n_test": len(dataset.test.y),
        "task": dataset.task,
        "targets": dataset.targets,
        "features": model.encoded_names_,
        "params": {"kernel": model.kernel_, "scale": model.scale_, **model.params_},
        "metric": model.metric_,
        "solver": model.solver_,
        "cv_error": model.cv_error_,
        "test": findings.scores("tuned"),
        "test_standard_errors": findings.standard_errors("tuned"),
        "test_per_target": {target: findings.scores("tuned", target) for target in dataset.targets},
        "recall": findings.recalls,
        "baselines": {name: findings.scores(name) for name in findings.answers if name != "tuned"},
        "seed": dataset.roles.seed,
        "notes": dataset.notes,
    }
