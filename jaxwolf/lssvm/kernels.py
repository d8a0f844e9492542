"""Kernels, as functions of r² = |x - z|²/sigma² or of x·z/sigma². Sigma may differ by feature."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.tree_util import register_dataclass

from jaxwolf.arrays import Features, Numeric, Scalar
from jaxwolf.options import check_choice, lookup
from jaxwolf.runtime.tracing import digest

FEATURE_STEP = 8
type KernelOption = str | Callable[..., Array]


def static[Default](default: Default) -> Default:
    """A dataclass field that is part of the compiled program, not of its data."""
    return field(default=default, metadata={"static": True})


def squared_distances(X: Features, Z: Features, sigma: Scalar) -> Array:
    centre = Z.mean(axis=0)  # |u|² + |v|² - 2 u·v loses its digits far from the origin
    U = jnp.divide(X - centre, sigma)
    V = jnp.divide(Z - centre, sigma)
    norms = (U * U).sum(axis=1)[:, None] + (V * V).sum(axis=1)[None]
    squares = norms - 2 * U @ V.T
    # Equal rows must be exactly 0 apart, because a square root magnifies the rounding error.
    return jnp.where(squares > 8 * jnp.finfo(squares.dtype).eps * norms, squares, 0)


def squared_manhattan(X: Features, Z: Features, sigma: Scalar) -> Array:
    return manhattan(X, Z, sigma) ** 2


def manhattan(X: Features, Z: Features, sigma: Scalar) -> Array:
    """Σ |x - z| / sigma, a few features at a time so that no (rows, rows, features) is held."""

    def grouped(columns: Numeric) -> Array:
        padded = jnp.pad(columns, ((0, -len(columns) % FEATURE_STEP), (0, 0)))
        return padded.reshape(-1, FEATURE_STEP, columns.shape[1])

    @jax.checkpoint
    def add(total: Array, group: tuple[Array, Array, Array]) -> tuple[Array, None]:
        terms = (jnp.abs(x[:, None] - z) * slope for x, z, slope in zip(*group, strict=True))
        return sum(terms, total), None

    slopes = jnp.ones((X.shape[1], 1), X.dtype) / jnp.reshape(sigma, (-1, 1))
    groups = grouped(X.T), grouped(Z.T), grouped(slopes)
    return jax.lax.scan(add, jnp.zeros((len(X), len(Z)), X.dtype), groups)[0]


def dot_products(X: Features, Z: Features, sigma: Scalar) -> Array:
    return jnp.divide(X, sigma) @ jnp.divide(Z, sigma).T


@jax.custom_jvp
def _distance(r2: Array) -> Array:
    return jnp.sqrt(r2)


# Equal rows stay 0 apart at any width, so they must not meet the root's infinite slope.
_distance.defjvps(
    lambda change, r, r2: change * jnp.where(r2 > 0, 0.5 / jnp.where(r2 > 0, r, 1), 0)
)


def rbf(r2: Array) -> Array:
    return jnp.exp(-r2 / 2)


def laplace(r2: Array) -> Array:
    return jnp.exp(-_distance(r2))


def matern32(r2: Array) -> Array:
    r = _distance(3 * r2)
    return (1 + r) * jnp.exp(-r)


def matern52(r2: Array) -> Array:
    r = _distance(5 * r2)
    return (1 + r + 5 * r2 / 3) * jnp.exp(-r)


RADIAL = {
    "rbf": (rbf, squared_distances),
    "matern52": (matern52, squared_distances),
    "matern32": (matern32, squared_distances),
    "laplace": (laplace, squared_distances),
    "manhattan": (laplace, squared_manhattan),
}


def linear(dot: Array) -> Array:
    return dot


def polynomial(dot: Array, degree: Scalar, coef0: Scalar) -> Array:
    return (dot + coef0) ** jnp.round(degree).astype(jnp.int32)


def sigmoid(dot: Array, coef0: Scalar) -> Array:
    return jnp.tanh(dot + coef0)


@register_dataclass
@dataclass(frozen=True)
class Kernel:
    """`function(geometry(X, Z, sigma), **settings)`, or a user's `function(u, v, **settings)`."""

    function: Callable[..., Array] = static(linear)
    geometry: Callable[..., Array] | None = static(None)
    settings: Mapping[str, Scalar] = field(default_factory=dict)
    tuned: tuple[str, ...] = static(())  # the settings that follow the widths in a point
    definite: bool = static(True)
    digest: str = static("")  # of a user's function
    takes_tables: bool = static(False)  # whether it is `function(X, Z, sigma, **settings)`

    def __call__(self, X: Features, Z: Features, sigma: Scalar) -> Array:
        if self.takes_tables:
            return self.function(X, Z, sigma, **self.settings)
        if self.geometry:
            return self.profile(self.measure(X, Z, sigma))
        row = jax.vmap(partial(self.function, **self.settings), (None, 0))
        return jax.vmap(row, (0, None))(X / sigma, Z / sigma)

    def measure(self, X: Features, Z: Features, sigma: Scalar) -> Array:
        assert self.geometry
        return self.geometry(X, Z, sigma)

    def profile(self, geometry: Array) -> Array:
        return self.function(geometry, **self.settings)

    def with_settings(self, settings: Mapping[str, Scalar]) -> "Kernel":
        return replace(self, settings={**self.settings, **settings})


class Params(NamedTuple):
    """All the hyper-parameters of one LS-SVM."""

    C: Scalar
    sigma: Scalar  # one width, or one for each feature
    kernel: Kernel

    def matrix(self, X: Features, Z: Features) -> Array:
        return self.kernel(X, Z, self.sigma)


KERNELS = {
    **{name: Kernel(*parts) for name, parts in RADIAL.items()},
    "linear": Kernel(linear, dot_products),
    "poly": Kernel(polynomial, dot_products, {"degree": 3.0, "coef0": 1.0}, ("degree",)),
    "sigmoid": Kernel(sigmoid, dot_products, {"coef0": 0.0}, ("coef0",), definite=False),
}
SETTING_BOUNDS = {"degree": (1.0, 5.0), "coef0": (-2.0, 2.0)}


def find_kernel(
    kernel: KernelOption, settings: Mapping[str, Scalar] | None, n_features: int
) -> Kernel:
    """The kernel that a user's `kernel` and `kernel_params` options describe."""
    given = {name: float(value) for name, value in (settings or {}).items()}
    if callable(kernel):
        row = jax.ShapeDtypeStruct((n_features,), jnp.float32)
        try:
            shape = jax.eval_shape(partial(kernel, **given), row, row).shape
        except (TypeError, IndexError, ValueError) as error:
            raise ValueError(
                f"kernel must be a JAX function of two rows; it raised: {error}"
            ) from error
        if shape:
            raise ValueError(f"kernel must return one number for two rows; got shape {shape}.")
        return Kernel(kernel, None, given, digest=digest(partial(kernel, **given), row, row))
    found = lookup("kernel", kernel, KERNELS)
    own = list(found.settings)
    for name in given:
        if not own:
            raise ValueError(f"The {kernel!r} kernel has no parameter but sigma; got {name!r}.")
        check_choice(f"A parameter of the {kernel!r} kernel", name, own)
    if (degree := given.get("degree", 1.0)) < 1 or not degree.is_integer():
        raise ValueError(f"degree must be a whole number of at least 1; got {degree}.")
    return found.with_settings(given)


def unpack(point: Numeric, kernel: Kernel) -> Params:
    """Read a point: log10 C, log10 of one width or of one per feature, then tuned settings."""
    widths = max(1, len(point) - 1 - len(kernel.tuned))
    settings = dict(zip(kernel.tuned, point[1 + widths :], strict=False))
    sigma = 10 ** (point[1] if widths == 1 else point[1 : 1 + widths])
    return Params(10 ** point[0], sigma, kernel.with_settings(settings))
