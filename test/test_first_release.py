"""The tutorial's pass and the API's example of release 0.1, which never change."""

import runpy
from pathlib import Path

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
