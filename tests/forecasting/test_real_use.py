"""Known inputs, new rows, many series, closures, and the values that spoil a forecast."""

import numpy as np
import pandas as pd
import pytest
from oracle import rmse

import jaxwolf
from jaxwolf import WolfForecaster

pytestmark = pytest.mark.usefixtures("untuned_forecasts")
RANDOM = np.random.default_rng(0)
DAYS = pd.date_range("2022-01-01", periods=330, name="day")
WEATHER = pd.DataFrame(
    {"heat": RANDOM.normal(20, 6, 330), "feast": RANDOM.choice([None, "yes"], 330, p=[0.9, 0.1])},
    DAYS,
)
DEMAND = (
    100
    + 0.3 * np.arange(330)
    + 2 * (WEATHER["heat"] - 18).abs()
    - 15 * WEATHER["feast"].notna()
    + RANDOM.normal(0, 1, 330)
).rename("demand")
HOURS = pd.date_range("2024-05-01", periods=24 * 30, freq="h", name="time")
SUN = pd.Series(np.sin(np.pi * (HOURS.hour - 5) / 15), HOURS).where(
    HOURS.hour.isin(range(6, 20)), 0
)
SOLAR = 100 * SUN * RANDOM.uniform(0.7, 1, 30).repeat(24) + (SUN > 0) * RANDOM.normal(0, 1, 720)
LOAD = 50 + 10 * np.sin(np.pi * pd.Series(HOURS.hour, HOURS) / 12) + RANDOM.normal(0, 1, 720)


def quick(horizon):
    return WolfForecaster(horizon=horizon, n_iter=2, tune_size=160)


def saved_and_loaded(model, tmp_path):
    jaxwolf.save(model, tmp_path / "model")
    return jaxwolf.load(tmp_path / "model")


@pytest.fixture(scope="module")
def with_weather():
    return quick(5).fit(DEMAND[:300], known=WEATHER[:305])


def test_each_step_sees_the_known_inputs_of_its_own_time(with_weather):
    forecast = with_weather.predict()
    assert rmse(DEMAND[300:305], forecast) < 2.5
    hotter = WEATHER[300:305].copy()
    hotter.iloc[2, 0] = 30
    change = with_weather.predict(known=hotter) - forecast
    assert change.iloc[2] == pytest.approx(24 - 2 * abs(WEATHER["heat"].iloc[302] - 18), abs=3)
    assert (change.iloc[:2] == 0).all()
    pd.testing.assert_series_equal(
        with_weather.predict(known=hotter.reset_index(drop=True)), forecast + change
    )


def test_too_few_future_rows_are_named(with_weather):
    with pytest.raises(ValueError, match=r"5 future steps.*has 2.*2022-11-09"):
        with_weather.predict(DEMAND[300:310], known=WEATHER[300:312])
    with pytest.raises(ValueError, match="'heat' is missing at the future step 2022-11-07"):
        with_weather.predict(DEMAND[:310], known=WEATHER.mask(WEATHER.iloc[310] == WEATHER))


def test_a_changed_unit_is_named(with_weather):
    fahrenheit = WEATHER.assign(heat=32 + 1.8 * WEATHER["heat"])
    with pytest.warns(UserWarning, match="known input 'heat' is .* Check its unit"):
        with_weather.predict(known=fahrenheit[300:])
    with pytest.warns(UserWarning) as caught:
        with_weather.predict(1000 * DEMAND[300:307], known=WEATHER[300:])
    assert any("unit of y" in str(each.message) for each in caught)


def test_an_hourly_series_is_also_held_against_last_week():
    found = quick(2).backtest(LOAD, start=700)
    np.testing.assert_array_equal(found.forecasts["last week"][1], LOAD.shift(168)[700:-1])


def test_future_rows_of_X_are_not_ignored_in_silence():
    with pytest.warns(UserWarning, match="30 rows after the last value of y.*known"):
        quick(1).fit(DEMAND[:300], WEATHER[["heat"]])


def test_new_rows_are_enough(with_weather, tmp_path):
    whole = with_weather.predict_interval(DEMAND[:303], known=WEATHER)
    loaded = saved_and_loaded(with_weather, tmp_path)
    for first in 300, 290:
        new = loaded.predict_interval(DEMAND[first:303], known=WEATHER[first:])
        pd.testing.assert_frame_equal(new, whole, check_freq=False)
    with pytest.raises(ValueError, match="continue the stored series, which ends at 2022-10-27"):
        loaded.predict(DEMAND[:3].shift(900, freq="D"), known=WEATHER.shift(900, freq="D"))


def test_a_refit_keeps_the_settings_and_stores_the_new_rows(with_weather, tmp_path):
    model = saved_and_loaded(with_weather, tmp_path).refit(DEMAND[300:325], known=WEATHER[300:])
    assert model.C_ == with_weather.C_
    assert len(model.model_.support_vectors_) > len(with_weather.model_.support_vectors_)
    assert rmse(DEMAND[325:], model.predict()) < 2.5
    assert model.predict().index.equals(DAYS[325:])


def test_bare_values_that_are_fewer_than_a_window_continue_the_series():
    model = quick(3).fit(LOAD.to_numpy()[:300])
    with pytest.warns(UserWarning, match="taken to follow"):
        forecast = model.predict(LOAD.values[300:305])
    np.testing.assert_allclose(forecast, model.predict(LOAD.values[:305]))
    np.testing.assert_array_equal(
        model.refit(LOAD.values[300:500]).predict(), model.predict(LOAD.values[:500])
    )


def shops(demand):
    series = {"small": demand / 100, "large": 50 * demand[40:], "new": 3 * demand[255:]}
    return pd.concat(series, names=["shop"])


def test_many_series_share_one_model_on_their_own_scales(tmp_path):
    found = quick(5).backtest(shops(DEMAND), known=WEATHER, start="2022-09-28")
    errors = found.scores_by_series.xs("jaxwolf", level=1)["rmse"]
    assert (errors / pd.Series({"small": 0.01, "large": 50, "new": 3}) < 3.5).all()
    forecast = saved_and_loaded(found.model, tmp_path).predict(shops(DEMAND[:320]), known=WEATHER)
    assert forecast.index.names == ["shop", "day"]
    np.testing.assert_allclose(
        forecast["large"], found.forecasts["jaxwolf"].loc["large", DAYS[319]]
    )
    bounds = found.model.predict_interval(shops(DEMAND[:320]), known=WEATHER)
    for shop in "small", "large", "new":
        np.testing.assert_allclose(bounds.loc[shop, "lower"], found.lower.loc[shop, DAYS[319]])
        np.testing.assert_allclose(bounds.loc[shop, "upper"], found.upper.loc[shop, DAYS[319]])
    unseen = pd.concat({"other": 7 * DEMAND[:320]})
    assert rmse(DEMAND[320:325], found.model.predict(unseen, known=WEATHER).to_numpy() / 7) < 3


def test_a_backtest_of_many_series_with_known_inputs_never_sees_the_future():
    origin = DAYS[290]
    y = shops(DEMAND.mask(np.arange(330) % 41 == 3))
    spoiled = y.where(y.index.get_level_values(1) <= origin, 9999 - 7 * y)
    weather = WEATHER.copy()
    weather[296:] = [-40.0, "never seen"]
    with pytest.warns(UserWarning, match="as missing"):
        second = quick(5).backtest(spoiled, known=weather)
    first = quick(5).backtest(y, known=WEATHER)
    for a, b in (first.lower, second.lower), (first.upper, second.upper):
        a, b = (table[table.index.get_level_values(1) <= origin] for table in (a, b))
        assert len(a) > 20
        pd.testing.assert_frame_equal(a, b)


@pytest.mark.parametrize("has_empty_rows", [False, True])
def test_nights_are_a_calendar(has_empty_rows, tmp_path):
    y = SOLAR.where(SUN > 0) if has_empty_rows else SOLAR[SUN > 0]
    model = saved_and_loaded(quick(4).fit(y), tmp_path)
    assert (model.n_missing_, model.season_) == (0, 14)
    forecast = model.predict()
    assert forecast.index.equals(pd.date_range("2024-05-31 06:00", periods=4, freq="h"))
    np.testing.assert_allclose(forecast, 85 * SUN[6:10], rtol=0.2)


@pytest.mark.parametrize(
    ("frequency", "is_open", "season"),
    [
        ("30min", lambda t: (t.day_of_week < 5) & (t.hour >= 9) & (t.hour < 12), 6),
        ("h", lambda t: t.day_of_week < 5, 24),
        ("h", lambda t: (t.day_of_week < 5) & (t.hour >= 10) & (t.hour < 18), 8),
        ("D", lambda t: t.day_of_week < 6, 6),
        ("D", lambda t: t.day_of_week.isin([0, 2, 4]), 3),
        ("MS", lambda t: ~t.month.isin([7, 8]), 10),
    ],
)
def test_the_next_open_times_are_forecast(frequency, is_open, season):
    every = pd.date_range("2024-01-01", periods=2000, freq=frequency, tz="Europe/Paris")
    times = every[is_open(every)][: 160 if season < 24 else 480]
    y = pd.Series(np.arange(len(times)) % season + 5.0, times)
    model = quick(12).fit(y[:-12].drop(times[40]))
    assert (model.n_missing_, model.season_) == (1, season)
    pd.testing.assert_series_equal(model.predict(), y[-12:], check_freq=False, atol=0.1)


@pytest.mark.parametrize("seed", range(10))
def test_gaps_at_random_close_nothing(seed):
    from jaxwolf.forecasting.series import read_history

    y = LOAD[: 24 * (3 + 2 * seed)].sample(frac=0.7, random_state=seed)
    assert read_history(y, None, None).timeline.open_times is None


@pytest.mark.parametrize("places", [[0], [300], [690], [719], [200, 201, 202, 203, 204, 600]])
@pytest.mark.filterwarnings("ignore:The last 1 values")
def test_gross_values_are_missing_values(places):
    spoiled = LOAD.copy()
    spoiled.iloc[places] = 9999
    with pytest.warns(UserWarning, match="the first is 9999"):
        model = quick(6).fit(spoiled)
    assert model.n_missing_ == len(places)
    assert rmse(50 + 10 * np.sin(np.pi * np.arange(6) / 12), model.predict()) < 1


def test_a_new_level_and_a_weekly_peak_are_data():
    peaks = LOAD + 500 * ((HOURS.day_of_week == 4) & (HOURS.hour == 3))
    assert quick(6).fit(peaks).predict().iloc[3] > 400
    with pytest.warns(UserWarning, match="2 values"):
        assert quick(6).fit(LOAD + 500 * (np.arange(720) > 650)).predict().min() > 500


def test_solar_power_is_0_at_night_and_intervals_follow_the_hour():
    found = quick(24).backtest(SOLAR)
    assert found.scores["coverage"]["jaxwolf"] > 0.8
    bounds = found.model.predict_interval(SOLAR)
    is_night = SUN[:24].to_numpy() == 0
    assert (bounds[is_night] == 0).all(axis=None)
    assert (found.model.predict(SOLAR)[is_night] == 0).all()
    widths = bounds["upper"] - bounds["lower"]
    assert widths.iloc[12] > 2 * widths.iloc[6] > 0


@pytest.mark.parametrize("n_zeros", [58, 300])
def test_a_series_that_has_just_woken_has_wide_intervals(n_zeros):
    y = pd.Series(np.r_[np.zeros(n_zeros), 2, 18], DAYS[: n_zeros + 2])
    bounds = quick(3).fit(y).predict_interval()
    assert (bounds["upper"] - bounds["lower"] > 5).all()
    assert (bounds["lower"] >= 0).all()


def test_intervals_widen_after_large_errors():
    model = quick(6).fit(LOAD)
    rough = LOAD + np.r_[np.zeros(680), np.random.default_rng(1).normal(0, 4, 40)]
    calm, wide = (np.diff(model.predict_interval(y)).mean() for y in (LOAD, rough))
    assert wide > 2 * calm


def test_a_short_growing_season_beats_the_seasonal_naive():
    months = np.arange(66)
    noise = np.random.default_rng(2).normal(0, 0.02, 66)
    y = 100 * np.exp(0.015 * months + 0.3 * np.sin(np.pi * months / 6) + noise)
    model = WolfForecaster(horizon=18, season=12).fit(y[:48])
    assert model.model_ is None
    assert rmse(y[48:], model.predict()) < 0.3 * rmse(y[48:], np.resize(y[36:48], 18))


@pytest.fixture
def daily():
    y = pd.Series(100 + 5 * np.sin(np.arange(330) * np.pi / 3.5), DAYS) + LOAD.values[:330] % 1
    return y, quick(3).fit(y[:150])


@pytest.mark.filterwarnings("ignore:Took", "ignore:The last")
@pytest.mark.parametrize("is_constant", [False, True])
def test_a_new_level_is_followed_when_it_comes_row_by_row(daily, is_constant):
    y, model = daily
    higher = y * (not is_constant) + 200 + 100 * is_constant
    for day in range(150, 155):
        model.refit(higher[day : day + 1])
    np.testing.assert_allclose(model.predict(), higher[155:158], atol=12 if is_constant else 3)


def test_a_refit_loses_no_stored_value(daily):
    y, model = daily
    assert model.refit(y[100:101] + 1).predict().index[0] == DAYS[150]
    assert model.refit(y[149:220] * 1.001).refit(y[222:223]).n_missing_ == 2
    with pytest.raises(ValueError, match="all the stored steps"):
        model.refit(y[:60].shift(-20, freq="D"))


def test_a_backtest_scores_real_peaks_and_not_markers(daily):
    y, model = daily
    y = y.copy()
    y.iloc[[160, 170]] = 250, 9999
    with pytest.warns(UserWarning, match="2 values"):
        truth = model.backtest(y, start=150).truth
    assert truth.max(axis=None) == 250


def test_later_rows_do_not_decide_which_times_are_closed(daily):
    y, _ = daily
    closed = y[DAYS.day_of_week < 6]
    with pytest.warns(UserWarning, match="usually closed"):
        found = quick(3).backtest(y[(DAYS.day_of_week < 6) | (DAYS[170] < DAYS)], start=DAYS[150])
    pd.testing.assert_frame_equal(found.lower, quick(3).backtest(closed, start=DAYS[150]).lower)


@pytest.mark.parametrize("order", [[0, 1], [1, 0]])
def test_numbered_series_with_months_and_one_that_has_ended(order):
    months = pd.period_range("2020-01", periods=60, freq="M")
    y = pd.Series(np.tile(np.arange(60.0), 3), pd.MultiIndex.from_product([[1, 2, 3], months]))
    y.iloc[-25:] = np.nan
    with pytest.warns(UserWarning, match="has ended.*series 3"):
        forecast = quick(1).fit(y.reorder_levels(order)).predict()
    assert forecast.index.tolist() == [(1, pd.Timestamp("2025")), (2, pd.Timestamp("2025"))]


@pytest.mark.slow
def test_new_known_inputs_as_people_give_them(with_weather):
    expected = with_weather.predict()
    future = WEATHER[300:305]
    for y, known in (DEMAND[300:305] * np.nan, future), (None, future.to_dict("list")):
        np.testing.assert_allclose(with_weather.predict(y, known=known), expected)
    assert len(with_weather.predict(known=future.assign(feast=np.nan))) == 5
    with pytest.warns(UserWarning, match="3 of the new rows lack a known input"):
        with_weather.predict(DEMAND[300:308], known=WEATHER[308:])
    with pytest.raises(ValueError, match="'heat' must hold only numbers"):
        with_weather.predict(known=future.assign(heat="n/a"))
    with pytest.raises(ValueError, match="'heat' is missing"):
        with_weather.predict(known=future.assign(heat=-9999))


def test_a_midnight_that_the_clocks_skip():
    days = pd.date_range(end="2024-09-06", periods=40, tz="America/Santiago")
    assert quick(3).fit(pd.Series(np.arange(40.0), days)).predict().index.day.tolist() == [7, 8, 9]
