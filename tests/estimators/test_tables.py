"""`fit` takes a table with text, dates and gaps, and learns its encoding without a leak."""

import numpy as np
import pandas as pd
import pytest
from oracle import wave
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.model_selection import cross_val_score

import jaxwolf
from jaxwolf import LSSVC, LSSVR, WolfRegressor

random = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "heat": random.uniform(-2, 2, 200),
        "town": random.choice(["Oslo", "北京", "Lima", None], 200),
        "grade": pd.Categorical(random.choice([10, 20, 30], 200)),
        "day": pd.Timestamp("2022-01-01") + pd.to_timedelta(random.integers(900, size=200), "D"),
        "name": [f"row {row}" for row in range(200)],
    }
)
y = np.sin(2 * FRAME["heat"]) + 2 * (FRAME["town"] == "Lima") + (FRAME["grade"] == 20)
y = y.to_numpy() + random.normal(0, 0.05, 200)
FRAME.loc[::40, "heat"] = np.nan


@pytest.fixture(scope="module")
def model():
    return WolfRegressor().fit(FRAME[:150], y[:150])


def test_it_learns_and_speaks_of_the_users_columns(model):
    assert model.score(FRAME[150:], y[150:]) > 0.9
    assert model.feature_names_in_.tolist() == [*FRAME]
    importances = pd.Series(model.feature_importances_, [*FRAME])
    assert importances[["heat", "town", "grade"]].min() > 0.02 > importances[["day", "name"]].max()
    widths = pd.Series(model.sigma_, model.encoded_names_)
    assert widths.filter(like="town").nunique() == widths.filter(like="grade").nunique() == 1
    assert widths.nunique() > 3


def test_it_equals_a_fit_on_features_made_by_hand():
    columns = FRAME[["heat", "town"]].fillna({"town": "Bern"})
    by_hand = pd.get_dummies(columns.fillna({"heat": columns["heat"][:150].median()}), dtype=float)
    raw, made = (
        LSSVR(scale=None).fit(X[:150], y[:150]).predict(X[150:]) for X in (columns, by_hand)
    )
    np.testing.assert_allclose(raw, made, atol=1e-9)


def test_scikit_learns_tools_take_the_raw_table(model):
    assert cross_val_score(model.freeze(), FRAME, y, cv=3).min() > 0.85
    losses = permutation_importance(model, FRAME, y, n_repeats=2, random_state=0).importances_mean
    assert losses.argmax() == 1
    towns = partial_dependence(model, FRAME.dropna(), ["town"], categorical_features=["town"])
    assert towns["grid_values"][0][towns["average"][0].argmax()] == "Lima"


@pytest.mark.slow
def test_a_study_takes_the_raw_table():
    estimator = WolfRegressor(kernel="rbf", bandwidth="shared")
    found = jaxwolf.study((estimator, FRAME.drop(columns="day"), y), ["igwo"], n_seeds=2)
    assert (found.runs["test_r2"] > 0.7).all()


def test_a_frozen_model_takes_rows_with_other_categories(model):
    is_kept = (FRAME["town"] != "Oslo").to_numpy()
    assert model.freeze().fit(FRAME[is_kept], y[is_kept]).score(FRAME, y) > 0.8
    again = model.freeze().fit(FRAME[:150], y[:150])
    np.testing.assert_allclose(again.predict(FRAME), model.predict(FRAME), atol=1e-8)


def test_the_file_keeps_the_encoding(model, tmp_path):
    jaxwolf.save(model, tmp_path / "model.wolf")
    loaded = jaxwolf.load(tmp_path / "model.wolf")
    assert type(loaded) is WolfRegressor
    reordered = FRAME[FRAME.columns[::-1]]
    np.testing.assert_array_equal(loaded.predict_interval(reordered), model.predict_interval(FRAME))


@pytest.mark.parametrize("has_gaps_in_training", [False, True])
def test_a_missing_number_takes_the_training_median(has_gaps_in_training):
    X, target = wave(81)
    X[0, 1] = np.nan if has_gaps_in_training else X[0, 1]
    model = LSSVC().fit(X, target > 0)
    values = model.decision_function([[1, np.nan, 0], [1, np.nanmedian(X[:, 1]), 0]])
    assert values[0] == pytest.approx(values[1])


def test_a_column_that_new_rows_lack_is_named(model):
    with pytest.raises(ValueError, match="lacks the column 'town'"):
        model.predict(FRAME.drop(columns="town"))


@pytest.mark.parametrize(
    "changed",
    [
        FRAME.rename_axis("id"),
        FRAME.set_axis(pd.date_range("2020-01-01", periods=200)),
        FRAME.astype({"day": "date32[pyarrow]", "heat": "Sparse[float]"}),
        FRAME.to_numpy(),
    ],
)
def test_the_index_and_the_storage_of_a_table_do_not_matter(changed):
    columns = FRAME if hasattr(changed, "columns") else FRAME.astype({"grade": float})
    wanted = LSSVR().fit(columns, y).predict(columns)
    np.testing.assert_allclose(LSSVR().fit(changed, y).predict(changed), wanted, atol=1e-9)


def test_numbers_that_cannot_be_read_and_unknown_labels_are_named(model):
    with pytest.raises(ValueError, match="look like numbers"):
        LSSVR().fit(FRAME.assign(name=[f"{value}±0.3" for value in y]), y)
    with pytest.raises(ValueError, match="no label 'Olso'"):
        model.as_function({"town": "Olso", "grade": 10, "day": "2022-05-01"})
