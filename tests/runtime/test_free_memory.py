"""The memory that is really free, on made-up systems."""

import sys
from types import SimpleNamespace

import numpy as np
import pytest

from jaxwolf.runtime.memory import cgroup_room, free_memory


def system(root, membership, groups):
    (root / "proc/self").mkdir(parents=True)
    (root / "proc/self/cgroup").write_text(membership)
    for group, files in groups.items():
        folder = root / "sys/fs/cgroup" / group
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (folder / f"memory.{name}").write_text(f"{content}\n")
    return root


@pytest.mark.parametrize(("limit", "room"), [(1000, 700), ("max", np.inf)])
def test_a_containers_limit_counts_and_its_file_cache_is_free(tmp_path, limit, room):
    files = {"max": limit, "current": 400, "stat": "anon 5\ninactive_file 100"}
    assert cgroup_room(system(tmp_path, "0::/\n", {"": files})) == room


def test_the_tightest_parent_counts_as_under_slurm(tmp_path):
    groups = {
        "slurm": {"max": 9000, "current": 100},
        "slurm/job_7": {"max": "max", "high": 1000, "current": 250},
        "slurm/job_7/task_0": {"max": "max", "current": 200},
        "slurm/job_8": {"max": 10, "current": 5},
    }
    assert cgroup_room(system(tmp_path, "0::/slurm/job_7/task_0\n", groups)) == 750


def test_the_first_version_of_control_groups(tmp_path):
    files = {"limit_in_bytes": 500, "usage_in_bytes": 300, "stat": "total_inactive_file 50"}
    membership = "5:cpu,cpuacct:/other\n4:memory:/job/step\n"
    assert cgroup_room(system(tmp_path, membership, {"memory/job": files})) == 250


def test_a_system_without_control_groups_has_no_limit(tmp_path):
    assert cgroup_room(tmp_path) == np.inf


@pytest.mark.parametrize(("pool", "free"), [(600, 500), (150, 120)])
def test_a_card_offers_only_what_no_other_process_holds(monkeypatch, pool, free):
    driver = SimpleNamespace(
        NVMLError=RuntimeError,
        nvmlInit=lambda: None,
        nvmlDeviceGetHandleByIndex={3: 70}.get,
        nvmlDeviceGetMemoryInfo=lambda card: SimpleNamespace(free=card),
    )
    monkeypatch.setitem(sys.modules, "pynvml", driver)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "2,3")
    stats = {"bytes_limit": 600, "bytes_in_use": 100, "pool_bytes": pool}
    assert free_memory(SimpleNamespace(memory_stats=lambda: stats, local_hardware_id=1)) == free
