"""
What the reader notes for the writer, where GE's nodes alone do not tell it.

    _onnx_op = #ge.func<"Gemm" {alpha = 0.5, _0 = [0, 0], _1 = [0, 1]}>

`_0` is the op's input 0, as the input ports that lead there from the node that holds
the record. So it outlives a change of names, or of what comes before the op. A constant
that no node reads is given by its value.
"""

from collections.abc import Mapping
from typing import Any, cast

import numpy as np
import onnx
from xdsl.dialects.builtin import DictionaryAttr
from xdsl.ir import Attribute, Operation, SSAValue

from xdsl_ge.analysis.interface import model_results
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.arrays import Array, numpy_type, to_weights
from xdsl_ge.dialects.ge.attribute_kinds import LIST_STRING
from xdsl_ge.dialects.ge.attributes import NamedAttrs, to_attributes
from xdsl_ge.dialects.ge.descriptor import UNRANKED
from xdsl_ge.dialects.ge.marks import ONNX_MODEL, ONNX_OP, ORIGINAL_TYPES
from xdsl_ge.dialects.ge.origins import QUANTIZED_OPS
from xdsl_ge.formats.onnx.converter import SAME_OPS
from xdsl_ge.formats.onnx.graph import GrowingGraph
from xdsl_ge.formats.onnx.nodes import opsets_of
from xdsl_ge.formats.onnx.values import Values

SPECIALIZED_NOTE = "Its fixed sizes are built into the model."
"""An input's `doc_string`, which stands for `_specialized_shape` in an ONNX file."""

MODEL_FIELDS = "producer_name producer_version domain model_version doc_string".split()

# Read as one node, these are written as the same op without a record.
_EVIDENT = frozenset(
    """
    AveragePool BatchNormalization Cast Concat Conv ConvTranspose Div Flatten Gather
    GridSample Identity LayerNormalization MatMul MaxPool Mod Pad Pow ReduceMax
    ReduceMean ReduceMin ReduceProd ReduceSum Reshape Shape Slice Softmax Squeeze
    Transpose Unsqueeze
    """.split()
)


def as_record(name: str, entries: Mapping[str, Any]) -> Attribute:
    return NamedAttrs((name, DictionaryAttr(to_attributes(with_weights(entries)))))


def with_weights(entries: Mapping[str, Any]) -> dict[str, Any]:
    return {
        key: to_weights(cast(Array, value)) if isinstance(value, np.ndarray) else value
        for key, value in entries.items()
    }


def read_record(attribute: Attribute | None) -> tuple[str, dict[str, Any]]:
    """Its name and entries, which are empty if there is no record."""
    if not isinstance(attribute, NamedAttrs):
        return "", {}
    name, entries = attribute.data
    return name, {key: ge.to_python(value) for key, value in entries.data.items()}


def record_op(
    graph: GrowingGraph,
    proto: onnx.NodeProto,
    attributes: Mapping[str, Any],
    inputs: Values,
    results: Values,
    last: Operation | None,
) -> None:
    """Notes the op that the nodes after `last` stand for."""
    steps = {n for n in graph.added_after(last) if not isinstance(n, ge.Const)}
    wanted = [port for port, name in enumerate(proto.output) if name]
    first = results[wanted[0]] if wanted else None
    if not (first and first.is_placed) or (end := ge.producer(first.ssa)) not in steps:
        return
    is_evident = proto.op_type in _EVIDENT or proto.op_type in SAME_OPS
    if is_evident and len(steps) == len(wanted) == 1:
        return
    if proto.op_type in QUANTIZED_OPS:
        for step in steps:
            step.set(ORIGINAL_TYPES, (proto.op_type,))
    paths, entries = _paths(end, steps), dict(attributes)
    for port, x in enumerate(inputs):
        if x and x.is_placed and x.ssa in paths:
            entries[f"_{port}"] = paths[x.ssa]
        elif x and x.constant is not None:
            entries[f"_{port}"] = x.constant
        elif x and proto.op_type == "CastLike":
            entries[f"_{port}"] = np.zeros((), numpy_type(x.dtype))
    if list(map(bool, proto.output)) != [True]:
        entries["_outputs"] = list(map(bool, proto.output))
    end.attributes[ONNX_OP] = as_record(proto.op_type, entries)


def _paths(end: ge.Node, steps: set[ge.Node]) -> dict[SSAValue, tuple[int, ...]]:
    """Paths through a Shape come last, since that is the first thing to be folded."""
    paths: dict[SSAValue, tuple[int, ...]] = {}
    pending: list[tuple[ge.Node, tuple[int, ...]]] = [(end, ())]
    while pending:
        node, path = pending.pop()
        for port, value in node.connected_inputs():
            if value not in paths and (source := ge.producer(value)) in steps:
                place = 0 if source.acts_as(ge.ShapeQuery) else len(pending)
                pending.insert(place, (source, (*path, port)))
            paths.setdefault(value, (*path, port))
    return paths


def tensor_names(root: ge.Graph) -> dict[str, str]:
    """By `NODE:PORT`, the source's tensors that are not called as their nodes."""
    listed = read_record(root.attributes.get(ONNX_MODEL))[1].get("tensors")
    texts = LIST_STRING.read(listed) or ()
    return dict(zip(texts[::2], texts[1::2], strict=False))


def record_model(
    graph: ge.Graph, proto: onnx.ModelProto, tensors: Mapping[str, str]
) -> None:
    """The prefix of a key tells what it is about, and the rest is the model's name."""
    entries: dict[str, Any] = {f"opset:{k}": v for k, v in opsets_of(proto).items()}
    entries |= {key: value for key in MODEL_FIELDS if (value := getattr(proto, key))}
    entries |= {f"meta:{each.key}": each.value for each in proto.metadata_props}
    renamed = [(key, x) for key, x in tensors.items() if x and key != f"{x}:0"]
    if renamed:
        entries["tensors"] = [text for pair in renamed for text in pair]
    unranked = {y.name for y in model_results(graph) if y.desc.shape == UNRANKED}
    for value in (*proto.graph.input, *proto.graph.output):
        tensor = value.type.tensor_type
        names = [dim.dim_param for dim in tensor.shape.dim]
        if any(names) or (value.name in unranked and tensor.HasField("shape")):
            entries[f"dims:{value.name}"] = names
    graph.attributes[ONNX_MODEL] = as_record("", entries)
