"""The programs that each release's docs showed, which never change."""

import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from xdsl_ge.tools import api

FROZEN = Path(__file__).parent / "Inputs" / "0.1"


def test_the_tutorials_pass():
    double_neg = runpy.run_path(FROZEN / "double_neg.py")["DoubleNegPass"]()
    module = api.load(FROZEN / "double_neg.mlir")
    said = api.run_pipeline(module, ["subgraph", double_neg, "memcpy-addr-async,dce"])
    graph = next(api.ge.root_graphs(module))
    assert [n.op_type for n in graph.nodes] == ["Data", "MemcpyAddrAsync", "NetOutput"]
    assert [d.source.line for d in said if d.pass_name == "double-neg"] == [10]


def test_the_example_of_the_api(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = runpy.run_path(FROZEN / "api_example.py")["result"]
    assert result.outputs["output_1"].tolist() == [1, 10]


@pytest.mark.parametrize(
    "name",
    [
        "0.2/python_api.py",
        "0.2/writing_a_pass.py",
        "0.3/python_api.py",
        "0.3/writing_a_pass.py",
        "0.3/ops.py",
    ],
)
def test_the_examples_of_later_releases(name, tmp_path):
    """They hold their own assertions. Some define an op, so each gets a process."""
    shutil.copytree(Path(__file__).parents[1] / "examples", tmp_path / "examples")
    subprocess.run([sys.executable, FROZEN.parent / name], cwd=tmp_path, check=True)
