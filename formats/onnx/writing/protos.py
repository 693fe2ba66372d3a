"""From finished bodies to ONNX's messages: names, attributes and weights."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import onnx

from xdsl_ge.analysis.walks import reached
from xdsl_ge.dialects import ge
from xdsl_ge.formats.ge.side_files import need_side_files
from xdsl_ge.formats.ge.wire import nested
from xdsl_ge.formats.onnx.nodes import schema_of, type_proto
from xdsl_ge.formats.onnx.reading import type_code
from xdsl_ge.formats.onnx.writing.body import Body, Op, Tensor
from xdsl_ge.formats.streams import SideFiles
from xdsl_ge.transforms.rewriting.names import Names

_SMALL_BYTES = 1024
"""These stay in the model, since shape inference reads no side file."""

_PAGE = 4096
"""Tensors in a side file start at a multiple of it, so that they can be mapped."""


def _tensor_proto(weights: ge.Weights, name: str = "") -> onnx.TensorProto:
    desc = weights.desc
    return onnx.TensorProto(name=name, dims=desc.shape, data_type=type_code(desc.dtype))


def node_proto(op: Op, name_of: Callable[[Tensor], str], opset: int) -> onnx.NodeProto:
    """It lacks its name, and the graphs among its attributes."""
    proto = onnx.NodeProto(op_type=op.type, domain=op.domain or None)
    proto.input.extend(name_of(x) if x else "" for x in op.inputs)
    proto.output.extend(name_of(y) if y else "" for y in op.outputs)
    is_own = op.attributes and op.domain is None
    declared: Any = schema_of(op.type, opset).attributes if is_own else {}
    for key, value in op.attributes.items():
        kind: Any = int(declared[key].type) if key in declared else None
        if isinstance(value, Body):
            continue
        if isinstance(weights := value, ge.Weights):
            value = _tensor_proto(weights)
            value.raw_data = weights.to_bytes()
        elif kind == onnx.AttributeProto.FLOAT:
            value = float(value)
        elif value == ():
            kind = kind or onnx.AttributeProto.INTS
        proto.attribute.append(onnx.helper.make_attribute(key, value, attr_type=kind))
    return proto


def _bodies(op: Op) -> dict[str, Body]:
    return {k: v for k, v in op.attributes.items() if isinstance(v, Body)}


def _needs(item: Body | Op | Tensor) -> Sequence[Body | Op | Tensor]:
    if isinstance(item, Body):
        return *item.inputs, *item.outputs, *item.kept
    if isinstance(item, Op):
        return *filter(None, item.inputs), *_bodies(item).values()
    return [item.op] if item.op else []


class Serializer:
    """Writes what the root's outputs need. Its inputs and outputs keep their names."""

    def __init__(self, root: Body, sides: SideFiles) -> None:
        self.live = reached([root], _needs)
        self.domains: set[str] = set()
        self._root, self._names = root, dict[Tensor, str]()
        self._taken, self._scope = Names(), ge.Graph("tensors")
        self._weights: list[tuple[onnx.TensorProto, ge.Weights]] = []
        self._sides = sides

    def pieces(self, model: onnx.ModelProto, notes: Mapping[str, Any]) -> list[bytes]:
        """The graph as a field of `model`. The weights are shared, and not copied."""
        root = self._root
        for tensor in (*root.inputs, *root.outputs):
            self._name(tensor)
        graph = self._graph(root)
        for value in (*graph.input, *graph.output):
            _name_dimensions(value.type.tensor_type, notes.get(f"dims:{value.name}"))
        if need_side_files([weights for _, weights in self._weights]):
            self._move_weights_out()
        pieces = [graph.SerializeToString()]
        for proto, weights in self._weights:
            fields = [proto.SerializeToString()]
            if not proto.external_data:
                fields += nested(proto.RAW_DATA_FIELD_NUMBER, weights.to_bytes())
            pieces += nested(graph.INITIALIZER_FIELD_NUMBER, *fields)
        return [*nested(model.GRAPH_FIELD_NUMBER, *pieces)]

    def _move_weights_out(self) -> None:
        large = [pair for pair in self._weights if pair[1].byte_count > _SMALL_BYTES]

        def chunks() -> Iterator[bytes]:
            for _, weights in large:
                yield from (weights.to_bytes(), bytes(-weights.byte_count % _PAGE))

        location, offset = self._sides.add("{}.data", chunks()), 0
        for proto, weights in large:
            length = weights.byte_count
            proto.data_location = proto.EXTERNAL
            entries = {"location": location, "offset": offset, "length": length}
            for key, value in entries.items():
                proto.external_data.add(key=key, value=str(value))
            offset += length + -length % _PAGE

    def _name(self, x: Tensor, hint: str = "") -> str:
        if x not in self._names:
            name = self._names[x] = self._taken.fresh(self._scope, x.name or hint)
            if x.weights is not None:
                self._weights.append((_tensor_proto(x.weights, name), x.weights))
        return self._names[x]

    def _graph(self, body: Body) -> onnx.GraphProto:
        graph = onnx.GraphProto(name=body.name)
        ops = [op for op in body.ops if op in self.live]
        taken, scope = Names(), ge.Graph("nodes")
        ranked = sorted(ops, key=lambda op: op.is_helper)
        names = {op: op.name and taken.fresh(scope, op.name) for op in ranked}
        graph.input.extend(map(self._described, body.inputs))
        for op in ops:
            self.domains.add(op.domain or "")
            hint = f"{op.name or op.type}/value"
            proto = node_proto(op, lambda x, hint=hint: self._name(x, hint), body.opset)
            if op.name:
                proto.name = names[op]
            for key, inner in _bodies(op).items():
                kind = onnx.AttributeProto.GRAPH
                proto.attribute.add(name=key, type=kind, g=self._graph(inner))
            graph.node.append(proto)
            if op.domain is not None:
                inner = [y for y in op.outputs if y and y not in body.outputs]
                described = map(self._described, inner)
                graph.value_info.extend(v for v in described if v.HasField("type"))
        graph.output.extend(map(self._described, body.outputs))
        return graph

    def _described(self, x: Tensor) -> onnx.ValueInfoProto:
        value = onnx.ValueInfoProto(name=self._name(x, "value"))
        if x.doc_string:
            value.doc_string = x.doc_string
        if x.dtype is not ge.DataType.UNDEFINED:
            value.type.CopyFrom(type_proto(x.info))
        return value


def _name_dimensions(tensor: Any, names: Sequence[str] | None) -> None:
    """ONNX's checker demands a rank. Where inference has none, the source's holds."""
    if names is not None and not tensor.HasField("shape"):
        tensor.shape.SetInParent()
        tensor.shape.dim.extend(onnx.TensorShapeProto.Dimension() for _ in names)
    if names and len(names) == len(tensor.shape.dim):
        for dim, name in zip(tensor.shape.dim, names, strict=True):
            if name and not dim.HasField("dim_value"):
                dim.dim_param = name
