"""python -m bench [NAME ...] [--save]"""

import os
import pkgutil
import platform
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

import click

from jaxwolf import __version__

HERE = Path(__file__).parent
NAMES = [
    module.name
    for module in pkgutil.iter_modules([str(HERE)])
    if not module.ispkg and "\ndef run(" in (HERE / f"{module.name}.py").read_text("utf-8")
]


def machine() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    models = [line.split(":")[1].strip() for line in lines if line.startswith("model name")]
    # A virtual machine gives one name to CPUs of very different speeds.
    vectors = " with AVX-512" * any("avx512f" in line for line in lines)
    return f"{os.cpu_count()} cores of {models[0] if models else platform.processor()}{vectors}"


def output_of(name: str) -> Iterator[str]:
    """As it is printed, so that a run that is cut short still shows its figures."""
    with tempfile.TemporaryDirectory() as empty:
        environment = os.environ | {"XDG_CACHE_HOME": empty, "PYTHONUNBUFFERED": "1"}
        command = [sys.executable, "-m", "bench", name]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as job:
            yield from job.stdout
    if job.returncode:
        raise SystemExit(f"The benchmark {name} failed.")


@click.command()
@click.argument("names", nargs=-1, type=click.Choice([*NAMES, "gpu"]))
@click.option("--save", is_flag=True, help="Write each output to docs/benchmarks/NAME.md.")
def main(names: tuple[str, ...], save: bool) -> None:
    """Run the named benchmarks, or all that need no GPU, each in a fresh process.

    `gpu` runs every `gpu_` part. Each of those is sized for under two minutes on a card.
    """
    parts = [name for name in NAMES if name.startswith("gpu_")]
    names = tuple(part for name in names for part in (parts if name == "gpu" else [name]))
    for name in names or [name for name in NAMES if not name.startswith("gpu")]:
        if len(names) == 1 and not save:
            import_module(f"bench.{name}").run()
            continue
        page = (
            f"# Benchmark: {name}\n\n`python -m bench {name}` on {machine()}, "
            f"jaxwolf {__version__}, Python {platform.python_version()}, jax {version('jax')}.\n\n"
        )
        click.echo(page, nl=False)
        for line in output_of(name):
            click.echo(line, nl=False)
            page += line
        if save:
            folder = HERE.parent / "docs" / "benchmarks"
            folder.mkdir(exist_ok=True)
            (folder / f"{name}.md").write_text(page.rstrip() + "\n", "utf-8")


main()
