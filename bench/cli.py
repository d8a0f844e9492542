"""How long the command line takes to answer, each time in a new process."""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from bench.common import show, table, timed


def seconds(folder: str, *arguments: str) -> float:
    environment = {name: value for name, value in os.environ.items() if "JAX_" not in name}
    environment |= dict.fromkeys(["XDG_CACHE_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"], folder)
    command = [sys.executable, "-m", "jaxwolf", *arguments]
    options = {"env": environment, "cwd": folder, "check": True, "capture_output": True}
    return timed(lambda: subprocess.run(command, **options))[0]


def run() -> None:
    commands = [
        "--help",
        "demo",
        "fit concrete.csv --target strength_mpa --out model.wolf",
        "predict model.wolf concrete.csv",
    ]
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        table("concrete").to_csv(Path(folder, "concrete.csv"), index=False)
        for command in commands:
            first, *later = (seconds(folder, *command.split()) for _ in range(3))
            row = {"command": f"`jaxwolf {command}`", "first s": first}
            rows.append(row | {"later s": statistics.mean(later)})
    show("Seconds", rows, "The first run compiles. Later runs find its programs in the cache.")
