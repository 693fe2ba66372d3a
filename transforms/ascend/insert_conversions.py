"""Puts a Cast and a TransData on each edge whose two ends disagree."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import cast

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import OpResult, SSAValue

from xdsl_ge.analysis.naming import named
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError, Reporter
from xdsl_ge.dialects.ge.marks import STREAM_LABEL
from xdsl_ge.transforms.ascend.routes import Hop, route
from xdsl_ge.transforms.pass_manager import GraphPass
from xdsl_ge.transforms.rewriting.editor import value_at
from xdsl_ge.transforms.rewriting.rewriter import GraphRewriter

report = Reporter("insert-conversions")


def sharing_key(
    edge: ge.InputPort, rewriter: GraphRewriter, is_ordered: bool
) -> Hashable:
    """The readers of a value that have equal keys can share its conversions."""
    # Each reader of a variable may see it at another moment.
    if is_ordered and rewriter.sharing.changes(value_at(edge)):
        return edge.node
    return edge.node.attributes.get(STREAM_LABEL)


class Inserter:
    """Readers share the conversions that they have in common."""

    def __init__(self, *, by_origin: bool = False) -> None:
        self._rewriter, self._by_origin = GraphRewriter(), by_origin
        self._made: dict[tuple[SSAValue, Hop, Hashable], ge.Node] = {}

    def convert(self, node: ge.Node, ports: Iterable[int]) -> None:
        converted: dict[int, SSAValue] = {}
        for port in ports:
            if (value := node.input(port)) is None:
                continue
            given, read = ge.descriptor_of(value), node.input_desc(port)
            try:
                steps = route(given, read, self._by_origin)
            except ge.OpError as error:
                raise GeError(f"cannot convert input {port}: {error}", node) from error
            if steps:
                converted[port] = self._follow(steps, ge.InputPort(node, port))
        if isinstance(node, ge.NetOutput) and node.graph.listed_names:
            _list_instead(node, converted)
        self._rewriter.set_inputs(node, converted)

    def _follow(self, steps: tuple[Hop, ...], edge: ge.InputPort) -> SSAValue:
        rewriter, value = self._rewriter, value_at(edge)
        if reason := rewriter.why_no_copy(edge):
            raise GeError(f"cannot convert input {edge.port}: {reason}", edge.node)
        key = sharing_key(edge, rewriter, rewriter.order_matters(edge.node.graph))
        for step in steps:
            if (node := self._made.get((value, step, key))) is None:
                node = self._made[value, step, key] = self._add(step, value, edge)
            value = node.results[0]
        return value

    def _add(self, step: Hop, value: SSAValue, edge: ge.InputPort) -> ge.Node:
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
        # `assign-formats` explains each TransData, whose causes may be far off.
        giver = ge.producer(given := value_at(edge))
        if report.wants_remarks and step.is_cast and not giver.acts_as(ge.Const):
            gives = f"{named(giver)} gives {ge.descriptor_of(given).dtype}"
            reads = f"{named(edge.node)} reads {edge.node.input_desc(edge.port).dtype}"
            report.remark(node, f"inserted: {gives}, and {reads}")
        return node


def _list_instead(output: ge.NetOutput, converted: Mapping[int, SSAValue]) -> None:
    """A graph may also name its outputs in a list, which must mean the same values."""

    def entry(value: SSAValue) -> tuple[str, str]:
        return ge.producer(value).node_name, str(cast(OpResult, value).index)

    new = {
        entry(value_at(ge.InputPort(output, port))): entry(value)
        for port, value in converted.items()
    }
    if not new.keys().isdisjoint(listed := output.graph.listed("output")):
        output.graph.set_listed("output", [new.get(old, old) for old in listed])


@dataclass(frozen=True)
class InsertConversionsPass(GraphPass):
    """Put a Cast and a TransData on each edge whose ends disagree."""

    name = "insert-conversions"
    needs_shapes = True
    conversions = "inserted"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for root in ge.root_graphs(op):
            inserter = Inserter()
            for node in root.all_nodes():
                # Any other port reads its input as that is given.
                if ports := node.ports("inputs"):
                    inserter.convert(node, sorted(ports))
