"""The statistical quality of the generator, on the neighbouring keys and counters a hunt uses."""

import jax
import numpy as np
import pytest
from scipy import stats

from jaxwolf.optimize import draws

SHAPE = 32, 64, 2, 256  # seeds, generations, splits, positions


@pytest.fixture(scope="module")
def bits():
    def generation(key, t):
        keys = jax.random.split(jax.random.fold_in(key, t), SHAPE[2])
        return jax.vmap(lambda each: jax.random.bits(each, SHAPE[3:], np.uint32))(keys)

    def hunt(seed):
        key = draws.fast_key(draws.seed_words(jax.random.key(seed)))
        return jax.vmap(generation, (None, 0))(key, np.arange(SHAPE[1]))

    return np.asarray(jax.jit(jax.vmap(hunt))(np.arange(SHAPE[0])))


def assert_flat(cells, n_cells):
    assert 1e-4 < stats.chisquare(np.bincount(cells.ravel(), minlength=n_cells)).pvalue < 1 - 1e-4


@pytest.mark.parametrize("shift", [0, 10, 20])
def test_high_and_low_bits_are_uniform(bits, shift):
    assert_flat(bits >> shift & 0xFFF, 4096)


@pytest.mark.parametrize("axis", range(4))
def test_neighbours_along_every_axis_are_independent(bits, axis):
    first, second = (np.moveaxis(bits, axis, 0)[start::2] for start in (0, 1))
    assert_flat((first >> 26) * 64 + (second >> 26), 4096)
    flipped = np.unpackbits((first ^ second).ravel().view(np.uint8)).reshape(-1, 32)
    assert np.abs(flipped.mean(axis=0) - 0.5).max() < 4.5 * 0.5 / len(flipped) ** 0.5


def test_runs_of_four_fill_the_hypercube(bits):
    assert_flat((bits >> 29).reshape(-1, 4) @ [512, 64, 8, 1], 4096)


def test_repeats_are_as_common_as_the_birthday_problem_says(bits):
    expected = bits.size**2 / 2 / 2**32
    assert abs(bits.size - len(np.unique(bits)) - expected) < 4.5 * expected**0.5


@pytest.mark.parametrize(
    ("draw", "law"),
    [
        (draws.uniform, stats.uniform),
        (draws.normal, stats.norm),
        (jax.random.normal, stats.norm),  # 64 bits a draw
        (jax.random.exponential, stats.expon),
    ],
)
def test_distributions(draw, law):
    sample = draw(draws.fast_key(np.uint32([0, 0])), (100_000,), np.float64)
    assert np.isfinite(sample).all()
    assert stats.kstest(np.asarray(sample), law.cdf).pvalue > 1e-3


def test_integers_cover_their_range_evenly():
    assert_flat(np.asarray(draws.integers(draws.fast_key(np.uint32([1, 2])), (30_000,), 30)), 30)
