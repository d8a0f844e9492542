"""Statistics, tables and plots of made-up runs whose answers are known."""

import io
import math

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from jaxwolf import Study
from jaxwolf.studies.statistics import critical_difference, holm

AWKWARD = r"=a_b|$\x{1}% & *c* <i>"


def made_up(scores, paired=False, maximize=False):
    rows = [
        (problem, optimizer, seed, score)
        for problem, by_optimizer in scores.items()
        for optimizer, values in by_optimizer.items()
        for seed, score in enumerate(values)
    ]
    runs = pd.DataFrame(rows, columns=["problem", "optimizer", "seed", "score"])
    runs = runs.assign(n_evals=20, seconds=1.0, evals_to_target=np.nan, seconds_to_target=np.nan)
    curves = pd.concat(
        [runs.assign(n_evals=10 * t, best=runs["score"] * (3 - t), diversity=1 / t) for t in (1, 2)]
    )
    facts = {"measure": "best value", "maximize": maximize, "paired": paired, "floor": None}
    return Study(runs, curves, pd.DataFrame(facts, index=list(scores)))


def test_summary():
    row = made_up({"f": {"a": [1.0, 2, 6]}}).summary().iloc[0]
    assert row[["best", "worst", "mean", "median", "std"]].tolist() == [1, 6, 3, 2, 7**0.5]


def test_holm_steps_down_and_never_reorders():
    corrected = holm(np.array([0.04, 0.01, 0.03, 0.005, 0.9]))
    np.testing.assert_allclose(corrected, [0.09, 0.04, 0.09, 0.025, 0.9])


@pytest.mark.parametrize(("maximize", "outcome"), [(False, "better"), (True, "worse")])
def test_rank_sum_of_samples_that_do_not_overlap(maximize, outcome):
    low = np.arange(6.0)
    found = made_up({"f": {"base": low + 10, "low": low, "same": low + 10}}, maximize=maximize)
    tests = found.compare("base")
    assert tests["p_value"].tolist() == pytest.approx([2 / math.comb(12, 6), 1])
    assert tests["p_holm"][0] == pytest.approx(4 / math.comb(12, 6))
    assert tests["outcome"].tolist() == [outcome, "no difference"]
    assert len(found.compare()) == 3


def test_pairing_finds_a_small_steady_gain():
    splits = 10 * np.arange(8.0)
    scores = {"f": {"a": splits, "b": splits - np.linspace(0.1, 0.8, 8), "c": splits}}
    assert made_up(scores, paired=True).compare("a")["p_value"].tolist() == [2 / 2**8, 1]
    assert made_up(scores).compare("a")["outcome"][0] == "no difference"


@pytest.mark.parametrize(("n_seeds", "outcome"), [(5, "too few runs"), (6, "better")])
def test_a_test_that_cannot_succeed_does_not_say_no_difference(n_seeds, outcome):
    splits = np.arange(1.0, n_seeds + 1)
    found = made_up({"f": {"a": 2 * splits, "b": splits}}, paired=True)
    assert found.compare()["outcome"].tolist() == [outcome]


@pytest.mark.parametrize(
    ("scores", "text"),
    [
        ([6059.714, 6059.716], "6059.7150 ± 0.0014"),
        ([280.0, 320.0], "300.0 ± 28.3"),
        ([-0.25, 0.25], "0.000 ± 0.354"),
        ([1e-30, 3e-30], "2.00e-30 ± 1.41e-30"),
        ([0.0, 0.0], "0 ± 0"),
    ],
)
def test_a_mean_and_its_deviation_are_written_alike(scores, text):
    assert made_up({"f": {"a": scores}}).overview()["a"].tolist() == [text]


def test_the_critical_difference_is_that_of_demsar():
    assert critical_difference(14, 4, 0.05) == pytest.approx(1.25, abs=0.005)


def test_friedman_ranks():
    ranks = made_up({f: {"b": [2.0], "c": [3.0], "a": [1.0]} for f in "wxyz"}).ranks()
    assert ranks["optimizer"].tolist() == [*"abc"] and ranks["mean_rank"].tolist() == [1, 2, 3]
    assert ranks["p_value"][0] == pytest.approx(math.exp(-4))  # chi-squared is 8, on 2 degrees
    tied = made_up({"f": {name: [0.0, 0] for name in "abc"}})
    assert tied.ranks()["p_value"][0] == tied.compare()["p_value"][0] == 1


def test_names_stay_text_in_every_format():
    found = made_up({"f": {AWKWARD: [1e-30, 3e-30], "007": [2.0, np.inf]}})
    assert r"=a\_b\textbar{}\$\textbackslash{}x\{1\}\% \& {*}c{*}" in found.table(style="latex")
    assert r"=a_b\|\$\\x{1}% \& \*c\* \<i\>" in found.table()
    assert "| 007 " in found.table() and " 2e-30 |" in found.table()
    read = pd.read_csv(io.StringIO(found.table("runs", "csv")))
    assert read["optimizer"][0] == f"'{AWKWARD}" and read["score"][0] == pytest.approx(1e-30, abs=0)


def test_plots_show_the_median_and_every_optimizer():
    found = made_up({"f": {"_a": [1e-9, 2, 6], AWKWARD: [3.0, 4, 5]}})
    ax = found.plot_convergence(ax=Figure().subplots())
    assert ax.lines[0].get_xydata().tolist() == [[10, 4], [20, 2]] and ax.get_yscale() == "log"
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["_a", AWKWARD]
    ax = found.plot_boxes(ax=Figure().subplots())
    assert [text.get_text() for text in ax.get_xticklabels()] == ["_a", AWKWARD]


def test_write_keeps_every_file_in_its_folder(tmp_path):
    made_up({"../f": {AWKWARD: [0.0, 1], "b": [1e-5, np.inf]}}).write(tmp_path / "out")
    written = {path.name for path in tmp_path.glob("out/*")}
    assert {"runs.csv", "summary.tex", "compare.md", "ranks.csv", "1-_f.png"} <= written
