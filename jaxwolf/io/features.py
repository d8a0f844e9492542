"""Which columns are features. Row counters, ids and names would only let a model memorise rows."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from jaxwolf.io.names import ROW_INDEX, list_names
from jaxwolf.io.numbers import matches
from jaxwolf.io.table import Table

SAVED_INDEX = re.compile(
    rf"{re.escape(ROW_INDEX)}|unnamed: ?\d+(\.\d+)?|level_0|_*index_level_\d_*"
)
_THINGS = "sample|serial|case|patient|subject|student|customer|user|order|account|record|row|obs"
ID_NAME = re.compile(
    rf"(?i:^(id|uuid|guid)([ _.#-]|$)|[ _.-](id|uuid)$|^({_THINGS})id$)"
    r"|[a-z\u4e00-\u9fff](Id|ID)$|(编号|序号|編號|序號)$"
)
# These can also name quantities, so their values must be nearly all different too.
POSSIBLE_ID_NAME = re.compile(
    rf"(?i)^({_THINGS}|index|idx|key|code|number|nr\.?|#|(?-i:No|no)\.?)$"
    rf"|({_THINGS}|code)[ _.]?(no|nr|num|number|code|names?)\.?$|[号號]$"
)
QUANTITY_NAME = re.compile(
    r"(?i)^[xt]\d*$|(^|[ _])(year|month|week|day|hour|time|age|cycle|step)|[年月天]|时间"
)
_FIGURES = (
    r"\d[.,:±]\d"  # a decimal or a time
    r"|^[<>≤≥~≈] ?\d"  # a bound
    r"|\d[-/]\d\d?[-/]\d\d?(\D|$)|\d\d[-/]\d\d[-/](19|20)\d\d|^\d{4}-?W\d"  # a date
    r"|^-?\d+( +-?\d+)+$"  # numbers side by side
)
_NO_FIGURES = (
    r"\pL{3}.*\PL\pL{2}.*\PL\pL{2}|\pL{10}|\p{Han}{5}"  # a sentence
    r"|[@/\\]\pL{4}|\.\pL{3}|^v?\d+(\.\d+){2,}$"  # an address, a file or a version
)
ID = "an id"
FREE_TEXT = "text that seldom repeats"
FEWEST_ROWS = 10
FEWEST_GROUPS = 10
MOST_LABELS = 20


def choose_features(
    table: Table, exclude: Collection[str], keep: Collection[str], categorical: Collection[str]
) -> tuple[pd.DataFrame, list[str]]:
    """The feature columns, each read as its kind, and notes on those that were left out."""
    features: dict[str, pd.Series] = {}
    reasons: dict[str, list[str]] = {}
    candidates = [name for name in table.cells if name not in exclude]
    for name in candidates:
        is_forced = name in keep or name in categorical or len(candidates) == 1
        reason = None if is_forced else _reason_by_name(table, name)
        is_label = name in categorical or (reason == ID and _are_few(table.labels(name)))
        if is_label or not reason:
            features[name] = table.column(name, "text" if is_label else table.kind(name))
            is_first = name == next(iter(table.cells))
            reason = None if is_forced else _reason_by_values(features[name], is_first, table)
        if reason == FREE_TEXT:
            refuse_figures(table, name)
        if reason:
            reasons.setdefault(reason, []).append(name)
            features.pop(name, None)
    notes = [
        f"Left out {list_names(names)}: {reason}; --keep uses a column anyway."
        for reason, names in reasons.items()
    ]
    if not features:
        raise ValueError(" ".join([f"{table.source} has no column to learn from.", *notes]))
    return pd.DataFrame(features, copy=False), notes


def repeating_id(table: Table, exclude: Collection[str]) -> str | None:
    """The coarsest id whose rows belong together, such as the visits of each patient."""
    ids = (
        name for name in table.cells if name not in exclude and _reason_by_name(table, name) == ID
    )
    labels = {name: table.labels(name).dropna() for name in ids}
    counts = {name: each.nunique() for name, each in labels.items() if not _is_nearly_unique(each)}
    return min(
        (name for name in counts if counts[name] >= FEWEST_GROUPS),
        key=counts.__getitem__,
        default=None,
    )


def refuse_figures(table: Table, name: str) -> None:
    """Leaving out numbers or times that could not be read would be a misread."""
    cells = table.sample(name)
    figures = cells.filter(matches(cells, _FIGURES))
    if 2 * len(figures) > len(cells):
        figures = figures.filter(~matches(figures, _NO_FIGURES))
    if 2 * len(figures) > len(cells):
        raise ValueError(
            f"{table.source}, column {name!r}: cells such as {figures[0].as_py()[:60]!r} look like "
            "numbers or times, but cannot be read. Give --time-format for times, --separator if "
            "they are several cells, or write plain numbers. --drop leaves the column out."
        )


def _are_few(labels: pd.Series) -> bool:
    """So few that they name categories, such as three shops, and not individuals."""
    return labels.nunique() < min(FEWEST_GROUPS, labels.count() / 2)


def _reason_by_name(table: Table, name: str) -> str | None:
    is_index = SAVED_INDEX.fullmatch(name.lower())
    if not (is_index or ID_NAME.search(name) or POSSIBLE_ID_NAME.search(name)):
        return None
    if matches(table.sample(name), r"^-?\d*[.,]\d*[1-9]\d*$").any() or table.kind(name) == "date":
        return None  # an inner diameter, or a frame that was indexed by time
    if is_index:
        return "a saved row index"
    return ID if ID_NAME.search(name) or _is_nearly_unique(table.labels(name).dropna()) else None


def _reason_by_values(column: pd.Series, is_first: bool, table: Table) -> str | None:
    values = column.dropna()
    if len(values) < FEWEST_ROWS or values.dtype.kind == "M":
        return None
    if values.dtype.kind != "f":
        distinct = values.nunique()
        is_free_text = distinct == len(values) or distinct > max(MOST_LABELS, len(values) / 2)
        return FREE_TEXT if is_free_text else None
    if (values[:100] % 1).any() or (values % 1).any() or not _is_nearly_unique(values):
        return None
    if is_first and not table.has_header and values.min() >= 10_000:
        return ID
    is_run = values.is_unique and np.ptp(values) < 1.25 * len(values)  # some rows may be gone
    counts_rows = values.min() in (0, 1) or (is_first and values.is_monotonic_increasing)
    is_quantity = values.between(1900, 2100).all() or QUANTITY_NAME.search(str(column.name))
    return "it only counts the rows" if is_run and counts_rows and not is_quantity else None


def _is_nearly_unique(values: pd.Series) -> bool:
    return len(values) >= FEWEST_ROWS and values.nunique() >= 0.9 * len(values)
