"""Results and memory under a budget. How much is used at scale is measured in bench/."""

import gc
import tracemalloc

import jax
import numpy as np
import pytest
from joblib import cpu_count
from oracle import wave

from jaxwolf import LSSVR, WolfRegressor, cv_error


@pytest.mark.slow
def test_64_wolves_on_2000_rows_in_256_mb():
    (X, y), C = wave(2000), np.logspace(-1, 3, 64)
    client = jax.devices()[0].client
    older = client.live_executables()
    tight = cv_error(X, y, C=C, sigma=1, memory="256MB")
    new = [each for each in client.live_executables() if each not in older]
    held = max(each.get_compiled_memory_stats().temp_size_in_bytes for each in new)
    assert 8 * 2000**2 / 2 < held < 256e6 / min(2, cpu_count())  # each thread holds as much
    np.testing.assert_allclose(tight[::21], cv_error(X, y, C=C[::21], sigma=1), rtol=1e-10)


def test_a_million_predictions_hold_little_but_themselves():
    model, (X, _) = LSSVR().fit(*wave(80, 10)), wave(10**6, 10)
    last = model.predict(X[-1000:])
    tracemalloc.start()
    try:
        predicted, (_, peak) = model.predict(X), tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 3 * predicted.nbytes
    np.testing.assert_allclose(predicted[-1000:], last, atol=1e-10)


@pytest.mark.slow
def test_fifty_fits_leave_no_arrays_or_programs_behind(compilations):
    def live_after(seeds):
        for seed in seeds:
            WolfRegressor(random_state=seed).fit(*wave(80, seed=seed))
        gc.collect()
        return len(jax.live_arrays())

    before = live_after(range(3))
    with compilations() as compiled:
        assert live_after(range(3, 53)) <= before
    assert len(compiled) < 20  # a few for each kernel that wins, and none for each fit
