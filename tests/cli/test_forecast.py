import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import jaxwolf

pytestmark = pytest.mark.usefixtures("untuned_forecasts")
MONTHS = pd.date_range("2010-01-01", periods=123, freq="MS")
SALES = 100 + np.arange(123) + 20 * np.sin(np.arange(123) * np.pi / 6)
WORDS = "forecast", "sales.csv", "--target", "sales", "--horizon", 3


def write(times):
    table = pd.DataFrame({"month": times[:120], "sales": SALES[:120]})
    table.drop(50).sample(frac=1, random_state=0).to_csv("sales.csv", index=False)


@pytest.mark.parametrize("times", [MONTHS, MONTHS.strftime("%Y%m")], ids=["dates", "digits"])
def test_a_dated_forecast_from_unsorted_rows_with_a_gap(invoke, times):
    write(times)
    result = invoke(*WORDS, "--time", "month", "--plot", "f.png", "--save", "f.wolf")
    found = pd.read_csv(io.StringIO(result.stdout), parse_dates=["month"])
    assert found["month"].tolist() == MONTHS[120:].tolist()
    np.testing.assert_allclose(found["prediction"], SALES[120:], atol=2)
    assert (found["lower"] <= found["upper"]).all()
    assert "1 of them missing" in result.stderr
    assert "seasonal naive" in result.stderr
    np.testing.assert_allclose(jaxwolf.load("f.wolf").predict(), found["prediction"])
    assert Path("f.png").read_bytes().startswith(b"\x89PNG")


def test_step_numbers_go_on(invoke):
    write(1000 + 5 * np.arange(123))
    found = json.loads(invoke(*WORDS, "--time", "month", "--json").stdout)
    assert found["forecast"]["time"] == ["1600", "1605", "1610"]
    assert found["test"]["rmse"] < found["baselines"]["naive"]["rmse"]


def test_mistakes(refused):
    write(MONTHS)
    assert "--time" in refused(*WORDS)
    assert "at least" in refused(*WORDS[:-1], 99, "--time", "month")
    assert "overwritten" in refused(*WORDS, "--time", "month", "--out", "sales.csv")


@pytest.mark.parametrize(
    ("times", "following"),
    [
        (pd.date_range("2023-02-01", periods=120, tz="Europe/Berlin"), "2023-06-01"),
        (MONTHS.tz_localize("Asia/Shanghai"), "2020-01-01"),
        (
            pd.date_range("2023-03-24", periods=120, freq="h", tz="Europe/Berlin"),
            "2023-03-29 01:00:00+02:00",
        ),
        (pd.date_range("2018-01-01", periods=120, freq="W-MON").strftime("%G%V"), "2020-04-20"),
    ],
    ids=["days", "months", "hours", "weeks"],
)
def test_times_keep_their_own_clock_and_calendar(invoke, times, following):
    write(times)
    result = invoke(*WORDS, "--time", "month", "--no-backtest")
    assert result.stdout.splitlines()[1].split(",")[0] == following
    assert " 1 of them missing" in result.stderr


def test_a_time_from_several_columns_and_markers_in_the_series(invoke):
    times = pd.date_range("2023-03-13 01:00", periods=96, freq="h")
    load = 500 + 80 * np.sin(np.pi * times.hour.to_numpy() / 12)
    load[[20, 21, 50, 95]] = -999
    columns = {"date": times.date, "hour": times.hour, "load": load}
    pd.DataFrame(columns).to_csv("t.csv", index=False)
    words = "--target", "load", "--time", "date,hour", "--horizon", 1, "--json", "--no-backtest"
    result = invoke("forecast", "t.csv", *words)
    forecast = json.loads(result.stdout)["forecast"]
    assert forecast["time"] == ["2023-03-17 01:00:00"]
    assert forecast["prediction"][0] == pytest.approx(521, abs=30)
    assert "Took -999 in 'load' as missing" in result.stderr


@pytest.mark.parametrize(("n_months", "following"), [(60, "2020-01-30"), (62, "2020-03-30")])
def test_months_that_are_dated_on_the_30th(invoke, n_months, following):
    days = [pd.Timestamp("2015-01-30") + pd.DateOffset(months=n) for n in range(n_months + 3)]
    sales = 50 + np.sin(np.arange(n_months))
    pd.DataFrame({"date": days[:n_months], "sales": sales}).to_csv("t.csv", index=False)
    words = "--target", "sales", "--time", "date", "--horizon", 3, "--save", "model.wolf"
    assert following in invoke("forecast", "t.csv", *words).stdout
    assert jaxwolf.load("model.wolf").predict().index.tolist() == days[n_months:]


def shops():
    random = np.random.default_rng(0)
    days = pd.date_range("2024-01-01", periods=130)
    table = pd.DataFrame({"day": days.repeat(2), "shop": [1, 2] * 130})
    table["offer"] = random.choice(["", "half price"], 260, p=[0.7, 0.3])
    table["sales"] = 10 ** table["shop"] * (
        1 + (table["offer"] != "") + random.normal(0, 0.01, 260)
    )
    return table


@pytest.mark.slow
def test_many_series_with_known_inputs_and_then_next_week(invoke, refused):
    table = shops()

    def write_rows(name, first, end, n_future):
        rows = table[2 * first : 2 * (end + n_future)]
        rows.assign(sales=rows["sales"][: 2 * (end - first)]).to_csv(name, index=False)

    def check(result, first):
        found = pd.read_csv(io.StringIO(result.stdout), parse_dates=["day"])
        truth = table[2 * first : 2 * first + 6].sort_values(["shop", "day"])
        assert found[["shop", "day"]].values.tolist() == truth[["shop", "day"]].values.tolist()
        np.testing.assert_allclose(found["prediction"], truth["sales"], rtol=0.15)

    words = *WORDS, "--time", "day", "--group", "shop", "--known", "offer"
    write_rows("sales.csv", 0, 110, 2)
    assert "3 future steps" in refused(*words)
    write_rows("sales.csv", 0, 110, 3)
    result = invoke(*words, "--save", "f.wolf", "--plot", "f.png")
    check(result, 110)
    assert "seasonal naive rmse" in result.stderr
    write_rows("new.csv", 110, 117, 3)
    check(invoke("predict", "f.wolf", "new.csv", "--interval", 0.8), 117)
    pd.read_csv("new.csv").rename(columns={"offer": "OFFER"}).to_csv("capitals.csv", index=False)
    check(invoke("predict", "f.wolf", "capitals.csv"), 117)
    check(invoke("predict", "f.wolf", "new.csv", "--refit", "g.wolf"), 117)
    write_rows("new.csv", 117, 124, 3)
    check(invoke("predict", "g.wolf", "new.csv"), 124)
    assert "overwritten" in refused("predict", "g.wolf", "new.csv", "--out", "g.wolf")
    check(invoke("predict", "g.wolf", "new.csv", "--refit", "g.wolf"), 124)


@pytest.mark.parametrize("first", [0, 117])
def test_new_rows_without_times(invoke, first):
    pd.DataFrame({"sales": SALES[:117]}).to_csv("sales.csv", index=False)
    invoke(*WORDS, "--no-backtest", "--save", "f.wolf")
    pd.DataFrame({"sales": SALES[first:120]}).to_csv("new.csv", index=False)
    found = pd.read_csv(io.StringIO(invoke("predict", "f.wolf", "new.csv").stdout))
    assert found["step"].tolist() == [121, 122, 123]
    np.testing.assert_allclose(found["prediction"], SALES[120:], atol=1)
