"""An ONNX graph that is being built. Each new op is made to fit the opset."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from typing import Any, TypeAlias

import numpy as np
import onnx

from xdsl_ge.analysis.shapes.infos import elements_of, info_of
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError
from xdsl_ge.dialects.ge import DataType
from xdsl_ge.dialects.ge.arrays import Array, to_weights
from xdsl_ge.dialects.ge.tensor_info import Dims
from xdsl_ge.formats.onnx.nodes import attribute_value, schema_of, type_variables
from xdsl_ge.formats.onnx.reading import Unsupported, element_type, type_code
from xdsl_ge.formats.onnx.values import as_array, known_array

_UNDEFINED, _NEWEST = DataType.UNDEFINED, onnx.defs.onnx_opset_version()

# The schemas do not say from which opset an attribute may have these values.
_SINCE = {
    "Pad": {"wrap": 19},
    "Resize": {"half_pixel_symmetric": 19},
    "ScatterElements": {"max": 18, "min": 18, "mean": 29},
    "ScatterND": {"max": 18, "min": 18, "mean": 29},
}
_INDEX_TYPES = {onnx.TensorProto.INT32, onnx.TensorProto.INT64}
_FORMER_NAMES = {"constant_value": "value", "K": "k"}

_FOLDS = {"Gather": "take", "Min": "minimum", "Mul": "multiply"}
"""numpy's functions for the ops that `fold` takes, where they have other names."""


@dataclass(eq=False)
class Tensor:
    info: ge.TensorInfo
    name: str = ""
    """The name that it would like. One is settled when the model is complete."""
    op: Op | None = None
    weights: ge.Weights | None = None
    problem: GeError | None = None
    """Why it cannot be written, which matters only if something needs it."""
    doc_string: str = ""

    @property
    def dtype(self) -> DataType:
        return self.info.dtype

    @property
    def rank(self) -> int:
        return self.info.rank

    @property
    def ints(self) -> Dims:
        return self.info.ints

    @property
    def constant(self) -> Array | None:
        return self.weights.to_numpy() if self.weights else known_array(self.info)


Operand: TypeAlias = Tensor | Array | float | Sequence[float]
"""Python's numbers take the type of the inputs that they must match."""


@dataclass(eq=False)
class Op:
    type: str
    inputs: list[Tensor | None]
    attributes: dict[str, Any]
    outputs: list[Tensor | None] = field(default_factory=lambda: [])
    domain: str | None = None
    """That of an op which is carried through, and None for ONNX's own."""
    name: str = ""
    is_helper: bool = True
    """Whether it only helps to spell a node, and does not stand for that."""


@cache
def _allowed(op_type: str, opset: int, variable: str) -> frozenset[int]:
    """The codes of the element types that a port takes."""
    constraints = schema_of(op_type, opset).type_constraints
    listed = {each.type_param_str: each.allowed_type_strs for each in constraints}
    names = listed.get(variable, [variable])
    codes = onnx.TensorProto.DataType.items()
    return frozenset(code for name, code in codes if f"tensor({name.lower()})" in names)


def constant(value: Operand, dtype: DataType | None = None, name: str = "") -> Tensor:
    if isinstance(value, Tensor):
        return value
    array = as_array(value, None if dtype is _UNDEFINED else dtype)
    return from_weights(to_weights(array), name)


def from_weights(weights: ge.Weights, name: str = "") -> Tensor:
    info = info_of(weights.desc)._replace(elements=elements_of(weights))
    return Tensor(info, name, weights=weights)


@dataclass(eq=False)
class Body:
    """`body("Add", x, 1)` adds an op, in the form that the newest opset gives it."""

    opset: int
    name: str
    inputs: list[Tensor] = field(default_factory=list[Tensor])
    ops: list[Op] = field(default_factory=list[Op])
    outputs: list[Tensor] = field(default_factory=list[Tensor])
    kept: list[Op] = field(default_factory=list[Op])
    """The ops that stay although nothing reads them."""

    def __call__(self, op_type: str, *inputs: Operand | None, **given: Any) -> Tensor:
        return self.add(op_type, inputs, given, 1)[0]

    def fold(self, op_type: str, *inputs: Operand, **attributes: Any) -> Tensor:
        """The same, but a constant if its inputs are."""
        tensors = list(map(constant, inputs))
        arrays: list[Any] = [x.constant for x in tensors]
        if any(array is None for array in arrays):
            return self(op_type, *inputs, **attributes)
        if op_type == "Concat":
            array = np.concatenate(arrays, **attributes)
        elif op_type == "Squeeze":
            array = arrays[0].squeeze(tuple(arrays[1]))
        else:
            function = getattr(np, _FOLDS.get(op_type, op_type.lower()))
            array = function(*arrays, *attributes.values())
        return constant(np.asarray(array), name=tensors[0].name)

    def cast(self, x: Tensor, dtype: DataType) -> Tensor:
        if x.dtype is dtype or _UNDEFINED in (x.dtype, dtype):
            return x
        if (array := x.constant) is not None:
            return constant(array, dtype, x.name)
        y = self("Cast", x, to=type_code(dtype))
        y.info = y.info._replace(shape=x.info.shape)
        return y

    def widened(self, x: Tensor) -> Tensor:
        is_narrow = x.dtype in (DataType.FLOAT16, DataType.BF16)
        return self.cast(x, DataType.FLOAT) if is_narrow else x

    def append(self, op: Op, infos: Sequence[ge.TensorInfo]) -> list[Tensor]:
        outputs = [Tensor(info, op=op) for info in infos]
        op.outputs = [*outputs]
        self.ops.append(op)
        return outputs

    def add(
        self, op_type: str, operands: Sequence[Any], given: dict[str, Any], count: int
    ) -> list[Tensor]:
        """An op with `count` outputs. An attribute of None is left out."""
        if (schema := schema_of(op_type, self.opset)).deprecated:
            raise Unsupported(f"{op_type} is deprecated in opset {self.opset}")
        attributes = {k: v for k, v in given.items() if v is not None}
        self._fit(schema, operands := list(operands), attributes)
        for port, x in zip(schema.inputs, operands, strict=False):
            if x is None and port.option != schema.FormalParameterOption.Optional:
                raise Unsupported(f"{op_type} needs {port.name} in opset {self.opset}")
        pairs = list(zip(type_variables(schema), operands, strict=False))
        bound = {v: x.dtype for v, x in pairs[::-1] if isinstance(x, Tensor)}
        inputs = [None if x is None else constant(x, bound.get(v)) for v, x in pairs]
        # The vendor's quantized models break ONNX's rules after their own ops.
        is_checked = not any(x and _is_opaque(x) for x in inputs)
        for port, (variable, _) in enumerate(pairs):
            if (x := inputs[port]) and is_checked:
                inputs[port] = x = self._typed(op_type, variable, x)
                bound[variable] = x.dtype
        if "to" in attributes:
            bound["T2"] = element_type(attributes["to"])
            self._typed(op_type, "T2", Tensor(ge.TensorInfo(bound["T2"])))
        elif not is_checked:
            bound.clear()
        infos: list[ge.TensorInfo] = []
        for variable in islice(type_variables(schema, "outputs"), count):
            first, *others = _allowed(op_type, self.opset, variable)
            dtype = bound.get(variable, _UNDEFINED) if others else element_type(first)
            infos.append(ge.TensorInfo(dtype))
        return self.append(Op(op_type, inputs, attributes), infos)

    def _typed(self, op_type: str, variable: str, x: Tensor) -> Tensor:
        allowed = _allowed(op_type, self.opset, variable)
        if type_code(x.dtype) in allowed:
            return x
        if x.dtype.is_integer and allowed <= _INDEX_TYPES:
            return self.cast(x, element_type(max(allowed)))
        raise Unsupported(f"{op_type} takes no {x.dtype} in opset {self.opset}")

    def _fit(self, schema: Any, inputs: list[Any], attributes: dict[str, Any]) -> None:
        """Over the opsets, attributes became inputs, and new ones were added."""
        newest: Any = schema_of(schema.name, _NEWEST)
        declared, since = schema.attributes, _SINCE.get(schema.name, {})
        lacks = f"in opset {self.opset}, {schema.name} has no"
        while inputs and (len(inputs) > schema.max_input or inputs[-1] is None):
            if (x := inputs.pop()) is not None:
                name: str = newest.inputs[len(inputs)].name
                name, array = _FORMER_NAMES.get(name, name), constant(x).constant
                if name not in declared or array is None:
                    raise Unsupported(f"{lacks} input {name}")
                is_list = declared[name].type.name.endswith("S")
                attributes[name] = array.ravel().tolist() if is_list else array.item()
        for key, value in list(attributes.items()):
            if isinstance(value, str) and since.get(value, 0) > self.opset:
                raise Unsupported(f"{lacks} {key} {value}")
            if key in declared:
                continue
            del attributes[key]
            ports = [_FORMER_NAMES.get(p.name, p.name) for p in schema.inputs]
            if key in ports:
                inputs += [None] * (ports.index(key) + 1 - len(inputs))
                inputs[ports.index(key)] = value
            elif not _is_default(newest.attributes.get(key), value):
                raise Unsupported(f"{lacks} attribute {key}")


def _is_default(declared: Any, value: object) -> bool:
    default = declared and declared.default_value
    return bool(default and default.name) and value == attribute_value(default, "")


def _is_opaque(x: Tensor) -> bool:
    return x.dtype is _UNDEFINED or bool(x.op and x.op.domain is not None)
