"""The optimisers' own random generator, beside JAX's in the same hunt."""

import jax

from bench.common import in_fresh_process, show
from bench.optimizers import ours

GENERATORS = "jaxwolf", "philox2x32", "philox4x32", "threefry2x32"


def with_generator(name: str, optimizer: str) -> dict:
    from jaxwolf.optimize.engine import driver

    if name != "jaxwolf":
        n_words = jax.random.key_data(jax.random.key(0, impl=name)).size
        driver.fast_key = lambda words: jax.random.wrap_key_data(words[:n_words], impl=name)
    return {"optimiser": optimizer, "generator": name} | ours(optimizer)


def run() -> None:
    rows = [
        in_fresh_process(with_generator, name, optimizer)
        for optimizer in ("gwo", "leader-de-cma")
        for name in GENERATORS
    ]
    note = "30 runs of 30 wolves and 500 generations on the 30-D Rastrigin. jax 0.9 has no Philox."
    show("The same hunts with each generator", rows, note)
