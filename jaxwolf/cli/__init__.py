"""The `jaxwolf` command. Each command imports JAX and pandas only when it runs."""

import click

from jaxwolf import __version__
from jaxwolf.cli.console import OneLineErrors
from jaxwolf.cli.demo import demo_command
from jaxwolf.cli.fit import fit_command
from jaxwolf.cli.forecast import forecast_command
from jaxwolf.cli.predict import predict_command
from jaxwolf.cli.study import study_command


@click.group(cls=OneLineErrors, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="jaxwolf")
def main() -> None:
    """Least-squares SVMs that tune themselves with grey wolf optimisers.

    Start with `jaxwolf demo`, then `jaxwolf fit DATA --target COLUMN`.
    """


for command in (demo_command, fit_command, predict_command, forecast_command, study_command):
    main.add_command(command)
