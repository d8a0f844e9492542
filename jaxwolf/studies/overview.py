"""The wide tables of a paper, with a mean and a deviation in each cell."""

import numpy as np
import pandas as pd

MARKS = {"better": "+", "no difference": "=", "worse": "-"}
DIGITS = (4, 8)  # of a mean: at least and at most


def has_optimum(problems: pd.DataFrame, problem: str) -> bool:
    return bool(pd.notna(problems.loc[problem].get("optimum")))


def overview(
    runs: pd.DataFrame, problems: pd.DataFrame, tests: pd.DataFrame, baseline: str
) -> pd.DataFrame:
    """`tests` hold every other optimiser against the baseline."""
    marks = tests.set_index(["problem", "optimizer"])["outcome"].map(MARKS)
    rows = []
    for problem, own in runs.groupby("problem", sort=False):
        is_error = has_optimum(problems, problem)
        row = {
            "problem": problem,
            "measure": "error" if is_error else problems.at[problem, "measure"],
        }
        for name, cell in own.groupby("optimizer", sort=False):
            mark = marks.get((problem, name), "")
            row[_heading(name)] = (
                f"{_spread(cell['error' if is_error else 'score'])} {mark}".strip()
            )
        rows.append(row)
    counts = {
        _heading(name): " / ".join(str((own == mark).sum()) for mark in MARKS.values())
        for name, own in marks.groupby(level=1)
    }
    last = {"problem": "wins / ties / losses", "measure": f"against {baseline}", **counts}
    return pd.DataFrame([*rows, last] if counts else rows).fillna("")


def metrics(runs: pd.DataFrame) -> pd.DataFrame:
    measured = [name for name in runs if name.startswith("test_")]
    rows = [
        {"problem": problem, "model": model}
        | {name.removeprefix("test_"): _spread(cell[name]) for name in measured}
        | {"seconds": cell["seconds"].mean()}
        for (problem, model), cell in runs.groupby(["problem", "optimizer"], sort=False)
        if cell[measured].notna().any(axis=None)
    ]
    return pd.DataFrame(rows)


def _heading(name: str) -> str:
    return name + " " * (name in ("problem", "measure"))


def _spread(values: pd.Series) -> str:
    """The mean, to the digit at which the runs begin to differ, and the deviation."""
    with np.errstate(all="ignore"):  # a failed run is infinite
        mean, deviation = values.mean(), values.std()
        digits = np.nan_to_num(2 + np.ceil(np.log10(np.abs(mean) / deviation)), nan=DIGITS[1])
    if pd.isna(mean):
        return ""
    text = f"{mean:.{int(np.clip(digits, *DIGITS))}g}"
    text += "" if pd.isna(deviation) else f" ± {deviation:.3g}"
    return text + f" ({values.count()} of {len(values)})" * bool(values.hasnans)
