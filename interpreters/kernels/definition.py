"""
The `@kernel` declaration, and how a node's inputs and attributes reach the function.

    @kernel(ge.Cumsum, NUMBERS)
    def cumsum(x: Array, axis: int, *, exclusive: bool, reverse: bool) -> Array: ...

Positional parameters are the op's inputs, read as `parameters.py` describes. The
keyword-only ones name its declared attributes, or one of these:

    node            the node, as an instance of the op's class
    result_shape    the shape that the op's rule gives for output 0
    result_shapes   the same for each output
"""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.tensor_info import DYNAMIC, Dims, broadcast, require
from xdsl_ge.interpreters.arrays import Array, ge_type, numpy_type, written_by
from xdsl_ge.interpreters.kernels.checks import reserve
from xdsl_ge.interpreters.kernels.element_types import HALVES, Types, widened
from xdsl_ge.interpreters.kernels.float16 import converted
from xdsl_ge.interpreters.kernels.parameters import InputParameter, read_inputs

_Function = TypeVar("_Function", bound=Callable[..., Any])

SPECIAL_KEYWORDS = ("node", "result_shape", "result_shapes")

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


class Call(NamedTuple):
    """A node, as an instance of its op's class, with an array for each input port."""

    node: ge.Node
    inputs: Sequence[Array | None]
    input_descs: Sequence[ge.Descriptor]
    output_descs: Sequence[ge.Descriptor]


@dataclass(frozen=True)
class Kernel:
    op: type[ge.Node]
    function: Callable[..., Any]
    types: Types
    """The element types of the inputs that hold data, as against indices or sizes."""
    ignored: tuple[str, ...]
    widens: bool
    is_elementwise: bool = False

    @cached_property
    def inputs(self) -> list[InputParameter]:
        ports = self.op.declared_signature().inputs.ports
        if isinstance(self.function, np.ufunc):
            return [InputParameter(port, None) for port in ports]
        found = inspect.signature(self.function, eval_str=True).parameters.values()
        positional = [p for p in found if p.kind is not p.KEYWORD_ONLY]
        return list(map(InputParameter.of, ports, positional))

    @cached_property
    def keywords(self) -> tuple[str, ...]:
        if isinstance(self.function, np.ufunc):
            return ()
        return tuple(inspect.getfullargspec(self.function).kwonlyargs)

    @cached_property
    def refused(self) -> tuple[str, ...]:
        """The attributes that are implemented only for their default."""
        declared = self.op.declared_signature().attributes
        return tuple(n for n in declared if n not in (*self.keywords, *self.ignored))

    @cached_property
    def _needs_rule(self) -> bool:
        # `map_elements` does the same checks, and a conversion is given stored shapes.
        return not self.is_elementwise and not issubclass(self.op, ge.Conversion)

    def run(self, call: Call) -> list[Array]:
        node, inputs = call.node, call.inputs
        groups = node.signature.inputs.group(inputs)
        arguments = read_inputs(node, self.inputs, self.types, groups)
        if node.attributes:
            self._check_attributes(node)
        shapes = (
            _reserve_results(call, self._infos(call, groups))
            if self._needs_rule
            else []
        )
        keywords = {name: _keyword(name, node, shapes) for name in self.keywords}
        function = partial(self.function, **keywords) if keywords else self.function
        if self.widens and any(
            x is not None and ge_type(x.dtype) in HALVES for x in inputs
        ):
            dtypes = node.infer_dtype(*self._infos(call, groups))
            function = partial(_in_float32, function, dtypes)
        if self.is_elementwise:
            return [map_elements(function, *arguments)]
        return _as_arrays(function(*arguments))

    def _check_attributes(self, node: ge.Node) -> None:
        for name in self.refused:
            if name not in node.attributes:
                continue
            value, derived = node.attribute(name), node.derive_attribute(name)
            if derived is not None:
                require(value == derived, f"{name} is {value}, but should be {derived}")
            elif not _is_same(value, node.signature.attributes[name].default):
                raise ge.OpError(f"{name} = {value!r} is not implemented")
        for name, other in _TENSORFLOW_NAMES.items():
            if other in node.attributes and name in node.signature.attributes:
                is_same = _is_same(node.get(other), node.attribute(name))
                require(is_same, f"the attributes {name} and {other} disagree")

    def _infos(self, call: Call, groups: Sequence[Any]) -> list[Any]:
        """The inputs as the op's shape rule takes them."""
        infos: list[Any] = [None] * len(groups)
        port = 0
        for i, (parameter, group) in enumerate(zip(self.inputs, groups, strict=False)):
            is_list = parameter.port.is_variadic
            found = [
                None
                if x is None
                else parameter.info(x, call.input_descs[port + offset])
                for offset, x in enumerate(group if is_list else [group])
            ]
            infos[i], port = found if is_list else found[0], port + len(found)
        return infos


def _reserve_results(call: Call, infos: Sequence[Any]) -> list[Dims]:
    """Lets the op's shape rule check the inputs, and gives the shapes that it finds."""
    try:
        shapes = call.node.infer_shape(*infos)
    except ge.NotKnown:
        return []
    if not isinstance(shapes, list):
        shapes = [shapes] * len(call.output_descs)
    for shape, desc in zip(shapes, call.output_descs, strict=False):
        if DYNAMIC not in shape:
            reserve(shape, numpy_type(desc.dtype))
    return shapes


def _is_same(first: object, second: object) -> bool:
    """Files hold an attribute's float in 32 bits, and a default has 64."""
    if isinstance(first, float) and isinstance(second, float):
        return bool(np.float32(first) == np.float32(second))
    return first == second


def _keyword(name: str, node: ge.Node, shapes: list[Dims]) -> Any:
    if name not in SPECIAL_KEYWORDS:
        return node.attribute(name)
    if name == "node":
        return node
    require(shapes, "the shape of its result cannot be told")
    return shapes if name == "result_shapes" else shapes[0]


def _as_arrays(results: Any) -> list[Array]:
    if isinstance(results, list | tuple):
        return [np.asarray(y) for y in cast(Sequence[Array], results)]
    return [np.asarray(results)]


def _in_float32(
    function: Callable[..., Any],
    dtypes: ge.DataType | list[ge.DataType],
    *arguments: Any,
) -> Any:
    """Widens 16-bit floats, and rounds the results that are to be such."""

    def widen(x: Any) -> Any:
        if isinstance(x, list):
            return list(map(widen, cast(list[Any], x)))
        return widened(cast(Array, x)) if isinstance(x, np.ndarray) else x

    results = _as_arrays(function(*map(widen, arguments)))
    for port, y in enumerate(results):
        dtype = dtypes[port] if isinstance(dtypes, list) else dtypes
        if y.dtype == np.float32 and dtype in HALVES:
            results[port] = converted(y, numpy_type(dtype))
    return results[0] if len(results) == 1 else results


def map_elements(function: Callable[..., Any], *inputs: Array) -> Array:
    """Broadcasts, and goes chunk by chunk so that temporaries stay in the cache."""
    shape = broadcast(*[x.shape for x in inputs])
    if 0 < math.prod(shape) <= _CHUNK:
        return np.asarray(function(*inputs))

    def write(result: Array) -> None:
        if isinstance(function, np.ufunc):
            function(*inputs, out=result)
            return
        # A scalar stays one, since numpy has quicker loops for that.
        with np.nditer(
            [result, *(x for x in inputs if x.size != 1)],
            ["external_loop", "buffered", "zerosize_ok"],
            [["writeonly"], *(["readonly"] for x in inputs if x.size != 1)],
            buffersize=_CHUNK,
        ) as chunks:
            for chunk, *parts in chunks:
                rest = iter(parts)
                chunk[...] = function(
                    *[x.reshape(()) if x.size == 1 else next(rest) for x in inputs]
                )

    dtype = function(*[np.empty(0, x.dtype) for x in inputs]).dtype
    reserve(shape, dtype)
    return written_by(write, shape, dtype)


KERNELS: dict[type[ge.Node], Kernel] = {}


def kernel(
    op: type[ge.Node],
    types: Types,
    *,
    ignores: str = "",
    widens: bool = False,
) -> Callable[[_Function], _Function]:
    """
    Declares a function as the kernel of an op, for data of these element types. It
    gives an array or a sequence of them, and refuses by raising `OpError`. The op's
    shape rule has checked the inputs before, and reserved results of known shape.

    An attribute that the function does not name is refused unless it has its default.
    `ignores` lists those that have no bearing on the values, beyond the shape rule.
    With `widens`, 16-bit floats arrive as float32, and the results are rounded once.
    """
    options = tuple(ignores.split()), widens, False
    return lambda function: _declare(Kernel(op, function, types, *options), function)


def elementwise(
    op: type[ge.Node], types: Types, *, ignores: str = "", widens: bool = False
) -> Callable[[_Function], _Function]:
    """As `kernel`, for a function or ufunc that may be applied to any part alone."""
    options = tuple(ignores.split()), widens, True
    return lambda function: _declare(Kernel(op, function, types, *options), function)


def _declare(declared: Kernel, function: _Function) -> _Function:
    KERNELS[declared.op] = declared
    return function
