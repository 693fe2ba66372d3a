import re
from pathlib import Path

import numpy as np
import pytest
from xdsl.passes import ModulePass

from xdsl_ge.tools import api
from xdsl_ge.tools.api import ge

VECTOR = ge.Descriptor.plain(ge.DataType.FLOAT, [2])


def data_to_output():
    graph = api.GraphBuilder()
    graph.output([graph.data(VECTOR, name="x")])
    return graph.module()


def nodes(module):
    return {n.node_name: n for g in ge.root_graphs(module) for n in g.all_nodes()}


@pytest.mark.parametrize("name", ["g.mlir", "g.txt", "G.AIR"])
def test_a_built_graph_is_saved_and_loaded(tmp_path, name):
    body = api.GraphBuilder("body", is_subgraph=True)
    body.output(
        [body.add("Vendor", [body.data(VECTOR), None, body.const(np.int8([1]))])]
    )
    graph = api.GraphBuilder()
    ready = graph.add("NoOp")
    x = graph.data(VECTOR)
    graph.output(
        [graph.add("PartitionedCall", [x], after=[ready], subgraphs=[body], k=[1.5])]
    )
    module = graph.module()
    api.save(module, tmp_path / name)
    loaded = api.load(tmp_path / name)

    def summary(module):
        return {
            name: (n.op_type, n.attributes, [c.node_name for c in n.control_inputs])
            for name, n in nodes(module).items()
        }

    assert summary(loaded) == summary(module)
    assert nodes(loaded)["Vendor"].absent_ports == (1,)
    assert nodes(loaded)["PartitionedCall"].get("k") == (1.5,)


def test_run_pipeline_takes_text_and_passes_and_gives_the_remarks():
    class Greet(ModulePass):
        name = "greet"

        def apply(self, ctx, op):
            api.Reporter(self.name).warning(None, "hello")

    module = data_to_output()
    said = api.run_pipeline(module, ["subgraph,memcpy-addr-async", Greet()])
    assert [(d.severity, d.pass_name) for d in said] == [
        ("remark", "memcpy-addr-async"),
        ("warning", "greet"),
    ]
    assert "x_MemcpyAddrAsync_0" in nodes(module)


def test_a_pass_that_breaks_the_graph_is_named():
    class Break(ModulePass):
        name = "break"

        def apply(self, ctx, op):
            nodes(op)["x"].node_name = "NetOutput"

    with pytest.raises(api.GeError, match="pass break left the module invalid"):
        api.run_pipeline(data_to_output(), [Break()])


def test_an_unknown_pass_or_format_is_a_value_error(tmp_path):
    with pytest.raises(ValueError, match='did you mean "subgraph"'):
        api.run_pipeline(data_to_output(), "subgraf")
    with pytest.raises(ValueError, match="does not tell its format"):
        api.save(data_to_output(), tmp_path / "graph.bin")
    assert not list(tmp_path.iterdir())


def test_a_load_error_names_the_file(tmp_path):
    path = tmp_path / "dangling.txt"
    path.write_text('op { name: "a" type: "Relu" input: "b:0" }')
    with pytest.raises(api.GeError, match=r'dangling\.txt: node "a": its input "b"'):
        api.load(path)


def test_the_shared_edits_keep_descriptors_and_refuse_to_leave_a_dangling_edge():
    module = api.parse("""
        ge.graph "main" {
          %x = ge.Data() -> tensor<2xf32>
          %y = ge.Data() -> tensor<1x2xf32>
          %r = ge.Relu(%x) -> tensor<2xf32>
        }""")
    x, y, relu = nodes(module).values()
    with pytest.raises(api.GeError, match='while "r" uses it'):
        api.remove_node(x)
    api.replace_value(x.outputs[0], y.outputs[0])
    api.remove_node(x)
    name = api.Names().fresh(relu.graph, "y")
    copy = api.copy_on_edge(ge.InputPort(relu, 0), ge.Identity, name)
    module.verify()
    assert list(nodes(module)) == ["y", "y_0", "r"]
    assert (copy.output_desc(0).shape, relu.input_desc(0).shape) == ((1, 2), (2,))
    assert api.parent_input(y) is None


def test_the_docs_name_all_of_the_api_and_only_what_exists():
    page = Path(__file__).parents[2] / "docs" / "python-api.md"
    text = page.read_text(encoding="utf-8")
    assert [name for name in api.__all__ if f"`{name}" not in text] == []
    owners = {"ge": ge, "node": ge.Node, "graph": ge.Graph, "weights": ge.Weights}
    for owner, member in re.findall(r"`(ge|node|graph|weights)\.(\w+)", text):
        assert hasattr(owners[owner], member), f"{owner}.{member}"
