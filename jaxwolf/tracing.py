"""What a user's function computes at this moment.

`jit` would go on using the globals and attributes that the function saw when it compiled. With a
digest in the static part of its pytree, a function that has changed is another program.
"""

import re
from collections.abc import Callable
from typing import Any

import jax
import joblib

from jaxwolf.devices import is_traced


def digest(function: Callable[..., Any], *args: Any) -> str:
    traced = jax.make_jaxpr(lambda *args: function(*args))(*args)  # a new lambda is never cached
    constants = [each for each in traced.consts if not is_traced(each)]
    return joblib.hash((re.sub(r" at 0x\w+", "", str(traced)), constants))
