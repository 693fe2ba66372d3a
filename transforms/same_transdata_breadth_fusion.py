"""
Where several consumers convert one value to the same format, each behind casts of its
own, the value is converted once and the casts follow.
"""

from collections.abc import Hashable
from dataclasses import dataclass, replace

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue
from xdsl.passes import ModulePass

from xdsl_ge.analysis.conversions import block_size, is_plain, transfer_of
from xdsl_ge.analysis.sharing import Sharing, Usage
from xdsl_ge.analysis.transdata_paths import Paths, Step
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import Reporter, quote
from xdsl_ge.dialects.ge.traits import must_stay
from xdsl_ge.transforms import edits
from xdsl_ge.transforms.edits import Names

report = Reporter("same-transdata-breadth-fusion")

_NO_HEADS = (ge.Cast, ge.TransData, ge.Transpose, ge.TransposeD, ge.Reshape)
_ORIGIN_TYPE = "origin_data_type"


def _why_left_alone(path: Step, sharing: Sharing, head_may_change: bool) -> str | None:
    node = path.node
    if reason := must_stay(node):
        return reason
    if not path.is_consistent:
        return "the descriptors on its path disagree about type or size"
    is_blocked = not all(
        is_plain(d.format) for d in (node.input_desc(0), node.output_desc(0))
    )
    if is_blocked and len({block_size(dtype) for dtype in path.element_types}) > 1:
        return "a Cast before it changes the block size"
    if Usage.WRITTEN in sharing.usage(node.results[0]):
        return "a consumer writes into its output"
    if head_may_change and path.previous and path.has_control_inputs:
        return "its path has control inputs, and the head's value may change meanwhile"
    # Its consumers would have to wait in its place, and a merge ignores dead controls.
    if any(
        not isinstance(source, ge.Identity) for source in node.control_inputs
    ) and any(
        edge.node.acts_as(ge.Merge, ge.StreamMerge)
        for edge in ge.consumers(node.results[0])
    ):
        return "it has control inputs and feeds a merge"
    return None


def _sameness(path: Step, head_may_change: bool) -> Hashable:
    node = path.node
    assert isinstance(node, ge.TransData)
    # A variable is read when the TransData runs, so that must not move in time.
    moment = frozenset(node.control_inputs) if head_may_change else None
    label = node.get("_stream_label", "")
    return transfer_of(node), path.is_reshaped, label, path.gates, moment


def _with_type_of(layout: ge.Descriptor, typed: ge.Descriptor) -> ge.Descriptor:
    """One descriptor's format and shapes with another's element type."""
    if layout.dtype is typed.dtype:
        return layout
    changed = layout.changed(dtype=typed.dtype).without(_ORIGIN_TYPE)
    origin = typed.details.data.get(_ORIGIN_TYPE)
    return changed if origin is None else changed.with_details({_ORIGIN_TYPE: origin})


def _twin(
    node: ge.Node, value: SSAValue, source: ge.Descriptor, target: ge.Descriptor
) -> ge.Node:
    """A node to take this one's place, with another input and other descriptors."""
    twin = type(node)(node.node_name, [value], [target], input_descs=[source])
    twin.attributes.update(node.attributes)
    if "fields" in node.properties:
        twin.properties["fields"] = node.properties["fields"]
    edits.insert_before(twin, node)
    return twin


@dataclass
class _Fusion:
    """Rewrites one group of paths."""

    paths: Paths
    group: list[Step]
    names: Names
    head_may_change: bool

    def run(self) -> None:
        kept = self._convert_once()
        twins = self._cast_behind(kept)
        waits_for = set(kept.control_inputs)
        name = quote(kept.node_name)
        for path in self.group:
            if path is not self.group[0]:
                report.remark(
                    path.node, f"fused into {name}, which converts the same value"
                )
            elif path.previous:
                report.remark(
                    path.node, "moved ahead of its casts, to serve other paths too"
                )
            end = twins[path.previous] if path.previous else kept
            _replace(path.node, end, waits_for)
        for step in sorted(twins, key=lambda step: -step.depth):
            self._settle_cast(step, twins[step], kept)

    def _convert_once(self) -> ge.Node:
        first, value = self.group[0], self.paths.value
        head = ge.descriptor_of(value)
        source = _with_type_of(first.node.input_desc(0), head)
        target = _with_type_of(first.node.output_desc(0), head)
        kept = _twin(first.node, value, source, target)
        # It may wait only for what every path waits for: more could close a cycle, or
        # stop a path that would have run.
        common = self.paths.gate_nodes(first.gates)
        if not any(path.previous for path in self.group):
            shared = set(first.node.control_inputs)
            for path in self.group:
                shared &= set(path.node.control_inputs)
            common += [node for node in first.node.control_inputs if node in shared]
        for node in common:
            kept.wait_for(node)
        return kept

    def _cast_behind(self, kept: ge.Node) -> dict[Step, ge.Node]:
        """Repeats each of the group's casts behind the kept TransData."""
        casts: dict[Step, None] = {}
        for path in self.group:
            step = path.previous
            while step is not None and step not in casts:
                casts[step] = None
                step = step.previous
        layout = kept.output_desc(0)
        twins: dict[Step, ge.Node] = {}
        for step in sorted(casts, key=lambda step: step.depth):
            cast, before = step.node, twins[step.previous] if step.previous else kept
            source = _in_layout(cast.input_desc(0), layout)
            target = _in_layout(cast.output_desc(0), layout)
            twins[step] = _twin(cast, before.results[0], source, target)
            for node in cast.control_inputs:
                twins[step].wait_for(node)
        return twins

    def _settle_cast(self, step: Step, twin: ge.Node, kept: ge.Node) -> None:
        """A cast that nothing else needs has moved. Any other has been cloned."""
        cast, name = step.node, quote(kept.node_name)
        # What waits for the cast must not come to depend on a later branch decision.
        is_gated_later = step.gates != self.group[0].gates and cast.control_successors
        if not (cast.results[0].uses or is_gated_later or must_stay(cast)):
            report.remark(cast, f"moved behind {name}")
            edits.move_control_successors(cast, [twin])
            edits.remove_node(cast)
            return
        twin.node_name = self.names.numbered(twin.graph, "fusion_cast")
        twin.properties.pop("fields", None)
        twin.attributes = {
            key: value
            for key, value in cast.attributes.items()
            if key in ("truncate", "_stream_label")
        }
        twin.set("dst_type", twin.output_desc(0).dtype)
        twin.set("_node_need_compile", True)
        if self.head_may_change and step.previous is None:
            # Whatever overwrites the head after this cast must follow the TransData.
            cast.wait_for(kept)
        report.remark(
            cast, f"cloned as {quote(twin.node_name)} behind {name}: it is still needed"
        )


def _in_layout(desc: ge.Descriptor, layout: ge.Descriptor) -> ge.Descriptor:
    moved = desc.changed(shape=layout.shape, format=layout.format)
    return replace(
        moved, origin_format=layout.origin_format, origin_shape=layout.origin_shape
    )


def _replace(node: ge.Node, end: ge.Node, already_waited_for: set[ge.Node]) -> None:
    """Removes a TransData. What depended on it takes over its other control inputs."""
    edges = ge.consumers(node.results[0])
    if sources := [n for n in node.control_inputs if n not in already_waited_for]:
        for dependent in (*(edge.node for edge in edges), *node.control_successors):
            for source in sources:
                dependent.wait_for(source)
    edits.redirect(edges, end.results[0])
    edits.move_control_successors(node, [end])
    edits.remove_node(node)


def _fuse_from(value: SSAValue, names: Names, sharing: Sharing) -> None:
    if not any(isinstance(use.operation, ge.Conversion) for use in value.uses):
        return
    paths = Paths(value)
    if len(found := list(paths)) < 2:
        return
    may_change = sharing.may_be_assigned(value)
    groups: dict[Hashable, list[Step]] = {}
    for path in found:
        if reason := _why_left_alone(path, sharing, may_change):
            report.remark(path.node, f"not fused: {reason}")
        else:
            groups.setdefault(_sameness(path, may_change), []).append(path)
    for group in groups.values():
        if len(group) > 1:
            _Fusion(paths, group, names, may_change).run()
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
        names, sharing = Names(), Sharing()
        for graph in [g for root in ge.root_graphs(op) for g in root.all_graphs()]:
            nodes = graph.nodes
            if sum(isinstance(node, ge.TransData) for node in nodes) < 2:
                continue
            with edits.keeping_order(graph):
                for head in [node for node in nodes if not node.acts_as(*_NO_HEADS)]:
                    for value in head.outputs:
                        _fuse_from(value, names, sharing)
