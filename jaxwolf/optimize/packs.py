"""The two ways in which a population remembers: its leaders, or each member's own best."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from jaxwolf.optimize.base import Arena
from jaxwolf.optimize.draws import uniform


def uniform_start(key: Array, arena: Arena) -> Array:
    return arena.from_unit(uniform(key, arena.shape, arena.low.dtype))


class Scored(NamedTuple):
    points: Array
    scores: Array

    @property
    def best(self) -> Array:
        return self.points[jnp.argmin(self.scores)]

    def leaders_among(self, points: Array, scores: Array) -> "Scored":
        """The best of the old and the new, as many as before, best first. Ties go to the old."""
        known = Scored(jnp.r_[self.points, points], jnp.r_[self.scores, scores])
        # There are few leaders, so picking each is faster than a sort.
        left = known.scores.clip(max=jnp.finfo(scores.dtype).max)
        picks = []
        for _ in self.scores:
            picks.append(jnp.argmin(left))
            left = jnp.where(jnp.arange(len(left)) == picks[-1], jnp.inf, left)
        best = jnp.stack(picks)
        return Scored(known.points[best], known.scores[best])

    def keep_better(self, points: Array, scores: Array) -> "Scored":
        """Each member moves to its new point unless that is worse."""
        moves = scores <= self.scores
        return Scored(
            jnp.where(moves[:, None], points, self.points), jnp.minimum(scores, self.scores)
        )


def unscored(points: Array) -> Scored:
    return Scored(points, jnp.full(len(points), jnp.inf, points.dtype))


class Pack(NamedTuple):
    """Members that always move, and the best points that any of them has seen."""

    wolves: Array
    leaders: Scored
    chaos: Array | None = None  # the state of a chaotic map, for those that use one


def new_pack(wolves: Array, n_leaders: int, chaos: Array | None = None) -> Pack:
    return Pack(wolves, unscored(wolves[jnp.arange(n_leaders) % len(wolves)]), chaos)


def tell_pack(pack: Pack, wolves: Array, scores: Array) -> Pack:
    return pack._replace(wolves=wolves, leaders=pack.leaders.leaders_among(wolves, scores))
