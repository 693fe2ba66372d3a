"""The builder of `ge.es`, with which a pass makes its patterns and replacements."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partialmethod
from typing import Any, Self

import numpy as np
from xdsl.ir import SSAValue

from xdsl_ge.analysis.subgraphs import arguments_of
from xdsl_ge.dialects import ge
from xdsl_ge.tools.cann.context import expect, require
from xdsl_ge.tools.cann.graph import Graph, Node, output_port
from xdsl_ge.tools.cann.tensors import DataType, Format, TensorDesc
from xdsl_ge.transforms.rewriting.names import Names


@dataclass(frozen=True)
class TensorHolder:
    ir: SSAValue
    builder: GraphBuilder

    @property
    def name(self) -> str:
        return ge.producer(self.ir).node_name

    def get_owner_builder(self) -> GraphBuilder:
        return self.builder

    def _get_node_snapshot(self) -> Node:
        return Node(ge.producer(self.ir))

    def _set(self, setters: str, value: object) -> Self:
        node, port = output_port(self.ir)
        desc = node.get_output_desc(port)
        for setter in setters.split():
            getattr(desc, setter)(value)
        node.update_output_desc(port, desc)
        return self

    set_data_type = partialmethod(_set, "set_data_type")
    set_format = partialmethod(_set, "set_format set_origin_format")
    set_shape = partialmethod(_set, "set_shape set_origin_shape")

    def _apply(self, op_type: str, other: object, swap: bool = False) -> TensorHolder:
        node = self.builder.add_node(op_type, [other, self] if swap else [self, other])
        return TensorHolder(node.results[0], self.builder)

    # CANN puts a number second wherever the order does not change the result.
    add = __add__ = __radd__ = partialmethod(_apply, "Add")
    mul = __mul__ = __rmul__ = partialmethod(_apply, "Mul")
    sub = __sub__ = partialmethod(_apply, "Sub")
    div = __truediv__ = partialmethod(_apply, "Div")
    __rsub__ = partialmethod(_apply, "Sub", swap=True)
    __rtruediv__ = partialmethod(_apply, "Div", swap=True)


class GraphBuilder:
    def __init__(self, name: str | None = None) -> None:
        self.name = expect(name or "graph", str)
        self.ir, self._names = ge.Graph(self.name), Names()
        self._outputs: dict[int, TensorHolder] = {}
        self._is_spent = False

    def add_node(
        self,
        op_type: str,
        inputs: Sequence[object] = (),
        outputs: int = 1,
        name: str | None = None,
        subgraphs: Sequence[ge.Graph] = (),
    ) -> ge.Node:
        """Its outputs get GE's default descriptor."""
        require(not self._is_spent, "the builder has built its graph; make a new one")
        values = [None if x is None else self._value_of(x) for x in inputs]
        names, descs = self._names, [TensorDesc().ir] * outputs
        name = names.fresh(self.ir, name) if name else names.numbered(self.ir, op_type)
        node = ge.build_node(op_type, name, values, descs, subgraphs=subgraphs)
        self.ir.block.add_op(node)
        return node

    def _value_of(self, given: Any) -> SSAValue:
        if isinstance(given, TensorHolder):
            if given.builder is not self:
                raise ValueError(f"the tensor {given.name} is another builder's")
            return given.ir
        is_float = np.asarray(given).dtype.kind == "f"
        return self._constant(np.float32 if is_float else np.int64, given).ir

    def _constant(
        self, dtype: Any, value: Any, shape: Sequence[int] | None = None
    ) -> TensorHolder:
        kinds = "biuf" if dtype is np.float32 or np.size(value) == 0 else "biu"
        if np.asarray(value).dtype.kind not in kinds:
            raise TypeError(f"expected a tensor or {dtype.__name__}s, not {value!r}")
        array = np.array(value, dtype)
        array = array if shape is None else array.reshape(shape)
        node = self.add_node("Const")
        Node(node).set_attr("value", ge.Weights.from_numpy(array))
        return TensorHolder(node.results[0], self)

    create_const_float = create_scalar_float = partialmethod(_constant, np.float32)
    create_const_int32 = create_scalar_int32 = partialmethod(_constant, np.int32)
    create_const_int64 = create_scalar_int64 = partialmethod(_constant, np.int64)
    create_const_uint32 = create_scalar_uint32 = partialmethod(_constant, np.uint32)
    create_const_uint64 = create_scalar_uint64 = partialmethod(_constant, np.uint64)
    create_vector_int64 = create_const_int64

    def create_input(
        self,
        index: int,
        *,
        name: str | None = None,
        data_type: int = DataType.DT_FLOAT,
        format: int = Format.FORMAT_ND,
        shape: Sequence[int] | None = None,
    ) -> TensorHolder:
        desc = TensorDesc(shape, format, data_type).set_origin_format(format)
        node = self.add_node("Data", name=name or f"input_{expect(index, int)}")
        node.set("index", index)
        node.set_output_desc(0, desc.ir)
        return TensorHolder(node.results[0], self)

    def create_inputs(self, num: int, start_index: int = 0) -> list[TensorHolder]:
        return [self.create_input(start_index + i) for i in range(num)]

    def set_graph_output(self, tensor: TensorHolder, output_index: int) -> None:
        self._outputs[expect(output_index, int)] = expect(tensor, TensorHolder)

    def build_and_reset(self, outputs: Sequence[TensorHolder] | None = None) -> Graph:
        for index, tensor in enumerate(outputs or ()):
            self.set_graph_output(tensor, index)
        inputs = [data.index for data in arguments_of(self.ir)]
        for side, numbers in ("in", sorted(inputs)), ("out", sorted(self._outputs)):
            problem = f"the {side}puts must be numbered from 0, but are {numbers}"
            require(numbers == [*range(len(numbers))], problem)
        self.add_node("NetOutput", [y for _, y in sorted(self._outputs.items())], 0)
        self._is_spent = True
        return Graph(self.ir)

    def _on_node(self, tensor: TensorHolder, attr_name: str, value: object) -> None:
        Node(ge.producer(self._value_of(tensor))).set_attr(attr_name, value)

    def _on_port(self, tensor: TensorHolder, attr_name: str, value: object) -> None:
        node, port = output_port(self._value_of(tensor))
        node.set_output_attr(attr_name, port, value)

    def _on_graph(self, attr_name: str, value: object) -> None:
        Graph(self.ir).set_attr(attr_name, value)

    set_node_attr_int64 = set_node_attr_string = set_node_attr_bool = _on_node
    set_tensor_attr_int64 = set_tensor_attr_string = set_tensor_attr_bool = _on_port
    set_graph_attr_int64 = set_graph_attr_string = set_graph_attr_bool = _on_graph

    def add_control_dependency(
        self, dst_tensor: TensorHolder, src_tensors: Sequence[TensorHolder]
    ) -> None:
        node = ge.producer(self._value_of(dst_tensor))
        for tensor in src_tensors:
            node.wait_for(ge.producer(self._value_of(tensor)))


def ends_of(graph: ge.Graph) -> tuple[list[SSAValue], list[SSAValue]]:
    """The inputs and the outputs of a graph that a builder has built, in order."""
    inputs = sorted(arguments_of(graph), key=lambda data: data.index)
    outputs = graph.net_output.data_operands if graph.net_output else ()
    return [data.results[0] for data in inputs], list(outputs)
