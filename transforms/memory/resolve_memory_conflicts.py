"""
Adds the copies that GE's passes leave missing. It first isolates each buffer that has
a conflict with more copies than enough, and then takes back those that are needless.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import cast

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import OpResult, SSAValue
from xdsl.passes import ModulePass

from xdsl_ge.analysis.memory.chains import typed_name, value_name
from xdsl_ge.analysis.memory.coalescing import needed_copies
from xdsl_ge.analysis.memory.conflicts import Conflict, conflicts_in
from xdsl_ge.analysis.memory.guards import ALWAYS
from xdsl_ge.analysis.memory.isolation import Isolation, Split, shared_loop_edges
from xdsl_ge.analysis.memory.model import STREAM_OPS, Memory
from xdsl_ge.analysis.memory.overlap import Contest, Lifetime, find_overlaps
from xdsl_ge.analysis.memory.schedule import BOUNDARY
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import Reporter
from xdsl_ge.transforms.edits import (
    Names,
    copy_on_edge,
    insert_after,
    make_copy,
    redirect,
)
from xdsl_ge.transforms.memory.copy_removal import remove_copies

report = Reporter("resolve-memory-conflicts")

Ordering = tuple[ge.Node, ge.Node]
"""The first node must come before the second."""


def _errors(memory: Memory) -> list[Conflict]:
    return [conflict for conflict in conflicts_in(memory) if not conflict.is_warning]


def _stream_label(value: SSAValue) -> dict[str, ge.Value]:
    """A copy runs on the stream of its source."""
    label = ge.producer(value).attributes.get("_stream_label")
    return {} if label is None else {"_stream_label": label}


def _copy_type(memory: Memory, consumer: ge.Node) -> type[ge.Copy]:
    """The one that GE's passes would put in front of this consumer."""
    is_output = isinstance(consumer, ge.NetOutput) and consumer.graph is memory.root
    if memory.zero_copy and (is_output or isinstance(consumer, STREAM_OPS)):
        return ge.MemcpyAddrAsync
    return ge.MemcpyAsync if consumer.acts_as(ge.Merge) else ge.Identity


def _gates(memory: Memory, edge: ge.InputPort, value: SSAValue) -> list[ge.Node]:
    """What a copy of a variable waits for, to read it no sooner than its consumer."""
    if value not in memory.references or not memory.buffers.of[value].writes:
        return []
    schedule = memory.schedule(memory.graph_of[edge.node])
    is_merge = edge.node.acts_as(ge.Merge, ge.StreamMerge)
    return [
        node
        for node in dict.fromkeys(map(ge.producer, edge.node.operand_values))
        if (node.operand_values and node is not ge.producer(value))
        and (not is_merge or schedule.is_live_whenever(node, value))
    ]


def _give_own_loop_nodes(edges: list[ge.InputPort]) -> None:
    names = Names()
    for merge, port in edges:
        value = cast(SSAValue, merge.input(port))
        if not value.has_more_than_one_use():
            continue
        node = ge.producer(value)
        twin = ge.build_node(
            node.op_type,
            names.numbered(node.graph, node.node_name),
            node.inputs,
            [node.output_desc(0)],
            node.attributes,
            after=node.control_inputs,
            input_descs=[node.input_desc(0)],
        )
        insert_after(twin, node)
        merge.set_input(port, twin.results[0])
        report.remark(twin, f"added, so that {typed_name(merge)} has one to itself")


def _copy_edges(
    memory: Memory, plan: Isolation, names: Names
) -> dict[ge.InputPort, ge.Copy]:
    values = {edge: cast(SSAValue, edge.node.input(edge.port)) for edge in plan.edges}
    gates = {edge: _gates(memory, edge, value) for edge, value in values.items()}
    copies: dict[ge.InputPort, ge.Copy] = {}
    for edge, value in values.items():
        node, port = edge
        name = names.fresh(node.graph, f"{node.node_name}_input_{port}_Memcpy")
        kind = _copy_type(memory, node)
        copies[edge] = copy_on_edge(edge, kind, name, _stream_label(value))
        for gate in gates[edge]:
            copies[edge].wait_for(gate)
    return copies


def _copy_for_consumers(split: Split, names: Names) -> ge.Copy | None:
    value, node = cast(OpResult, split.value), ge.producer(split.value)
    if not (served := [e for e in ge.consumers(value) if e not in split.spared]):
        return None
    name = names.fresh(node.graph, f"{node.node_name}_output_{value.index}_Memcpy")
    copy = make_copy(ge.Identity, name, [value], _stream_label(value))
    insert_after(copy, node)
    redirect(served, copy.results[0])
    return copy


def _add_control_edges(memory: Memory, orderings: list[Ordering]) -> bool:
    """Adds those that the edges do not imply and that change no deadness, if any."""
    by_graph: dict[ge.Graph, list[Ordering]] = defaultdict(list)
    for first, second in orderings:
        by_graph[memory.graph_of[first]].append((first, second))
    missing: list[Ordering] = []
    for graph, pairs in by_graph.items():
        if (schedule := memory.schedule(graph)).is_cyclic:
            continue
        contests = [
            Contest(
                [second],
                [
                    Lifetime(
                        first.results[0], first, BOUNDARY, schedule.step[first], ALWAYS
                    )
                ],
            )
            for first, second in pairs
        ]
        unordered = (
            pairs[found.contest] for found in find_overlaps(schedule, contests)
        )
        missing += [pair for pair in unordered if schedule.is_live_whenever(*pair)]
    for first, second in missing:
        second.wait_for(first)
    return bool(missing)


def _isolate(memory: Memory, plan: Isolation) -> tuple[list[ge.Copy], list[Ordering]]:
    """Gives the new copies, with those first that would run in every iteration."""
    names = Names()
    on_edges = _copy_edges(memory, plan, names)
    copies: list[ge.Copy] = []
    orderings: list[Ordering] = []
    for split in plan.splits:
        if copy := _copy_for_consumers(split, names):
            copies.append(copy)
        for later in split.before:
            if isinstance(later, ge.InputPort):
                copies.append(later := on_edges[later])
            orderings.append((copy or ge.producer(split.value), later))
    return list(dict.fromkeys([*copies, *on_edges.values()])), orderings


def _resolve(root: ge.Graph, zero_copy: bool) -> None:
    memory = Memory(root, zero_copy=zero_copy)
    if not (conflicts := _errors(memory)):
        return
    if edges := shared_loop_edges(memory, conflicts):
        _give_own_loop_nodes(edges)
        memory = Memory(root, zero_copy=zero_copy)
        conflicts = _errors(memory)
    copies, orderings = _isolate(memory, Isolation(memory, conflicts))
    memory = Memory(root, zero_copy=zero_copy)
    if _add_control_edges(memory, orderings):
        memory = Memory(root, zero_copy=zero_copy)

    reasons: dict[OpResult, str] = {}
    while free := [c.results[0] for c in copies if not (c.control or c.control_inputs)]:
        reasons = needed_copies(memory, free)
        if not (needless := {output: None for output in free if output not in reasons}):
            break
        copies = [copy for copy in copies if copy.results[0] not in needless]
        remove_copies(needless)
        memory = Memory(root, zero_copy=zero_copy)

    for copy in copies:
        reason = reasons.get(copy.results[0]) or _explain_control_edges(copy)
        report.remark(copy, f"added for {value_name(copy.operand_values[0])}: {reason}")
    for conflict in _errors(memory):
        report.warning(conflict.node, f"left unresolved: {conflict.finding}")


def _explain_control_edges(copy: ge.Copy) -> str:
    if successors := copy.control_successors:
        return f"it saves the value before {typed_name(successors[0])} writes over it"
    return (
        f"it waits for {typed_name(copy.control_inputs[0])}, to come at the right time"
    )


@dataclass(frozen=True)
class ResolveMemoryConflictsPass(ModulePass):
    """Add the copies and control edges that check-memory finds missing."""

    name = "resolve-memory-conflicts"

    zero_copy: bool = field(
        default=True, metadata={"help": "whether the device uses the caller's buffers"}
    )

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for root in ge.root_graphs(op):
            _resolve(root, self.zero_copy)
