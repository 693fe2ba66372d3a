"""The `@kernel` declaration, and how inputs and attributes reach a function."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from types import UnionType
from typing import Any, NamedTuple, TypeVar, Union, cast, get_args, get_origin

import numpy as np

from xdsl_ge.dialects import ge
from xdsl_ge.interpreters.arrays import Array, ge_type, written_by
from xdsl_ge.interpreters.kernels.checks import (
    KernelError,
    broadcast_shape,
    require,
    reserve,
)
from xdsl_ge.interpreters.kernels.element_types import Types
from xdsl_ge.interpreters.kernels.parameters import (
    ATTRIBUTE_READERS,
    INPUT_READERS,
    typed,
)

_Function = TypeVar("_Function", bound=Callable[..., Any])

_CHUNK = 2**16

# A node that came from TensorFlow may hold an attribute under its name there.
_TENSORFLOW_NAMES = {
    "adj_x1": "adj_x",
    "adj_x2": "adj_y",
    "axis": "squeeze_dims",
    "negative_slope": "alpha",
    "transpose_x1": "transpose_a",
    "transpose_x2": "transpose_b",
}


class _Parameter(NamedTuple):
    name: str
    kind: object
    """The annotation, without `list[...]` or `| None`."""
    is_list: bool
    default: Any

    @staticmethod
    def of(parameter: inspect.Parameter) -> _Parameter:
        kind = parameter.annotation
        origin = get_origin(kind)
        if origin in (list, Union, UnionType):
            kind = get_args(kind)[0]
        return _Parameter(parameter.name, kind, origin is list, parameter.default)


@dataclass(frozen=True)
class Kernel:
    function: Callable[..., Any]
    types: Types
    """The element types of the inputs that hold data, as against indices or sizes."""
    is_elementwise: bool
    has_axes: bool
    """Whether it matters which axis is which, beyond broadcasting."""

    @cached_property
    def _parameters(self) -> tuple[list[_Parameter], list[_Parameter]]:
        """The inputs and the attributes."""
        function = self.function
        if isinstance(function, np.ufunc):
            names = ("x",) if function.nin == 1 else ("x1", "x2")
            return [_Parameter(name, Array, False, None) for name in names], []
        found = inspect.signature(function).parameters.values()
        return (
            [_Parameter.of(p) for p in found if p.kind is not p.KEYWORD_ONLY],
            [_Parameter.of(p) for p in found if p.kind is p.KEYWORD_ONLY],
        )

    def run(self, node: ge.Node, inputs: Sequence[Array | None]) -> list[Array]:
        """The inputs must fit the op's signature, and not end in an absent one."""
        arguments = self._read_inputs(inputs)
        attributes = {p.name: _read_attribute(node, p) for p in self._parameters[1]}
        if self.is_elementwise:
            return [map_elements(partial(self.function, **attributes), *arguments)]
        results = self.function(*arguments, **attributes)
        if isinstance(results, list | tuple):
            return [np.asarray(y) for y in cast(Sequence[Array], results)]
        return [np.asarray(results)]

    def _read_inputs(self, inputs: Sequence[Array | None]) -> list[Any]:
        parameters = self._parameters[0]
        data: list[Array] = []

        def read(parameter: _Parameter, x: Array | None) -> Any:
            if x is None:
                require(parameter.default is None, f"{parameter.name} is absent")
                return None
            if (reader := INPUT_READERS.get(parameter.kind)) is not None:
                return reader(x, parameter.name)
            if not data:
                data.append(typed(x, parameter.name, self.types))
            elif x.dtype != data[0].dtype:
                first, second = ge_type(data[0].dtype), ge_type(x.dtype)
                raise KernelError(f"the element types {first} and {second} differ")
            return x

        if not (lists := sum(parameter.is_list for parameter in parameters)):
            return list(map(read, parameters, inputs))
        # Lists share evenly what the other parameters leave.
        length, odd = divmod(len(inputs) - len(parameters) + lists, lists)
        require(length > 0 and not odd, f"it cannot take {len(inputs)} inputs")
        rest = iter(inputs)
        return [
            [read(p, next(rest)) for _ in range(length)]
            if p.is_list
            else read(p, next(rest))
            for p in parameters
        ]


def _read_attribute(node: ge.Node, parameter: _Parameter) -> Any:
    name, kind, _, value = parameter
    if kind is ge.Node:
        return node
    if name in node.attributes:
        expected, reader = ATTRIBUTE_READERS[kind]
        value = reader(node.get(name))
        require(value is not None, f"the attribute {name} must be {expected}")
    require(value is not inspect.Parameter.empty, f"the attribute {name} is missing")
    if (other := _TENSORFLOW_NAMES.get(name)) and node.get(other, value) != value:
        raise KernelError(f"the attributes {name} and {other} disagree")
    return value


def map_elements(function: Callable[..., Any], *inputs: Array) -> Array:
    """Broadcasts, and goes chunk by chunk so that temporaries stay small."""
    shape = broadcast_shape(*[x.shape for x in inputs])
    if 0 < math.prod(shape) <= _CHUNK:
        return np.asarray(function(*inputs))

    def write(result: Array) -> None:
        with np.nditer(
            [result, *inputs],
            ["external_loop", "buffered", "zerosize_ok"],
            [["writeonly"], *(["readonly"] for _ in inputs)],
            buffersize=_CHUNK,
        ) as chunks:
            for chunk, *parts in chunks:
                chunk[...] = function(*parts)

    dtype = function(*[np.empty(0, x.dtype) for x in inputs]).dtype
    reserve(shape, dtype)
    return written_by(write, shape, dtype)


KERNELS: dict[type[ge.Node], Kernel] = {}


def kernel(
    op: type[ge.Node], types: Types, *, has_axes: bool = True
) -> Callable[[_Function], _Function]:
    """
    Declares a function as the kernel of an op, for data of these element types. It
    gives an array, or a sequence of them. See `parameters` for what it is given; a
    keyword-only `node: ge.Node` is the node itself.
    """
    return partial(_declare, op, types, False, has_axes)


def elementwise(op: type[ge.Node], types: Types) -> Callable[[_Function], _Function]:
    """As `kernel`, for a function or ufunc that may be applied to any part alone."""
    return partial(_declare, op, types, True, False)


def _declare(
    op: type[ge.Node],
    types: Types,
    is_elementwise: bool,
    has_axes: bool,
    function: _Function,
) -> _Function:
    KERNELS[op] = Kernel(function, types, is_elementwise, has_axes)
    return function
