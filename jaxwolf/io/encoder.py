"""Columns of numbers, dates and labels as one finite matrix, learned from the training rows."""

from typing import Literal, Self, TypedDict

import numpy as np
import pandas as pd
import pyarrow as pa

from jaxwolf.io.names import list_names, loosely, match_places

MOST_CATEGORIES = 50
FLAG_MISSING_FROM = 0.05
FEW_ROWS = 10
MISSING_LABEL = "(missing)"
CYCLE_DAYS = {"time of day": 1.0, "day of week": 7.0, "time of year": 365.2425}


class Plan(TypedDict, total=False):
    """How one column becomes features."""

    kind: Literal["number", "date", "text"]
    parts: list[str]
    fill: list[float]  # for each part
    labels: list[str]
    cycles: list[str]
    flags_missing: bool


class TableEncoder:
    """Holds one plain dict for each column, so that it travels in the model file.

    Numbers are filled with their median. A date becomes a trend and the cycles that the training
    rows cover. Labels are one-hot, and an unknown one is the training rows' average.
    """

    plans: dict[str, Plan]

    def fit(self, frame: pd.DataFrame, date_trends: bool = True) -> Self:
        plans = {name: _plan(column, date_trends) for name, column in frame.items()}
        self.plans = {name: plan for name, plan in plans.items() if plan}
        if not self.plans:
            raise ValueError(f"No feature varies in the training rows: {list_names(frame)}.")
        return self

    @property
    def kinds(self) -> dict[str, str]:
        return {name: plan["kind"] for name, plan in self.plans.items()}

    @property
    def sources(self) -> list[str]:
        """For each feature of the matrix, the column that it comes from."""
        return [name for name, plan in self.plans.items() for _ in plan["parts"]]

    @property
    def feature_names(self) -> list[str]:
        return [
            f"{name}: {part}" if part else name
            for name, plan in self.plans.items()
            for part in plan["parts"]
        ]

    @property
    def leaders(self) -> np.ndarray:
        """For each feature, the first of those that it shares a width with."""
        leaders: list[int] = []
        for plan in self.plans.values():
            own = range(len(leaders), len(leaders) + len(plan["parts"]))
            leaders += [own[0]] * len(own) if plan["kind"] == "text" else own
        return np.array(leaders)

    def transform(self, frame: pd.DataFrame) -> np.ndarray:
        X = np.empty((len(frame), len(self.sources)), order="F")
        start = 0
        for name, plan in self.plans.items():
            _encode(frame[name], plan, X[:, start : start + len(plan["parts"])])
            start += len(plan["parts"])
        return X

    def transform_column(self, name: str, column: pd.Series) -> np.ndarray:
        features = np.empty((len(column), len(self.plans[name]["parts"])))
        _encode(column, self.plans[name], features)
        return features

    def describe(self, frame: pd.DataFrame) -> list[str]:
        """What was done to the columns of the training rows."""
        texts = [name for name, kind in self.kinds.items() if kind == "text"]
        groups = {
            "Read as categories: {}.": texts,
            "Read as dates: {}.": [name for name, kind in self.kinds.items() if kind == "date"],
            "Left out {}: constant or empty.": [name for name in frame if name not in self.plans],
            "Some labels of {} differ only in case or spaces, and stay apart.": [
                name
                for name in texts
                if len(loosely(labels := self.plans[name]["labels"]).unique()) < len(labels)
            ],
        }
        return [line.format(list_names(names)) for line, names in groups.items() if names]

    def describe_gaps(self, frame: pd.DataFrame) -> list[str]:
        """Which cells `transform` has to make up."""
        empty, unknown = {}, {}
        for name, plan in self.plans.items():
            if plan["kind"] == "text":
                unknown[name] = int((_label_codes(frame[name], plan["labels"]) < 0).sum())
            else:
                empty[name] = int(frame[name].isna().sum())
        lines = {
            "Filled {} missing cell{} of {} from the training rows.": empty,
            "Took the average category for {} cell{} of {}, unknown or rare in training.": unknown,
        }
        return [
            line.format(total, "s" * (total > 1), list_names(n for n in counts if counts[n]))
            for line, counts in lines.items()
            if (total := sum(counts.values()))
        ]


def _plan(column: pd.Series, date_trends: bool) -> Plan | None:
    if column.dtype.kind not in "fM":
        return _plan_labels(column)
    kind: Literal["number", "date"] = "date" if column.dtype.kind == "M" else "number"
    values = np.asarray(_days(column) if kind == "date" else column)
    is_missing = np.isnan(values)
    if not len(known := values[~is_missing] if is_missing.any() else values):
        return None
    span = np.ptp(known)
    parts = [""] if span and (kind == "number" or date_trends) else []
    fill = [float(np.median(known))] * len(parts)
    distinct = np.unique(known) if kind == "date" else known[:1]
    cycles = [cycle for cycle in CYCLE_DAYS if _covers(distinct, cycle)]
    for cycle in cycles:
        parts += [f"{cycle} (sin)", f"{cycle} (cos)"]
        fill += _on_circle(known, cycle).mean(0).tolist()
    if flags := len(known) <= (1 - FLAG_MISSING_FROM) * len(values):
        parts.append("missing")
    plan = Plan(kind=kind, parts=parts, cycles=cycles, fill=fill, flags_missing=flags)
    return plan if parts else None


def _plan_labels(column: pd.Series) -> Plan | None:
    counts = column.fillna(MISSING_LABEL).value_counts()
    if len(counts) < 2 or len(counts) == len(column) > FEW_ROWS:  # all alike, or all different
        return None
    contenders = counts[counts >= counts.iloc[:MOST_CATEGORIES].min()]
    keys = {
        "count": -contenders.to_numpy(),
        "loose": loosely(contenders.index),
        "label": contenders.index,
    }
    ranked = pa.table(keys).sort_by([(key, "ascending") for key in keys])
    labels = ranked["label"][:MOST_CATEGORIES].to_pylist()
    parts = labels[1:] if len(counts) == 2 else labels  # one switch tells two labels apart
    shares = [float(counts[label] / len(column)) for label in parts]
    return {"kind": "text", "labels": labels, "parts": parts, "fill": shares}


def _encode(column: pd.Series, plan: Plan, out: np.ndarray) -> None:
    if plan["kind"] == "text":
        one_hot = np.eye(len(plan["labels"]))[:, -len(plan["parts"]) :]
        codes = _label_codes(column, plan["labels"])
        for feature, by_code in zip(out.T, np.vstack([one_hot, plan["fill"]]).T, strict=True):
            feature[:] = by_code[codes]
        return
    values = _days(column) if plan["kind"] == "date" else column.to_numpy()
    is_missing = np.isnan(values)
    features = [values] if "" in plan["parts"] else []
    features += [wave for cycle in plan["cycles"] for wave in _on_circle(values, cycle).T]
    for place, (feature, fill) in enumerate(zip(features, plan["fill"], strict=True)):
        out[:, place] = np.where(is_missing, fill, feature)
    if plan["flags_missing"]:
        out[:, -1] = is_missing


def _label_codes(column: pd.Series, labels: list[str]) -> np.ndarray:
    """Each cell's place in `labels`, or -1."""
    codes, seen = pd.factorize(column.fillna(MISSING_LABEL))
    return match_places(seen, labels)[codes]


def _days(dates: pd.Series) -> np.ndarray:
    return ((dates - pd.Timestamp(0)) / pd.Timedelta(days=1)).to_numpy(float)


def _on_circle(days: np.ndarray, cycle: str) -> np.ndarray:
    angle = 2 * np.pi * (days / CYCLE_DAYS[cycle] % 1)
    return np.column_stack([np.sin(angle), np.cos(angle)]).round(9)  # zero stays exactly zero


def _covers(distinct: np.ndarray, cycle: str) -> bool:
    """Whether the dates go round the cycle, and are fine enough to fall on several points of it."""
    period = CYCLE_DAYS[cycle]
    if np.ptp(distinct) < 0.9 * period or np.diff(distinct).min() > 0.6 * period:
        return False
    phases = (distinct - distinct[0]) / period % 1
    return bool((np.abs(phases - 0.5) < 0.484).any())
