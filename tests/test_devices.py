"""Several devices, and several processes on loopback, against the result of one device."""

import json
import socket

import numpy as np
import pytest

from jaxwolf import devices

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
    runs.x.ravel(),
]
print(json.dumps(np.concatenate(results).tolist()))
"""


def answer(process):
    output = process.communicate(timeout=600)[0]
    assert process.returncode == 0
    return json.loads(output.splitlines()[-1])


def test_devices_and_processes_give_one_result(start_python):
    one = answer(start_python(JOB, 1))
    np.testing.assert_allclose(
        answer(start_python(JOB, 3, JAX_NUM_CPU_DEVICES="3")), one, rtol=1e-5
    )
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    for process in [start_python(JOB, 2, port, number) for number in range(2)]:
        np.testing.assert_allclose(answer(process), one, rtol=1e-5)


@pytest.mark.parametrize(("limit", "room"), [("1000", 700), ("max", np.inf)])
def test_a_containers_limit_counts_and_its_file_cache_is_free(tmp_path, limit, room):
    for name, text in {"max": limit, "current": "400", "stat": "inactive_file 100"}.items():
        (tmp_path / f"memory.{name}").write_text(text + "\n")
    assert devices._container_room(tmp_path) == room
