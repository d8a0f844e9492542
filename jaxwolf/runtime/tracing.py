"""Questions about JAX's tracing: is it going on, and what does a user's function trace to?"""

import re
from collections.abc import Callable

import jax
import joblib


def is_traced(tree: object) -> bool:
    return any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(tree))


def digest(function: Callable[..., object], *args: object) -> str:
    """What a user's function computes at this moment.

    `jit` would go on using the globals and attributes that the function saw when it compiled. With
    a digest in the static part of its pytree, a function that has changed is another program.
    """
    traced = jax.make_jaxpr(lambda *args: function(*args))(*args)  # a new lambda is never cached
    constants = [each for each in traced.consts if not is_traced(each)]
    return joblib.hash((re.sub(r" at 0x\w+", "", str(traced)), constants))
