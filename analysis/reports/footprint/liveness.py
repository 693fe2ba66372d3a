"""When each buffer of a model is live, and the most that is live at once."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Literal, cast

from xdsl.ir import OpResult

from xdsl_ge.analysis.memory.buffers import Buffer, Buffers
from xdsl_ge.analysis.order import topological_order
from xdsl_ge.analysis.reports.footprint.plan import (
    Plan,
    aligned,
    integers,
    recorded_size,
    why_no_plan,
)
from xdsl_ge.analysis.reports.summary import summarize
from xdsl_ge.dialects import ge


@dataclass(eq=False, slots=True)
class Allocation:
    """A buffer or a workspace. It is live from step `start` up to step `end`."""

    kind: Literal["tensor", "workspace"]
    node: ge.Node
    index: int
    """The output or workspace of `node`. Of tensors that share it, the largest."""
    size: int
    offset: int | None
    start: int
    end: int
    writers: list[ge.Node]
    users: list[ge.Node]
    """All that write or read it."""


def run_order(graph: ge.Graph) -> list[ge.Node]:
    """
    The file's order, as far as the edges allow. A call ends after its subgraphs, so its
    inputs stay live while they run, however often. Constants and variables do not run.
    """
    order: list[ge.Node] = []
    for node in topological_order(graph):
        for subgraph in node.subgraphs:
            order += run_order(subgraph)
        if node.operands or not node.acts_as(ge.AnyConst, ge.Variable):
            order.append(node)
    return order


class Footprint:
    """
    The working memory of a root graph: all but its constants, variables, inputs and
    outputs. With a plan, sizes are GE's, padding included, and otherwise exact.
    """

    def __init__(self, root: ge.Graph) -> None:
        self.model = summarize(root)
        self.why_no_plan = why_no_plan(root)
        self.plan = None if self.why_no_plan else Plan(root, self.model.memory_size)
        self.buffers = Buffers(root, join_slices=True)
        self.order = run_order(root)
        self.step = {node: step for step, node in enumerate(self.order)}
        self.allocations: list[Allocation] = []
        """By their start."""
        self.unsized: list[OpResult] = []
        """A value for each buffer that is left out, since its size is not known."""
        for buffer in self.buffers:
            if not buffer.locations:
                self._add_buffer(buffer)
        for node in self.order:
            if "workspace_bytes" in node.fields:
                self.allocations += self._workspaces(node)
        self.allocations.sort(key=lambda allocation: allocation.start)

        changes = [0] * (len(self.order) + 1)
        for allocation in self.allocations:
            changes[allocation.start] += allocation.size
            changes[allocation.end + 1] -= allocation.size
        self.live_bytes = list(accumulate(changes[:-1]))
        """For each step."""
        self.peak = max(self.live_bytes, default=0)
        self.peak_step = self.live_bytes.index(self.peak) if self.peak else None
        """The first, or None if nothing is ever live."""

    def at_peak(self) -> list[Allocation]:
        """The largest first."""
        if (step := self.peak_step) is None:
            return []
        live = [a for a in self.allocations if a.start <= step <= a.end]
        return sorted(live, key=lambda allocation: -allocation.size)

    @cached_property
    def planned_bytes(self) -> int:
        """How many bytes the plan's offsets cover."""
        ranges = [(a.offset, a.size) for a in self.allocations if a.offset is not None]
        covered = reached = 0
        for offset, size in sorted(ranges):
            covered += max(0, offset + size - max(offset, reached))
            reached = max(reached, offset + size)
        return covered

    def _add_buffer(self, buffer: Buffer) -> None:
        values = cast("list[OpResult]", buffer.values)
        # In some files a root's NetOutput has outputs, which only restate its inputs.
        if isinstance(values[0].op, ge.NetOutput):
            return
        writers = list(map(ge.producer, values))
        values = sorted(values, key=lambda value: self.step[ge.producer(value)])
        sizes = [ge.descriptor_of(value).byte_count for value in values]
        if not (size := max(filter(None, sizes), default=0)):
            self.unsized += values[:1] if None in sizes else []
            return
        largest, offset = values[sizes.index(size)], None
        if self.plan is not None:
            reserved = max(size, recorded_size(ge.descriptor_of(largest)))
            if (offset := self.plan.place(largest, reserved)) is not None:
                size = reserved
            size = aligned(size)
        users = writers + [edge.node for v in values for edge in ge.consumers(v)]
        start = min(map(self.step.__getitem__, writers))
        end = max(map(self.step.__getitem__, users))
        node, index = ge.producer(largest), largest.index
        self.allocations.append(
            Allocation("tensor", node, index, size, offset, start, end, writers, users)
        )

    def _workspaces(self, node: ge.Node) -> Iterator[Allocation]:
        sizes, step = integers(node, "workspace_bytes"), self.step[node]
        offsets = self.plan.workspaces(node) if self.plan else [None] * len(sizes)
        for index, (size, offset) in enumerate(zip(sizes, offsets, strict=True)):
            if size > 0:
                size = aligned(size) if self.plan else size
                yield Allocation(
                    "workspace", node, index, size, offset, step, step, [node], [node]
                )
