"""The values that converters compute with, and the GE graph that grows as they do."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias, cast

import numpy as np
from xdsl.ir import Operation, SSAValue

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.signature import PortRole, Signature
from xdsl_ge.dialects.ge.signature_table import registered_signature
from xdsl_ge.dialects.ge.tensor_info import MAX_KNOWN_ELEMENTS, Dims
from xdsl_ge.interpreters.arrays import Array, ge_type, numpy_type, to_weights
from xdsl_ge.transforms.edits import Names


class Value:
    """
    A tensor of the graph that is being built. `+ - * /` add nodes. What is asked and
    not known raises `NotKnown`, which refuses the ONNX node.
    """

    __array_ufunc__ = None  # Makes numpy leave `array * value` to us.

    def __init__(
        self,
        graph: GrowingGraph,
        info: ge.TensorInfo,
        ssa: SSAValue | None = None,
        array: Array | None = None,
        name: str | None = None,
    ) -> None:
        self.graph, self.info, self.array = graph, info, array
        self.name = name
        """The name for a constant's node."""
        self._ssa = ssa

    @property
    def ssa(self) -> SSAValue:
        """A constant gets its node at its first use, since many become attributes."""
        if self._ssa is None:
            self._ssa = self.graph.place_constant(self)
        return self._ssa

    @property
    def is_placed(self) -> bool:
        return self._ssa is not None

    @property
    def dtype(self) -> ge.DataType:
        return self.info.dtype

    @property
    def is_float(self) -> bool:
        return "float" in (self.dtype.numpy_name or "")

    @property
    def shape(self) -> Dims | None:
        """None for an unknown rank. A dynamic dimension is -1."""
        return self.info.shape

    @property
    def dims(self) -> Dims:
        return self.info.dims

    @property
    def rank(self) -> int:
        return self.info.rank

    @property
    def constant(self) -> Array | None:
        """The elements, if all are known before the graph runs."""
        if self.array is not None or not self.info.is_constant or self.shape is None:
            return self.array
        if -1 in self.shape:
            return None
        elements = np.array(self.info.elements or (), numpy_type(self.dtype))
        return elements.reshape(self.shape)

    @property
    def ints(self) -> tuple[int, ...]:
        """The elements of an input that has to be constant."""
        if (constant := self.constant) is None:
            raise ge.NotKnown("an input that has to be a constant is not")
        return tuple(map(int, constant.flat))

    def cast(self, dtype: ge.DataType) -> Value:
        """The value itself if it has that type."""
        if dtype is self.dtype:
            return self
        return self.graph.add("Cast", [self], {"dst_type": dtype})[0]

    def _apply(self, op_type: str, *operands: Operand) -> Value:
        return self.graph.add(op_type, operands, {})[0]

    def __add__(self, other: Operand) -> Value:
        return self._apply("Add", self, other)

    def __radd__(self, other: Operand) -> Value:
        return self._apply("Add", other, self)

    def __sub__(self, other: Operand) -> Value:
        return self._apply("Sub", self, other)

    def __rsub__(self, other: Operand) -> Value:
        return self._apply("Sub", other, self)

    def __mul__(self, other: Operand) -> Value:
        return self._apply("Mul", self, other)

    def __rmul__(self, other: Operand) -> Value:
        return self._apply("Mul", other, self)

    def __truediv__(self, other: Operand) -> Value:
        """As ONNX's Div, which truncates integers."""
        return self._apply("RealDiv" if self.is_float else "TruncateDiv", self, other)

    def __rtruediv__(self, other: Operand) -> Value:
        return self._apply("RealDiv" if self.is_float else "TruncateDiv", other, self)

    def __neg__(self) -> Value:
        return self._apply("Neg", self)


Operand: TypeAlias = (
    Value | Array | np.generic | float | Sequence[float] | Sequence[Sequence[int]]
)
"""
Python's numbers take the type of the op's other data inputs. On a port for sizes, axes
or masks they are int64, float32 or bool.
"""


def descriptor(info: ge.TensorInfo) -> ge.Descriptor:
    shape = (-2,) if info.shape is None else info.shape
    return ge.Descriptor.plain(info.dtype, shape, ge.Format(info.format))


def _signature(op_type: str) -> Signature:
    if (known := ge.NODE_CLASSES.get(op_type)) is not None:
        return known.declared_signature()
    if (registered := registered_signature(op_type)) is None:
        raise KeyError(f"GE has no op {op_type}")
    return registered


class GrowingGraph:
    """One GE graph. Each node is inferred as it is added."""

    def __init__(self, name: str, names: Names, *, is_subgraph: bool = False) -> None:
        self.graph, self.names, self.is_subgraph = ge.Graph(name), names, is_subgraph
        self.prefix = name
        """The name of the ONNX node that is being converted."""

    def constant(
        self, value: Operand, dtype: ge.DataType | None = None, name: str | None = None
    ) -> Value:
        if isinstance(value, Value):
            return value if dtype is None else value.cast(dtype)
        array = cast(Array, np.asarray(value))
        if dtype is not None:
            with np.errstate(over="ignore"):
                array = array.astype(numpy_type(dtype), copy=False)
        elif array.dtype == float and not isinstance(value, np.ndarray | np.generic):
            array = array.astype(np.float32 if array.size else np.int64)
        is_followed = array.size <= MAX_KNOWN_ELEMENTS and array.dtype.kind in "biuf"
        elements = tuple(array.ravel().tolist()) if is_followed else None
        info = ge.TensorInfo(ge_type(array.dtype), array.shape, "ND", elements)
        return Value(self, info, array=array, name=name)

    def name_result(self, value: Value, name: str, last: Operation | None) -> None:
        """Gives the value's node an ONNX node's name, if it was added after `last`."""
        if not value.is_placed:
            value.name = value.name or name
            return
        node, added = ge.producer(value.ssa), self.graph.block.last_op
        while added is not None and added is not last and added is not node:
            added = added.prev_op
        if added is node and node is not last:
            node.node_name = self.names.fresh(self.graph, name)

    def place_constant(self, value: Value) -> SSAValue:
        weights = to_weights(cast(Array, value.array))
        name = self.names.fresh(self.graph, value.name or f"{self.prefix}/Const")
        node = ge.Const(name, [], [weights.desc], {"value": weights})
        self.graph.block.add_op(node)
        return node.results[0]

    def place(
        self,
        op_type: str,
        inputs: Sequence[Value | None],
        outputs: Sequence[ge.TensorInfo],
        attributes: Mapping[str, ge.Value] = {},
        *,
        name: str | None = None,
        subgraphs: Sequence[ge.Graph] = (),
    ) -> tuple[ge.Node, list[Value]]:
        """Adds a node whose outputs the caller knows."""
        node = ge.build_node(
            op_type,
            name or self.names.fresh(self.graph, f"{self.prefix}/{op_type}"),
            [value and value.ssa for value in inputs],
            [descriptor(info) for info in outputs],
            attributes,
            subgraphs=subgraphs,
        )
        self.graph.block.add_op(node)
        pairs = zip(outputs, node.results, strict=True)
        return node, [Value(self, info, ssa) for info, ssa in pairs]

    def add(
        self,
        op_type: str,
        operands: Sequence[Operand | None],
        attributes: Mapping[str, Any],
        output_count: int | None = None,
        input_formats: Sequence[str | None] = (),
    ) -> list[Value]:
        """Adds a node of a registered type, and gives its outputs."""
        signature = _signature(op_type)
        inputs = self._as_values(signature, operands)
        stored: dict[str, ge.Value] = {}
        for key, value in attributes.items():
            kind = signature.attributes[key].kind
            if (read := kind.read(value)) is None:
                raise TypeError(f"{op_type}.{key} must be {kind.description}")
            stored[key] = kind.store(read)
        count = output_count or len(signature.outputs.ports)
        infos = [value and value.info for value in inputs]
        for port, format in enumerate(input_formats):
            if format and (info := infos[port]) is not None:
                infos[port] = info._replace(format=format)
        node, _ = self.place(op_type, inputs, [ge.TensorInfo()] * count, stored)
        if input_formats:
            node.set_input_descs(
                {i: descriptor(info) for i, info in enumerate(infos) if info}
            )
        return self._infer(node, infos)

    def _infer(self, node: ge.Node, infos: list[Any]) -> list[Value]:
        groups = node.signature.inputs.group(infos)
        count = node.output_count
        dtypes = node.infer_dtype(*groups)
        try:
            shapes = node.infer_shape(*groups)
        except ge.NotKnown:
            shapes = None
        dtypes = dtypes if isinstance(dtypes, list) else [dtypes] * count
        shapes = shapes if isinstance(shapes, list) else [shapes] * count
        found = [ge.TensorInfo(d, s) for d, s in zip(dtypes, shapes, strict=True)]
        for result, info in zip(node.results, found, strict=True):
            result._type = replace(descriptor(info)).type
        return [Value(self, i, r) for i, r in zip(found, node.results, strict=True)]

    def _as_values(
        self, signature: Signature, operands: Sequence[Operand | None]
    ) -> list[Value | None]:
        ports = signature.inputs.expand(len(operands))
        is_data = [port.role is PortRole.DATA for port in ports]
        pairs = list(zip(operands, is_data, strict=True))
        dtype = next((x.dtype for x, data in pairs if data and type(x) is Value), None)

        def as_value(operand: Operand, is_data: bool) -> Value:
            has_type = isinstance(operand, Value | np.ndarray | np.generic)
            return self.constant(operand, dtype if is_data and not has_type else None)

        return [None if x is None else as_value(x, data) for x, data in pairs]
