"""The package as a whole: its stubs, its docs, and its programs."""

import ast
import re
import subprocess
import sys
import typing
from pathlib import Path

import pytest

import costvol
import costvol.torch
import train_stereo
from costvol import _core, compat
from costvol._options import FlowOptions, PipelineOptions
from support import DATA, ROOT


def test_the_stub_has_the_names_of_the_module():
    def declared(body):
        names = (getattr(node, "name", None) or node.target.id for node in body if is_named(node))
        return {name for name in names if not name.startswith("_")}

    def is_named(node):
        return isinstance(node, ast.FunctionDef | ast.ClassDef | ast.AnnAssign)

    def public(scope):
        return {name for name in vars(scope) if not name.startswith("_")}

    folder = Path(costvol.__file__).parent
    assert (folder / "py.typed").exists()
    stub = ast.parse((folder / "_core.pyi").read_text())
    assert declared(stub.body) == public(_core)
    for node in stub.body:
        if isinstance(node, ast.ClassDef):
            assert declared(node.body) == public(getattr(_core, node.name))


@pytest.mark.parametrize("module", [costvol, costvol.torch, compat])
def test_every_public_name_is_documented(module):
    manual = (ROOT / "docs" / "python.md").read_text()
    for name in module.__all__:
        value = getattr(module, name)
        assert value.__doc__, name
        typing.get_type_hints(value)
        assert isinstance(value, type) or name in manual, name


@pytest.mark.parametrize(
    "page", ["README.md", "docs/evaluation.md", "docs/python.md", "docs/tutorial.md"]
)
def test_the_examples_of_a_page_run(page, tmp_path):
    blocks = re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)
    assert blocks
    (tmp_path / "data").symlink_to(DATA)
    subprocess.run([sys.executable, "-c", "\n".join(blocks)], cwd=tmp_path, check=True)


def test_every_option_has_a_row_in_the_manual():
    rows = re.findall(r"^\| (.*?) \|", (ROOT / "docs" / "options.md").read_text(), re.M)
    listed = set(re.findall(r"`(\w+)`", " ".join(rows)))
    assert listed == {*PipelineOptions.__annotations__, *FlowOptions.__annotations__}


def test_training_lowers_the_error(device):
    errors = train_stereo.train(DATA / "Motorcycle", steps=40, device=device)
    assert errors[-1] < 0.6 * errors[0]
