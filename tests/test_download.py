"""The command that downloads the benchmark data, on made-up rows and local files."""

import io
import re
import sys
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

sys.path.append(str(Path(__file__).parents[1]))  # bench is not in the installed package

from bench import download, recipes, sources

ROWS = "1.5,2000000,a\n,3000000,b\n0.25,4000000,a\n"
RECIPE = recipes.named("small large kind")
TABLE = RECIPE(io.BytesIO(ROWS.encode()))


@pytest.fixture
def invoke(tmp_path, monkeypatch):
    """Runs the command on `data/`, with sonar.txt and glass.txt as the only published files."""
    monkeypatch.chdir(tmp_path)
    local = {}
    for name in "sonar", "glass":
        published = tmp_path / f"{name}.txt"
        published.write_text(ROWS)
        local[name] = sources.Source(published.as_uri(), RECIPE, download.fingerprint(TABLE))
    monkeypatch.setattr(download, "SOURCES", local)
    return lambda *names: CliRunner().invoke(download.main, ["data", *names])


def files():
    return sorted(path.name for path in Path("data").iterdir())


def test_the_named_tables_or_all_are_written(invoke):
    assert invoke("glass").exit_code == 0
    assert files() == ["glass.csv"]
    assert invoke().exit_code == 0
    assert files() == ["glass.csv", "sonar.csv"]
    pd.testing.assert_frame_equal(pd.read_csv("data/sonar.csv"), TABLE)
    assert invoke("no_such_table").exit_code == 2


def test_a_file_that_is_there_is_checked_and_kept(invoke):
    Path("data").mkdir()
    TABLE.to_csv("data/sonar.csv.gz", index=False)
    Path("data/glass.csv").write_text("mine\n1\n")
    output = invoke().output
    assert "sonar: already there" in output
    assert re.search("glass: FAILED.*differs", output)
    assert files() == ["glass.csv", "sonar.csv.gz"]
    assert Path("data/glass.csv").read_text() == "mine\n1\n"
    Path("data/glass.csv").write_text("")
    assert "glass: FAILED, cannot read" in invoke().output


def test_a_failure_does_not_stop_the_others(invoke):
    Path("sonar.txt").unlink()
    result = invoke()
    assert result.exit_code == 1
    assert "sonar: FAILED, cannot download file:" in result.output
    assert files() == ["glass.csv"]
    Path("sonar.txt").write_bytes(b"\xff is not UTF-8")
    assert "is not the expected table" in invoke().output


@pytest.mark.parametrize(
    ("rows", "complaint"),
    [
        (ROWS + "1,2,a\n", "4 rows, not 3"),
        (ROWS.replace("b", "c"), "its text"),
        (ROWS.replace("0.25", "0.26"), "its numbers"),
        (ROWS.replace("\n,", "\n0,"), "its numbers"),
        ("\n".join(reversed(ROWS.split())), "their order"),
    ],
)
def test_a_table_that_differs_is_set_aside(invoke, rows, complaint):
    Path("sonar.txt").write_text(rows)
    result = invoke("sonar")
    assert result.exit_code == 1
    assert complaint in result.output
    assert files() == ["sonar.differs.csv"]


def test_the_last_digits_may_differ(invoke):
    Path("sonar.txt").write_text(ROWS.replace("2000000", "2000000.001"))
    assert invoke("sonar").exit_code == 0


def test_a_write_that_fails_leaves_no_file(invoke, monkeypatch):
    def write_half(frame, path, **options):
        path.write_text("small,lar")
        raise OSError("No space left on device")

    monkeypatch.setattr(pd.DataFrame, "to_csv", write_half)
    assert "No space left" in invoke().output
    assert files() == []


@pytest.mark.parametrize(
    ("recipe", "published", "expected"),
    [
        (
            recipes.arff,
            "% note\n@attribute 'A.B C' real\n@attribute Kind {x,y}\n\n@data\n1.5,x\n?,y\n%\n",
            "a_b_c,kind 1.5,x ,y",
        ),
        (
            recipes.pjm_east_load,
            "ds,y\n2030-01-01 03:00,9\n2030-01-01 01:00,2\n2030-01-01 01:00,3\n",
            "datetime,load_mw 2030-01-01 01:00:00,2.5 2030-01-01 02:00:00, 2030-01-01 03:00:00,9.0",
        ),
        (
            recipes.victoria_daily,
            "Demand,Temperature,Date,Holiday\n1000,5,2030-01-01,TRUE\n2000,7,2030-01-01,TRUE\n",
            "date,max_temperature,min_temperature,holiday,demand_gwh 2030-01-01,7,5,1,1.5",
        ),
    ],
)
def test_recipes(recipe, published, expected):
    frame = recipe(io.BytesIO(published.encode()))
    assert frame.to_csv(index=False).split() == expected.split()


def test_every_benchmark_table_has_a_pinned_source():
    pytest.importorskip("resource")  # bench.common needs it, and Windows has none
    from bench.common import CLASSIFICATION, REGRESSION

    assert {*REGRESSION, *CLASSIFICATION} <= set(sources.SOURCES)
    pinned = r"https://raw\.githubusercontent\.com/[^/]+/[^/]+/[0-9a-f]{40}/\S+"
    assert all(re.fullmatch(pinned, source.url) for source in sources.SOURCES.values())
