"""`fit` and `predict` on tables whose rows repeat, run in time, or lie far out."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from oracle import rmse
from sklearn.datasets import make_friedman1

import jaxwolf
from jaxwolf import WolfRegressor
from jaxwolf.cli.dataset import Roles, prepare
from jaxwolf.io.reader import read_table


def friedman(n_rows, seed):
    X, y = make_friedman1(n_rows, n_features=6, noise=1, random_state=seed)
    return pd.DataFrame(X, columns=[*"abcdef"]).assign(y=y)


def dated(y, random):
    days = pd.date_range("2022-01-01", periods=len(y))
    return pd.DataFrame({"date": days, "a": random.normal(size=len(y)), "y": y})


@pytest.mark.parametrize("jitter", [0, 1e-3])
def test_copies_stay_on_one_side_of_the_test_split(jitter):
    frame = friedman(100, 0)
    noise = jitter * np.random.default_rng(0).normal(size=frame.shape)
    pd.concat([frame, frame + noise]).to_csv("twice.csv", index=False)
    dataset = prepare(read_table(Path("twice.csv")), Roles(("y",)))
    gaps = np.abs(dataset.test.X[:, None] - dataset.train.X).max(axis=2)
    assert gaps.min() > 0.02
    assert 20 <= len(dataset.test.y) <= 60
    assert any("100 rows repeat others" in note for note in dataset.notes)


@pytest.mark.slow
def test_the_saved_model_is_as_good_as_the_printed_one(fit):
    frame = friedman(200, 0)
    frame.to_csv("table.csv", index=False)
    tested = prepare(read_table(Path("table.csv")), Roles(("y",))).test.y[0]
    frame.loc[(frame["y"] - tested).abs().idxmin(), "d"] = 9999
    frame.to_csv("table.csv", index=False)
    printed = fit("table.csv", "--target", "y")["test"]["rmse"]
    new = friedman(2000, 1)
    assert rmse(new["y"], jaxwolf.load("table.wolf").predict(new)) < 1.15 * printed


@pytest.mark.slow
def test_a_random_walk_shows_no_skill_unless_it_is_shuffled(fit):
    random = np.random.default_rng(0)
    walk = dated(100 + random.normal(size=300).cumsum(), random)
    walk.sample(frac=1, random_state=0).to_csv("walk.csv", index=False)
    result = fit("walk.csv", "--target", "y")
    assert result["test"]["r2"] < 0.3
    assert any("--shuffle" in note for note in result["notes"])
    assert fit("walk.csv", "--target", "y", "--shuffle")["test"]["r2"] > 0.5


def test_dates_whose_errors_do_not_run_are_split_at_random():
    random = np.random.default_rng(0)
    dated(random.normal(size=300), random).to_csv("days.csv", index=False)
    assert not prepare(read_table(Path("days.csv")), Roles(("y",))).roles.is_ordered


@pytest.mark.slow
def test_a_gross_target_is_reported_and_spoils_no_metric(fit):
    frame = friedman(200, 0)
    frame.to_csv("table.csv", index=False)
    clean = prepare(read_table(Path("table.csv")), Roles(("y",)))
    for spoiled in clean.train.y[0], clean.test.y[0]:
        row = (frame["y"] - spoiled).abs().idxmin()
        frame.assign(y=frame["y"].mask(frame.index == row, 9999)).to_csv("table.csv", index=False)
        result = fit("table.csv", "--target", "y")
        assert result["test"]["rmse"] < 2.5
        assert any("9999" in note and f"row {row + 2}" in note for note in result["notes"])


@pytest.mark.slow
def test_two_fits_at_once_keep_both_models(frame, fit, monkeypatch):
    frame.to_csv("table.csv", index=False)
    usual_fit = WolfRegressor.fit

    def while_another_finishes(*arguments, **options):
        Path("table.wolf").write_text("the other model")
        return usual_fit(*arguments, **options)

    monkeypatch.setattr(WolfRegressor, "fit", while_another_finishes)
    assert fit("table.csv", "--target", "strength")["model"] == "table-2.wolf"
    assert Path("table.wolf").read_text() == "the other model"


def test_predict_counts_and_names_rows_far_outside_the_training_range(invoke, fitted, frame):
    new = frame.head(6).copy()
    new.loc[[1, 4], "温度"] = 1500
    new.to_csv("new.csv", index=False)
    result = invoke("predict", fitted[0] / "my data.wolf", "new.csv", "--interval", 0.9)
    assert "2 rows lie far outside the training range of '温度'" in result.stderr
    assert "rows 3, 6" in result.stderr
    table = pd.read_csv(io.StringIO(result.stdout))
    width = table["upper"] - table["lower"]
    assert width[[1, 4]].min() > 3 * width.drop([1, 4]).max()
