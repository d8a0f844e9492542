import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from jaxwolf import LSSVR, study
from jaxwolf.cli.console import OneLineErrors
from jaxwolf.cli.study import study_command

SMALL = ["-o", "gwo,random", "--seeds", "2", "--wolves", "4", "--generations", "3"]


def invoke(*words):
    group = OneLineErrors(commands=[study_command])
    return CliRunner().invoke(group, ["study", *map(str, words)], catch_exceptions=False)


def test_functions_are_studied_written_and_resumed(tmp_path):
    words = "sphere", "--dims", 2, "--shift", 0.1, "--out", tmp_path / "out", *SMALL
    first = invoke(*words)
    assert first.exit_code == 0 and "mean_rank" in first.stdout
    runs = pd.read_csv(tmp_path / "out" / "runs.csv")
    assert runs["optimizer"].tolist() == ["gwo", "gwo", "random", "random"]
    assert invoke(*words).stdout == first.stdout  # the times too, so nothing ran again


def test_a_table_is_a_tuning_problem(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).uniform(size=(60, 5)), columns=[*"abcde"])
    table.assign(y=table["a"] + table["b"]).to_csv(tmp_path / "t.csv", index=False)
    found = json.loads(invoke(tmp_path / "t.csv", "--target", "y", "--json", *SMALL).stdout)
    assert [row["n_evals"] for row in found["summary"]] == [12, 12]
    assert all(row["mean"] < 0.2 for row in found["summary"])
    assert found["compare"][0]["test"] == "signed-rank"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["spheer"], "neither a file nor one of sphere"),
        (["sphere", "--baseline", "woa"], "--baseline must be"),
        (["sphere", "--shift", 3], "shift must be"),
        ([__file__], "--target"),
    ],
)
def test_mistakes_take_one_line(words, message):
    result = invoke(*words)
    assert result.exit_code == 1 and message in result.stderr and result.stderr.count("\n") == 1


def test_models_are_compared_on_a_table(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).uniform(size=(60, 5)), columns=[*"abcde"])
    table.assign(y=1 + table["a"] + table["b"]).to_csv(tmp_path / "t.csv", index=False)
    words = (
        "--target",
        "y",
        "--models",
        "untuned,linear,svm",
        "--seeds",
        2,
        "--out",
        tmp_path / "out",
    )
    found = json.loads(invoke(tmp_path / "t.csv", *words, "--json").stdout)
    assert found["ranks"][0]["optimizer"] == "linear"
    assert "mape" in (tmp_path / "out" / "metrics.md").read_text("utf-8")


def test_each_split_encodes_a_mixed_table_as_python_does(tmp_path):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"a": random.normal(size=60), "kind": random.choice([*"pqr"], 60)})
    y = X["a"] + (X["kind"] == "q") + random.normal(0, 0.1, 60)
    X.loc[::7, "a"] = np.nan
    X.assign(y=y).to_csv(tmp_path / "t.csv", index=False)
    words = "--target", "y", "--models", "untuned,linear", "--seeds", 2, "--metric", "mae"
    found = json.loads(invoke(tmp_path / "t.csv", *words, "--json").stdout)
    expected = study((X, y), LSSVR(), n_seeds=2).runs["test_mae"].mean()
    assert found["metrics"][0]["mae"] == pytest.approx(expected)
    assert found["summary"][0]["mean"] == pytest.approx(expected)


def test_the_tuned_model_takes_the_budget(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).uniform(size=(60, 5)), columns=[*"abcde"])
    table.assign(y=table["a"] + table["b"]).to_csv(tmp_path / "t.csv", index=False)
    words = "--target", "y", "--models", "tuned", "--seeds", 1, "--max-evals", 40, "--json"
    assert json.loads(invoke(tmp_path / "t.csv", *words).stdout)["summary"][0]["n_evals"] <= 40
