"""
Where several consumers convert one value to the same format, each behind casts of its
own, the value is converted once and the casts follow.
"""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cache, partial

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue
from xdsl.passes import ModulePass

from xdsl_ge.analysis.aliasing.sharing import Usage
from xdsl_ge.analysis.conversions import transfer_of
from xdsl_ge.analysis.walks import all_graphs
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import Reporter, quote
from xdsl_ge.dialects.ge.edges import users
from xdsl_ge.dialects.ge.marks import STREAM_LABEL
from xdsl_ge.dialects.ge.storage import Blocking
from xdsl_ge.dialects.ge.traits import must_stay
from xdsl_ge.transforms.rewriting.ordering import keeping_order
from xdsl_ge.transforms.rewriting.rewriter import GraphRewriter
from xdsl_ge.transforms.transdata_paths import PathLink, Paths

report = Reporter("same-transdata-breadth-fusion")

_NO_HEADS = (ge.Cast, ge.TransData, ge.Transpose, ge.TransposeD, ge.Reshape)
_ORIGIN_TYPE = "origin_data_type"

_Twins = dict[PathLink | None, ge.Node]
"""For each link, the node that gives its value in the new format."""


@cache
def _block_size(dtype: ge.DataType) -> int:
    return Blocking.of(ge.Format("NC1HWC0"), dtype).c0


def _why_left_alone(
    path: PathLink, rewriter: GraphRewriter, head_may_change: bool
) -> str | None:
    node = path.node
    if reason := must_stay(node):
        return reason
    if not path.is_consistent:
        return "the descriptors on its path disagree about type or size"
    sizes_differ = len(set(map(_block_size, path.element_types))) > 1
    if sizes_differ and not all(desc.format.is_plain for desc in _both_ends(node)):
        return "a Cast before it changes the block size"
    if Usage.WRITTEN in rewriter.sharing.usage(path.value):
        return "a consumer writes into its output"
    if head_may_change and path.depth > 1 and path.has_control_inputs:
        return "its path has control inputs, and the head's value may change meanwhile"
    # Its consumers would have to wait in its place, but for the gates of the group.
    waits = [n for n in node.control_inputs if not isinstance(n, ge.Identity)]
    if waits and not rewriter.can_wait(users(path.value), waits):
        return "it has control inputs and feeds a merge or an output"
    return None


def _sameness(path: PathLink, head_may_change: bool) -> Hashable:
    node = path.node
    assert isinstance(node, ge.TransData)
    # A variable is read when the TransData runs, so that must not move in time.
    moment = frozenset(node.control_inputs) if head_may_change else None
    label = node.get(STREAM_LABEL, "")
    return transfer_of(node), path.is_reshaped, label, path.gates, moment


def _with_type_of(layout: ge.Descriptor, typed: ge.Descriptor) -> ge.Descriptor:
    """One descriptor's format and shapes with another's element type."""
    if layout.dtype is typed.dtype:
        return layout
    changed = layout.changed(dtype=typed.dtype).without(_ORIGIN_TYPE)
    origin = typed.details.data.get(_ORIGIN_TYPE)
    return changed if origin is None else changed.with_details({_ORIGIN_TYPE: origin})


def _start_of(group: list[PathLink], head: PathLink) -> PathLink:
    """The last Cast that is on all the paths and would need a clone, else the head."""
    paths_through = Counter(path.previous for path in group)
    leaving = {path.node for path in group}
    for step in reversed(_casts_of(group, head)):
        paths_through[step.previous] += paths_through[step]
        if leaving.issuperset(users(step.value)) and _may_move(step, group):
            leaving.add(step.node)
        elif paths_through[step] == len(group):
            return step
    return head


def _casts_of(group: list[PathLink], start: PathLink) -> list[PathLink]:
    """The Casts between `start` and the TransData, producers first."""
    casts: dict[PathLink, None] = {}
    for path in group:
        step = path.previous
        while step and step is not start and step not in casts:
            casts[step] = None
            step = step.previous
    return sorted(casts, key=lambda step: step.depth)


def _may_move(step: PathLink, group: list[PathLink]) -> bool:
    # What waits for the cast must not come to depend on a later branch decision.
    is_gated_later = step.gates != group[0].gates and step.node.control_successors
    return not (is_gated_later or must_stay(step.node))


@dataclass
class _Fusion:
    """Rewrites one group of paths."""

    paths: Paths
    group: list[PathLink]
    rewriter: GraphRewriter
    head_may_change: bool
    start: PathLink
    """The head or the Cast behind which the value is converted."""

    def run(self) -> None:
        kept, casts = self._convert_once(), _casts_of(self.group, self.start)
        twins = self._cast_behind(kept, casts)
        fused = f"fused into {quote(kept.node_name)}, which converts the same value"
        moved = "moved ahead of its casts, to serve other paths too"
        for path in self.group:
            if path is not self.group[0]:
                report.remark(path.node, fused)
            elif path.previous is not self.start:
                report.remark(path.node, moved)
            self._replace(path.node, twins[path.previous], kept)
        for step in sorted(casts, key=lambda step: -step.depth):
            self._settle_cast(step, twins[step], kept)

    def _twin(
        self,
        node: ge.Node,
        value: SSAValue,
        descs: list[ge.Descriptor],
        waits: list[ge.Node],
    ) -> ge.Node:
        """A node to take this one's place, with another input and other descriptors."""
        source, target = descs
        twin = self.rewriter.clone(
            node, [value], [target], input_descs=[source], waits=waits
        )
        twin.node_name = node.node_name
        return twin

    def _convert_once(self) -> ge.Node:
        first, value = self.group[0].node, self.start.value
        # It may wait only for what every path waits for: more could close a cycle, or
        # stop a path that would have run.
        common = self.paths.gate_nodes(self.group[0].gates)
        if all(path.previous is self.start for path in self.group):
            shared = set(first.control_inputs)
            for path in self.group:
                shared &= set(path.node.control_inputs)
            common += [node for node in first.control_inputs if node in shared]
        typed = ge.descriptor_of(value)
        descs = [_with_type_of(desc, typed) for desc in _both_ends(first)]
        return self._twin(first, value, descs, common)

    def _cast_behind(self, kept: ge.Node, casts: list[PathLink]) -> _Twins:
        """Repeats each of the group's casts behind the kept TransData."""
        in_layout = cache(partial(_in_layout, layout=kept.output_desc(0)))
        twins: _Twins = {self.start: kept}
        for step in casts:
            cast, value = step.node, twins[step.previous].results[0]
            descs = list(map(in_layout, _both_ends(cast)))
            twins[step] = self._twin(cast, value, descs, cast.control_inputs)
        return twins

    def _replace(self, node: ge.Node, end: ge.Node, kept: ge.Node) -> None:
        """Removes a TransData. What depended on it takes over its other waits."""
        rewriter = self.rewriter
        if node.control_inputs:
            waited_for = set(kept.control_inputs)
            sources = [n for n in node.control_inputs if n not in waited_for]
            readers = [edge.node for edge in ge.consumers(node.results[0])]
            for dependent in (*readers, *node.control_successors):
                rewriter.wait(dependent, sources)
        rewriter.replace_uses(node.results[0], end.results[0])
        rewriter.move_control_successors(node, [end])
        rewriter.erase(node)

    def _settle_cast(self, step: PathLink, twin: ge.Node, kept: ge.Node) -> None:
        """A cast that nothing else needs has moved. Any other has been cloned."""
        rewriter, cast, name = self.rewriter, step.node, quote(kept.node_name)
        if not cast.results[0].uses and _may_move(step, self.group):
            report.remark(cast, f"moved behind {name}")
            rewriter.move_control_successors(cast, [twin])
            rewriter.erase(cast)
            return
        twin.node_name = rewriter.names.numbered(twin.graph, "fusion_cast")
        twin.properties.pop("fields", None)
        for key in twin.attributes.keys() - {"truncate", STREAM_LABEL}:
            twin.unset(key)
        twin.set("dst_type", twin.output_desc(0).dtype)
        twin.set("_node_need_compile", True)
        if self.head_may_change and step.previous is self.paths.head:
            # Whatever overwrites the head after this cast must follow the TransData.
            rewriter.wait(cast, [kept])
        report.remark(
            cast, f"cloned as {quote(twin.node_name)} behind {name}: it is still needed"
        )


def _both_ends(node: ge.Node) -> tuple[ge.Descriptor, ge.Descriptor]:
    return node.input_desc(0), node.output_desc(0)


def _in_layout(desc: ge.Descriptor, layout: ge.Descriptor) -> ge.Descriptor:
    moved = desc.changed(shape=layout.shape, format=layout.format)
    return replace(
        moved, origin_format=layout.origin_format, origin_shape=layout.origin_shape
    )


def _fuse_from(value: SSAValue, rewriter: GraphRewriter) -> None:
    if not any(isinstance(user, ge.Conversion) for user in users(value)):
        return
    paths = Paths(value, rewriter.sharing)
    if len(found := list(paths)) < 2:
        return
    may_change = rewriter.sharing.may_be_assigned(value)
    groups: dict[Hashable, list[PathLink]] = {}
    for path in found:
        if reason := _why_left_alone(path, rewriter, may_change):
            report.remark(path.node, f"not fused: {reason}")
        else:
            groups.setdefault(_sameness(path, may_change), []).append(path)
    for group in groups.values():
        if len(group) > 1:
            start = _start_of(group, paths.head)
            _Fusion(paths, group, rewriter, may_change, start).run()
        else:
            head = quote(ge.producer(value).node_name)
            report.remark(
                group[0].node,
                f"not fused: no other TransData of {head} "
                "has the same formats, shapes, groups, stream and branch",
            )


@dataclass(frozen=True)
class SameTransdataBreadthFusionPass(ModulePass):
    """Convert a value to a format once, instead of once for each consumer."""

    name = "same-transdata-breadth-fusion"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        rewriter = GraphRewriter()
        for graph in all_graphs(op):
            nodes = graph.nodes
            if sum(isinstance(node, ge.TransData) for node in nodes) < 2:
                continue
            with keeping_order(graph):
                for head in [node for node in nodes if not node.acts_as(*_NO_HEADS)]:
                    for value in head.outputs:
                        _fuse_from(value, rewriter)
