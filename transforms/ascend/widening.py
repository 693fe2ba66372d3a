"""The float32 form of a model that was exported in float16, to judge it against."""

from xdsl_ge.analysis.interface import model_inputs
from xdsl_ge.analysis.moves import is_inserted_conversion
from xdsl_ge.dialects import ge
from xdsl_ge.transforms.ops.infer_shapes import copy_of
from xdsl_ge.transforms.rewriting.rewriter import GraphRewriter

_HALF, _FULL = ge.DataType.FLOAT16, ge.DataType.FLOAT


def has_float16(node: ge.Node) -> bool:
    values = *node.data_operands, *node.outputs
    return any(ge.descriptor_of(value).dtype is _HALF for value in values)


def in_float32(root: ge.Graph) -> ge.Graph:
    """
    A copy with the same inputs, or the graph itself if it has no float16. So too if
    a compile brought the float16 in, which is then the very thing to be judged, or if
    its bytes matter: in blocked formats, behind a Bitcast, or in a variable.
    """
    nodes = [node for node in root.all_nodes() if has_float16(node)]
    if not nodes or any(map(_must_stay, nodes)):
        return root
    copy, rewriter = copy_of(root), GraphRewriter()
    nodes = copy.all_nodes()
    reads = [{p: n.input_desc(p) for p, _ in n.connected_inputs()} for n in nodes]
    inputs = model_inputs(copy)
    for node in set(nodes).difference(inputs):
        _widen(node)
    for node in filter(has_float16, inputs):
        name = rewriter.names.numbered(copy, "trans_Cast")
        wide = [_wide(node.output_desc(0))]
        cast = ge.Cast(name, node.outputs, wide, {"dst_type": _FULL})
        edges = [e for e in ge.consumers(node.results[0]) if e.node is not cast]
        rewriter.redirect(edges, rewriter.insert(cast, node, after=True).y)
    for node, descs in zip(nodes, reads, strict=True):
        node.set_input_descs({port: _wide(desc) for port, desc in descs.items()})
    return copy


def _must_stay(node: ge.Node) -> bool:
    if node.acts_as(ge.Conversion) and is_inserted_conversion(node):
        return True
    if node.acts_as(ge.Bitcast, ge.Variable, ge.RefData, ge.Op, ge.FrameworkOp):
        return True
    return any(ge.descriptor_of(value).is_reformatted for value in node.outputs) or any(
        node.input_desc(port).dtype is not ge.descriptor_of(value).dtype
        for port, value in node.connected_inputs()
    )


def _wide(desc: ge.Descriptor) -> ge.Descriptor:
    return desc.changed(dtype=_FULL) if desc.dtype is _HALF else desc


def _widen(node: ge.Node) -> None:
    node.set_output_descs(dict(enumerate(map(_wide, node.output_descs))))
    for name in node.signature.attributes.keys() & node.attributes.keys():
        value = node.attribute(name)
        if value is _HALF:
            node.set_attribute(name, _FULL)
        elif (
            isinstance(value, ge.Weights)
            and value.desc.dtype is _HALF
            and not value.is_stripped
        ):
            wide = value.to_numpy().astype("f4")
            node.set(name, ge.Weights.from_numpy(wide, _wide(value.desc)))
