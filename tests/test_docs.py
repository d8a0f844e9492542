"""The manual's examples, the docstrings' and the notebooks run, and its links work."""

import doctest
import re
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import nbclient
import nbformat
import pytest

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def having(text, paths):
    return [path for path in paths if text in path.read_text("utf-8")]


def skip_without_cec_data(text):
    if re.search(r"cec20\d\d[(-]", text) and not find_spec("minionpy"):
        pytest.skip("needs the extra `cec`")


def name(path):
    return path.relative_to(ROOT).as_posix()


@pytest.mark.slow
@pytest.mark.parametrize("page", having("```python", PAGES), ids=name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"(?ms)^```python\n(.*?)^```", page.read_text("utf-8"))
    assert examples
    skip_without_cec_data(str(examples))
    exec(compile("\n".join(examples), page, "exec"), {"__name__": "__main__"})


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]+)[^)]*\)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("path", having(">>> ", sorted(ROOT.glob("jaxwolf/**/*.py"))), ids=name)
def test_docstrings(path):
    skip_without_cec_data(path.read_text("utf-8"))
    failed, attempted = doctest.testmod(import_module(name(path)[:-3].replace("/", ".")))
    assert attempted
    assert not failed


@pytest.mark.slow
@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=name)
def test_notebooks_run(path, tmp_path):
    skip_without_cec_data(path.read_text("utf-8"))
    notebook = nbclient.execute(nbformat.read(path, 4), cwd=tmp_path, timeout=600)
    assert any(cell.get("outputs") for cell in notebook.cells)
