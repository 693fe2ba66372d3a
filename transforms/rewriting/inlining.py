"""Puts the nodes of a subgraph in the place of the node that holds it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from xdsl.ir import SSAValue
from xdsl.rewriter import InsertPoint

from xdsl_ge.analysis.aliasing.timing import imposes_order
from xdsl_ge.analysis.subgraphs import arguments_of, results_of
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError, quote
from xdsl_ge.dialects.ge.origins import record_origins
from xdsl_ge.transforms.rewriting.editor import graph_of, inherit, pin_shape, value_at

if TYPE_CHECKING:
    from xdsl_ge.transforms.rewriting.rewriter import GraphRewriter


def why_not_inline(call: ge.Node, graph: ge.Graph) -> str | None:
    """Why a subgraph's nodes cannot take the place of the node that holds it, if so."""
    name, results = quote(graph.graph_name), results_of(graph)
    if call.node_name in call.graph.listed_names:
        return "the graph lists it by name"
    for value in call.outputs:
        if value.uses and value.index not in results:
            return f"{name} does not give output {value.index}"
    for node in graph.nodes:
        if isinstance(node, ge.Data) and not (
            (edge := node.parent_input) and call.input(edge.port)
        ):
            return f"{name} reads an absent input"
        if node.acts_as(ge.Branching, ge.Enter):
            return f"{name} has switches, whose dead values must stay inside it"
        if node.acts_as(ge.Variable):
            return f"{name} has a variable, which is known by its name"
        if isinstance(node, ge.NetOutput) and node is not graph.net_output:
            return f"{name} has more than one NetOutput"
    return None


def inline(rewriter: GraphRewriter, call: ge.Node, graph: ge.Graph) -> list[ge.Node]:
    outer = graph_of(call)
    if graph.holder is not call:
        raise GeError(f"{graph.describe()} is not its subgraph", call)
    if reason := why_not_inline(call, graph):
        raise GeError(f"it cannot be inlined: {reason}", call)
    output, results = graph.net_output, results_of(graph)
    body = [n for n in graph.nodes if not isinstance(n, ge.Data | ge.NetOutput)]
    # The body starts after all inputs of the call, and ends before all its successors.
    starts, ends = call.control_inputs, list[ge.Node]()
    snapshots: list[int] = []
    if rewriter.order_matters(outer):
        for value in call.data_operands:
            starts += rewriter.gates_of(value, call)
        ends += (n for n in body if _feeds_only(n, output) and imposes_order(n))
        snapshots = [
            i for i in results if _is_read_on_return(rewriter, call, results, i)
        ]
    firsts = [node for node in body if _reads_only_arguments(node)]

    arguments = arguments_of(graph)
    for node in graph.nodes:
        node.detach()
        inherit(node, call)
        if node is not output and not isinstance(node, ge.Data):
            name = rewriter.names.fresh(outer, node.node_name)
            if name != node.node_name:
                record_origins(node, [node])
                node.node_name = name
        rewriter.stock.insert(node, InsertPoint.before(call))
    for node in firsts:
        rewriter.wait(node, starts)
    for data in arguments:
        _bind_argument(rewriter, data, call, starts)
    ends += output.control_inputs if output else ()

    values: list[SSAValue | None] = [None] * call.output_count
    for index, edge in results.items():
        values[index] = value_at(edge)
        if edge.node.reshapes_input(edge.port):
            readers = ge.consumers(call.results[index])
            pin_shape(readers, edge.node.input_desc(edge.port))
    for index in snapshots:
        name = f"{call.node_name}_output_{index}"
        copy = rewriter.protective_copy(value_at(results[index]), call, name)
        rewriter.wait(copy, [*starts, *ends])
        rewriter.wait(call, [copy])
        values[index] = copy.results[0]
    rewriter.wait(call, ends)
    sources = [*map(ge.producer, call.data_operands)]
    if output is not None:
        sources += map(ge.producer, output.data_operands)
        rewriter.erase(output)
    rewriter.substitute(call, values, keep_name=False)
    # A copy that was made for the body to wait for may have found no one to do so.
    rewriter.erase(*filter(rewriter.is_new, dict.fromkeys(starts)))
    rewriter.erase_if_unused(*sources)
    return [node for node in body if node.parent is not None]


def _is_read_on_return(
    rewriter: GraphRewriter, call: ge.Node, results: dict[int, ge.InputPort], index: int
) -> bool:
    """A subgraph returns a variable's value, unless the variable is then written."""
    is_changing = rewriter.sharing.changes(value_at(results[index]))
    return is_changing and not rewriter.sharing.may_be_written(call.results[index])


def _reads_only_arguments(node: ge.Node) -> bool:
    return all(isinstance(ge.producer(v), ge.Data) for v in node.operand_values)


def _feeds_only(node: ge.Node, output: ge.Node | None) -> bool:
    return all(use.operation is output for r in node.results for use in r.uses)


def _bind_argument(
    rewriter: GraphRewriter, data: ge.Data, call: ge.Node, gates: list[ge.Node]
) -> None:
    edge = ge.InputPort(call, data.parent_index or 0)
    readers, waits = ge.consumers(data.results[0]), data.control_inputs
    if data.output_desc(0).element_count is None and call.reshapes_input(edge.port):
        pin_shape(readers, call.input_desc(edge.port))
    for reader in readers:
        rewriter.wait(reader.node, waits)
    rewriter.replace_uses(data.results[0], value_at(edge))
    rewriter.move_control_successors(data, [*waits, *gates])
    rewriter.erase(data)
