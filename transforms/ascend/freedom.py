"""Which nodes may get other element types or formats, and which values are constant."""

from collections.abc import Iterable

from xdsl.ir import SSAValue

from xdsl_ge.analysis.constants import fixed_arguments
from xdsl_ge.analysis.order import topological_order
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import printable
from xdsl_ge.dialects.ge.chips import Chip
from xdsl_ge.dialects.ge.effects import effects_of, is_continuous
from xdsl_ge.dialects.ge.traits import may_give_a_result, must_stay, writes_in_place
from xdsl_ge.transforms.rewriting.rewriter import GraphRewriter


def why_undefined(node: ge.Node) -> str | None:
    """Why nothing is known of what the node supports, if so."""
    if node.definition not in (ge.Op, ge.FrameworkOp):
        return None
    if node.is_fused:
        return "GE fused it from several ops"
    return f"{printable(node.real_type)} has no definition"


def lacks_float32(node: ge.Node, chip: Chip) -> bool:
    return chip.float32_convolution == "none" and node.acts_as(ge.Convolution)


def why_fixed(node: ge.Node, rewriter: GraphRewriter) -> str | None:
    """Why no conversion can stand before or behind a node that computes, if so."""
    if writes_in_place(node):
        return "it writes in place"
    is_placed = is_continuous(node, "input") or is_continuous(node, "output")
    if is_placed or effects_of(node).slices:
        return "its buffers must lie next to each other"
    is_listed = (
        node.graph.net_output is None and node.node_name in node.graph.listed_names
    )
    if is_listed or may_give_a_result(node):
        return "the graph has no NetOutput, and this may be one of its results"
    if not rewriter.order_matters(node.graph):
        return None
    if any(map(rewriter.sharing.may_be_assigned, node.outputs)):
        return "its output is a variable, or is written in place"
    for port, _ in node.connected_inputs():
        if reason := rewriter.why_no_copy(ge.InputPort(node, port)):
            return f"input {port} cannot be converted: {reason}"
    return None


class Constants:
    """The values that are known when compiling, whether folded yet or not."""

    def __init__(self, root: ge.Graph, rewriter: GraphRewriter) -> None:
        self._rewriter = rewriter
        self._values: set[SSAValue] = set()
        self.order: list[ge.Node] = []
        """All nodes of the model, each graph's in topological order."""
        for graph in root.all_graphs():
            for value, (holder, port) in fixed_arguments(graph).items():
                if holder.input(port) in self._values:
                    self._add([value])
            self.order += (order := topological_order(graph))
            for node in order:
                if self._gives_constants(node):
                    self._add(node.outputs)

    def __contains__(self, value: SSAValue) -> bool:
        return value in self._values

    def has_all(self, values: Iterable[SSAValue]) -> bool:
        return self._values.issuperset(values)

    def _gives_constants(self, node: ge.Node) -> bool:
        if isinstance(node, ge.Const):
            return True
        inputs = node.data_operands
        if not inputs or not self.has_all(inputs):
            return False
        is_passed_in = node.acts_as(ge.Enter) and node.is_marked("is_constant")
        return is_passed_in or (node.acts_as(ge.Compute) and not must_stay(node))

    def _add(self, values: Iterable[SSAValue]) -> None:
        rewriter = self._rewriter
        for value in values:
            is_ordered = rewriter.order_matters(ge.producer(value).graph)
            if not (is_ordered and rewriter.sharing.changes(value)):
                self._values.add(value)
