"""A fitted model as a JAX function of one row, for `jit`, `grad` and `minimize`."""

from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.tree_util import register_dataclass
from jax.typing import ArrayLike

from jaxwolf.fitting.model import Model
from jaxwolf.fitting.scale import Step
from jaxwolf.lssvm.cells import BLENDED, blend_weights
from jaxwolf.lssvm.kernels import static
from jaxwolf.lssvm.local_solution import Cells, LocalSolution
from jaxwolf.lssvm.solution import Expansion


class Parts(NamedTuple):
    """The features of a row x are `held + x @ placing`."""

    held: np.ndarray
    placing: np.ndarray
    steps: list[Step]
    expansion: Expansion
    cells: Cells | None
    limits: np.ndarray | None


@register_dataclass
@dataclass(frozen=True, eq=False)
class ModelFunction:
    """It computes in float64 whatever the caller's precision, since the coefficients of a closely
    fitted model are huge and cancel. So its arrays travel as bits, which JAX does not round."""

    bits: Parts
    is_flat: bool = static(True)

    @classmethod
    def of(cls, model: Model, held: np.ndarray, placing: np.ndarray) -> "ModelFunction":
        cells = model.solution.cells if isinstance(model.solution, LocalSolution) else None
        expansion = model.expansion.with_params(model.choice.params(model.n_features))
        parts = Parts(held, placing, model.scaling.steps, expansion, cells, model.target_limits)
        return cls(jax.tree.map(_as_bits, parts), model.is_flat)

    def __call__(self, x: ArrayLike) -> Array:
        if isinstance(x, dict):
            raise TypeError("The function takes a vector, so give minimize its bounds as a list.")
        x = jnp.asarray(x)
        if x.shape != (n_inputs := len(self.bits.placing),):
            raise ValueError(
                f"The function takes one row of {n_inputs} numbers; got shape {x.shape}. For many "
                "rows, use jax.vmap."
            )
        values = _values(self.bits, x.astype(jnp.result_type(float, x)))
        return values[0] if self.is_flat else values


def _as_bits(leaf: ArrayLike) -> Array:
    return jnp.asarray(np.array(leaf, np.float64)[..., None].copy().view(np.uint32))


@jax.custom_jvp
def _values(bits: Parts, x: Array) -> Array:
    with jax.enable_x64(True):
        return _in_float64(bits, x.astype(jnp.float64)).astype(x.dtype)


@_values.defjvp
def _values_and_change(
    given: tuple[Parts, Array], changes: tuple[Parts, Array]
) -> tuple[Array, Array]:
    bits, x = given
    with jax.enable_x64(True):
        slopes = jax.jacrev(_in_float64, 1)(bits, x.astype(jnp.float64)).astype(x.dtype)
    return _values(bits, x), slopes @ changes[1]


def _in_float64(bits: Parts, x: Array) -> Array:
    parts = jax.tree.map(lambda leaf: jax.lax.bitcast_convert_type(leaf, jnp.float64), bits)
    row = (parts.held + x @ parts.placing)[None]
    for step in parts.steps:
        row = step(row)
    params, support, coef, bias = parts.expansion
    values = params.matrix(row, support)[0] @ coef + bias
    if cells := parts.cells:
        offsets = jnp.asarray(row @ cells.chart) - cells.centres
        squares = jnp.square(offsets).sum(axis=1)
        squares = jnp.pad(squares, (0, BLENDED), constant_values=1e300)  # there may be few cells
        negated, nearest = jax.lax.top_k(-squares, BLENDED + 1)
        weights = blend_weights(jnp.sqrt((-negated).clip(1e-300))[None], jnp)[0]
        for cell, weight in zip(nearest[:BLENDED], weights, strict=True):
            members = cells.rows[cells.members[cell].astype(jnp.int32)]
            own = params.matrix(row, members)[0] @ cells.coef[cell]
            own += cells.bias[cell]
            values += weight * own
    return values if parts.limits is None else values.clip(*parts.limits)
