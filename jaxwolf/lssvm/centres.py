"""Nyström's centres: the k-means of a sample, in the kernel's metric."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxwolf.arrays import Features, Scalar, bucket, even_share
from jaxwolf.lssvm.data import Data, TrainingSet, cut
from jaxwolf.runtime.programs import program

ROWS_PER_CENTRE = 10
LLOYD_STEPS = 4
BLOCK_ROWS = 256


def choose_centres(
    data: Data | TrainingSet, n_centres: int, sigma: Scalar, seed: int
) -> np.ndarray:
    """Never more than the sample's distinct rows."""
    random = np.random.default_rng(seed)
    rows = np.sort(random.permutation(np.flatnonzero(data.w))[: ROWS_PER_CENTRE * n_centres])
    sample = data.take(rows)
    distinct = np.unique(sample.X, axis=0)
    if len(distinct) <= n_centres:
        return distinct
    origin = distinct.mean(axis=0)
    scaled = sample._replace(X=(sample.X - origin) / sigma)
    blocks = scaled.take(cut(np.arange(len(rows)), bucket(even_share(len(rows), BLOCK_ROWS))))
    start = (random.permutation(distinct)[:n_centres] - origin) / sigma
    return np.asarray(_lloyd(blocks, start)) * sigma + origin


@program
def _lloyd(blocks: Data, centres: Features) -> Array:
    X = blocks.X.reshape(blocks.w.size, -1)
    w = blocks.w.ravel()

    def step(_: Array, centres: Array) -> Array:
        half_norms = (centres**2).sum(axis=1) / 2
        nearest = jax.lax.map(lambda X: (X @ centres.T - half_norms).argmax(axis=1), blocks.X)
        sums = jax.ops.segment_sum(jnp.c_[X * w[:, None], w], nearest.ravel(), len(centres))
        return jnp.where(sums[:, -1:] > 0, sums[:, :-1] / sums[:, -1:], centres)

    return jax.lax.fori_loop(0, LLOYD_STEPS, step, centres)
