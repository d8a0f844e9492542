"""Reading and encoding a CSV file, beside `pandas.read_csv` with its dates parsed."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from bench.common import in_fresh_process, peak_gb, show, timed

DATES = {"date_format": "%d/%m/%Y %H:%M"}
WORDS = ["pump", "ran", "well", "but,", "leaked", "after", "a", "week"]
# How pandas writes each kind of table, and how it reads it.
KINDS = {
    "numbers": ({}, {}),
    "all digits": ({}, {}),
    "gaps": ({"na_rep": "NA"}, {}),
    "decimal commas": ({"sep": ";", "decimal": ","}, {"sep": ";", "decimal": ","}),
    "spaces": ({"sep": " "}, {"sep": r"\s+"}),
    "labels": ({}, {}),
    "quoted labels": ({"quoting": 2}, {}),
    "free text": ({}, {}),
    "percentages": ({}, {}),
    "ISO dates": ({}, {"parse_dates": ["extra"]}),
    "day-first dates": (DATES, {"parse_dates": ["extra"], "dayfirst": True}),
}


def write(kind: str, n_rows: int, path: Path) -> None:
    """Five columns of numbers, and for most kinds one more of that kind."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(0, 100, (n_rows, 5)), columns=[*"abcde"])
    if kind != "all digits":
        frame = frame.round(2)
    if kind == "gaps":
        frame = frame.mask(random.random(frame.shape) < 0.02)
    elif "labels" in kind:
        frame["extra"] = np.char.add("shop ", random.integers(30_000, size=n_rows).astype(str))
    elif "dates" in kind:
        frame["extra"] = pd.date_range("2001-01-01", periods=n_rows, freq="10min")
    elif kind == "free text":
        frame["extra"] = [" ".join(words) for words in random.choice(WORDS, (n_rows, 8))]
    elif kind == "percentages":
        frame["extra"] = frame["a"].astype(str) + "%"
    frame.to_csv(path, index=False, **KINDS[kind][0])


def ours(path: str, kind: str, repeats: int) -> list[float]:
    from jaxwolf.io.encoder import TableEncoder
    from jaxwolf.io.features import choose_features
    from jaxwolf.io.reader import read_table

    def read() -> int:
        features, _ = choose_features(read_table(path), (), (), ())
        return len(TableEncoder().fit(features).transform(features))

    return [timed(read, repeats)[0], peak_gb()]


def theirs(path: str, kind: str, repeats: int) -> list[float]:
    return [timed(lambda: len(pd.read_csv(path, **KINDS[kind][1])), repeats)[0], peak_gb()]


def compare(kind: str, n_rows: int, repeats: int) -> dict:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        in_fresh_process(write, kind, n_rows, str(path))
        own, peer = (in_fresh_process(each, str(path), kind, repeats) for each in (ours, theirs))
    row = {"table": kind, "s": own[0], "pandas s": peer[0], "x pandas": own[0] / peer[0]}
    return row if repeats > 1 else row | {"peak GB": own[1], "pandas GB": peer[1]}


def run() -> None:
    note = "Five columns of numbers, and for most tables one more of the kind that is named."
    show("100,000 rows, warm", [compare(kind, 100_000, 3) for kind in KINDS], note)
    kinds = "numbers", "all digits", "ISO dates", "labels"
    note = "Labels become 50 one-hot columns, which pandas does not make."
    show("A million rows", [compare(kind, 10**6, 1) for kind in kinds], note)
