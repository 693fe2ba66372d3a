"""
Adds the copies that GE's passes leave missing. It first isolates each buffer that has
a conflict with more copies than enough, and then takes back those that are needless.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import partial
from typing import cast

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import OpResult, SSAValue
from xdsl.passes import ModulePass

from xdsl_ge.analysis.memory.chains import typed_name, value_name
from xdsl_ge.analysis.memory.coalescing import needed_copies
from xdsl_ge.analysis.memory.conflicts import conflicts_in, faults_in, may_have_faults
from xdsl_ge.analysis.memory.guards import ALWAYS, exclude_each_other
from xdsl_ge.analysis.memory.interference import (
    InterferenceQuery,
    Lifetime,
    find_overlaps,
)
from xdsl_ge.analysis.memory.isolation import Isolation, Split, shared_loop_edges
from xdsl_ge.analysis.memory.lifetimes import writers_by_graph
from xdsl_ge.analysis.memory.model import Memory
from xdsl_ge.analysis.memory.schedule import BOUNDARY, reads_singly
from xdsl_ge.analysis.walks import predecessors
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import Reporter
from xdsl_ge.dialects.ge.marks import KEPT_BY_GE, STREAM_LABEL
from xdsl_ge.transforms.memory.elide_copies import remove_copies
from xdsl_ge.transforms.options import ZeroCopyOption
from xdsl_ge.transforms.rewriting.editor import value_at
from xdsl_ge.transforms.rewriting.nodes import duplicate, make_copy
from xdsl_ge.transforms.rewriting.rewriter import GraphRewriter

report = Reporter("resolve-memory-conflicts")

Ordering = tuple[ge.Node, ge.Node]
"""The first node must come before the second."""


def _new_copy(kind: type[ge.Copy], name: str, value: SSAValue) -> ge.Copy:
    """A copy that runs on the stream of its source, and that GE will not delete."""
    copy = make_copy(kind, name, [value], KEPT_BY_GE if kind is ge.Identity else {})
    if (label := ge.producer(value).attributes.get(STREAM_LABEL)) is not None:
        copy.attributes[STREAM_LABEL] = label
    return copy


def _new_copies(kind: type[ge.Copy], values: Mapping[str, SSAValue]) -> list[ge.Copy]:
    """`_new_copy` for each name. A wide node's are alike, and twins are far quicker."""
    models: dict[tuple[int, ...], ge.Copy] = {}
    copies: list[ge.Copy] = []
    for name, value in values.items():
        source, index = ge.producer(value), cast(OpResult, value).index
        port = source.ports("outputs").get(index)
        label = source.attributes.get(STREAM_LABEL)
        if (model := models.get(key := (id(value.type), id(port), id(label)))) is None:
            copy = models[key] = _new_copy(kind, name, value)
        else:
            copy = duplicate(model)
            copy.node_name, copy.operands = name, [value]
        copies.append(copy)
    return copies


def _copy_type(memory: Memory, consumer: ge.Node) -> type[ge.Copy]:
    """The one that GE's passes would put in front of this consumer."""
    is_output = isinstance(consumer, ge.NetOutput) and consumer.graph is memory.root
    if memory.zero_copy and (is_output or consumer.acts_as(ge.FixedAddressOp)):
        return ge.MemcpyAddrAsync
    return ge.MemcpyAsync if consumer.acts_as(ge.Merge) else ge.Identity


def _gates(memory: Memory, edge: ge.InputPort, value: SSAValue) -> list[ge.Node] | None:
    """
    What a copy of a variable waits for, to read it no sooner than its consumer. None if
    it would miss a write, since it cannot wait for what may be dead.
    """
    if not (writes := memory.variable_writes(memory.buffers.of[value])):
        return []
    user, graph, source = edge.node, memory.graph_of[edge.node], ge.producer(value)
    writers = writers_by_graph(memory, writes).get(graph, ())
    # Results are read last, after writes that no edge leads from.
    last = list(writers) if isinstance(user, ge.NetOutput) else []
    earlier = dict.fromkeys([*predecessors(user), *last])
    gates = [node for node in earlier if node.operand_values and node is not source]
    if not reads_singly(user):
        return gates
    schedule = memory.schedule(graph)
    gates = [node for node in gates if schedule.is_live_whenever(node, value)]
    # A merge runs on its first live input, so the others order nothing.
    if not (lost := {*last, *user.control_inputs}.difference(gates)):
        return gates
    missed = schedule.steps_up_to(lost) - schedule.steps_up_to([source, *gates])
    guards = (schedule.guard(node) for node in writers if schedule.step[node] in missed)
    is_safe = all(exclude_each_other(g, schedule.guard(value)) for g in guards)
    return gates if is_safe else None


def _give_own_loop_nodes(rewriter: GraphRewriter, edges: list[ge.InputPort]) -> None:
    for edge in edges:
        if (value := value_at(edge)).has_more_than_one_use():
            twin = rewriter.clone(ge.producer(value))
            rewriter.redirect([edge], twin.results[0])
            whose = typed_name(edge.node)
            report.remark(twin, f"added, so that {whose} has one to itself")


def _join_branch(rewriter: GraphRewriter, copies: list[ge.Copy], user: ge.Node) -> None:
    """In a lowered branch it is the user that waits for its side, and not the value."""
    sides = [node for node in user.control_inputs if node.acts_as(ge.AnyStreamSwitch)]
    if not sides or reads_singly(user):
        return
    for copy in copies:
        rewriter.wait(copy, sides)
        if (label := user.attributes.get(STREAM_LABEL)) is not None:
            copy.attributes[STREAM_LABEL] = label


def _copy_edges(
    rewriter: GraphRewriter, memory: Memory, edges: Collection[ge.InputPort]
) -> dict[ge.InputPort, ge.Copy]:
    # The gates come first, while the graph is still the one that `memory` describes.
    gates: dict[ge.InputPort, list[ge.Node]] = {}
    by_node: dict[ge.Node, dict[int, SSAValue]] = defaultdict(dict)
    for edge in edges:
        if (value := value_at(edge)) in memory.references:
            if (waits := _gates(memory, edge, value)) is None:
                why = "a copy cannot wait for a write to the variable that may be dead"
                report.remark(edge.node, f"input {edge.port} gets no copy: {why}")
                continue
            gates[edge] = waits
        by_node[edge.node][edge.port] = value
    copies: dict[ge.InputPort, ge.Copy] = {}
    for node, inputs in by_node.items():
        graph, stem = node.graph, node.node_name
        named = {
            rewriter.names.fresh(graph, f"{stem}_input_{port}_Memcpy"): value
            for port, value in inputs.items()
        }
        made = _new_copies(_copy_type(memory, node), named)
        for port, copy in zip(inputs, made, strict=True):
            copies[ge.InputPort(node, port)] = rewriter.insert(copy, node, label=False)
            inputs[port] = copy.results[0]
        rewriter.set_inputs(node, inputs)
        _join_branch(rewriter, made, node)
    for edge, waits in gates.items():
        rewriter.wait(copies[edge], waits)
    return {edge: copies[edge] for edge in edges if edge in copies}


def _copy_for_consumers(rewriter: GraphRewriter, split: Split) -> ge.Copy | None:
    value, node = cast(OpResult, split.value), ge.producer(split.value)
    if not (served := [e for e in ge.consumers(value) if e not in split.spared]):
        return None
    name = f"{node.node_name}_output_{value.index}_Memcpy"
    copy = _new_copy(ge.Identity, rewriter.names.fresh(node.graph, name), value)
    rewriter.insert(copy, node, after=True)
    rewriter.redirect(served, copy.results[0])
    return copy


def _add_control_edges(
    rewriter: GraphRewriter, memory: Memory, orderings: list[Ordering]
) -> bool:
    """Adds those that the edges do not imply and that change no deadness, if any."""
    by_graph: dict[ge.Graph, list[Ordering]] = defaultdict(list)
    for first, second in orderings:
        by_graph[memory.graph_of[first]].append((first, second))
    missing: list[Ordering] = []
    for graph, pairs in by_graph.items():
        if (schedule := memory.schedule(graph)).is_cyclic:
            continue
        queries: list[InterferenceQuery] = []
        for first, second in pairs:
            # `second` disturbs all that lives until `first`, unless it comes later.
            end = schedule.step[first]
            until_first = Lifetime(first.results[0], first, BOUNDARY, end, ALWAYS)
            queries.append(InterferenceQuery([second], [until_first]))
        unordered = (pairs[found.query] for found in find_overlaps(schedule, queries))
        missing += [pair for pair in unordered if schedule.is_live_whenever(*pair)]
    for first, second in missing:
        rewriter.wait(second, [first])
    return bool(missing)


def _isolate(
    rewriter: GraphRewriter, memory: Memory, plan: Isolation
) -> tuple[list[ge.Copy], list[Ordering]]:
    """Gives the new copies, with those first that would run in every iteration."""
    on_edges = _copy_edges(rewriter, memory, plan.edges)
    copies: list[ge.Copy] = []
    orderings: list[Ordering] = []
    for split in plan.splits:
        if copy := _copy_for_consumers(rewriter, split):
            copies.append(copy)
        for later in split.before:
            if isinstance(later, ge.InputPort):
                if later not in on_edges:
                    continue
                copies.append(later := on_edges[later])
            orderings.append((copy or ge.producer(split.value), later))
    return list(dict.fromkeys([*copies, *on_edges.values()])), orderings


def _add_enough_copies(
    rewriter: GraphRewriter, model: Callable[[], Memory]
) -> tuple[list[ge.Copy], list[Ordering]] | None:
    """As `_isolate`, or None if the graph has no fault."""
    if not (conflicts := faults_in(memory := model())):
        return None
    if edges := shared_loop_edges(memory, conflicts):
        _give_own_loop_nodes(rewriter, edges)
        conflicts = faults_in(memory := model())
    return _isolate(rewriter, memory, Isolation(memory, conflicts))


def _resolve(root: ge.Graph, zero_copy: bool) -> None:
    rewriter, model = GraphRewriter(), partial(Memory, root, zero_copy=zero_copy)
    if (added := _add_enough_copies(rewriter, model)) is None:
        return
    (copies, orderings), memory = added, model()
    if _add_control_edges(rewriter, memory, orderings):
        memory = model()

    reasons: dict[OpResult, str] = {}
    while free := [c.results[0] for c in copies if not (c.control or c.control_inputs)]:
        reasons = needed_copies(memory, free)
        if not (needless := {output: None for output in free if output not in reasons}):
            break
        copies = [copy for copy in copies if copy.results[0] not in needless]
        del memory  # A model is as large as the graph, so one at a time is enough.
        remove_copies(rewriter, needless)
        memory = model()

    for copy in copies:
        reason = reasons.get(copy.results[0]) or _explain_control_edges(copy)
        report.remark(copy, f"added for {value_name(copy.operand_values[0])}: {reason}")
    if left := [found for found in conflicts_in(memory) if not found.is_warning]:
        first, *others = left
        what = first.finding if first.cure else first.message
        more = f" (and {len(others)} more, which check-memory lists)" if others else ""
        report.warning(first.node, f"left unresolved: {what}{more}")


def _explain_control_edges(copy: ge.Copy) -> str:
    if successors := copy.control_successors:
        return f"it saves the value before {typed_name(successors[0])} writes over it"
    awaited = typed_name(copy.control_inputs[0])
    return f"it waits for {awaited}, to come at the right time"


@dataclass(frozen=True)
class ResolveMemoryConflictsPass(ZeroCopyOption, ModulePass):
    """Add the copies and control edges that check-memory finds missing."""

    name = "resolve-memory-conflicts"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for root in filter(may_have_faults, ge.root_graphs(op)):
            _resolve(root, self.zero_copy)
