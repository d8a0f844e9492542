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


def test_an_estimator_saved_from_python(predict, frame):
    X = frame[["温度", "<b>$a_$", "id"]]
    jaxwolf.save(estimator := jaxwolf.LSSVR().fit(X, frame.strength), "bare.wolf")
    np.testing.assert_allclose(
        predict(frame, model="bare.wolf")[0].prediction, estimator.predict(X)
    )
    gappy = X.assign(温度=X["温度"].shift())
    np.testing.assert_allclose(
        predict(gappy, model="bare.wolf")[0].prediction, estimator.predict(gappy)
    )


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


def test_the_model_remembers_its_marker_of_a_missing_cell(fit, predict, frame):
    marked, empty = (frame.assign(温度=frame["温度"].mask(frame.id < 9, x)) for x in (-999, np.nan))
    marked.to_csv("marked.csv", index=False)
    fit("marked.csv", "--target", "strength", "--missing", "-999")
    expected = jaxwolf.load("marked.wolf").predict(empty)
    np.testing.assert_allclose(jaxwolf.load("marked.wolf").predict(marked), expected)
    np.testing.assert_allclose(predict(marked, model="marked.wolf")[0].prediction, expected)


def test_the_saved_model_learns_what_only_the_last_rows_show(invoke, frame):
    promoted = (frame.id >= 85) * 1.0
    late = frame.assign(promotion=promoted, strength=frame.strength + 5 * promoted)
    late.to_csv("late.csv", index=False)
    invoke("fit", "late.csv", "--target", "strength", "--in-order", "--bandwidth", "per_feature")
    model = jaxwolf.load("late.wolf")
    assert "promotion" in model.encoded_names_
    assert np.abs(model.predict(late) - late.strength).max() < 0.5


@pytest.mark.slow
def test_a_report_on_the_fewest_rows(fit, frame):
    frame[:11].to_csv("few.csv", index=False)
    fit("few.csv", "--target", "strength", "--report", "few.html")
    assert "The 50% intervals" in Path("few.html").read_text("utf-8")


def test_after_decimal_commas_a_point_is_not_guessed_at(fit, refused, frame):
    frame.to_csv("german.csv", index=False, sep=";", decimal=",")
    fit("german.csv", "--target", "strength")
    Path("new.csv").write_text("温度;<b>$a_$;mixture\n1.000;1;wet\n", "utf-8")
    assert "--decimal" in refused("predict", "german.wolf", "new.csv")
    assert np.abs(jaxwolf.load("german.wolf").predict(frame) - frame.strength).mean() < 0.1


@pytest.mark.parametrize("option", ["--out", "--report"])
def test_a_table_is_never_replaced_by_a_model_or_a_page(refused, fitted, option):
    Path("precious.csv").write_text("a,b")
    refused("fit", fitted[0] / "my data.csv", "--target", "strength", option, "precious.csv")
    assert Path("precious.csv").read_text() == "a,b"


def test_markers_are_missing_in_the_target_and_in_new_rows(fit, invoke, frame):
    marked = frame.copy()
    marked.loc[::10, "strength"] = -999
    marked.loc[3::25, "温度"] = -200
    marked.to_csv("t.csv", index=False)
    result = fit("t.csv", "--target", "strength")
    assert result["n_rows"] == 90
    assert result["test"]["r2"] > 0.6
    frame.iloc[[0] * 4].assign(温度=[np.nan, -200, 9999, 1]).to_csv("new.csv", index=False)
    empty, known, unseen, real = invoke("predict", "t.wolf", "new.csv").stdout.split()[1:]
    assert float(empty) == pytest.approx(float(known)) == float(unseen) != float(real)


def test_a_label_that_sounds_like_a_summary_is_predicted(fit, invoke, frame):
    houses = pd.DataFrame(
        {"condition": ["Good", "Poor", "Average"] * 10, "area": range(70, 130, 2)}
    )
    houses.assign(price=houses["area"] * 2.5).to_csv("t.csv", index=False)
    fit("t.csv", "--target", "price")
    houses.head(3).assign(area=[120, 80, 100]).to_csv("new.csv", index=False)
    assert len(invoke("predict", "t.wolf", "new.csv").stdout.split()) == 1 + 3
