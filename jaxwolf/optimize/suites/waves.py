"""A cosine that compiles to vector instructions.

In float64 on a CPU, XLA calls the C library for every sine, which was most of a CEC run.
"""

import math

import jax.numpy as jnp
from jax import Array

# Taylor's series of sin(2π u), which is exact to rounding for |u| <= 1/4.
SINE_TERMS = [(-1) ** k * math.tau ** (2 * k + 1) / math.factorial(2 * k + 1) for k in range(11)]


def cos_turns(turns: Array) -> Array:
    """cos(2π turns)"""
    u = 0.25 - jnp.abs(turns - jnp.round(turns))
    total = jnp.zeros_like(u)
    for term in reversed(SINE_TERMS):
        total = total * (u * u) + term
    return total * u


def cos(angle: Array) -> Array:
    return cos_turns(angle / math.tau)


def sin(angle: Array) -> Array:
    return cos_turns(angle / math.tau - 0.25)
