"""What the `gpu_` benchmarks share.

With JAXWOLF_REHEARSE=1 they run at toy sizes on any device, which checks the scripts alone.
"""

import os
import subprocess
from importlib.util import find_spec

from sklearn.datasets import make_friedman1
from sklearn.preprocessing import scale

from bench.common import in_fresh_process, rmse, show, timed

REHEARSAL = bool(os.environ.get("JAXWOLF_REHEARSE"))
TORCH_DEVICE = "cpu" if REHEARSAL else "cuda"


def generated(n_rows: int):
    return map(scale, make_friedman1(n_rows, noise=1, random_state=0))


def _card() -> str:
    import jax

    device = jax.devices()[0]
    if device.platform == "cpu" and not REHEARSAL:
        raise SystemExit("JAX has no GPU here. Install jaxwolf[cuda12] or jaxwolf[cuda13].")
    return device.device_kind


def card() -> str:
    """Asked in another process, because JAX holds on to most of a card once it has looked."""
    return in_fresh_process(_card)


def optional(module: str, job, *args):
    """A peer that is not installed, or that runs out of memory, leaves its cells empty."""
    try:
        return in_fresh_process(job, *args) if find_spec(module) else None
    except subprocess.CalledProcessError:
        return None


def our_fit(n_rows: int, options: dict) -> dict:
    from jaxwolf import WolfRegressor

    X, y = generated(n_rows + 2000)
    seconds, model = timed(lambda: WolfRegressor(**options).fit(X[:n_rows], y[:n_rows]))
    error = rmse(y[n_rows:], model.predict(X[n_rows:]))
    return {"rows": n_rows, "solver": model.solver_, "s": seconds, "test RMSE": error}


def show_fit(n_rows: int, **options) -> None:
    row = in_fresh_process(our_fit, n_rows, options)
    show(f"A cold fit on {card()}, tuning included", [row])
