"""How long the command line takes to answer, each time in a new process."""

import os
import statistics
import subprocess
import sys
import tempfile
import time

from tabulate import tabulate

HELP_TARGET, DEMO_TARGET = 0.5, 15


def seconds(cache: str, *arguments: str) -> float:
    environment = {name: value for name, value in os.environ.items() if "JAX_" not in name}
    environment |= dict.fromkeys(["XDG_CACHE_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"], cache)
    started = time.perf_counter()
    command = [sys.executable, "-m", "jaxwolf", *arguments]
    subprocess.run(command, env=environment, check=True, capture_output=True)
    return time.perf_counter() - started


def run() -> None:
    with tempfile.TemporaryDirectory() as cache:
        answer = statistics.median(seconds(cache, "--help") for _ in range(5))
        cold, second = seconds(cache, "demo"), seconds(cache, "demo")
    cases = [
        ("`jaxwolf --help`, median of 5", answer, f"under {HELP_TARGET} s", HELP_TARGET),
        ("`jaxwolf demo`, empty compilation cache", cold, f"under {DEMO_TARGET} s", DEMO_TARGET),
        ("`jaxwolf demo`, second time", second, "faster than the first", cold),
    ]
    rows = [
        (name, taken, target, "met" if taken < limit else "missed")
        for name, taken, target, limit in cases
    ]
    print(tabulate(rows, ["Command", "Seconds", "Target", "Result"], "github", floatfmt=".2f"))
