"""Options that several commands share."""

from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from pathlib import Path

import click

from jaxwolf.io.formats import ARRAYS, LIBSVM, PARQUET, WORKBOOKS

Command = Callable[..., None]
INPUT = click.Path(exists=True, dir_okay=False, path_type=Path)
OUTPUT = click.Path(dir_okay=False, writable=True, path_type=Path)
COUNT = click.IntRange(1)
SHARE = click.FloatRange(0, 1, min_open=True, max_open=True)

NOT_CSV = (*WORKBOOKS, *PARQUET, *ARRAYS, *LIBSVM, ".arff", ".gz", ".tsv")


def not_a_table(_: click.Context, __: click.Parameter, path: Path | None) -> Path | None:
    """Elsewhere --out names a CSV file, and that slip must not cost anybody a table."""
    if path and path.suffix.lower() in (".csv", ".txt", *NOT_CSV):
        raise click.BadParameter(f"this output is no table, so do not call it {path.name}.")
    return path


seed_option = click.option(
    "--seed", type=click.IntRange(0, 2**32 - 1), default=0, metavar="N", help="The seed (0)."
)
json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print the result as one JSON object."
)
report_option = click.option(
    "--report",
    type=OUTPUT,
    callback=not_a_table,
    metavar="FILE.html",
    help="Write one page with metrics and plots.",
)


def _check_csv_name(_: click.Context, __: click.Parameter, path: Path | None) -> Path | None:
    if path and path.suffix.lower() in NOT_CSV:
        raise click.BadParameter(f"the output is CSV, so call it {path.with_suffix('.csv')}.")
    return path


csv_option = click.option(
    "--out",
    type=OUTPUT,
    callback=_check_csv_name,
    metavar="FILE.csv",
    help="Write here, not to standard output.",
)

_READING: dict[str, dict] = {
    "sheet": {"metavar": "NAME", "help": "The sheet of a workbook."},
    "variable": {
        "multiple": True,
        "metavar": "NAME",
        "help": "A matrix of a .mat or .npz file. May repeat, to join inputs and outputs.",
    },
    "header_row": {
        "type": click.IntRange(0),
        "metavar": "N",
        "help": "The row with the column names; 0 if there is none.",
    },
    "separator": {
        "type": click.Choice([",", ";", "|", "tab", "space"]),
        "metavar": "MARK",
        "help": "What separates the cells: , ; | tab or space.",
    },
    "decimal": {
        "type": click.Choice([".", ","]),
        "help": "The decimal mark, where 1,234 is unclear.",
    },
    "date_order": {"type": click.Choice(["dmy", "mdy", "ymd"]), "help": "What 01/02/03 means."},
    "time_format": {"metavar": "FORMAT", "help": "How times are spelled, such as '%d.%m.%Y %Hh'."},
    "encoding": {"metavar": "NAME", "help": "The text encoding, such as big5 or shift_jis."},
    "missing": {"multiple": True, "metavar": "TEXT", "help": "One more marker of a missing cell."},
    "real": {
        "multiple": True,
        "type": float,
        "metavar": "NUMBER",
        "help": "A value such as 9999 that is data, and marks no missing cell.",
    },
}


def reading_options(command: Command) -> Command:
    """Adds the options that settle an unclear file, and passes them on as `reading`."""

    @wraps(command)
    def gathered(**options: object) -> None:
        from jaxwolf.io.cells import ReadOptions

        reading = ReadOptions(**taken(options, _READING))
        command(reading=reading, **options)

    for name, settings in reversed(_READING.items()):
        click.option(f"--{name.replace('_', '-')}", **settings)(gathered)
    return gathered


def columns_option(
    name: str, help_text: str, required: bool = False
) -> Callable[[Command], Command]:
    return click.option(name, multiple=True, required=required, metavar="COL", help=help_text)


def taken(options: dict[str, object], names: Iterable[str]) -> dict:
    """Removes these options and returns them. click has checked their types."""
    return {name: options.pop(name) for name in names}


def given(options: Mapping[str, object]) -> dict[str, object]:
    """Only what the user set, so that the defaults stay the estimators' own."""
    return {name: value for name, value in options.items() if value not in (None, False)}
