"""The three ways in which a CEC function is built from basic ones. x is (dims, points).

Where the organisers' code departs from their report, this follows the code, because published
results come from it. docs/suites.md lists those places.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from jaxwolf.arrays import Numeric
from jaxwolf.optimize.suites.basics import SCALES, lunacek, schaffer_f7

Basic = Callable[..., Array]


class Placement(NamedTuple):
    """The official data of one part, or with a leading axis of a composition's parts."""

    shift: Numeric  # (dims, 1)
    rotation: Numeric  # a hybrid's rows are in the order of its shuffle


@dataclass(frozen=True)
class Simple:
    basic: Basic
    is_rotated: bool = True

    def __call__(self, x: Array, placement: Placement) -> Array:
        z = SCALES.get(self.basic, 1) * (x - placement.shift)
        if self.basic is lunacek:
            z = _mirrored(z, placement)
            return lunacek(z, placement.rotation @ z)
        return self.basic(placement.rotation @ z if self.is_rotated else z)


@dataclass(frozen=True)
class Hybrid:
    """Each basic function takes its share of the rotated and shuffled coordinates."""

    shares: tuple[float, ...]
    basics: tuple[Basic, ...]

    def __call__(self, x: Array, placement: Placement) -> Array:
        shuffled = jnp.matmul(placement.rotation, x - placement.shift)
        sizes = [math.ceil(share * len(x)) for share in self.shares[:-1]]
        sizes.append(len(x) - sum(sizes))
        total = jnp.zeros_like(x[0])
        for place, (basic, size) in enumerate(zip(self.basics, sizes, strict=True)):
            # The organisers' Schaffer F7 reads the first coordinates, whatever its place.
            start = 0 if basic is schaffer_f7 else sum(sizes[:place])
            z = SCALES.get(basic, 1) * shuffled[start : start + size]
            if basic is lunacek:
                z = _mirrored(z, placement)
                total += lunacek(z, z)
            else:
                total += basic(z)
        return total


class Part(NamedTuple):
    form: Simple | Hybrid
    sigma: float  # how far its weight reaches
    height: float  # the reports' lambda
    bias: float


@dataclass(frozen=True)
class Composition:
    """A weighted mean of parts, each of which rules near its own optimum."""

    parts: tuple[Part, ...]

    def __call__(self, x: Array, placement: Placement) -> Array:
        total = total_weight = jnp.zeros_like(x[0])
        least = float(jnp.finfo(x.dtype).tiny)
        for place, (form, sigma, height, bias) in enumerate(self.parts):
            own = Placement(placement.shift[place], placement.rotation[place])
            squares = jnp.maximum(((x - own.shift) ** 2).sum(axis=0), least)
            weight = jnp.exp(-squares / (2 * len(x) * sigma**2)) / jnp.sqrt(squares) + least
            total += weight * (height * form(x, own) + bias)
            total_weight += weight
        return total / total_weight


Form = Simple | Hybrid | Composition


def _mirrored(z: Array, placement: Placement) -> Array:
    """So that the second funnel lies towards the middle of the box."""
    return jnp.where(placement.shift[: len(z)] < 0, -z, z)
