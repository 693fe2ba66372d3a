"""
Removes what follows the side that a Switch never takes, and then the Switch.

A node is dead if any of its inputs is, control inputs included. Only a merge outlives
that: it is dead once all the data that can start it is.
"""

from collections import Counter
from dataclasses import dataclass
from typing import cast

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue

from xdsl_ge.analysis.order import topological_order
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import Reporter, counted, quote
from xdsl_ge.dialects.ge.edges import is_control
from xdsl_ge.dialects.ge.marks import CANNOT_BE_DELETED
from xdsl_ge.dialects.ge.tensor_info import TensorInfo
from xdsl_ge.dialects.ge.traits import may_give_a_result, must_stay
from xdsl_ge.transforms.ops.infer_shapes import analyze_shapes
from xdsl_ge.transforms.pass_manager import GraphPass
from xdsl_ge.transforms.rewriting.conditions import is_unread
from xdsl_ge.transforms.rewriting.constants import constant_input
from xdsl_ge.transforms.rewriting.nodes import own_buffer
from xdsl_ge.transforms.rewriting.rewriter import GraphRewriter

report = Reporter("cut-dead-branches")


def _taken_side(switch: ge.Node, predicate: TensorInfo) -> int | None:
    if predicate.size != 1 or not predicate.is_constant:
        return None
    side = int(bool(predicate.item) if switch.acts_as(ge.Switch) else predicate.item)
    return side if 0 <= side < switch.output_count else None


def _is_back_edge(value: SSAValue) -> bool:
    return ge.producer(value).acts_as(ge.NextIteration)


class _DeadRegion:
    """All that never runs because some values are dead."""

    def __init__(self, values: list[SSAValue]) -> None:
        self.values = set(values)
        self.nodes: dict[ge.Node, None] = {}
        self.merges: dict[ge.Node, None] = {}
        """The merges that lose an input and live on."""
        starts = Counter[ge.Node]()
        for value in values:
            for user in (cast(ge.Node, use.operation) for use in value.uses):
                if user in self.nodes:
                    continue
                if user.acts_as(ge.AnyMerge):
                    if user not in self.merges:
                        self.merges[user] = None
                        inputs = user.data_operands
                        starts[user] = len(inputs) - sum(map(_is_back_edge, inputs))
                    starts[user] -= not (is_control(value) or _is_back_edge(value))
                    if starts[user]:
                        continue
                    del self.merges[user]
                self.nodes[user] = None
                self.values.update(user.results)
                values += user.results

    def live_ports(self, merge: ge.Node) -> list[int]:
        return [port for port, x in merge.connected_inputs() if x not in self.values]

    def why_it_stays(self) -> str | None:
        for node in self.nodes:
            name = quote(node.node_name)
            if node.acts_as(ge.NetOutput, ge.Data, ge.Variable):
                return f"it includes {name}, which is part of the graph's interface"
            if node.node_name in node.graph.listed_names:
                return f"it includes {name}, which the graph lists by name"
            if node.is_marked(CANNOT_BE_DELETED):
                return f"{name} is marked _cannot_be_deleted"
        for merge in self.merges:
            name = quote(merge.node_name)
            if any(map(_is_back_edge, merge.data_operands)):
                return f"it ends in the loop of {name}"
            if not self.values.isdisjoint(n.control for n in merge.control_inputs):
                return f"the merge {name} waits for it"
            if _index_is_read(merge) and len(self.live_ports(merge)) > 1:
                return f"{name} would number its other inputs differently"
        return None


def _index_is_read(merge: ge.Node) -> bool:
    return merge.output_count > 1 and bool(merge.results[1].uses)


def _cut(region: _DeadRegion, rewriter: GraphRewriter) -> None:
    for merge in region.merges:
        live = region.live_ports(merge)
        if _index_is_read(merge):
            import numpy as np

            name = f"{merge.node_name}_index"
            index = rewriter.constant(np.array(live[0], np.int32), at=merge, name=name)
            rewriter.wait(ge.producer(index), [merge])
            rewriter.replace_uses(merge.results[1], index)
        rewriter.remove_input(merge, *set(range(len(merge.inputs))).difference(live))
    sources = [ge.producer(x) for node in region.nodes for x in node.operand_values]
    rewriter.erase(*region.nodes)
    rewriter.erase_if_unused(*sources)


def _remove(node: ge.Node, port: int, rewriter: GraphRewriter) -> None:
    """For a switch or merge with no choice left. `remove-identities` does the rest."""
    x, y = node.data_operands[0], node.results[port]
    if reason := must_stay(node):
        report.remark(node, f"kept although it has no choice: {reason}")
    elif not y.uses:
        if is_unread(node) and not may_give_a_result(node):
            report.remark(node, "removed: nothing reads it")
            rewriter.replace(node, [None] * node.output_count)
    elif any(map(rewriter.sharing.may_be_assigned, (x, y))):
        report.remark(node, "kept although it has no choice: it passes a variable on")
    else:
        report.remark(node, "became an Identity: it has no choice")
        read, given = node.input_desc(0), own_buffer(node.output_desc(port))
        copy = rewriter.add(ge.Identity, [x], [given], at=node, input_descs=[read])
        values = [copy.results[0] if z is y else None for z in node.outputs]
        rewriter.replace(node, values)


def _simplify(root: ge.Graph) -> None:
    found, rewriter = analyze_shapes(root), GraphRewriter()
    settled: dict[ge.Node, int] = {}
    for node in [n for graph in root.all_graphs() for n in topological_order(graph)]:
        if not node.acts_as(ge.AnySwitch) or not root.is_ancestor(node):
            continue
        predicate = found.inputs[node][1]
        if predicate is None or (side := _taken_side(node, predicate.info)) is None:
            continue
        if ge.producer(node.data_operands[1]).acts_as(ge.LoopCond):
            report.remark(node, "its dead side stays: it is the switch of a loop")
            continue
        region = _DeadRegion([y for y in node.outputs if y.index != side])
        if reason := region.why_it_stays():
            report.remark(node, f"its dead side stays: {reason}")
            continue
        if constant_input(rewriter, node, 1) is None:
            rewriter.rely_on_sizes(root)
        if region.nodes or region.merges:
            count = counted(len(region.nodes), "dead node")
            report.remark(node, f"it always takes output {side}: removed {count}")
            _cut(region, rewriter)
        settled[node] = side
        # A merge runs although a control input is dead, and an Identity does not.
        settled |= {m: 0 for m in region.merges if len(m.operand_values) == 1}
    # These come last, since each cut makes the rewriter forget what it had found out.
    for node, port in settled.items():
        if root.is_ancestor(node):
            _remove(node, port, rewriter)


@dataclass(frozen=True)
class CutDeadBranchesPass(GraphPass):
    """Remove the dead side of each Switch whose predicate is known."""

    name = "cut-dead-branches"
    needs_shapes = True

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for root in ge.root_graphs(op):
            if any(node.acts_as(ge.AnySwitch) for node in root.all_nodes()):
                _simplify(root)
