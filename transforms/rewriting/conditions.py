"""The conditions that several passes check before they remove or fold a node."""

from collections.abc import Sequence
from typing import cast

from xdsl.ir import OpResult, SSAValue

from xdsl_ge.analysis.aliasing.sharing import is_ordinary
from xdsl_ge.analysis.conversions import changes_nothing
from xdsl_ge.analysis.subgraphs import results_of
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import Reporter, quote
from xdsl_ge.dialects.ge.marks import MARKS_AGAINST_FOLDING, STREAM_LABEL
from xdsl_ge.dialects.ge.ops.nn.layer import Layer
from xdsl_ge.dialects.ge.traits import may_give_a_result, must_stay
from xdsl_ge.transforms.rewriting.editor import value_at
from xdsl_ge.transforms.rewriting.rewriter import GraphRewriter


def is_unread(node: ge.Node) -> bool:
    """Such a node is left to `dce`, which knows whether it may be a result."""
    return not node.is_used


def is_switched_variable(rewriter: GraphRewriter, value: SSAValue) -> bool:
    """To wait for one side of a switch takes a copy, which would read the variable."""
    is_switched = ge.producer(value).acts_as(ge.AnySwitch)
    return is_switched and rewriter.sharing.may_be_assigned(value)


def why_not_replace(node: ge.Node) -> str | None:
    """Why no other node can give this one's results, if so."""
    if may_give_a_result(node):
        return "the graph has no NetOutput, so its unused output may be a result"
    return must_stay(node)


def why_not_fold(node: ge.Node) -> str | None:
    for mark in MARKS_AGAINST_FOLDING:
        if mark in node.attributes:
            return f"it is marked {mark}"
    return why_not_replace(node)


def why_not_plain(node: ge.Node) -> str | None:
    """Why the node's input 0 and output 0 are not just the tensors that they say."""
    read, given = node.input_desc(0), node.output_desc(0)
    for desc in read, given, ge.descriptor_of(node.data_operands[0]):
        if desc.is_converted:
            return f"a tensor is stored as {desc}, and not as the model had it"
    if read.dtype is not given.dtype:
        return "its input and output differ in element type"
    return None


def why_not_bypass(
    rewriter: GraphRewriter, node: ge.Node, through: Sequence[ge.Node] = ()
) -> str | None:
    """Why the node's consumers cannot read its input, or that of `through`, if so."""
    if reason := why_it_is_needed(rewriter, node, through):
        return reason
    source = [node, *through][-1].data_operands[0]
    is_plain = not through and not rewriter.order_matters(node.graph)
    if is_plain and _can_stand_in(source, node):
        return None
    return rewriter.why_copy(node, source)


def why_it_is_needed(
    rewriter: GraphRewriter, node: ge.Node, through: Sequence[ge.Node] = ()
) -> str | None:
    """Those objections of `why_not_bypass` that a plain copy would not meet."""
    source = [node, *through][-1].data_operands[0]
    producer = ge.producer(source)
    if producer is node:
        return "it reads its own output"
    if reason := why_not_replace(node):
        return reason
    if node.control and producer.acts_as(ge.AnySwitch):
        return f"its control edges stand for one side of {quote(producer.node_name)}"
    users = [edge.node for edge in ge.consumers(node.results[0])]
    waits = [source for each in (node, *through) for source in each.control_inputs]
    if waits and not rewriter.can_wait(users, waits):
        return "its consumers cannot take over its control inputs"
    if node.get(STREAM_LABEL) not in (None, producer.get(STREAM_LABEL)):
        return "it runs on another stream than its producer"
    if _renames_axes(rewriter, ge.descriptor_of(source), node):
        return "its output has other axis names than its input"
    return None


def remove_idle(
    node: ge.Node, rewriter: GraphRewriter, report: Reporter, reason: str | None = None
) -> bool:
    """For a node whose output equals its input. `reason` is the caller's objection."""
    if is_unread(node):
        return False
    if reason := reason or why_not_bypass(rewriter, node):
        report.remark(node, f"kept although it changes nothing: {reason}")
    else:
        report.remark(node, "removed: it changes nothing")
        rewriter.bypass(node, may_copy=False)
    return not reason


def remove_if_idle_conversion(
    node: ge.Node, rewriter: GraphRewriter, report: Reporter
) -> None:
    """Where only its buffer is needed, a plain copy does that with no kernel."""
    if not changes_nothing(node.as_op(ge.Conversion)):
        return
    if reason := why_it_is_needed(rewriter, node):
        report.remark(node, f"kept although it changes nothing: {reason}")
    elif not is_unread(node) and (need := why_not_bypass(rewriter, node)):
        report.remark(node, f"replaced by a plain copy: it changes nothing, but {need}")
        rewriter.bypass(node)
    else:
        remove_idle(node, rewriter, report)


def why_not_merge(rewriter: GraphRewriter, inner: ge.Node, node: ge.Node) -> str | None:
    """Why one node cannot do the moves of `inner` and of its consumer, if so."""
    before = ge.producer(inner.data_operands[0])
    if before.acts_as(ge.Compute) and inner.results[0] in before.data_operands:
        return "they read each other in a circle"
    return (
        why_not_plain(node)
        or why_not_plain(inner)
        or must_stay(node)
        or rewriter.why_not_absorb(inner, node)
    )


def _can_stand_in(source: SSAValue, node: ge.Node) -> bool:
    """
    Whether the node only copies a new buffer to a graph's results, which the producer
    can write as well. In a loop the results may be the buffers that it still reads.
    """
    if not all(
        isinstance(edge.node, ge.NetOutput) for edge in ge.consumers(node.results[0])
    ):
        return False
    graph = node.graph
    while (holder := graph.holder) is not None:
        if not holder.acts_as(ge.SingleCall):
            return False
        graph = holder.graph
    return node.results[0].has_one_use() and _is_new_buffer(source)


def _is_new_buffer(value: SSAValue) -> bool:
    """Whether the value's buffer is written once, and only for its one consumer."""
    pending = [value]
    while pending:
        source = ge.producer(value := pending.pop())
        if not value.has_one_use():
            return False
        if source.acts_as(ge.View):
            pending.append(source.data_operands[0])
        elif source.acts_as(ge.SingleCall) and source.subgraphs:
            for graph in source.subgraphs:
                if (edge := results_of(graph).get(cast(OpResult, value).index)) is None:
                    return False
                pending.append(value_at(edge))
        elif not is_ordinary(value):
            return False
    return True


def _renames_axes(rewriter: GraphRewriter, given: ge.Descriptor, node: ge.Node) -> bool:
    """A format spreads to the consumers, and tells a layer which axis is which."""
    old, new = node.output_desc(0).origin_format.name, given.origin_format.name
    if new in (old, "ND"):
        return False
    return old != "ND" or rewriter.analysis(_has_unnamed_images, node.graph.root)


def _has_unnamed_images(root: ge.Graph) -> bool:
    """Whether any layer would take the axes of its image from its producer."""
    layers = (node.as_op(Layer) for node in root.all_nodes() if node.acts_as(Layer))
    return any(each.input_desc(each.image_port).format.name == "ND" for each in layers)
