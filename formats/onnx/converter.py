"""
How an ONNX op becomes GE nodes: by one function, which `converts` registers.

    @converts("Mod")
    def modulo(op: OnnxOp, a: Value, b: Value, *, fmod: int = 0) -> Value:
        return op.emit("Mod" if fmod else "FloorMod", a, b)

The positional parameters are the node's inputs, with None for an omitted one. The
keyword parameters are its attributes, and a node with any other attribute is refused.
An attribute with the name of a positional parameter arrives there as a constant, so one
function serves the opsets before and after an attribute became an input.

An op without a converter is replaced by its function body, if ONNX defines one.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from inspect import Parameter, signature
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import onnx

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import counted
from xdsl_ge.formats.onnx.nodes import attribute_value, domain_of, schema_of
from xdsl_ge.formats.onnx.reading import Unsupported
from xdsl_ge.formats.onnx.reading import element_type as element_type
from xdsl_ge.formats.onnx.values import Operand, Values
from xdsl_ge.formats.onnx.values import Value as Value

if TYPE_CHECKING:
    from xdsl_ge.formats.onnx.scope import Scope

Results: TypeAlias = Value | Values
"""The node's outputs in order. Those that nothing wants may be None or left off."""

Converter: TypeAlias = Callable[..., Results]
_C = TypeVar("_C", bound=Converter)

CONVERTERS: dict[str, Converter] = {}
"""By the op's type, or by `domain::type` for one that is not ONNX's own."""

SAME_OPS: dict[str, tuple[str, dict[str, str]]] = {}
"""GE's names for an op and its attributes, where nothing else differs."""


def converts(*op_types: str) -> Callable[[_C], _C]:
    def register(converter: _C) -> _C:
        for op_type in op_types:
            assert op_type not in CONVERTERS, f"{op_type} has two converters"
            CONVERTERS[op_type] = converter
        return converter

    return register


def converter_key(node: onnx.NodeProto) -> str:
    return f"{node.domain}::{node.op_type}" if domain_of(node.domain) else node.op_type


def same_op(op_type: str, ge_type: str = "", **names: str) -> None:
    """
    Registers an op that GE has too, for both reading and writing. `names` gives GE's
    name for each attribute, and one that a node leaves out has ONNX's default.
    """
    SAME_OPS[op_type] = ge_type or op_type, names

    @converts(op_type)
    def _(op: OnnxOp, *inputs: Value, **given: Any) -> Value:
        attributes = {names[key]: given.pop(key, op.default(key)) for key in names}
        refuse_attributes(given)
        return op.emit(ge_type or op_type, *inputs, **attributes)


def same_ops(*op_types: str, **renamed: str) -> None:
    """`same_op` for several that have no attributes."""
    for op_type in (*op_types, *renamed):
        same_op(op_type, renamed.get(op_type, ""))


def refuse_attributes(keys: Iterable[str]) -> None:
    """For those that are left over when a converter has read all that it knows."""
    for key in keys:
        raise Unsupported(f"the attribute {key} is not supported")


_signature = cache(signature)


@dataclass(frozen=True)
class OnnxOp:
    """The ONNX node that is being converted, and the way to add GE nodes for it."""

    scope: Scope
    proto: onnx.NodeProto
    opset: int

    @property
    def type(self) -> str:
        return self.proto.op_type

    @property
    def output_count(self) -> int:
        return len(self.proto.output)

    def wants(self, output: int) -> bool:
        """Whether the node has this optional output."""
        return output < self.output_count and bool(self.proto.output[output])

    def default(self, attribute: str) -> Any:
        declared: Any = schema_of(self.type, self.opset).attributes[attribute]
        return attribute_value(declared.default_value, "")

    def require(self, condition: object, problem: str) -> None:
        """Refuses the node unless the condition holds."""
        if not condition:
            raise Unsupported(problem)

    def const(self, value: Operand, dtype: ge.DataType | None = None) -> Value:
        return self.scope.graph.constant(value, dtype)

    def emit(self, op_type: str, /, *inputs: Operand | None, **given: Any) -> Value:
        """Adds a GE node, as `GrowingGraph.add` does, and gives its first output."""
        return self.emit_all(op_type, *inputs, **given)[0]

    def emit_all(self, op_type: str, /, *inputs: Any, **given: Any) -> list[Value]:
        return self.scope.graph.add(op_type, *inputs, **given)

    def concat(self, *parts: Operand, axis: int = 0) -> Value:
        return self.emit("ConcatD", *parts, concat_dim=axis, N=len(parts))

    def count_up_to(self, limit: Value) -> Value:
        return self.emit("Range", 0, limit, 1)

    def onnx(self, op_type: str, /, *inputs: Operand | None, **given: Any) -> Value:
        """The result of another ONNX op, as the newest opset defines it."""
        proto = onnx.NodeProto(op_type=op_type, output=["result"])
        other = OnnxOp(self.scope, proto, onnx.defs.onnx_opset_version())
        values = [None if x is None else self.const(x) for x in inputs]
        result = other.convert(values, given)[0]
        assert result is not None
        return result

    def expand(self, *inputs: Value | None) -> Values:
        """Converts the op's function body, for cases that its converter leaves out."""
        return self.scope.expand(self.proto, inputs)

    def check_inputs(self, inputs: Values) -> None:
        """For an op that has no schema, the converter's parameters stand in for one."""
        self.require(all(inputs), "an input is omitted")
        try:
            _signature(CONVERTERS[converter_key(self.proto)]).bind(self, *inputs)
        except TypeError:
            count = counted(len(inputs), "input")
            raise Unsupported(f"it cannot have {count}") from None

    def convert(self, inputs: Values, attributes: Mapping[str, Any]) -> Values:
        converter = CONVERTERS[converter_key(self.proto)]
        parameters, keywords = _signature(converter).parameters, dict(attributes)
        if not any(p.kind is p.VAR_KEYWORD for p in parameters.values()):
            refuse_attributes(key for key in attributes if key not in parameters)
        for key in attributes.keys() & parameters.keys():
            if parameters[key].kind is Parameter.POSITIONAL_OR_KEYWORD:
                keywords[key] = self.const(attributes[key])
        results = converter(self, *inputs, **keywords)
        return [results] if isinstance(results, Value) else results
