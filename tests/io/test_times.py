"""Times as people write them, in one column or several."""

import pandas as pd
import pytest

from jaxwolf.io.cells import ReadOptions
from jaxwolf.io.table import Table
from jaxwolf.io.times import read_times

TIMES = pd.Series(pd.date_range("2023-03-12 01:00", periods=72, freq="h", unit="us"))
ENDED = TIMES - pd.Timedelta(hours=1)  # for files whose hours run from 1 to 24
HOURS = ENDED.dt.hour + 1


def times(columns, **options):
    columns = {
        name: TIMES.dt.strftime(each) if isinstance(each, str) else each
        for name, each in columns.items()
    }
    table = Table.from_frame(pd.DataFrame(columns), ReadOptions(**options))
    return read_times(table, [*columns]).tolist()


@pytest.mark.parametrize(
    "written",
    [
        *("%Y%m%d %H:%M", "%Y%m%dT%H%M%S", "%Y%m%d:%H%M", "%Y%m%d%H", "%Y%m%d%H%M", "%Y%m%d%H%M%S"),
        *("%d %m %Y %H:%M", "%Y %m %d %H %M", "%Y-%m-%d %H", "%Y-%m-%d_%H", "%d/%m/%Y %H.%M.%S"),
        *("%m/%d/%Y %I:%M:%S %p", "%m/%d/%Y %I%p", "%b %d, %Y, %I:%M %p", "%a, %d %b %Y %H:%M GMT"),
        *("%d%b%Y:%H:%M:%S", "%Y年%m月%d日 %H时", "%Y/%m/%d  %H:%M", "%d-%b-%y %H:%M"),
        ENDED.dt.strftime("%Y-%m-%d ") + HOURS.astype(str) + ":00",
        ENDED.dt.strftime("%Y%m%d").astype(int) * 100 + HOURS,
        TIMES + pd.to_timedelta(3 * TIMES.index - 20, "ms"),
    ],
    ids=lambda written: written if isinstance(written, str) else "",
)
def test_one_column(written):
    assert times({"time": written}) == TIMES.tolist()


@pytest.mark.parametrize(
    "columns",
    [
        {"date": "%Y-%m-%d", "time": "%H:%M"},
        {"time": "%I:%M %p", "date": "%d/%m/%Y"},
        {"date": "%Y%m%d", "time": "%H%M"},
        {"date": "%d.%m.%Y", "time": "%H.%M.%S"},
        {"date": TIMES.dt.normalize(), "time": TIMES.dt.time},
        {"date": "%Y-%m-%d", "time": "1899-12-31 %H:%M"},
        {"date": ENDED.dt.date, "hour": HOURS},
        {"date": ENDED.dt.date, "time": HOURS / 24},
        {"date": "%Y-%m-%d", "time": "%H%M%S"},
        {"DD": "%d", "MM": "%m", "YYYY": "%Y", "HH": "%H"},
        {"date": ENDED.dt.date, "hour ending": HOURS.astype(str) + ":00"},
        {"year": "%Y", "month": "%m", "day": "%d", "hour": "%H"},
        {"Day": "%d", "Month": "%b", "Year": "%y", "Hour": "%H", "Minute": "%M"},
        {"c1": "%Y", "c2": "%m", "c3": "%d", "c4": "%H:%M"},
        {"YEAR": "%Y", "DOY": "%j", "HR": "%H"},
    ],
    ids=lambda columns: "+".join(columns),
)
def test_several_columns(columns):
    assert times(columns) == TIMES.tolist()


def test_a_format_reads_the_rest():
    with pytest.raises(ValueError, match="--time-format"):
        times({"time": "day %j of %Y, %Hh"})
    assert times({"time": "day %j of %Y, %Hh"}, time_format="day %j of %Y, %Hh") == TIMES.tolist()
    assert times({"a": "%Hh", "b": "%j/%Y"}, time_format="%Hh %j/%Y") == TIMES.tolist()


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"date": "%Y-%m-%d", "period": 2 * HOURS}, "goes up to 48"),
        ({"time": "%Y-%m-%d %H:00-%H:15"}, "--time-format"),
        ({"time": "%Y-%m-%d-%H-%M"}, "--time-format"),
        ({"month": "%m", "day": "%d"}, "do not make a time"),
        ({"year": "%Y", "week": "%V"}, "do not make a time"),
        ({"year": "%Y", "month": "02", "day": "30"}, "row 1.*'2023 02 30' is not a time"),
        ({"date": "%Y-%m-%d", "hour": HOURS.mask(HOURS == 5)}, "row 5"),
    ],
)
def test_what_makes_no_time_is_named(columns, cause):
    with pytest.raises(ValueError, match=cause):
        times(columns)


@pytest.mark.parametrize("clock", ["%H.%M", "%H%M"])
def test_minutes_after_a_point_or_nothing(clock):
    fine = TIMES + pd.to_timedelta(TIMES.index % 60, "min")
    assert times({"date": "%Y-%m-%d", "time": fine.dt.strftime(clock)}) == fine.tolist()


def test_real_fractions_of_a_second_stay():
    fine = TIMES[0] + pd.Series(pd.to_timedelta(TIMES.index * 20, "ms"))
    assert times({"time": fine}) == fine.tolist()
