"""
A subgraph's inputs and outputs are its parent's buffers, and a While updates its inputs
in place. This pass adds a copy wherever that sharing would do harm.

The order matters: graphs are visited breadth-first, and later rules see earlier copies.
"""

from dataclasses import dataclass
from typing import cast

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import OpResult, SSAValue
from xdsl.passes import ModulePass

from xdsl_ge.analysis.subgraphs import (
    comes_from_constant,
    has_unknown_shapes,
    parent_input,
)
from xdsl_ge.analysis.walks import all_graphs, dependents
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import Reporter, quote
from xdsl_ge.dialects.ge.edges import users
from xdsl_ge.dialects.ge.effects import is_continuous
from xdsl_ge.dialects.ge.marks import KEPT_BY_GE
from xdsl_ge.transforms.rewriting.editor import value_at
from xdsl_ge.transforms.rewriting.nodes import make_copy
from xdsl_ge.transforms.rewriting.ordering import keeping_order
from xdsl_ge.transforms.rewriting.rewriter import GraphRewriter

report = Reporter("subgraph")


def _is_atomic(value: SSAValue) -> bool:
    """Whether the producer adds into a buffer that GE zeroes beforehand."""
    node = ge.producer(value)
    if not node.is_marked("is_atomic_node"):
        return False
    listed = node.get("atomic_output_index")
    return isinstance(listed, tuple) and cast(OpResult, value).index in listed


def _single_copy(rewriter: GraphRewriter, edges: list[ge.InputPort], name: str) -> str:
    """Serves `edges` from one copy of their value. Gives the copy's name in quotes."""
    source = ge.producer(value := value_at(edges[0]))
    graph = source.graph
    attributes = dict(KEPT_BY_GE)
    if graph.holder is not None and not graph.is_flagged_unknown:
        attributes["_zero_copy_identity_reserved"] = True
    name = rewriter.names.fresh(graph, name)
    copy = make_copy(ge.Identity, name, [value], attributes)
    # A copy behind a switch runs on one side only, so nothing else may wait for it.
    takes_control = source.control and not source.acts_as(ge.AnySwitch)
    # The copy of a value that changes must wait, perhaps for just those nodes.
    takes_control = takes_control and not rewriter.sharing.changes(value)
    at = source if takes_control else None
    rewriter.insert_on_edges(edges, copy, at=at, label=False)
    if takes_control:
        rewriter.move_control_successors(source, [copy])
    return quote(name)


def _may_copy(rewriter: GraphRewriter, edge: ge.InputPort) -> bool:
    if objection := rewriter.why_no_copy(edge):
        report.remark(edge.node, f"input {edge.port} gets no copy: {objection}")
    return not objection


def _copy_input(rewriter: GraphRewriter, edge: ge.InputPort, reason: str) -> None:
    if _may_copy(rewriter, edge):
        name = f"{edge.node.node_name}_input_{edge.port}_Memcpy"
        copy = _single_copy(rewriter, [edge], name)
        report.remark(edge.node, f"added {copy} on input {edge.port}: {reason}")


def _protect_argument(rewriter: GraphRewriter, data: ge.Data) -> None:
    value = data.results[0]
    edges = ge.consumers(value)
    wanting = [edge for edge in edges if is_continuous(edge.node, "input")]
    if wanting and rewriter.sharing.changes(value):
        # Each consumer reads it at a moment of its own, so they cannot share a copy.
        reason = "the parent's buffer cannot move beside others"
        for edge in wanting:
            _copy_input(rewriter, edge, reason)
    elif wanting:
        copy = _single_copy(rewriter, edges, f"{data.node_name}_output_0_Memcpy")
        report.remark(
            data,
            f"added {copy} on its output: {quote(wanting[0].node.node_name)} needs "
            "its inputs side by side, and the parent's buffer cannot move",
        )
    outer = parent_input(data)
    if outer and outer.node.acts_as(ge.While) and comes_from_constant(value):
        _copy_input(rewriter, outer, "the loop would write into a constant")


def _why_not_a_result(value: SSAValue, holder: ge.Node) -> str | None:
    """Why a value cannot be written straight into the parent's output, if so."""
    source = ge.producer(value)
    if comes_from_constant(value):
        return "a constant cannot live in the parent's output buffer"
    if _is_atomic(value):
        return "an atomic output is zeroed beforehand, and the parent's buffer is not"
    if is_continuous(source, "output"):
        return f"{quote(source.node_name)} needs its outputs side by side"
    if isinstance(source, ge.Data) and not holder.acts_as(ge.While):
        return "the parent's input and its output are two buffers"
    return None


def _protect_results(
    rewriter: GraphRewriter, output: ge.NetOutput, holder: ge.Node
) -> None:
    for port, value in output.connected_inputs():
        if reason := _why_not_a_result(value, holder):
            _copy_input(rewriter, ge.InputPort(output, port), reason)


def _protect_loop_inputs(rewriter: GraphRewriter, loop: ge.Node) -> None:
    for port, value in loop.connected_inputs():
        if not value.has_more_than_one_use():
            continue
        if isinstance(ge.producer(value), ge.Variable):
            reason = "the loop updates a variable"
            report.remark(loop, f"input {port} gets no copy: {reason}")
        else:
            reason = "the loop overwrites it, and it has another reader"
            _copy_input(rewriter, ge.InputPort(loop, port), reason)


def _passes_through(data: ge.Data, output: ge.NetOutput) -> int | None:
    """The input of the NetOutput to which a body's Data goes unchanged and unread."""
    use = data.results[0].get_unique_use()
    if use is None or use.operation is not output:
        return None
    port = output.port_of(use.index)
    return port if output.parent_index(port) == data.parent_index else None


def _copy_loop_arguments(
    rewriter: GraphRewriter, loop: ge.Node, args: list[ge.Data]
) -> None:
    values = [data.results[0] for data in args]
    readers = [ge.consumers(value) for value in values]
    body = loop.subgraphs[1]
    name = rewriter.names.fresh(body, f"{body.graph_name}_input_Memcpy")
    copy = make_copy(ge.Identity, name, values)
    rewriter.insert(copy, args[-1], after=True, label=False)
    for edges, copied in zip(readers, copy.results, strict=True):
        rewriter.redirect(edges, copied)
    report.remark(
        loop,
        f"added {quote(name)} after the body's arguments: "
        "the body's results overwrite them",
    )


def _copy_loop_results(
    rewriter: GraphRewriter, loop: ge.Node, output: ge.NetOutput, ports: list[int]
) -> None:
    edges = [ge.InputPort(output, port) for port in ports]
    body = output.graph
    name = rewriter.names.fresh(body, f"{body.graph_name}_output_Memcpy")
    descs = [output.input_desc(port) for port in ports]
    copy = make_copy(ge.Identity, name, list(map(value_at, edges)), descs=descs)
    rewriter.insert(copy, output, label=False)
    rewriter.keep_read_time(copy, edges)
    rewriter.set_inputs(output, dict(zip(ports, copy.outputs, strict=True)))
    report.remark(
        loop,
        f"added {quote(name)} before the body's results: "
        "they are written together, once the iteration is done",
    )


def _protect_loop_body(rewriter: GraphRewriter, loop: ge.Node) -> None:
    # No verifier has seen to the subgraphs of a wrapped While.
    if len(loop.subgraphs) != 2 or loop.subgraphs[1].net_output is None:
        report.remark(loop, "it has no body to put copies in")
        return
    body = loop.subgraphs[1]
    if has_unknown_shapes(body):
        reason = "with unknown shapes, its memory is assigned at run time"
        report.remark(loop, f"the body gets no copies: {reason}")
        return
    nodes = body.nodes
    output = next(node for node in nodes if isinstance(node, ge.NetOutput))
    through = {n: _passes_through(n, output) for n in nodes if isinstance(n, ge.Data)}
    args = [data for data, port in through.items() if port is None]
    variables = [d for d in args if rewriter.sharing.is_assigned_variable(d.results[0])]
    for data in variables:
        report.remark(data, "it gets no copy: it is a variable that the model writes")
    args = [data for data in args if data not in variables]
    # One copy of all would close a cycle if one argument waited for another's reader.
    late: set[ge.Node] = set()
    if any(data.control_inputs for data in args):
        late = dependents(user for data in args for user in users(data.results[0]))
    groups = [[d for d in args if d not in late], *([d] for d in args if d in late)]

    with keeping_order(body):
        for group in filter(None, groups):
            _copy_loop_arguments(rewriter, loop, group)
    unchanged = set(through.values())
    changed = [port for port, _ in output.connected_inputs() if port not in unchanged]
    if ports := [p for p in changed if _may_copy(rewriter, ge.InputPort(output, p))]:
        _copy_loop_results(rewriter, loop, output, ports)


@dataclass(frozen=True)
class SubgraphPass(ModulePass):
    """Copy where a subgraph or a While would misuse its parent's buffers."""

    name = "subgraph"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        rewriter = GraphRewriter()
        for graph in all_graphs(op):
            holder = graph.holder
            for node in graph.nodes:
                if node.acts_as(ge.While):
                    _protect_loop_inputs(rewriter, node)
                    _protect_loop_body(rewriter, node)
                elif holder is not None and isinstance(node, ge.Data):
                    _protect_argument(rewriter, node)
                elif holder is not None and isinstance(node, ge.NetOutput):
                    _protect_results(rewriter, node, holder)
