"""The conditions that several passes check before they remove a node."""

from collections.abc import Sequence

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import quote
from xdsl_ge.dialects.ge.ops.nn.layer import Layer
from xdsl_ge.dialects.ge.traits import must_stay
from xdsl_ge.transforms.editor import STREAM_LABEL
from xdsl_ge.transforms.rewriter import GraphRewriter


def is_unread(node: ge.Node) -> bool:
    """Such a node is left to `dce`, which knows whether it may be a result."""
    return not any(result.uses for result in node.results)


def may_give_a_result(node: ge.Node) -> bool:
    """Until GE adds the NetOutput, any unread output may be one of the model's."""
    return node.graph.net_output is None and not all(y.uses for y in node.outputs)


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
    """Why `rewriter.bypass` would be wrong, or would only leave a copy in its place."""
    first = [node, *through][-1]
    source = first.data_operands[0]
    producer = ge.producer(source)
    if producer is node:
        return "it reads its own output"
    if reason := must_stay(node):
        return reason
    if may_give_a_result(node):
        return "the graph has no NetOutput, so its value may be a result"
    if node.control and producer.acts_as(ge.Switch, ge.SwitchN):
        return f"its control edges stand for one side of {quote(producer.node_name)}"
    users = [edge.node for edge in ge.consumers(node.results[0])]
    waits = [source for each in (node, *through) for source in each.control_inputs]
    if waits and not rewriter.can_wait(users, waits):
        return "its consumers cannot take over its control inputs"
    if node.get(STREAM_LABEL) not in (None, producer.get(STREAM_LABEL)):
        return "it runs on another stream than its producer"
    if _renames_axes(rewriter, ge.descriptor_of(source), node):
        return "its output has other axis names than its input"
    return rewriter.why_copy(node, source)


def _renames_axes(rewriter: GraphRewriter, given: ge.Descriptor, node: ge.Node) -> bool:
    """A format spreads to the consumers, and tells a layer which axis is which."""
    old, new = node.output_desc(0).origin_format.name, given.origin_format.name
    if new in (old, "ND"):
        return False
    return old != "ND" or rewriter.analysis(_UnnamedImages).exist_in(node.graph.root)


class _UnnamedImages(dict[ge.Graph, bool]):
    def exist_in(self, root: ge.Graph) -> bool:
        """Whether any layer would take the axes of its image from its producer."""
        if root not in self:
            layers = (n.as_op(Layer) for n in root.all_nodes() if n.acts_as(Layer))
            self[root] = any(
                layer.input_desc(layer.image_port).format.name == "ND"
                for layer in layers
            )
        return self[root]
