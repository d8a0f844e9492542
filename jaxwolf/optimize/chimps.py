"""The chimp optimisation algorithm."""

import jax
import jax.numpy as jnp
from jax import Array

from jaxwolf.optimize.base import Arena, Optimizer
from jaxwolf.optimize.draws import uniform, uniforms
from jaxwolf.optimize.packs import Pack, new_pack, tell_pack, uniform_start
from jaxwolf.optimize.wolf_parts import logistic_map


def choa() -> Optimizer:
    """The chimp optimisation algorithm (Khishe & Mosavi 2020): GWO with four leaders L_k and

        X_k = L_k - A_k |c_k L_k - m x|,    A_k = a (2 u_k U - 1),    c_k = 2 v_k U,
        u_1 = u_2 = 1.95 - 2 tau^(1/3),     u_3 = u_4 = 2.5 - 2 tau³,
        v_1 = v_3 = 0.5 + 2 tau^(1/3),      v_2 = v_4 = 0.5 + 2 tau³,

    where a = 2 (1 - tau). Each chimp moves to the mean of its X_k.

    The paper offers several chaotic maps for m. Here each chimp's coordinate follows its own
    logistic map. Departure: the paper's random jump to a chaotic value is left out.

    The MATLAB code in circulation never finds a fourth leader, because one comparison is reversed,
    so that leader stays at the origin. Here it is the fourth best point.

    Examples
    --------
    >>> from jaxwolf import minimize
    >>> found = minimize(lambda x: x @ x, [(-3, 5)] * 2, key=0, optimizer=choa())
    >>> bool(found.fun < 1e-6)
    True
    """
    return Optimizer(_init, _ask, tell_pack)


def _init(key: Array, arena: Arena) -> Pack:
    start_key, chaos_key = jax.random.split(key)
    chaos = uniform(chaos_key, arena.shape, arena.low.dtype)
    return new_pack(uniform_start(start_key, arena), 4, chaos)


def _ask(key: Array, troop: Pack, arena: Arena, t: Array) -> tuple[Array, Pack]:
    x, L, m, tau = troop.wolves, troop.leaders.points[:, None], troop.chaos, arena.tau(t)
    assert m is not None
    early, late = 2 * tau ** (1 / 3), 2 * tau**3
    u = jnp.stack([1.95 - early, 1.95 - early, 2.5 - late, 2.5 - late])[:, None, None]
    v = 0.5 + jnp.stack([early, late, early, late])[:, None, None]
    first, second = uniforms(key, 2, (4, *x.shape), x.dtype)
    A, c = 2 * (1 - tau) * (2 * u * first - 1), 2 * v * second
    moved = (L - A * jnp.abs(c * L - (m * x)[None])).mean(axis=0)
    return jnp.where(t == 0, x, moved), troop._replace(chaos=logistic_map(m))
