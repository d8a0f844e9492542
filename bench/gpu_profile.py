"""The GPU profile's choices, each against its opposite, on a default fit."""

import os

from bench.card import REHEARSAL, card, generated
from bench.common import in_fresh_process, show, timed

N_ROWS = 100 if REHEARSAL else 4000
CHANGES = {
    "as it is": ({}, ""),
    "triangular solves in place of inverted tiles": ({"inverts_tiles": False}, ""),
    "races one at a time": ({"race_batch": 1}, ""),
    "XLA's autotuning off": ({}, "--xla_gpu_autotune_level=0"),
}


def fit(changes: dict, flags: str) -> dict:
    os.environ["XLA_FLAGS"] = f"{os.environ.get('XLA_FLAGS', '')} {flags}".strip()
    import jax

    from jaxwolf import WolfRegressor
    from jaxwolf.runtime import profile

    profile.PROFILES[jax.default_backend()] = profile.GPU._replace(**changes)
    X, y = generated(N_ROWS)
    cold, _ = timed(lambda: WolfRegressor().fit(X, y))
    warm, model = timed(lambda: WolfRegressor().fit(X, y))
    return {"rows": N_ROWS, "cold s": cold, "warm s": warm, "cv_error_": model.cv_error_}


def run() -> None:
    name_of_card = card()
    for name, change in CHANGES.items():
        show(f"{name_of_card}: {name}", [in_fresh_process(fit, *change)])
