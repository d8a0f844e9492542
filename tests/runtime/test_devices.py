"""Several devices, and several processes on loopback, against the result of one device."""

import json
import pickle
import socket

import jax
import numpy as np
import pytest
from oracle import wave
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from jaxwolf import LSSVR, WolfForecaster, load, save

JOB = """
import json, sys, jax, numpy as np, oracle
if len(sys.argv) > 2:
    address = f"127.0.0.1:{sys.argv[2]}"
    jax.distributed.initialize(
        address, 2, int(sys.argv[3]), coordinator_bind_address=address,
        cluster_detection_method="deactivate",
    )
from jaxwolf import LSSVR, WolfRegressor, cv_error, minimize
from jaxwolf.estimators.repeated import fit_splits

device, (X, y) = None if sys.argv[1] == "1" else "all", oracle.wave(2500)
assert jax.device_count() == int(sys.argv[1])
tuned = WolfRegressor(kernel="rbf", bandwidth="shared", cv=2, device=device)
tuned.set_params(bounds={"C": (0.1, 1e4)})  # a larger C magnifies the order of rounding
keys, trains = jax.random.split(jax.random.key(0), 5), np.arange(180).reshape(3, 60)
with jax.enable_x64(True):
    runs = minimize(sum, [(-1, 2)], key=keys, optimizer="gwo", n_iter=3, device=device)
results = [
    cv_error(X[:60], y[:60], C=[1, 2, 3, 4, 5], sigma=1, cv=2, device=device),
    tuned.fit(X[:60], y[:60]).predict(X[:5]),
    [model.cv_error_ for model in fit_splits(tuned, X, y, trains, range(3))],
    LSSVR(n_centers=30, device=device).fit(X, y).predict(X[:5]),
    LSSVR(n_centers=30, solver="local", device=device).fit(X, y).predict(X[:5]),
    runs.x.ravel(),
]
print(json.dumps(np.concatenate(results).tolist()))
"""


def answer(process):
    output = process.communicate(timeout=600)[0]
    assert process.returncode == 0
    return json.loads(output.splitlines()[-1])


@pytest.mark.slow
def test_devices_and_processes_give_one_result(start_python):
    one = answer(start_python(JOB, 1))
    np.testing.assert_allclose(
        answer(start_python(JOB, 3, JAX_NUM_CPU_DEVICES="3")), one, rtol=1e-5
    )
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    for process in [start_python(JOB, 2, port, number) for number in range(2)]:
        np.testing.assert_allclose(answer(process), one, rtol=1e-5)


def test_a_jax_device_survives_clone_pickle_and_the_model_file(tmp_path):
    device = jax.devices()[0]
    X, y = wave(40)
    model = LSSVR(device=device).fit(X, y)
    assert clone(model).device is device and model.device is device
    assert clone(WolfForecaster(horizon=1, device=[device])).device == [device]
    assert cross_val_score(make_pipeline(model), X, y, cv=2).mean() > 0.3
    save(model, tmp_path / "model")
    for copy in pickle.loads(pickle.dumps(model)), load(tmp_path / "model"):
        assert copy.device == f"{device.platform}:0"
        np.testing.assert_array_equal(copy.predict(X), model.predict(X))
