"""What every optimiser is given, what it provides, and what a run returns."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.tree_util import Partial, register_dataclass


@register_dataclass
@dataclass(frozen=True)
class Arena:
    """The box in search coordinates, the size of the pack, and the number of generations."""

    low: Array
    high: Array
    n_iter: Array
    n_wolves: int = field(metadata={"static": True})

    @property
    def shape(self) -> tuple[int, int]:
        return self.n_wolves, len(self.low)

    @property
    def span(self) -> Array:
        return self.high - self.low

    def from_unit(self, unit: Array) -> Array:
        return self.low + unit * self.span

    def clip(self, points: Array) -> Array:
        return points.clip(self.low, self.high)

    def tau(self, generation: Array) -> Array:
        """The share of the hunt that has passed."""
        return generation.astype(self.low.dtype) / self.n_iter.astype(self.low.dtype)


class Optimizer(NamedTuple):
    """An optimiser is three pure functions over a state, which is any pytree.

    Attributes
    ----------
    init : (key, arena) -> state
    ask : (key, state, arena, generation) -> (points, state)
        Proposes the same number of points every time, from generation 0 on.
    tell : (state, points, scores) -> state
        Takes the points as they were evaluated. Lower scores are better; a failure is +inf.

    Bind numeric settings with `jax.tree_util.Partial`, and new values compile nothing.
    """

    init: Callable[[Array, Arena], Any]
    ask: Callable[[Array, Any, Arena, Array], tuple[Array, Any]]
    tell: Callable[[Any, Array, Array], Any]


class Result(NamedTuple):
    """The outcome of a run. With an array of keys, every field has that array's axes first.

    Attributes
    ----------
    x, fun : the best point that was evaluated, and its value
    history : the best value so far, after each generation
    n_evals, n_failed : the evaluations made, and those that were not finite
    positions, scores : every generation's points and values, when asked for
    violation : with constraints, the sum of those that x breaks. It is 0 if x is feasible
    """

    x: Any
    fun: Any
    history: Any
    n_evals: Any
    n_failed: Any
    positions: Any = None
    scores: Any = None
    violation: Any = None


def as_pytree(function: Callable[..., Any]) -> Callable[..., Any]:
    """A callable that can be an argument of `jit`. One that is a pytree keeps its data traced."""
    is_leaf = any(leaf is function for leaf in jax.tree.leaves(function))
    return Partial(function) if is_leaf else function


@contextmanager
def traceable(name: str) -> Iterator[None]:
    """Names the way out when a user's function turns out to be plain Python."""
    try:
        yield
    except jax.errors.JAXTypeError as error:
        raise TypeError(
            f"{name} must be written with jax.numpy, without float(), math, NumPy or an `if` on "
            "its input. For a plain Python function, such as a simulator, use "
            "jaxwolf.optimize.AskTell. For a fitted jaxwolf model, pass model.as_function()."
        ) from error


def either(condition: Array, yes: Any, no: Any) -> Any:
    """`jnp.where` for whole pytrees."""
    return jax.tree.map(lambda a, b: jnp.where(condition, a, b), yes, no)
