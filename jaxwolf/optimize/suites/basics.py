"""The basic functions of the CEC suites, from their technical reports.

Each takes z (dims, points), the points after their shift, scale and rotation, and has its minimum
of 0 at z = 0. The points lie along the last axis, so that sums over a few dimensions vectorise.
"""

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxwolf.arrays import Numeric
from jaxwolf.optimize.suites.waves import cos, cos_turns, sin

SCHWEFEL_BEST = 420.9687462275036
SCHWEFEL_DEPTH = 418.9828872724338


def _positions(z: Array) -> np.ndarray:
    return np.arange(1, len(z) + 1, dtype=z.dtype)[:, None]


def _sum(terms: Numeric) -> Array:
    return jnp.sum(terms, axis=0)


def _mean(terms: Array) -> Array:
    return terms.mean(axis=0)


def _following(z: Array) -> Array:
    return jnp.roll(z, -1, axis=0)


def bent_cigar(z: Array) -> Array:
    return z[0] ** 2 + 1e6 * _sum(z[1:] ** 2)


def discus(z: Array) -> Array:
    return 1e6 * z[0] ** 2 + _sum(z[1:] ** 2)


def elliptic(z: Array) -> Array:
    return _sum(z**2 * np.logspace(0, 6, len(z), dtype=z.dtype)[:, None])


def different_powers(z: Array) -> Array:
    return _sum(jnp.abs(z) ** _positions(z))


def zakharov(z: Array) -> Array:
    tilt = _sum(0.5 * _positions(z) * z)
    return _sum(z**2) + tilt**2 + tilt**4


def _valley(u: Array, following: Array) -> Array:
    return 100 * (u**2 - following) ** 2 + (u - 1) ** 2


def rosenbrock(z: Array) -> Array:
    return _sum(_valley(z[:-1] + 1, z[1:] + 1))


def rastrigin(z: Array) -> Array:
    return _sum(z**2 - 10 * cos_turns(z) + 10)


def ackley(z: Array) -> Array:
    funnel = jnp.exp(-0.2 * jnp.sqrt(_mean(z**2)))
    ripples = jnp.exp(_mean(cos_turns(z)))
    return 20 - 20 * funnel + jnp.e - ripples


def griewank(z: Array) -> Array:
    return 1 + _sum(z**2) / 4000 - cos(z / np.sqrt(_positions(z))).prod(axis=0)


def griewank_rosenbrock(z: Array) -> Array:
    valley = _valley(z + 1, _following(z) + 1)
    return _sum(valley**2 / 4000 - cos(valley) + 1)


def levy(z: Array) -> Array:
    w = 1 + z / 4
    first = sin(jnp.pi * w[0]) ** 2
    middle = (w[:-1] - 1) ** 2 * (1 + 10 * sin(jnp.pi * w[:-1] + 1) ** 2)
    last = (w[-1] - 1) ** 2 * (1 + sin(2 * jnp.pi * w[-1]) ** 2)
    return first + _sum(middle) + last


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
    return _sum(SCHWEFEL_DEPTH - wave + penalty)


def weierstrass(z: Array) -> Array:
    waves = jnp.zeros_like(z)
    for k in range(21):
        waves += 0.5**k * (cos_turns(3.0**k * (z + 0.5)) + 1)
    return _sum(waves)


def katsuura(z: Array) -> Array:
    roughness = jnp.zeros_like(z)
    for power in 2.0 ** np.arange(1, 33):
        stretched = float(power) * z
        roughness += jnp.abs(stretched - jnp.floor(stretched + 0.5)) / float(power)
    product = jnp.exp(10 / len(z) ** 1.2 * _sum(jnp.log(1 + _positions(z) * roughness)))
    return 10 / len(z) ** 2 * (product - 1)


def happy_cat(z: Array) -> Array:
    squares = _sum((z - 1) ** 2)
    groove = jnp.sqrt(jnp.sqrt(jnp.abs(squares - len(z))))
    return groove + (0.5 * squares + _sum(z - 1)) / len(z) + 0.5


def hgbat(z: Array) -> Array:
    squares = _sum((z - 1) ** 2)
    total = _sum(z - 1)
    groove = jnp.sqrt(jnp.abs(squares**2 - total**2))
    return groove + (0.5 * squares + total) / len(z) + 0.5


def expanded_schaffer_f6(z: Array) -> Array:
    squares = z**2 + _following(z) ** 2
    return _sum(0.5 + (sin(jnp.sqrt(squares)) ** 2 - 0.5) / (1 + 0.001 * squares) ** 2)


def schaffer_f7(z: Array) -> Array:
    radii = jnp.sqrt(z[:-1] ** 2 + z[1:] ** 2)
    fifth_roots = jnp.exp(0.2 * jnp.log(radii))
    return _mean(jnp.sqrt(radii) * (1 + sin(50 * fifth_roots) ** 2)) ** 2


def lunacek(z: Array, rotated: Array) -> Array:
    """Two funnels in z, under Rastrigin's ripples in `rotated`."""
    n_dims = len(z)
    slope = 1 - 1 / (2 * (n_dims + 20) ** 0.5 - 8.2)
    apart = 2.5 + ((2.5**2 - 1) / slope) ** 0.5
    funnels = jnp.minimum(_sum(z**2), n_dims + slope * _sum((z + apart) ** 2))
    return funnels + 10 * _sum(1 - cos_turns(rotated))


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
