"""`minimize`: any optimiser, on a JAX function."""

import warnings
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.tree_util import Partial
from jax.typing import ArrayLike

from jaxwolf.optimize.base import Optimizer, Result, Values, as_pytree, traceable
from jaxwolf.optimize.catalogue import DEFAULT_OPTIMIZER, find_optimizer
from jaxwolf.optimize.constraints import feasible_only, ranked, violation_at
from jaxwolf.optimize.draws import as_keys
from jaxwolf.optimize.engine.driver import Objective, plan_hunt
from jaxwolf.optimize.engine.polish import polish_task
from jaxwolf.optimize.engine.runs import Runs
from jaxwolf.optimize.space import BoundsOption, Space, parse_space
from jaxwolf.options import check_count, polish_method
from jaxwolf.runtime.devices import DeviceOption, Devices, find_devices, home_device, sharing
from jaxwolf.runtime.machine import find_machine
from jaxwolf.runtime.progress import Monitor
from jaxwolf.runtime.tracing import digest, is_traced

POLISH_EVALS_PER_DIMENSION = 200
POLISH_SHARE = 0.2  # of `max_evals`, at most


def minimize(
    fun: Callable[..., ArrayLike],
    bounds: BoundsOption,
    *,
    key: Array | int,
    args: tuple[object, ...] = (),
    constraints: Callable[..., ArrayLike] | None = None,
    optimizer: str | Optimizer = DEFAULT_OPTIMIZER,
    n_wolves: int | None = None,
    n_iter: int = 500,
    max_evals: int | None = None,
    maximize: bool = False,
    x0: Values = None,
    patience: int | None = None,
    tol: float = 0.0,
    polish: bool | str | None = False,
    polish_evals: int | None = None,
    keep_positions: bool = False,
    keep_diversity: bool = False,
    time_limit: float | None = None,
    verbose: bool | None = None,
    batch_size: int | None = None,
    memory: float | str | None = None,
    device: DeviceOption = None,
) -> Result:
    """Minimise a JAX function in a box, in the caller's precision. Works under `jit` and `vmap`.

    Parameters
    ----------
    fun : callable
        `fun(x, *args)` returns one number; NaN and infinity count as failures and rank last.
        `x` is a vector, or a dict if `bounds` is one. Arrays in `args`, or in a `fun` that is a
        pytree, are data: new values compile nothing.
    bounds : list or dict
        For each dimension a (low, high) pair, `Log`, `Integer` or `Choice`.
    key : JAX key, array of keys, or int
        Each key gives one independent run.
    constraints : callable, optional
        `constraints(x, *args)` returns a number or an array, and x is feasible where all are at
        most 0. A feasible point beats any other, and the others rank by their summed violation.
    optimizer : str or Optimizer
    n_wolves : int, optional
        The size of the pack. By default the optimiser's own, or else 30.
    n_iter : int
        The number of generations, the first included.
    max_evals : int, optional
        A limit on all evaluations, the polish's too. It takes the place of `n_iter`.
    maximize : bool
    x0 : point or points, optional
        Evaluated in the first generation.
    patience, tol : int, float
        Stop after `patience` generations that together gain no more than `tol`.
    polish : bool, "lbfgs" or "nelder-mead"
        Finish with a local search on the continuous dimensions. True means L-BFGS.
    polish_evals : int, optional
        The polish's limit. By default 200 a dimension, and at most a fifth of `max_evals`.
    keep_positions : bool
        Return every generation's points and values.
    keep_diversity : bool
        Return the pack's spread in every generation.
    time_limit : float, optional
        Seconds after which the best point so far is returned. No effect under `jit` or `vmap`.
    verbose : bool, optional
        The progress bar. By default it appears on a terminal after two seconds.
    batch_size : int, optional
        The most evaluations made at once. By default all, or if `fun.footprint` gives the bytes
        that one needs, as many as fit in `memory`.
    memory : bytes or a size like "2GB", optional
    device : "cpu", "gpu", "all" or JAX devices, optional
        Several devices share the keys between them.

    Returns
    -------
    Result

    Examples
    --------
    >>> result = minimize(lambda x: ((x - 1.5) ** 2).sum(), [(-5, 5)] * 2, key=0, n_iter=60)
    >>> [round(float(value), 3) for value in result.x]
    [1.5, 1.5]
    """
    if not callable(fun):
        raise TypeError(f"fun must be a function of one point; got {fun!r}.")
    monitor = Monitor(time_limit, verbose)
    method = polish_method(polish)
    space = parse_space(bounds).for_jax()
    keys = as_keys(key)
    devices = find_devices(device)
    if all(space.whole):
        method = None
    polish_evals = _polish_budget(polish_evals, max_evals, len(space.low)) if method else 0
    hunt = plan_hunt(
        find_optimizer(optimizer),
        space.low,
        space.high,
        n_wolves=n_wolves,
        n_iter=n_iter,
        max_evals=max_evals,
        reserved_evals=polish_evals,
        patience=patience,
        tol=tol,
        x0=None if x0 is None else space.encode(x0),
        keep_positions=keep_positions,
        keep_diversity=keep_diversity,
        batch_size=batch_size,
    )
    sign = np.asarray(-1 if maximize else 1, space.low.dtype)
    args = args if isinstance(args, tuple) else (args,)
    objective = Partial(_evaluate, as_pytree(fun), args, space, sign)
    functions = [fun]
    if constraints is not None:
        if not callable(constraints):
            raise TypeError(f"constraints must be one function of a point; got {constraints!r}.")
        functions.append(constraints)
        unconstrained = objective
        violation = Partial(violation_at, as_pytree(constraints), args, space)
        objective = Partial(ranked, objective, violation)
    if any(as_pytree(each) is not each for each in functions):
        current = digest(lambda objective, point: objective(point), objective, space.low)
        objective = Partial(_with_digest, {current: None}, objective)

    with nullcontext() if device is None else jax.default_device(home_device(devices)):
        if batch_size is None and hasattr(fun, "footprint"):
            batch_size = find_machine(devices, memory).batch_that_fits(fun.footprint)
        hunt = replace(hunt, batch_size=batch_size, devices=() if keys.ndim else sharing(devices))
        runs = _runs(keys, batch_size, hunt.width, devices)
        result = hunt.task(objective, keys.ravel() if runs else keys).run(monitor, runs)
        if method and polish_evals and monitor.seconds_left > 0:
            task = polish_task(
                method,
                objective,
                result.x,
                space.low,
                space.high,
                max_evals=polish_evals,
                tol=tol,
                fixed=np.array(space.whole),
            )
            result = _better_of(result, task.run(monitor, _runs(keys, batch_size, 1, devices)))
        if constraints is not None:
            result = _with_violation(result, unconstrained, violation)
        result = _in_users_terms(result, space, sign, keys.shape)
    if not is_traced(result):
        warn_if_all_failed(result)
        if result.violation is not None and (result.violation > 0).any():
            warn_of_infeasible()
    return result


def warn_of_infeasible() -> None:
    warnings.warn(
        "A run found no feasible point. Its x is the one that breaks the constraints least, and "
        "its violation says by how much.",
        RuntimeWarning,
        stacklevel=3,
    )


def warn_if_all_failed(result: Result) -> None:
    if not np.isfinite(result.fun).all():
        warnings.warn(
            "The objective, or a constraint, was NaN or infinite at every point of a run, so that "
            "run has no result.",
            RuntimeWarning,
            stacklevel=3,
        )


def _polish_budget(polish_evals: int | None, max_evals: int | None, n_dims: int) -> int:
    if polish_evals is not None:
        check_count("polish_evals", polish_evals)
        return polish_evals
    if max_evals is None:
        return POLISH_EVALS_PER_DIMENSION * n_dims
    check_count("max_evals", max_evals)
    return min(POLISH_EVALS_PER_DIMENSION * n_dims, int(POLISH_SHARE * max_evals))


def _runs(keys: Array, batch_size: int | None, width: int, devices: Devices) -> Runs | None:
    if not keys.ndim:
        return None
    return Runs(batch_size and max(1, batch_size // width), sharing(devices))


def _evaluate(
    fun: Callable[..., ArrayLike], args: tuple[object, ...], space: Space, sign: Array, point: Array
) -> Array:
    with traceable("fun"):
        value = jnp.asarray(fun(space.decode(point), *args))
    if value.size != 1 or jnp.iscomplexobj(value):
        raise ValueError(
            f"fun must return one real number for one point; got {value.dtype} {value.shape}."
        )
    return sign * value.reshape(()).astype(sign.dtype)


def _with_violation(result: Result, objective: Objective, violation: Objective) -> Result:
    """With true values in place of the ranks."""
    values, violations = (
        jnp.vectorize(each, signature="(n)->()")(result.x) for each in (objective, violation)
    )
    # Computed again, a point on a constraint's edge may round to its other side.
    violations = jnp.where(jnp.isfinite(feasible_only(result.fun)), 0, violations)
    return result._replace(
        fun=jnp.where(violations > 0, values, result.fun),
        history=feasible_only(result.history),
        scores=None if result.scores is None else feasible_only(result.scores),
        violation=violations,
    )


def _with_digest(_: dict[str, None], objective: Callable[[Array], Array], point: Array) -> Array:
    """The keys of a dict are a static part of a pytree."""
    return objective(point)


@jax.jit
def _better_of(hunted: Result, polished: Result) -> Result:
    return hunted._replace(
        x=jnp.where((polished.fun < hunted.fun)[..., None], polished.x, hunted.x),
        fun=jnp.minimum(polished.fun, hunted.fun),
        n_evals=hunted.n_evals + polished.n_evals,
        n_failed=hunted.n_failed + polished.n_failed,
    )


def _in_users_terms(
    result: Result, space: Space, sign: np.ndarray, shape: tuple[int, ...]
) -> Result:
    result = result._replace(x=_decode(space, result.x))
    if result.positions is not None:
        result = result._replace(positions=_decode(space, result.positions))
    if not is_traced(result):  # in NumPy, a history of a new length compiles nothing
        result = jax.device_get(result)
    if sign < 0:
        scores = None if result.scores is None else -result.scores
        result = result._replace(fun=-result.fun, history=-result.history, scores=scores)
    if len(shape) > 1:
        result = jax.tree.map(lambda field: field.reshape(shape + field.shape[1:]), result)
    return result if is_traced(result) else jax.device_put(result)


_decode = jax.jit(Space.decode)
