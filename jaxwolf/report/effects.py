"""How a model's prediction moves with one column, on average over rows: its partial dependence."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from jaxwolf.drawing import label_axes, literal_text, shorten
from jaxwolf.estimators.tables import Encoded
from jaxwolf.plots import PREDICTED
from jaxwolf.report.findings import Findings

N_COLUMNS, N_POINTS, N_LABELS, N_ROWS, N_CURVES = 4, 20, 8, 100, 6
LEAST_IMPORTANCE = 0.01


class Effect(NamedTuple):
    column: str
    levels: list[float] | list[str]
    curves: pd.DataFrame  # a row for each level, and a column for each target or class


def find_effects(findings: Findings) -> list[Effect]:
    """Of the most important columns of numbers or labels."""
    encoding = findings.train.encoding
    shares = pd.Series(findings.model.feature_importances_, encoding.inputs)
    ranked = shares[shares >= LEAST_IMPORTANCE].sort_values(ascending=False).index
    drawable = [name for name in ranked if encoding.encoder.kinds[name] != "date"]
    return [_effect(findings, name) for name in drawable[:N_COLUMNS]]


def draw_effect(effect: Effect, quantity: str, ax: Axes) -> Axes:
    has_labels = isinstance(effect.levels[0], str)
    places = range(len(effect.levels)) if has_labels else effect.levels
    curves = effect.curves.iloc[:, :N_CURVES]
    lines = ax.plot(places, curves.to_numpy(), "o" if has_labels else "-")
    if len(lines) == 1:
        lines[0].set_color(PREDICTED)
    else:
        for text in ax.legend(lines, map(shorten, curves), fontsize="small").texts:
            text.set(**literal_text())
    if has_labels:
        ax.set_xticks(
            places, map(shorten, effect.levels), rotation=25, ha="right", **literal_text()
        )
    return label_axes(ax, shorten(effect.column), quantity)


def _effect(findings: Findings, column: str) -> Effect:
    encoding, features = findings.train
    encoder = encoding.encoder
    is_own = np.array(encoder.sources) == column
    levels = encoder.plans[column].get("labels", [])[:N_LABELS]
    if not levels:
        values = features[:, is_own.argmax()]
        levels = np.unique(
            np.quantile(values, np.linspace(0.025, 0.975, N_POINTS), method="nearest")
        ).tolist()
    sample = features[np.random.default_rng(0).permutation(len(features))[:N_ROWS]]
    rows = np.tile(sample, (len(levels), 1))
    rows[:, is_own] = encoder.transform_column(column, pd.Series(levels)).repeat(
        len(sample), axis=0
    )

    model = findings.model
    if findings.task == "regression":
        answers, names = model.predict(Encoded(encoding, rows)), findings.targets
    else:
        answers, names = model.predict_proba(Encoded(encoding, rows)), [*model.classes_]
    means = answers.reshape(len(levels), len(sample), -1).mean(axis=1)
    return Effect(column, levels, pd.DataFrame(means, columns=names))
