"""The basic functions of the CEC suites, from their technical reports.

Each takes z, the point after its shift, scale and rotation, and has its minimum of 0 at z = 0.
"""

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxwolf.optimize.suites.waves import cos, cos_turns, sin

SCHWEFEL_BEST = 420.9687462275036
SCHWEFEL_DEPTH = 418.9828872724338


def _positions(z: Array) -> np.ndarray:
    return np.arange(1, len(z) + 1, dtype=z.dtype)


def bent_cigar(z: Array) -> Array:
    return z[0] ** 2 + 1e6 * jnp.sum(z[1:] ** 2)


def discus(z: Array) -> Array:
    return 1e6 * z[0] ** 2 + jnp.sum(z[1:] ** 2)


def elliptic(z: Array) -> Array:
    return jnp.sum(np.logspace(0, 6, len(z), dtype=z.dtype) * z**2)


def different_powers(z: Array) -> Array:
    return jnp.sum(jnp.abs(z) ** _positions(z))


def zakharov(z: Array) -> Array:
    tilt = jnp.sum(0.5 * _positions(z) * z)
    return jnp.sum(z**2) + tilt**2 + tilt**4


def _valley(u: Array, following: Array) -> Array:
    return 100 * (u**2 - following) ** 2 + (u - 1) ** 2


def rosenbrock(z: Array) -> Array:
    return jnp.sum(_valley(z[:-1] + 1, z[1:] + 1))


def rastrigin(z: Array) -> Array:
    return jnp.sum(z**2 - 10 * cos_turns(z) + 10)


def ackley(z: Array) -> Array:
    funnel = jnp.exp(-0.2 * jnp.sqrt(jnp.mean(z**2)))
    ripples = jnp.exp(jnp.mean(cos_turns(z)))
    return 20 - 20 * funnel + jnp.e - ripples


def griewank(z: Array) -> Array:
    return 1 + jnp.sum(z**2) / 4000 - jnp.prod(cos(z / np.sqrt(_positions(z))))


def griewank_rosenbrock(z: Array) -> Array:
    valley = _valley(z + 1, jnp.roll(z, -1) + 1)
    return jnp.sum(valley**2 / 4000 - cos(valley) + 1)


def levy(z: Array) -> Array:
    w = 1 + z / 4
    first = sin(jnp.pi * w[0]) ** 2
    middle = (w[:-1] - 1) ** 2 * (1 + 10 * sin(jnp.pi * w[:-1] + 1) ** 2)
    last = (w[-1] - 1) ** 2 * (1 + sin(2 * jnp.pi * w[-1]) ** 2)
    return first + jnp.sum(middle) + last


def levy_2017(z: Array) -> Array:
    """The one exception: its minimum lies at z = 1."""
    return levy(z - 1)


def schwefel(z: Array) -> Array:
    """Beyond ±500 it is mirrored, and a penalty grows."""
    u = z + SCHWEFEL_BEST
    size = jnp.abs(u)
    mirrored = jnp.where(size > 500, 500 - (size - 500 * jnp.floor(size / 500)), size)
    wave = jnp.sign(u) * mirrored * sin(jnp.sqrt(mirrored))
    penalty = (jnp.maximum(size - 500, 0) / 100) ** 2 / len(z)
    return jnp.sum(SCHWEFEL_DEPTH - wave + penalty)


def weierstrass(z: Array) -> Array:
    k = np.arange(21, dtype=z.dtype)
    waves = cos_turns(3 ** k[None] * (z[:, None] + 0.5))
    return jnp.sum(0.5 ** k[None] * (waves + 1))


def katsuura(z: Array) -> Array:
    roughness = jnp.zeros_like(z)
    for power in 2.0 ** np.arange(1, 33):
        stretched = float(power) * z
        roughness += jnp.abs(stretched - jnp.floor(stretched + 0.5)) / float(power)
    product = jnp.exp(10 / len(z) ** 1.2 * jnp.sum(jnp.log(1 + _positions(z) * roughness)))
    return 10 / len(z) ** 2 * (product - 1)


def happy_cat(z: Array) -> Array:
    squares = jnp.sum((z - 1) ** 2)
    groove = jnp.sqrt(jnp.sqrt(jnp.abs(squares - len(z))))
    return groove + (0.5 * squares + jnp.sum(z - 1)) / len(z) + 0.5


def hgbat(z: Array) -> Array:
    squares = jnp.sum((z - 1) ** 2)
    total = jnp.sum(z - 1)
    groove = jnp.sqrt(jnp.abs(squares**2 - total**2))
    return groove + (0.5 * squares + total) / len(z) + 0.5


def expanded_schaffer_f6(z: Array) -> Array:
    squares = z**2 + jnp.roll(z, -1) ** 2
    return jnp.sum(0.5 + (sin(jnp.sqrt(squares)) ** 2 - 0.5) / (1 + 0.001 * squares) ** 2)


def schaffer_f7(z: Array) -> Array:
    radii = jnp.sqrt(z[:-1] ** 2 + z[1:] ** 2)
    fifth_roots = jnp.exp(0.2 * jnp.log(radii))
    return jnp.mean(jnp.sqrt(radii) * (1 + sin(50 * fifth_roots) ** 2)) ** 2


def lunacek(z: Array, rotated: Array) -> Array:
    """Two funnels in z, under Rastrigin's ripples in `rotated`."""
    n_dims = len(z)
    slope = 1 - 1 / (2 * (n_dims + 20) ** 0.5 - 8.2)
    apart = 2.5 + ((2.5**2 - 1) / slope) ** 0.5
    funnels = jnp.minimum(jnp.sum(z**2), n_dims + slope * jnp.sum((z + apart) ** 2))
    return funnels + 10 * jnp.sum(1 - cos_turns(rotated))


# From the suites' box of ±100 to each function's own. The others take it as it is.
SCALES = {
    rosenbrock: 2.048 / 100,
    rastrigin: 5.12 / 100,
    griewank: 600 / 100,
    griewank_rosenbrock: 5 / 100,
    schwefel: 1000 / 100,
    weierstrass: 0.5 / 100,
    katsuura: 5 / 100,
    happy_cat: 5 / 100,
    hgbat: 5 / 100,
    lunacek: 20 / 100,
}
