"""Writes what shape inference has found into the nodes' descriptors."""

from collections.abc import Iterable
from functools import lru_cache

from xdsl_ge.analysis.shapes.inference import ShapeInference
from xdsl_ge.analysis.shapes.infos import info_of
from xdsl_ge.analysis.shapes.rules import reads_axis_names
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.descriptor import UNRANKED
from xdsl_ge.dialects.ge.operands import retype
from xdsl_ge.dialects.ge.tensor_info import TensorInfo

_Descs = dict[int, ge.Descriptor]


def write_descriptors(nodes: Iterable[ge.Node], found: ShapeInference) -> int:
    """Gives the number of outputs that changed. Consumers must be among the nodes."""
    changes = [(node, _inputs(node, found), _outputs(node, found)) for node in nodes]
    # With the new types in place first, a node of many inputs is updated only once.
    for node, _, outputs in changes:
        for port, desc in outputs.items():
            retype(node.results[port], desc.type)
    for node, _, outputs in changes:
        if outputs:
            node.set_output_descs(outputs, keep_readers=True)
    for node, inputs, _ in changes:
        if inputs:
            node.set_input_descs(inputs)
    return sum(len(outputs) for _, _, outputs in changes)


def _outputs(node: ge.Node, found: ShapeInference) -> _Descs:
    changed: _Descs = {}
    for port, value in enumerate(node.outputs):
        old = node.output_desc(port)
        if (new := _updated(old, found.info(value))) is not old:
            changed[port] = new
    return changed


def _inputs(node: ge.Node, found: ShapeInference) -> _Descs:
    """Any other input has no descriptor of its own, and follows its producer."""
    inputs = found.inputs[node]
    reads_axes = node.output_count and reads_axis_names(node)
    descs: _Descs = {}
    for port in range(len(inputs)) if reads_axes else node.ports("inputs"):
        if (x := inputs[port]) is None:
            continue
        old, info = node.input_desc(port), x.info
        # A port that had no shape takes a neighbour's format only if the op used it.
        if reads_axes and (port or info.format != found.info(node.results[0]).format):
            info = info._replace(format=info_of(old).format)
        descs[port] = _updated(old, info)
    return descs


def _updated(old: ge.Descriptor, info: TensorInfo) -> ge.Descriptor:
    is_current = info_of(old)[:3] == info[:3] and not (
        old.lacks_origin_shape and old.origin_format.name != info.format
    )
    if is_current or old.is_converted:
        return old
    return _described(old, info._replace(elements=None))


@lru_cache(maxsize=4096)
def _described(old: ge.Descriptor, info: TensorInfo) -> ge.Descriptor:
    shape = UNRANKED if info.shape is None else info.shape
    new = old.changed(dtype=info.dtype, shape=shape)
    if info.format != old.origin_format.name:
        format = ge.Format(info.format)
        new = new.changed(format=format).with_origin(format=format)
    if info.dtype is not old.dtype:
        new = new.without("origin_data_type")
    new = new.with_origin(shape=shape)
    return ge.Descriptor.of(new.type, new.port_details)
