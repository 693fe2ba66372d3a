"""
Descriptors for what a pass has changed.

In GE a descriptor that no longer fits its producer is stale, and is inferred anew.
Here it would mean that the edge reshapes, so each edit brings its edges up to date.
"""

from collections.abc import Mapping, Sequence

from xdsl.ir import SSAValue

from xdsl_ge.analysis.shapes.infos import info_of
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.descriptor import UNRANKED
from xdsl_ge.dialects.ge.layout import ND
from xdsl_ge.transforms.rewriting.new_outputs import NewOutputs
from xdsl_ge.transforms.rewriting.nodes import UNKNOWN


def following(read: ge.Descriptor, value: SSAValue) -> ge.Descriptor:
    """An input's descriptor, with the element type and shape of its new value."""
    given = ge.descriptor_of(value)
    if read.is_converted or given.is_converted or given.shape == UNRANKED:
        return read
    if read.format.axes and len(read.shape) not in (0, len(given.shape)):
        read = read.changed(format=ND).with_origin(format=ND)
    desc = read.changed(dtype=given.dtype, shape=given.shape)
    return desc if desc is read else desc.with_origin(shape=given.shape)


def describe_new(
    nodes: Sequence[ge.Node],
    stands_for: Mapping[SSAValue, ge.Descriptor],
    *,
    trusts_shapes: bool,
) -> list[ge.Node]:
    """
    Infers new nodes, producers first, and gives those that had been left without a
    shape. The formats that a pass has set stay. Where nothing can be inferred, a value
    is described as the one that it `stands_for`.
    """
    inference, shapeless = NewOutputs(has_shapes=True), list[ge.Node]()
    own = {y: ge.descriptor_of(y) for node in nodes for y in node.outputs}
    for node in nodes:
        is_input = isinstance(node, ge.Data) and not node.graph.holder
        if is_input or node.acts_as(ge.Const):
            continue
        reads = {
            port: _as_read(node.input_desc(port), value, trusts_shapes)
            for port, value in node.connected_inputs()
        }
        node.set_input_descs(reads)
        guesses = (_guess(own[y], stands_for.get(y, UNKNOWN)) for y in node.outputs)
        node.set_output_descs(dict(enumerate(guesses)), keep_readers=True)
        inference.describe(node, node, is_heir=False)
        for y in node.outputs:
            desc = ge.descriptor_of(y)
            if desc.shape and not own[y].shape:
                shapeless.append(node)
            if not own[y].format.is_plain and own[y].shape:
                # ES sets the origin along with the format, but blocks are no origin.
                origin = info_of(reads[0] if node.acts_as(ge.TransData) else desc)
                format, dtype = ge.Format(origin.format), origin.dtype
                desc = own[y].with_origin(format=format, shape=origin.shape)
                desc = desc if trusts_shapes else desc.changed(dtype=dtype)
            elif trusts_shapes and own[y].shape not in ((), UNRANKED):
                desc = own[y]
            else:
                if desc.format == ND and (old := stands_for.get(y)):
                    desc = _with_format(desc, old)
                desc = _with_marks(desc, own[y])
            node.set_output_desc(y.index, desc, keep_readers=True)
    return shapeless


def _guess(own: ge.Descriptor, replaced: ge.Descriptor) -> ge.Descriptor:
    """For where inference fails. A float32 scalar means that the pass said nothing."""
    if own.shape:
        return own
    dtype = replaced.dtype if own.dtype is ge.DataType.FLOAT else own.dtype
    return ge.Descriptor.of(replaced.type).changed(dtype=dtype)


def _as_read(own: ge.Descriptor, value: SSAValue, trusts_shapes: bool) -> ge.Descriptor:
    given = ge.Descriptor.of(value.type)
    may_reshape = trusts_shapes and own.shape and not given.is_converted
    if may_reshape and own.byte_count and own.byte_count == given.byte_count:
        given = given.changed(shape=own.shape)
    return _with_marks(given, own)


def _with_format(desc: ge.Descriptor, other: ge.Descriptor) -> ge.Descriptor:
    """With the axis names of the other. GE labels tensors of any rank as NCHW."""
    format = ge.Format(info_of(other).format)
    fits = len(desc.shape) in (len(format.axes), len(other.shape))
    if not (format.axes and fits) or desc.is_converted or desc.shape == UNRANKED:
        return desc
    return desc.changed(format=format).with_origin(format=format)


def _with_marks(desc: ge.Descriptor, own: ge.Descriptor) -> ge.Descriptor:
    """With the format and the attributes that the pass has given the port."""
    details = own.changed(dtype=desc.dtype, shape=desc.shape).details
    return _with_format(desc, own).with_details(details.data)
