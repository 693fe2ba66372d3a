"""The edits of `GraphRewriter` that make a node."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from typing import TYPE_CHECKING, Any, TypeVar

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import SSAValue

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError
from xdsl_ge.transforms.rewriting.copying import own_buffer
from xdsl_ge.transforms.rewriting.editor import GraphEditor, check_value, graph_of

if TYPE_CHECKING:
    from numpy.typing import NDArray

_NodeT = TypeVar("_NodeT", bound=ge.Node)


def add(
    editor: GraphEditor,
    op_type: str | type[ge.Node],
    inputs: Sequence[SSAValue | None],
    outputs: Sequence[ge.Descriptor] | None = None,
    attributes: Mapping[str, ge.Value] = {},
    *,
    at: ge.Node,
    name: str | None = None,
    input_descs: Sequence[ge.Descriptor] = (),
) -> ge.Node:
    """
    A node that does a part of the work of `at`: it stands before `at`, on its
    stream, and waits for the same nodes. By default it has the same outputs.
    """
    graph = graph_of(at)
    if not isinstance(op_type, str):
        op_type = op_type.name.removeprefix("ge.")
    for value in (value for value in inputs if value is not None):
        check_value(value, graph)
    if outputs is None:
        outputs = [own_buffer(at.output_desc(i)) for i in range(at.output_count)]
    name = editor.names.fresh(graph, name or f"{at.node_name}_{op_type}")
    node = ge.build_node(
        op_type, name, inputs, outputs, attributes, input_descs=input_descs
    )
    signature = node.declared_signature()
    problem = signature.port_mismatch(len(inputs), node.absent_ports, len(outputs))
    if problem:
        node.operands = ()
        raise GeError(f"the new {op_type} {problem}", at)
    for key in attributes.keys() & node.signature.attributes.keys():
        node.set_attribute(key, node.get(key))
    editor.wait(editor.insert(node, at), at.control_inputs)
    return node


def constant(
    editor: GraphEditor,
    value: ge.Weights | NDArray[Any],
    *,
    at: ge.Node,
    name: str | None = None,
) -> SSAValue:
    """The output of a new Const, for a rewrite of `at`."""
    if not isinstance(value, ge.Weights):
        value = ge.Weights.from_numpy(value)
    name = editor.names.fresh(graph_of(at), name or f"{at.node_name}_const")
    node = ge.Const(name, [], [value.desc], {"value": value})
    return editor.insert(node, at).results[0]


def clone(
    editor: GraphEditor,
    node: _NodeT,
    inputs: Sequence[SSAValue | None] | None = None,
    outputs: Sequence[ge.Descriptor] | None = None,
    *,
    name: str | None = None,
    input_descs: Sequence[ge.Descriptor] | None = None,
    waits: Iterable[ge.Node] | None = None,
) -> _NodeT:
    """A twin just before the node. What is not given is as on the node."""
    graph = graph_of(node)
    inputs = node.inputs if inputs is None else inputs
    for value in (value for value in inputs if value is not None):
        check_value(value, graph)
    if input_descs is None:
        same = range(min(len(inputs), len(node.inputs)))
        input_descs = [node.input_desc(port) for port in same]
    twin = duplicate(node)
    twin.node_name = editor.names.fresh(graph, name or node.node_name)
    twin.reconnect(inputs, input_descs)
    if outputs is not None:
        for port in reversed(range(len(outputs), twin.output_count)):
            twin.drop_output(port)
        twin.set_output_descs(dict(enumerate(outputs)))
    editor.insert(twin, node)
    _rename_subgraphs(twin)
    editor.wait(twin, node.control_inputs if waits is None else waits)
    return twin


def duplicate(node: _NodeT) -> _NodeT:
    """A node's twin, subgraphs included, in no graph and without any edges."""
    twin = node.assemble(
        [value.type for value in node.outputs],
        node.properties,
        node.attributes,
        [subgraph.clone() for subgraph in node.subgraphs],
    )
    twin.source, twin.location = node.source, node.location
    return twin


def _rename_subgraphs(twin: ge.Node) -> None:
    """A graph's name is unique in its whole model, so those of a clone need others."""
    if not twin.regions:
        return
    taken = {graph.graph_name for graph in twin.graph.root.all_graphs()}
    for graph in (g for subgraph in twin.subgraphs for g in subgraph.all_graphs()):
        if graph.graph_name:
            names = (f"{graph.graph_name}_{number}" for number in count())
            taken.add(name := next(name for name in names if name not in taken))
            graph.properties["name"] = StringAttr(name)
