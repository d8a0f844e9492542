"""The wide tables of a paper, with a mean and a deviation in each cell."""

import numpy as np
import pandas as pd

MARKS = {"better": "+", "no difference": "=", "worse": "-"}
UNTESTED = "?"
DIGITS = 3  # of a deviation
MOST_DIGITS = 8  # of a mean
PLAIN = (1e-3, 1e7)  # the sizes that need no exponent


def has_optimum(problems: pd.DataFrame, problem: str) -> bool:
    return bool(pd.notna(problems.loc[problem].get("optimum")))


def overview(
    runs: pd.DataFrame, problems: pd.DataFrame, tests: pd.DataFrame, baseline: str, of: str
) -> pd.DataFrame:
    """`tests` hold every other optimiser against the baseline."""
    marks = _marks(tests)
    rows = []
    for problem, own in runs.groupby("problem", sort=False):
        is_error = of == "error" and has_optimum(problems, problem)
        row = {
            "problem": problem,
            "measure": "error" if is_error else problems.at[problem, "measure"],
        }
        for name, cell in own.groupby("optimizer", sort=False):
            values = cell["error" if is_error else "score"]
            mark = marks.get((problem, name), "")
            row[_heading(name)] = f"{_spread(values, _decimals(values))} {mark}".strip()
        rows.append(row)
    counts = {
        _heading(name): " / ".join(str((own == mark).sum()) for mark in MARKS.values())
        for name, own in marks.groupby(level=1)
    }
    last = {"problem": "wins / ties / losses", "measure": f"against {baseline}", **counts}
    return pd.DataFrame([*rows, last] if counts else rows).fillna("")


def metrics(runs: pd.DataFrame, problems: pd.DataFrame, tests: pd.DataFrame) -> pd.DataFrame:
    """On one table, a metric has the same decimals for every model."""
    marks = _marks(tests)
    rows = []
    for problem, own in _measured(runs).groupby("problem", sort=False):
        models = own.groupby("optimizer", sort=False)
        decimals = {
            name: int(np.median([_decimals(values) for _, values in models[name]]))
            for name in own.filter(regex="^test_")
        }
        for model, cell in models:
            texts = {name: _spread(cell[name], places) for name, places in decimals.items()}
            if mark := marks.get((problem, model)):
                texts[problems.at[problem, "measure"]] += f" {mark}"
            shown = {name.removeprefix("test_"): text for name, text in texts.items()}
            seconds = cell["seconds"].mean()
            rows.append({"problem": problem, "model": model, **shown, "seconds": seconds})
    return pd.DataFrame(rows)


def metric_values(runs: pd.DataFrame) -> pd.DataFrame:
    """The same as numbers, for a program to read."""
    own = _measured(runs).rename(columns={"optimizer": "model"})
    columns: dict[str, tuple[str, str]] = {}
    for name in own.filter(regex="^test_"):
        short = name.removeprefix("test_")
        columns |= {short: (name, "mean"), f"{short}_std": (name, "std")}
    models = own.groupby(["problem", "model"], sort=False, as_index=False)
    return models.agg(**columns, seconds=("seconds", "mean"))


def _measured(runs: pd.DataFrame) -> pd.DataFrame:
    return runs[runs.filter(regex="^test_").notna().any(axis=1)]


def _marks(tests: pd.DataFrame) -> pd.Series:
    outcomes = tests.set_index(["problem", "optimizer"])["outcome"]
    return outcomes.map(lambda outcome: MARKS.get(outcome, UNTESTED))


def _heading(name: str) -> str:
    return name + " " * (name in ("problem", "measure"))


def _moments(values: pd.Series) -> tuple[float, float]:
    with np.errstate(all="ignore"):  # a failed run is infinite
        return values.mean(), values.std()


def _decimals(values: pd.Series) -> int:
    """Enough to show where the runs begin to differ. It is negative for large deviations."""
    mean, deviation = _moments(values)
    size = np.fmax(abs(mean), deviation)
    if not 0 < size < np.inf:
        return 0
    most = MOST_DIGITS - _magnitude(size)
    return min(most, DIGITS - _magnitude(deviation)) if deviation > 0 else most


def _magnitude(value: float) -> int:
    """The digits before the point."""
    return int(np.floor(np.log10(abs(value)))) + 1


def _spread(values: pd.Series, decimals: int) -> str:
    """The mean and the deviation, written alike."""
    mean, deviation = _moments(values)
    if pd.isna(mean):
        return ""
    styles = [f".{max(0, decimals)}f"] * 2
    if mean and np.isfinite(mean) and not PLAIN[0] <= abs(mean) < PLAIN[1]:
        styles = [f".{max(DIGITS, decimals + _magnitude(mean)) - 1}e", f".{DIGITS - 1}e"]
    text = format(mean, styles[0])
    text += "" if pd.isna(deviation) else f" ± {deviation:{styles[1]}}"
    return text + f" ({values.count()} of {len(values)})" * bool(values.hasnans)
