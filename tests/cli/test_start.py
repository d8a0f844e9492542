"""What happens before a command runs, and the demo."""

import json
import os
import subprocess
import sys

import pytest

from jaxwolf.cli import cache


@pytest.mark.parametrize("words", [["--help"], ["fit", "--help"]])
def test_help_imports_nothing_heavy(words, tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "jaxwolf", *words]
    environment = os.environ | {"JAX_COMPILATION_CACHE_DIR": str(tmp_path)}
    result = subprocess.run(command, capture_output=True, text=True, check=True, env=environment)
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"jax", "numpy", "pandas", "sklearn", "matplotlib"}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(cache, "user_cache_path", lambda *_, **__: tmp_path / "jaxwolf")
    return tmp_path / "jaxwolf"


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_the_cache_is_private(folder):
    cache.use_private_cache()
    assert os.environ.pop("JAX_COMPILATION_CACHE_DIR") == str(folder)
    assert folder.stat().st_mode & 0o777 == 0o700
    folder.chmod(0o777)
    cache.use_private_cache()
    assert "JAX_COMPILATION_CACHE_DIR" not in os.environ


def test_a_cache_that_cannot_be_made_is_done_without(folder):
    folder.write_text("a file is in the way")
    cache.use_private_cache()
    assert "JAX_COMPILATION_CACHE_DIR" not in os.environ


def test_the_demo_learns_and_leaves_no_file(invoke, tmp_path):
    result = json.loads(invoke("demo", "--json").stdout)
    assert result["test"]["rmse"] < result["baselines"]["trivial"]["rmse"]
    assert not list(tmp_path.iterdir())
