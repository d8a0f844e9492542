"""Summaries and rank tests over a study's table of runs."""

from itertools import combinations
from math import comb

import numpy as np
import pandas as pd
from scipy import stats

from jaxwolf.report.metrics import ERRORS


def summarise(runs: pd.DataFrame, problems: pd.DataFrame, column: str) -> pd.DataFrame:
    rows = []
    for (problem, optimizer), cell in runs.groupby(["problem", "optimizer"], sort=False):
        scores = cell[column]
        solved = cell.dropna(subset="evals_to_target")
        ends = scores.min(), scores.max()
        rises = _is_better_when_higher(column, problems.at[problem, "maximize"])
        best, worst = ends[::-1] if rises else ends
        with np.errstate(invalid="ignore"):  # a failed run is infinite
            spread = {"mean": scores.mean(), "std": scores.std(), "median": scores.median()}
        rows.append(
            {"problem": problem, "optimizer": optimizer, "best": best, "worst": worst, **spread}
            | {"n_evals": cell["n_evals"].mean(), "seconds": cell["seconds"].mean()}
            | {"solved": len(solved) / len(cell) if cell["n_evals"].any() else np.nan}
            | {name: solved[name].median() for name in ("evals_to_target", "seconds_to_target")}
        )
        if "feasible" in cell:
            rows[-1]["feasible"] = cell["feasible"].astype(float).mean()
    return pd.DataFrame(rows)


def _is_better_when_higher(column: str, maximize: bool) -> bool:
    if column.startswith("test_"):
        return column.removeprefix("test_") not in ERRORS
    return maximize and column == "score"


def critical_difference(n_blocks: int, n_contenders: int, alpha: float) -> float:
    """The least gap between mean ranks that Nemenyi's test calls significant (Demšar 2006)."""
    q = stats.studentized_range.isf(alpha, n_contenders, np.inf) / 2**0.5
    return float(q * (n_contenders * (n_contenders + 1) / (6 * n_blocks)) ** 0.5)


def compare(
    runs: pd.DataFrame, problems: pd.DataFrame, baseline: str | None, alpha: float
) -> pd.DataFrame:
    names = list(runs["optimizer"].unique())
    pairs = [(b, a) for a, b in combinations(names, 2)]
    if baseline is not None:
        pairs = [(name, baseline) for name in names if name != baseline]
    rows = []
    for problem, facts in problems.iterrows():
        losses = _losses(runs, problems, problem)
        tests = [_test(losses[a], losses[b], facts["paired"]) for a, b in pairs]
        corrected = holm(np.array([p for p, _ in tests]))
        could_differ = len(pairs) * _least_p_value(len(losses), facts["paired"]) < alpha
        undecided = "no difference" if could_differ else "too few runs"
        for (a, b), (p, lead), p_holm in zip(pairs, tests, corrected, strict=True):
            outcome = ("better" if lead > 0 else "worse") if p_holm < alpha else undecided
            test = "signed-rank" if facts["paired"] else "rank-sum"
            rows.append((problem, a, b, test, p, p_holm, outcome))
    columns = ["problem", "optimizer", "versus", "test", "p_value", "p_holm", "outcome"]
    return pd.DataFrame(rows, columns=columns)


def _least_p_value(n_seeds: int, paired: bool) -> float:
    """Of a contender that wins every time."""
    return 2 / (2**n_seeds if paired else comb(2 * n_seeds, n_seeds))


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's (1979) step-down correction for testing several hypotheses."""
    order = np.argsort(p_values)
    stepped = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(stepped, 1)[np.argsort(order)]


def block_ranks(runs: pd.DataFrame, problems: pd.DataFrame) -> pd.DataFrame:
    """The optimisers' ranks on each problem, or on each seed of a single problem."""
    each = [_losses(runs, problems, problem) for problem in problems.index]
    blocks = each[0] if len(each) == 1 else pd.DataFrame([losses.mean() for losses in each])
    return blocks.rank(axis=1)


def friedman(runs: pd.DataFrame, problems: pd.DataFrame) -> pd.DataFrame:
    ranks = block_ranks(runs, problems)
    p_value = np.nan
    if ranks.shape[1] >= 3 and len(ranks) >= 2:
        differ = (ranks.nunique(axis=1) > 1).any()
        p_value = stats.friedmanchisquare(*ranks.to_numpy().T).pvalue if differ else 1.0
    table = {"optimizer": ranks.columns, "mean_rank": ranks.mean().to_numpy(), "p_value": p_value}
    return pd.DataFrame(table).sort_values("mean_rank", kind="stable", ignore_index=True)


def _losses(runs: pd.DataFrame, problems: pd.DataFrame, problem: str) -> pd.DataFrame:
    """Seeds by optimisers, with lower always better."""
    own = runs[runs["problem"] == problem]
    scores = own.pivot(index="seed", columns="optimizer", values="score")[own["optimizer"].unique()]
    sign = -1 if problems.at[problem, "maximize"] else 1
    losses = (sign * scores).fillna(np.inf)
    floor = problems.loc[problem].get("floor")
    return losses if pd.isna(floor) else losses.clip(lower=sign * floor)


def _test(a: pd.Series, b: pd.Series, paired: bool) -> tuple[float, float]:
    """The two-sided p-value, and a number that is positive if `a` ranks lower than `b`."""
    if paired:
        # Equal gaps, as between accuracies, must not be ranked by their rounding errors.
        gaps = np.array([float(f"{gap:.10g}") for gap in (b - a)[a != b]])
        if not len(gaps):
            return 1.0, 0.0
        return stats.wilcoxon(gaps).pvalue, np.sign(gaps) @ stats.rankdata(np.abs(gaps))
    if len({*a, *b}) == 1:
        return 1.0, 0.0
    test = stats.mannwhitneyu(b, a)
    return test.pvalue, test.statistic - len(a) * len(b) / 2
