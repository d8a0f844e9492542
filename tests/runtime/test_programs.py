"""Compiled programs that outlast their process."""

import json
import os

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from oracle import wave

from jaxwolf import LSSVR
from jaxwolf.runtime import programs, store

X, y = wave(40)
FIT = """
import json, jax, oracle
from jaxwolf import WolfRegressor
before, compiled = dict(jax.config.values), []
jax.monitoring.register_event_duration_secs_listener(
    lambda event, _, **more: event.endswith("backend_compile_duration") and compiled.append(more)
)
X, y = oracle.wave(60)
bounds = WolfRegressor().fit(X, y).predict_interval(X)
print(json.dumps([bounds.tolist(), len(compiled), before == dict(jax.config.values)]))
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "user_cache_path", lambda *_, **__: tmp_path / "jaxwolf")
    programs.forget_programs()
    return tmp_path / "jaxwolf" / "jaxwolf-programs"


def fit_anew(**options):
    programs.forget_programs()
    return LSSVR(**options).fit(X, y).predict(X)


@pytest.mark.slow
@pytest.mark.parametrize("variable", ["XDG_CACHE_HOME", "JAX_COMPILATION_CACHE_DIR"])
def test_a_later_process_compiles_next_to_nothing(start_python, tmp_path, variable):
    def fit():
        return json.loads(start_python(FIT, **{variable: str(tmp_path)}).communicate()[0])

    first, compiled_first, _ = fit()
    later, compiled_later, settings_are_unchanged = fit()
    assert later == first and settings_are_unchanged
    assert compiled_later <= 2 < compiled_first <= 10
    assert list(tmp_path.rglob("jaxwolf-programs/*"))


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(path.read_bytes()[:-100] + bytes(100)),
        lambda path: store.write_entry(path.name, b"sound on disk, but no program"),
    ],
)
def test_a_damaged_entry_is_mended(folder, damage):
    expected = fit_anew()
    for path in list(folder.iterdir()):
        damage(path)
    damaged = {path: path.read_bytes() for path in folder.iterdir()}
    np.testing.assert_array_equal(fit_anew(), expected)
    assert damaged and all(path.read_bytes() != content for path, content in damaged.items())


def test_the_entries_unused_for_longest_go_first(folder, monkeypatch):
    monkeypatch.setattr(store, "MAX_BYTES", 3500)
    for age, name in enumerate("abc"):
        store.write_entry(name, bytes(1000))
        os.utime(folder / name, (age, age))
    assert store.read_entry("a") == bytes(1000)
    store.write_entry("d", bytes(1000))
    assert sorted(path.name for path in folder.iterdir()) == ["a", "c", "d"]


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_a_folder_that_others_can_write_to_is_not_used(folder):
    store.write_entry("a", b"program")
    for each in folder, folder.parent:
        assert each.stat().st_mode & 0o777 == 0o700
        each.chmod(0o777)
        assert store.read_entry("a") is None
        each.chmod(0o700)
    assert store.read_entry("a") == b"program"


def test_a_folder_that_cannot_be_made_is_done_without(folder):
    folder.parent.write_text("a file is in the way")
    assert np.isfinite(fit_anew()).all()


def test_jaxs_own_switch_turns_it_off(folder):
    jax.config.update("jax_enable_compilation_cache", False)
    try:
        fit_anew()
    finally:
        jax.config.update("jax_enable_compilation_cache", True)
    assert not folder.parent.exists()


def cauchy(u, v):
    return 1 / (1 + jnp.sum((u - v) ** 2))


def test_a_users_code_is_never_kept(folder):
    assert np.isfinite(fit_anew(kernel=cauchy)).all()
    assert not list(folder.glob("*"))
