"""
How an op's class declares its ports and attributes: by annotations, like a dataclass.

    class MatMul(Compute):
        x1: Input
        x2: Input
        bias: Input | None
        y: Output
        transpose_x1: bool = False

Each name becomes an accessor. `list[Input]` is variadic, and an attribute without a
default is required. A name that Python or `Node` has taken gets a trailing underscore.
"""

from __future__ import annotations

import inspect
from types import NoneType, UnionType
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    ClassVar,
    TypeAlias,
    Union,
    get_args,
    get_origin,
)

from xdsl.ir import OpResult, SSAValue

from xdsl_ge.dialects.ge import attribute_kinds as kinds
from xdsl_ge.dialects.ge.dtypes import DataType
from xdsl_ge.dialects.ge.signature import (
    AttributeDef,
    PortDef,
    PortList,
    PortRole,
    Signature,
)
from xdsl_ge.dialects.ge.weights import Weights

if TYPE_CHECKING:
    from xdsl_ge.dialects.ge.node import Node

Input: TypeAlias = Annotated[SSAValue, PortRole.DATA]
IndexInput: TypeAlias = Annotated[SSAValue, PortRole.INDEX]
OtherInput: TypeAlias = Annotated[SSAValue, PortRole.OTHER]
Output: TypeAlias = Annotated[OpResult, PortRole.OUTPUT]

Ints: TypeAlias = tuple[int, ...]
Floats: TypeAlias = tuple[float, ...]
Strings: TypeAlias = tuple[str, ...]
TypeAsInt: TypeAlias = Annotated[DataType, "stored as its number"]

_KINDS: dict[object, kinds.AttributeKind] = {
    bool: kinds.BOOL,
    int: kinds.INT,
    float: kinds.FLOAT,
    str: kinds.STRING,
    DataType: kinds.TYPE,
    TypeAsInt: kinds.TYPE_AS_INT,
    Weights: kinds.TENSOR,
    Ints: kinds.LIST_INT,
    Floats: kinds.LIST_FLOAT,
    Strings: kinds.LIST_STRING,
    tuple[bool, ...]: kinds.LIST_BOOL,
    tuple[DataType, ...]: kinds.LIST_TYPE,
    tuple[Ints, ...]: kinds.LIST_LIST_INT,
}

_REQUIRED = object()


class Accessor:
    """Reads a declared port or attribute of a node, and sets an attribute."""

    def __init__(self, name: str, default: object) -> None:
        self.name, self.default = name.removesuffix("_"), default
        self._has_suffix = name != self.name

    def is_output_twin(self, signature: Signature) -> bool:
        return self._has_suffix and self.name in signature.in_place

    def __get__(self, node: Node | None, cls: type[Node]) -> Any:
        if node is None:
            return self
        signature = cls.declared_signature()
        if self.name in signature.inputs.names and not self.is_output_twin(signature):
            ports, values = signature.inputs, node.inputs
        elif self.name in signature.outputs.names:
            ports, values = signature.outputs, node.outputs
        elif self.name in signature.attributes:
            return node.attribute(self.name)
        else:
            raise AttributeError(f"{cls.__name__} has no port {self.name}")
        return ports.group(values)[ports.names.index(self.name)]

    def __set__(self, node: Node, value: object) -> None:
        if self.name not in node.signature.attributes:
            raise AttributeError(f"{self.name} is a port: use set_input or a rewriter")
        node.set_attribute(self.name, value)


def add_accessors(cls: type) -> None:
    """Cheap enough for start-up: the annotations are read at the op's first use."""
    for name, annotation in inspect.get_annotations(cls).items():
        if not _is_class_variable(annotation):
            setattr(cls, name, Accessor(name, vars(cls).get(name, _REQUIRED)))


def _is_class_variable(annotation: object) -> bool:
    if isinstance(annotation, str):
        return "ClassVar" in annotation
    return get_origin(annotation) is ClassVar


def read_signature(cls: type, inherited: Signature) -> Signature:
    """
    A class that declares inputs, or outputs, replaces those of its base. Attributes
    add up. An output with an input's name is spelt with a trailing underscore.
    """
    inputs: list[PortDef] = []
    outputs: list[PortDef] = []
    attributes = dict(inherited.attributes)
    for key, annotation in inspect.get_annotations(cls, eval_str=True).items():
        if not isinstance(accessor := vars(cls).get(key), Accessor):
            continue
        origin, name = get_origin(annotation), accessor.name
        is_optional, is_variadic = origin in (Union, UnionType), origin is list
        if is_optional or is_variadic:
            annotation = next(a for a in get_args(annotation) if a is not NoneType)
        if annotation in (Input, IndexInput, OtherInput, Output):
            port = PortDef(name, is_optional, is_variadic, get_args(annotation)[1])
            (outputs if port.role is PortRole.OUTPUT else inputs).append(port)
        elif annotation in _KINDS and not is_variadic:
            kind, is_required = _KINDS[annotation], accessor.default is _REQUIRED
            default = None if is_required else kind.read(accessor.default)
            attributes[name] = AttributeDef(name, kind, is_required, default)
        else:
            raise TypeError(f"{cls.__name__}.{key} is no port and no attribute of GE's")
    return Signature(
        PortList(tuple(inputs)) if inputs else inherited.inputs,
        PortList(tuple(outputs)) if outputs else inherited.outputs,
        attributes,
    )
