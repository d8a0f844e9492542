import io
import os
import re
import shlex
from html import unescape
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import jaxwolf


def test_fit_beats_its_baselines_and_saves_a_model_of_all_rows(fitted, frame):
    folder, result = fitted
    assert (result["n_rows"], result["n_test"], result["task"]) == (100, 20, "regression")
    assert result["features"] == [
        "温度",
        "<b>$a_$",
        f"mixture: {frame.mixture.value_counts().index[1]}",
    ]
    assert result["test"]["r2"] > 0.95
    untuned, trivial = (result["baselines"][name]["rmse"] for name in ("untuned", "trivial"))
    assert result["test"]["rmse"] < untuned < trivial
    estimator = jaxwolf.load(folder / "my data.wolf").estimator
    assert len(estimator.dual_coef_) == 100
    assert result["params"]["C"] == estimator.C_


def test_a_spreadsheet_export_gives_the_same_fit(fitted, frame, fit):
    text = "试验记录\r\n" + frame.to_csv(sep=";", decimal=",", lineterminator="\r\n")
    Path("export.csv").write_bytes(text.encode("gbk"))
    result = fit("export.csv", "--target", "-1")
    assert (result["test"], result["params"]) == (fitted[1]["test"], fitted[1]["params"])


def test_the_report_is_self_contained_and_keeps_names_as_text(fitted):
    page = (fitted[0] / "report.html").read_text(encoding="utf-8")
    assert page.count("<svg") == 9
    assert ">温度</text>" in page
    assert ">&lt;b&gt;$a_$</text>" in page
    assert "<b>$a_" not in page
    assert not re.search(r'<script|<link|(src|href)="(?!#|data:)', page)
    assert f"{fitted[1]['test']['rmse']:#.4g}" in page


def test_the_command_in_the_report_reproduces_it(fitted, invoke):
    page = (fitted[0] / "report.html").read_text(encoding="utf-8")
    Path("my data.csv").write_bytes((fitted[0] / "my data.csv").read_bytes())
    Path("my data.wolf").write_text("an earlier model")
    _, *words = shlex.split(unescape(re.search("<pre>(.*)</pre>", page)[1]))
    assert "--seed" in words
    assert invoke(*words).exit_code == 0
    assert Path("report.html").read_text(encoding="utf-8") == page
    assert Path("my data.wolf").read_text() == "an earlier model"
    assert Path("my data-2.wolf").exists()


def test_classes_from_fit_to_predict(frame, fit, invoke, refused):
    grades = np.where(frame.strength > 0.5, "=强", "<i>weak")
    frame.assign(strength=grades).to_csv("t.csv", index=False)
    result = fit("t.csv", "--target", "strength", "--report", "r.html")
    assert result["task"] == "classification"
    assert result["test"]["accuracy"] >= 0.8
    assert "<i>" not in Path("r.html").read_text(encoding="utf-8")
    output = pd.read_csv(
        io.StringIO(invoke("predict", "t.wolf", "t.csv", "--probabilities").stdout)
    )
    assert set(output.prediction) == {"'=强", "<i>weak"}
    assert ((output["probability_=强"] > 0.5) == (output.prediction == "'=强")).all()
    assert "--probabilities" in refused("predict", "t.wolf", "t.csv", "--interval", "0.9")


@pytest.mark.slow
def test_several_targets(frame, fit, invoke):
    frame.assign(load=1000 + 100 * frame.strength).to_csv("t.csv", index=False)
    result = fit("t.csv", "--target", "strength", "--target", "load", "--report", "r.html")
    assert all(scores["r2"] > 0.95 for scores in result["test_per_target"].values())
    output = pd.read_csv(
        io.StringIO(invoke("predict", "t.wolf", "t.csv", "--interval", 0.9).stdout)
    )
    np.testing.assert_allclose(output.prediction_load, 1000 + 100 * output.prediction_strength)
    assert output.prediction_load.between(output.lower_load, output.upper_load).all()


@pytest.mark.parametrize("split", [["--group", "batch"], ["--time", "batch"]], ids=str)
def test_grouped_and_ordered_fits(frame, fit, split):
    frame.assign(batch=frame.id // 5).to_csv("t.csv", index=False)
    result = fit("t.csv", "--target", "strength", *split)
    assert result["test"]["r2"] > 0.9
    assert "batch" not in result["features"]
    assert jaxwolf.load("t.wolf").predict_interval(frame).shape == (100, 2)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["absent.csv", "--target", "y"], "does not exist"),
        (["t.csv"], "--target"),
        (["t.csv", "--target", "strenght"], "Did you mean 'strength'"),
        (["t.csv", "--target", "strength", "--kernel", "rfb"], "'rbf'"),
        (["t.csv", "--target", "strength", "--out", "./link"], "also an input"),
        (["t.csv", "--target", "strength", "--report", "link"], "also an input"),
        (["t.csv", "--target", "strength", "--out", "a", "--report", "a"], "another output"),
        (["t.csv", "--target", "strength", "--out", "absent/m.wolf"], "folder absent"),
        (["t.csv", "--target", "mixture", "--robust"], "for regression"),
    ],
)
def test_a_mistake_is_one_line_and_writes_nothing(frame, refused, words, cause):
    frame.to_csv("t.csv", index=False)
    os.link("t.csv", "link")
    assert cause in refused("fit", *words)
    assert sorted(path.name for path in Path().iterdir()) == ["link", "t.csv"]
    pd.testing.assert_frame_equal(pd.read_csv("t.csv"), frame)


def test_the_metrics_of_classes_and_their_weights(frame, fit):
    is_rare = frame["strength"] > frame["strength"].quantile(0.7)
    frame.assign(strength=is_rare.map({True: "rare", False: "usual"})).to_csv("t.csv", index=False)
    result = fit("t.csv", "--target", "strength", "--test", "t.csv", "--class-weight", "balanced")
    model = jaxwolf.load("t.wolf")
    assert model.class_weight == "balanced"
    p = model.predict_proba(frame)[:, 0]
    assert result["test"]["auc"] == pytest.approx(metrics.roc_auc_score(is_rare, p))
    assert result["test"]["log_loss"] == pytest.approx(metrics.log_loss(is_rare, p))
    assert result["recall"]["rare"] == pytest.approx(metrics.recall_score(is_rare, p > 0.5))
    assert result["baselines"]["boosting"]["accuracy"] > 0.8


def test_mape_and_the_standard_error_of_a_mean(frame, fit):
    frame.assign(strength=frame["strength"] + 9).to_csv("t.csv", index=False)
    result = fit("t.csv", "--target", "strength", "--test", "t.csv")
    errors = (frame["strength"] + 9 - jaxwolf.load("t.wolf").predict(frame)).abs()
    assert result["test"]["mape"] == pytest.approx((errors / (frame["strength"] + 9)).mean())
    assert result["test_standard_errors"]["mae"] == pytest.approx(errors.sem(), rel=0.3)
