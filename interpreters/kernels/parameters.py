"""
What the annotations of a kernel's positional parameters mean.

Inputs that are annotated `Array` share one of the kernel's element types. The others
are checked and converted as their annotation says, so that kernels need not. A variadic
input is a list, an absent one is None, and an optional one that the kernel has no
parameter for is refused.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Annotated, Any, NamedTuple, TypeAlias

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.arrays import Array, ge_type
from xdsl_ge.dialects.ge.signature import PortDef
from xdsl_ge.dialects.ge.tensor_info import MAX_KNOWN_ELEMENTS, show
from xdsl_ge.interpreters.kernels.checks import scalar
from xdsl_ge.interpreters.kernels.element_types import BOOL, INTEGERS, Types

Anything: TypeAlias = Annotated[Array, "of any type"]
Indices: TypeAlias = Annotated[Array, "of any integer type"]
Mask: TypeAlias = Annotated[Array, "of bool"]
Ints: TypeAlias = tuple[int, ...]
"""A list of integers, or one alone."""

_MAX_INTS = 2**20


def typed(x: Array, name: str, types: Types) -> Array:
    if (dtype := ge_type(x.dtype)) not in types:
        raise ge.OpError(f"{name} cannot be of type {dtype}")
    return x


def _ints(x: Array, name: str) -> Ints:
    if x.ndim > 1:
        raise ge.OpError(f"{name} is no vector: {show(x.shape)}")
    if x.size > _MAX_INTS:
        raise ge.OpError(f"{name} has {x.size} entries, which is too many")
    return tuple(typed(x, name, INTEGERS).reshape(-1).tolist())


_READERS: dict[object, Callable[[Array, str], Any]] = {
    Anything: lambda x, name: x,
    Indices: lambda x, name: typed(x, name, INTEGERS),
    Mask: lambda x, name: typed(x, name, BOOL),
    Ints: _ints,
    int: lambda x, name: int(scalar(typed(x, name, INTEGERS), name)),
}


class InputParameter(NamedTuple):
    port: PortDef
    reader: Callable[[Array, str], Any] | None
    """None for an input that holds data."""

    @staticmethod
    def of(port: PortDef, annotation: object) -> InputParameter:
        return InputParameter(port, _READERS.get(annotation))

    @property
    def gives_numbers(self) -> bool:
        return self.reader in (_ints, _READERS[int])

    def followed(self, follows_data: bool) -> int:
        """The most elements of which a shape rule is told the values."""
        if self.reader is None and not follows_data:
            return -1
        return _MAX_INTS if self.gives_numbers else MAX_KNOWN_ELEMENTS

    def info(self, x: Array, format: str, follows_data: bool) -> ge.TensorInfo:
        """The input as a shape rule sees it."""
        is_followed = x.size <= self.followed(follows_data) and x.dtype.kind != "c"
        elements = tuple(x.ravel().tolist()) if is_followed else None
        return ge.TensorInfo(ge_type(x.dtype), x.shape, format, elements)


def read_inputs(
    node: ge.Node,
    parameters: Sequence[InputParameter],
    types: Types,
    groups: Sequence[Any],
) -> list[Any]:
    """The positional arguments, from the arrays of each declared input."""
    data: list[Array] = []

    def read(parameter: InputParameter, x: Array | None) -> Any:
        port, reader = parameter
        if x is None:
            if not port.is_optional:
                raise ge.OpError(f"{port.name} is absent")
        elif reader is not None:
            return reader(x, port.name)
        elif not data:
            data.append(typed(x, port.name, types))
        elif x.dtype != data[0].dtype:
            first, second = ge_type(data[0].dtype), ge_type(x.dtype)
            raise ge.OpError(f"the element types {first} and {second} differ")
        return x

    for i in range(len(parameters), len(groups)):
        if groups[i] is not None:
            name = node.signature.inputs.names[i]
            raise ge.Unimplemented(f"the input {name} is not implemented")
    return [
        [read(p, x) for x in group or [None]] if p.port.is_variadic else read(p, group)
        for p, group in zip(parameters, groups, strict=False)
    ]
