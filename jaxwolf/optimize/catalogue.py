"""The optimisers by name."""

from collections.abc import Callable

from jaxwolf.optimize.base import Optimizer
from jaxwolf.optimize.baselines import grid_search, random_search
from jaxwolf.optimize.binary import binary_gwo
from jaxwolf.optimize.chimps import choa
from jaxwolf.optimize.differences import leader_de
from jaxwolf.optimize.genes import ga
from jaxwolf.optimize.particles import pso
from jaxwolf.optimize.relay import leader_de_cma
from jaxwolf.optimize.restarts import cma_es
from jaxwolf.optimize.shade import l_shade
from jaxwolf.optimize.sparrows import ssa
from jaxwolf.optimize.whales import woa
from jaxwolf.optimize.wolves import gwo, igwo, igwo_dlh, igwo_random
from jaxwolf.options import lookup

DEFAULT_OPTIMIZER = "leader-de-cma"
OPTIMIZERS: dict[str, Callable[[], Optimizer]] = {
    "gwo": gwo,
    "igwo": igwo,
    "igwo-random": igwo_random,
    "igwo-dlh": igwo_dlh,
    "leader-de": leader_de,
    "leader-de-cma": leader_de_cma,
    "binary-gwo": binary_gwo,
    "cma-es": cma_es,
    "l-shade": l_shade,
    "pso": pso,
    "ga": ga,
    "woa": woa,
    "ssa": ssa,
    "choa": choa,
    "random": random_search,
    "grid": grid_search,
}


def find_optimizer(optimizer: str | Optimizer) -> Optimizer:
    if isinstance(optimizer, Optimizer):
        return optimizer
    if callable(optimizer):
        raise ValueError(
            "optimizer must be a name or an Optimizer; got a function. If that function makes an "
            "Optimizer, call it, as in gwo()."
        )
    return lookup("optimizer", optimizer, OPTIMIZERS)()
