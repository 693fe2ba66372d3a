"""
What the annotations of a kernel's parameters mean.

Positional parameters are the node's inputs, and keyword-only ones its attributes. The
annotation says how each is checked and read, so that kernels need not.
"""

from collections.abc import Callable
from typing import Annotated, Any, TypeAlias

from xdsl_ge.dialects import ge
from xdsl_ge.interpreters.arrays import Array, ge_type
from xdsl_ge.interpreters.kernels.checks import KernelError, require, scalar
from xdsl_ge.interpreters.kernels.element_types import BOOL, INTEGERS, Types

Anything: TypeAlias = Annotated[Array, "of any type"]
Indices: TypeAlias = Annotated[Array, "of any integer type"]
Mask: TypeAlias = Annotated[Array, "of bool"]
Ints: TypeAlias = tuple[int, ...]
"""A list of integers, or one alone."""

_MAX_INTS = 2**20


def typed(x: Array, name: str, types: Types) -> Array:
    if (dtype := ge_type(x.dtype)) not in types:
        raise KernelError(f"{name} cannot be of type {dtype}")
    return x


def _ints(x: Array, name: str) -> Ints:
    require(x.ndim <= 1, f"{name} is no vector: {list(x.shape)}")
    require(x.size <= _MAX_INTS, f"{name} has {x.size} entries, which is too many")
    return tuple(typed(x, name, INTEGERS).reshape(-1).tolist())


INPUT_READERS: dict[object, Callable[[Array, str], Any]] = {
    Anything: lambda x, name: x,
    Indices: lambda x, name: typed(x, name, INTEGERS),
    Mask: lambda x, name: typed(x, name, BOOL),
    Ints: _ints,
    int: lambda x, name: int(scalar(typed(x, name, INTEGERS), name)),
}
"""Inputs that are annotated `Array` instead share one of the kernel's element types."""


def _int_list(value: Any) -> Ints | None:
    match value:
        case int():
            return (value,)
        case [*_] if all(type(item) is int for item in value):
            return tuple(value)
        case _:
            return None


def _data_type(value: Any) -> ge.DataType | None:
    if type(value) is int:
        return ge.DataType.from_code(value)
    return value if isinstance(value, ge.DataType) else None


ATTRIBUTE_READERS: dict[object, tuple[str, Callable[[Any], Any]]] = {
    bool: ("true or false", lambda v: bool(v) if v in (0, 1) else None),
    int: ("an integer", lambda v: v if type(v) is int else None),
    float: ("a number", lambda v: float(v) if type(v) in (int, float) else None),
    str: ("a string", lambda v: v if type(v) is str else None),
    Ints: ("a list of integers", _int_list),
    ge.DataType: ("an element type", _data_type),
}
"""What the attribute must be, and a reader that gives None for anything else."""
