import numpy as np
import pandas as pd
import pytest
from oracle import rmse

import jaxwolf
from jaxwolf import WolfForecaster
from jaxwolf.forecasting.series import read_history
from jaxwolf.forecasting.task import find_origins

HORIZON = 6
STEPS = np.arange(506)
TRUTH = pd.Series(
    0.05 * STEPS + 3 * np.sin(2 * np.pi * STEPS / 24),
    pd.date_range("2024-01-01", periods=506, freq="h"),
    name="load",
)
SERIES = (TRUTH + np.random.default_rng(0).normal(0, 0.2, 506))[:500]


@pytest.fixture(scope="module")
def model():
    return WolfForecaster(horizon=HORIZON).fit(SERIES[:400])


def test_a_trend_goes_on_far_past_the_training_range(model):
    forecast = model.predict(SERIES + 1000)
    assert forecast.index.equals(TRUTH.index[500:])
    assert forecast.name == "load"
    assert rmse(TRUTH[500:] + 1000, forecast) < 0.4


def test_the_backtest_beats_the_naive_forecasts_and_covers(model):
    found = model.backtest(SERIES)
    assert found.model is model
    errors = found.scores["rmse"]
    assert errors["jaxwolf"] < 0.3 * min(errors["naive"], errors["seasonal naive"])
    assert 0.8 < found.scores["coverage"]["jaxwolf"] <= 0.99
    steps = np.arange(399, 494)[:, None] + np.arange(1, 7)
    y = SERIES.to_numpy()
    assert errors["seasonal naive"] == pytest.approx(
        np.sqrt(np.mean((y[steps] - y[steps - 24]) ** 2))
    )
    np.testing.assert_allclose(found.forecasts["jaxwolf"].iloc[9], model.predict(SERIES[:409]))


@pytest.mark.parametrize("origin", [399, 450])
def test_values_after_the_origin_change_nothing(origin):
    gappy = SERIES.mask(STEPS[:500] % 37 == 5)
    changed = gappy.where(STEPS[:500] <= origin, -50 * gappy)
    first, second = (WolfForecaster(horizon=HORIZON).backtest(y, y**2) for y in (gappy, changed))
    until = slice(SERIES.index[origin])
    for side in ("lower", "upper"):
        pd.testing.assert_frame_equal(getattr(first, side)[until], getattr(second, side)[until])


def test_no_training_target_reaches_a_validation_target():
    histories = [read_history(y, None, None) for y in (SERIES, SERIES[100:300])]
    series, steps, splits = find_origins(histories, 10, HORIZON, 3)
    hours = steps + 100 * series
    for train, test in splits:
        assert hours[train].max() + HORIZON <= hours[test].min()


@pytest.mark.slow
def test_the_hunt_finds_a_long_memory_without_compiling_for_each_length(compilations):
    y = np.random.default_rng(0).normal(size=600)
    for step in range(20, 600):
        y[step] += 0.95 * y[step - 20]
    with compilations() as compiled:
        found = WolfForecaster(horizon=1, window=(2, 30)).fit(y)
    assert found.window_ >= 20
    assert sum("scan" in name for name in compiled) <= 2
    assert found.predict().shape == (1,)
    assert found.predict_interval().shape == (1, 2)


def test_another_series_that_leads_helps():
    cause = np.random.default_rng(0).normal(size=403)
    scores = WolfForecaster(horizon=2, window=5).backtest(cause[:400], cause[3:]).scores["rmse"]
    assert scores["jaxwolf"] < 0.3 * scores["naive"]


def test_unsorted_and_repeated_rows_and_absent_rows(model):
    messy = pd.concat([SERIES, SERIES[:9]]).sample(frac=1, random_state=0)
    pd.testing.assert_series_equal(model.predict(messy), model.predict(SERIES))
    absent = SERIES.index[490:493]
    marked = SERIES.mask(SERIES.index.isin(absent))
    pd.testing.assert_series_equal(model.predict(SERIES.drop(absent)), model.predict(marked))


@pytest.mark.parametrize("frequency", ["MS", "ME", "QS", "B", "W", "15min"])
def test_calendar_steps_survive_a_gap(frequency):
    stamps = pd.date_range("2001-01-01", periods=43, freq=frequency)
    history = read_history(pd.Series(1.0, stamps[:40].delete(7)), None, None)
    assert np.flatnonzero(np.isnan(history.y)).tolist() == [7]
    assert history.timeline.stamps(0, 3).equals(stamps[40:])


def test_a_constant_series_stays_constant():
    assert (WolfForecaster(horizon=HORIZON).fit(0 * SERIES[:400] + 7).predict() == 7).all()


def test_save_and_load(model, tmp_path):
    jaxwolf.save(model, tmp_path / "model")
    loaded = jaxwolf.load(tmp_path / "model")
    pd.testing.assert_frame_equal(loaded.predict_interval(), model.predict_interval())


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (SERIES[:25], "at least 26 steps"),
        (pd.concat([SERIES, SERIES + 1]), "repeated timestamps"),
        (SERIES.set_axis(SERIES.index + pd.to_timedelta(STEPS[:500] ** 2 % 59, "min")), "step"),
        (SERIES * np.inf, "infinite"),
        (SERIES * np.nan, "missing"),
        (np.ones((99, 2)), "one series"),
    ],
)
def test_a_bad_series_is_named(y, message):
    with pytest.raises(ValueError, match=message):
        WolfForecaster(horizon=HORIZON).fit(y)


def test_row_labels_that_a_sort_left_behind_are_not_taken_for_steps():
    newest_first = pd.DataFrame({"day": np.arange(100)[::-1], "y": np.arange(100.0)[::-1]})
    with pytest.raises(ValueError, match="reset_index"):
        WolfForecaster(horizon=1).fit(newest_first.sort_values("day")["y"])
    assert read_history(newest_first.set_index("day")["y"], None, None).y.tolist() == list(
        range(100)
    )


def test_the_kernel_part_learns_what_no_linear_part_can():
    y = [0.3]
    for _ in range(399):
        y.append(3.9 * y[-1] * (1 - y[-1]))
    found = WolfForecaster(horizon=2).backtest(np.array(y))
    assert found.model.kernel_share_ > 0.95
    assert found.scores["rmse"]["jaxwolf"] < 0.02
