"""The dialect as passes use it: ports, edges and descriptors."""

import pytest
from round_trips import contents, context, read, write
from xdsl.parser import Parser
from xdsl.utils.exceptions import DiagnosticException, ParseError

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError, did_you_mean

GRAPH = """ge.graph "g" {
  %a = ge.Data() -> tensor<2xf32>
  %b = ge.Data() -> tensor<1x2xf32>
  %ready = ge.NoOp() -> !ge.control
  ge.Op<V> "v"(none, %a, none, none, %b, none) after(%ready)
}"""


@pytest.fixture
def module():
    return read(GRAPH)


def test_ports_skip_absent_inputs_and_control_edges(module):
    a, b, _, v = module.ops.first.nodes
    x, y = a.results[0], b.results[0]
    assert v.inputs == [None, x, None, None, y, None]
    assert [v.input(port) for port in range(-1, 7)] == [None, *v.inputs, None]
    assert [port for port in range(-1, 8) if v.has_input(port)] == [*range(6)]
    assert ge.consumers(y) == [(v, 4)]


def test_a_redirected_input_keeps_its_descriptor(module):
    _, b, _, v = module.ops.first.nodes
    v.set_input(1, b.results[0])
    assert b"tensor<1x2xf32> as tensor<2xf32>" in write(module)
    with pytest.raises(GeError, match="input 0 is not connected"):
        v.set_input(0, b.results[0])


def test_a_control_result_lives_as_long_as_its_edges(module):
    a, _, ready, v = module.ops.first.nodes
    v.wait_for(a)
    v.wait_for(a)
    assert v.control_inputs == [ready, a]
    assert ready.drop_control_successors() == [v]
    assert v.drop_control_inputs() == [a]
    assert (ready.control, a.control) == (None, None)
    module.verify()


def test_a_clone_has_the_same_contents(module):
    assert contents(module.clone()) == contents(module)


def test_a_change_to_a_descriptor_drops_the_details_that_restate_it():
    details = {"size": ge.to_attribute(8), "note": ge.to_attribute(1)}
    desc = ge.Descriptor.plain(ge.DataType.FLOAT, [2]).with_details(details)
    changed = desc.changed(shape=[4])
    assert (changed.origin_shape, [*changed.details.data]) == ((4,), ["note"])


def test_a_value_of_another_graph_is_refused(module):
    module.ops.first.nodes[-1].set_input(1, read(GRAPH).ops.first.nodes[0].results[0])
    with pytest.raises(GeError, match="it reads a value that is not in its graph"):
        module.verify()


def generic_graph(body, region_end=""):
    return f'"ge.graph"() <{{name = "g"}}> ({{ {body} }}{region_end}) : () -> ()'


CALL = '"ge.PartitionedCall"() <{{name = "n"}}> ({}) : () -> ()'.format
MODULE = "builtin.module {}"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (generic_graph(MODULE), "only ge nodes can stand in it, not builtin.module"),
        (generic_graph("^bb0(%a: i1):"), "a graph has one region of one block"),
        (generic_graph("^bb0:", ", {}"), "a graph has one region of one block"),
        (generic_graph("^bb0:")[:-2] + "i1", "a graph has no operands, results"),
        (generic_graph(CALL("{}, {}")), "subgraphs stand together in one region"),
        (generic_graph(CALL(f"{{ {MODULE} }}")), "only ge.graph can stand in a node's"),
    ],
)
def test_shapes_that_only_the_stock_parser_lets_through(text, message):
    with pytest.raises(GeError, match=message):
        Parser(context(), text).parse_module().verify()


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('ge.NetOutput "n"(%x)', "spell out the input types"),
        ('"ge.NoOp"() {a = dense<1> : tensor<i4>} : () -> ()', "i4 has no dense"),
        ('^b: "ge.NoOp"()[^b] <{name = "n"}> : () -> ()', "no successor blocks"),
    ],
)
def test_nodes_that_the_stock_parser_reads_itself(body, message):
    with pytest.raises((ParseError, DiagnosticException), match=message):
        Parser(context(), generic_graph(body)).parse_module().verify()


def test_a_suggestion_is_found_among_many_names():
    names = [f"scope/layer_{number}/conv" for number in range(5000)]
    assert '"scope/layer_4321/conv"' in did_you_mean("scope/layer_4321/cnov", names)
