"""One evaluation from the host: alone, or in a batch with those of other searches."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxwolf.optimize.engine.runs import Runs
from jaxwolf.runtime.machine import Machine
from jaxwolf.runtime.programs import program
from jaxwolf.runtime.sharding import map_sharded
from jaxwolf.tuning.fitness import Evaluation, Fitness
from jaxwolf.tuning.point import Point

Request = tuple[Fitness, np.ndarray]


def evaluate(
    fitness: Fitness, vector: np.ndarray, with_gradient: bool, machine: Machine
) -> tuple[Evaluation, np.ndarray]:
    """The evaluation at a point's vector, and the gradient of its loss if that is wanted."""
    if machine.batch:
        serve = partial(_serve, machine, with_gradient)
        values = machine.batch.request(serve, (fitness, vector))
    else:
        values = np.asarray(_evaluate(fitness, vector, with_gradient=with_gradient))
    evaluation, gradient = np.split(values, [len(Evaluation._fields)])
    return Evaluation(*evaluation.tolist()), gradient


def compile_ahead(
    fitness: Fitness, vector: np.ndarray, with_gradient: bool, machine: Machine
) -> None:
    if machine.threads > 1 and not machine.batch:
        _evaluate.compile_ahead(fitness, vector, with_gradient=with_gradient)


def batched_runs(machine: Machine) -> Runs:
    return Runs(None if machine.profile.vectorises_fits else 1, machine.shared_devices)


@program
def _evaluate(fitness: Fitness, vector: np.ndarray, *, with_gradient: bool) -> Array:
    """One array, because each array is a transfer from the device."""

    def loss(vector: Array) -> tuple[Array, Array]:
        evaluation = fitness.evaluate(Point.from_vector(vector, fitness.setting_names))
        return jnp.asarray(evaluation.loss), jnp.stack(evaluation)

    if not with_gradient:
        return loss(jnp.asarray(vector))[1]
    gradient, evaluation = jax.grad(loss, has_aux=True)(vector)
    return jnp.concatenate([evaluation, gradient])


def _serve(machine: Machine, with_gradient: bool, requests: list[Request]) -> list[np.ndarray]:
    assert machine.batch
    filled = requests + requests[:1] * (machine.batch.size - len(requests))
    fitnesses, vectors = zip(*filled, strict=True)
    is_real = np.arange(len(filled)) < len(requests)
    runs = batched_runs(machine)
    values = _evaluate_all(runs, fitnesses, np.stack(vectors), is_real, with_gradient=with_gradient)
    return list(np.asarray(values)[: len(requests)])


@program
def _evaluate_all(
    runs: Runs,
    fitnesses: tuple[Fitness, ...],
    vectors: np.ndarray,
    is_real: np.ndarray,
    *,
    with_gradient: bool,
) -> Array:
    def one(item: tuple[Fitness, np.ndarray, np.ndarray]) -> Array:
        fitness, vector, is_real = item
        blank = jnp.zeros(len(Evaluation._fields) + with_gradient * len(vector))
        compute = partial(_evaluate, fitness, vector, with_gradient=with_gradient)
        return jax.lax.cond(is_real, compute, lambda: blank)

    stacked = jax.tree.map(lambda *leaves: jnp.stack(leaves), *fitnesses)
    return map_sharded(one, (stacked, vectors, is_real), runs.batch_size, runs.devices)
