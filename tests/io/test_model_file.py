import json
import re
import zipfile
from pathlib import Path
from random import Random

import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from oracle import wave
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import RepeatedKFold

from jaxwolf import LSSVC, LSSVR, WolfRegressor, gwo, load, save
from jaxwolf.fitting import calibrate

X, y = wave(150)


@pytest.fixture
def path(tmp_path):
    save(LSSVR().fit(X, y), tmp_path / "model.wolf")
    return tmp_path / "model.wolf"


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members["model.json"] = change(members["model.json"].decode())
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


@pytest.mark.parametrize(
    "model",
    [
        WolfRegressor(kernel="rbf", bandwidth="shared", optimizer=gwo(), bounds={"C": (1, 1e9)}),
        LSSVR(scale="log", cv=RepeatedKFold(n_splits=2, n_repeats=2), dtype=np.float64),
        LSSVR(n_centers=20, random_state=np.random.RandomState(0)),
    ],
)
def test_a_model_comes_back_whole(model, path):
    frame = pd.DataFrame(X, columns=["温度", "b", "c"])
    save(model.fit(frame, y), path)
    loaded = load(path)
    assert vars(loaded).keys() == vars(model).keys() and loaded.params_ == model.params_
    if not isinstance(model.cv, int):
        assert clone(loaded).fit(frame, y).score(frame, y) > 0.5
    np.testing.assert_array_equal(loaded.predict_interval(frame), model.predict_interval(frame))


@pytest.mark.parametrize(
    "labels", [np.array(["否", "是"], object), np.array([False, True]), np.array([3, 7])]
)
def test_labels_keep_their_type(labels, path):
    model = LSSVC(class_weight={labels[0]: 2}).fit(X, labels[(y > 0) * 1])
    save(model, path)
    assert (
        load(path).predict(X).dtype == labels.dtype
        and load(path).class_weight == model.class_weight
    )
    np.testing.assert_array_equal(load(path).predict_proba(X), model.predict_proba(X))


def test_a_kernel_function_is_asked_for_again(path):
    def bump(u, v):
        return jnp.exp(-((u - v) ** 2).sum())

    model = LSSVR(kernel=bump).fit(X, y)
    save(model, path)
    with pytest.raises(ValueError, match="kernel=bump"):
        load(path)
    np.testing.assert_array_equal(load(path, kernel=bump).predict(X), model.predict(X))


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(path.read_bytes()[:-200]),
        lambda path: path.write_bytes(
            path.read_bytes().replace(X.mean(axis=0).tobytes()[2:8], b"abcdef")
        ),
        lambda path: path.write_text("a,b\n1,2\n"),
        lambda path: rewrite(path, lambda text: text.replace('"LSSVR"', '"Popen"')),
        lambda path: rewrite(path, lambda text: json.dumps([1])),
    ],
)
def test_a_cut_damaged_or_foreign_file_is_named(damage, path):
    damage(path)
    with pytest.raises(ValueError, match=r"model\.wolf is not a jaxwolf model"):
        load(path)


def test_a_newer_file_asks_for_an_upgrade(path):
    rewrite(path, lambda text: text.replace('"version": 3', '"version": 99'))
    with pytest.raises(ValueError, match=r"format 99.*Upgrade"):
        load(path)


def test_an_unfitted_model_is_refused(path):
    with pytest.raises(NotFittedError):
        save(LSSVR(), path)


@pytest.mark.slow
def test_a_process_killed_while_saving_leaves_the_old_file(path, start_python):
    before = path.read_bytes()
    code = """
import os, sys, numpy, jaxwolf
model = jaxwolf.load(sys.argv[1])
numpy.save = lambda *args, **kwargs: os._exit(9)
jaxwolf.save(model, sys.argv[1])
"""
    assert start_python(code, path).wait() == 9
    assert path.read_bytes() == before


def test_a_loaded_model_has_its_held_out_errors(path, monkeypatch):
    monkeypatch.delattr(calibrate.Pending, "cross_validate")
    low, high = load(path).predict_interval(X).T
    assert 0.85 < np.mean((low < y) & (y < high)) < 1


def mutated(document, random):
    """The document with one value, at a random depth, replaced or removed."""
    node = document
    while True:
        key = random.choice(list(node) if isinstance(node, dict) else range(len(node)))
        if not (isinstance(node[key], dict | list) and node[key] and random.random() < 0.85):
            break
        node = node[key]
    node[key] = random.choice([None, -1, 3, 10**15, 0.5, "x", [], {}, [[1]], {"array": 0}, ...])
    if node[key] is ...:
        del node[key]
    return json.dumps(document)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["v1-table", "v2-regressor", "v2-forecaster"])
@pytest.mark.parametrize("saves_again", [False, True])
def test_seeded_damage_gives_a_model_or_the_one_error(name, saves_again, path):
    source = Path(__file__).parent / "released" / f"{name}.wolf"
    if saves_again:
        save(load(source), path)
    sound = (path if saves_again else source).read_bytes()
    random, n_refused = Random(0), 0
    for trial in range(200):
        content = bytearray(sound)
        if trial % 2:
            content[random.randrange(len(content))] ^= 1 << random.randrange(8)
        path.write_bytes(content)
        if not trial % 2:
            rewrite(path, lambda text: mutated(json.loads(text), random))
        try:
            load(path)
        except ValueError as error:
            assert re.search("cut or damaged|Upgrade jaxwolf", str(error))
            n_refused += 1
    assert n_refused > 100


@pytest.mark.parametrize(
    ("member", "content"),
    [
        ("model.json", b'{"format": "jaxwolf", "model": ' + b"[" * 10**5),
        ("1.npy", b"\x93NUMPY\x01\x00\x09\x00{'descr':"),
        ("1.npy", b"\x93NUMPY\x01\x00\x44\x00"
         b"{'descr': '<f8', 'fortran_order': False, 'shape': (9000000000000,)}\n"),
    ],
    ids=["nested", "cut header", "terabytes"],
)  # fmt: skip
def test_a_member_that_would_exhaust_its_reader_is_named_too(member, content, path):
    with zipfile.ZipFile(path, "a") as archive, pytest.warns(UserWarning, match="Duplicate"):
        archive.writestr(member, content)
    with pytest.raises(ValueError, match="cut or damaged"):
        load(path)
