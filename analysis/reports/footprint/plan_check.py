"""Holds the memory model against the plan that GE made for a finished model."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple, cast

from xdsl.ir import OpResult, SSAValue

from xdsl_ge.analysis.aliasing.aliases import Alias, AliasKind
from xdsl_ge.analysis.naming import named
from xdsl_ge.analysis.reports.footprint.liveness import Allocation, Footprint
from xdsl_ge.analysis.reports.footprint.plan import Finding, Plan, integers
from xdsl_ge.analysis.reports.footprint.streams import StreamOrder, stream_of
from xdsl_ge.dialects import ge


class PlanCheck:
    """The contradictions between a plan and the model, and how much was compared."""

    def __init__(self, footprint: Footprint, plan: Plan) -> None:
        self.footprint, self._plan = footprint, plan
        self.nonsense = plan.nonsense
        self._streams = StreamOrder(footprint.order)
        self.stream_count = self._streams.stream_count
        self.shared = 0
        """The pairs of tensors that the model puts in one buffer."""
        self.edges = 0
        self.reuses = 0
        """How often an allocation takes bytes that another had."""
        self.contradictions = [
            *self._check_sharing(),
            *self._check_edges(),
            *self._check_overlaps(),
        ]

    def _range(self, value: SSAValue) -> range | None:
        offset, size = self._plan.offset(value), ge.descriptor_of(value).byte_count
        return None if offset is None or not size else range(offset, offset + size)

    def _check_sharing(self) -> Iterator[Finding]:
        parts: dict[ge.Node, dict[SSAValue, range]] = {}
        for alias in (a for buffer in self.footprint.buffers for a in buffer.aliases):
            source, target = self._range(alias.source), self._range(alias.target)
            if source is None or target is None:
                continue
            self.shared += 1
            if alias.kind is not AliasKind.SLICE:
                if source.start != target.start:
                    yield _apart(alias, "are one buffer", source, target)
                continue
            is_joined = source.stop - source.start < target.stop - target.start
            part, whole = (source, target) if is_joined else (target, source)
            if part.start < whole.start or part.stop > whole.stop:
                yield _apart(alias, "are a whole and its part", source, target)
            value = alias.source if is_joined else alias.target
            parts.setdefault(alias.node, {})[value] = part
        for node, ranges in parts.items():
            ordered = sorted(ranges.items(), key=lambda item: item[1].start)
            for (a, first), (b, second) in pairwise(ordered):
                if second.start < first.stop:
                    text = f"{_tensor(a)} and {_tensor(b)} overlap within {named(node)}"
                    yield Finding(text, (ge.producer(a), ge.producer(b)))

    def _check_edges(self) -> Iterator[Finding]:
        """A node must look for each input where its producer puts it."""
        buffer_of = self.footprint.buffers.of
        for node in self.footprint.order:
            offsets, values = integers(node, "input_i"), node.data_operands
            if len(offsets) != len(values):
                continue
            for read, value in zip(offsets, values, strict=True):
                written = self._plan.offset(value)
                if written is None or buffer_of[value].locations:
                    continue
                self.edges += 1
                if read != written:
                    yield Finding(
                        f"{named(node)} reads {_tensor(value)} at {read:,}, "
                        f"but it is written at {written:,}",
                        (node, ge.producer(value)),
                    )

    def _check_overlaps(self) -> Iterator[Finding]:
        """Order is transitive, so each need only follow the last owner of its bytes."""
        owners, streams = list[_Span](), self._streams
        last_users: dict[Allocation, list[ge.Node]] = {}
        for later in self.footprint.allocations:
            if later.offset is None:
                continue
            last_users[later] = streams.one_for_each_stream(later.users, last=True)
            writers = streams.one_for_each_stream(later.writers, last=False)
            span = _Span(later.offset, later.offset + later.size, later)
            for earlier in _claim(owners, span):
                self.reuses += 1
                pair = streams.unordered(last_users[earlier], writers)
                if pair and not self._is_in_a_later_branch(earlier, later):
                    yield _overlap(earlier, later, *pair)

    def _is_in_a_later_branch(self, result: Allocation, other: Allocation) -> bool:
        """The result of an If is free in each branch until that branch writes it."""
        branch, step = other.node.graph, self.footprint.step
        if branch.holder is None or not branch.holder.acts_as(ge.Conditional):
            return False
        if result.kind != "tensor" or result.node.graph.holder is not branch.holder:
            return False
        buffer = self.footprint.buffers.of[result.node.results[result.index]]
        writers = [n for n in map(ge.producer, buffer.values) if n.graph is branch]
        return all(step[writer] > other.end for writer in writers)


class _Span(NamedTuple):
    start: int
    stop: int
    owner: Allocation


def _claim(spans: list[_Span], new: _Span) -> list[Allocation]:
    """`spans` has the last owner of each byte, in order. Gives those that lose any."""
    low = bisect_right(spans, new.start, key=lambda span: span.stop)
    high = bisect_left(spans, new.stop, key=lambda span: span.start)
    taken = spans[low:high]
    before = [span._replace(stop=new.start) for span in taken[:1]]
    after = [span._replace(start=new.stop) for span in taken[-1:]]
    spans[low:high] = [x for x in (*before, new, *after) if x.start < x.stop]
    return list(dict.fromkeys(span.owner for span in taken))


def _tensor(value: SSAValue) -> str:
    return f"output {cast(OpResult, value).index} of {named(ge.producer(value))}"


def _apart(alias: Alias, relation: str, source: range, target: range) -> Finding:
    return Finding(
        f"by the memory model, {_tensor(alias.source)} and {_tensor(alias.target)} "
        f"{relation}, but the plan has them at {source.start:,} and {target.start:,}",
        (ge.producer(alias.source), ge.producer(alias.target)),
    )


def _overlap(
    earlier: Allocation, later: Allocation, user: ge.Node, writer: ge.Node
) -> Finding:
    def placed(allocation: Allocation) -> str:
        what = "output" if allocation.kind == "tensor" else "workspace"
        where = f"{allocation.size:,} bytes at {allocation.offset:,}"
        return f"{what} {allocation.index} of {named(allocation.node)} ({where})"

    streams = stream_of(user), stream_of(writer)
    if streams[0] == streams[1]:
        why = f"which {named(user)} still uses"
    else:
        why = (
            f"and nothing makes stream {streams[1]} wait for {named(user)} "
            f"on stream {streams[0]}"
        )
    text = f"{placed(later)} overlaps {placed(earlier)}, {why}"
    return Finding(text, (later.node, earlier.node))
