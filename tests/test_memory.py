"""Results and memory under a budget. How much is used at scale is measured in bench/."""

import tracemalloc

import numpy as np
from oracle import wave

from jaxwolf import LSSVR, cv_error


def test_64_wolves_on_2000_rows_in_256_mb():
    (X, y), C = wave(2000), np.logspace(-1, 3, 64)
    tight = cv_error(X, y, C=C, sigma=1, memory="256MB")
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
