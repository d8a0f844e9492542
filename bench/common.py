"""Data, clocks and tables for the benchmarks."""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

DATA = Path(os.environ.get("JAXWOLF_DATA", Path(__file__).parents[2] / "shared" / "data"))
REGRESSION = (
    *("california", "concrete", "energy", "yacht", "airfoil", "power_plant", "kin8nm"),
    *("wine_red", "abalone", "auto_mpg", "protein", "houston_flights"),
)
CLASSIFICATION = (
    *("sonar", "ionosphere", "pima", "glass", "vehicle", "ecoli", "mammography", "colon"),
    *("dermatology", "z_alizadeh_sani", "pv_farm_train"),
)


def table(name: str) -> pd.DataFrame:
    found = sorted(DATA.glob(f"{name}.csv*"))
    if not found:
        raise SystemExit(f"{name}.csv is not in {DATA}. Set JAXWOLF_DATA to its folder.")
    return pd.read_csv(found[0])


def dataset(name: str) -> tuple[np.ndarray, np.ndarray]:
    """Features, with text one-hot and the few empty cells at the median, and the last column."""
    frame = table(name)
    features = pd.get_dummies(frame.iloc[:, :-1], dtype=float)
    return features.fillna(features.median()).to_numpy(float), frame.iloc[:, -1].to_numpy()


def split(X: Any, y: Any, seed: int, max_train: int | None = None, **options: Any) -> list[Any]:
    """X_train, X_test, y_train, y_test: 80/20, with at most `max_train` rows to train on."""
    from sklearn.model_selection import train_test_split

    X_train, X_test, y_train, y_test = train_test_split(
        X, y, test_size=0.2, random_state=seed, **options
    )
    return [X_train[:max_train], X_test, y_train[:max_train], y_test]


def rmse(y_true: Any, y_pred: Any) -> float:
    return float(np.sqrt(np.mean((y_true - y_pred) ** 2)))


def timed(job: Callable[[], Any], repeats: int = 1) -> tuple[float, Any]:
    """The shortest time of `repeats` calls, in seconds, and the last result."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - started)
    return min(times), result


def peak_gb() -> float:
    unit = 1e-9 if sys.platform == "darwin" else 1024e-9
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


def in_fresh_process(
    job: Callable[..., Any], *args: Any, python: str = sys.executable, cache: str | None = None
) -> Any:
    """Call a benchmark module's function cold: with no compiled programs but those in `cache`.
    Its arguments and result travel as JSON."""
    call = f"from {job.__module__} import {job.__name__} as job; print(json.dumps(job(*{args!r})))"
    with tempfile.TemporaryDirectory() as empty:
        variables = ["XDG_CACHE_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"]
        environment = os.environ | dict.fromkeys(variables, cache or empty)
        command = [python, "-c", f"import json; {call}"]
        output = subprocess.check_output(command, text=True, env=environment)
    return json.loads(output.splitlines()[-1])


def show(title: str, rows: Any, note: str = "") -> None:
    table = rows if isinstance(rows, pd.DataFrame) else pd.DataFrame(list(rows))
    text = (
        table.astype(object)
        .where(table.notna(), None)
        .to_markdown(index=False, floatfmt=".4g", missingval="")
    )
    print("\n\n".join(filter(None, [f"## {title}", note, text])), end="\n\n", flush=True)
