"""What a table's target columns are: quantities or classes."""

import re

import numpy as np
import pandas as pd

from jaxwolf.io.cells import is_typed
from jaxwolf.io.names import list_names
from jaxwolf.io.numbers import is_among, is_blank, matches
from jaxwolf.io.table import Table

MOST_CODES = 10
CLASS_NAME = re.compile(r"(?i)(^|[ _])(class|label|category|type)(e?s)?$|类别|類別|类型|标签")
QUANTITY_NAME = re.compile(
    r"(?i)^(n|num|number|no\.? of)[ _]|[次个人天]数$|数量|评分"
    r"|(^|[ _])(count|quantity|qty|score|rating|star|age|days|years)s?$"
)
REGION_CODE = r"^([A-Z]{2}|EMEA|APAC|LATAM)$"


def target_kind(table: Table, name: str, task: str | None, categorical: list[str]) -> str:
    if _may_have_class_na(table, name):
        if name in categorical:
            return "code"
        raise ValueError(
            f"Among the codes of the target {name!r}, NA may be a class or a missing value. Give "
            f"--categorical {name!r} if it is a class, or --missing NA to leave its rows out."
        )
    if name in categorical:
        return "text"
    if (kind := table.kind(name)) == "date":
        raise ValueError(f"The target {name!r} holds dates; it must hold numbers or class labels.")
    return "number" if task == "regression" else kind


def _may_have_class_na(table: Table, name: str) -> bool:
    """As for North America beside EU, or Namibia beside ZA."""
    if is_typed(cells := table.cells[name]):
        return False
    missing = table.options.missing
    if "NA" in missing or not is_among(cells, ("NA",)).any():
        return False
    others = cells.filter(~is_blank(cells, missing))
    return bool(len(others) and matches(others, REGION_CODE).all())


def has_targets(table: Table, answers: pd.DataFrame, notes: list[str]) -> np.ndarray:
    lacking = answers.isna().any(axis=1).to_numpy()
    if lacking.all():
        raise ValueError(f"{table.source} has no row with a value for {list_names(answers)}.")
    if count := int(lacking.sum()):
        notes.append(f"Left out {count} row{'s' * (count > 1)} of {table.source} without a target.")
    return ~lacking


def choose_task(answers: pd.DataFrame, asked: str | None, notes: list[str]) -> str:
    is_text = any(column.dtype.kind != "f" for _, column in answers.items())
    if answers.shape[1] > 1:
        if is_text or asked == "classification":
            raise ValueError("Several targets must all be numbers. Fit classes one at a time.")
        notes.append(f"Task: regression of {list_names(answers)}.")
        return "regression"
    name, column = next(answers.items())
    values = np.sort(column.unique().tolist())
    is_whole = not is_text and not (values % 1).any()
    if asked or is_text:
        task = asked or "classification"
    else:
        are_small = values[0] in (-1, 0, 1) and values[-1] <= MOST_CODES
        are_codes = len(values) == 2 or (are_small and not QUANTITY_NAME.search(name))
        is_named = CLASS_NAME.search(name) and len(values) * 5 <= len(column)
        are_classes = is_whole and len(values) > 1 and (are_codes or is_named)
        task = "classification" if are_classes else "regression"
    if task == "regression":
        has_doubt = is_whole and len(values) <= 2 * MOST_CODES and not asked
        hint = f"; --task classification takes its {len(values)} values as classes" * has_doubt
        notes.append(f"Task: regression of {name!r}{hint}.")
        return task
    if len(values) < 2 or len(values) > len(column) / 2:
        raise ValueError(
            f"The target {name!r} has {len(values)} different values in {len(column)} rows "
            f"({list_names(values, 3)}). Classes must be at least two, and must repeat."
        )
    hint = "; --task regression takes them as quantities" * (not asked and not is_text)
    labels = list_names(values.astype(int) if is_whole else values)
    notes.append(f"Task: classification of {name!r} into {len(values)} classes ({labels}){hint}.")
    return task


def as_array(answers: pd.DataFrame, task: str) -> np.ndarray:
    if answers.shape[1] > 1:
        return answers.to_numpy()
    y = np.array(answers.iloc[:, 0].tolist())
    if task == "classification" and y.dtype.kind == "f":
        return y.astype(str) if (y % 1).any() else y.astype(int)
    return y
