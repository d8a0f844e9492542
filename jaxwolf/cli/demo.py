"""`jaxwolf demo`."""

from pathlib import Path

import click

from jaxwolf.cli import options
from jaxwolf.cli.console import say


@click.command("demo")
@options.report_option
@options.seed_option
@options.json_option
def demo_command(report: Path | None, seed: int, as_json: bool) -> None:
    """Tune and test a model on data that scikit-learn ships."""
    say("Predicting the progress of diabetes after a year, from scikit-learn's 442 patients.")
    from sklearn.datasets import load_diabetes

    from jaxwolf.cli.dataset import Roles, prepare
    from jaxwolf.cli.workflow import run
    from jaxwolf.io.output import check_outputs
    from jaxwolf.io.table import Table

    check_outputs([report], [])
    frame = load_diabetes(as_frame=True, scaled=False).frame
    table = Table.from_frame(frame.rename(columns={"target": "progression"}))
    table.source = "scikit-learn's diabetes data"
    run(prepare(table, Roles(target=("progression",), seed=seed)), {}, None, report, as_json)
    say("Now your own table: jaxwolf fit DATA --target COLUMN --report report.html")
