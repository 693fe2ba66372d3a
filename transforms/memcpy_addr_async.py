"""
With zero copy the caller's buffers move between runs, but some ops hold addresses that
were fixed when the model was loaded. This pass puts a copy in between.
"""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from xdsl_ge.analysis.subgraphs import parent_input
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import Reporter, quote
from xdsl_ge.dialects.ge.effects import VARIABLE_NAME
from xdsl_ge.dialects.ge.marks import STREAM_LABEL
from xdsl_ge.dialects.ge.ops.boundary import PARENT_INDEX
from xdsl_ge.transforms.options import ZeroCopyOption
from xdsl_ge.transforms.rewriting.editor import value_at
from xdsl_ge.transforms.rewriting.rewriter import GraphRewriter

report = Reporter("memcpy-addr-async")

_LABELS = STREAM_LABEL, "_rts_label_node"
_CONNECTED_TO_DATA = "_is_connected_to_data"


def _edge_to_copy(edge: ge.InputPort, data: ge.Data) -> ge.InputPort | str:
    """
    Follows an edge from a Data outwards, to where a moving buffer would come in. Gives
    the edge that needs the copy, or the reason why none does.
    """
    holder = parent_input(data)
    seen: set[ge.InputPort] = set()
    while holder is not None:
        if holder in seen:
            return "the way to its source runs in a circle"
        seen.add(holder)
        is_static = holder.node.get("_is_unknown_shape") is False
        if holder.node.acts_as(ge.PartitionedCall) and is_static:
            # A known-shape call gets all inputs but variables at new addresses.
            is_variable = VARIABLE_NAME in data.attributes
            return f"{quote(data.node_name)} is a variable" if is_variable else edge

        if (value := holder.node.input(holder.port)) is None:
            return f"input {holder.port} of {quote(holder.node.node_name)} is absent"
        source = ge.producer(value)
        index = holder.node.get(PARENT_INDEX)
        if isinstance(source, ge.Data):
            edge, data, holder = holder, source, parent_input(source)
        elif source.acts_as(ge.If, ge.While, ge.Case) and type(index) is int:
            holder = ge.InputPort(source, index)
        else:
            name = quote(source.node_name)
            return f"it comes from {name}, whose buffer does not move"
    return edge


def _add_copy(
    rewriter: GraphRewriter,
    edge: ge.InputPort,
    kind: type[ge.Copy],
    donor: ge.Node,
    reason: str,
) -> ge.Copy | None:
    """Copies on an edge. The copy runs on the donor's stream."""
    if objection := rewriter.why_no_copy(edge):
        report.remark(edge.node, f"input {edge.port} gets no copy: {objection}")
        return None
    source = ge.producer(value_at(edge))
    name = rewriter.names.numbered(source.graph, f"{source.node_name}_{kind.__name__}")
    labels = {key: donor.attributes[key] for key in _LABELS if key in donor.attributes}
    copy = rewriter.copy_on_edge(edge, kind, name, labels)
    if donor.is_marked(_CONNECTED_TO_DATA):
        donor.set(_CONNECTED_TO_DATA, False)
        copy.set(_CONNECTED_TO_DATA, True)
    report.remark(edge.node, f"added {quote(name)} on input {edge.port}: {reason}")
    return copy


def _protect_stream_op(rewriter: GraphRewriter, node: ge.Node) -> None:
    for port, value in node.connected_inputs():
        if not isinstance(data := ge.producer(value), ge.Data):
            continue
        edge = _edge_to_copy(ge.InputPort(node, port), data)
        if isinstance(edge, str):
            report.remark(node, f"input {port} needs no copy: {edge}")
            continue
        reason = (
            f"{node.real_type} {quote(node.node_name)} keeps a fixed address, "
            "but this input moves between runs"
        )
        _add_copy(rewriter, edge, ge.MemcpyAddrAsync, edge.node, reason)


def _protect_model_output(rewriter: GraphRewriter, output: ge.NetOutput) -> None:
    cleared: dict[int, ge.Descriptor] = {}
    for port, value in output.connected_inputs():
        source = ge.producer(value)
        if not isinstance(source, ge.Data | ge.AnyConst):
            continue
        if 0 in ge.descriptor_of(value).shape:
            report.remark(output, f"input {port} needs no copy: the tensor is empty")
            continue
        reason = (
            f"{source.op_type} {quote(source.node_name)} has a buffer of its own, "
            "so nothing would write the caller's output"
        )
        edge = ge.InputPort(output, port)
        copy = _add_copy(rewriter, edge, ge.MemcpyAddrAsync, source, reason)
        if copy is not None and isinstance(source, ge.Const):
            # The offset into the weights belongs to whoever reads the constant.
            desc = output.input_desc(port)
            offset = {k: v for k, v in desc.details.data.items() if k == "data_offset"}
            copy_desc = copy.input_desc(0).without("data_offset").with_details(offset)
            copy.set_input_descs({0: copy_desc})
            cleared[port] = desc.without("data_offset")
    output.set_input_descs(cleared)


def _protect_stream_switches(rewriter: GraphRewriter, root: ge.Graph) -> None:
    reason = (
        "it keeps a fixed address, but the root graph's memory is assigned at run time"
    )
    for node in root.all_nodes():
        if node.acts_as(ge.StreamSwitch) and not node.graph.is_flagged_unknown:
            for port, _ in node.connected_inputs():
                edge = ge.InputPort(node, port)
                _add_copy(rewriter, edge, ge.MemcpyAsync, node, reason)


@dataclass(frozen=True)
class MemcpyAddrAsyncPass(ModulePass, ZeroCopyOption):
    """Copy the caller's moving buffers for ops that keep a fixed address."""

    name = "memcpy-addr-async"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        rewriter = GraphRewriter()
        for root in ge.root_graphs(op):
            if root.is_flagged_unknown:
                _protect_stream_switches(rewriter, root)
                continue
            if not self.zero_copy:
                report.remark(root, "left alone: without zero copy no buffer moves")
                continue
            for node in root.all_nodes():
                if node.acts_as(ge.StreamSwitchN, ge.StreamMerge):
                    _protect_stream_op(rewriter, node)
                elif isinstance(node, ge.NetOutput) and node.graph is root:
                    _protect_model_output(rewriter, node)
