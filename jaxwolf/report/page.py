"""One self-contained HTML page: no scripts, and nothing loaded from elsewhere."""

import io
import platform
import re
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import jinja2
import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure

from jaxwolf import __version__, plots
from jaxwolf.report.effects import draw_effect, find_effects
from jaxwolf.report.findings import Findings, show_score
from jaxwolf.runtime.atomic import atomic_write

COVERAGE = 0.9
MOST_DOTS = 2000
MOST_ROWS = 200
PACKAGES = ("jax", "jaxlib", "optax", "numpy", "scikit-learn", "pandas")
STYLE: dict = {
    "svg.fonttype": "none",
    "text.usetex": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


class Picture(NamedTuple):
    title: str
    caption: str
    draw: Callable[..., object]
    is_wide: bool = False


def write_report(findings: Findings, path: Path, command: str, seed: int) -> None:
    is_regression = findings.task == "regression"
    sections = {
        "The test rows": _regression(findings) if is_regression else _classification(findings),
        "How the columns act": _effects(findings),
        "The model and its tuning": _tuning(findings),
    }
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("jaxwolf.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    versions = {"jaxwolf": __version__, "Python": platform.python_version()}
    page = templates.get_template("page.html").render(
        findings=findings,
        sections={name: [(each, _svg(each)) for each in group] for name, group in sections.items()},
        versions=versions | {name: version(name) for name in PACKAGES},
        machine=f"{platform.system()} {platform.machine()}",
        show_score=show_score,
        show_error=lambda error: f"{error:,.0f}" if error >= 10 else f"{error:#.2g}",
        command=command,
        seed=seed,
    )
    with atomic_write(path) as file:
        file.write(page.encode(errors="replace"))


def _regression(findings: Findings) -> Iterator[Picture]:
    # A handful of rows cannot vouch for a wider interval.
    coverage = COVERAGE if len(findings.y_train) >= 20 else 0.5
    limits = findings.model.predict_interval(findings.test, coverage)
    n_rows = len(limits)
    shown = np.linspace(0, n_rows - 1, min(n_rows, MOST_DOTS)).astype(int)
    thinned = f" {len(shown):,} of the {n_rows:,} rows are shown." * (len(shown) < n_rows)
    for name in findings.targets:
        true, predicted, interval = (
            findings.pick(name, each)
            for each in (findings.y_test, findings.answers["tuned"].predicted, limits)
        )
        dots, first = (true[shown], predicted[shown]), slice(MOST_ROWS)
        covered = np.mean((interval[:, 0] <= true) & (true <= interval[:, 1]))
        yield Picture(
            "Predicted against true",
            f"A perfect model would put every dot on the line.{thinned}",
            partial(plots.predicted_vs_true, *dots, name=name),
        )
        yield Picture(
            "Residuals",
            f"A curve or a funnel here is a pattern that the model misses.{thinned}",
            partial(plots.residuals, *dots, name=name),
        )
        yield Picture(
            "In row order",
            f"The {coverage:.0%} intervals cover {covered:.1%} of the {n_rows:,} test rows."
            + f" The first {MOST_ROWS} are shown." * (n_rows > MOST_ROWS),
            partial(plots.row_order, true[first], predicted[first], interval[first], name=name),
            is_wide=True,
        )


def _classification(findings: Findings) -> Iterator[Picture]:
    model, true = findings.model, findings.y_test
    yield Picture(
        "Confusion matrix",
        "The diagonal counts the rows that were classified correctly.",
        partial(plots.confusion, true, findings.answers["tuned"].predicted),
    )
    yield Picture(
        "ROC",
        "A class against the rest. An AUC of 0.5 is chance, and 1 is perfect.",
        partial(plots.roc, true, model.predict_proba(findings.test), model.classes_),
    )


def _effects(findings: Findings) -> Iterator[Picture]:
    yield Picture(
        "Feature importance",
        "How much the model relies on each column, which is not proof of a cause.",
        partial(plots.importance, findings.model),
        is_wide=True,
    )
    quantity = "mean prediction" if findings.task == "regression" else "mean probability"
    for effect in find_effects(findings):
        yield Picture(
            effect.column,
            f"The {quantity} when only this column changes (partial dependence).",
            partial(draw_effect, effect, quantity),
        )


def _tuning(findings: Findings) -> Iterator[Picture]:
    model = findings.model
    yield Picture(
        "Convergence",
        "The best score of the hunt, and that of the final model after the polish.",
        partial(plots.convergence, model),
    )
    if "sigma" in model.bounds_:
        yield Picture(
            "The pack's path",
            "The hunt over C and one shared width. Darker is better; later wolves are bolder. "
            "The final model may have another kernel, and is marked at its typical width.",
            partial(
                plots.pack_path,
                model,
                findings.train,
                findings.y_train,
                n=13,
                groups=findings.groups,
            ),
        )


def _svg(picture: Picture) -> str:
    """Text stays text, so the browser finds a font for Chinese even where matplotlib has none."""
    with mpl.rc_context(STYLE | {"svg.hashsalt": picture.title}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure = Figure((10.2, 3.6) if picture.is_wide else (5, 3.8), layout="constrained")
        picture.draw(ax=figure.subplots())
        no_metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        figure.savefig(drawing := io.StringIO(), format="svg", metadata=no_metadata)
    svg = drawing.getvalue()
    return re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("<svg") :])  # ids would repeat in a page
