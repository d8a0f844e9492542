import subprocess
import sys
import tempfile
from contextlib import contextmanager
from os import environ
from pathlib import Path

import jax
import pytest

from jaxwolf.runtime import programs


def pytest_configure(config):
    """The tests and their processes share compiled programs, but not with the user's folder."""
    if not hasattr(config, "workerinput"):
        folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        config.add_cleanup(folder.cleanup)
        environ.update(
            dict.fromkeys(["XDG_CACHE_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"], folder.name)
        )


@pytest.fixture
def x64():
    with jax.enable_x64(True):
        yield


@pytest.fixture(scope="module")
def untuned_forecasts():
    """For tests of dates and inputs. Tuning the kernel part would compile for each new length."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("jaxwolf.forecasting.tuning.FEWEST_HORIZONS", float("inf"))
        yield


@pytest.fixture
def compilations(monkeypatch):
    """`with compilations() as names:` collects what the block compiles, with none from disk."""

    @contextmanager
    def watch():
        names = []

        def listen(event, duration, **details):
            if event.endswith("backend_compile_duration"):
                names.append(details.get("fun_name"))

        jax.monitoring.register_event_duration_secs_listener(listen)
        try:
            with monkeypatch.context() as patch:
                patch.setattr(programs, "read_entry", lambda name: None)
                yield names
        finally:
            jax.monitoring.unregister_event_duration_listener(listen)

    return watch


@pytest.fixture
def start_python():
    """Start code in a new CPU-only process that can import `oracle`."""
    started = []

    def start(code, *args, **variables):
        env = environ | {"JAX_PLATFORMS": "cpu", "PYTHONPATH": str(Path(__file__).parent)}
        command = [sys.executable, "-c", code, *map(str, args)]
        started.append(
            subprocess.Popen(command, env=env | variables, stdout=subprocess.PIPE, text=True)
        )
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.fixture(autouse=True, scope="module")
def forget_programs_when_there_are_many():
    """Each compiled program maps memory, and Linux allows a process 65,530 mappings."""
    yield
    maps = Path("/proc/self/maps")
    if maps.exists() and len(maps.read_text().splitlines()) > 20_000:
        jax.clear_caches()
        programs.forget_programs()
