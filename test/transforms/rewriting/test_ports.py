"""Adding and removing the inputs and outputs of a node."""

import pytest
from edited_graphs import Edited, sources, waits

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError
from xdsl_ge.transforms.rewriting.rewriter import GraphRewriter

NAMES = '_input_name_key = ["a"], _output_name_key = ["b"]'
NODES = f"""
%x = ge.Data() -> F
%v = ge.Variable() -> F
%neg = ge.Neg(%x) -> F
%open = ge.Op<Vendor>(none, %x) {{{NAMES}}} -> F
%sum = ge.AddN(%x, %x) {{N = 2}} -> F
%bare = ge.AddN(%x, %x) -> F
%product = ge.MatMulV2(%x, %x, %x, %x) -> F
%first, %second = ge.PartitionedCall "call"(%x, %x, %x) {{{NAMES}}} -> (F, F) {{
  ge.graph "f" {{
    %early = ge.NoOp() -> !ge.control
    %unread, %seen = ge.Data() after(%early) {{_parent_node_index = 0}}
      -> (F, !ge.control)
    %returned = ge.Data() {{_parent_node_index = 1, index = 1}} -> F
    %read = arg(2) -> F
    %cache = ge.RefData() -> F
    %inner = ge.Abs(%read) after(%seen) -> F
    ge.NetOutput "end"(%inner, %returned)
  }}
}}
%u, %w = ge.While "loop"(%x, %x) -> (F, F) {{
  ge.graph "cond" {{
    %tested = arg(1) -> F
    ge.Op<Log> "log"(%tested)
  }}
  ge.graph "body" {{
    %a = arg(0) -> F
    ge.NetOutput "twice"(%a, %a)
  }}
}}
ge.NetOutput(%second)
"""

REFUSALS = {
    "input 1 is not free": lambda g, r: r.add_input(g.open, g.x.outputs[0], 1),
    "input -1 is not free": lambda g, r: r.add_input(g.open, g.x.outputs[0], -1),
    "after this edit, Neg .*input": lambda g, r: r.add_input(g.neg, g.x.outputs[0]),
    "in another graph": lambda g, r: r.add_input(g.open, g.inner.outputs[0]),
    "read in another graph": lambda g, r: r.redirect(
        [ge.InputPort(g.neg, 0)], g.inner.outputs[0]
    ),
    "it has no input 2": lambda g, r: r.remove_input(g.open, 2),
    'input 1 is still read by "end"': lambda g, r: r.remove_input(g.call, 1),
    'input 2 is still read by "inner"': lambda g, r: r.remove_input(g.call, 2),
    'input 0 is still read by "twice"': lambda g, r: r.remove_input(g.loop, 0),
    'input 1 is still read by "log"': lambda g, r: r.remove_input(g.loop, 1),
    "together with its input": lambda g, r: r.remove_output(g.loop, 0),
    "after this edit, Neg .*output": lambda g, r: r.remove_output(g.neg, 0),
    "it has no output 2": lambda g, r: r.remove_output(g.call, 2),
    "output 1 cannot be removed while": lambda g, r: r.remove_output(g.call, 1),
}


@pytest.mark.parametrize(("message", "edit"), REFUSALS.items(), ids=list(REFUSALS))
def test_an_edit_that_does_not_fit_is_refused_and_changes_nothing(message, edit):
    g = Edited(NODES)
    before = str(g.module)
    with pytest.raises(GeError, match=message):
        edit(g, g.rewriter)
    assert str(g.module) == before


@pytest.mark.parametrize(
    "edit", [GraphRewriter.remove_input, GraphRewriter.remove_output]
)
def test_an_erased_node_has_no_ports_to_remove(edit):
    g = Edited(NODES)
    g.rewriter.erase(node := g.open)
    with pytest.raises(GeError, match="it was erased"):
        edit(g.rewriter, node, 0)


def test_a_node_is_no_value():
    g = Edited(NODES)
    with pytest.raises(TypeError, match=r"a value, such as node.outputs\[0\], but"):
        g.rewriter.replace_uses(g.neg.outputs[0], g.x)
    with pytest.raises(TypeError, match="a value, but got int"):
        g.rewriter.add_input(g.open, 3)
    with pytest.raises(TypeError, match=r"a node, such as ge.producer\(value\), but"):
        g.rewriter.erase(g.neg.outputs[0])
    with pytest.raises(TypeError, match="a node, but got int"):
        g.rewriter.erase(3)


def test_the_value_of_an_erased_node_replaces_none():
    g = Edited(NODES)
    g.rewriter.erase(node := g.neg)
    with pytest.raises(GeError, match="it was erased"):
        g.rewriter.replace_uses(g.x.outputs[0], node.outputs[0])


def test_an_absent_input_is_connected_in_its_place():
    g, column = Edited(NODES), ge.Descriptor.plain(ge.DataType.FLOAT, (2, 1))
    assert g.rewriter.add_input(g.open, g.v.outputs[0], 0, column) == 0
    assert (sources(g.open), g.open.input_desc(0).shape) == ("v x", (2, 1))
    assert "_input_name_key" in g.open.attributes


def test_an_optional_input_becomes_absent():
    g = Edited(NODES)
    g.rewriter.remove_input(g.product, 2)
    assert sources(g.product) == "x x none x"


def test_the_count_of_inputs_follows_where_it_is_recorded():
    g = Edited(NODES)
    for node in g.sum, g.bare:
        g.rewriter.add_input(node, g.v.outputs[0])
    assert (g.sum.get("N"), g.bare.get("N")) == (3, None)


def test_a_subgraph_follows_the_removal_of_an_input():
    g = Edited(NODES)
    g.rewriter.remove_input(g.call, 0)
    assert (g.returned.parent_index, g.returned.index, g.read.parent_index) == (0, 0, 1)
    assert waits(g.inner) == "early"
    assert list(g.call.attributes) == ["_output_name_key"]


def test_and_that_of_an_output():
    g = Edited(NODES)
    g.rewriter.remove_output(g.call, 0)
    assert (sources(g.end), g.end.parent_index(0)) == ("returned", 0)
    assert list(g.call.attributes) == ["_input_name_key"]


def test_a_subgraph_without_results_has_none_to_lose():
    g = Edited(NODES)
    g.rewriter.erase(g.log)
    g.rewriter.remove_input(g.loop, 1)
    assert (g.loop.output_count, sources(g.twice)) == (1, "a")


def test_the_walker_hears_of_each_change_of_ports():
    g, heard = Edited(NODES), []
    g.rewriter.stock.operation_modification_handler.append(heard.append)
    g.rewriter.add_input(g.sum, g.x.outputs[0])
    g.rewriter.remove_output(g.open, 0)
    assert heard == [g.sum, g.open]


def test_a_variable_is_followed_into_the_new_port_of_its_argument():
    g = Edited(NODES.replace('"call"(%x, %x, %x)', '"call"(%x, %v, %x)'))
    edge = ge.InputPort(g.call, 0)
    g.rewriter.add(ge.Assign, [g.returned, g.read], 1, at=g.inner)
    assert not g.rewriter.sharing.leads_to_write(edge)
    g.rewriter.remove_input(g.call, 0)
    assert g.rewriter.sharing.leads_to_write(edge)


def test_the_answers_follow_the_ports_of_a_bodys_results():
    g = Edited(NODES)
    assert g.rewriter.sharing.passes_reference(ge.InputPort(g.twice, 1))
    g.rewriter.remove_input(g.twice, 0)
    g.rewriter.add_input(g.twice, g.a.outputs[0])
    assert not g.rewriter.sharing.passes_reference(ge.InputPort(g.twice, 1))
