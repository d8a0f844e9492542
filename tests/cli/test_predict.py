import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import jaxwolf


@pytest.fixture
def model(fitted):
    return fitted[0] / "my data.wolf"


@pytest.fixture
def predict(invoke, model):
    def predict(frame, *words, model=model, **how):
        frame.to_csv("new.csv", index=False, **how)
        result = invoke("predict", model, "new.csv", *words)
        assert result.exit_code == 0, result.stderr
        return pd.read_csv(io.StringIO(result.stdout)), result.stderr

    return predict


def test_columns_are_matched_by_name_as_in_python(predict, model, frame):
    expected = jaxwolf.load(model).predict(frame)
    assert np.abs(expected - frame.strength).mean() < 0.1
    shuffled = frame.iloc[:, ::-1].drop(columns=["id", "strength"]).rename(columns=str.upper)
    output, _ = predict(shuffled.assign(remark="x"))
    assert list(output) == ["prediction"]
    np.testing.assert_allclose(output.prediction, expected)


@pytest.mark.parametrize("absent", [[], ["strength"], ["id", "strength"]])
def test_without_a_header_they_are_matched_by_position(predict, model, frame, absent):
    output, said = predict(frame.drop(columns=absent), header=False)
    np.testing.assert_allclose(output.prediction, jaxwolf.load(model).predict(frame))
    assert "by position" in said


def test_every_row_gets_a_prediction(predict, frame):
    new = frame.head(3).assign(温度=[np.nan, 0, 1], mixture=["wet", "frozen", None], strength=None)
    output, said = predict(new, "--interval", "0.9", "--with-input")
    assert list(output) == [*frame, "prediction", "lower", "upper"]
    assert output.id.tolist() == [0, 1, 2]
    assert ((output.lower < output.prediction) & (output.prediction < output.upper)).all()
    assert "1 missing cell of '温度'" in said
    assert "2 cells of 'mixture'" in said


def test_a_file_with_chinese_in_it_opens_in_excel(invoke, fitted, model):
    invoke("predict", model, fitted[0] / "my data.csv", "--with-input", "--out", "out.csv")
    assert Path("out.csv").read_bytes().startswith("\ufeffid,温度".encode())


def test_an_estimator_saved_from_python(predict, refused, frame):
    X = frame[["温度", "<b>$a_$", "id"]]
    jaxwolf.save(estimator := jaxwolf.LSSVR().fit(X, frame.strength), "bare.wolf")
    np.testing.assert_allclose(
        predict(frame, model="bare.wolf")[0].prediction, estimator.predict(X)
    )
    frame.assign(温度=frame["温度"].shift()).to_csv("gap.csv", index=False)
    assert "row 2: '温度' is missing" in refused("predict", "bare.wolf", "gap.csv")


def test_mistakes(refused, model, frame):
    frame.drop(columns="温度").to_csv("lacking.csv", index=False)
    frame.assign(温度="hot").to_csv("words.csv", index=False)
    Path("cut.wolf").write_bytes(model.read_bytes()[:-200])
    assert "lacks the column '温度'" in refused("predict", model, "lacking.csv")
    assert "'hot' is not a number" in refused("predict", model, "words.csv")
    assert "also an input" in refused("predict", model, "words.csv", "--out", model)
    assert "out.csv" in refused("predict", model, "words.csv", "--out", "out.xlsx")
    assert "--interval" in refused("predict", model, "words.csv", "--interval", "90")
    assert "cut.wolf" in refused("predict", "cut.wolf", "words.csv")
    assert "words.csv" in refused("predict", "words.csv", model)
