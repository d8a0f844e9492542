"""What every optimiser is given, what it provides, and what a run returns."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.tree_util import Partial, register_dataclass
from jaxtyping import PyTree

# Arrays, or a dict of them if the bounds have names. `AskTell` gives plain Python values.
type Values = PyTree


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


class Optimizer[State](NamedTuple):
    """An optimiser is three pure functions over a state, which is any pytree.

    Attributes
    ----------
    init : (key, arena) -> state
    ask : (key, state, arena, generation) -> (points, state)
        Proposes the same number of points every time, from generation 0 on.
    tell : (state, points, scores) -> state
        Takes the points as they were evaluated. Lower scores are better; a failure is +inf.
        With constraints, an infeasible point has a huge score, of which only the order counts.
    n_live : (arena, generation) -> int, optional
        For a pack that shrinks: how many of the first points count. The others are not charged,
        and score +inf.
    pack_size : (n_dims, max_evals or None) -> int, optional
        Its own number of wolves, where the caller gives none.
    members : state -> points, optional
        The pack that it keeps, if it may reject a move. Diversity is then measured on those
        points, and otherwise on the points that were evaluated.

    Notes
    -----
    Bind numeric settings with `jax.tree_util.Partial`, and new values compile nothing.

    Examples
    --------
    >>> from jaxwolf import minimize
    >>> def ask(key, centre, arena, generation):
    ...     radius = arena.span * (1 - arena.tau(generation)) ** 4
    ...     return centre + radius * jax.random.normal(key, arena.shape), centre
    >>> own = Optimizer(lambda key, arena: arena.low, ask, lambda _, x, scores: x[scores.argmin()])
    >>> round(float(minimize(lambda x: abs(x - 2), [(0, 5)], key=0, optimizer=own).x[0]), 2)
    2.0
    """

    init: Callable[[Array, Arena], State]
    ask: Callable[[Array, State, Arena, Array], tuple[Array, State]]
    tell: Callable[[State, Array, Array], State]
    n_live: Callable[[Arena, Array], Array] | None = None
    pack_size: Callable[[int, int | None], int] | None = None
    members: Callable[[State], Array] | None = None


class Result(NamedTuple):
    """The outcome of a run. With an array of keys, every field has that array's axes first.

    Attributes
    ----------
    x : array of shape (dims,), or dict
        The best point that was evaluated.
    fun : float
        Its value.
    history : array of shape (generations,)
        The best value so far, after each generation.
    n_evals, n_failed : int
        The evaluations made, and those that were not finite.
    positions : array of shape (generations, wolves, dims), or None
        With `keep_positions`, every generation's points. Those of dropped wolves are NaN.
    scores : array of shape (generations, wolves), or None
        Their values.
    violation : float or None
        With constraints, the sum of those that x breaks. It is 0 if x is feasible.
    spent : array of shape (generations,), or None
        The evaluations made by the end of each generation.
    diversity : array of shape (generations,), or None
        With `keep_diversity`, the root mean square of the pack's offsets from its centre, with each
        coordinate as a share of the box.

    Examples
    --------
    >>> from jaxwolf import minimize
    >>> keys = jax.random.split(jax.random.key(0), 4)
    >>> found = minimize(lambda x: x @ x, [(-5, 5)] * 3, key=keys, optimizer="gwo", n_iter=20)
    >>> found.x.shape, found.fun.shape, found.history.shape
    ((4, 3), (4,), (4, 20))
    """

    x: Values
    fun: Values
    history: Values
    n_evals: Values
    n_failed: Values
    positions: Values = None
    scores: Values = None
    violation: Values = None
    spent: Values = None
    diversity: Values = None


def as_pytree[Output](function: Callable[..., Output]) -> Callable[..., Output]:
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
            "jaxwolf.optimize.AskTell or jaxwolf.study. For a fitted jaxwolf model, pass "
            "model.as_function()."
        ) from error


def either[State](condition: Array, yes: State, no: State) -> State:
    """`jnp.where` for whole pytrees."""
    return jax.tree.map(lambda a, b: jnp.where(condition, a, b), yes, no)
