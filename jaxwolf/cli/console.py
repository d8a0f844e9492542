"""Results go to standard output. Notes, warnings and mistakes go to standard error, a line each."""

import io
import json
import os
import shlex
import subprocess
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache

import click
from click.core import ParameterSource


class OneLineErrors(click.Group):
    def make_context(
        self,
        info_name: str | None,
        args: list[str],
        parent: click.Context | None = None,
        **extra: object,
    ) -> click.Context:
        with _one_line():
            return super().make_context(info_name, args, parent, **extra)

    def invoke(self, ctx: click.Context) -> object:
        if isinstance(sys.stdout, io.TextIOWrapper):  # a name that the console cannot show
            sys.stdout.reconfigure(errors="backslashreplace")
        with _one_line(), warnings.catch_warnings():
            say_once = cache(say)
            warnings.showwarning = lambda text, *_, **__: say_once(f"Warning: {_flat(text)}")
            return super().invoke(ctx)


@contextmanager
def _one_line() -> Iterator[None]:
    try:
        yield
    except (click.exceptions.NoArgsIsHelpError, BrokenPipeError):
        raise
    except click.UsageError as error:
        raise click.UsageError(_flat(error.format_message())) from error
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}." if error.filename else error
        raise click.ClickException(_flat(cause)) from error
    except (ValueError, MemoryError) as error:
        raise click.ClickException(_flat(error) or "Out of memory.") from error


def _flat(message: object) -> str:
    return " ".join(str(message).split())


def say(line: str) -> None:
    click.echo(line, err=True)


def say_all(lines: Iterable[str]) -> None:
    for line in lines:
        say(line)


def print_json(result: dict[str, object]) -> None:
    """Strict JSON: arrays become lists, and NaN and infinity become null."""
    loose = json.dumps(result, default=lambda array: array.tolist())
    click.echo(json.dumps(json.loads(loose, parse_constant=lambda _: None)))


def command_line() -> str:
    """The running command with its seed spelled out, quoted for this system's shell."""
    context = click.get_current_context()
    words = ["jaxwolf", str(context.command.name)]
    for parameter in context.command.params:
        name = str(parameter.name)
        if name != "seed" and context.get_parameter_source(name) != ParameterSource.COMMANDLINE:
            continue
        given = context.params[name]
        for value in given if parameter.multiple else [given]:
            if isinstance(parameter, click.Option):
                words += (
                    parameter.opts[:1] if parameter.is_flag else [parameter.opts[0], str(value)]
                )
            else:
                words.append(f"./{value}" if str(value).startswith("-") else str(value))
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
