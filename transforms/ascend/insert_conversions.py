"""Puts a Cast and a TransData on each edge whose two ends disagree."""

from collections.abc import Hashable
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue
from xdsl.passes import ModulePass

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError
from xdsl_ge.transforms.ascend.routes import Step, route
from xdsl_ge.transforms.editor import STREAM_LABEL, value_at
from xdsl_ge.transforms.rewriter import GraphRewriter


def sharing_key(edge: ge.InputPort, rewriter: GraphRewriter) -> Hashable:
    """The readers of a value that have equal keys can share its conversions."""
    # Each reader of a variable may see it at another moment.
    is_ordered = rewriter.order_matters(edge.node.graph)
    if is_ordered and rewriter.timing.changes(value_at(edge)):
        return edge.node
    return edge.node.attributes.get(STREAM_LABEL)


class _Inserter:
    def __init__(self) -> None:
        self._rewriter = GraphRewriter()
        self._made: dict[tuple[SSAValue, Step, Hashable], ge.Node] = {}

    def convert_inputs(self, node: ge.Node) -> None:
        converted: dict[int, SSAValue] = {}
        for port, value in node.connected_inputs():
            try:
                steps = route(ge.descriptor_of(value), node.input_desc(port))
            except ge.OpError as error:
                raise GeError(f"cannot convert input {port}: {error}", node) from error
            if steps:
                converted[port] = self._follow(steps, ge.InputPort(node, port))
        self._rewriter.set_inputs(node, converted)

    def _follow(self, steps: tuple[Step, ...], edge: ge.InputPort) -> SSAValue:
        rewriter, value = self._rewriter, value_at(edge)
        if reason := rewriter.why_no_copy(edge):
            raise GeError(f"cannot convert input {edge.port}: {reason}", edge.node)
        key = sharing_key(edge, rewriter)
        for step in steps:
            if (node := self._made.get((value, step, key))) is None:
                node = self._made[value, step, key] = self._add(step, value, edge)
            value = node.results[0]
        return value

    def _add(self, step: Step, value: SSAValue, edge: ge.InputPort) -> ge.Node:
        rewriter, (source, target) = self._rewriter, step
        op = ge.Cast if step.is_cast else ge.TransData
        name = rewriter.names.numbered(edge.node.graph, f"trans_{op.__name__}")
        node = op(name, [value], [target], input_descs=[source])
        if isinstance(node, ge.Cast):
            node.set("dst_type", target.dtype)
        else:
            node.src_format, node.dst_format = source.format.name, target.format.name
            for desc in step:
                if desc.format.name == "FRACTAL_Z" and desc.format.sub > 1:
                    node.groups = desc.format.sub
        rewriter.insert(node, edge.node)
        rewriter.keep_read_time(node, [edge])
        return node


@dataclass(frozen=True)
class InsertConversionsPass(ModulePass):
    """Put a Cast and a TransData on each edge whose ends disagree."""

    name = "insert-conversions"
    needs_shapes = True
    conversions = "inserted"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for root in ge.root_graphs(op):
            inserter = _Inserter()
            for node in root.all_nodes():
                if node.ports("inputs"):
                    inserter.convert_inputs(node)
