"""The optimisers by name."""

from collections.abc import Callable

from jaxwolf.optimize.base import Optimizer
from jaxwolf.optimize.wolves import gwo, igwo
from jaxwolf.options import lookup

OPTIMIZERS: dict[str, Callable[[], Optimizer]] = {
    "gwo": gwo,
    "igwo": igwo,
}


def find_optimizer(optimizer: str | Optimizer) -> Optimizer:
    if isinstance(optimizer, Optimizer):
        return optimizer
    return lookup("optimizer", optimizer, OPTIMIZERS)()
